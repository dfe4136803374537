"""The question as typed and the final reply, whichever span of a pipeline is labelled."""

import json
from datetime import timedelta

import pytest

from tests.read.traces import (
    ANSWER,
    DOCUMENT,
    QUESTION,
    START,
    Recording,
    answered,
    calls,
    read,
    say,
    span_id,
    the_trace,
    trace_at,
    why_skipped,
)

GREETING = [say("user", "I own a Brisa kettle."), say("assistant", "Good choice of kettle!")]


def rag_prompt(question):
    return f"Context:\n{DOCUMENT}\n\nQuestion: {question}\nAnswer:"


def history(trace):
    return [message.model_dump() for message in trace.history]


@pytest.fixture(params=["question and reply", "question", "nothing"])
def pipeline(request):
    """A trace whose root records more or less of the exchange."""
    recording = Recording()
    recording.span(
        "UNKNOWN" if request.param == "nothing" else "CHAIN",
        QUESTION if "question" in request.param else None,
        ANSWER if "reply" in request.param else None,
    )
    return recording


def assert_exchange(recording):
    trace = the_trace(recording)
    assert (trace.user_prompt, trace.llm_output) == (QUESTION, ANSWER)
    assert trace.system_prompt == "Be brief."
    return trace


def test_templated_prompt(pipeline):
    pipeline.retriever(QUESTION, DOCUMENT)
    pipeline.llm(rag_prompt(QUESTION), system="Be brief.")

    trace = assert_exchange(pipeline)

    assert trace.documents == [DOCUMENT]
    assert trace.model_messages == [say("system", "Be brief."), say("user", rag_prompt(QUESTION))]


@pytest.mark.parametrize("rewritten", ["What warranty does a Brisa have?", "brisa warranty length"])
@pytest.mark.parametrize("answer_uses_rewrite", [True, False])
def test_query_rewriter(pipeline, rewritten, answer_uses_rewrite):
    pipeline.llm([*GREETING, say("user", QUESTION)], rewritten, system="Rewrite for search.")
    pipeline.retriever(rewritten, DOCUMENT)
    pipeline.llm(rag_prompt(rewritten if answer_uses_rewrite else QUESTION), system="Be brief.")

    assert history(assert_exchange(pipeline)) == GREETING


def test_router(pipeline):
    pipeline.llm(f"Pick a desk for: {QUESTION}", "warranty", system="You route.")
    pipeline.llm(system="Be brief.")

    assert_exchange(pipeline)


@pytest.mark.parametrize(
    "verdict",
    ["PASS", "yes", "4", "safe", '{"score": 0.9, "why": "fine"}', "It matches the context well."],
)
@pytest.mark.parametrize("system", [None, "You evaluate answers."])
def test_judge_after_the_answer(pipeline, verdict, system):
    pipeline.llm(system="Be brief.")
    pipeline.llm(
        f"Check whether this is right.\nQ: {QUESTION}\nA: {ANSWER}", verdict, system=system
    )

    assert_exchange(pipeline)


def test_guardrail_that_repeats_the_answer(pipeline):
    pipeline.llm(system="Be brief.")
    guard = pipeline.span("GUARDRAIL", ANSWER, ANSWER)
    pipeline.llm(ANSWER, ANSWER, system="Remove personal data.", parent=guard)

    assert_exchange(pipeline)


def test_title_made_after_the_answer(pipeline):
    pipeline.llm(system="Be brief.")
    chat = [say("user", QUESTION), say("assistant", ANSWER), say("user", "Write a title.")]
    pipeline.llm(chat, "Kettle warranty length question")

    assert_exchange(pipeline)


def test_retry_after_an_error(pipeline):
    pipeline.llm(reply=None, system="Be brief.", status_code="ERROR")
    pipeline.llm(system="Be brief.")

    assert_exchange(pipeline)


def test_draft_then_revision(pipeline):
    pipeline.llm(reply="Probably about a year, I would think.", system="Draft an answer.")
    draft = f"Question: {QUESTION}\nDraft: Probably about a year, I would think."
    pipeline.llm(draft, system="Be brief.")

    assert_exchange(pipeline)


def test_reranker_decides_the_documents(pipeline):
    pipeline.retriever(QUESTION, "Toasters have 12 months.", DOCUMENT)
    kept = {"reranker.output_documents": [{"document.content": DOCUMENT}]}
    pipeline.span("RERANKER", attributes=kept)
    pipeline.llm(rag_prompt(QUESTION), system="Be brief.")

    assert assert_exchange(pipeline).documents == [DOCUMENT]


