"""What a run looks like in Phoenix."""

import json
import os
import subprocess


def verdicts(stored):
    return {
        name: (run["scores"]["pass"]["label"], run["scores"]["pass"]["score"], run["error"])
        for name, run in stored.by_test.items()
    }


def test_every_outcome(suite, pytester, stored):
    suite("""
        import unittest
        from phoenix2pytest.errors import CouldNotTell
        pytestmark = marked(evaluators=lambda output: 1)

        @pytest.fixture
        def bad_setup():
            log_output("too early")
            raise OSError("setup")
        @pytest.fixture
        def bad_teardown():
            yield
            raise OSError("teardown")

        def test_passes(): pass
        def test_fails():
            log_evaluation("pass", 1)
            raise AssertionError("no")
        def test_setup(bad_setup): pass
        def test_teardown(bad_teardown): pass
        def test_outage(): raise CouldNotTell("timed out")
        def test_skips(): pytest.skip()
        @pytest.mark.skip
        def test_skip_mark(): pass
        @pytest.mark.xfail(run=False)
        def test_not_run(): pass
        @pytest.mark.xfail(reason="known")
        def test_xfail(): raise AssertionError("still")
        @pytest.mark.xfail
        def test_xpass(): pass
        @pytest.mark.xfail(strict=True)
        def test_strict_xpass(): pass
        class TestOld(unittest.TestCase):
            def test_unittest(self): self.fail("old")
    """)
    result = pytester.runpytest()

    result.assert_outcomes(passed=2, failed=4, errors=2, skipped=2, xfailed=2, xpassed=1)
    assert len(stored.examples) == 12
    assert verdicts(stored) == {
        "test_passes": ("pass", 1.0, None),
        "test_xpass": ("pass", 1.0, None),
        "test_fails": ("fail", 0.0, "AssertionError('no')"),
        "test_setup": ("fail", 0.0, "OSError('setup')"),
        "test_teardown": ("fail", 0.0, "OSError('teardown')"),
        "test_strict_xpass": ("fail", 0.0, "test failed"),
        "test_unittest": ("fail", 0.0, "AssertionError('old')"),
        "test_xfail": ("xfail", 0.0, "Expected failure: AssertionError('still')"),
        "test_outage": ("could not tell", None, "CouldNotTell('timed out')"),
    }
    runs = stored.by_test
    assert set(runs["test_fails"]["scores"]) == {"pass", "pass (logged)", "<lambda>"}
    assert runs["test_xfail"]["scores"]["pass"]["explanation"] == "known"
    setup = runs["test_setup"]
    assert (setup["output"], setup["trace_id"], set(setup["scores"])) == (None, None, {"pass"})
    [experiment] = stored.experiments
    result.stdout.fnmatch_lines(
        [
            "*- phoenix trace -*",
            f"trace_id: {runs['test_fails']['trace_id']}",
            f"project: {experiment['project_name']}",
            f"Phoenix: recorded 9 runs and 18 scores in {stored.name}: http*={experiment['id']}",
        ]
    )
    assert not (pytester.path / ".phoenix2pytest").exists()


def test_values_that_json_cannot_hold_are_kept_and_make_no_new_version(suite, pytester, stored):
    suite("""
        class Client:
            def __init__(self): self.api_key = "sk-secret"

        @marked(evaluators=[lambda output: float("nan")])
        @pytest.mark.parametrize(
            "value", [{"a": [1, (2,)]}, float("nan"), Client(), 10**30, "\\ud83d\\0"], ids="abcde"
        )
        def test_it(value):
            loop = [float("inf")]
            loop.append(loop)
            log_output(loop)
            log_evaluation("odd", label="\\ud83d", metadata={1: float("nan")})
    """)
    for _ in range(2):
        pytester.runpytest().assert_outcomes(passed=5)

    assert {run["test"]: run["input"]["value"] for run in stored.runs} == {
        "test_it[a]": {"a": [1, [2]]},
        "test_it[b]": "NaN",
        "test_it[c]": "<test_suite.Client object>",
        "test_it[d]": str(10**30),
        "test_it[e]": "\\ud83d\\x00",
    }
    run = stored.runs[0]
    assert run["output"] == ["Infinity", "<circular reference>"]
    assert run["scores"]["<lambda>"]["label"] == "NaN"
    assert run["scores"]["odd"]["metadata"] == {"1": "NaN"}
    assert (len(stored.versions), len(stored.experiments)) == (1, 2)


def test_logging_works_in_fixtures_threads_and_async_tests(suite, pytester, stored):
    suite("""
        from concurrent.futures import ThreadPoolExecutor

        @pytest.fixture
        def around():
            log_evaluation("before", 1)
            yield
            log_evaluation("after", 1)

        async def judge(output): return len(output)

        @marked(evaluators=judge)
        @pytest.mark.asyncio
        async def test_async(around):
            with ThreadPoolExecutor() as threads:
                threads.submit(log_output, "four").result()
            async def inline(text): return text == "x"
            assert evaluate(inline, text="x") is True

        def test_unmarked():
            with pytest.raises(RuntimeError, match="log_output.. only works in a test marked"):
                log_output(1)
    """)
    os.environ["PYTEST_ADDOPTS"] = "-o asyncio_default_fixture_loop_scope=function"
    pytester.runpytest().assert_outcomes(passed=2)

    [run] = stored.runs
    assert run["output"] == "four"
    scores = {name: score["score"] for name, score in run["scores"].items()}
    assert scores == {"pass": 1, "before": 1, "after": 1, "inline": 1, "judge": 4}


