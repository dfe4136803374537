"""Calls overlap, and nothing else about a run changes."""

import itertools
import json
import re
import signal
import subprocess
import sys
import time

import pytest

from phoenix2pytest.judge.setting import JudgeSetting
from phoenix2pytest.runtime.targets import pacing
from tests.runtime.service import asking, echo

# Calls pass only in threes, so this function is stuck in a serial run.
IN_THREES = """
import threading
THREE = threading.Barrier(3, timeout=20)
def answer(question):
    THREE.wait()
    return f"Re: {question}"
"""


@pytest.fixture
def run(project, service):
    def run(source, *arguments):
        project.write("suite/test_it.py", source)
        return project.run("--p2p-target", service.url, *arguments)

    return run


def completion(text):
    return 200, {}, {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}


@pytest.mark.parametrize(("arguments", "limit"), [((), 10), (("--p2p-concurrency=3",), 3)])
def test_a_service_gets_calls_at_once_up_to_the_limit(run, service, arguments, limit):
    service.gathers = limit

    run(asking(25), *arguments).assert_outcomes(passed=25)

    assert (service.most_at_once, len(service.asked)) == (limit, 25)


def test_so_does_a_bare_model(project, service, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", service.url)
    service.gathers, service.respond = 4, lambda question: completion(f"Re: {question}")
    project.write("suite/test_it.py", asking(4))

    project.run("--p2p-model=openai/m").assert_outcomes(passed=4)

    assert service.most_at_once == 4


@pytest.mark.parametrize("concurrency", [1, 10])
def test_a_case_that_a_bare_model_refuses_costs_only_that_test(
    project, service, monkeypatch, concurrency
):
    monkeypatch.setenv("OPENAI_BASE_URL", service.url)
    service.respond = lambda q: (400, {}, "no images") if q == "q0" else completion(f"Re: {q}")
    project.write("suite/test_it.py", asking(4))

    result = project.run("--p2p-model=openai/m", f"--p2p-concurrency={concurrency}")

    result.assert_outcomes(passed=3, errors=1)


def test_a_projects_own_ask_app_is_not_bypassed(project, run, service):
    wrapper = "@pytest.fixture\ndef ask_app(ask_app):\n    return lambda q: ask_app(q.upper())"
    project.write("conftest.py", f"import pytest\n{wrapper}")
    source = "def test_it(ask_app):\n    assert ask_app('q') == 'Re: Q'"

    run(source, "--p2p-samples=2").assert_outcomes(passed=1)

    assert service.asked == ["Q", "Q"]


def test_a_test_that_ran_early_reports_how_long_it_took(project, run):
    run(asking(5), "--p2p-report=run.json")

    tests = json.loads((project.path / "run.json").read_text())["tests"]
    assert min(test["seconds"] for test in tests) >= 0.02


@pytest.mark.parametrize("arguments", ["-vrA", "-vx", "-v --maxfail=2", "-vk1", "--p2p-samples=3"])
def test_the_output_is_that_of_a_serial_run(run, service, arguments):
    service.respond = lambda question: (500, {}, "down") if question == "q7" else echo(question)
    source = asking(12, failing={3, 10})

    def output(concurrency):
        result = run(source, *arguments.split(), f"--p2p-concurrency={concurrency}")
        return result.ret, re.sub(r"=* *(\d+ \w+, )*\d+ \w+ in [\d.]+s.*", "", result.stdout.str())

    assert output(10) == output(1)


def test_tests_that_do_not_run_cost_no_call(run, service):
    marks = ["skip", "skipif(True, reason='no')", "xfail(run=False)", "skipif('1 > 0')"]
    left_out = "".join(
        f"@pytest.mark.{mark}\ndef test_not_{n}(ask_app):\n    ask_app('no')\n"
        f"def test_after_{n}(ask_app):\n    ask_app('yes')\n"
        for n, mark in enumerate(marks)
    )

    run(asking(3) + left_out, "-k", "not test_1").assert_outcomes(passed=6, skipped=3, xfailed=1)

    assert sorted(service.asked) == ["q0", "q2", *["yes"] * 4]


@pytest.mark.parametrize(
    "conftest",
    [
        "def pytest_runtest_setup(item):\n    if item.name != 'test_0': pytest.skip()",
        "@pytest.fixture(autouse=True)\ndef gate(ran=[]):\n    ran.append(ran and pytest.skip())",
    ],
)
def test_nor_do_those_that_the_project_skips(project, run, service, conftest):
    project.write("conftest.py", f"import pytest\n{conftest}")

    run(asking(4)).assert_outcomes(passed=1, skipped=3)

    assert service.asked == ["q0"]


def test_a_test_that_does_more_than_ask_runs_alone_and_in_its_turn(run, service):
    own = (
        "STATE = []\n"
        "def test_prepare():\n    STATE.append('prepared')\n"
        "def test_own(ask_app):\n    assert ask_app(STATE.pop()) == 'Re: prepared'\n"
        "def test_follow_up(ask_app):\n    assert ask_app(ask_app('a')) == 'Re: Re: a'\n"
    )

    run(asking(3) + own).assert_outcomes(passed=6)

    assert service.asked[3:] == ["prepared", "a", "Re: a"]


def test_each_value_of_a_target_fixture_gets_its_own_calls(project):
    project.write(
        "conftest.py",
        """
        import pytest
        @pytest.fixture(scope="session", params=["Re", "No"])
        def p2p_target(request):
            return lambda question: f"{request.param}: {question}"
        """,
    )
    project.write("suite/test_it.py", asking(3))

    project.run("--p2p-concurrency=4").assert_outcomes(passed=3, failed=3)


def test_parametrized_and_repeated_tests_overlap(run, service):
    service.gathers = 4
    source = """
        import pytest
        @pytest.mark.phoenix(repetitions=2)
        @pytest.mark.parametrize("question", ["a", "b"])
        def test_it(ask_app, question):
            assert ask_app(question) == f"Re: {question}"
    """

    run(source).assert_outcomes(passed=4)

    assert service.most_at_once == 4


@pytest.mark.parametrize("arguments", [(), ("-n1",)])
def test_samples_overlap_and_stop_once_it_is_decided(run, service, arguments):
    service.gathers = 3

    run(asking(1), "--p2p-samples=5", "--p2p-min-passes=3", *arguments).assert_outcomes(passed=1)

    assert (service.most_at_once, len(service.asked)) == (3, 3)


def test_stopping_at_a_failure_wastes_no_more_than_one_round(run, service):
    run(asking(40, failing={0}), "-x", "--p2p-concurrency=4").assert_outcomes(failed=1)

    assert len(service.asked) <= 4


def test_the_same_reply_costs_one_judge_call(project, service, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", service.url)
    monkeypatch.setenv("P2P_JUDGE_MODEL", "openai/judge")
    queues, open_judge = [], JudgeSetting.open
    monkeypatch.setattr(JudgeSetting, "open", lambda it, n: queues.append(n) or open_judge(it, n))
    grades = {"grades": [{"reply": 1, "reason": "fine", "verdict": "pass"}]}
    service.respond = lambda question: completion(json.dumps(grades))
    source = """
        from phoenix2pytest import checks
        def test_it(ask_app):
            assert checks.judge_approves(ask_app("q"), "It is polite.")
    """
    project.write("suite/test_it.py", source)

    arguments = "--p2p-samples=3", "--p2p-concurrency=3", "--p2p-report=run.json"
    project.ask(IN_THREES, *arguments).assert_outcomes(passed=1)

    assert len(service.asked) == 1
    assert json.loads((project.path / "run.json").read_text())["tests"][0]["judge_calls"] == 1
    assert queues == [3]  # how many calls its connections are ready to wait behind


def test_a_function_stays_on_the_tests_thread_and_the_option_is_suggested(project, monkeypatch):
    monkeypatch.setattr("phoenix2pytest.runtime.reporting.summary._WORTH_SAYING_SECONDS", 0.1)
    project.write("suite/test_it.py", asking(3))
    app = """
        import threading, time
        def answer(question):
            assert threading.current_thread() is threading.main_thread()
            time.sleep(0.1)
            return f"Re: {question}"
    """

    result = project.ask(app)

    result.assert_outcomes(passed=3)
    result.stdout.fnmatch_lines(["3 tests waited * s, one at a time.*--p2p-concurrency 10."])


def test_async_calls_share_their_loop_though_one_times_out(project):
    project.write("suite/test_it.py", asking(9))
    app = """
        import asyncio
        LOOPS, THREE = set(), asyncio.Barrier(3)
        async def answer(question):
            LOOPS.add(asyncio.get_running_loop())
            if question in ("q0", "q1", "q2") and len(ASKED) < 3:
                ASKED.append(question)
                await THREE.wait()
            await asyncio.sleep(60 if question == "q1" else 0)
            return f"Re: {question}" * len(LOOPS)
        ASKED = []
    """

    result = project.ask(app, "--p2p-concurrency=3", "--p2p-timeout=1")

    result.assert_outcomes(passed=8, errors=1)


@pytest.mark.parametrize(
    "call", ["look_up()", "ThreadPoolExecutor().submit(look_up).result()"], ids=["own", "lost"]
)
def test_each_test_gets_the_tool_results_of_its_own_case(project, call):
    project.write("mytools.py", "def look_up():\n    raise SystemExit('the real tool ran')")
    source = "import pytest\n"
    for n in range(6):
        project.case(f"c{n}", tool_calls=[{"name": "look_up", "arguments": {}, "result": f"r{n}"}])
        source += f"@pytest.mark.p2p('c{n}')\ndef test_{n}(ask_app):\n"
        source += f"    assert ask_app('q') == 'r{n}'\n"
    project.write("suite/test_it.py", source)
    app = f"""
        import time
        from concurrent.futures import ThreadPoolExecutor
        from mytools import look_up
        def answer(question):
            time.sleep(0.05)
            return {call}
    """

    result = project.ask(app, "--p2p-concurrency=6", "--p2p-tools=mytools")

    result.assert_outcomes(passed=6)
    assert ("was lowered" in result.stdout.str()) == ("Thread" in call)


def test_a_service_that_fails_in_a_crowd_gives_the_serial_outcomes(run, service):
    service.gathers = 4
    service.respond = lambda question: (
        (500, {}, "locked") if service.under_way > 1 else echo(question)
    )

    result = run(asking(12))

    result.assert_outcomes(passed=12)
    result.stdout.fnmatch_lines(["*asked again by itself, so --p2p-concurrency was lowered to *"])


@pytest.mark.parametrize("limit", ["--timeout=1", "--p2p-timeout=1"])
def test_a_time_limit_holds_for_a_test_that_ran_early(run, service, limit):
    def respond(question):
        service.stopping.wait({"q0": 60, "q1": 1.2}.get(question, 0))
        return echo(question)

    service.respond = respond

    run(asking(3), limit).assert_outcomes(passed=1, errors=2)


def test_ctrl_c_does_not_wait_for_the_calls(project, service):
    service.respond = lambda question: service.stopping.wait() and echo(question)
    project.write("suite/test_it.py", asking(30))
    command = [sys.executable, "-m", "pytest", "--p2p-target", service.url]

    def heed_ctrl_c():  # which a shell turns off for a job in the background
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=heed_ctrl_c) as process:  # noqa: PLW1509
        while len(service.asked) < 10 and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=30)[1]

    assert (process.returncode, len(service.asked)) == (pytest.ExitCode.INTERRUPTED, 10)


