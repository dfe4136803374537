"""What a function may return. tests/runtime/targets/sdks has the same shapes from the real SDKs."""

import dataclasses
import datetime
import json
from contextlib import suppress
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
from phoenix2pytest.schema import Trace
from tests.conversation.test_conventions import VALUES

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


PROSE = Trace(user_prompt="What do I get back?", llm_output="You get 65.")
IN_JSON = Trace(user_prompt="Where is my order?", llm_output='{"status": "lost", "answer": "No"}')
NO_CASE = Episode()


def read(value, world=NO_CASE):
    return read_reply(value, world, who="answer()")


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


def test_the_responses_of_a_llamaindex_completion_and_engine_are_read():
    assert read(SimpleNamespace(text="68", delta=None, raw=None)) == "68"
    assert read(SimpleNamespace(response="68", source_nodes=[])) == "68"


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
        [{"question": "Which?", "choices": [{"text": "a"}]}],
        {"output": [1], "messages": ["Hi"], "status_code": 200},
    ],
)
def test_without_a_case_any_other_json_value_is_read_as_its_text(value):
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


@pytest.mark.parametrize("world", [NO_CASE, PROSE, IN_JSON], ids=["no case", "prose", "json"])
@pytest.mark.parametrize(
    "value",
    [
        {"error": "quota"},
        {"answer": "Sorry", "error": {"code": 429}},
        {"text": "Sorry", "errors": ["quota"]},
        {"success": False, "message": "Try later"},
        {"ok": False, "answer": ""},
        {"status": "error", "message": "Try later"},
        {"statusCode": 503, "body": "Try later"},
        {"errorMessage": "Task timed out"},
        {"detail": "Not authenticated"},
        {"result": {"error": "quota"}, "type": "error"},
        {"reply": None, "message": "Try later"},
        {"choices": []},
        {"id": "c", "object": "chat.completion", "choices": []},
        {"choices": [{"finish_reason": "error", "message": {"content": "You"}}]},
        {"object": "response", "status": "failed", "output": OUTPUT},
        {"model": "m", "status": "in_progress", "output": OUTPUT},
        [{"error": "quota"}],
        TimeoutError("quota"),
        SimpleNamespace(text="Sorry", error="quota"),
    ],
    ids=repr,
)
def test_an_outage_is_never_a_reply(value, world):
    with pytest.raises(CouldNotTell):
        read(value, world)


@pytest.mark.parametrize(
    "text",
    [
        '{"error": "quota"}',
        "Error code: 429 - quota",
        "RateLimitError: quota",
        'Traceback (most recent call last):\n  File "app.py"',
        "503 Service Unavailable",
        "<!DOCTYPE html><title>Sign in</title>",
    ],
)
def test_a_programs_error_as_text_is_an_outage(text):
    for value in (text, {"answer": text}, iter([text])):
        with pytest.raises(CouldNotTell, match="an error"):
            read(value, PROSE)


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Why do I get a KeyError?", "KeyError: the key is missing."),
        ("Write an HTML page.", "<!DOCTYPE html><title>Hi</title>"),
        ("Is it down?", "Errors are rare. Service unavailable means 503."),
    ],
)
def test_a_reply_may_be_about_errors(question, text):
    assert read(text, Trace(user_prompt=question, llm_output="No.")) == text


@pytest.mark.parametrize(
    "value",
    [False, [], {}, {"answer": None}, {"said": "68"}, ["68"], ("68", 200), {"messages": []}],
)
def test_a_shape_that_is_not_understood_is_not_graded_as_json(value):
    with pytest.raises(CouldNotTell, match=r"Return the reply's text.*json\.dumps"):
        read(value, PROSE)


def test_a_reply_under_a_usual_name_is_found():
    assert read({"answer": "68", "sources": ["65"], "error": None}, PROSE) == "68"


NOT_JSON = Trace(user_prompt="Give status as JSON.", llm_output="Lost", failure_mode="format_break")


@pytest.mark.parametrize(
    ("value", "world"),
    [
        ({"status": "sent", "answer": "Yes"}, IN_JSON),
        ({"status": "failed", "answer": None}, IN_JSON),
        ({"status": "sent"}, NOT_JSON),
        ({"total": 68}, PROSE.model_copy(update={"response_format": {"type": "json_object"}})),
        ([], Trace(user_prompt="List my orders.", llm_output='["invented"]')),
    ],
)
def test_data_is_the_reply_where_the_case_expects_json(value, world):
    assert json.loads(read(value, world)) == value
    if value:
        assert json.loads(read({"response": value, "took": 5}, world)) == value


