"""Two real git branches that each add cases."""

import os
import re
import shutil
import subprocess

import pytest

from phoenix2pytest.errors import P2PError
from phoenix2pytest.write import Folder, Suite
from tests.pipeline.helpers import OUT, case_file, files, run, statuses, sum_trace

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(*arguments, check=True):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", *identity, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, check=check).returncode


def commit(traces):
    """Return each test's source by its case."""
    report = run(*traces)
    git("add", "--all")
    git("commit", "--allow-empty", "--message=Generate")
    suite = Suite(Folder(OUT))
    return {case.case_id: suite.source_of(case.case_id) for case in report.cases}


class Merge:
    """Two branches from `base`, merged as far as git can."""

    def __init__(self, base, ours, theirs):
        self.traces = [*base, *ours, *theirs]
        git("init", "--initial-branch=main")
        self.expected = commit(base)
        git("switch", "--create", "other")
        self.expected |= commit(theirs)
        git("switch", "main")
        self.expected |= commit(ours)
        self.clean = git("merge", "--no-edit", "other", check=False) == 0

    def assert_every_test_is_whole(self):
        suite = Suite(Folder(OUT))
        assert {case_id: suite.source_of(case_id) for case_id in suite.cases} == self.expected
        assert len({suite.test_of(case_id) for case_id in suite.cases}) == len(self.expected)
        assert set(statuses(run(*self.traces))) == {"kept"}


def keep_both_sides():
    for name, data in files().items():
        data = re.sub(rb"(?ms)^\|{7}.*?(?=^={7})", b"", data)
        (OUT / name).write_bytes(re.sub(rb"(?m)^(<{7}|={7}|>{7}).*\n", b"", data))


def refusals(numbers, question="What is {} plus 100?", reply="I'm sorry, I can't help with {}."):
    """Their tests have the same words in their names, and the same assertions."""
    label = {"failure_mode": "refusal_bug", "ideal_behavior": None}
    return [
        sum_trace(user_prompt=question.format(n), llm_output=reply.format(n), **label)
        for n in numbers
    ]


@pytest.mark.parametrize("theirs", [refusals([3]), [sum_trace(2)]], ids=["other mode", "same case"])
def test_a_clean_merge(theirs):
    merge = Merge([sum_trace(1)], [sum_trace(2)], theirs)

    assert merge.clean
    merge.assert_every_test_is_whole()


@pytest.mark.parametrize("base", [[], [0]], ids=["new module", "old module"])
@pytest.mark.parametrize("question", ["Is {0} odd?", "Is {0} odd? " * 20], ids=["short", "long"])
def test_keeping_both_sides_of_one_module(base, question):
    merge = Merge(*(refusals(numbers, question) for numbers in (base, [1, 2, 3], [4, 5])))

    keep_both_sides()

    merge.assert_every_test_is_whole()


def test_tests_so_alike_that_git_interleaves_them_are_never_broken_in_silence():
    canned = "I'm sorry, I can't help with that."
    merge = Merge(*(refusals(numbers, reply=canned) for numbers in ([0], [1, 2, 3], [4, 5])))

    with pytest.raises(P2PError, match="git checkout --conflict=diff3"):
        run()
    keep_both_sides()
    with pytest.raises(P2PError, match="syntax error"):
        run()

    git("checkout", "--conflict=diff3", OUT / "test_refusal_bug.py")
    keep_both_sides()
    merge.assert_every_test_is_whole()


def test_keeping_both_sides_of_a_case_file_lists_all_its_sources():
    first, ours, theirs = (sum_trace(dataset_id=name) for name in "abc")
    merge = Merge([first], [ours], [theirs])

    keep_both_sides()

    merge.assert_every_test_is_whole()
    assert [source["id"] for source in case_file(run(first).cases[0])["sources"]] == list("bca")
