"""Applications as their SDKs' manuals write them. Each agent first has an earlier turn."""

from functools import partial

import agents
import anthropic
import openai
import pydantic_ai
import smolagents
from google import genai
from google.adk import Agent as AdkAgent
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.models import Gemini
from google.adk.runners import InMemoryRunner
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_classic.agents import AgentExecutor, create_tool_calling_agent
from langchain_core.messages import HumanMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import StructuredTool, ToolException
from langchain_openai import ChatOpenAI
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.llms import ChatMessage
from llama_index.core.workflow import Context
from llama_index.llms.openai_like import OpenAILike
from pydantic import BaseModel, create_model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from tests.runtime.targets.sdks.provider import EARLIER, QUESTION

MESSAGES = [{"role": "user", "content": QUESTION}]


def weather_tool(error=ValueError):
    def weather(city: str) -> str:
        """The weather in a city.

        Args:
            city: Its name.
        """
        if city == "Atlantis":
            raise error("no such city")
        return f"9 degrees in {city}"

    return weather


def models(url, tools):
    """Calls of one model, which may ask for tools and runs none."""
    function = {"name": "weather", "parameters": {"type": "object"}}
    offers = {
        "chat": [{"type": "function", "function": function}],
        "responses": [{"type": "function", **function}],
        "claude": [{"name": "weather", "input_schema": {"type": "object"}}],
        "gemini": [{"function_declarations": [{"name": "weather"}]}],
    }
    offer = {name: {"tools": offered} if tools else {} for name, offered in offers.items()}
    client = openai.OpenAI(base_url=url, api_key="k")
    chat = partial(client.chat.completions.create, model="m", messages=MESSAGES, **offer["chat"])
    strict = [{"type": "function", "function": function | {"strict": True}}]
    to_helper = {"model": "m", "messages": MESSAGES, **({"tools": strict} if tools else {})}
    respond = partial(client.responses.create, model="m", input=QUESTION, **offer["responses"])
    claude = anthropic.Anthropic(base_url=url, api_key="k").messages
    to_claude = {"model": "m", "max_tokens": 9, "messages": MESSAGES, **offer["claude"]}
    google = genai.Client(api_key="k", http_options={"base_url": url})
    to_gemini = {"model": "m", "contents": QUESTION, "config": offer["gemini"]}
    interact = {"model": "m", "input": QUESTION, **offer["responses"]}
    langchain = ChatOpenAI(model="m", base_url=url, api_key="k").bind(**offer["chat"])
    llama = OpenAILike(model="m", api_base=url, api_key="k", is_chat_model=True)
    to_llama = {"messages": [ChatMessage(**MESSAGES[0])], **offer["chat"]}

    def helped(manager):
        with manager as stream:
            yield from stream

    return {
        "openai": chat,
        "openai choice": lambda: chat().choices[0],
        "openai message": lambda: chat().choices[0].message,
        "openai stream": lambda: chat(stream=True),
        "openai helper stream": lambda: helped(client.chat.completions.stream(**to_helper)),
        "responses": respond,
        "responses output": lambda: respond().output,
        "responses stream": lambda: respond(stream=True),
        "anthropic": lambda: claude.create(**to_claude),
        "anthropic content": lambda: claude.create(**to_claude).content,
        "anthropic stream": lambda: claude.create(**to_claude, stream=True),
        "anthropic helper stream": lambda: helped(claude.stream(**to_claude)),
        "gemini": lambda: google.models.generate_content(**to_gemini),
        "gemini stream": lambda: google.models.generate_content_stream(**to_gemini),
        "interaction": lambda: google.interactions.create(**interact),
        "interaction stream": lambda: google.interactions.create(**interact, stream=True),
        "langchain": lambda: langchain.invoke(QUESTION),
        "langchain stream": lambda: langchain.stream(QUESTION),
        "llamaindex": lambda: llama.chat(**to_llama),
        "llamaindex stream": lambda: llama.stream_chat(**to_llama),
    }


def langchain_tools():
    return [StructuredTool.from_function(weather_tool(ToolException), handle_tool_error=True)]


def langgraph(url, method="invoke", **options):
    agent = create_agent(ChatOpenAI(model="m", base_url=url, api_key="k"), langchain_tools())
    earlier = agent.invoke({"messages": [HumanMessage(EARLIER)]})["messages"]
    return getattr(agent, method)({"messages": [*earlier, *MESSAGES]}, **options)


def agent_executor(url):
    slots = [("placeholder", "{messages}"), ("placeholder", "{agent_scratchpad}")]
    model, tools = ChatOpenAI(model="m", base_url=url, api_key="k"), langchain_tools()
    agent = create_tool_calling_agent(model, tools, ChatPromptTemplate(slots))
    executor = AgentExecutor(agent=agent, tools=tools, return_intermediate_steps=True)
    return executor.invoke({"messages": [HumanMessage(QUESTION)]})


