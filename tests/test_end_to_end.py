"""The way from a label in a real Phoenix to a green test, as a user types it."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from scripts.environments import ROOT
from tests.demo.files import files_in

PROJECT = "phoenix2pytest-demo"
HALLUCINATIONS = 8  # and one that needs a model
APPLICATION = """
from phoenix2pytest.demo import bot

def answer(question, history):
    return bot.mended(question)
"""


def run(*command, cwd=None, status=0):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def uv(*arguments):
    run(sys.executable, "-m", "uv", "--quiet", *arguments)


def install(requirement, folder):
    uv("venv", "-p", sys.executable, folder)
    uv("pip", "install", "-p", folder / "bin" / "python", requirement)
    return folder / "bin"


def copy_of_the_source(folder):
    """Of the working tree, which may be ahead of the last commit."""
    unwanted = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "phoenix2pytest", folder / "phoenix2pytest", ignore=unwanted)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def from_the_checkout(folder):
    return Path(sys.executable).parent


def from_a_wheel(folder):
    uv("build", "--wheel", "--out-dir", folder / "dist", copy_of_the_source(folder / "source"))
    return install(next(folder.glob("dist/*.whl")), folder / "venv")


def from_a_git_url(folder):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    source = copy_of_the_source(folder / "source")
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Source"]):
        run("git", *arguments, cwd=source)
    return install(f"git+{source.as_uri()}", folder / "venv")


@pytest.fixture(autouse=True)
def _settings(monkeypatch, phoenix_url):
    for name in [
        name for name in os.environ if name.startswith(("GIT_", "PHOENIX_", "PYTHONPATH"))
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("PHOENIX_ENDPOINT", phoenix_url)


def ingest_and_generate(programs, project, cwd):
    script = ROOT / "scripts" / "ingest_demo_dataset.py"
    run(programs / "python", script, "--skip-real", "--project", project, cwd=cwd)
    options = ["--project", project, "--label", "hallucination", "--report", "report.json"]
    run(programs / "phoenix2pytest", *options, cwd=cwd)
    return Counter(row["status"] for row in json.loads((cwd / "report.json").read_text())["cases"])


@pytest.mark.parametrize("installed", [from_the_checkout, from_a_wheel, from_a_git_url])
def test_from_labelled_spans_to_green_tests(installed, tmp_path, unique_name):
    programs, home = installed(tmp_path), tmp_path / "application"
    home.mkdir()
    (home / "myapp.py").write_text(APPLICATION)
    pytest_command = [programs / "pytest", "generated_tests"]

    assert ingest_and_generate(programs, unique_name, home) == {
        "written": HALLUCINATIONS,
        "skipped": 1,
    }

    red = run(*pytest_command, "--p2p-replay", cwd=home, status=1)
    assert f"In all: {HALLUCINATIONS} caught" in red
    assert "5-year warranty" in red
    assert "/redirects/spans/" in red

    green = run(*pytest_command, "--p2p-target", "myapp:answer", cwd=home)
    assert f"In all: {HALLUCINATIONS} passed." in green


def test_the_committed_tests_are_kept_when_their_failures_come_from_phoenix(tmp_path):
    shutil.copytree(ROOT / "generated_tests", tmp_path / "generated_tests")

    statuses = ingest_and_generate(from_the_checkout(tmp_path), PROJECT, tmp_path)

    assert statuses == {"kept": HALLUCINATIONS, "skipped": 1}
    assert files_in(tmp_path / "generated_tests") == files_in(ROOT / "generated_tests")
