"""What the pytest plugin costs, against plain pytest. Run as `python -m benchmarks.running`.

Each figure is the least CPU time of several runs, with warm bytecode and no other plugin.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

PLUGIN = ["-p", "phoenix2pytest"]
APP = """
def answer(question):
    return f"You get ${int(question.split()[2][1:]) - 12} back."
"""
PLAIN_TEST = """
def test_refund_{number}():
    reply = answer({question!r})

    assert "${expected} " in reply
"""


def question(number: int) -> str:
    return f"I paid ${80 + number} and the restocking fee is $12. What do I get back?"


def write_plain(folder: Path, count: int, *, error: int = 0) -> None:
    tests = (
        PLAIN_TEST.format(number=n, question=question(n), expected=68 + n + error)
        for n in range(count)
    )
    folder.mkdir()
    (folder / "app.py").write_text(APP)
    (folder / "test_plain.py").write_text("from app import answer\n" + "".join(tests))


def write_generated(folder: Path, count: int) -> None:
    rows = (
        {
            "user_prompt": question(n),
            "llm_output": f"You get ${65 + n} back.",
            "failure_mode": "wrong_reasoning",
            "ideal_behavior": f"The answer is {68 + n}.",
        }
        for n in range(count)
    )
    folder.mkdir()
    (folder / "app.py").write_text(APP)
    (folder / "failures.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = ["-m", "phoenix2pytest", "--from-file", "failures.jsonl", "--engine", "rules"]
    subprocess.run([sys.executable, *command], cwd=folder, check=True, capture_output=True)


def cpu_seconds(folder: Path, arguments: list[str], expected: str) -> float:
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PHOENIX_TEST_TRACKING": "0"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if f"\n{expected} in " not in done.stdout:
        sys.exit(f"Expected {expected}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(
    name: str, plain: Path, ours: Path, options: list[str], expected: str, runs: int
) -> None:
    pairs = [
        (cpu_seconds(plain, [], expected), cpu_seconds(ours, [*PLUGIN, *options], expected))
        for _ in range(runs)
    ]
    baseline, measured = map(min, zip(*pairs, strict=True))
    print(f"{name:<32}{baseline:>9.2f} s{measured:>9.2f} s{measured / baseline:>8.2f}", flush=True)


def main() -> None:
    print(f"{'suite':<32}{'plain':>11}{'plugin':>11}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        for count, runs in [(1, 15), (100, 7), (10_000, 2)]:
            plain, generated = root / f"plain{count}", root / f"generated{count}"
            write_plain(plain, count)
            write_generated(generated, count)
            passed, target = f"{count} passed", ["--p2p-target", "app:answer"]
            compare(f"{count:,} unmarked", plain, plain, [], passed, runs)
            compare(f"{count:,} generated, passing", plain, generated, target, passed, runs)

        write_plain(failing := root / "failing", 100, error=1)
        replay = ["--p2p-replay"]
        compare("100 generated, failing", failing, root / "generated100", replay, "100 failed", 5)


if __name__ == "__main__":
    main()
