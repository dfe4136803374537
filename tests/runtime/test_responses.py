"""The shapes here were checked against the SDKs' own types."""

import dataclasses
import datetime
import json
from types import SimpleNamespace

import httpx
import pytest
from google.genai import types as gemini
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from phoenix2pytest.episode import Episode, ToolCall
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.runtime.targets.responses import read_reply

REFUND = {"name": "refund", "arguments": {"n": 68}}
OPENAI_CALL = {"type": "function", "function": {"name": "refund", "arguments": '{"n": 68}'}}
MESSAGE = {"role": "assistant", "content": "68", "reasoning": "65?", "tool_calls": [OPENAI_CALL]}
BLOCKS = [
    {"type": "thinking", "thinking": "65?"},
    {"type": "text", "text": "68"},
    {"type": "tool_use", "name": "refund", "input": {"n": 68}},
]
LANGCHAIN = {"type": "ai", "content": BLOCKS, "tool_calls": [{"name": "refund", "args": {"n": 68}}]}
OUTPUT = [
    {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "65?"}]},
    {"type": "message", "content": [{"type": "output_text", "text": "68"}]},
    {"type": "function_call", "name": "refund", "arguments": '{"n": 68}'},
]
PARTS = [
    {"text": "65?", "thought": True},
    {"text": "68"},
    {"functionCall": {"name": "refund", "args": {"n": 68}}},
]
GEMINI = {"candidates": [{"content": {"parts": PARTS}}]}
RESPONSES = {
    "ours": {"text": "68", "tool_calls": [REFUND]},
    "openai chat": {"choices": [{"message": MESSAGE}]},
    "openai choice": {"finish_reason": "stop", "message": MESSAGE},
    "openai message": MESSAGE,
    "openai responses": {"object": "response", "output": OUTPUT},
    "anthropic": {"role": "assistant", "content": BLOCKS},
    "gemini": GEMINI,
    "langchain": LANGCHAIN,
    "langchain agent": {"messages": [{"type": "human", "content": "65?"}, LANGCHAIN]},
}


def delta(**fields):
    return {"object": "chat.completion.chunk", "choices": [{"delta": fields}]}


def block(index, kind, **fields):
    name = {"start": "content_block", "delta": "delta"}[kind]
    return {"type": f"content_block_{kind}", "index": index, name: fields}


def langchain_chunk(text, name, arguments):
    pieces = [{"index": 0, "name": name, "args": arguments}]
    return {"type": "AIMessageChunk", "content": text, "tool_calls": [], "tool_call_chunks": pieces}


STREAMS = {
    "openai chat": [
        delta(reasoning="65?"),
        delta(content="6"),
        delta(content="8", tool_calls=[{"index": 0, "function": {"name": "refund"}}]),
        delta(tool_calls=[{"index": 0, "function": {"arguments": '{"n"'}}]),
        delta(tool_calls=[{"index": 0, "function": {"arguments": ": 68}"}}]),
        delta(),
        {"object": "chat.completion.chunk", "choices": []},
    ],
    "openai responses": [
        {"type": "response.output_text.delta", "delta": "68"},
        {"type": "response.completed", "response": RESPONSES["openai responses"]},
    ],
    "anthropic": [
        {"type": "message_start"},
        block(0, "delta", type="thinking_delta", thinking="65?"),
        block(1, "delta", type="text_delta", text="68"),
        {"type": "text", "text": "68", "snapshot": "68"},
        block(2, "start", type="tool_use", name="refund", input={}),
        block(2, "delta", type="input_json_delta", partial_json='{"n": 68}'),
        {"type": "message_stop"},
    ],
    "gemini": [GEMINI, {"candidates": None}],
    "langchain": [langchain_chunk("6", "refund", '{"n"'), langchain_chunk("8", None, ": 68}")],
}


def read(value):
    return read_reply(value, Episode(), who="answer()")


def as_objects(value):
    def convert(fields):
        return fields if fields.keys() <= {"n"} else SimpleNamespace(**fields)

    return json.loads(json.dumps(value), object_hook=convert)


def assert_is_the_refund(reply):
    assert (reply, reply.tool_calls) == ("68", [ToolCall(**REFUND)])


