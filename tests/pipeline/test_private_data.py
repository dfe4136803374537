"""Redaction never makes a wrong test, and a clean-up sticks."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoenix2pytest import generate
from phoenix2pytest.engines import Engines
from phoenix2pytest.pipeline import run_pipeline
from phoenix2pytest.read.failures import Failure, Reading
from phoenix2pytest.redact import Redactor
from phoenix2pytest.schema import Trace
from phoenix2pytest.write import Suite
from tests.pipeline.helpers import (
    MODULE,
    OUT,
    assert_ruff_is_content,
    command,
    edit,
    files,
    run,
    statuses,
    sum_trace,
)

PAIRS = [
    ("ida.berg@corp.io", "ola.dahl@corp.io"),
    ("415-555-2671", "415-555-9983"),
    ("14 Quarry Lane", "92 Orchard Road"),
    ("Ida Berg", "Ola Dahl"),
    ("4532 0151 1283 0366", "4111 1111 1111 1111"),
    ("68", "65"),
    ("Kestrel", "Falcon"),
]
NOTES = [
    "should be {right}",
    'must say "{right}"',
    'must not say "{wrong}"',
    "{right}, not {wrong}",
]
PLACES = ["user_prompt", "history", "system_prompt", "documents", "tool_results", None]


def failure(right, wrong, note, place):
    given = f"I am Eva Roos. My details are {right}, and before that they were {wrong}."
    context = {
        "user_prompt": f"{given} What is on file for me?",
        "history": [{"role": "user", "content": given}],
        "system_prompt": given.replace("My", "The customer's"),
        "documents": [given],
        "tool_results": [given],
    }
    fields = {"user_prompt": "What is on file for me?"} | ({place: context[place]} if place else {})
    note = note.format(right=right, wrong=wrong)
    return Trace(**fields, llm_output=f"We have {wrong} on file.", ideal_behavior=note)


@given(st.sampled_from(PAIRS), st.sampled_from(NOTES), st.sampled_from(PLACES))
def test_a_test_gives_the_real_verdicts_or_is_skipped(pair, note, place):
    original, redactor = failure(*pair, note, place), Redactor()
    reading = Reading([Failure("one", original)])

    [case] = run_pipeline(reading, Suite(), Engines(), redactor).cases

    if not case.proven:
        assert "redact" in case.reason or "does not state" in case.reason
        return
    right, wrong = (f"We have {value} on file." for value in pair)
    assert case.proven.objection_to(right) is None
    assert case.proven.objection_to(wrong)


@pytest.mark.parametrize(
    ("question", "reply", "note"),
    [
        ("My date of birth is 1984-02-11. How old will I be on 2030-03-01?", "45.", "should be 46"),
        ("My card is 4111 1111 1111 1234 or 4532 0151 1283 0366. Its end?", "1283.", "It is 366."),
    ],
)
def test_an_answer_that_follows_from_a_private_value_is_not_asserted(question, reply, note):
    [case] = run(Trace(user_prompt=question, llm_output=reply, ideal_behavior=note)).cases

    assert case.status == "skipped"


def test_private_data_that_is_beside_the_point_costs_no_test():
    [case] = run(sum_trace(user_prompt="I am Ida Berg (ida@corp.io). What is 1 plus 100?")).cases

    assert (case.status, set(case.redacted)) == ("written", {"name", "e-mail address"})


def holding(*words):
    return [name for name, data in files().items() for w in words if w.encode() in data.lower()]


def test_a_word_taken_out_by_hand_stays_out():
    trace = sum_trace(system_prompt="This is about project Kestrel.")
    [case] = run(trace).cases
    edit("Kestrel", "X", OUT / "cases" / f"{case.case_id}.json")
    trace.ideal_behavior = "should be 555 (Kestrel again)"

    assert statuses(run(trace, refresh=True)) == ["written"]

    assert "555" in MODULE.read_text()
    assert holding("kestrel") == []
    assert statuses(run(trace, refresh=True)) == ["kept"]


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_new_pattern_names_the_case_and_refresh_cleans_it_in_place(is_edited):
    traces = [sum_trace(user_prompt="For Kestrel: what is 1 plus 100?"), sum_trace(2)]
    first = run(*traces)
    if is_edited:
        edit("reply, 101", "reply, 101, 101.0")
    Path("pyproject.toml").write_text("[tool.phoenix2pytest]\nredact_patterns = ['Kestrel']")
    before = files()

    named = run(*traces)
    assert (named.to_clean, files()) == ([f"cases/{first.cases[0].case_id}.json"], before)
    cleaned = run(*traces, refresh=True)
    after = files()

    assert (holding("kestrel"), after.keys()) == ([], before.keys())
    assert [case.test for case in cleaned.cases] == [case.test for case in first.cases]
    assert ("101.0" in MODULE.read_text()) == is_edited
    again = run(*traces, refresh=True)
    assert (again.cleaned, [case.reason for case in again.cases], files()) == (
        [],
        [None] * 2,
        after,
    )


def test_a_test_that_needs_the_value_is_withdrawn_by_the_clean_up():
    leak = {"llm_output": "It is Kestrel.", "ideal_behavior": 'must not say "Kestrel"'}
    run(sum_trace(**leak))
    Path("pyproject.toml").write_text("[tool.phoenix2pytest]\nredact_patterns = ['Kestrel']")

    report = run(sum_trace(**leak), refresh=True)

    assert (len(report.withdrawn), statuses(report), holding("kestrel")) == (1, ["skipped"], [])


def test_refresh_takes_the_value_that_is_no_longer_redacted():
    trace = sum_trace(system_prompt="We are Kestrel.", user_prompt="I am Ida Berg. 1 plus 100?")
    Path("pyproject.toml").write_text("[tool.phoenix2pytest]\nredact_patterns = ['Kestrel']")
    run(trace)
    Path("pyproject.toml").write_text("[tool.phoenix2pytest]\nredact_patterns = ['plus']")
    trace.ideal_behavior = 'must say "Kestrel"'

    report = run(trace, refresh=True)

    assert (statuses(report), len(list(OUT.glob("cases/*")))) == (["written"], 1)
    assert 'mentions(reply, "Kestrel")' in MODULE.read_text()


def test_a_suite_of_the_first_release_is_cleaned_without_duplicates():
    shutil.copytree(Path(__file__).parents[1] / "frozen/names-v1", Path.cwd(), dirs_exist_ok=True)
    before = files()
    assert len(holding("odile")) == 2

    printed = command("--from-file", "failures.jsonl").stdout
    assert ("Private data is stored in 1 case" in printed, files()) == (True, before)
    report = generate(from_file="failures.jsonl", engine="rules", refresh=True)

    assert (statuses(report), files().keys()) == (["kept"] * 2, before.keys())
    assert holding("odile", "varga", "quarry", "ls6") == []
    assert_ruff_is_content()
    assert not generate(from_file="failures.jsonl", engine="rules", dry_run=True, refresh=True).diff


def test_a_notice_keeps_the_id_that_it_points_to_and_no_private_value():
    notice = "A session's label went to the trace 4bf92f3577b34da6a3ce929d0e0e4736 of {}."
    reading = Reading([], notices=[notice.format("ida@corp.io")])

    report = run_pipeline(reading, Suite(), Engines(), Redactor())

    assert report.notices == [notice.format("person-1@example.org")]
