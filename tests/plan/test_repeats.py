"""The same failure, seen many times, becomes one test that lists its spans."""

from phoenix2pytest.read.failures import Failure
from tests.pipeline.helpers import (
    MODULE,
    ScriptedModel,
    case_file,
    files,
    free_trace,
    run,
    run_with,
    statuses,
    sum_trace,
)


def seen(span_id, **changes):
    return sum_trace(dataset_id=None, span_id=span_id, **changes)


def number_of_tests(report):
    return len({case.test for case in report.cases if case.test})


def spans_of(result):
    return [source["span_id"] for source in case_file(result)["sources"]]


def test_repeats_cost_one_proof_and_the_case_lists_them_all():
    model = ScriptedModel()
    traces = [seen("a"), seen("b", model="another"), seen("c", llm_output="I make it 7001 in all.")]
    for trace in traces:
        trace.ideal_behavior = free_trace().ideal_behavior
    failures = [Failure(t.span_id, t, "shop", f"http://phoenix/{t.span_id}") for t in traces]

    report = run_with(model, *failures)

    assert [case.id for case in report.cases] == ["a", "b", "c"]
    assert (number_of_tests(report), len(model.asked)) == (1, 1)
    assert spans_of(report.cases[0]) == ["a", "b", "c"]
    assert [failure.url in MODULE.read_text() for failure in failures] == [True, True, False]
    assert 'dataset="shop/wrong_reasoning"' in MODULE.read_text()


def test_a_later_repeat_changes_only_the_case_file():
    run(seen("a"))
    module, model = MODULE.read_bytes(), ScriptedModel()

    [case] = run_with(model, Failure("b", seen("b", llm_output="Surely 9."))).cases

    assert (case.status, model.asked) == ("kept", [])
    assert spans_of(case) == ["b", "a"]
    assert MODULE.read_bytes() == module


def test_the_sighting_with_a_note_and_a_mode_speaks_for_the_rest():
    report = run(seen("a", ideal_behavior=None), seen("b", failure_mode=None), seen("c"))

    assert (statuses(report), number_of_tests(report)) == (["written"] * 3, 1)
    assert case_file(report.cases[0])["trace"]["span_id"] == "c"


def test_a_reply_that_the_test_would_pass_does_not_join():
    report = run(seen("a"), seen("b", llm_output="It is 101."))

    assert report.cases[1].test != report.cases[0].test
    assert spans_of(report.cases[0]) == ["a"]


def test_notes_are_told_apart_by_what_they_ask_for():
    notes = ["should be 101", "The right answer is 101.", "should be 555"]

    first, reworded, other = run(*(seen(note, ideal_behavior=note) for note in notes)).cases

    assert first.test == reworded.test != other.test


def test_another_mode_or_context_is_another_test():
    traces = [seen("a"), seen("b", failure_mode="hallucination"), seen("c", system_prompt="Hi.")]

    assert number_of_tests(run(*traces)) == 3


def test_a_first_note_on_a_later_repeat_is_taken_by_refresh():
    refusal = {"failure_mode": "refusal_bug", "llm_output": "I'm sorry, I can't help with that."}
    run(seen("a", ideal_behavior=None, **refusal))

    [hinted] = run(seen("b", **refusal)).cases
    [refreshed] = run(seen("b", **refusal), refresh=True).cases

    assert "--refresh" in hinted.reason
    assert (refreshed.status, refreshed.test) == ("written", hinted.test)
    assert case_file(refreshed)["trace"]["ideal_behavior"] == "should be 101"
    assert spans_of(refreshed) == ["a", "b"]


def test_refresh_keeps_a_test_that_another_note_still_asks_for():
    run(seen("a"), seen("b"))

    kept, new = run(seen("a"), seen("b", ideal_behavior="should be 555"), refresh=True).cases

    assert (kept.status, new.status) == ("kept", "written")
    assert (spans_of(kept), spans_of(new)) == (["a"], ["b"])


def test_a_note_that_comes_back_after_a_refresh_gets_a_case_of_its_own():
    run(seen("a"))
    [refreshed] = run(seen("a", ideal_behavior="should be 555"), refresh=True).cases

    [case] = run(seen("b")).cases

    assert case.status == "written"
    assert case.case_id != refreshed.case_id


def test_unstable_replies_to_one_conversation_are_one_case():
    def unstable(number):
        mode = "temperature_instability"
        return seen(f"s{number}", failure_mode=mode, llm_output=f"{number}.", ideal_behavior=None)

    report = run(unstable(1), unstable(2))
    later = run(unstable(1), unstable(2), unstable(3))
    before = files()
    run(unstable(1), unstable(2), unstable(3))

    assert (statuses(report), number_of_tests(later)) == (["written"] * 2, 1)
    assert case_file(later.cases[2])["trace"]["other_outputs"] == ["2.", "3."]
    assert files() == before


def test_failures_that_differ_only_in_private_data_are_one_case():
    def asked_by(address):
        return seen(address, system_prompt=f"The customer is {address}.")

    assert number_of_tests(run(asked_by("ann@corp.io"), asked_by("bob@corp.io"))) == 1
    assert not any(b"corp.io" in data for data in files().values())


def test_a_test_names_its_spans_even_without_a_server_to_link_to():
    run(seen("a" * 16), seen("b" * 16))

    assert f"    Span {'a' * 16}\n    Span {'b' * 16}\n" in MODULE.read_text()


def test_a_new_failure_does_not_join_a_test_that_the_same_run_replaces():
    run(seen("a"))
    traces = seen("a", ideal_behavior="should be 7002"), seen("b", llm_output="It is 7002.")

    corrected, new = run(*traces, refresh=True).cases
    before = files()

    assert corrected.test != new.test
    assert case_file(corrected)["trace"]["ideal_behavior"] == "should be 7002"
    assert statuses(run(*traces, refresh=True)) == ["kept", "kept"]
    assert files() == before


def test_a_new_failure_joins_a_refreshed_test_without_undoing_the_refresh():
    run(seen("a"))
    traces = seen("a", ideal_behavior="The answer is 101."), seen("b", llm_output="It is 9.")

    reworded, new = run(*traces, refresh=True).cases

    assert reworded.test == new.test
    assert case_file(reworded)["trace"]["ideal_behavior"] == "The answer is 101."
    assert sorted(spans_of(reworded)) == ["a", "b"]