async def openai_agents(url, how="run"):
    model = agents.OpenAIResponsesModel("m", openai.AsyncOpenAI(base_url=url, api_key="k"))
    agent = agents.Agent("bot", model=model, tools=[agents.function_tool(weather_tool())])
    given = [*(await agents.Runner.run(agent, EARLIER)).to_input_list(), *MESSAGES]
    if how == "run":
        return await agents.Runner.run(agent, given)
    result = agents.Runner.run_streamed(agent, given)
    return result.stream_events() if how == "events" else result


async def pydantic_agent(url, how="run"):
    model = OpenAIChatModel("m", provider=OpenAIProvider(base_url=url, api_key="k"))
    agent = pydantic_ai.Agent(model, tools=[weather_tool(pydantic_ai.ModelRetry)])
    agent.instrument = True
    history = (await agent.run(EARLIER)).all_messages()

    async def events():
        async with agent.run_stream_events(QUESTION, message_history=history) as stream:
            async for event in stream:
                yield event

    return events() if how == "events" else await agent.run(QUESTION, message_history=history)


async def llamaindex(url, how="run"):
    model = OpenAILike(
        model="m", api_base=url, api_key="k", is_chat_model=True, is_function_calling_model=True
    )
    agent = FunctionAgent(llm=model, tools=[weather_tool()])
    context = Context(agent)
    await agent.run(EARLIER, ctx=context)
    handler = agent.run(QUESTION, ctx=context)
    return handler.stream_events() if how == "events" else handler


async def adk(url, how="events", mode=StreamingMode.NONE):
    agent = AdkAgent(
        name="bot",
        model=Gemini(model="gemini-m", base_url=url),
        tools=[weather_tool()],
        on_tool_error_callback=lambda error, **_: {"error": str(error)},
    )
    runner = InMemoryRunner(agent)
    session = await runner.session_service.create_session(app_name=runner.app_name, user_id="u")

    def events(text):
        return runner.run_async(
            user_id="u",
            session_id=session.id,
            new_message=genai.types.UserContent(text),
            run_config=RunConfig(streaming_mode=mode),
        )

    async for _ in events(EARLIER):
        pass
    return events(QUESTION) if how == "events" else [event async for event in events(QUESTION)]


class Final(BaseModel):
    answer: str


def langgraph_structured(url):
    model = ChatOpenAI(model="m", base_url=url, api_key="k")
    wanted = ToolStrategy(create_model("final_answer", __base__=Final))
    agent = create_agent(model, langchain_tools(), response_format=wanted)
    return agent.invoke({"messages": MESSAGES})


def pydantic_structured(url):
    model = OpenAIChatModel("m", provider=OpenAIProvider(base_url=url, api_key="k"))
    wanted = pydantic_ai.ToolOutput(Final, name="final_answer")
    tools = [weather_tool(pydantic_ai.ModelRetry)]
    return pydantic_ai.Agent(model, tools=tools, output_type=wanted).run(QUESTION)


def llamaindex_engine(url, method):
    model = OpenAILike(model="m", api_base=url, api_key="k", is_chat_model=True)
    return getattr(SimpleChatEngine.from_defaults(llm=model), method)(QUESTION)


def smol(url):
    model = smolagents.OpenAIModel("m", api_base=url, api_key="k")
    tools = [smolagents.tool(weather_tool())]
    return smolagents.ToolCallingAgent(tools, model, max_steps=2, verbosity_level=-1).run(QUESTION)


AGENTS = {
    "langgraph": langgraph,
    "langgraph values": partial(langgraph, method="stream", stream_mode="values"),
    "langgraph updates": partial(langgraph, method="stream", stream_mode="updates"),
    "langgraph messages": partial(langgraph, method="astream", stream_mode="messages"),
    "langgraph events": partial(langgraph, method="astream_events"),
    "agent executor": agent_executor,
    "openai agents": openai_agents,
    "openai agents streamed": partial(openai_agents, how="streamed"),
    "openai agents events": partial(openai_agents, how="events"),
    "pydantic ai": pydantic_agent,
    "pydantic ai events": partial(pydantic_agent, how="events"),
    "llamaindex": llamaindex,
    "llamaindex events": partial(llamaindex, how="events"),
    "adk": adk,
    "adk list": partial(adk, how="list"),
    "adk streamed": partial(adk, mode=StreamingMode.SSE),
    "smolagents": smol,
    "langgraph structured": langgraph_structured,
    "pydantic ai structured": pydantic_structured,
    **{
        f"llamaindex {method}": partial(llamaindex_engine, method=method)
        for method in ("chat", "stream_chat", "astream_chat")
    },
}
