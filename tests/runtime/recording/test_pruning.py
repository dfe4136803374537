"""Examples go only when the whole suite was collected and their tests are no more."""

import os

import pytest

TWO_TESTS = "@marked\ndef test_1(): pass\n@marked\ndef test_2(): pass"
ONE_TEST = "@marked\ndef test_1(): pass"
ALL = {f"{folder}/test_{folder}.py::test_{n}" for folder in "ab" for n in (1, 2)}


@pytest.fixture
def shrunk(suite, pytester, stored):
    """A recorded suite, from which one test has since been removed."""
    for folder in "ab":
        suite(TWO_TESTS, f"{folder}/test_{folder}")
    pytester.runpytest().assert_outcomes(passed=4)
    suite(ONE_TEST, "a/test_a")


@pytest.mark.usefixtures("shrunk")
def test_no_partial_run_prunes(pytester, stored, monkeypatch):
    for options in (
        ["a"],
        ["a/test_a.py", "b/test_b.py::test_1"],
        ["--ignore=b"],
        ["--ignore-glob=*_b.py"],
        ["--deselect=b/test_b.py::test_1"],
        ["-k", "test_"],
        ["-m", "phoenix"],
        ["--stepwise"],
        ["--lf"],
        ["--collect-only"],
    ):
        assert pytester.runpytest(*options).ret == 0
        assert set(stored.examples) == ALL, options

    # Without an ini file, pytest takes the subfolder for the root of a whole suite.
    monkeypatch.chdir("b")
    pytester.runpytest().assert_outcomes(passed=2)
    assert set(stored.examples) >= ALL


@pytest.mark.usefixtures("shrunk")
def test_no_unclean_collection_prunes(pytester, stored):
    for name, source in (
        ("test_broken", "import nowhere"),
        ("test_skipped", "import pytest; pytest.importorskip('nowhere')"),
        ("conftest", "def pytest_collection_modifyitems(items): items.pop()"),
    ):
        path = pytester.makepyfile(**{name: source})
        result = pytester.runpytest("--continue-on-collection-errors")
        result.stdout.fnmatch_lines(["Phoenix: recorded *"])
        assert set(stored.examples) == ALL, name
        path.unlink()


@pytest.mark.usefixtures("shrunk")
def test_a_whole_run_prunes_removed_tests_and_files_only(pytester, suite, stored):
    by_hand = {"action": "append", "name": stored.name, "inputs": [{}], "example_ids": ["mine"]}
    stored.http.post("/v1/datasets/upload?sync=true", json=by_hand).raise_for_status()
    pytester.makeini("[pytest]\ntestpaths = a")

    pytester.runpytest().assert_outcomes(passed=1)
    assert set(stored.examples) == ALL - {"a/test_a.py::test_2"} | {"mine"}

    os.remove("b/test_b.py")
    suite(ONE_TEST, "a/test_new")
    pytester.runpytest(".").assert_outcomes(passed=2)
    assert set(stored.examples) == {"a/test_a.py::test_1", "a/test_new.py::test_1", "mine"}
