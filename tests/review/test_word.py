"""A word as the text of an annotation, and calls as people type them."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoenix2pytest.engines import Engines
from phoenix2pytest.example import Example
from phoenix2pytest.pipeline import run_pipeline
from phoenix2pytest.read import Failure, Reading
from phoenix2pytest.redact import Redactor
from phoenix2pytest.review.calls import typed_reply
from phoenix2pytest.review.demands import Demand
from phoenix2pytest.review.word import Word, word_in
from phoenix2pytest.write import Suite
from tests.review.helpers import AGENT, VAGUE

FAILURE = Failure("one", VAGUE)
PIECES = st.sampled_from(["a", " ", "\n", ":", "\nmust help", "\n  ", "é"])
TEXTS = st.lists(PIECES).map("".join).map(str.strip)


@given(TEXTS, TEXTS, TEXTS)
def test_any_text_comes_back_as_it_was(phrase, reply, note):
    word = Word(
        demands=[Demand(form="must say", text=phrase)],
        replies=[Example(right=False, origin="person", text=reply)],
        note=note,
        mode="hallucination",
    )
    assert word_in(replace(FAILURE, said=word.as_text())) == word


@pytest.mark.parametrize(
    ("typed", "arguments", "text"),
    [
        ("cancel_order(order_id=123)", {"order_id": 123}, ""),
        ("`cancel_order(why=late, now=true)`\nDone.", {"why": "late", "now": True}, "Done."),
        ('cancel_order({"order_id": "A-1"})', {"order_id": "A-1"}, ""),
        ('[{"name": "cancel_order", "arguments": {}}]\nDone.', {}, "Done."),
        (
            'cancel_order(card=0093, id=A-7, day=2026-10-12, why="a=b, c", sum=-1.5)',
            {"card": "0093", "id": "A-7", "day": "2026-10-12", "why": "a=b, c", "sum": -1.5},
            "",
        ),
        ("print(end=1)", None, "print(end=1)"),
    ],
)
def test_a_reply_may_open_with_calls(typed, arguments, text):
    reply = typed_reply(AGENT, typed, True)
    assert (reply.tool_calls and reply.tool_calls[0].arguments, reply.text) == (arguments, text)


def test_an_annotation_is_never_run_as_code(tmp_path):
    test = '{"basis": "confirmed", "failure_mode": "hallucination", "expected": "", '
    test += '"strategy": "substring_required", "checks": [{"function": '
    test += "\"mentions(reply) or open('ran', 'w') or checks.mentions\"}]}"
    annotations = [f"right reply: Hello.\naccepted test: {test}", "I did not like it"]
    failures = [Failure(str(n), VAGUE, said=said) for n, said in enumerate(annotations)]

    rows = run_pipeline(Reading(failures), Suite(), Engines(), Redactor()).cases

    assert "there is no check named" in rows[0].reason
    assert "not in the form that the web page writes" in rows[1].reason
    assert not list(tmp_path.parent.rglob("ran"))