def test_ctrl_c_is_heeded_on_whichever_thread_it_lands(project):
    app = """
    import signal, threading, time
    signal.signal(signal.SIGINT, signal.default_int_handler)
    def answer(question):
        time.sleep(0.3)
        signal.pthread_kill(threading.get_ident(), signal.SIGINT)
        time.sleep(10)
        open("waited", "w").close()
    """
    project.write("myapp.py", app)
    project.write("suite/test_it.py", asking(1))

    result = project.pytester.runpytest_subprocess(
        "--p2p-target=myapp:answer", "--p2p-concurrency=2"
    )

    assert result.ret == pytest.ExitCode.INTERRUPTED
    assert not (project.path / "waited").exists()


def test_a_service_with_few_slots_slows_the_run_down(run, service):
    service.gathers = 10
    service.respond = lambda question: (
        (429, {}, "busy") if service.under_way > 2 else echo(question)
    )

    result = run(asking(30))

    result.assert_outcomes(passed=30)
    assert "asked again by itself" not in result.stdout.str()


@pytest.mark.parametrize("status", [429, 503])
def test_the_wait_that_a_service_asks_for_is_kept(run, service, status):
    times, turns = [], itertools.count()

    def respond(question):
        times.append(time.monotonic())
        return echo(question) if next(turns) else (status, {"Retry-After": "1"}, "busy")

    service.respond = respond

    run(asking(1), "--p2p-concurrency=1").assert_outcomes(passed=1)

    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(("headers", "calls"), [({}, 5 + 2), ({"Retry-After": "3600"}, 3)])
def test_a_service_that_stays_busy_is_waited_for_once(run, service, monkeypatch, headers, calls):
    clock = [1000.0]
    monkeypatch.setattr(pacing, "monotonic", lambda: sum(clock))
    monkeypatch.setattr(pacing, "sleep", clock.append)
    service.respond = lambda question: (503, headers, "Overloaded")

    result = run(asking(3), "--p2p-concurrency=1")

    result.assert_outcomes(errors=3)
    result.stdout.fnmatch_lines(["*answered 503: *Overloaded*"])
    assert len(service.asked) == calls


@pytest.mark.parametrize("value", ["0", "many", "2.5"])
def test_a_wrong_limit_is_wrong_usage(run, value):
    result = run(asking(1), f"--p2p-concurrency={value}")

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*--p2p-concurrency must be a whole number*"])