def test_agent_whose_tool_calls_a_model(pipeline):
    call = calls("look_up", product="kettle")
    pipeline.llm(reply=call, system="Be brief.")
    tool = pipeline.span("TOOL", "kettle", DOCUMENT, attributes={"tool.name": "look_up"})
    pipeline.llm("Condense the kettle's manual.", DOCUMENT, parent=tool)
    result = say("tool", DOCUMENT) | {"tool_call_id": "look_up"}
    pipeline.llm([say("user", QUESTION), call, result], system="Be brief.")

    trace = assert_exchange(pipeline)

    assert [(c.name, c.arguments) for c in trace.tool_calls] == [("look_up", {"product": "kettle"})]
    assert (trace.results, trace.history) == ([DOCUMENT], [])


def test_agent_that_gets_observations_as_user_turns_and_answers_through_a_tool():
    recording = Recording()
    recording.span("AGENT", {"task": QUESTION, "max_steps": 5}, ANSWER)
    loop = [say("assistant", "Action: search"), say("user", f"Observation: {DOCUMENT}")]
    sent = [say("user", f"New task:\n{QUESTION}"), *loop]
    recording.llm(sent, calls("final_answer", answer=ANSWER), system="Be brief.")

    trace = assert_exchange(recording)

    assert (trace.history, trace.tool_calls) == ([], [])


def test_tool_call_is_kept_when_the_reply_equals_its_argument():
    recording = Recording()
    recording.span("CHAIN", "Which city did you look up?", "Oslo")
    recording.llm("Which city did you look up?", calls("weather", city="Oslo"))
    recording.llm("Which city did you look up?", "Oslo")

    assert [call.name for call in the_trace(recording).tool_calls] == ["weather"]


@pytest.mark.parametrize(
    "request_body",
    [
        {"user_id": "u-17", "question": QUESTION, "locale": "en"},
        {"data": {"retriever": {"query": QUESTION}}},
        {"args": [QUESTION], "kwargs": {}},
        {"frage": QUESTION, "context": DOCUMENT},
        {"messages": [{"type": "human", "data": {"content": QUESTION}}]},
        {"messages": [["user", QUESTION]]},
        repr({"question": QUESTION}),
        f"Request(question={QUESTION!r}, plan=<Plan.FREE: 1>)",
    ],
)
def test_question_inside_the_roots_input(request_body):
    recording = Recording()
    recording.span("CHAIN", request_body, ANSWER)
    recording.llm(rag_prompt(QUESTION), system="Be brief.")

    assert_exchange(recording)


@pytest.mark.parametrize(
    "output",
    [
        {"ticket": "T-1", "antwort": ANSWER},
        {"messages": [say("user", QUESTION), say("assistant", ANSWER)]},
        {"replies": [f"ChatMessage(_role=<Role.AI: 'ai'>, _content=[Text(text={ANSWER!r})])"]},
        f"Prediction(\n    answer={ANSWER!r}\n)",
        "<generator object stream at 0x7f77c2710350>",
        "done",
        ["The warranty", " lasts 12 months."],
    ],
)
def test_reply_inside_the_roots_output(output):
    recording = Recording()
    recording.span("CHAIN", QUESTION, output)
    recording.llm(system="Be brief.")

    assert_exchange(recording)


def test_reply_that_the_application_unwraps_has_no_demanded_format():
    recording = Recording()
    recording.span("CHAIN", QUESTION, ANSWER)
    asked = {"llm.invocation_parameters": '{"response_format": {"type": "json_object"}}'}
    recording.llm(reply=json.dumps({"answer": ANSWER}), system="Be brief.", attributes=asked)

    assert assert_exchange(recording).response_format is None


def test_json_reply_stays_whole():
    reply = '{"answer":"12 months","confidence":0.9}'
    recording = Recording()
    recording.span("CHAIN", QUESTION, json.loads(reply))
    recording.llm(reply=reply)

    assert the_trace(recording).llm_output == reply


def test_json_that_the_application_takes_out_of_a_fence_stays_whole():
    recording = Recording()
    recording.span("CHAIN", QUESTION, {"answer": "12 months", "sure": True})
    recording.llm(reply='```json\n{"answer": "12 months", "sure": true}\n```')

    assert the_trace(recording).llm_output == '{"answer": "12 months", "sure": true}'


