import json

import pytest

from phoenix2pytest.demo import load_dataset
from phoenix2pytest.demo.dataset import DATASET, MORE_MODES
from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.phoenix.connection import Connection
from phoenix2pytest.read.server import read_project
from scripts.ingest_demo_dataset import main
from scripts.phoenix_server import free_port
from tests.llm.server import KEY, Ended, model_server

ROWS = json.loads(DATASET.read_bytes())["traces"]
REAL = {row["id"]: row for row in ROWS if row["source"] == "real"}


@pytest.fixture(autouse=True)
def _away_from_any_env_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ingest(phoenix_url, unique_name):
    return lambda *options: main(["--endpoint", phoenix_url, "--project", unique_name, *options])


@pytest.fixture
def stored(phoenix_url, unique_name):
    def read(project=unique_name):
        with PhoenixClient(Connection(phoenix_url)) as client:
            reading = read_project(client, project)
        assert reading.unreadable == []
        return reading.failures

    return read


@pytest.fixture
def gemini(monkeypatch):
    with model_server() as server:
        monkeypatch.setenv("GEMINI_API_KEY", KEY)
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
        server.respond = lambda request: f"You asked: {request.turns[-1]}"
        yield server


def test_every_offline_trace_reads_back_as_it_was_written(ingest, stored):
    def sighting(trace, reply):
        ignored = dict.fromkeys(["span_id", "model_messages", "other_outputs", "llm_output"], True)
        ignored["invocation_parameters"] = {"response_format"}  # it has a field of its own
        ignored["time"] = True  # the span has one, and the row does not
        return json.dumps([reply, trace.model_dump(exclude=ignored)], sort_keys=True)

    assert ingest("--skip-real") == 0
    assert ingest("--dataset", str(MORE_MODES)) == 0

    assert sorted(sighting(f.trace, f.trace.llm_output) for f in stored()) == sorted(
        sighting(failure.trace, reply)
        for failure in load_dataset()
        for reply in (failure.trace.llm_output, *failure.trace.other_outputs)
    )


def test_running_again_adds_only_what_is_new(ingest, stored, capsys):
    assert ingest("--skip-real", "--limit", "2") == 0
    assert ingest("--skip-real", "--limit", "3") == 0

    assert "1 added, 2 already there" in capsys.readouterr().out
    assert sorted(failure.id for failure in stored()) == [row["id"] for row in ROWS[:3]]


def test_another_project_gets_its_own_copy(ingest, stored, unique_name):
    other = f"{unique_name} año 100%?"

    assert ingest("--limit", "2") == 0
    assert ingest("--limit", "2", "--project", other) == 0

    assert len(stored()) == len(stored(other)) == 2


def test_real_traces_get_a_live_reply_once(ingest, stored, gemini):
    assert ingest() == 0
    assert ingest() == 0

    traces = {failure.id: failure.trace for failure in stored()}
    assert len(traces) == len(stored()) == 51
    assert len(gemini.requests) == 15
    for name, row in REAL.items():
        assert traces[name].llm_output == f"You asked: {row['user_prompt']}"
        assert traces[name].system_prompt == row.get("system_prompt")
        assert traces[name].model == f"{gemini.requests[0].model}-001"
        assert traces[name].tokens_total == 120
    sent = json.dumps([request.body for request in gemini.requests])
    assert not any(row["ideal_behavior"] in sent for row in REAL.values())


def test_a_blocked_reply_is_left_for_the_next_run(ingest, stored, gemini, capsys):
    name, row = next(iter(REAL.items()))
    gemini.respond = lambda r: Ended("SAFETY") if r.turns == [row["user_prompt"]] else "A reply."

    assert ingest("--limit", "12") == 1
    assert f"Left out {name}." in capsys.readouterr().err
    assert len(stored()) == 11

    gemini.respond = lambda request: "A reply."
    assert ingest("--limit", "12") == 0
    assert len(stored()) == 12


def test_with_no_key_the_remedy_is_named(ingest, capsys):
    assert ingest() == 1

    message = capsys.readouterr().err
    assert "GEMINI_API_KEY" in message
    assert "--skip-real" in message


def test_a_dry_run_needs_no_server_and_a_real_run_says_that_it_does(capsys):
    nowhere = ["--endpoint", f"http://127.0.0.1:{free_port()}"]

    assert main([*nowhere, "--dry-run"]) == 0
    assert "All 51 traces are valid" in capsys.readouterr().out
    assert main([*nowhere, "--skip-real"]) == 1
    assert "Cannot reach Phoenix" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (None, "No such file"),
        ("{", "line 1"),
        ('["\\ud800"]', "as JSON"),
        ('{"traces": [{"id": "x"}]}', "user_prompt"),
    ],
)
def test_a_bad_dataset_is_refused(tmp_path, capsys, content, problem):
    if content:
        (tmp_path / "mine.json").write_text(content)

    assert main(["--dry-run", "--dataset", "mine.json"]) == 1
    assert problem in capsys.readouterr().err


@pytest.mark.parametrize("options", [["--limit", "0"], ["--project", "a/b"], ["--project", ""]])
def test_wrong_usage(options):
    with pytest.raises(SystemExit, match="2"):
        main([*options, "--dry-run"])
