"""Calls and their results, and what must not be taken for the user's conversation."""

import json

import pytest

from tests.conversation.test_conventions import IMAGE, one_call, one_span, parts
from tests.read.traces import (
    ANSWER,
    DOCUMENT,
    QUESTION,
    START,
    Recording,
    answered,
    calls,
    say,
    the_trace,
    trace_at,
    why_skipped,
)


def asks(**ids):
    made = [
        {"tool_call": {"id": id, "function": {"name": "look_up", "arguments": {"id": product}}}}
        for id, product in ids.items()
    ]
    return {"role": "assistant", "tool_calls": made}


def returns(id, text):
    return {"role": "tool", "tool_call_id": id, "content": text}


def steps(trace):
    return [(*call.arguments.values(), call.result, call.failed) for call in trace.tool_calls]


def run(recording, product, result=None, **fields):
    recording.span("TOOL", {"id": product}, result, attributes={"tool.name": "look_up"}, **fields)


def test_results_go_to_their_calls_by_id():
    asking = asks(a="kettle", b="toaster", c="iron")
    sent = [say("user", QUESTION), asking, returns("c", "12"), returns("a", "36")]

    trace = the_trace(one_call(sent))

    assert steps(trace) == [
        ("kettle", "36", False),
        ("toaster", None, False),
        ("iron", "12", False),
    ]


def test_spans_of_parallel_tools_are_matched_by_their_arguments():
    recording = Recording()
    recording.span("AGENT", QUESTION, ANSWER)
    recording.llm(reply=asks(a="kettle", b="toaster"))
    run(recording, "toaster", status_code="ERROR", status_message="down")
    run(recording, "kettle", "36")

    assert steps(the_trace(recording)) == [("kettle", "36", False), ("toaster", "down", True)]


def test_tool_spans_with_no_model_span():
    raised = {"name": "exception", "attributes": {"exception.message": "down"}}
    recording = one_span("AGENT", QUESTION, ANSWER)
    run(recording, "toaster", status_code="ERROR", events=[raised])
    run(recording, "iron")
    run(recording, "kettle", "36")

    expected = [("toaster", "down", True), ("iron", "", False), ("kettle", "36", False)]
    assert steps(the_trace(recording)) == expected


def test_the_time_is_when_the_question_was_asked():
    assert the_trace(answered()).time == START


@pytest.mark.parametrize(
    "output", [f"Observation: {DOCUMENT}", f"<tool_response>\n{DOCUMENT}\n</tool_response>"]
)
def test_tool_output_that_is_announced_is_not_the_question(output):
    sent = [say("user", QUESTION), say("assistant", "look_up(kettle)"), say("user", output)]

    trace = the_trace(one_call(sent))

    assert (trace.user_prompt, trace.history) == (QUESTION, [])


def test_tool_output_that_only_its_span_gives_away_is_not_the_question():
    recording = one_span("UNKNOWN")
    recording.llm(reply="look_up(kettle)")
    run(recording, "kettle", DOCUMENT)
    sent = [say("user", QUESTION), say("assistant", "look_up(kettle)")]
    recording.llm([*sent, say("user", f"Ergebnis: {DOCUMENT}")])

    trace = the_trace(recording)

    assert (trace.user_prompt, trace.llm_output, trace.history) == (QUESTION, ANSWER, [])


@pytest.mark.parametrize("follow_up", ["A-17", "Observation: it leaks"])
def test_a_follow_up_that_looks_like_tool_output_is_the_question(follow_up):
    recording = one_span("UNKNOWN")
    run(recording, "kettle", "A-17")
    recording.llm()
    last = recording.llm([say("user", QUESTION), say("assistant", ANSWER), say("user", follow_up)])

    assert trace_at(recording, last).user_prompt == follow_up


