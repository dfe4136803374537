"""`--p2p-verify` is green only if every test is right about every reply that its case knows."""

import pytest

from phoenix2pytest import generate
from tests.pipeline.helpers import sum_trace


@pytest.fixture
def module(pytester):
    trace = sum_trace(good_outputs=["That makes one hundred and one."], other_outputs=["It is 9."])
    generate(traces=[trace, sum_trace(2)], engine="rules", known_failing=True)
    pytester.makeconftest(
        "import pytest\n@pytest.fixture\ndef p2p_target(): raise RuntimeError('was set up')"
    )
    return pytester.path / "generated_tests/test_wrong_reasoning.py"


def replace_assertion(module, new):
    lines = module.read_text().splitlines()
    at = next(n for n, line in enumerate(lines) if "answer_is(reply, 101" in line)
    module.write_text("\n".join([*lines[:at], f"    {new}", *lines[at + 1 :]]))


@pytest.mark.parametrize("options", [(), ("-n", "2")])
def test_a_sound_suite_passes_with_no_application(module, pytester, options):
    result = pytester.runpytest_subprocess("--p2p-verify", *options)

    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["In all: 2 sound*"])


@pytest.mark.parametrize(
    ("assertion", "complaint"),
    [
        ("assert reply", "It passes on a bad reply (recorded) 'It is 7001.'"),
        ("assert '7001' not in reply", "It passes on a bad reply (recorded) 'It is 9.'"),
        ("assert '101' in reply", "It fails on a right reply (a person's) 'That makes*"),
    ],
)
def test_an_unsound_test_fails_and_says_on_which_reply(module, pytester, assertion, complaint):
    replace_assertion(module, assertion)

    result = pytester.runpytest("--p2p-verify")

    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines([f"*{complaint}*", "In all: 1 sound, 1 unsound."])


def test_a_crash_is_not_a_caught_reply(module, pytester):
    replace_assertion(module, "assert int(reply) == 101")

    pytester.runpytest("--p2p-verify").assert_outcomes(passed=1, errors=1)


def test_a_missing_case_is_an_error_and_a_test_with_none_is_skipped(module, pytester):
    next(pytester.path.glob("generated_tests/cases/*.json")).unlink()
    pytester.makepyfile(test_own="def test_own(ask_app): assert ask_app('Hi')")

    pytester.runpytest("--p2p-verify").assert_outcomes(passed=1, errors=1, skipped=1)
