"""The same shop agent in each framework. Each returns only text."""

import json

import agents
import model
import openai
import pydantic_ai
import shop
from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.genai import types
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai_like import OpenAILike
from mcp.server.fastmcp import FastMCP
from mcp.shared.memory import create_connected_server_and_client_session
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

PROMPT = "You help the customers of a shop."
CLIENT = openai.AsyncOpenAI(base_url=model.URL, api_key="none")


class AdkModel(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        parts = [part for content in llm_request.contents for part in content.parts]
        results = [json.dumps(p.function_response.response) for p in parts if p.function_response]
        text, calls = model.next_turn(llm_request.config.system_instruction, results)
        said = [types.Part.from_function_call(name=name, args=args) for name, args in calls]
        yield LlmResponse(content=types.ModelContent(said or text))


LANGCHAIN_MODEL = ChatOpenAI(model="scripted", base_url=model.URL, api_key="none")
OPENAI_MODEL = agents.OpenAIChatCompletionsModel("scripted", CLIENT)
PYDANTIC_MODEL = OpenAIChatModel("scripted", provider=OpenAIProvider(openai_client=CLIENT))
LLAMA_MODEL = OpenAILike(
    model="scripted",
    api_base=model.URL,
    api_key="none",
    is_chat_model=True,
    is_function_calling_model=True,
)
ADK_MODEL = AdkModel(model="scripted")

LANGGRAPH = create_agent(LANGCHAIN_MODEL, shop.TOOLS, system_prompt=PROMPT)
OPENAI_TOOLS = [agents.function_tool(tool) for tool in shop.TOOLS]
OPENAI = agents.Agent("shop", instructions=PROMPT, model=OPENAI_MODEL, tools=OPENAI_TOOLS)
PYDANTIC = pydantic_ai.Agent(PYDANTIC_MODEL, instructions=PROMPT, tools=shop.TOOLS)
LLAMA = FunctionAgent(llm=LLAMA_MODEL, system_prompt=PROMPT, tools=shop.TOOLS, streaming=False)
ADK = LlmAgent(name="shop", model=ADK_MODEL, instruction=PROMPT, tools=shop.TOOLS)
SERVER = FastMCP("shop", log_level="ERROR")
for tool in shop.TOOLS:
    SERVER.add_tool(tool)


def langgraph(question, agent=LANGGRAPH):
    return agent.invoke({"messages": [("user", question)]})["messages"][-1].content


async def langgraph_stream(question):
    events = LANGGRAPH.astream({"messages": [("user", question)]}, stream_mode="messages")
    async for chunk, where in events:
        if where["langgraph_node"] == "model":
            yield chunk.content


async def openai_agents(question, agent=OPENAI):
    return (await agents.Runner.run(agent, question)).final_output


async def openai_agents_stream(question):
    async for event in agents.Runner.run_streamed(OPENAI, question).stream_events():
        if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
            yield event.data.delta


async def pydantic(question, agent=PYDANTIC):
    return str((await agent.run(question)).output)


async def llama_index(question, agent=LLAMA):
    return str(await agent.run(user_msg=question))


def adk(question, agent=ADK):
    """`run` works on a thread of its own."""
    runner = InMemoryRunner(agent)
    runner.auto_create_session = True
    events = runner.run(user_id="u", session_id="s", new_message=types.UserContent(question))
    return list(events)[-1].content.parts[0].text


def mcp_session():
    return create_connected_server_and_client_session(SERVER)


async def mcp(question):
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": question}]
    async with mcp_session() as session:
        tools = [
            {"type": "function", "function": {"name": tool.name, "parameters": tool.inputSchema}}
            for tool in (await session.list_tools()).tools
        ]
        while True:
            answer = await CLIENT.chat.completions.create(model="m", messages=messages, tools=tools)
            messages.append((said := answer.choices[0].message).model_dump(exclude_none=True))
            if not said.tool_calls:
                return said.content
            for call in said.tool_calls:
                arguments = json.loads(call.function.arguments)
                [block] = (await session.call_tool(call.function.name, arguments)).content
                messages.append({"role": "tool", "tool_call_id": call.id, "content": block.text})