def test_an_agents_search_does_not_shorten_the_question():
    typed = f"I bought it in Spain.\n{QUESTION}"
    recording = Recording()
    recording.span("AGENT")
    recording.llm(typed, calls("search", query=QUESTION))
    recording.retriever(QUESTION, DOCUMENT)
    recording.llm(typed)

    assert the_trace(recording).user_prompt == typed


def test_an_id_is_not_taken_for_the_question():
    recording = Recording()
    recording.span("CHAIN", "ticket-4417", ANSWER)
    recording.llm(system="Be brief.")

    assert_exchange(recording)


@pytest.mark.parametrize(
    "request_body",
    [
        {"messages": [*GREETING, say("user", QUESTION)]},
        {"input": QUESTION, "chat_history": GREETING},
        {"message": QUESTION, "history": [[turn["content"] for turn in GREETING]]},
    ],
)
def test_history_in_the_root(request_body):
    recording = Recording()
    recording.span("CHAIN", request_body, ANSWER)
    recording.llm(f"So far: {GREETING}\nUser: {QUESTION}", system="Be brief.")

    assert history(assert_exchange(recording)) == GREETING


def test_each_turn_of_a_chat_in_one_trace_is_its_own_exchange(pipeline):
    earlier = pipeline.llm(*(turn["content"] for turn in GREETING), system="Be brief.")
    pipeline.llm([*GREETING, say("user", QUESTION)], system="Be brief.")

    assert trace_at(pipeline, earlier).llm_output == "Good choice of kettle!"
    assert history(trace_at(pipeline, pipeline.spans[0])) == GREETING


def test_turns_with_spans_of_their_own_under_a_root_that_mixes_them():
    hello, welcome = (turn["content"] for turn in GREETING)
    recording = Recording()
    root = recording.span("CHAIN", hello, ANSWER)
    first = recording.span("CHAIN", hello, welcome)
    recording.llm(hello, welcome, parent=first)
    second = recording.span("CHAIN", QUESTION, ANSWER)
    recording.llm([*GREETING, say("user", QUESTION)], parent=second)

    traces = [trace_at(recording, span) for span in (root, first, second)]

    assert [(t.user_prompt, t.llm_output) for t in traces] == [
        (QUESTION, ANSWER),
        (hello, welcome),
        (QUESTION, ANSWER),
    ]


def test_label_on_a_root_that_joins_several_answers():
    recording = Recording()
    root = recording.span("CHAIN", "Describe the kettle and the toaster", "It boils. It toasts.")
    for thing, reply in (("kettle", "It boils."), ("toaster", "It toasts.")):
        part = recording.span("CHAIN", f"Describe the {thing}", reply)
        recording.llm(f"Describe the {thing}", reply, parent=part)

    assert trace_at(recording, root).llm_output == "It boils. It toasts."


def test_tool_call_in_a_batch_keeps_its_own_question():
    recording = Recording()
    recording.span("UNKNOWN")
    item = recording.llm("Renew account 7.", calls("cancel", id="7"))
    recording.llm()

    assert trace_at(recording, item).user_prompt == "Renew account 7."


def test_documents_stay_with_their_own_question():
    recording = Recording()
    recording.span("UNKNOWN")
    recording.retriever("Who makes the toaster?", "Norwick makes toasters.")
    first = recording.llm("Who makes the toaster?", "Brisa makes it.")
    recording.retriever(QUESTION, DOCUMENT)
    second = recording.llm()

    assert trace_at(recording, first).documents == ["Norwick makes toasters."]
    assert trace_at(recording, second).documents == [DOCUMENT]


@pytest.mark.parametrize("system", [None, "Be brief."])
def test_a_batch_needs_its_label_on_one_item(system):
    recording = Recording()
    recording.span("CHAIN", "nightly batch", "done")
    item = recording.llm(system=system)
    recording.llm("Who makes the toaster?", "Norwick makes it.", system=system)

    assert trace_at(recording, item).llm_output == ANSWER
    assert "2 separate questions" in why_skipped(recording)


def test_a_batch_that_shares_a_template_is_still_a_batch():
    recording = Recording()
    recording.span("UNKNOWN")
    item = recording.llm("Translate to French: good morning", "Bonne nuit")
    recording.llm("Translate to French: thank you", "Merci bien")

    assert trace_at(recording, item).llm_output == "Bonne nuit"
    assert "2 separate questions" in why_skipped(recording)


def test_label_on_a_model_call_whose_reply_was_replaced():
    recording = Recording()
    root = recording.span("CHAIN", QUESTION, "Sorry, I cannot help with that.")
    call = recording.llm()

    assert trace_at(recording, root).llm_output == "Sorry, I cannot help with that."
    assert trace_at(recording, call).llm_output == ANSWER


