"""The marker's options and the environment, and the runs that record nothing."""

import os

import pytest

from phoenix2pytest.runtime.recording import marker

ONE_TEST = "@marked\ndef test_it(): log_output(1)"


@pytest.mark.parametrize(
    ("variable", "ini", "keyword", "name"),
    [
        ("v", "i", "dataset='k'", "v"),
        (" ", "i", "dataset='k'", "i"),
        ("", "", "dataset='k'", "k"),
        ("", "", "'positional'", "evals/test_x"),
    ],
)
def test_dataset_name_precedence(pytester, variable, ini, keyword, name):
    os.environ["PHOENIX_TEST_DATASET"] = variable
    pytester.makeini(f"[pytest]\nphoenix_dataset = {ini}")
    source = f"""
        import pytest
        pytestmark = pytest.mark.phoenix(dataset="farther")
        @pytest.mark.phoenix({keyword})
        def test_it(): pass
    """
    pytester.makepyfile(**{"evals/test_x": source})
    [item], _ = pytester.inline_genitems("-p", "no:asyncio")

    assert marker.dataset_of(item) == name


@pytest.mark.parametrize(
    ("source", "variables", "message"),
    [
        (ONE_TEST, {"PHOENIX_TEST_TRACKING": "maybe"}, "*TRACKING must be true or false*'maybe'*"),
        (ONE_TEST, {"PHOENIX_TEST_REPETITIONS": "0"}, "*REPETITIONS must be a whole number*"),
        (ONE_TEST, {"PHOENIX_TEST_REPETITIONS": "two"}, "*REPETITIONS must be*'two'*"),
        ("@marked(repetitions=0)\ndef test_it(): pass", {}, "*repetitions= of *test_it must*"),
        ("@marked(experiment_metadata=1)\ndef test_it(): pass", {}, "*must be a mapping*"),
        (
            "\n".join(f"@marked(dataset_description={n!r})\ndef test_{n}(): pass" for n in "ab"),
            {},
            "*test_a and *test_b give dataset * different values for dataset_description=*",
        ),
    ],
)
def test_usage_errors(suite, pytester, proxy, source, variables, message):
    suite(source)
    os.environ.update(variables)
    result = pytester.runpytest()

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([message])
    assert not proxy.requests


def test_tracking_off_still_repeats_and_runs_inline_evaluators_only(suite, pytester, proxy):
    suite("""
        def on_marker(output): raise SystemError
        def unusable(output, question): pass

        @marked(repetitions=2, evaluators=[on_marker, unusable])
        @pytest.mark.parametrize("q", ["a"])
        def test_it(q):
            log_output(q)
            assert evaluate(lambda x: x + 1, x=1) == 2
    """)
    os.environ["PHOENIX_TEST_TRACKING"] = "Off"
    result = pytester.runpytest("-v", "-Werror")

    result.assert_outcomes(passed=2, warnings=1)
    result.stdout.fnmatch_lines(
        ["*test_it?phxrep0-a? PASSED*", "*phxrep1-a*", "*unusable() requires 'question'*"]
    )
    result.stdout.no_fnmatch_line("*Phoenix:*")
    assert not proxy.requests


@pytest.mark.parametrize("option", ["--collect-only", "--setup-plan", "--p2p-replay"])
def test_a_rehearsal_records_nothing(suite, pytester, proxy, option):
    suite(ONE_TEST)

    assert pytester.runpytest(option).ret == 0
    assert not proxy.requests


def test_settings_are_read_from_dotenv(suite, pytester, proxy, stored):
    suite(ONE_TEST)
    # The decoy is only used, and then fails the test, if the file is not read.
    os.environ["PHOENIX_BASE_URL"] = os.environ.pop("PHOENIX_ENDPOINT") + "/decoy"
    (pytester.path / ".env").write_text(
        f"PHOENIX_ENDPOINT={proxy.url}\nPHOENIX_TEST_REPETITIONS=2\nPHOENIX_API_KEY=key-1\n"
    )
    os.environ["PHOENIX_CLIENT_HEADERS"] = '{"x-team": "a b"}'
    pytester.runpytest().assert_outcomes(passed=2)

    assert len(stored.runs) == 2
    sent = {(headers["authorization"], headers["x-team"]) for headers in proxy.headers_seen}
    assert sent == {("Bearer key-1", "a b")}


def test_a_suite_without_the_marker_is_left_alone(suite, pytester, proxy):
    pytester.makepyfile("""
        import sys

        def test_it(request):
            assert request.fixturenames == ["request"]
            assert not {"httpx", "pydantic", "dotenv", "opentelemetry"} & set(sys.modules)
    """)
    os.environ["PHOENIX_TEST_REPETITIONS"] = "3"
    os.environ["PHOENIX_TEST_TRACKING"] = "nonsense"
    result = pytester.runpytest_subprocess("-q", "--strict-markers")

    result.assert_outcomes(passed=1)
    assert "phoenix" not in result.stdout.str().lower()
    assert not proxy.requests
    assert not list(pytester.path.glob(".phoenix*"))


def test_recording_loads_neither_pydantic_nor_the_rest_of_the_runtime(suite, pytester, stored):
    suite("""
        import sys

        @marked
        def test_it():
            import phoenix2pytest.runtime.recording.sender
            assert not {"pydantic", "phoenix2pytest.runtime.privacy"} & set(sys.modules)
    """)

    pytester.runpytest_subprocess().assert_outcomes(passed=1)
    assert len(stored.runs) == 1


def test_a_usage_error_under_xdist(suite, pytester):
    suite("@marked(repetitions=0)\ndef test_it(): pass")
    result = pytester.runpytest("-n1")

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*must be a whole number*"])
