from typing import get_args

import pytest

from phoenix2pytest.candidate import Candidate, Check
from phoenix2pytest.episode import ToolCall
from phoenix2pytest.example import Example
from phoenix2pytest.prove.proof import Objection, prove
from phoenix2pytest.render import render_body
from phoenix2pytest.schema import AssertionStrategy, Trace
from phoenix2pytest.strategies import STRATEGIES, strategy_of

TRACE = Trace(user_prompt="What do I get back?", llm_output="You get $65.")
RIGHT = Check.that("answer_is", 68)


def candidate(*checks, right=(), wrong=(), **slots):
    examples = [
        Example(right=text in right, origin="model", text=text) for text in (*right, *wrong)
    ]
    strategy = (checks and strategy_of(checks[0])) or "answer_must_be_exact"
    fields = {"basis": "model", "failure_mode": "wrong_reasoning", "strategy": strategy}
    return Candidate(checks=checks, expected="It is 68.", examples=examples, **fields | slots)


def test_every_strategy_has_a_template():
    assert set(STRATEGIES) == set(get_args(AssertionStrategy))
    for strategy in STRATEGIES:
        assert "checks.answer_is(reply, 68)" in render_body("Q", strategy, [RIGHT])


def test_it_is_run_on_the_replies_of_people_and_of_the_model():
    trace = TRACE.model_copy(update={"good_outputs": ["$68."], "other_outputs": ["$66."]})

    test = prove(trace, candidate(RIGHT, right=["Sixty-eight."], wrong=["65."]), "scripted")

    assert [(one.text, one.right, one.origin) for one in test.run_on] == [
        ("You get $65.", False, "recorded"),
        ("$66.", False, "recorded"),
        ("$68.", True, "person"),
        ("Sixty-eight.", True, "model"),
        ("65.", False, "model"),
    ]


def test_a_real_right_reply_rejects_a_test():
    trace = TRACE.model_copy(update={"good_outputs": ["You get $70."]})

    with pytest.raises(Objection, match=r"fails on the right reply 'You get \$70"):
        prove(trace, candidate(RIGHT), "scripted")


def test_a_right_reply_whose_calls_were_not_kept_says_nothing_about_calls():
    calls = {"tool_calls": [ToolCall(name="cancel")], "good_outputs": ["Refunded."]}

    test = prove(TRACE.model_copy(update=calls), candidate(Check.that("calls_tool", "refund")), "x")

    assert [one.right for one in test.run_on] == [False]


@pytest.mark.parametrize(
    ("unsound", "objection"),
    [
        (candidate(), "none of the checks"),
        (candidate(Check.that("answer_is", 65)), "passes on the recorded bad reply"),
        (candidate(Check.that("matches", r"^(68)?$")), "passes on an empty reply"),
        (candidate(RIGHT, wrong=["68, surely"]), "passes on the reworded bad reply"),
        (candidate(RIGHT, right=["70"]), "right reply '70'.*the answer is 70, not 68"),
        (candidate(Check.that("__import__", "os")), "no check named"),
        (candidate(Check.that("answer_is", 68, **{"x=1) or print(": 1})), "takes only"),
        (candidate(Check.that("answer_is", [68])), "accepted"),
        (candidate(RIGHT.compared("==", 1)), "true or false"),
        (candidate(Check.that("final_number").compared("or True or", 1)), "with a number"),
        (candidate(Check.that("final_number").compared("==", "68")), "with a number"),
        (candidate(Check.that("matches", "(")), "not a regular expression"),
        (candidate(RIGHT, Check.that("agree")), "only for the strategy samples"),
        (candidate(RIGHT, Check.that("judge_approves", "Right.")), "only for the strategy judge"),
        (candidate(RIGHT, strategy="tool_calls_must_match"), "none of the checks is one of"),
        (candidate(RIGHT.negated()), "no strategy expects answer_is to be false"),
    ],
)
def test_an_unsound_candidate_is_rejected(unsound, objection):
    with pytest.raises(Objection, match=objection):
        prove(TRACE, unsound, "scripted")


def test_check_that_hangs_on_the_words_of_a_stand_in_is_rejected():
    trace = Trace(user_prompt="Whom do I write to?", llm_output="To person-1@example.org.")
    banned = candidate(Check.that("claims", "person example org").negated())
    with pytest.raises(Objection, match="redact_exempt_patterns"):
        prove(trace, banned, "scripted")
