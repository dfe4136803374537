"""The command against a model server on loopback and a real Phoenix."""

import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.phoenix.connection import Connection
from tests.judge.test_judge import judging
from tests.llm.script import REFUND, changed, scripted
from tests.llm.server import error, model_server
from tests.pipeline.helpers import (
    FROM_FILE,
    MODULE,
    command,
    run,
    save,
    statuses,
    sum_trace,
    wait_until,
)

REFUNDS = [changed(system_prompt=f"Shop {name}", dataset_id=name) for name in ("one", "two")]


@pytest.fixture
def server():
    with model_server() as server:
        server.respond = scripted()
        server.flags = [*FROM_FILE, "--engine", "openai", "--base-url", f"{server.url}/v1"]
        yield server


def is_about_the_second_shop(request):
    return "Shop two" in request.turns[0]


def test_the_model_flags_reach_the_server_and_a_rerun_does_not(server):
    save(*REFUNDS)
    flags = [*server.flags, "--extractor-model", "quick", "--synthesiser-model", "strong"]

    first, second = command(*flags), command(*flags)

    assert first.stdout.startswith("Engine: OpenAI-compatible")
    assert "480 tokens" in first.stdout
    assert sorted(request.model for request in server.requests) == ["quick"] * 2 + ["strong"] * 2
    assert (first.exit_code, second.exit_code) == (0, 0)


def test_a_server_that_fails_part_way_is_status_1_with_the_rest_kept(server):
    save(*REFUNDS)
    answer = server.respond
    server.respond = lambda r: (
        error(401, "Key revoked") if is_about_the_second_shop(r) else answer(r)
    )

    result = command(*server.flags, "--concurrency", "1", "--report", "report.json")

    rows = json.loads(Path("report.json").read_text())["cases"]
    assert [row["status"] for row in rows] == ["written", "skipped"]
    assert (result.exit_code, result.output.count("Key revoked")) == (1, 1)


def test_an_existing_judged_test_is_never_run_to_place_a_repeat(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    server.respond = judging()
    save(REFUND)
    command(*server.flags)
    server.requests.clear()
    repeats = [changed(REFUND, span_id="a"), changed(REFUND, llm_output="It comes to $64.")]

    report = run(*repeats)

    assert "judge_approves" in MODULE.read_text()
    assert (statuses(report), server.requests) == (["kept", "skipped"], [])


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_does_not_wait_for_the_model_or_lose_a_finished_test(server, stop):
    save(*REFUNDS)
    answer, released = server.respond, threading.Event()

    def respond(request):
        if is_about_the_second_shop(request):
            released.wait(60)
        return answer(request)

    server.respond = respond
    with subprocess.Popen([sys.executable, "-m", "phoenix2pytest", *server.flags]) as process:
        try:
            wait_until(MODULE.exists)
            process.send_signal(stop)
            assert process.wait(20) == (130 if stop == signal.SIGTERM else -stop)
        finally:
            released.set()
    paid_for = len(server.requests)

    assert command(*server.flags, "--strict").exit_code == 0
    assert all(map(is_about_the_second_shop, server.requests[paid_for:]))
    assert MODULE.read_text().count("def test_") == 2


def test_annotate_names_the_test_on_its_span(phoenix_url, unique_name):
    span_id, trace = unique_name[-12:].zfill(16), sum_trace()
    span = {
        "name": "answer",
        "context": {"span_id": span_id, "trace_id": span_id * 2},
        "span_kind": "CHAIN",
        "start_time": "2026-01-01T00:00:00Z",
        "end_time": "2026-01-01T00:00:01Z",
        "status_code": "OK",
        "attributes": {
            "input.value": trace.user_prompt,
            "output.value": trace.llm_output,
            "phoenix2pytest.failure_mode": trace.failure_mode,
            "phoenix2pytest.ideal_behavior": trace.ideal_behavior,
        },
    }
    flags = ["--project", unique_name, "--endpoint", phoenix_url, "--annotate"]
    with PhoenixClient(Connection(phoenix_url)) as client:
        project = f"/v1/projects/{unique_name}"
        client.post(f"{project}/spans", {"data": [span]})
        wait_until(lambda: command(*flags, "--dry-run").exit_code == 0)

        def annotations():
            return client.get(f"{project}/span_annotations", {"span_ids": span_id})["data"]

        assert annotations() == []
        first, second = command(*flags), command(*flags)
        [annotation] = annotations()

    assert annotation["result"]["explanation"] in first.stdout
    assert f"/redirects/spans/{span_id}" in MODULE.read_text()
    assert "0 tests written, 1 kept" in second.stdout
