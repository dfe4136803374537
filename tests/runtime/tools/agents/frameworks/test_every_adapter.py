"""What holds in every framework."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import apps
import pydantic_ai
import pytest
import shop
from langchain.agents import create_agent
from langchain_mcp_adapters.tools import load_mcp_tools
from model import script
from pydantic_ai.mcp import MCPToolset
from shop import LOOK_UP, REFUND, ask, names

from phoenix2pytest.episode import ToolCall
from phoenix2pytest.runtime.tools.values import NEUTRAL


async def mcp_in_langgraph(question):
    async with apps.mcp_session() as session:
        tools = await load_mcp_tools(session, server_name="shop")
        agent = create_agent(apps.LANGCHAIN_MODEL, tools, system_prompt=apps.PROMPT)
        return (await agent.ainvoke({"messages": [("user", question)]}))["messages"][-1].content


async def mcp_in_pydantic(question):
    agent = pydantic_ai.Agent(apps.PYDANTIC_MODEL, toolsets=[MCPToolset(apps.SERVER)])
    return await apps.pydantic(question, agent)


@pytest.fixture(
    params=[
        *(apps.langgraph, apps.langgraph_stream, apps.openai_agents, apps.openai_agents_stream),
        *(apps.pydantic, apps.llama_index, apps.adk, apps.mcp, mcp_in_langgraph, mcp_in_pydantic),
    ]
)
def app(request):
    return request.param


def test_the_model_gets_the_recorded_results_and_no_tool_runs(app):
    script([LOOK_UP], [REFUND])

    reply = ask(app)

    assert "55" in reply
    assert "T-7" in reply
    assert [(call.name, call.arguments) for call in reply.tool_calls] == [LOOK_UP, REFUND]
    assert reply.calls_seen
    assert shop.RAN == []


def test_parallel_calls_with_an_error_and_one_that_was_never_recorded(app):
    script([("get_order", {"order_id": order}) for order in ("C-3", "B-2", "a-1")])

    reply = ask(app)

    results = {call.arguments["order_id"]: (call.result, call.failed) for call in reply.tool_calls}
    assert results == {
        "C-3": (NEUTRAL, False),
        "B-2": ("No such order", True),
        "a-1": ('{"paid": 55}', False),
    }
    assert all(text in reply for text in (NEUTRAL, "No such order", "55"))
    assert shop.RAN == []


def test_a_live_tool_runs_once_and_counts_once(app):
    script([LOOK_UP], [REFUND])

    reply = ask(app, "refund")

    assert shop.RAN == ["refund"]
    assert names(reply) == ["get_order", "refund"]
    assert "T-99" in reply.episode.sources
    assert "T-7" not in reply.episode.sources


def test_making_no_call_is_seen_too(app):
    script()

    reply = ask(app)

    assert (reply.calls_seen, reply.tool_calls) == (True, [])


def test_calls_at_once_each_get_their_own_recording(app):
    script([LOOK_UP])

    def paid(amount):
        call = ToolCall(name="get_order", arguments=LOOK_UP[1], result=f"Paid {amount}.")
        return ask(app, calls=[call])

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(paid, range(4)))

    for amount, reply in enumerate(replies):
        assert f"Paid {amount}." in reply
        assert names(reply) == ["get_order"]
    assert shop.RAN == []


def test_on_a_thread_without_the_context():
    script([REFUND])

    def threaded(question):
        with ThreadPoolExecutor() as pool:
            return pool.submit(apps.langgraph, question).result()

    assert ask(threaded) == "Ticket T-7"
    assert shop.RAN == []


def test_outside_ask_app_tools_run():
    script([REFUND])
    ask(apps.langgraph)

    assert apps.LANGGRAPH.nodes["tools"].bound.tools_by_name["refund"].invoke(REFUND[1])
    assert asyncio.run(apps.LLAMA.tools[1].acall("A-1")).content == "Ticket T-99"
    assert shop.RAN == ["refund", "refund"]
