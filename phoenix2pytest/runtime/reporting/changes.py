"""A run as `--p2p-report` stores it, and what changed since an earlier one."""

import json
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from phoenix2pytest.errors import UsageError
from phoenix2pytest.runtime.reporting.result import Outcome

_PASSING = (Outcome.PASSED, Outcome.FIXED)
_FAILING = (Outcome.REGRESSED, Outcome.KNOWN_FAILING)


class Change(StrEnum):
    NEWLY_BROKEN = "newly broken"
    NEWLY_FIXED = "newly fixed"
    STILL_FAILING = "still failing"
    FLAKY = "flaky"
    """It passed, but not in every sample or attempt."""
    NEW = "new"
    """The baseline has no verdict on it."""


class Earlier(BaseModel):
    outcome: str
    reply: str | None


class Entry(BaseModel):
    """One test. Later releases read it as a baseline, so fields may only be added."""

    test: str
    outcome: str
    failure_mode: str = ""
    case: str | None = None
    passes: int = 0
    samples: int = 0
    attempts: int = 1
    question: str | None = None
    reply: str | None = None
    reason: str | None = None
    link: str | None = None
    judge_calls: int = 0
    seconds: float = 0.0
    change: str | None = None
    before: Earlier | None = None


class RunReport(BaseModel):
    format_version: Literal[1]
    complete: bool = True
    """False if the run stopped before its last test."""
    totals: dict[str, int] = {}
    changes: dict[str, int] | None = None
    """None without a baseline."""
    tests: list[Entry]

    @classmethod
    def of(cls, tests: list[Entry], baseline: "RunReport | None", *, complete: bool) -> "RunReport":
        totals = Counter(entry.outcome for entry in tests)
        report = cls(format_version=1, complete=complete, totals=totals, tests=tests)
        if baseline:
            _compare(tests, baseline.tests)
            report.changes = {str(change): len(report.that_are(change)) for change in Change}
        return report

    def that_are(self, change: Change) -> list[Entry]:
        return [entry for entry in self.tests if entry.change == change]

    def line_of_changes(self) -> str:
        counts = [f"{count} {change}" for change, count in (self.changes or {}).items() if count]
        if undecided := self.totals.get(Outcome.COULD_NOT_TELL):
            counts.append(f"{undecided} not compared (could not tell)")
        return f"Since the baseline: {', '.join(counts) or 'no change'}."


def read_baseline(path: Path) -> RunReport | None:
    """None if there is no such file, as in a project's first run."""
    try:
        return RunReport.model_validate(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return None
    except ValidationError:
        problem = "it holds other data, or is from a later release"
    except (OSError, ValueError) as error:
        problem = str(error)
    raise UsageError(f"--p2p-baseline {path} is not a JSON file from --p2p-report ({problem}).")


def _compare(tests: Sequence[Entry], baseline: Sequence[Entry]) -> None:
    by_test = {entry.test: entry for entry in baseline}
    # A test that was renamed or moved is known by its case, if it is that case's only one.
    now, then = (Counter(entry.case for entry in run) for run in (tests, baseline))
    by_case = {
        one.case: one for one in baseline if one.case and now[one.case] == then[one.case] == 1
    }
    for entry in tests:
        if earlier := by_test.get(entry.test) or by_case.get(entry.case or ""):
            entry.before = Earlier(outcome=earlier.outcome, reply=earlier.reply)
        entry.change = _change(entry, earlier.outcome if earlier else None)


def _change(entry: Entry, before: str | None) -> Change | None:
    if entry.outcome not in _PASSING + _FAILING:
        return None
    if before not in _PASSING + _FAILING:
        return Change.NEW
    if entry.outcome in _FAILING:
        return Change.STILL_FAILING if before in _FAILING else Change.NEWLY_BROKEN
    if entry.passes < entry.samples or entry.attempts > 1:
        return Change.FLAKY
    return Change.NEWLY_FIXED if before in _FAILING else None
