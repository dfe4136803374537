"""What an earlier release wrote still runs. Never regenerate tests/frozen: add a folder."""

import shutil
from pathlib import Path

import pytest

from phoenix2pytest import generate

VERSIONS = sorted(Path(__file__).with_name("frozen").glob("v*"))
APPLICATION = """
import json, pathlib

def answer(question, history):
    return json.loads(pathlib.Path("good_replies.json").read_bytes())[question]
"""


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


def test_passes_on_good_replies(pytester, case_count):
    pytester.makepyfile(app=APPLICATION)
    result = pytester.runpytest_subprocess("generated_tests", "--p2p-target", "app:answer")
    result.assert_outcomes(passed=case_count)


def test_rerun_knows_its_cases_and_changes_nothing(case_count):
    report = generate(from_file="failures.jsonl", engine="rules", dry_run=True)

    assert [case.status for case in report.cases] == ["kept"] * case_count
    assert not report.diff
