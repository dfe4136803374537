"""With a model, calls overlap, are never paid for twice, and may fail part-way."""

import json
import threading

import pytest

from phoenix2pytest.cli.summary import print_report
from phoenix2pytest.errors import ModelError
from tests.pipeline.helpers import (
    MODULE,
    ScriptedModel,
    edit,
    files,
    free_trace,
    run_with,
    statuses,
    sum_trace,
    unprovable_trace,
    wait_until,
)


def failing_on(dataset_id, error):
    def before(trace):
        if trace.dataset_id == dataset_id:
            raise error

    return ScriptedModel(before)


def test_calls_overlap_up_to_the_limit_and_tests_keep_their_order():
    together, threads = threading.Barrier(3, timeout=30), set()

    def before(_trace):
        threads.add(threading.get_ident())
        together.wait()

    report = run_with(ScriptedModel(before), *map(free_trace, range(9)), concurrency=3)

    assert (statuses(report), len(threads)) == (["written"] * 9, 3)
    places = [MODULE.read_text().index(case.case_id) for case in report.cases]
    assert places == sorted(places)


def test_the_model_sees_only_redacted_text():
    model = ScriptedModel()

    run_with(model, free_trace(system_prompt="Write to ann@corp.io"))

    assert "corp.io" not in model.asked[0].model_dump_json()


def test_a_rerun_asks_nothing_even_about_what_was_skipped():
    traces = [free_trace(1), unprovable_trace(2)]
    first, before, model = run_with(ScriptedModel(), *traces), files(), ScriptedModel()

    second = run_with(model, *traces, refresh=True)

    assert (model.asked, files()) == ([], before)
    assert second.cases[1].reason == first.cases[1].reason


def test_a_skip_is_tried_again_with_a_new_note_or_engine():
    run_with(ScriptedModel(), unprovable_trace())
    model = ScriptedModel()

    run_with(model, unprovable_trace(), description="another model")
    report = run_with(model, unprovable_trace(ideal_behavior="by my count 6 minus one"))

    assert (len(model.asked), statuses(report)) == (2, ["written"])


@pytest.mark.parametrize("error", [ModelError("The quota is used up."), KeyError("a bug")])
def test_a_failure_part_way_keeps_the_rest_and_is_not_remembered(error):
    traces = [free_trace(n) for n in range(3)]

    report = run_with(failing_on("sum-1", error), *traces)

    assert statuses(report) == ["written", "skipped", "written"]
    assert error.args[0] in report.errors[0]
    assert report.exit_status() == 1
    assert statuses(run_with(ScriptedModel(), *traces)) == ["kept", "written", "kept"]


def test_finished_tests_are_saved_while_a_slow_call_is_awaited():
    def before(trace):
        if trace.dataset_id == "sum-2":
            wait_until(MODULE.exists)

    assert run_with(ScriptedModel(before), free_trace(1), free_trace(2)).errors == []


def test_an_edit_made_during_the_run_is_kept():
    run_with(ScriptedModel(), free_trace(1))

    run_with(ScriptedModel(lambda _: edit("reply, 101", "reply, 999")), free_trace(2))

    assert "reply, 999" in MODULE.read_text()
    assert "reply, 102" in MODULE.read_text()


def test_a_models_own_answer_awaits_review_until_its_comment_goes(capsys):
    class Guessing(ScriptedModel):
        needs_review = True

    report = run_with(Guessing(), free_trace())
    report.usage.add("tiny", 30, 12)
    print_report(report)

    [row] = json.loads(report.to_json())["cases"]
    assert (row["engine"], row["needs_review"]) == ("scripted", True)
    printed = capsys.readouterr().out
    assert all(
        part in printed for part in ("Needs review: 1 test", "42 tokens", "1 read by a model")
    )
    assert run_with(Guessing(), free_trace()).needs_review == 1
    edit("# REVIEW", "# Checked")
    assert run_with(Guessing(), free_trace()).needs_review == 0


def test_what_is_stated_costs_no_call():
    model = ScriptedModel()

    [case] = run_with(model, sum_trace()).cases

    assert (case.basis, case.judged, model.asked) == ("stated", False, [])


def test_no_more_failures_start_than_a_small_quota_can_finish():
    started, most = [], []

    def before(trace):
        started.append(trace)
        wait_until(lambda: len(started) >= 6)
        if trace.dataset_id == "sum-0":
            most.append(len(started))
        wait_until(lambda: most)

    report = run_with(ScriptedModel(before), *map(free_trace, range(20)), concurrency=32)

    assert (most, statuses(report)) == ([6], ["written"] * 20)
