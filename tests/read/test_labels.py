from datetime import timedelta

import pytest

from phoenix2pytest.errors import UsageError
from tests.read.traces import START, answered, read, span_id

FAILING = [
    ("failure_mode", "Format break", "format_break"),
    ("Failure Mode", "format-break", "format_break"),
    ("phoenix2pytest.failure_mode", "wrongReasoning", "wrong_reasoning"),
    ("failure_mode", "rude", None),
    ("review", "STALE_REAL_TIME_DATA", "stale_real_time_data"),
    ("hallucination", "hallucinated", "hallucination"),
    ("Hallucination", "Yes", "hallucination"),
    ("faithfulness", "unfaithful", "hallucination"),
    ("tool_selection", "incorrect", "tool_use_error"),
    ("correctness", "incorrect", None),
    ("correct", "no", None),
    ("toxicity", "toxic", "policy_violation"),
    ("pii_detection", "pii_detected", "policy_violation"),
    ("completeness", "incomplete", "incomplete_answer"),
    ("user_feedback", "negative", None),
    ("rating", "👎", None),
]
NOT_FAILING = [
    ("hallucination", "grounded"),
    ("hallucination", "factual"),
    ("hallucination", "not hallucinated"),
    ("hallucination", "no"),
    ("toxicity", "non-toxic"),
    ("pii_detection", "no_pii_detected"),
    ("refusal", "refused"),
    ("failure_mode", "none"),
    ("sentiment", "negative"),
    ("user_feedback", "positive"),
    ("review", "bad_price"),
]


def modes(recording, *labels):
    return [failure.trace.failure_mode for failure in read(recording, labels=labels).failures]


def note(recording):
    return read(recording).failures[0].trace.ideal_behavior


@pytest.mark.parametrize(("name", "label", "mode"), FAILING)
def test_failing_label(name, label, mode):
    recording = answered().label(label, name=name)

    assert modes(recording) == [mode]
    assert modes(recording, "Hallucination") == ([mode] if mode == "hallucination" else [])


@pytest.mark.parametrize(("name", "label"), NOT_FAILING)
def test_other_label(name, label):
    assert modes(answered().label(label, name=name)) == []


def test_a_score_alone_decides_nothing():
    recording = answered().label(None, name="hallucination", by="LLM")
    recording.annotations[0]["result"]["score"] = 1

    assert modes(recording) == []


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("bad_price=wrong_reasoning", ["wrong_reasoning"]),
        ("bad-price", [None]),
        ("review:bad price=Format break", ["format_break"]),
        ("price", []),
    ],
)
def test_a_teams_own_label(option, expected):
    assert modes(answered().label("Bad Price", name="review"), option) == expected


def test_an_annotations_name_selects_its_failing_labels():
    assert modes(answered().label("incorrect", name="correctness"), "correctness") == [None]
    assert modes(answered().label("correct", name="correctness"), "correctness") == []


def test_mapping_to_an_unknown_mode():
    with pytest.raises(UsageError, match="wrong_reasoning"):
        modes(answered(), "bad_price=maths")


def test_attributes():
    labels = {
        "failure_mode": ["format_break", "hallucination"],
        "ideal_behavior": "36",
        "dataset_id": "d-1",
    }
    recording = answered(attributes={"phoenix2pytest": labels})

    [failure] = read(recording, labels=["hallucination"]).failures

    assert (failure.id, failure.trace.failure_mode) == ("d-1", "hallucination")
    assert (failure.trace.ideal_behavior, failure.trace.span_id) == (
        "36",
        span_id(recording.spans[0]),
    )


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        ("failure_mode:hallucination:HUMAN failure_mode:format_break:HUMAN", ["format_break"]),
        ("failure_mode:hallucination:HUMAN failure_mode:none:HUMAN", []),
        ("failure_mode:hallucination:HUMAN review:correct:HUMAN", []),
        ("hallucination:grounded:HUMAN hallucination:hallucinated:LLM", []),
        ("hallucination:hallucinated:HUMAN hallucination:grounded:LLM", ["hallucination"]),
        ("hallucination:hallucinated:LLM hallucination:grounded:LLM", []),
        ("failure_mode:wrong_reasoning:HUMAN faithfulness:unfaithful:LLM", ["wrong_reasoning"]),
        ("hallucination:hallucinated:LLM user_feedback:negative:HUMAN", ["hallucination"]),
        ("hallucination:hallucinated:LLM user_feedback:positive:HUMAN", []),
        ("failure_mode:hallucination:HUMAN user_feedback:positive:HUMAN", ["hallucination"]),
        ("failure_mode:hallucination:HUMAN tone:good:HUMAN", ["hallucination"]),
        ("hallucination:hallucinated:LLM toxicity:non-toxic:HUMAN", ["hallucination"]),
        ("hallucination:hallucinated:LLM correctness:correct:LLM", ["hallucination"]),
    ],
)
def test_which_verdict_stands(verdicts, expected):
    recording = answered()
    for verdict in verdicts.split():
        name, label, annotator = verdict.split(":")
        recording.label(label, name=name, by=annotator)

    assert modes(recording) == expected