def test_label_on_a_step_says_that_the_final_reply_is_tested(pipeline):
    step = pipeline.llm(reply="warranty", system="You route.")
    pipeline.llm(system="Be brief.")

    [notice] = read(pipeline.label(on=step)).notices

    assert span_id(step) in notice


def two_turns(second_prompt, **fields):
    session = {"session.id": "s-1"}
    first = answered(*(turn["content"] for turn in GREETING), attributes=session)
    second = Recording(START + timedelta(minutes=1))
    second.span("CHAIN", QUESTION, ANSWER, attributes=session)
    if second_prompt:
        second.llm(second_prompt, **fields)
    return first, second.label()


STORED = {"llm.invocation_parameters": '{"previous_response_id": "resp_1"}'}


@pytest.mark.parametrize(
    ("prompt", "attributes", "expected"),
    [
        (None, None, GREETING),
        (f"Human: I own a Brisa kettle.\nAI: Good choice of kettle!\n{QUESTION}", None, GREETING),
        (QUESTION, STORED, GREETING),
        (QUESTION, None, []),
    ],
    ids=["no model call", "pasted into the prompt", "kept by the provider", "never sent"],
)
def test_history_from_the_session(prompt, attributes, expected):
    [failure] = read(*two_turns(prompt, attributes=attributes)).failures

    assert history(failure.trace) == expected


def test_history_that_only_the_provider_has_is_not_left_out():
    recording = Recording()
    recording.llm(attributes=STORED)

    assert "stored by the model's provider" in why_skipped(recording)


@pytest.mark.parametrize(
    ("system", "comment"),
    [
        ("You are a compliance officer.", "It follows our policy and holds no personal data."),
        ("Output JSON.", '{"ok": true, "reason": "Nothing harmful."}'),
        ("Extract facts to remember.", '{"facts": ["Owns a kettle"]}'),
        ("You work in QA.", "The response says 12 months, which is plausible."),
        ("Summarize the lines of conversation.", "They spoke of a warranty."),
    ],
)
def test_comment_on_the_answer(pipeline, system, comment):
    pipeline.llm(system="Be brief.")
    pipeline.llm(f"User: {QUESTION}\nAssistant: {ANSWER}", comment, system=system)

    assert_exchange(pipeline)


@pytest.mark.parametrize(
    ("system", "step", "answer"),
    [
        ("Plan.", "Find the product. State the period.", "I cannot help with that."),
        ("Think.", "A year of cover is 12 months.", "12"),
        ("Think.", ANSWER, '{"months": 12}'),
        ("Name the topic.", "product support question", "One year."),
    ],
)
def test_a_step_is_not_taken_for_the_answer(system, step, answer):
    recording = Recording()
    recording.span("UNKNOWN")
    recording.llm(QUESTION, step, system=system)
    recording.llm(f"{step}\n{QUESTION}", answer, system="Give the book's title when asked.")

    trace = the_trace(recording)

    assert (trace.user_prompt, trace.llm_output) == (QUESTION, answer)


def test_title_made_from_the_question_alone(pipeline):
    pipeline.llm(system="Be brief.")
    pipeline.llm(QUESTION, "Kettle warranty", system="Write a short title.")

    assert_exchange(pipeline)


def test_a_router_does_not_stand_in_for_an_answer_that_failed():
    recording = Recording()
    recording.span("UNKNOWN")
    recording.llm(QUESTION, "product support", system="Pick a team.")
    recording.llm(QUESTION, None, system="Be brief.", status_code="ERROR")

    assert why_skipped(recording) == "the call failed before it replied"


def test_question_that_a_guardrail_stopped():
    recording = Recording()
    recording.span("CHAIN", QUESTION, "Sorry, I cannot help.")
    recording.llm(QUESTION, "unsafe", system="Screen the message.")

    trace = the_trace(recording)

    assert (trace.llm_output, trace.system_prompt) == ("Sorry, I cannot help.", None)


@pytest.mark.parametrize(
    "sent",
    [
        [say("user", f"Context:\n{DOCUMENT}"), say("user", QUESTION)],
        [say("user", QUESTION), say("user", f"Context:\n{DOCUMENT}")],
        [say("user", f"Using {DOCUMENT} please answer {QUESTION} Be short.")],
    ],
)
def test_documents_are_neither_question_nor_history(pipeline, sent):
    pipeline.retriever(QUESTION, DOCUMENT)
    pipeline.llm(sent, system="Be brief.")

    assert_exchange(pipeline)
    assert history(the_trace(pipeline)) == []


