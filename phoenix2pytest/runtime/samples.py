"""How often a test is run, and how its samples add up to one verdict."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import pytest

from phoenix2pytest.errors import CouldNotTell, UsageError
from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.asking import Question
from phoenix2pytest.runtime.tools.gaps import is_about_calls

REGRESSIONS = (AssertionError, pytest.fail.Exception)
_MARKER_KEYWORDS = {"case_id", "samples", "min_passes", "live_tools", "clock"}


@dataclass(frozen=True)
class Plan:
    samples: int = 1
    min_passes: int = 1

    @classmethod
    def from_options(cls, config: pytest.Config) -> Self:
        samples = _count("--p2p-samples", options.setting(config, "p2p_samples", 1))
        needed = _count("--p2p-min-passes", options.setting(config, "p2p_min_passes", samples))
        if needed > samples:
            raise UsageError(f"--p2p-min-passes is {needed}, but --p2p-samples is only {samples}.")
        return cls(samples, needed)

    def for_test(self, item: pytest.Item) -> "Plan":
        """The marker outranks the options. With its own `samples`, it needs all by default."""
        given = marker_keywords(item)
        samples, needed = self.samples, self.min_passes
        if given.get("samples") is not None:
            samples = needed = _count(f"{item.nodeid}: samples", given["samples"])
        if given.get("min_passes") is not None:
            needed = _count(f"{item.nodeid}: min_passes", given["min_passes"])
        if needed > samples:
            raise UsageError(f"{item.nodeid}: min_passes is {needed}, but samples is {samples}.")
        return Plan(samples, needed)


@dataclass
class Sample:
    """One run of a test's body."""

    questions: list[Question]
    error: BaseException | None

    @property
    def broke(self) -> bool:
        """It ended in neither a pass nor a failed assertion."""
        return self.error is not None and not isinstance(self.error, REGRESSIONS)

    @cached_property
    def doubt(self) -> str:
        """Why its failure may be that of the recorded world, and not of the application."""
        gap = next((question.gap for question in self.questions if question.gap), "")
        return gap if gap and self.error and not is_about_calls(self.error) else ""


@dataclass
class Tally:
    plan: Plan
    samples: list[Sample] = field(default_factory=list)

    @property
    def passes(self) -> int:
        return sum(sample.error is None for sample in self.samples)

    @property
    def finished(self) -> bool:
        return len(self.samples) == self.plan.samples or any(each.broke for each in self.samples)

    def error(self) -> BaseException | None:
        """What the test raises. `min_passes` forgives wrong replies, never an outage."""
        if self.samples[-1].broke:
            return self.samples[-1].error
        if self.passes >= self.plan.min_passes:
            return None
        failed = [sample for sample in self.samples if sample.error is not None]
        certain = [sample for sample in failed if not sample.doubt]
        if len(self.samples) - len(certain) >= self.plan.min_passes:
            return CouldNotTell(next(sample.doubt for sample in failed if sample.doubt))
        return certain[0].error

    def __str__(self) -> str:
        return f"{self.passes} of {self.plan.samples} samples passed, {self.plan.min_passes} needed"


TALLY = pytest.StashKey[Tally]()
"""On a test from the start of its call phase until that phase is reported."""


def marker_keywords(item: pytest.Item) -> dict[str, Any]:
    """Those of a test's `p2p` markers. The nearest marker outranks the others."""
    given: dict[str, Any] = {}
    for marker in reversed(list(item.iter_markers("p2p"))):
        given.update(marker.kwargs)
        if len(marker.args) > 1 or marker.kwargs.keys() - _MARKER_KEYWORDS:
            raise UsageError(
                f"{item.nodeid}: the p2p marker takes a case id, samples=, min_passes=,"
                " live_tools= and clock=."
            )
    return given


def _count(name: str, value: object) -> int:
    if not str(value).strip().isdecimal() or int(str(value)) < 1:
        raise UsageError(f"{name} must be a whole number of at least 1, not {value!r}.")
    return int(str(value))
