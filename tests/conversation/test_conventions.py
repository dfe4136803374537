"""One model call, as different conventions and providers record it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.read.traces import (
    ANSWER,
    QUESTION,
    Recording,
    calls,
    read,
    say,
    the_trace,
    why_skipped,
)

CHAT = [
    say("system", "Be brief."),
    say("user", "Hi"),
    say("assistant", "Hello"),
    say("user", QUESTION),
]
IMAGE = "data:image/png;base64,iVBORw0KGgo="
SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}}


def parts(*messages):
    return json.dumps(
        [
            {"role": m["role"], "parts": [{"type": "text", "content": m["content"]}]}
            for m in messages
        ]
    )


def blocks(role, *contents):
    return {"role": role, "contents": [{"message_content": content} for content in contents]}


def one_span(*arguments, **fields):
    recording = Recording()
    recording.span(*arguments, **fields)
    return recording


def one_call(*arguments, **fields):
    recording = Recording()
    recording.llm(*arguments, **fields)
    return recording


RECORDINGS = {
    "OpenInference": one_call(CHAT),
    "content blocks with reasoning": one_call(
        [blocks(m["role"], {"type": "text", "text": m["content"]}) for m in CHAT],
        blocks(
            "model",
            {"type": "reasoning", "text": "36?"},
            {"type": "text", "text": ANSWER[:7]},
            {"type": "text", "text": ANSWER[7:]},
        ),
    ),
    "inline reasoning": one_call(CHAT, f"<think>36?</think>\n{ANSWER}"),
    "GenAI attributes": one_span(
        "UNKNOWN",
        attributes={
            "gen_ai.operation.name": "chat",
            "gen_ai.system_instructions": '[{"type": "text", "content": "Be brief."}]',
            "gen_ai.input.messages": parts(*CHAT[1:]),
            "gen_ai.output.messages": parts(say("assistant", ANSWER)),
        },
    ),
    "GenAI indexed attributes": one_span(
        "UNKNOWN", attributes={"gen_ai.prompt": CHAT, "gen_ai.completion": [{"content": ANSWER}]}
    ),
    "GenAI events": one_span(
        "LLM",
        events=[
            *(
                {"name": f"gen_ai.{m['role']}.message", "attributes": {"content": m["content"]}}
                for m in CHAT
            ),
            {"name": "gen_ai.choice", "attributes": {"message": json.dumps({"content": ANSWER})}},
        ],
    ),
    "raw chat completion": one_span(
        "LLM", {"messages": CHAT}, {"choices": [{"message": say("assistant", ANSWER)}]}
    ),
    "raw Anthropic": one_span(
        "LLM",
        {"system": [{"type": "text", "text": "Be brief."}], "messages": CHAT[1:]},
        say(
            "assistant", [{"type": "thinking", "thinking": "36?"}, {"type": "text", "text": ANSWER}]
        ),
    ),
    "raw Responses": one_span(
        "LLM",
        {"instructions": "Be brief.", "input": CHAT[1:]},
        {
            "output": [
                {"type": "reasoning"},
                say("assistant", [{"type": "output_text", "text": ANSWER}]),
            ]
        },
    ),
    "raw Gemini": one_span(
        "LLM",
        {
            "config": {"system_instruction": "Be brief."},
            "contents": [{"role": m["role"], "parts": [{"text": m["content"]}]} for m in CHAT[1:]],
        },
        {
            "candidates": [
                {"content": {"parts": [{"text": "36?", "thought": True}, {"text": ANSWER}]}}
            ]
        },
    ),
}


@pytest.mark.parametrize("name", RECORDINGS)
def test_conversation(name):
    trace = the_trace(RECORDINGS[name])

    assert (trace.system_prompt, trace.user_prompt, trace.llm_output) == (
        "Be brief.",
        QUESTION,
        ANSWER,
    )
    assert [message.model_dump() for message in trace.history] == CHAT[1:3]
    assert trace.model_messages == []


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        (QUESTION, ANSWER),
        ('{"order": 5}', '{"model": "X5"}'),
        ("List two.", '["a", "b",]'),
        ("Hi", '{"a": 1'),
    ],
)
def test_span_filled_in_by_hand(question, reply):
    trace = the_trace(one_span("LLM", question, reply))

    assert (trace.user_prompt, trace.llm_output) == (question, reply)


def test_messages_are_ordered_by_number():
    chat = [say("assistant" if number % 2 else "user", f"turn {number}") for number in range(13)]

    assert [m.model_dump() for m in the_trace(one_call(chat)).history] == chat[:-1]


def test_empty_inner_span_of_an_sdk():
    recording = one_call()
    recording.span("LLM", output={"id": "msg_1", "model": "m"})

    assert the_trace(recording).llm_output == ANSWER


def test_reply_that_is_only_a_tool_call():
    tool = json.dumps({"name": "cancel", "input_schema": SCHEMA})
    offered = {"llm.tools": [{"tool.json_schema": tool}]}

    trace = the_trace(one_call(reply=calls("cancel", id="7"), attributes=offered))

    assert json.loads(trace.llm_output) == [{"name": "cancel", "arguments": {"id": "7"}}]
    assert trace.tools == [
        {"type": "function", "function": {"name": "cancel", "parameters": SCHEMA}}
    ]


def test_tool_result_in_a_user_message_is_not_the_question():
    use = {"type": "tool_use", "id": "t1", "name": "look_up", "input": {"id": "7"}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "36 months"}
    messages = [say("user", QUESTION), say("assistant", [use]), say("user", [result])]

    trace = the_trace(one_span("LLM", {"messages": messages}, ANSWER))

    assert (trace.user_prompt, trace.results) == (QUESTION, ["36 months"])
    assert trace.model_messages[-1] == {
        "role": "tool",
        "content": "36 months",
        "tool_call_id": "t1",
    }


def test_settings():
    wanted = {"type": "json_schema", "name": "order", "schema": SCHEMA}
    request = {"temperature": 0.2, "top_p": None, "text": {"format": wanted}}
    attributes = {
        "llm.invocation_parameters": json.dumps(request),
        "llm.model_name": "m-1",
        "llm.token_count.total": 31,
    }

    trace = the_trace(one_call(attributes=attributes))

    assert (trace.model, trace.tokens_total) == ("m-1", 31)
    assert trace.invocation_parameters == {"temperature": 0.2, "text": {"format": wanted}}
    assert trace.response_format["json_schema"] == {"name": "order", "schema": SCHEMA}


def with_part(part):
    return one_call([blocks("user", part, {"type": "text", "text": QUESTION})])


def test_image():
    assert the_trace(with_part({"type": "image", "image.image.url": IMAGE})).images == [IMAGE]


@pytest.mark.parametrize(
    ("recording", "reason"),
    [
        (one_span("LLM", "__REDACTED__", "__REDACTED__"), "redacted"),
        (one_span("CHAIN", "__REDACTED__", ANSWER), "redacted"),
        (one_call([say("user", "__REDACTED__"), *CHAT[2:]]), "redacted"),
        (with_part({"type": "image", "image.image.url": "__REDACTED__"}), "image"),
        (with_part({"type": "image"}), "image"),
        (with_part({"type": "audio"}), "attachment"),
        (one_call(reply=None), "no reply"),
        (one_call(reply=None, status_code="ERROR"), "failed"),
        (one_span("CHAIN", output=ANSWER), "no question"),
        (one_span("LLM", {"model": "m", "max_tokens": 5}, ANSWER), "no question"),
        (one_span("LLM", QUESTION, '{"id": "c", "choices": [{"text": "The'), "no reply"),
    ],
)
def test_what_cannot_be_replayed_is_skipped(recording, reason):
    assert reason in why_skipped(recording)


def cut_by_count(dropped, **fields):
    recording = one_call(CHAT, **fields)
    attributes = recording.spans[0]["attributes"]
    for key in [key for key in attributes if key.startswith(f"llm.input_messages.{dropped}")]:
        del attributes[key]
    return recording


@pytest.mark.parametrize("dropped", ["0.", "1.message.role", "2.message.content", "3."])
def test_lost_messages_are_recovered_from_the_raw_request(dropped):
    recording = cut_by_count(dropped, input={"messages": CHAT})

    assert the_trace(recording) == the_trace(one_call(CHAT))


@pytest.mark.parametrize("dropped", ["0.", "2.message.content", "3.message.content"])
def test_lost_messages_without_a_raw_request(dropped):
    assert "OTEL_ATTRIBUTE_COUNT_LIMIT" in why_skipped(cut_by_count(dropped))


def test_message_cut_short_is_recovered_from_the_raw_request():
    recording = one_call([*CHAT[:-1], say("user", QUESTION[:11])], input={"messages": CHAT})

    assert the_trace(recording).user_prompt == QUESTION


def test_full_span_may_have_lost_its_last_messages():
    recording = one_call([say("assistant" if n % 2 else "user", f"turn {n}") for n in range(61)])
    recording.spans[0]["attributes"] |= {"a": 1, "b": 2, "c": 3}

    assert "OTEL_ATTRIBUTE_COUNT_LIMIT" in why_skipped(recording)


def test_text_cut_by_the_length_limit():
    long = "Summarise this. " * 20
    raw = json.dumps({"messages": [say("user", long)]})[:100]

    assert "LENGTH_LIMIT" in why_skipped(one_call(long[:100], input=raw))
    assert the_trace(one_call(CHAT, input=raw)).user_prompt == QUESTION


KEYS = st.sampled_from(
    [
        "role",
        "content",
        "type",
        "text",
        "messages",
        "message",
        "parts",
        "tool_calls",
        "function",
        "name",
        "choices",
        "image",
        "source",
        "data",
        "output",
        "input",
        "0",
        "1",
        "question",
        "answer",
        "history",
    ]
)
VALUES = st.recursive(
    st.sampled_from([None, 0, True, "", " ", "user", "assistant", "image", "tool_use", "a b?"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)
ATTRIBUTES = st.sampled_from(
    [
        "llm.input_messages",
        "llm.output_messages",
        "llm.tools",
        "llm.invocation_parameters",
        "llm.prompts",
        "gen_ai.input.messages",
        "retrieval.documents",
        "llm.prompt_template.variables",
        "tool.name",
    ]
)
SPANS = st.tuples(
    st.sampled_from(["LLM", "CHAIN", "TOOL", "RETRIEVER"]),
    VALUES,
    VALUES,
    st.dictionaries(ATTRIBUTES, VALUES, max_size=3),
)


@given(st.lists(SPANS, min_size=1, max_size=3))
def test_any_labelled_span_is_read_or_skipped(spans):
    recording = Recording()
    for kind, given_input, output, attributes in spans:
        recording.label(on=recording.span(kind, given_input, output, attributes=attributes))

    reading = read(recording)

    assert len(reading.failures) + len(reading.unreadable) == len(spans)


def event(name, attributes):
    return {"name": f"gen_ai.{name}", "attributes": attributes}


REPLY = say("assistant", ANSWER)


@pytest.mark.parametrize(
    "events",
    [
        [
            event("content.prompt", {"gen_ai.prompt": json.dumps(CHAT)}),
            event("content.completion", {"gen_ai.completion": json.dumps([REPLY])}),
        ],
        [
            event(
                "client.inference.operation.details",
                {"gen_ai.input.messages": parts(*CHAT), "gen_ai.output.messages": parts(REPLY)},
            )
        ],
        [
            *(event(f"{m['role']}.message", {"gen_ai.event.content": json.dumps(m)}) for m in CHAT),
            event("choice", {"gen_ai.event.content": json.dumps({"message": REPLY})}),
        ],
        [
            *(event(f"{m['role']}.message", {"content": m["content"]}) for m in CHAT),
            event("choice", {"message": json.dumps([{"text": ANSWER}])}),
        ],
    ],
)
def test_messages_kept_in_events(events):
    assert the_trace(one_span("LLM", events=events)) == the_trace(one_call(CHAT))


def test_reply_in_an_event_that_is_a_json_list_stays_whole():
    listed = '[{"name": "kettle"}]'
    events = [event("user.message", {"content": QUESTION}), event("choice", {"message": listed})]

    assert the_trace(one_span("LLM", events=events)).llm_output == listed


def test_tool_use_in_the_shape_of_bedrock():
    used = {"toolUse": {"toolUseId": "t1", "name": "lookup", "input": {"id": "k"}}}
    result = {"toolResult": {"toolUseId": "t1", "content": [{"text": "36 months"}]}}
    messages = [say("user", [{"text": QUESTION}]), say("assistant", [used]), say("user", [result])]

    trace = the_trace(one_span("LLM", {"messages": messages}, ANSWER))

    assert (trace.user_prompt, trace.results) == (QUESTION, ["36 months"])
    assert [(call.name, call.arguments) for call in trace.tool_calls] == [("lookup", {"id": "k"})]


def test_attributes_of_the_vercel_ai_sdk():
    attributes = {
        "ai.prompt.messages": json.dumps(CHAT),
        "ai.prompt.tools": [json.dumps({"name": "lookup", "inputSchema": SCHEMA})],
        "ai.response.toolCalls": json.dumps([{"toolName": "lookup", "input": '{"id": "k"}'}]),
    }

    trace = the_trace(one_span("UNKNOWN", attributes=attributes))

    assert (trace.user_prompt, len(trace.history)) == (QUESTION, 2)
    assert trace.tools[0]["function"] == {"name": "lookup", "parameters": SCHEMA}
    assert [(call.name, call.arguments) for call in trace.tool_calls] == [("lookup", {"id": "k"})]
