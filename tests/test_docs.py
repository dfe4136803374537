"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from phoenix2pytest import generate
from phoenix2pytest.schema import TraceScenario

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?ms)^(<!-- not run[^\n]*\n)?```(\w+)\n(.*?)^```$")


def blocks(page):
    found = BLOCK.findall(page.read_text("utf-8"))
    return [(language, code) for not_run, language, code in found if not not_run]


EXAMPLES = [
    pytest.param(code, id=f"{page.name}-{number}")
    for page in PAGES
    for number, (language, code) in enumerate(blocks(page))
    if language == "python"
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_python_example(code, pytester):
    if "\ndef test_" not in code:
        exec(code, {"__name__": "example"})  # noqa: S102
        return
    pytester.makepyfile(
        test_example=code, app="def answer(question, documents): return documents[0]"
    )
    result = pytester.runpytest_subprocess("--p2p-target", "app:answer")
    assert result.ret == 0


def test_tutorial(tmp_path):
    saved_as = {"csv": "failures.csv", "python": "myapp.py"}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for language, code in blocks(ROOT / "docs" / "tutorial.md"):
        if language in saved_as:
            (tmp_path / saved_as[language]).write_text(code)
            continue
        done = subprocess.run(
            ["sh", "-c", code],
            cwd=tmp_path,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == ("exits with 1" in code), done.stdout + done.stderr
    assert "3 passed" in done.stdout


def test_readme_shows_what_its_failure_really_becomes(tmp_path):
    readme = (ROOT / "README.md").read_text("utf-8")
    row = dict(re.findall(r"(?m)^\| (Question|Reply|Label|Note) \| (.*) \|$", readme))
    failure = TraceScenario(
        user_prompt=row["Question"],
        llm_output=row["Reply"],
        failure_mode=row["Label"],
        ideal_behavior=row["Note"],
    )

    [case] = generate("shop-bot", traces=[failure], out=tmp_path, engine="rules").cases

    [shown] = [code for _, language, code in BLOCK.findall(readme) if language == "python"]
    assert shown in (tmp_path / "test_wrong_reasoning.py").read_text()
    good, bad = re.search(r'passes on "(.*?)" and fails on "(.*?)"', readme).groups()
    assert case.proven.objection_to(good) is None
    assert case.proven.objection_to(bad)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