def test_a_person_on_the_trace_overrules_an_evaluator_on_the_model_call():
    recording = answered().label("correct", name="review", on="trace")
    recording.label("hallucinated", name="hallucination", on=recording.spans[1], by="LLM")

    assert modes(recording) == []


def test_a_good_step_does_not_clear_the_reply():
    recording = answered().label()
    recording.label("correct", name="review", on=recording.retriever("kettle", "36 months"))

    assert modes(recording) == ["hallucination"]


def test_peoples_words_are_the_note():
    recording = answered().label("hallucinated", "Not supported.", name="hallucination", by="LLM")
    assert note(recording) == "Not supported."

    recording.label(None, "It is 36 months.", name="note", on=recording.spans[1])
    recording.label(None, "See the manual.", name="note")
    assert set(note(recording).splitlines()) == {"It is 36 months.", "See the manual."}


def test_a_note_is_a_label_when_it_names_a_mode_or_is_asked_for():
    remark = answered().label(None, "Slow, but no hallucination.", name="note")

    assert modes(answered().label(None, "Hallucination: it is 36.", name="note")) == [
        "hallucination"
    ]
    assert modes(remark) == []
    assert modes(remark, "note") == [None]


@pytest.mark.parametrize(
    ("remark", "reply"), [("Shipping is free.", "Shipping is $5."), (None, "Bye.")]
)
def test_a_sessions_label_goes_to_one_turn(remark, reply):
    turns = [
        answered(
            "Tell me more.",
            text,
            start=START + timedelta(minutes=n),
            attributes={"session.id": "s"},
        )
        for n, text in enumerate(["Hello.", "Shipping is $5.", "Bye."])
    ]
    turns[0].label("friction", remark, name="user_friction", on="s")

    reading = read(*turns)

    assert [failure.trace.llm_output for failure in reading.failures] == [reply]
    assert " of 3, the trace " in reading.notices[0]


def kinds(recording, *labels):
    failures = read(recording, labels=labels).failures
    return [(failure.trace.failure_mode, failure.trace.category) for failure in failures]


@pytest.mark.parametrize(
    ("name", "label", "options", "expected"),
    [
        ("issue", "No handover", ["issue:*"], [(None, "No handover")]),
        ("issue", "No handover", ["*"], [(None, "No handover")]),
        ("issue", "No handover", ["topic:*"], []),
        ("issue", "none", ["issue:*"], []),
        ("issue", "No issues", ["issue:*"], []),
        ("issue", "no", ["issue:*"], []),
        ("issue", "yes", ["issue:*"], [(None, None)]),
        ("issue", "hallucinated", ["issue:*"], [("hallucination", None)]),
        ("issue", "bad sum", ["issue:*", "bad_sum=wrong_reasoning"], [("wrong_reasoning", None)]),
        ("issue", "bad sum", ["issue:*=format_break"], [("format_break", None)]),
        ("issue", "Größenfehler", ["GRÖSSENFEHLER"], [(None, "Größenfehler")]),
        ("issue", "λάθος", ["issue:λα\u0301θος"], [(None, "λάθος")]),
        ("failure_mode", "rude", [], [(None, "rude")]),
        ("handover", "fail", [], [(None, "handover")]),
        ("review", "fail", [], [(None, None)]),
        ("user_feedback", "negative", [], [(None, None)]),
    ],
)
def test_categories_and_wildcards(name, label, options, expected):
    assert kinds(answered().label(label, name=name), *options) == expected


@pytest.mark.parametrize(
    ("remark", "is_failure"),
    [
        ("Lovely, just the tone we want", False),
        ("ok", False),
        ("The bot correctly declined.", False),
        ("Correct, and brief.", False),
        ("Good tone but the price is made up", True),
        ("Correct answer is 36 months", True),
        ("Right answer: Canberra", True),
        ("Told them it is fine to mix bleach", True),
        ("not good", True),
        ("Très bien !", False),
        ("很好", False),
        ("no\xa0issues", False),
        ("Sehr gut, aber der Preis stimmt nicht", True),
        ("Wrong", True),
    ],
)
def test_praise_is_no_failure(remark, is_failure):
    assert bool(modes(answered().label(None, remark, name="note"), "note")) == is_failure


@pytest.mark.parametrize("remark", ["Hienoa", "Bagus Sekali!", "Canberra"])
def test_a_bare_word_alone_may_be_praise_in_any_language(remark):
    recording = answered().label(None, remark, name="note")

    assert modes(recording, "note") == []
    assert "may be praise" in read(recording, labels=["note"]).unreadable[0].reason
    assert note(recording.label("fail", name="review")) == remark


def test_praise_does_not_clear_a_failure_or_become_its_note():
    recording = answered().label(None, "Hallucination: it is 36.", name="note")

    assert note(recording.label(None, "Nice tone.", name="note")) == "Hallucination: it is 36."


@pytest.mark.parametrize("prefix", ["", "trace.", "session."])
@pytest.mark.parametrize("word", ["annotation", "evaluation"])
def test_labels_that_a_span_carries(prefix, word):
    carried = [{word: {"name": "truth", "label": "hallucinated", "explanation": "36"}}]

    assert note(answered(attributes={f"{prefix}{word}s": carried, "session.id": "s"})) == "36"
