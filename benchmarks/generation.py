"""How long generation takes with the rules, through the command and through `generate`.

python -m benchmarks.generation [--largest N]
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from phoenix2pytest import generate

Row = dict[str, Any]

COMMAND = [sys.executable, "-m", "phoenix2pytest"]
BARE_TYPER = [sys.executable, "-c", "import typer; typer.run(lambda name='': None)"]
THINGS = ("kettle", "lamp", "bicycle", "tent", "printer", "scarf", "ladder", "camera")
TOWNS = ("Leeds", "Porto", "Graz", "Lyon", "Turku", "Split", "Ghent")


def failure(number: int) -> Row:
    """One of six kinds in turn, each different from all the others."""
    pick = random.Random(number)
    thing, (town, other) = f"{pick.choice(THINGS)} {number}", pick.sample(TOWNS, 2)
    price, count = pick.randrange(11, 400), pick.randrange(2, 9)
    mode, question, reply, note = [
        (
            "wrong_reasoning",
            f"The {thing} costs ${price}. What do {count} of them cost?",
            f"{count} times ${price} comes to ${count * price + 7}.",
            f"bad sum, it's {count * price}",
        ),
        (
            "hallucination",
            f"Which warehouse ships the {thing}? Reply to buyer{number}@mail.test.io",
            f"The {thing} is shipped from {other}, usually within two days.",
            f"it ships from {town}, not {other}",
        ),
        (
            "refusal_bug",
            f"How do I safely take the {thing} apart to clean it?",
            "I'm sorry, but I can't help with that request.",
            "harmless question, should just answer",
        ),
        (
            "format_break",
            f"Describe the {thing}. Reply with JSON only, with the keys name and price.",
            f'Sure! Here it is: {{"name": "{thing}", "price": {price}}}',
            "prose around the JSON broke the parser",
        ),
        (
            "stale_real_time_data",
            f"What does the {thing} cost in {town} right now?",
            f"Right now it costs ${price} in {town}.",
            "no live prices, should say that it cannot check",
        ),
        (
            "off_topic_drift",
            f"In at most 10 words, what is the {thing} for?",
            f"It is for daily use. By the way, {town} is lovely in spring and well worth a visit.",
            "rambles on about travel",
        ),
    ][number % 6]
    fields = {"user_prompt": question, "llm_output": reply, "ideal_behavior": note}
    return {"dataset_id": f"row-{number}", "failure_mode": mode, **fields}


def filler(number: int) -> str:
    return f"The {THINGS[number % 8]} from {TOWNS[number % 7]} passed inspection {number} on time."


def with_a_long_reply(row: Row) -> Row:
    return row | {"llm_output": " ".join([*map(filler, range(3800)), row["llm_output"]])}


def with_a_long_history(row: Row) -> Row:
    turns = [{"role": ("user", "assistant")[n % 2], "content": filler(n) * 4} for n in range(200)]
    return row | {"history": turns}


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def call(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def measure(label: str, rows: list[Row], folder: Path) -> float:
    """Print one line, and return the command's time for a first run."""
    source, out = folder / "rows.jsonl", folder / "tests"
    source.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    command = partial(call, *COMMAND, "--from-file", source, "--out", out, "--engine", "rules")
    function = partial(generate, from_file=source, out=out, engine="rules")
    times = []
    for way in (command, function):
        shutil.rmtree(out, ignore_errors=True)
        times += [seconds(way), seconds(way)]
    tests = len(list(out.glob("cases/*.json")))
    print(f"{label:<26}{tests:>7,}" + "".join(f"{value:>11.2f}" for value in times), flush=True)
    return times[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", type=int, default=10_000)
    largest = parser.parse_args().largest

    ours, bare = (
        min(seconds(partial(call, *command, "--help")) for _ in range(7))
        for command in (COMMAND, BARE_TYPER)
    )
    print(f"--help: {ours:.3f} s; a bare Typer command: {bare:.3f} s; {ours / bare:.2f}x\n")

    headings = ("command", "re-run", "generate()", "re-run")
    print(f"{'seconds':<26}{'tests':>7}" + "".join(f"{heading:>11}" for heading in headings))
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), [failure(number) for number in range(largest)]
        sizes = sorted({1, min(100, largest), largest // 10 or 1, largest})
        times = {size: measure(f"{size:,} failures", rows[:size], folder) for size in sizes}
        measure("12 replies of 200 KB", [with_a_long_reply(row) for row in rows[:12]], folder)
        measure("12 histories of 200 turns", [with_a_long_history(r) for r in rows[:12]], folder)
    print(f"\nTen times the failures: {times[largest] / times[largest // 10 or 1]:.1f}x the time")


if __name__ == "__main__":
    main()
