"""Real SDKs and frameworks against a scripted model: their live results, and their traces."""

import json
import os
import subprocess

import pytest

from phoenix2pytest.conversation.exchange import Exchanges
from phoenix2pytest.conversation.spans import Span, span_trees
from phoenix2pytest.conversation.trace import trace_of
from scripts.environments import ROOT, environment
from tests.runtime.targets.sdks.provider import ANSWER, PREAMBLE, QUESTION

REQUIREMENTS = (
    "anthropic==2.25.0",
    "google-adk==2.17.1",
    "google-genai==3.12.0",
    "langchain==1.7.1",
    "langchain-classic==1.1.0",
    "langchain-openai==1.8.11",
    "langgraph==1.3.6",
    "llama-index-core==0.14.26",
    "llama-index-llms-openai-like==0.8.1",
    "openai==3.77.0",
    "openai-agents==0.30.0",
    "pydantic-ai-slim[openai]==2.85.0",
    "smolagents==1.26.0",
    "openinference-instrumentation-anthropic==3.1.0",
    "openinference-instrumentation-google-adk==1.1.2",
    "openinference-instrumentation-google-genai==1.4.14",
    "openinference-instrumentation-langchain==0.1.90",
    "openinference-instrumentation-llama-index==4.6.1",
    "openinference-instrumentation-openai==0.1.81",
    "openinference-instrumentation-openai-agents==2.6.0",
    "openinference-instrumentation-smolagents==0.1.43",
)
OFFLINE = {
    "GOOGLE_API_KEY": "k",
    "HF_HUB_OFFLINE": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
}
WHOLE = [
    *("openai", "openai choice", "openai message", "responses", "responses output"),
    *("anthropic", "anthropic content", "gemini", "interaction", "langchain", "llamaindex"),
]
STREAMED = [
    *("openai stream", "responses stream", "anthropic stream", "anthropic helper stream"),
    *("gemini stream", "interaction stream", "langchain stream", "llamaindex stream"),
    "openai helper stream",
]
AGENTS = [
    *("langgraph", "langgraph values", "langgraph updates", "langgraph messages"),
    *("langgraph events", "agent executor"),
    *("openai agents", "openai agents streamed", "openai agents events"),
    *("pydantic ai", "pydantic ai events", "llamaindex", "llamaindex events"),
    *("adk", "adk list", "adk streamed"),
]
REQUESTS = [("weather", {"city": "Bergen"}), ("weather", {"city": "Atlantis"})]


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    python = environment("sdks", *REQUIREMENTS, "-e", str(ROOT)) / "python"
    file = tmp_path_factory.mktemp("sdks") / "outcomes.json"
    command = [python, "-m", "tests.runtime.targets.sdks.run", file]
    subprocess.run(command, cwd=ROOT, env=os.environ | OFFLINE, check=True, timeout=900)
    return json.loads(file.read_text())


def requests(calls):
    return [(call["name"], call["arguments"]) for call in calls]


def assert_are_this_turns_steps(calls, name):
    assert requests(calls) == REQUESTS
    assert "9 degrees in Bergen" in calls[0]["result"]
    assert calls[1]["result"]
    assert "degrees" not in calls[1]["result"]
    # AgentExecutor keeps no sign of an error that its tool has handled.
    assert [call["failed"] for call in calls] == [False, name != "agent executor"]


def traces(outcome):
    """What a label on each span of the last trace would give."""
    tree = span_trees(map(Span.from_rest, outcome["spans"]))[-1]
    return [trace_of(Exchanges(tree).of(span)) for span in tree.spans]


@pytest.mark.parametrize("name", [*WHOLE, *STREAMED])
def test_a_models_answer(outcomes, name):
    reply = outcomes[f"{name} answers"]["reply"]

    assert reply == {"text": ANSWER, "calls": [], "calls_seen": True}


@pytest.mark.parametrize("name", [*WHOLE, *STREAMED])
def test_a_models_calls(outcomes, name):
    reply = outcomes[f"{name} calls"]["reply"]

    assert requests(reply["calls"]) == REQUESTS
    assert reply["text"] == ("" if name.startswith("responses") else PREAMBLE)


@pytest.mark.parametrize("name", [name for name in STREAMED if name != "llamaindex stream"])
def test_a_stream_that_is_cut_short(outcomes, name):
    assert "before its response was complete" in outcomes[f"{name} cut"]["reply"]["error"]


@pytest.mark.parametrize("method", ["chat", "stream_chat", "astream_chat"])
def test_a_llamaindex_engine_shows_no_calls(outcomes, method):
    reply = outcomes[f"llamaindex {method}"]["reply"]

    assert reply == {"text": ANSWER, "calls": [], "calls_seen": False}


@pytest.mark.parametrize("name", [*AGENTS, "langgraph structured", "pydantic ai structured"])
def test_an_agents_result(outcomes, name):
    reply = outcomes[name]["reply"]

    assert (reply.get("error"), reply.get("text")) == (None, ANSWER)
    assert_are_this_turns_steps(reply["calls"], name)


@pytest.mark.parametrize("name", AGENTS)
def test_an_agents_trace_is_the_same_from_every_span(outcomes, name):
    for trace in traces(outcomes[name]):
        assert (trace.user_prompt, trace.llm_output) == (QUESTION, ANSWER)
        assert_are_this_turns_steps(trace.model_dump()["tool_calls"], name)
        assert trace.tool_results == []


@pytest.mark.parametrize("name", ["smolagents", "smolagents, by its model calls"])
def test_tool_output_that_is_sent_as_the_user_is_not_the_question(outcomes, name):
    for trace in traces(outcomes[name]):
        assert trace.user_prompt.removeprefix("New task:\n") == QUESTION
        assert (trace.llm_output, trace.history) == (ANSWER, [])


@pytest.mark.parametrize("name", [*WHOLE, "responses stream", "anthropic stream", "gemini stream"])
def test_a_models_trace(outcomes, name):
    for trace in traces(outcomes[f"{name} answers"]):
        assert (trace.user_prompt, trace.llm_output) == (QUESTION, ANSWER)
