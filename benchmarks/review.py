"""CPU time of one review, and what keeping a run's replies adds to pytest, by the suite's size."""

import os
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from phoenix2pytest.schema import Trace

SIZES = (10, 2000)
APP = "def answer(question): return f'That makes {int(question.split()[2]) + 100}.'\n"
KEEP_NOTHING = """
from unittest.mock import patch
patch("phoenix2pytest.runtime.reporting.outcome.for_review", lambda *_: None).start()
"""


def cpu_seconds(folder: Path, *arguments: str) -> float:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, variables = used(), os.environ | {"PHOENIX_TEST_TRACKING": "0"}
    command = [sys.executable, "-m", *arguments]
    subprocess.run(command, cwd=folder, env=variables, check=True, capture_output=True)
    return used() - before


def failure(number: int, note: str) -> str:
    question = f"What is {number} plus 100?"
    trace = Trace(
        user_prompt=question, llm_output="7", ideal_behavior=note, dataset_id=f"n{number}"
    )
    return trace.model_dump_json(exclude_defaults=True) + "\n"


def measure(folder: Path, size: int) -> dict[str, float]:
    rows = [failure(number, f"should be {number + 100}") for number in range(size)]
    (folder / "rows.jsonl").write_text("".join([*rows, failure(size, "Off.")]))
    (folder / "app.py").write_text(APP)
    (folder / "keep_nothing.py").write_text(KEEP_NOTHING)
    generate = ("phoenix2pytest", "--from-file=rows.jsonl", "--engine=rules")
    pytest = ("pytest", "-q", "--p2p-target=app:answer")
    review = ("phoenix2pytest", "review", "--engine=rules", "--case")
    for warm_up in (generate, pytest):
        cpu_seconds(folder, *warm_up)
    return {
        "a run with nothing new": cpu_seconds(folder, *generate),
        "pytest, keeping no replies": cpu_seconds(folder, *pytest, "-p", "keep_nothing"),
        "pytest": cpu_seconds(folder, *pytest),
        "review --answer-is": cpu_seconds(folder, *review, f"n{size}", f"--answer-is={size + 100}"),
        "review --right": cpu_seconds(folder, *review, "n1", "--right=Hundertundeins."),
    }


def main() -> None:
    for size in SIZES:
        with TemporaryDirectory() as folder:
            for name, seconds in measure(Path(folder), size).items():
                print(f"{size:6,} tests  {name:28}{seconds:6.2f} s of CPU")


if __name__ == "__main__":
    main()
