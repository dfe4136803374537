import json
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


def test_the_cases_by_mode_follow_the_recipe_and_share_no_question():
    halves = [
        [case for case in accuracy.load(half) if case["source"] == case["failure_mode"]]
        for half in accuracy.HALVES
    ]

    for cases in halves:
        modes = Counter(case["failure_mode"] for case in cases)
        assert set(modes) <= set(FAILURE_MODE_VALUES)
        assert list(modes.values()) == [10] * 9
        for case in cases:
            labels = Counter(probe["bad"] for probe in case["probes"])
            assert {labels[True], labels[False]} <= {2, 3}
    assert len({case["user_prompt"] for cases in halves for case in cases}) == 180


def test_the_rules_keep_their_accuracy_on_the_development_set():
    results = accuracy.score(accuracy.load("development"))

    def of(source):
        return accuracy.figures([each for each in results if each.case["source"] == source])

    figures = accuracy.figures(results)
    assert figures.tested >= 45
    assert figures.catch >= 95
    assert figures.false_alarm <= 1
    assert (figures.never_green, figures.unsound) == (0, 0)
    assert of("plain").tested >= 95
    assert of("agent").tested >= 40
    assert of("plain").catch == 100
    assert of("plain").false_alarm == of("misleading").false_alarm == 0


def test_a_file_of_cases_is_scored_with_the_calls_of_its_probes(tmp_path):
    note, call = "should have called track", {"name": "track", "arguments": {}}
    agent = case("agent", "Where is it?", "On its way.", note, {"Soon.": True})
    agent["probes"].append({"output": "Checking.", "tool_calls": [call], "bad": False})
    (tmp_path / "cases.jsonl").write_text(json.dumps(agent | {"tools": [{"name": "track"}]}))

    assert accuracy.figures(accuracy.score(accuracy.load(tmp_path))) == (100, 100, 0, 0, 0)


def test_a_test_that_passes_on_no_good_probe_is_never_green():
    probes = case("any", "", "", "", {"wrong": True, "right": False})

    assert accuracy.Result(probes, None, ["fail", "fail", "pass", "fail"]).never_green
    assert not accuracy.Result(probes, None, ["fail", "fail", "fail", "pass"]).never_green


def test_the_scorer_counts_misses_false_alarms_and_cases_with_no_test():
    # "It is 42." and "41" have the wrong labels, to make one miss and one false alarm.
    probes = {"I make that forty in all. Sorry!": True, "It is 42.": True, "42": False, "41": False}
    cases = [
        case("tested", "What is 6 x 7?", "I make that forty in all.", "should be 42", probes),
        case("untested", "Why is that?", "Because.", None, {"Just so.": True, "Gravity.": False}),
    ]

    results = accuracy.score(cases)

    assert accuracy.figures(results) == (50, 50, 50, 0, 0)
    assert [(miss["output"], miss["outcome"]) for miss in accuracy.misses(results)] == [
        ("It is 42.", "pass"),
        ("41", "fail"),
        ("Just so.", "no test"),
        ("Gravity.", "no test"),
    ]


@pytest.mark.parametrize("outcomes", [["pass", "fail"], ["fail", "pass"], ["fail", "error"]])
def test_a_test_is_unsound_unless_it_fails_on_the_recorded_reply_and_an_empty_one(outcomes):
    assert accuracy.Result({}, None, outcomes).unsound
