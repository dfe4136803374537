"""A suite that the first release wrote: one stated test, and three that it guessed."""

import json
import shutil
from pathlib import Path

import pytest

from phoenix2pytest import generate
from phoenix2pytest.case import load_case
from phoenix2pytest.errors import P2PError
from phoenix2pytest.write.folder import Folder
from tests.llm.script import check, scripted, slots, written
from tests.llm.server import error, model_server
from tests.pipeline.helpers import MODULE, OUT, command, edit, files, run, statuses, sum_trace

FROZEN = Path(__file__).parent.parent / "frozen" / "guesses-v1"
STATED = "test_wrong_reasoning.py::test_wrong_reasoning_99da"
A_STEP = "test_wrong_reasoning.py::test_tray_holds_rolls_bake_trays_keep_4447"
A_SCORE = "test_hallucination.py::test_long_lease_8135"
MISREAD = "test_hallucination.py::test_hold_parcel_9faf"


@pytest.fixture(autouse=True)
def _released_suite(tmp_path):
    shutil.copytree(FROZEN, Path.cwd(), dirs_exist_ok=True)


def rerun(**options):
    return generate(from_file="failures.jsonl", **{"engine": "rules"} | options)


def test_a_rerun_names_the_guesses_and_changes_nothing():
    before = files()

    report = rerun()
    printed = command("--from-file", "failures.jsonl").stdout

    assert (statuses(report), files()) == (["kept"] * 4, before)
    assert [case.basis for case in report.cases] == ["stated", None, None, None]
    assert set(report.guessed) == {A_STEP, A_SCORE, MISREAD}
    assert all(f"  {test}\n" in printed for test in report.guessed)
    assert "--refresh" in report.cases[1].reason


def test_refresh_replaces_what_is_stated_and_withdraws_the_rest():
    report = rerun(refresh=True)
    after = files()

    assert statuses(report) == ["kept", "skipped", "skipped", "written"]
    assert [report.cases[0].test, report.cases[3].test] == [STATED, MISREAD]
    assert (set(report.withdrawn), report.guessed) == ({A_STEP, A_SCORE}, [])
    assert (b"108" in after[MODULE.name], b"years" in after["test_hallucination.py"]) == (0, 0)
    assert b'"for free"' in after["test_hallucination.py"]
    assert {load_case(path).trace.dataset_id for path in OUT.glob("withdrawn/*")} == {
        "a-step",
        "a-score",
    }
    assert (rerun(refresh=True).withdrawn, files()) == ([], after)


def test_guesses_are_settled_though_their_failures_were_not_read():
    assert len(run(sum_trace()).guessed) == 3

    report = run(sum_trace(), refresh=True)

    assert (set(report.withdrawn), report.guessed) == ({A_STEP, A_SCORE}, [])
    assert statuses(rerun()) == ["kept", "skipped", "skipped", "kept"]


def test_an_edited_guess_stays():
    edit("reply, 108", "reply, 100")

    report = rerun(refresh=True)

    assert (report.guessed, report.cases[1].status) == ([A_STEP], "kept")
    assert "edited" in report.cases[1].reason
    assert "reply, 100" in MODULE.read_text()


def test_a_model_replaces_a_guess_and_an_outage_withdraws_nothing():
    capable = scripted(
        slots(check("answer_is", "100")),
        evidence="90",
        right_replies=written("100.", "You can sell 100."),
        wrong_replies=written("108."),
    )
    with model_server() as server:
        server.respond = lambda r: capable(r) if "tray" in r.turns[0] else error(400, "API_KEY_BAD")
        options = {"engine": "openai", "base_url": f"{server.url}/v1", "concurrency": 1}

        report = rerun(refresh=True, **options)

    assert (report.cases[1].test, report.cases[1].basis) == (A_STEP, "model")
    assert "answer_is(reply, 100)" in MODULE.read_text()
    assert (report.withdrawn, report.guessed) == ([], [A_SCORE])


@pytest.mark.parametrize("writes", range(1, 9))
def test_a_refresh_that_is_cut_short_is_finished_by_the_next(writes, monkeypatch):
    real, left = Folder.write, [writes]

    def write(folder, name, data):
        if not left[0]:
            raise P2PError("The disk is full.")
        left[0] -= 1
        real(folder, name, data)

    with monkeypatch.context() as patch, pytest.raises(P2PError):  # noqa: PT012
        patch.setattr(Folder, "write", write)
        rerun(refresh=True)

    report = rerun(refresh=True)

    assert [bool(case.test) for case in report.cases] == [True, False, False, True]
    assert (len(list(OUT.glob("cases/*"))), len(list(OUT.glob("withdrawn/*")))) == (2, 2)


@pytest.mark.parametrize("path", sorted(FROZEN.parent.glob("*v1/*/cases/*")), ids=lambda p: p.stem)
def test_a_case_of_version_1_opens_whole(path):
    stored, case = json.loads(path.read_bytes()), load_case(path)

    assert [one.text for one in case.known_replies if one.right] == stored.get("good_replies", [])
    assert [check.model_dump(exclude_defaults=True) for check in case.generated.checks] == stored[
        "generated"
    ]["checks"]
    assert case.trace.results == stored["trace"].get("tool_results", [])
    assert not case.generated.run_on.right_from_model