def test_spans(suite, pytester, stored):
    suite("""
        import json
        from opentelemetry.sdk.trace import TracerProvider

        tracer = TracerProvider().get_tracer("application")

        def app_span():
            with tracer.start_as_current_span("llm") as span:
                return {
                    "trace_id": f"{span.context.trace_id:032x}",
                    "parent": span.parent and f"{span.parent.span_id:016x}",
                    "project": span.resource.attributes.get("openinference.project.name"),
                }

        @marked(evaluators=lambda: {"name": "judge", "score": 1, "metadata": app_span()})
        @pytest.mark.parametrize("q", ["hi"])
        def test_it(q):
            log_output(app_span())
            raise ValueError("boom")

        def test_unmarked():
            assert app_span()["parent"] is app_span()["project"] is None
    """)
    pytester.runpytest_subprocess().assert_outcomes(failed=1, passed=1)

    [run], project = stored.runs, stored.experiments[0]["project_name"]
    [task] = stored.spans(project, run["trace_id"])
    assert (task["name"], task["span_kind"]) == ("Test: test_suite.py::test_it[hi]", "CHAIN")
    assert (task["status_code"], task["events"][0]["name"]) == ("ERROR", "exception")
    assert json.loads(task["attributes"]["input.value"]) == {"q": "hi"}
    assert json.loads(task["attributes"]["output.value"]) == run["output"]
    parent = task["context"]["span_id"]
    assert run["output"] == {"trace_id": run["trace_id"], "parent": parent, "project": project}
    for name, score in run["scores"].items():
        [span] = stored.spans("evaluators", score["trace_id"])
        assert (span["name"], span["span_kind"]) == (f"Evaluation: {name}", "EVALUATOR")
    judge = run["scores"]["judge"]
    assert judge["metadata"]["trace_id"] == judge["trace_id"]
    assert judge["metadata"]["project"] == "evaluators"


def test_repetitions_are_runs_of_one_example(suite, pytester, stored):
    suite("""
        @marked(repetitions=3)
        @pytest.mark.parametrize("q", ["a-b[c]"])
        def test_marker(q): pass
        @marked
        def test_variable(): pass
        @marked(repetitions=1)
        @pytest.mark.parametrize("b", ["y-z", "z"])
        @pytest.mark.parametrize("a", ["x", "x-y"])
        def test_same_ids(a, b): pass
    """)
    os.environ["PHOENIX_TEST_REPETITIONS"] = "2"
    pytester.runpytest().assert_outcomes(passed=9)

    runs = sorted((run["test"], run["repetition_number"]) for run in stored.runs)
    assert runs[:3] == [("test_marker[a-b[c]]", number) for number in (1, 2, 3)]
    assert runs[-2:] == [("test_variable", 1), ("test_variable", 2)]
    assert len(set(runs)) == 9
    assert stored.experiments[0]["repetitions"] == 3
    example = stored.examples["test_suite.py::test_variable"]
    assert example["input"] == {"nodeid": "test_suite.py::test_variable"}
    assert example["metadata"] == {"pytest_nodeid": "test_suite.py::test_variable[phxrep0]"}


def test_descriptions_and_metadata(suite, pytester, stored):
    suite("""
        @marked(dataset_description="D", experiment_description="E", experiment_metadata={"m": 1})
        def test_a(): pass
        @marked
        def test_b(): pass
    """)
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=0"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "first"], check=True)
    pytester.runpytest().assert_outcomes(passed=2)

    [experiment] = stored.experiments
    assert (stored.dataset["description"], experiment["description"]) == ("D", "E")
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert experiment["metadata"].items() >= {"m": 1, "git_sha": head}.items()


def test_xdist_gives_one_experiment_and_true_counts(suite, pytester, stored):
    suite("""
        @marked(repetitions=2)
        @pytest.mark.xdist_group("one")
        def test_grouped(): assert False
        @marked
        @pytest.mark.parametrize("n", range(6))
        def test_it(n): log_output(n)
    """)
    result = pytester.runpytest_subprocess("-n2", "--dist=loadgroup")

    result.assert_outcomes(passed=6, failed=2)
    [experiment] = stored.experiments
    result.stdout.fnmatch_lines(["trace_id: *", "Phoenix: recorded 8 runs and 8 scores in *"])
    assert (experiment["successful_run_count"], experiment["failed_run_count"]) == (6, 2)
    assert "test_suite.py::test_grouped" in stored.examples


def test_what_a_test_patches_does_not_meet_the_uploads(suite, pytester, stored):
    suite("""
        import logging, socket, time

        @marked
        @pytest.mark.parametrize("n", range(5))
        def test_it(n, monkeypatch, caplog):
            caplog.set_level(logging.DEBUG)
            monkeypatch.delattr(socket, "socket")
            monkeypatch.setenv("PHOENIX_ENDPOINT", "not an address")
            time.sleep(0.1)
            assert not caplog.records
    """)
    pytester.runpytest_subprocess("-Werror").assert_outcomes(passed=5)

    assert len(stored.runs) == 5
