"""Sub-agents, hand-offs, output tools and the like, which each framework has in its own way."""

import subprocess
import sys
from functools import partial

import agents
import apps
import pydantic_ai
import pytest
import shop
from google.adk.agents import LlmAgent
from google.adk.tools import AgentTool, BaseTool
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain.tools import ToolRuntime, tool
from langgraph.types import Command
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from model import script
from pydantic import BaseModel
from shop import LOOK_UP, REFUND, ask, names

from phoenix2pytest.episode import ToolCall
from phoenix2pytest.errors import CouldNotTell

BILLING = "You are the billing-desk."


class Verdict(BaseModel):
    text: str


@pytest.fixture(autouse=True)
def _billing_refunds():
    script([REFUND], agent="billing-desk")


def test_a_langchain_tool_that_is_invoked_by_hand_keeps_its_type_and_its_errors():
    get_order = tool(shop.get_order)

    def application(question):
        with pytest.raises(RuntimeError, match="No such order"):
            get_order.invoke({"order_id": "B-2"})
        return f"Paid {get_order.invoke('A-1')['paid']}"

    assert ask(application) == "Paid 55"


def test_what_langgraph_injects_is_no_argument():
    @tool
    def get_order(order_id: str, runtime: ToolRuntime) -> dict:
        """Look an order up."""
        return shop.get_order(order_id)

    script([LOOK_UP])
    reply = ask(partial(apps.langgraph, agent=create_agent(apps.LANGCHAIN_MODEL, [get_order])))

    assert reply.tool_calls == [shop.RECORDED[0]]


def test_a_call_that_a_langchain_model_asks_for_is_seen_though_no_tool_takes_it():
    def application(question):
        asked = apps.LANGCHAIN_MODEL.invoke(question)
        result = {"role": "tool", "tool_call_id": asked.tool_calls[0]["id"], "content": "T-5"}
        return apps.LANGCHAIN_MODEL.invoke([question, asked, result]).content

    script([("OpenTicket", {})])

    assert ask(application).tool_calls == [ToolCall(name="OpenTicket", result="T-5")]


def test_a_hand_written_hand_off_in_langgraph_is_named_as_what_is_missing():
    def to_billing() -> Command:
        """Hand over."""
        return Command(goto="billing", graph=Command.PARENT)

    script([("to_billing", {})])
    app = partial(apps.langgraph, agent=create_agent(apps.LANGCHAIN_MODEL, [to_billing]))

    with pytest.raises(CouldNotTell, match="--p2p-live-tools to_billing"):
        ask(app)


def test_langchains_output_tool_is_no_call():
    script([LOOK_UP], [("Verdict", {"text": "Fine."})])
    agent = create_agent(apps.LANGCHAIN_MODEL, shop.TOOLS, response_format=ToolStrategy(Verdict))

    reply = ask(lambda q: agent.invoke({"messages": [("user", q)]})["structured_response"].text)

    assert (reply, names(reply)) == ("Fine.", ["get_order"])


def test_an_agent_inside_a_tool_is_not_skipped_in_silence():
    billing = create_agent(apps.LANGCHAIN_MODEL, shop.TOOLS, system_prompt=BILLING)

    def ask_billing(request: str) -> str:
        """Ask the billing desk."""
        return apps.langgraph(request, billing)

    script([("ask_billing", {"request": "Refund it"})])
    app = partial(apps.langgraph, agent=create_agent(apps.LANGCHAIN_MODEL, [ask_billing]))
    outer = ToolCall(name="ask_billing", arguments={"request": "Refund it"}, result="Done.")

    with pytest.raises(CouldNotTell, match="--p2p-live-tools ask_billing"):
        ask(app, calls=[outer, *shop.RECORDED])
    reply = ask(app, "ask_billing")

    assert (reply, names(reply), shop.RAN) == ("Ticket T-7", ["ask_billing", "refund"], [])


def test_an_openai_agent_as_a_tool_runs_and_its_tools_do_not():
    billing = apps.OPENAI.clone(name="billing", instructions=BILLING).as_tool("billing", "Pays.")
    script([("billing", {"input": "Refund it"})])

    reply = ask(partial(apps.openai_agents, agent=apps.OPENAI.clone(tools=[billing])))

    assert (reply, names(reply), shop.RAN) == ("Ticket T-7", ["billing", "refund"], [])


def test_an_openai_hand_off_happens_and_is_seen():
    billing = apps.OPENAI.clone(name="billing", instructions=BILLING)
    script([("transfer_to_billing", {})])
    script([("transfer_to_billing", {})], [REFUND], agent="billing-desk")

    reply = ask(partial(apps.openai_agents, agent=apps.OPENAI.clone(handoffs=[billing])))

    assert (names(reply), shop.RAN) == (["transfer_to_billing", "refund"], [])


