import json
import select
import shutil
import socket
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from phoenix2pytest.cli import app
from phoenix2pytest.demo import bot, load_dataset
from phoenix2pytest.demo.dataset import DATASET
from phoenix2pytest.demo.run import write_tests
from scripts.environments import ROOT
from tests.demo.files import files_in

COMMITTED = ROOT / "generated_tests"
COUNT = len(list(COMMITTED.glob("cases/*.json")))
REFRESH = "rm -rf generated_tests && phoenix2pytest demo --out generated_tests"


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    root = tmp_path_factory.mktemp("checkout")
    # ruff lays the tests out by the checkout's settings, and sorts our package as a local one.
    shutil.copy(ROOT / "pyproject.toml", root)
    (root / "phoenix2pytest").mkdir()
    report, _ = write_tests(root / "generated_tests")
    return report, root / "generated_tests"


def test_the_committed_tests_are_current(fresh):
    assert files_in(COMMITTED) == files_in(fresh[1]), f"To refresh them: {REFRESH}"


def test_most_traces_get_a_test_and_so_does_every_featured_one(fresh):
    tested = {case.id for case in fresh[0].cases if case.test}

    assert len(tested & {row["id"] for row in json.loads(DATASET.read_bytes())["traces"]}) >= 27
    assert tested >= {failure.id for failure in load_dataset() if failure.featured}


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ([], "passed"),
        (["--p2p-replay"], "caught"),
        (["--p2p-target=phoenix2pytest.demo.bot:buggy"], "regressed"),
    ],
)
def test_the_committed_tests_run_in_the_checkout(options, verdict):
    command = [sys.executable, "-m", "pytest", "generated_tests", "-p", "no:cacheprovider"]

    done = subprocess.run(command + options, cwd=ROOT, capture_output=True, text=True, check=False)

    assert f"In all: {COUNT} {verdict}" in done.stdout
    assert done.returncode == (0 if verdict == "passed" else 1)


def test_the_demo_goes_from_red_to_green_whatever_the_user_has_set(tmp_path, monkeypatch):
    (tmp_path / "generated_tests").mkdir()
    (tmp_path / "generated_tests" / "test_mine.py").write_text("raise SystemExit")
    (tmp_path / "pyproject.toml").write_text('[tool.phoenix2pytest]\nengine = "gemini"\n')
    before = files_in(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTEST_ADDOPTS", "--p2p-replay")
    monkeypatch.setenv("PHOENIX_TEST_TRACKING", "true")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        for name in ("PHOENIX_ENDPOINT", "GOOGLE_GEMINI_BASE_URL"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv("GEMINI_API_KEY", "unused")
        result = CliRunner().invoke(app, ["demo"])
        called, _, _ = select.select([listener], [], [], 0)

    assert result.exit_code == 0, result.output
    assert "scripted" in result.output
    assert "needs a model" in result.output
    assert result.output.index(f"{COUNT} regressed.") < result.output.index(f"{COUNT} passed.")
    assert not called
    assert files_in(tmp_path) == before


def test_the_demo_keeps_its_tests_only_in_an_unused_folder(tmp_path, monkeypatch):
    (tmp_path / "conftest.py").write_text("raise SystemExit")
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --unknown-option\n")
    monkeypatch.chdir(tmp_path)

    assert CliRunner().invoke(app, ["demo", "--out", "json"]).exit_code == 0
    kept = files_in(tmp_path / "json")
    assert kept.keys() == files_in(COMMITTED).keys()

    again = CliRunner().invoke(app, ["demo", "--out", "json"])
    assert again.exit_code == 2
    assert "new or empty folder" in again.output
    assert files_in(tmp_path / "json") == kept


def test_the_buggy_bot_rewords_each_mistake():
    script = json.loads(bot.SCRIPT.read_bytes())

    for failure in load_dataset():
        assert script[failure.id]["buggy"] != failure.trace.llm_output


def test_the_bot_says_when_it_has_no_script():
    with pytest.raises(LookupError, match="--p2p-target"):
        bot.mended("Something new?")