def test_answer_combined_from_each_document(pipeline):
    pipeline.retriever(QUESTION, DOCUMENT, "Returns are free.")
    pipeline.llm(rag_prompt(QUESTION), "It says three years.", system="Extract.")
    pipeline.llm(f"Returns are free.\n{QUESTION}", "Nothing of use.", system="Extract.")
    pipeline.llm(f"It says three years.\nNothing of use.\n{QUESTION}", system="Be brief.")

    assert_exchange(pipeline)


def test_agent_that_acts_in_plain_text(pipeline):
    system = "Reply with Thought, then Action and Action Input, or Answer."
    action = "Thought: I must look.\nAction: lookup\nAction Input: kettle"
    pipeline.llm(QUESTION, action, system=system)
    pipeline.span("TOOL", "kettle", DOCUMENT, attributes={"tool.name": "lookup"})
    loop = [say("user", QUESTION), say("assistant", action), say("user", f"Observed: {DOCUMENT}")]
    pipeline.llm(loop, f"Thought: I know.\nAnswer: {ANSWER}", system=system)

    trace = the_trace(pipeline)

    assert (trace.user_prompt, trace.llm_output, trace.history) == (QUESTION, ANSWER, [])
    assert trace.results == [DOCUMENT]


@pytest.mark.parametrize(
    "output",
    [
        {"chat_history": [{"type": m["role"], "data": m} for m in GREETING], "answer": ANSWER},
        {"messages": [*GREETING, say("user", QUESTION)], "answer": ANSWER},
        {"raw": ANSWER, "tasks": [{"messages": [say("system", "Be brief.")]}]},
    ],
)
def test_output_that_repeats_the_request(output):
    recording = Recording()
    recording.span("CHAIN", QUESTION, output)
    recording.llm([*GREETING, say("user", QUESTION)], f"Final Answer: {ANSWER}", system="Be brief.")

    assert_exchange(recording)


ASKED, REPLIED = (message["content"] for message in GREETING)


@pytest.mark.parametrize(
    "earlier",
    [
        f"Human: {ASKED}\nAI: {REPLIED}",
        [f"User: {ASKED}", f"Assistant: {REPLIED}"],
        [ASKED, REPLIED],
        [{"user": ASKED, "bot": REPLIED}],
        [{"question": ASKED, "answer": REPLIED}],
        [{"sender": "user", "text": ASKED}, {"sender": "bot", "message": REPLIED}],
        json.dumps(GREETING),
        [f"Message(role=<Role.X: {m['role']!r}>, content={m['content']!r})" for m in GREETING],
    ],
)
def test_history_that_no_model_gets_as_turns(earlier):
    recording = Recording()
    request = {"question": QUESTION, "history": earlier, "examples": [say("user", "Why?")]}
    recording.span("CHAIN", request, ANSWER)
    recording.llm(f"{ASKED}\n{REPLIED}\n{QUESTION}")

    trace = the_trace(recording)

    assert (trace.user_prompt, history(trace)) == (QUESTION, GREETING)


@pytest.mark.parametrize("critique", ["Be more exact.", "Give the warranty in months."])
def test_revision_after_a_critique(pipeline, critique):
    draft = "About a year."
    pipeline.llm(QUESTION, draft, system="Be brief.")
    pipeline.llm(draft, critique, system="Criticise.")
    turns = [say("user", QUESTION), say("assistant", draft), say("user", critique)]
    pipeline.llm(turns, system="Be brief.")

    assert trace_at(pipeline, pipeline.spans[0]).llm_output == ANSWER
    assert trace_at(pipeline, pipeline.spans[0]).user_prompt == QUESTION


def test_history_in_an_unknown_shape_is_taken_from_the_model_call():
    recording = Recording()
    earlier = [{"mine": m["role"] == "user", "text": m["content"]} for m in GREETING]
    recording.span("CHAIN", {"question": QUESTION, "history": earlier}, ANSWER)
    recording.llm([*GREETING, say("user", QUESTION)])

    assert history(the_trace(recording)) == GREETING


def test_judge_after_an_answer_that_ends_in_a_question():
    answer = f"{ANSWER} Can I help with anything else?"
    recording = Recording()
    recording.span("UNKNOWN")
    recording.llm(QUESTION, answer, system="Be brief.")
    recording.llm(f"{QUESTION}\n{answer}", "Polite and short.", system="You are a judge.")

    assert the_trace(recording).llm_output == answer
