"""A re-run adds what is new and leaves everything else byte for byte."""

import ast
import shutil
import subprocess
from pathlib import Path

import pytest

from phoenix2pytest.errors import P2PError
from phoenix2pytest.read.failures import Failure
from tests.pipeline.helpers import (
    MODULE,
    OUT,
    ScriptedModel,
    assert_ruff_is_content,
    case_file,
    edit,
    files,
    name_of,
    ruff,
    run,
    run_with,
    statuses,
    sum_trace,
    unprovable_trace,
)

CORRECTED = sum_trace(1, ideal_behavior="should be 555")


def test_nothing_new_touches_no_file():
    traces = [sum_trace(1), unprovable_trace(2), sum_trace(3)]
    first = run(*traces)
    before = {path: path.stat().st_mtime_ns for path in OUT.rglob("*") if path.is_file()}

    second = run(*traces)

    assert statuses(first) == ["written", "skipped", "written"]
    assert statuses(second) == ["kept", "skipped", "kept"]
    assert [case.test for case in second.cases] == [case.test for case in first.cases]
    assert {path: path.stat().st_mtime_ns for path in OUT.rglob("*") if path.is_file()} == before


def test_one_run_or_several_give_the_same_files():
    run(sum_trace(1), sum_trace(2), out="at_once")
    run(sum_trace(1))
    run(sum_trace(2))

    assert files() == files(Path("at_once"))


def test_a_run_that_makes_no_test_leaves_no_folder():
    assert run(unprovable_trace()).exit_status() == 3
    assert not OUT.exists()


@pytest.mark.parametrize("ending", [b"", b"\n", b"\n\n\n\n", b"\n# mine", b"\n\x0c\nx  =  'odd'"])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_new_tests_follow_the_users_bytes(ending, newline):
    run(sum_trace(1))
    mine = b"\xef\xbb\xbf" + (MODULE.read_bytes().rstrip() + ending).replace(b"\n", newline)
    MODULE.write_bytes(mine)

    report = run(sum_trace(1), sum_trace(2))

    data = MODULE.read_bytes()
    assert data.startswith(mine)
    assert data.count(b"\n") == data.count(newline)
    assert ast.parse(data).body[-1].name == name_of(report.cases[1])


@pytest.mark.parametrize("lead", ['"""Mine."""\nfrom __future__ import annotations\n', "\ufeff"])
def test_a_module_of_the_users_own_gets_the_imports_that_it_lacks(lead):
    OUT.mkdir()
    rest = "def test_mine():\n    assert True\n"
    MODULE.write_text(lead + rest, "utf-8")

    run(sum_trace())

    imports = "import pytest\nfrom phoenix2pytest import checks\n"
    assert MODULE.read_text("utf-8").startswith(lead + imports + rest)


def test_a_renamed_and_moved_test_is_found_by_its_marker():
    [written] = run(sum_trace()).cases
    header, _, test = MODULE.read_text().partition("\n\n\n")
    MODULE.unlink()
    (OUT / "billing").mkdir()
    method = "".join(f"    {line}" for line in test.splitlines(keepends=True))
    moved = f"{header}\nclass TestSums:\n{method}".replace(name_of(written), "test_mine")
    (OUT / "billing/test_sums.py").write_text(moved)
    before = files()

    [kept] = run(sum_trace()).cases
    run(CORRECTED, refresh=True)

    assert (kept.status, kept.test) == ("kept", "billing/test_sums.py::TestSums::test_mine")
    assert files() == before


def test_a_deleted_test_stays_deleted_and_fails_no_run():
    run(sum_trace())
    MODULE.unlink()

    for report in (run(sum_trace()), run(CORRECTED, refresh=True)):
        [case] = report.cases
        assert (case.status, case.test) == ("skipped", None)
        assert "deleted" in case.reason
        assert report.exit_status(strict=True) == 0
    assert not MODULE.exists()


def test_a_lost_case_file_is_restored_without_a_second_test():
    [case] = run(sum_trace()).cases
    before = files()
    (OUT / f"cases/{case.case_id}.json").unlink()

    assert statuses(run(sum_trace())) == ["kept"]
    assert files() == before


@pytest.mark.parametrize(
    ("damage", "message"), [(b"def (\n", "syntax error on line"), (b"# \xff\n", "not UTF-8")]
)
def test_a_broken_module_is_refused(damage, message):
    run(sum_trace(1))
    MODULE.write_bytes(MODULE.read_bytes() + damage)
    before = files()

    with pytest.raises(P2PError, match=f"test_wrong_reasoning.py .*{message}"):
        run(sum_trace(2))
    assert files() == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 2', '"format_version": 3, "novel": 1', "version 3.*Upgrade"),
        ('"trace"', '<<<<<<< "trace"', "Cannot read the case file .*line 4"),
        ('"wrong_reasoning"', '"other"', "Cannot read the case file .*trace.failure_mode"),
    ],
)
def test_a_case_file_that_cannot_be_read_is_named(old, new, message):
    [case] = run(sum_trace()).cases
    edit(old, new, OUT / f"cases/{case.case_id}.json")

    with pytest.raises(P2PError, match=message):
        run(sum_trace())


def test_a_reused_id_can_name_another_conversation():
    run(sum_trace(1, dataset_id="row-1"))

    assert statuses(run(sum_trace(2, dataset_id="row-1"), refresh=True)) == ["written"]
    assert MODULE.read_text().count("def test_") == 2


