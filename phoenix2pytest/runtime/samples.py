"""How often a test is run, and how its samples add up to one verdict."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import pytest

from phoenix2pytest.errors import CouldNotTell, UsageError
from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.asking import Question
from phoenix2pytest.runtime.options import count
from phoenix2pytest.runtime.tools.gaps import is_about_calls

REGRESSIONS = (AssertionError, pytest.fail.Exception)
_MARKER_KEYWORDS = {"case_id", "samples", "min_passes", "live_tools", "clock"}


@dataclass(frozen=True)
class Sampling:
    samples: int = 1
    min_passes: int = 1

    @classmethod
    def from_options(cls, config: pytest.Config) -> Self:
        samples = count("--p2p-samples", options.setting(config, "p2p_samples", 1))
        needed = count("--p2p-min-passes", options.setting(config, "p2p_min_passes", samples))
        if needed > samples:
            raise UsageError(f"--p2p-min-passes is {needed}, but --p2p-samples is only {samples}.")
        return cls(samples, needed)

    def for_test(self, item: pytest.Item) -> "Sampling":
        """The marker outranks the options. With its own `samples`, it needs all by default."""
        given = marker_keywords(item)
        samples, needed = self.samples, self.min_passes
        if given.get("samples") is not None:
            samples = needed = count(f"{item.nodeid}: samples", given["samples"])
        if given.get("min_passes") is not None:
            needed = count(f"{item.nodeid}: min_passes", given["min_passes"])
        if needed > samples:
            raise UsageError(f"{item.nodeid}: min_passes is {needed}, but samples is {samples}.")
        return Sampling(samples, needed)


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
    plan: Sampling
    samples: list[Sample] = field(default_factory=list)
    waited: float = 0.0
    """The seconds of its turn in which the process had nothing to do."""
    in_body: bool = False
    """A report that is made now is that of a subtest."""
    failed_subtests: list[BaseException] = field(default_factory=list)

    @property
    def passes(self) -> int:
        return sum(sample.error is None for sample in self.samples)

    @property
    def finished(self) -> bool:
        """Whether no further sample could change the verdict."""
        return (
            len(self.samples) == self.plan.samples
            or self.passes >= self.plan.min_passes
            or any(each.broke for each in self.samples)
            or self._is_lost
        )

    @property
    def _certain_failures(self) -> list[Sample]:
        return [each for each in self.samples if each.error is not None and not each.doubt]

    @property
    def _is_lost(self) -> bool:
        return self.plan.samples - len(self._certain_failures) < self.plan.min_passes

    def error(self) -> BaseException | None:
        """What the test raises. `min_passes` forgives wrong replies, never an outage."""
        if self.samples[-1].broke:
            return self.samples[-1].error
        if self.passes >= self.plan.min_passes:
            return None
        if self._is_lost:
            return self._certain_failures[0].error
        return CouldNotTell(next(sample.doubt for sample in self.samples if sample.doubt))

    def __str__(self) -> str:
        taken, plan = len(self.samples), self.plan
        out_of = f" of {plan.samples}" if taken < plan.samples else ""
        return f"{self.passes} of {taken} samples passed, {plan.min_passes}{out_of} needed"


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
