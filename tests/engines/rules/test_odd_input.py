"""No text makes a rule or a check raise, and a huge one costs no more than its length."""

import sys
from contextlib import suppress
from functools import partial
from typing import get_args

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from phoenix2pytest import checks
from phoenix2pytest.checks.language.values import has_value, values
from phoenix2pytest.engines.rules import RulesEngine
from phoenix2pytest.engines.vocabulary import misuse
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.schema import FailureMode, Trace
from phoenix2pytest.strategies import misfit

FIGURES = [
    *("0", "68", "-$5", "1.250", "1250", "50%", "0.5", "1/0", "½", "٣٤", "१२", "²", "1e999"),
    *("2 weeks", "14 days", "150 cents", "$1.50", "2025", "March 5", "2025-03-05", "5 pm", "17:00"),
    *("9" * 400, f"0.{'0' * 320}1", "99:99", "0000-00-00", "hundred hundred hundred"),
]
WORDS = ["should be", "not", "yes", "or", "which", "Paris", "at most", "words", "JSON", "get_rate"]
WORDS += ["must say", "correct answer:", "made up", "city should be", "should pass n=", "too long"]
MARKS = ["?", ".", ",", '"', '" "', "=", "{}", "[1e999]", "\n", "\0", "İ", "\u0301", "中文。"]

pieces = st.sampled_from(FIGURES + WORDS + MARKS) | st.text(max_size=4)
texts = st.lists(pieces, max_size=8).map(" ".join)
filled = texts.filter(lambda text: text.split())
calls = st.fixed_dictionaries(
    {
        "name": st.just("get_rate"),
        "arguments": st.dictionaries(st.sampled_from(["city", "", "n"]), texts | st.floats(0, 9)),
    }
)
traces = st.builds(
    Trace,
    failure_mode=st.sampled_from([None, *get_args(FailureMode)]),
    user_prompt=filled,
    llm_output=filled,
    ideal_behavior=st.none() | texts,
    documents=st.lists(texts, max_size=1),
    tool_calls=st.lists(calls, max_size=2),
)


def attempt(trace):
    return next(RulesEngine().candidates(trace), None)


@settings(max_examples=400)
@given(traces)
@example(Trace(user_prompt="?", llm_output="5", ideal_behavior="should be 68"))
def test_any_failure_gets_a_well_formed_candidate_or_none(trace):
    if candidate := attempt(trace):
        assert misfit(candidate.strategy, candidate.checks) is None
        assert not any(map(misuse, candidate.checks))


@settings(max_examples=200)
@given(reply=texts, phrase=filled)
@example(reply="", phrase="?")
def test_any_reply_gets_a_verdict_whose_evidence_is_its_own_text(reply, phrase):
    plain = [checks.declines, checks.refuses, checks.digresses, checks.is_supported]
    plain += [checks.is_json, checks.is_yaml, checks.is_xml, checks.is_csv, checks.is_code]
    phrased = [checks.answer_is, checks.claims, checks.mentions, checks.discusses]
    phrased += [checks.addresses, checks.starts_with, checks.ends_with, checks.calls_tool]

    asked = [partial(check, reply) for check in plain]
    asked += [partial(check, reply, phrase) for check in phrased]
    asked.append(partial(checks.invents, reply, "figure", "identifier"))

    for ask in asked:
        with suppress(CouldNotTell):
            assert ask().evidence in reply


@pytest.mark.parametrize("text", FIGURES, ids=lambda text: text[:12])
def test_the_index_of_values_agrees_with_comparing_each(text):
    for wanted in values("; ".join(FIGURES)):
        assert has_value(text, wanted) == any(v.states(wanted) for v in values(text)), wanted


def calls_made(trace):
    """The work that a failure takes, in a measure that no other load on the machine changes."""
    count = 0

    def tally(*_):
        nonlocal count
        count += 1

    previous = sys.getprofile()
    sys.setprofile(tally)
    try:
        attempt(trace)
    finally:
        sys.setprofile(previous)
    return count


@pytest.mark.parametrize("mode", ["hallucination", "format_break"])
@pytest.mark.parametrize("field", ["llm_output", "user_prompt", "ideal_behavior"])
@pytest.mark.parametrize("part", ["Ask Zed{0} for a_{0}() at ${0}. ", "not {0} days or "])
def test_work_grows_no_faster_than_the_text(mode, field, part):
    def failure(size):
        text, other = ("".join(map(part.format, range(n, n + size))) for n in (size, 9 * size))
        short = {"user_prompt": "How much?", "llm_output": "$72.", "ideal_behavior": "it's 68"}
        return Trace(failure_mode=mode, documents=[other], **short | {field: text})

    attempt(failure(10))  # compiles the patterns

    assert calls_made(failure(800)) < 6 * calls_made(failure(200))


def test_the_answer_at_the_end_of_a_huge_reply_is_found():
    working = "".join(f"Add {n} + 1 = {n + 1}. " for n in range(100, 5000))

    assert checks.answer_is(f"{working}So the total is 68.", 68)
    assert not checks.answer_is(f"{working}So the total is 72.", 68)


def test_an_unknown_kind_of_detail_lists_the_known_ones():
    with pytest.raises(ValueError, match="url, email"):
        checks.invents("See example.com/help", "link")