def test_rows_without_ids_may_change_places():
    rows = [sum_trace(n, dataset_id=None) for n in (1, 2)]
    run(*rows)
    before = files()

    assert statuses(run(*reversed(rows))) == ["kept", "kept"]
    assert files() == before


def test_a_span_in_phoenix_is_known_even_if_it_now_reads_differently():
    def span(**changes):
        return Failure("s1", sum_trace(dataset_id=None, span_id="s1", **changes), url="http://p/s1")

    run_with(ScriptedModel(), span(system_prompt="Project Falcon"))
    [kept] = run_with(ScriptedModel(), span(system_prompt="Project X")).cases
    run_with(ScriptedModel(), span(system_prompt="Project X"), refresh=True)

    assert kept.status == "kept"
    assert case_file(kept)["trace"]["system_prompt"] == "Project X"


def test_a_changed_note_is_kept_with_a_hint():
    run(sum_trace())
    before = files()

    [case] = run(CORRECTED).cases

    assert case.status == "kept"
    assert "--refresh" in case.reason
    assert files() == before


def test_refresh_regenerates_only_what_changed_and_in_place():
    first = run(sum_trace(1), sum_trace(2), known_failing=True)
    edit("reply, 102", "reply, 103")
    second_test = MODULE.read_text().split("\n\n\n")[2]

    report = run(CORRECTED, sum_trace(2), refresh=True)

    assert statuses(report) == ["written", "kept"]
    assert [case.test for case in report.cases] == [case.test for case in first.cases]
    _, regenerated, untouched = MODULE.read_text().split("\n\n\n")
    assert ("555" in regenerated, "reply, 101" in regenerated, "xfail" in regenerated) == (1, 0, 1)
    assert untouched == second_test
    assert len(case_file(report.cases[0])["sources"]) == 1
    assert [case.reason for case in run(CORRECTED, refresh=True).cases] == [None]


@pytest.mark.parametrize("others", [[], [sum_trace(2)]])
@pytest.mark.parametrize("position", [0, 1])
def test_refresh_moves_a_relabelled_test(others, position):
    run(*others[:position], sum_trace(1), *others[position:])

    [case] = run(sum_trace(1, failure_mode="hallucination"), refresh=True).cases

    assert case.test.startswith("test_hallucination.py::")
    assert MODULE.exists() == bool(others)
    assert sum(data.count(b"def test_") for data in files().values()) == 1 + len(others)
    assert_ruff_is_content()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("reply, 101", "reply, 1010"),
        ("plus 100?", "plus  100?"),
        ("def test_", "def test_my_"),
        ("    reply = ", "    # ask Ann\n    reply = "),
        ("Reviewer:", "Ann:"),
        ("def test_", "@pytest.mark.slow\ndef test_"),
    ],
)
def test_refresh_never_overwrites_an_edit(old, new):
    run(sum_trace())
    edit(old, new)
    before = files()

    [case] = run(CORRECTED, refresh=True).cases

    assert case.status == "kept"
    assert "edited" in case.reason
    assert files() == before


def test_reformatting_is_not_an_edit():
    question = 'It\'s "#1" plus 100. ' * 8 + "What is 1 plus 100?"
    run(sum_trace(user_prompt=question))
    style = "format = {quote-style = 'single', indent-style = 'tab', line-ending = 'cr-lf'}"
    ruff("format", OUT, "--line-length=40", "--config", style)

    corrected = sum_trace(user_prompt=question, ideal_behavior="should be 555")
    assert statuses(run(corrected, refresh=True)) == ["written"]


def test_refresh_keeps_the_old_test_when_the_new_note_proves_nothing():
    run(unprovable_trace(ideal_behavior="should be 555", llm_output="It is 9."))
    before = files()

    [case] = run(unprovable_trace(llm_output="It is 9."), refresh=True).cases

    assert case.status == "kept"
    assert "the old one stays" in case.reason
    assert files() == before


def test_dry_run_shows_what_a_real_run_then_writes():
    run(sum_trace(1))
    before, old = files(), MODULE.read_text()

    diff = run(sum_trace(2), dry_run=True).diff
    assert files() == before

    run(sum_trace(2))
    added = MODULE.read_text().removeprefix(old)
    assert "".join(f"+{line}\n" for line in added.splitlines()) in diff
    assert run(sum_trace(2), dry_run=True).diff == ""


def test_dry_run_makes_no_folder():
    assert "+++ generated_tests/cases/" in run(sum_trace(), dry_run=True).diff
    assert not OUT.exists()


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_diff_of_a_refresh_turns_the_suite_into_what_a_real_run_writes():
    traces = [sum_trace(n) for n in range(12)]
    run(*traces[:10])
    for n in (0, 4, 5, 9):
        traces[n] = sum_trace(n, ideal_behavior=f"The right answer is {n + 100}.")
    traces[7] = sum_trace(7, failure_mode="hallucination")
    shutil.copytree(OUT, "real")
    run(*traces, refresh=True, out="real")

    diff = run(*traces, refresh=True, dry_run=True).diff

    subprocess.run(["git", "apply", "-p0"], input=f"{diff}\n".encode(), check=True)
    assert files() == files(Path("real"))
    assert "What is 2 plus" not in diff
