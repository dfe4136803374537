# ruff: noqa: F811
from contextlib import closing

import pytest

from phoenix2pytest.episode import Episode, ToolCall
from phoenix2pytest.errors import CouldNotTell, UsageError
from phoenix2pytest.runtime.targets.bare_model import BareModel
from phoenix2pytest.runtime.targets.calling import Invoker
from tests.llm.fixtures import provider, server, vertex_project  # noqa: F401
from tests.llm.server import KEY, TOKEN, Ended, Raw, error

QUESTION = "Is it warm in Oslo?"
PARAMETERS = {"type": "object", "properties": {"city": {"type": "string"}}}
WEATHER = {"name": "weather", "description": "Now.", "parameters": PARAMETERS}
CALL = {
    "id": "c1",
    "type": "function",
    "function": {"name": "weather", "arguments": '{"city": "Oslo"}'},
}


def ask(spec, question=QUESTION, **context):
    with closing(BareModel(spec, Invoker(60))) as model:
        return model.ask(Episode(user_prompt=question, **context))


@pytest.mark.parametrize("spec", ["gpt-5", "claude/opus", "openai/", "openai/m", "gemini/m"])
def test_a_misnamed_model_or_one_without_credentials_is_wrong_usage(spec):
    with pytest.raises(UsageError):
        BareModel(spec, Invoker(60))


def test_openai_gets_the_conversation(server):
    reply = ask(
        "openai/org/m",
        system_prompt="Be brief.",
        history=[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hei"}],
        documents=["Oslo: 3 C"],
        tools=[WEATHER],
        response_format={"type": "json_object"},
        invocation_parameters={"temperature": 0.9, "max_tokens": 5},
    )

    assert reply == "Hello."
    assert "Oslo: 3 C" in reply.episode.sources
    assert server.requests[0].body == {
        "model": "org/m",
        "messages": [
            {"role": "system", "content": "Be brief.\n\nDocuments:\n\nOslo: 3 C"},
            {"role": "user", "content": "Hi"},
            {"role": "assistant", "content": "Hei"},
            {"role": "user", "content": QUESTION},
        ],
        "tools": [{"type": "function", "function": WEATHER}],
        "response_format": {"type": "json_object"},
        "temperature": 0.9,
    }


def test_gemini_gets_the_recorded_messages(server):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    reply = ask(
        "gemini/m",
        tools=[{"type": "function", "function": WEATHER}],
        invocation_parameters={"temperature": 0.9},
        model_messages=[
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": [{"type": "text", "text": QUESTION}, image]},
            {"role": "assistant", "content": None, "tool_calls": [CALL]},
            {"role": "tool", "tool_call_id": "c1", "content": "3 C"},
        ],
    )

    assert reply == "Hello."
    body = server.requests[0].body
    question, call, result = (turn["parts"] for turn in body["contents"])
    assert question == [
        {"text": QUESTION},
        {"inlineData": {"mime_type": "image/png", "data": "AAAA"}},
    ]
    assert call[0]["functionCall"] == {"id": "c1", "name": "weather", "args": {"city": "Oslo"}}
    assert result == [
        {"functionResponse": {"id": "c1", "name": "weather", "response": {"output": "3 C"}}}
    ]
    assert body["systemInstruction"] == {"parts": [{"text": "Be brief."}]}
    assert body["tools"][0]["functionDeclarations"][0]["parameters_json_schema"] == PARAMETERS
    assert body["store"] is False


def test_tool_calls_come_back(server, provider):
    part = {"functionCall": {"name": "weather", "args": {"city": "Oslo"}}}
    body = {
        "gemini": {"candidates": [{"content": {"parts": [part]}, "finishReason": "STOP"}]},
        "openai": {"choices": [{"message": {"content": None, "tool_calls": [CALL]}}]},
    }
    server.respond = lambda request: Raw(200, body[provider])

    reply = ask(f"{provider}/m", tools=[WEATHER])

    assert (reply, reply.tool_calls) == ("", [ToolCall(name="weather", arguments={"city": "Oslo"})])


def calling_then(text, *rounds):
    turns = [{"content": None, "tool_calls": [call]} for call in rounds]
    script = iter([*turns, {"content": text}])
    return lambda request: Raw(200, {"choices": [{"message": next(script)}]})


def test_the_exchange_goes_on_with_the_recorded_results(server):
    server.respond = calling_then("No.", CALL)
    question = {"role": "user", "content": QUESTION}
    loop = [
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c1", "content": "3 C"},
    ]
    recorded = ToolCall(name="weather", arguments={"city": "Oslo"}, result="3 C")

    reply = ask(
        "openai/m",
        llm_output="Yes.",
        tools=[WEATHER],
        tool_calls=[recorded],
        model_messages=[question, *loop],
    )

    assert (reply, reply.tool_calls) == ("No.", [recorded])
    assert [each.body["messages"] for each in server.requests] == [[question], [question, *loop]]


def test_a_model_that_never_stops_calling(server):
    server.respond = calling_then("Late.", *[CALL] * 20)

    with pytest.raises(CouldNotTell, match="still calling tools after 8 rounds"):
        ask("openai/m", llm_output="Yes.", tools=[WEATHER])


def test_vertex_with_a_project(server, vertex_project):
    assert ask("gemini/m") == "Hello."
    assert server.requests[0].path.startswith("/v1beta1/projects/shop/locations/eu/publishers/")
    assert server.requests[0].headers["authorization"] == f"Bearer {TOKEN}"


def test_vertex_with_a_key(server, monkeypatch):
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")

    assert ask("gemini/m") == "Hello."
    assert server.requests[0].headers["x-goog-api-key"] == KEY


@pytest.mark.parametrize(
    ("response", "told"),
    [
        (error(500, "Oops"), "Oops"),
        (Ended("MAX_TOKENS", "It"), "truncated"),
        (Ended("SAFETY"), "blocked"),
    ],
)
def test_no_whole_reply_is_could_not_tell(server, provider, response, told):
    server.respond = lambda request: response

    with pytest.raises(CouldNotTell, match=told):
        ask(f"{provider}/m")
