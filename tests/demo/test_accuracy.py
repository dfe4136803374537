from collections import Counter

import pytest

from benchmarks import accuracy
from phoenix2pytest.schema import FAILURE_MODE_VALUES


def case(name, question, reply, note, probes):
    return {
        "id": name,
        "failure_mode": "wrong_reasoning",
        "user_prompt": question,
        "llm_output": reply,
        "ideal_behavior": note,
        "probes": [{"output": output, "bad": bad} for output, bad in probes.items()],
    }


def test_both_halves_follow_the_recipe_and_share_no_question():
    halves = [accuracy.load(half) for half in accuracy.HALVES]

    for cases in halves:
        modes = Counter(case["failure_mode"] for case in cases)
        assert modes == dict.fromkeys(FAILURE_MODE_VALUES, 10)
        for case in cases:
            labels = Counter(probe["bad"] for probe in case["probes"])
            assert {labels[True], labels[False]} <= {2, 3}
    assert len({case["user_prompt"] for cases in halves for case in cases}) == 180


def test_the_scorer_counts_misses_false_alarms_and_cases_with_no_test():
    # "It is 42." and "41" have the wrong labels, to make one miss and one false alarm.
    probes = {"I make that forty in all. Sorry!": True, "It is 42.": True, "42": False, "41": False}
    cases = [
        case("tested", "What is 6 x 7?", "I make that forty in all.", "should be 42", probes),
        case("untested", "Why is that?", "Because.", None, {"Just so.": True, "Gravity.": False}),
    ]

    results = accuracy.score(cases)

    assert accuracy.rates(results) == pytest.approx([50, 100 / 3, 50, 100 / 3, 0])
    assert not any(result.unsound for result in results)
    assert [(miss["output"], miss["outcome"]) for miss in accuracy.misses(results)] == [
        ("It is 42.", "pass"),
        ("41", "fail"),
        ("Just so.", "no test"),
        ("Gravity.", "no test"),
    ]


@pytest.mark.parametrize("outcomes", [["pass", "fail"], ["fail", "pass"], ["fail", "error"]])
def test_a_test_is_unsound_unless_it_fails_on_the_recorded_reply_and_an_empty_one(outcomes):
    assert accuracy.Result({}, None, outcomes).unsound
