"""Score generated tests on benchmarks/prose, through the command and the pytest plugin.

catch        bad probes that fail an assertion, of all bad probes (no test is a miss)
false alarm  good probes that do not pass, of those whose case got a test
unsound      tests that do not fail on the recorded reply and on an empty one
verbatim     catch and false alarm of a test that bans the recorded reply's sentences
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree import ElementTree

from phoenix2pytest.schema import TraceScenario

Case = dict[str, Any]

PROSE = Path(__file__).with_name("prose")
HALVES = ("development", "held_out")
SHORTEST_SENTENCE = 20
COLUMNS = ("tested", "catch", "false alarm", "verbatim catch", "verbatim false alarm")

# Runs each test once for each of its scripted replies.
CONFTEST = """
import json, pathlib, pytest
from phoenix2pytest.episode import calls_in_text

REPLIES = json.loads(pathlib.Path("replies.json").read_text())

def pytest_generate_tests(metafunc):
    replies = REPLIES[f"{metafunc.definition.path.name}::{metafunc.function.__name__}"]
    metafunc.parametrize("text", replies, ids=range(len(replies)))

@pytest.fixture
def p2p_target(text):
    calls = [call.request for call in calls_in_text(text)]
    return lambda question, history: {"text": "", "tool_calls": calls} if calls else text
"""


@dataclass(frozen=True)
class Result:
    case: Case
    skip_reason: str | None
    outcomes: list[str]
    """Pass, fail or error for each of `_replies(case)`. Empty if the case got no test."""

    @property
    def unsound(self) -> bool:
        return any(outcome != "fail" for outcome in self.outcomes[:2])

    @property
    def probes(self) -> list[tuple[Case, str]]:
        probes = self.case["probes"]
        return list(zip(probes, self.outcomes[2:] or ["no test"] * len(probes), strict=True))


def load(half: str) -> list[Case]:
    return [json.loads(line) for line in (PROSE / f"{half}.jsonl").read_bytes().splitlines()]


def _replies(case: Case) -> list[str]:
    return [case["llm_output"], "", *(probe["output"] for probe in case["probes"])]


def _run(folder: Path, module: str, *arguments: str, allowed: Sequence[int]) -> None:
    done = subprocess.run(
        [sys.executable, "-m", module, *arguments],
        cwd=folder,
        env=os.environ | {"PHOENIX_TEST_TRACKING": "0"},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode not in allowed:
        sys.exit(f"{(done.stdout + done.stderr)[-3000:]}\n{module} exited with {done.returncode}")


def _generate(folder: Path, cases: Sequence[Case], engine: str) -> list[Case]:
    """The report's row for each case. The generator sees neither its probes nor its id."""
    rows = [
        {name: case[name] for name in TraceScenario.model_fields if case.get(name)}
        | {"dataset_id": str(number)}
        for number, case in enumerate(cases)
    ]
    (folder / "traces.json").write_text(json.dumps(rows))
    options = ["--from-file=traces.json", "--report=report.json", f"--engine={engine}"]
    _run(folder, "phoenix2pytest", *options, allowed=(0, 3))
    reported = json.loads((folder / "report.json").read_bytes())["cases"]
    return sorted(reported, key=lambda row: int(row["id"]))


def _outcomes(folder: Path, replies: dict[str, list[str]]) -> dict[str, str]:
    """By `module.py::test[number of the reply]`."""
    (folder / "replies.json").write_text(json.dumps(replies))
    (folder / "conftest.py").write_text(CONFTEST)
    _run(folder, "pytest", "generated_tests", "--tb=no", "--junitxml=junit.xml", allowed=(0, 1))
    outcomes = {}
    for test in ElementTree.parse(folder / "junit.xml").iter("testcase"):
        name = f"{test.attrib['classname'].rpartition('.')[2]}.py::{test.attrib['name']}"
        tags = {child.tag for child in test}
        unclear = tags & {"error", "skipped"}
        outcomes[name] = "error" if unclear else "fail" if "failure" in tags else "pass"
    return outcomes


def score(cases: Sequence[Case], engine: str = "rules") -> list[Result]:
    with TemporaryDirectory() as scratch:
        pairs = list(zip(cases, _generate(Path(scratch), cases, engine), strict=True))
        replies = {row["test"]: _replies(case) for case, row in pairs if row["test"]}
        outcomes = _outcomes(Path(scratch), replies) if replies else {}
    results = []
    for case, row in pairs:
        numbers = range(len(replies.get(row["test"], ())))
        results.append(
            Result(case, row["reason"], [outcomes[f"{row['test']}[{n}]"] for n in numbers])
        )
    return results


def _repeats_verbatim(recorded: str, reply: str) -> bool:
    sentences = re.split(r"(?<=[.!?])\s+|\n+", recorded)
    banned = [sentence for sentence in sentences if len(sentence) >= SHORTEST_SENTENCE]
    return any(text in reply for text in banned or [recorded])


def _percent(flags: Iterable[bool]) -> float:
    return 100 * fmean(list(flags) or [0])


def rates(results: Sequence[Result]) -> list[float]:
    """A percentage for each of COLUMNS."""
    probes = [
        (probe["bad"], outcome, _repeats_verbatim(result.case["llm_output"], probe["output"]))
        for result in results
        for probe, outcome in result.probes
    ]
    return [
        _percent(bool(result.outcomes) for result in results),
        _percent(outcome == "fail" for bad, outcome, _ in probes if bad),
        _percent(
            outcome != "pass" for bad, outcome, _ in probes if not bad and outcome != "no test"
        ),
        _percent(verbatim for bad, _, verbatim in probes if bad),
        _percent(verbatim for bad, _, verbatim in probes if not bad),
    ]


def misses(results: Iterable[Result]) -> list[Case]:
    return [
        {"id": result.case["id"], "outcome": outcome, "reason": result.skip_reason, **probe}
        for result in results
        for probe, outcome in result.probes
        if outcome != ("fail" if probe["bad"] else "pass")
    ]


def _print_table(title: str, results: Sequence[Result]) -> None:
    def row(name: str, group: Sequence[Result], figures: Iterable[float]) -> None:
        cells = (f"{n:{max(len(c), 6) - 1}.1f}%" for n, c in zip(figures, COLUMNS, strict=True))
        print(f"{name:<24}{len(group):>5}{sum(r.unsound for r in group):>9}", *cells, sep="  ")

    print(f"{title:<24}cases  unsound", *(f"{column:>6}" for column in COLUMNS), sep="  ")
    by_mode: dict[str, list[Result]] = {}
    for result in results:
        by_mode.setdefault(result.case["failure_mode"], []).append(result)
    for mode, group in by_mode.items():
        row(mode, group, rates(group))
    row("mean of modes", results, map(fmean, zip(*map(rates, by_mode.values()), strict=True)))
    print()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=HALVES, help="score one half")
    parser.add_argument("--engine", default="rules", help="default: %(default)s")
    parser.add_argument(
        "--misses",
        type=Path,
        metavar="FILE",
        help="write the wrongly judged probes as JSON Lines; held-out ones only with --only",
    )
    options = parser.parse_args()
    for half in [options.only] if options.only else HALVES:
        results = score(load(half), options.engine)
        _print_table(half, results)
        if options.misses and half == (options.only or "development"):
            options.misses.write_text("".join(f"{json.dumps(m)}\n" for m in misses(results)))


if __name__ == "__main__":
    main()
