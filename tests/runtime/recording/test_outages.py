"""A server that is slow, flaky, silent or gone changes no outcome and loses no result."""

import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest

from phoenix2pytest.errors import PhoenixError
from phoenix2pytest.phoenix.connection import Connection
from phoenix2pytest.phoenix.experiments import Experiment
from phoenix2pytest.runtime.recording import request_queue
from phoenix2pytest.runtime.recording.sender import Sender
from phoenix2pytest.runtime.recording.unsent import FOLDER, upload

EIGHT = """
    @marked
    @pytest.mark.parametrize("n", range(8))
    def test_it(n):
        log_output(n)
        log_evaluation("size", n)
        assert n != 3
"""


@pytest.fixture
def nowhere():
    """An address that is ours and refuses connections."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


def kept(pytester):
    return sorted((pytester.path / FOLDER).glob("*.json"))


def run_eight(pytester, *options):
    result = pytester.runpytest(*options)
    result.assert_outcomes(passed=7, failed=1)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    return result


def assert_all_stored(stored):
    assert len(stored.experiments) == 1
    assert sorted((run["output"], len(run["scores"])) for run in stored.runs) == [
        (n, 2) for n in range(8)
    ]


@pytest.fixture
def unsent(suite, pytester, proxy):
    """The file left by a run that Phoenix turned away."""
    suite(EIGHT)
    proxy.fault = lambda request: 401
    run_eight(pytester).stdout.fnmatch_lines(["*needs a key (401). Set PHOENIX_API_KEY*"])
    proxy.fault = lambda request: None
    [path] = kept(pytester)
    return path


@pytest.mark.parametrize("fault", [503, "lose reply"])
def test_each_kind_of_request_fails_once(suite, pytester, proxy, stored, fault):
    suite(EIGHT)
    proxy.fault = lambda request: fault if proxy.requests.count(request) == 1 else None

    run_eight(pytester).stdout.fnmatch_lines(["Phoenix: recorded 8 runs and 16 scores in *"])
    assert_all_stored(stored)
    assert not kept(pytester)


def test_a_server_that_hangs_is_left_behind(suite, pytester, proxy, stored, phoenix_url):
    suite(EIGHT)
    proxy.fail_after(5, "hang")
    result = run_eight(pytester)

    scores = sum(len(run["scores"]) for run in stored.runs)
    result.stdout.fnmatch_lines(
        [
            f"WARNING Phoenix: recorded 5 of 8 runs and {scores} of 16 scores in *",
            "Phoenix stopped answering*",
            "The rest is kept in *unsent. Send it with: phoenix2pytest upload",
        ]
    )
    assert len(stored.runs) == 5
    [receipt] = upload(pytester.path, phoenix_url)
    assert receipt.problem is None
    assert_all_stored(stored)


def test_traces_stay_out_of_production_while_phoenix_is_silent(suite, pytester, proxy):
    suite("""
        from opentelemetry.sdk.trace import TracerProvider

        @marked
        def test_it():
            span = TracerProvider().get_tracer("application").start_span("llm")
            assert span.resource.attributes["openinference.project.name"] == "phoenix2pytest"
    """)
    proxy.fault = lambda request: "hang"

    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_a_server_that_is_down_under_xdist(suite, pytester, stored, nowhere, phoenix_url):
    suite(EIGHT)
    subprocess.run(["git", "init", "-q"], check=True)
    os.environ["PHOENIX_ENDPOINT"] = nowhere.replace("//", "//user:password-1@")
    os.environ["PHOENIX_API_KEY"] = "key-1"
    result = run_eight(pytester, "-q", "-n2", "--disable-warnings")

    result.stdout.fnmatch_lines(
        ["WARNING Phoenix: recorded 0 of 8 runs and 0 of 16 scores in *", "Cannot reach Phoenix*"]
    )
    [path] = kept(pytester)
    for secret in ("key-1", "password-1"):
        assert secret not in path.read_text() + result.stdout.str()
    assert b"unsent" not in subprocess.check_output(["git", "status", "--porcelain", "-uall"])

    [receipt] = upload(pytester.path)
    assert "Cannot reach Phoenix" in receipt.line()
    os.environ["PHOENIX_ENDPOINT"] = phoenix_url
    command = [sys.executable, "-m", "phoenix2pytest", "upload"]
    sent = pytester.run(*command)
    assert sent.ret == 0
    sent.stdout.fnmatch_lines(["Phoenix: recorded 8 runs and 16 scores*"])
    assert_all_stored(stored)
    assert not kept(pytester)


def test_uploading_twice_doubles_nothing(unsent, pytester, stored):
    copy = unsent.read_bytes()
    upload(pytester.path)
    project, trace_id = stored.experiments[0]["project_name"], stored.runs[0]["trace_id"]
    stored.spans(project, trace_id)
    unsent.write_bytes(copy)
    [receipt] = upload(pytester.mkdir("subfolder"))

    assert receipt.problem is None
    assert "recorded 8 runs and 16 scores" in receipt.counts
    assert_all_stored(stored)
    assert len(stored.spans(project, trace_id)) == 1
    assert upload(pytester.path) == []


def test_a_late_upload_never_prunes(unsent, suite, pytester, stored):
    suite("@marked\ndef test_new(): pass")
    pytester.runpytest().assert_outcomes(passed=1)
    upload(pytester.path)

    assert "test_suite.py::test_new" in stored.examples
    assert len(stored.runs) == 8


def test_a_slow_server_gets_everything(unsent, pytester, proxy, stored, monkeypatch):
    monkeypatch.setattr(request_queue, "THREADS", 1)
    monkeypatch.setattr(request_queue, "PATIENCE_IF_SLOW_SECONDS", 4)
    monkeypatch.setattr("phoenix2pytest.runtime.recording.unsent.UPLOAD_PATIENCE_SECONDS", 4)
    proxy.latency = 0.15  # 30 requests, so together they outlast the patience

    assert upload(pytester.path)[0].problem is None
    assert_all_stored(stored)


def test_a_server_that_is_slow_from_the_start_is_given_longer(proxy):
    answers = []
    queue = request_queue.RequestQueue(lambda: Connection(proxy.url), patience=0.01)

    def ask_twice():
        for name, proxy.latency in [("a", 1.5), ("b", 0.1)]:
            answers.append(queue.client.get("/v1/datasets", {"name": name}))

    queue.add(ask_twice)
    queue.finish()

    assert len(answers) == 2


def test_requests_that_always_fail_hold_up_no_others(unsent, pytester, proxy, stored, monkeypatch):
    monkeypatch.setattr(request_queue, "THREADS", 1)
    monkeypatch.setattr(request_queue, "FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr("phoenix2pytest.runtime.recording.unsent.UPLOAD_PATIENCE_SECONDS", 4)
    first = json.loads(unsent.read_text())["runs"][0]["example_id"]
    add_run = Experiment.add_run

    def refuse_the_first(experiment, example_id, body):
        if example_id == first:
            raise PhoenixError("It broke.", status=500, transient=True)
        return add_run(experiment, example_id, body)

    monkeypatch.setattr(Experiment, "add_run", refuse_the_first)
    [receipt] = upload(pytester.path)

    assert "7 of 8 runs and 14 of 16 scores" in receipt.counts
    assert "It broke." in receipt.problem
    assert [run["example_id"] for run in json.loads(unsent.read_text())["runs"]] == [first]


def test_spans_go_last_and_in_one_request_for_each_project(unsent, pytester, proxy):
    upload(pytester.path)

    assert [request.endswith("/spans") for request in proxy.requests[-3:]] == [False, True, True]
    assert proxy.count("POST", "/spans") == 2


def test_only_what_was_refused_stays(unsent, pytester, proxy, stored):
    proxy.fault = lambda request: (
        422 if request.endswith("/runs") and proxy.count("POST", "/runs") == 2 else None
    )
    [receipt] = upload(pytester.path)

    assert "7 of 8 runs and 14 of 16 scores" in receipt.line()
    assert "422" in receipt.problem
    assert f"still kept in {unsent}" in receipt.problem
    assert len(json.loads(unsent.read_text())["runs"]) == 1
    upload(pytester.path)
    assert_all_stored(stored)


def test_files_that_cannot_be_read_stay_and_hold_up_nothing(unsent, pytester, stored):
    unsent.with_name("0-cut.json").write_text(unsent.read_text()[:100])
    unsent.with_name("1-newer.json").write_text('{"format_version": 2}')
    cut, newer, good = upload(pytester.path)

    assert "0-cut.json is damaged" in cut.problem
    assert "written by a newer phoenix2pytest" in newer.problem
    assert good.problem is None
    assert len(kept(pytester)) == 2


def test_without_an_address_or_a_server_nothing_is_kept(unsent, tmp_path, nowhere, monkeypatch):
    default = Connection(nowhere, configured=False)
    monkeypatch.setattr(Connection, "from_environment", lambda: default)
    results = json.loads(unsent.read_bytes())
    notices = [results | {"whole_suite": None}, *({"run": run} for run in results["runs"])]
    lines = (f"{json.dumps(notice)}\n".encode() for notice in notices)

    [(line, is_warning)] = Sender(tmp_path, "no-server").run(lines)
    assert "not recorded" in line
    assert not is_warning
    assert not list(tmp_path.iterdir())


def test_a_bad_address_changes_no_outcome(suite, pytester):
    suite(EIGHT)
    os.environ["PHOENIX_ENDPOINT"] = "ftp://"

    run_eight(pytester).stdout.fnmatch_lines(["WARNING * 0 of 8 runs*", "*not an HTTP URL*"])
    assert kept(pytester)


def test_ctrl_c_in_a_test_keeps_the_finished_ones(suite, pytester, stored):
    suite(EIGHT.replace("assert n != 3", "if n == 3: raise KeyboardInterrupt"))

    assert pytester.runpytest(no_reraise_ctrlc=True).ret == pytest.ExitCode.INTERRUPTED
    assert sorted(run["output"] for run in stored.runs) == [0, 1, 2]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_during_the_upload_keeps_the_rest(suite, pytester, proxy):
    suite(EIGHT)
    proxy.fail_after(0, "hang")
    pytester.makeconftest("""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def pytest_sessionfinish(): open("finished", "w").close()
    """)
    with subprocess.Popen([sys.executable, "-m", "pytest"], stdout=subprocess.PIPE) as run:
        wait_until(lambda: os.path.exists("finished") and proxy.count("POST", "/runs"))
        time.sleep(0.5)
        run.send_signal(signal.SIGINT)
        output = run.stdout.read()

    assert run.returncode == pytest.ExitCode.TESTS_FAILED
    assert b"recorded 0 of 8 runs" in output
    assert len(json.loads(kept(pytester)[0].read_text())["runs"]) == 8


def test_results_outlive_a_pytest_that_is_killed(suite, pytester, nowhere):
    suite(EIGHT.replace("assert n != 3", "if n == 3: __import__('os')._exit(9)"))
    os.environ["PHOENIX_ENDPOINT"] = nowhere

    assert pytester.runpytest_subprocess().ret == 9
    wait_until(lambda: kept(pytester))
    assert len(json.loads(kept(pytester)[0].read_text())["runs"]) == 3
