"""What an earlier release wrote still runs. Never regenerate tests/frozen: add a folder."""

import json
import shutil
from pathlib import Path

import pytest

from phoenix2pytest import generate
from phoenix2pytest.case import dump_case, load_case
from phoenix2pytest.write import Folder, Suite
from tests.llm.script import grades
from tests.llm.server import model_server

VERSIONS = sorted(Path(__file__).with_name("frozen").glob("v*"))
APPLICATION = """
import json, pathlib

def answer(question, history):
    return json.loads(pathlib.Path("good_replies.json").read_bytes())[question]
"""


@pytest.fixture(autouse=True)
def judge(monkeypatch):
    """Takes the place of the server that a stored judge.json names."""
    with model_server() as server:
        server.respond = lambda request: grades(request, lambda text: "replace" in text)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        yield server


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def case_count(request, pytester):
    shutil.copytree(request.param, pytester.path, dirs_exist_ok=True)
    return len(list(pytester.path.glob("generated_tests/cases/*.json")))


def test_fails_on_the_recorded_replies(pytester, case_count):
    result = pytester.runpytest_subprocess("generated_tests", "--p2p-replay")
    result.assert_outcomes(failed=case_count)


def test_is_right_about_its_known_replies(pytester, case_count):
    result = pytester.runpytest_subprocess("generated_tests", "--p2p-verify")
    result.assert_outcomes(passed=case_count)


def test_passes_on_good_replies(pytester, case_count, judge):
    pytester.makepyfile(app=APPLICATION)
    result = pytester.runpytest_subprocess("generated_tests", "--p2p-target", "app:answer")
    result.assert_outcomes(passed=case_count)
    is_judged = Path("generated_tests/judge.json").exists()
    assert [request.model for request in judge.requests] == ["smol"] * is_judged


def test_rerun_knows_its_cases_and_changes_nothing(case_count):
    report = generate(from_file="failures.jsonl", engine="rules", dry_run=True)

    assert [case.status for case in report.cases] == ["kept"] * case_count
    assert not report.diff


def test_its_tests_count_as_unedited(case_count):
    suite = Suite(Folder(Path("generated_tests")))

    assert [suite.is_untouched(case) for case in suite.cases.values()] == [True] * case_count


def test_a_judged_case_opens_whole_with_what_a_person_said():
    path = Path(__file__).parent / "frozen/v2-judged/generated_tests/cases/8beef100e38f80aa.json"

    case = load_case(path)

    assert json.loads(dump_case(case)) == json.loads(path.read_bytes())
    assert [example.right for example in case.from_people] == [True, False]
    assert case.candidate.judged
