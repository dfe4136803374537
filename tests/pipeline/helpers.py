"""Failures to generate from, and ways to look at the result."""

import json
import re
import subprocess
import time
from pathlib import Path

from ruff import find_ruff_bin
from typer.testing import CliRunner

from phoenix2pytest import generate
from phoenix2pytest.candidate import Candidate, Check
from phoenix2pytest.cli import app
from phoenix2pytest.engines import Engines
from phoenix2pytest.pipeline import run_pipeline
from phoenix2pytest.read.failures import Failure, Reading
from phoenix2pytest.redact import Redactor
from phoenix2pytest.schema import Trace
from phoenix2pytest.write import Folder, Suite

OUT = Path("generated_tests")
FROM_FILE = ("--from-file", "rows.jsonl")
MODULE = OUT / "test_wrong_reasoning.py"


def sum_trace(n=1, **changes):
    """A wrong sum. The right answer is n + 100."""
    fields = {
        "user_prompt": f"What is {n} plus 100?",
        "llm_output": f"It is {n + 7000}.",
        "failure_mode": "wrong_reasoning",
        "ideal_behavior": f"should be {n + 100}",
        "dataset_id": f"sum-{n}",
    }
    return Trace(**fields | changes)


def free_trace(n=1, **changes):
    """The same, with a note that only a model can read."""
    return sum_trace(n, **{"ideal_behavior": f"by my count {n + 101} minus one"} | changes)


def unprovable_trace(n=1, **changes):
    fields = {"user_prompt": f"Think, part {n}.", "llm_output": "Hmm.", "ideal_behavior": None}
    return sum_trace(n, **fields | changes)


def run(*traces, **options):
    return generate(traces=traces, engine="rules", **options)


class ScriptedModel:
    """Stands where a model would: `before` runs on each call, and it reads `free_trace`'s notes."""

    name = "scripted"
    notices = ()
    needs_review = False

    def __init__(self, before=lambda trace: None):
        self.before = before
        self.asked = []

    def candidates(self, trace, stated, answers):
        self.asked.append(trace)
        self.before(trace)
        if answer := re.fullmatch(r"by my count (\d+) minus one", trace.ideal_behavior or ""):
            yield Candidate(
                basis="model",
                failure_mode="wrong_reasoning",
                strategy="answer_must_be_exact",
                checks=[Check.that("answer_is", int(answer[1]) - 1)],
                expected="It adds up.",
                needs_review=self.needs_review,
            )


def run_with(model, *failures, description="scripted", concurrency=4, **options):
    failures = [f if isinstance(f, Failure) else Failure(f.dataset_id, f) for f in failures]
    engines = Engines(description, model, concurrency=concurrency)
    return run_pipeline(Reading(failures), Suite(Folder(OUT)), engines, Redactor(), **options)


def command(*arguments, **options):
    return CliRunner().invoke(app, arguments, catch_exceptions=False, **options)


def save(*traces, more=""):
    rows = "".join(f"{trace.model_dump_json(exclude_defaults=True)}\n" for trace in traces)
    Path("rows.jsonl").write_text(rows + more, encoding="utf-8")


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def statuses(report):
    return [case.status for case in report.cases]


def files(root=OUT):
    paths = sorted(path for path in root.rglob("*") if "__pycache__" not in path.parts)
    return {str(path.relative_to(root)): path.read_bytes() for path in paths if path.is_file()}


def case_file(result):
    return json.loads((OUT / "cases" / f"{result.case_id}.json").read_bytes())


def edit(old, new, path=MODULE):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def name_of(result):
    return result.test.rpartition("::")[2]


def ruff(*arguments):
    command = [find_ruff_bin(), *arguments, "--no-cache"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def assert_ruff_is_content(root=OUT):
    ruff("check", root)
    ruff("format", "--diff", root)