def test_a_steps_query_and_an_objects_repr_are_neither_question_nor_reply():
    given = {"messages": [f"content={QUESTION!r} additional_kwargs={{}}"]}
    found = {"query": "kettle warranty length", "text": DOCUMENT}
    recording = one_span("AGENT", given, {"output": ANSWER})
    first = recording.span("CHAIN", given)
    recording.llm(reply=calls("search", query=found["query"]), parent=first)
    finish = {"output": f"return_values={{'output': {ANSWER!r}}} log=''"}
    second = recording.span("CHAIN", given | {"intermediate_steps": [["", found]]}, finish)
    sent = [say("user", QUESTION), calls("search", query=found["query"])]
    recording.llm([*sent, returns("search", json.dumps(found))], parent=second)

    trace = the_trace(recording)

    assert (trace.user_prompt, trace.llm_output) == (QUESTION, ANSWER)


@pytest.mark.parametrize(
    "attributes",
    [
        {"gen_ai.request.previous_response.id": "r1"},
        {"llm.invocation_parameters": '{"previous_interaction_id": "i1"}'},
        {"llm.invocation_parameters": '{"previous_response_id": "r1"}'},
    ],
)
def test_a_follow_up_whose_history_the_provider_holds(attributes):
    assert "stored by the model's provider" in why_skipped(one_call(attributes=attributes))


def test_attachments_beside_the_input():
    attached = {
        "input.images": [{"image.url": IMAGE}],
        "input.documents": [{"document.content": DOCUMENT}],
    }
    file = {"input.documents": [{"document.url": "https://example.com/a.pdf"}]}

    trace = the_trace(answered(attributes=attached))

    assert (trace.images, trace.documents) == ([IMAGE], [DOCUMENT])
    assert "attachment" in why_skipped(answered(attributes=file))


def test_a_tools_attachments_are_not_the_users():
    recording = answered()
    recording.span("TOOL", attributes={"input.images": [{"image.url": IMAGE}]})

    assert the_trace(recording).images == []


@pytest.mark.parametrize(
    "sign",
    [
        {"gen_ai.request.choice.count": 2},
        {"gen_ai.response.finish_reasons": ["stop", "stop"]},
        {"llm.invocation_parameters": '{"candidate_count": 2}'},
        {"output.value": json.dumps({"candidates": [{}, {}]})},
    ],
)
def test_alternative_choices_are_not_joined(sign):
    both = {"gen_ai.output.messages": parts(say("assistant", ANSWER), say("assistant", "Or 24."))}

    assert the_trace(one_call(reply=None, attributes=both | sign)).llm_output == ANSWER


PIECES = [ANSWER[:7], ANSWER[7:]]
CHUNKS = [{"choices": []}, *({"choices": [{"delta": {"content": text}}]} for text in PIECES)]


@pytest.mark.parametrize("kind", ["LLM", "CHAIN"])
@pytest.mark.parametrize("output", [CHUNKS, "".join(f"data: {json.dumps(c)}\n\n" for c in CHUNKS)])
def test_a_reply_that_was_recorded_as_its_chunks(kind, output):
    assert the_trace(one_span(kind, QUESTION, output)).llm_output == ANSWER


def test_chunks_that_were_recorded_as_messages():
    messages = [
        {"role": "assistant", "parts": [{"type": "text", "content": text}], "finish_reason": end}
        for text, end in ((ANSWER[:4], ""), (ANSWER[4:], "stop"))
    ]
    recording = one_call(reply=None, attributes={"gen_ai.output.messages": json.dumps(messages)})

    assert the_trace(recording).llm_output == ANSWER


@pytest.mark.parametrize(
    "output", [PIECES, PIECES[0], PIECES[1], "".join(f"data: {text}\n\n" for text in PIECES)]
)
def test_a_streamed_reply_is_read_whole(output):
    recording = one_span("CHAIN", QUESTION, output)
    streamed = {"llm.invocation_parameters": '{"stream": true}'}
    recording.llm(attributes=streamed)

    assert trace_at(recording, recording.spans[0]).llm_output == ANSWER
