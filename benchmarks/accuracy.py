"""Score generated tests on files of cases, through the command and the pytest plugin.

    python -m benchmarks.accuracy [CASES...] [--misses FILE] [-- GENERATOR OPTIONS]

tested       cases that got a test
catch        bad probes that fail an assertion, of those whose case got a test
false alarm  good probes that do not pass, of those whose case got a test
never green  tests that pass on none of their good probes
unsound      tests that do not fail on the recorded reply and on an empty one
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
from typing import Any, NamedTuple
from xml.etree import ElementTree

from phoenix2pytest.episode import calls_in_text
from phoenix2pytest.redact import Redactor
from phoenix2pytest.schema import TraceScenario

Case = dict[str, Any]

PROSE = Path(__file__).with_name("prose")
HALVES = ("development", "held_out")
NO_MODEL = ("--engine=rules",)

# Runs each test once for each of its scripted replies.
CONFTEST = """
import json, pathlib, pytest

REPLIES = json.loads(pathlib.Path("replies.json").read_text())

def pytest_generate_tests(metafunc):
    replies = REPLIES[f"{metafunc.definition.path.name}::{metafunc.function.__name__}"]
    metafunc.parametrize("scripted", replies, ids=range(len(replies)))

@pytest.fixture
def p2p_target(scripted):
    return lambda question, history=None: scripted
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
    def never_green(self) -> bool:
        on_good = [outcome for probe, outcome in self.probes if not probe["bad"]]
        return bool(self.outcomes and on_good) and "pass" not in on_good

    @property
    def probes(self) -> list[tuple[Case, str]]:
        probes = self.case["probes"]
        return list(zip(probes, self.outcomes[2:] or ["no test"] * len(probes), strict=True))


class Figures(NamedTuple):
    """The columns of this module's docstring: three percentages and two counts."""

    tested: float
    catch: float
    false_alarm: float
    never_green: int
    unsound: int


def load(source: str | Path) -> list[Case]:
    """The cases of one of HALVES, of a file, or of every file in a folder."""
    path = PROSE / f"{source}.jsonl" if source in HALVES else Path(source)
    files = sorted(path.glob("*.jsonl")) if path.is_dir() else [path]
    lines = (line for file in files for line in file.read_bytes().splitlines())
    return [json.loads(line) for line in lines if line.strip()]


def _replies(case: Case) -> list[str | Case]:
    recorded = {"output": case["llm_output"], "tool_calls": case.get("tool_calls")}
    return [_reply(case, probe) for probe in [recorded, {"output": ""}, *case["probes"]]]


def _with_stand_ins(case: Case) -> list[str | Case]:
    """An application that is sent stand-ins answers with them. What it was not sent stays real."""
    trace = TraceScenario(**_trace_fields(case))
    replies = json.dumps(_replies(case), ensure_ascii=False)
    replaced = Redactor().redaction_of(trace).replacements
    for item in sorted(replaced, key=lambda item: -len(item.real)):
        if item.real in trace.sources:
            replies = re.sub(rf"(?<!\w){re.escape(item.real)}(?!\w)", item.stand_in, replies)
    return list(json.loads(replies))


def _trace_fields(case: Case) -> Case:
    return {name: case[name] for name in TraceScenario.model_fields if case.get(name)}


def _reply(case: Case, probe: Case) -> str | Case:
    """What the scripted application returns. An agent always says which tools it called."""
    if only_calls := calls_in_text(probe["output"]):
        return {"text": "", "tool_calls": [call.request for call in only_calls]}
    if case.get("tools") or case.get("tool_calls") or probe.get("tool_calls"):
        return {"text": probe["output"], "tool_calls": probe.get("tool_calls") or []}
    return str(probe["output"])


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


