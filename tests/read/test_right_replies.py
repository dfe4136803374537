import pytest

from tests.read.traces import ANSWER, answered

RIGHT = "It lasts 36 months."


@pytest.fixture
def right_replies(read):
    def right_replies(*recordings):
        rows = [row for one in recordings for row in (*one.spans, *one.annotations)]
        [failure] = read(rows).failures
        return failure.trace.good_outputs

    return right_replies


@pytest.mark.parametrize(
    ("name", "label", "text", "by", "expected"),
    [
        ("correction", None, RIGHT, "HUMAN", [RIGHT]),
        ("Expected Output", "36 months", None, "HUMAN", ["36 months"]),
        ("correction", "edited", RIGHT, "HUMAN", [RIGHT]),
        ("correction", None, RIGHT, "LLM", []),
        ("correction", None, "Should be 36, not 12.", "HUMAN", []),
        ("correction", None, "The\xa0bot\xa0should say 36.", "HUMAN", []),
        ("correction", None, ANSWER, "HUMAN", []),
        ("correct_answer", "no", None, "HUMAN", []),
        ("expected_output", "36 months", "12 is the toaster's", "HUMAN", []),
    ],
)
def test_corrections(right_replies, name, label, text, by, expected):
    assert right_replies(answered().label().label(label, text, name=name, by=by)) == expected


@pytest.mark.parametrize(
    ("name", "label", "by", "expected"),
    [
        ("review", "correct", "HUMAN", [RIGHT]),
        ("failure_mode", "none", "HUMAN", [RIGHT]),
        ("correctness", "correct", "LLM", []),
        ("correctness", "correct", "CODE", []),
        ("user_feedback", "positive", "HUMAN", []),
        ("user_feedback", "good", "HUMAN", []),
        ("tone", "good", "HUMAN", []),
    ],
)
def test_only_a_reviewer_approves_a_reply(right_replies, name, label, by, expected):
    other = answered(answer=RIGHT).label(label, name=name, by=by)

    assert right_replies(answered().label(), other) == expected


def approved(recording):
    return recording.label("correct", name="review")


def test_a_reply_to_another_conversation_is_not_taken(right_replies):
    with_documents = answered(answer=RIGHT)
    with_documents.retriever("kettle", "Another manual.")
    with_a_call = answered(answer=RIGHT)
    with_a_call.span("TOOL", {"item": "kettle"}, "36", attributes={"tool.name": "warranty"})
    others = [with_documents, with_a_call, answered("And the toaster's?", RIGHT)]

    assert right_replies(answered().label(), *map(approved, others)) == []


def test_the_bad_reply_is_never_a_right_one(right_replies):
    assert right_replies(answered().label(), approved(answered())) == []


def test_what_was_right_on_another_day_is_not_taken(right_replies):
    stale = answered().label("stale_real_time_data")

    assert right_replies(stale, approved(answered(answer=RIGHT))) == []
