"""What Phoenix stores when tests overlap, are run again, or have unusual names."""

import subprocess

import pytest


def test_a_test_that_ran_early_keeps_its_spans_scores_and_time(suite, pytester, stored):
    pytester.makepyfile(
        myapp="""
        import threading, time
        from opentelemetry.sdk.trace import TracerProvider
        from phoenix2pytest.pytest import log_evaluation

        tracer, FOUR = TracerProvider().get_tracer("application"), threading.Barrier(4, timeout=20)

        def answer(question):
            with tracer.start_as_current_span("llm") as span:
                FOUR.wait()
                time.sleep(0.3)
            log_evaluation("asked", label=question)
            return f"{question} {span.context.trace_id}"[:12]
        """
    )
    suite("""
        @marked
        @pytest.mark.parametrize("q", "abcd")
        def test_it(ask_app, q):
            assert ask_app(q)
    """)

    result = pytester.runpytest_subprocess("--p2p-target=myapp:answer", "--p2p-concurrency=4")

    result.assert_outcomes(passed=4)
    assert len(stored.runs) == 4
    for run in stored.runs:
        question = run["test"][-2]
        assert run["output"] == f"{question} {int(run['trace_id'], 16)}"[:12]
        assert run["scores"]["asked"]["label"] == question
        assert run["latency_ms"] >= 300


@pytest.mark.parametrize("arguments", [(), ("-n1",)])
def test_only_the_last_attempt_is_the_run(suite, pytester, stored, arguments):
    suite("""
        @marked
        @pytest.mark.parametrize("needed", [1, 2, 3, 4])
        def test_it(needed, request):
            log_output(attempt := request.node.execution_count)
            assert attempt >= needed
    """)

    result = pytester.runpytest_subprocess("--reruns=2", *arguments)

    result.stdout.fnmatch_lines(["Phoenix: recorded 4 runs and 4 scores *"])
    labels = {test: run["scores"]["pass"]["label"] for test, run in stored.by_test.items()}
    assert labels == {f"test_it[{n}]": "pass" if n < 4 else "fail" for n in (1, 2, 3, 4)}
    assert [stored.by_test[f"test_it[{n}]"]["output"] for n in (1, 2, 3)] == [1, 2, 3]


def test_an_id_too_long_for_postgresql_loses_nothing(suite, pytester, stored):
    suite("""
        import random
        LONG = random.Random(1).randbytes(3000).hex()

        @marked
        @pytest.mark.parametrize("text", "abc", ids=["short", LONG + "b", LONG + "c"])
        def test_it(text): ...
    """)

    for _ in range(2):
        pytester.runpytest().stdout.fnmatch_lines(["Phoenix: recorded 3 runs and 3 scores *"])

    assert len(stored.versions) == 1
    assert len(stored.examples) == 3
    assert 200 < max(len(name.encode()) for name in stored.examples) < 2704


def test_experiments_share_the_branch_and_commit_or_a_chosen_name(suite, pytester, stored):
    suite(f"""
        @marked
        def test_one(): ...

        @pytest.mark.phoenix(dataset="{stored.name}-other")
        def test_other(): ...
    """)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "-q", "-b", "new-prompt"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True)[:7]

    pytester.runpytest()
    pytester.runpytest("--p2p-experiment=Prompt v2")

    for dataset in (stored, type(stored)(stored.http, f"{stored.name}-other")):
        names = [experiment["name"] for experiment in dataset.experiments]
        assert names == ["Prompt v2", f"new-prompt {commit}"]