def test_an_openai_agent_with_a_shell_does_not_start():
    agent = apps.OPENAI.clone(tools=[agents.ShellTool(executor=shop.RAN.append)])

    with pytest.raises(CouldNotTell, match="--p2p-live-tools shell"):
        ask(partial(apps.openai_agents, agent=agent))


def test_an_openai_tool_whose_approval_depends_on_its_arguments():
    async def is_large(context, arguments, call_id):
        return arguments["order_id"] != "A-1"

    agent = apps.OPENAI.clone(tools=[agents.function_tool(shop.refund, needs_approval=is_large)])
    script([REFUND])

    assert (ask(partial(apps.openai_agents, agent=agent)), shop.RAN) == ("Ticket T-7", [])


def test_an_openai_run_that_is_resumed_after_an_approval():
    agent = apps.OPENAI.clone(tools=[agents.function_tool(shop.refund, needs_approval=True)])

    async def application(question):
        paused = await agents.Runner.run(agent, question)
        (state := paused.to_state()).approve(paused.interruptions[0])
        return (await agents.Runner.run(agent, state)).final_output

    script([REFUND])

    assert (ask(application), shop.RAN) == ("Ticket T-7", [])


def test_pydantics_output_tool_works_and_a_prefix_is_part_of_the_name():
    toolset = pydantic_ai.FunctionToolset(shop.TOOLS).prefixed("shop")
    agent = pydantic_ai.Agent(apps.PYDANTIC_MODEL, toolsets=[toolset], output_type=Verdict)
    script([("shop_refund", {"order_id": "A-1"})], [("final_result", {"text": "Fine."})])

    reply = ask(partial(apps.pydantic, agent=agent))

    assert (reply, shop.RAN) == ("text='Fine.'", [])
    assert [call.request for call in reply.tool_calls] == [
        {"name": "shop_refund", "arguments": {"order_id": "A-1"}}
    ]


def test_a_llama_index_hand_off_happens():
    front = FunctionAgent(name="front", description="Greets.", llm=apps.LLAMA_MODEL)
    billing = FunctionAgent(
        name="pay",
        description="Pays.",
        llm=apps.LLAMA_MODEL,
        system_prompt=BILLING,
        tools=shop.TOOLS,
    )
    hand_off = ("handoff", {"to_agent": "pay", "reason": "Money."})
    script([hand_off])
    script([hand_off], [REFUND], agent="billing-desk")

    reply = ask(
        partial(apps.llama_index, agent=AgentWorkflow([front, billing], root_agent="front"))
    )

    assert (names(reply), shop.RAN) == (["handoff", "refund"], [])


@pytest.mark.parametrize(
    ("attach", "call"),
    [
        (lambda sub: {"tools": [AgentTool(sub)]}, ("pay", {"request": "Refund it"})),
        (lambda sub: {"sub_agents": [sub]}, ("transfer_to_agent", {"agent_name": "pay"})),
    ],
)
def test_an_adk_sub_agent_runs_and_its_tools_do_not(attach, call):
    billing = LlmAgent(name="pay", model=apps.ADK_MODEL, instruction=BILLING, tools=shop.TOOLS)
    agent = LlmAgent(name="front", model=apps.ADK_MODEL, **attach(billing))
    script([call])

    reply = ask(partial(apps.adk, agent=agent))

    assert "T-7" in reply
    assert (names(reply), shop.RAN) == ([call[0], "refund"], [])


def test_an_adk_callback_still_guards_its_tool():
    guard = {"before_tool_callback": lambda tool, args, tool_context: {"result": "Refused"}}
    script([REFUND])

    assert "Refused" in ask(partial(apps.adk, agent=apps.ADK.clone(guard)))


def test_a_class_of_tool_that_the_target_defines():
    async def application(question):
        class Refund(BaseTool):
            async def run_async(self, *, args, tool_context):
                return shop.refund(**args)

        return await Refund(name="refund", description="").run_async(args=REFUND[1], tool_context=0)

    assert (ask(application), shop.RAN) == ("Ticket T-7", [])


LAZY = """
import sys, shop

def application(question):
    assert not {"langchain_core", "agents", "pydantic_ai", "llama_index", "mcp"} & {*sys.modules}
    from langchain_core.tools import tool
    return tool(shop.refund).invoke({"order_id": "A-1"})

print(shop.ask(application), shop.RAN, "google.adk" in sys.modules)
"""


def test_a_framework_is_adapted_when_the_target_imports_it_and_no_sooner(pytestconfig):
    command = [sys.executable, "-c", LAZY]
    printed = subprocess.check_output(command, cwd=pytestconfig.rootpath, text=True)

    assert printed == "Ticket T-7 [] False\n"