def test_prose_in_an_envelope_does_not_pass_for_json():
    assert read({"answer": "Lost", "sources": []}, NOT_JSON) == "Lost"


@pytest.mark.parametrize(
    ("value", "seen"),
    [
        ("68", False),
        ({"text": "68"}, False),
        ({"answer": "68"}, False),
        (iter(["6", "8"]), False),
        ({"text": "68", "tool_calls": []}, True),
        ({"output": "68", "intermediate_steps": []}, True),
        ({"role": "assistant", "content": "68"}, True),
        (iter([delta(content="68")]), True),
    ],
)
def test_a_reply_knows_whether_calls_could_have_been_seen(value, seen):
    reply = read(value, PROSE)

    assert (reply, reply.calls_seen) == ("68", seen)


def test_inline_reasoning_is_dropped_from_every_shape():
    text = "<think>65?</think>\n68"
    shapes = [text, {"text": text}, MESSAGE | {"content": text}, iter(text)]

    for value in (*shapes, (delta(content=letter) for letter in text)):
        assert read(value) == "68"


def test_a_stream_of_the_text_so_far_is_not_joined():
    assert read(iter(["You get", "You get 6", "You get 68."])) == "You get 68."
    assert read(iter(["1", "12"])) == "112"


def test_alternative_choices_in_a_stream_are_left_out():
    other = {"choices": [{"index": 1, "delta": {"content": "65"}}]}

    assert read(iter([delta(content="6"), other, delta(content="8")])) == "68"


def asks(*ids):
    calls = [{"id": id, "name": "refund", "args": {"n": 68}} for id in ids]
    return {"type": "ai", "content": "", "tool_calls": calls}


def returns(id, text, **fields):
    return {"type": "tool", "tool_call_id": id, "content": text, **fields}


def test_results_go_to_their_calls_whatever_their_order():
    question = {"type": "human", "content": PROSE.user_prompt}
    critic = {"type": "human", "content": "Check it again."}
    earlier = [question, asks("0"), returns("0", "old"), {"type": "ai", "content": "65"}]
    steps = [asks("1", "2"), returns("2", "twice", status="error"), returns("1", "paid"), critic]

    reply = read({"messages": [*earlier, question, *steps, {"type": "ai", "content": "68"}]}, PROSE)

    assert reply == "68"
    assert [(c.result, c.failed) for c in reply.tool_calls] == [("paid", False), ("twice", True)]


def test_a_state_with_no_answer_to_this_question_is_no_reply():
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    world = Trace(user_prompt="Q", llm_output="65", history=history)

    assert read({"messages": history, "answer": "68"}, world) == "68"
    for messages in (history, [*history, {"role": "user", "content": "Q"}]):
        with pytest.raises(CouldNotTell):
            read({"messages": messages}, world)


def test_a_call_that_is_made_twice_counts_twice():
    assert len(read({"text": "68", "tool_calls": [REFUND, REFUND]}).tool_calls) == 2


def test_calls_of_the_responses_api():
    output = [
        {"type": "web_search_call", "id": "w", "status": "completed"},
        {"type": "mcp_call", "id": "1", "name": "refund", "arguments": "{}", "output": "paid"},
        {"type": "mcp_call", "id": "2", "name": "mail", "arguments": "{}", "error": "down"},
        {"type": "custom_tool_call", "call_id": "3", "name": "sql", "input": "select 68"},
        {"type": "message", "content": [{"type": "output_text", "text": "68"}]},
    ]

    reply = read({"object": "response", "output": output})

    assert reply == "68"
    assert reply.tool_calls == [
        ToolCall(name="refund", result="paid"),
        ToolCall(name="mail", result="down", failed=True),
        ToolCall(name="sql", arguments={"input": "select 68"}),
    ]


@given(VALUES | st.lists(VALUES, max_size=3).map(iter), st.sampled_from([NO_CASE, PROSE, IN_JSON]))
def test_any_value_is_a_reply_or_could_not_tell(value, world):
    with suppress(CouldNotTell):
        assert isinstance(read(value, world), str)