def _generate(folder: Path, cases: Sequence[Case], options: Sequence[str]) -> list[Case]:
    """The report's row for each case. The generator sees neither its probes nor its id."""
    rows = [_trace_fields(case) | {"dataset_id": str(number)} for number, case in enumerate(cases)]
    (folder / "traces.json").write_text(json.dumps(rows))
    files = ["--from-file=traces.json", "--report=report.json"]
    _run(folder, "phoenix2pytest", *files, *options, allowed=(0, 3))
    reported = json.loads((folder / "report.json").read_bytes())["cases"]
    return sorted(reported, key=lambda row: int(row["id"]))


def _outcomes(folder: Path, replies: dict[str, list[str | Case]]) -> dict[str, str]:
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


def score(cases: Sequence[Case], options: Sequence[str] = NO_MODEL) -> list[Result]:
    with TemporaryDirectory() as scratch:
        pairs = list(zip(cases, _generate(Path(scratch), cases, options), strict=True))
        scripted = _replies if "--no-redact" in options else _with_stand_ins
        replies = {row["test"]: scripted(case) for case, row in pairs if row["test"]}
        outcomes = _outcomes(Path(scratch), replies) if replies else {}
    results = []
    for case, row in pairs:
        numbers = range(len(replies.get(row["test"], ())))
        results.append(
            Result(case, row["reason"], [outcomes[f"{row['test']}[{n}]"] for n in numbers])
        )
    return results


def _percent(flags: Iterable[bool]) -> float:
    return 100 * fmean(list(flags) or [0])


def figures(results: Sequence[Result]) -> Figures:
    tested = [result for result in results if result.outcomes]
    probes = [(probe["bad"], outcome) for result in tested for probe, outcome in result.probes]
    return Figures(
        tested=_percent(bool(result.outcomes) for result in results),
        catch=_percent(outcome == "fail" for bad, outcome in probes if bad),
        false_alarm=_percent(outcome != "pass" for bad, outcome in probes if not bad),
        never_green=sum(result.never_green for result in tested),
        unsound=sum(result.unsound for result in tested),
    )


def misses(results: Iterable[Result]) -> list[Case]:
    return [
        {"id": result.case["id"], "outcome": outcome, "reason": result.skip_reason, **probe}
        for result in results
        for probe, outcome in result.probes
        if outcome != ("fail" if probe["bad"] else "pass")
    ]


def _print_table(title: str, results: Sequence[Result]) -> None:
    groups: dict[str, Sequence[Result]] = {
        mode: [result for result in results if result.case["failure_mode"] == mode]
        for mode in dict.fromkeys(result.case["failure_mode"] for result in results)
    }
    print(f"{title:<24} cases  tested   catch  false alarm  never green  unsound")
    for name, group in (groups | {"all cases": results}).items():
        row = figures(group)
        catch, alarms = (f"{n:.1f}%" if row.tested else "-" for n in (row.catch, row.false_alarm))
        print(
            f"{name:<24} {len(group):>5} {row.tested:>6.0f}% {catch:>7} {alarms:>12}"
            f" {row.never_green:>12} {row.unsound:>8}"
        )
    print()


def main() -> None:
    own, options = sys.argv[1:], list(NO_MODEL)
    if "--" in own:
        own, options = own[: own.index("--")], own[own.index("--") + 1 :]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="CASES",
        help=f"{' or '.join(HALVES)} (default: both), or a file or folder of cases in JSON Lines",
    )
    parser.add_argument(
        "--misses",
        type=Path,
        metavar="FILE",
        help="write the wrongly judged probes as JSON Lines; held-out ones only if named",
    )
    arguments = parser.parse_args(own)
    missed: list[Case] = []
    for source in arguments.sources or HALVES:
        try:
            cases = load(source)
        except (OSError, ValueError) as error:
            parser.error(f"cannot read {source}: {error}")
        if not cases:
            parser.error(f"{source} holds no cases")
        results = score(cases, options)
        _print_table(Path(source).stem, results)
        if arguments.sources or source != "held_out":
            missed += misses(results)
    if arguments.misses:
        arguments.misses.write_text("".join(f"{json.dumps(miss)}\n" for miss in missed))


if __name__ == "__main__":
    main()