@pytest.mark.parametrize("form", [dict, as_objects])
@pytest.mark.parametrize("name", RESPONSES)
def test_a_response_is_read_without_its_reasoning(name, form):
    assert_is_the_refund(read(form(RESPONSES[name])))


@pytest.mark.parametrize("form", [list, as_objects])
@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_is_read_without_its_reasoning(name, form):
    assert_is_the_refund(read(iter(form(STREAMS[name]))))


def test_geminis_own_types_are_read_at_every_level():
    response = gemini.GenerateContentResponse.model_validate(GEMINI)
    candidate = response.candidates[0]

    for value in (response, candidate, candidate.content, candidate.content.parts):
        assert_is_the_refund(read(value))


def test_a_list_of_blocks_is_a_reply_only_if_an_sdk_made_them():
    sdk_block = type("Block", (SimpleNamespace,), {"__module__": "anthropic.types"})

    assert_is_the_refund(read([sdk_block(**fields) for fields in BLOCKS]))
    assert json.loads(read(BLOCKS)) == BLOCKS


def test_the_responses_of_a_llamaindex_model_are_read():
    def chat(text, delta=None):
        call = SimpleNamespace(tool_name="refund", tool_kwargs={"n": 68})
        message = SimpleNamespace(content=text, blocks=[SimpleNamespace(text=text), call])
        return SimpleNamespace(message=message, delta=delta, raw=None)

    assert_is_the_refund(read(chat("68")))
    assert_is_the_refund(read(iter([chat("6", "6"), chat("68", "8")])))
    assert read(SimpleNamespace(text="68", delta=None, raw=None)) == "68"


def test_a_refusal_is_the_reply():
    assert read({"role": "assistant", "content": None, "refusal": "I can't."}) == "I can't."


def test_a_reply_can_be_only_tool_calls():
    reply = read({"text": None, "tool_calls": [REFUND]})

    assert (reply, bool(reply), len(reply.tool_calls)) == ("", True, 1)


def test_malformed_arguments_reach_the_checks():
    reply = read({"tool_calls": [{"name": "refund", "arguments": '{"n": '}]})

    assert reply.tool_calls[0].arguments == {"<malformed>": '{"n": '}


@pytest.mark.parametrize(
    "value",
    [
        68,
        False,
        [],
        ["é"],
        {},
        {"text": "Great", "sentiment": "positive"},
        {"title": "Post", "content": "Body"},
        {"choices": ["a", "b"]},
        {"choices": [{"message": "Go left"}]},
        {"candidates": [{"name": "Ada"}]},
        {"output": [1], "messages": ["Hi"], "status_code": 200},
    ],
)
def test_any_other_json_value_is_read_as_its_text(value):
    assert read(value) == json.dumps(value, ensure_ascii=False)


def test_the_applications_own_structured_output_is_json():
    class Post(BaseModel):
        content: str
        day: datetime.date

    @dataclasses.dataclass
    class Note:
        text: str

    post = Post(content="Body", day=datetime.date(2026, 1, 2))
    assert json.loads(read(post)) == {"content": "Body", "day": "2026-01-02"}
    assert json.loads(read(Note("Body"))) == {"text": "Body"}


@given(st.text())
def test_a_string_is_the_reply(text):
    assert read(text) == read(text.encode()) == read({"text": text}) == text


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (None, "returned None"),
        (object(), "no reply to read"),
        (httpx.Response(500, text="68"), "an HTTP response"),
        (gemini.GenerateContentResponse(), "no reply to read"),
        (gemini.Part(text="65?", thought=True), "no reply to read"),
        ({"promptFeedback": {"blockReason": "SAFETY"}}, "blocked the prompt"),
        ({"object": "response", "output": [], "error": "quota"}, "quota"),
        ({"text": "", "tool_calls": [{"tool": "refund"}]}, "no name"),
        (iter([{"step": 1}]), "no part of a reply"),
        (iter(["6", {"type": "error"}]), "ended in an error"),
        (iter(STREAMS["openai responses"][:1]), "before its response was complete"),
    ],
)
def test_what_holds_no_reply_is_could_not_tell(value, message):
    with pytest.raises(CouldNotTell, match=message):
        read(value)
