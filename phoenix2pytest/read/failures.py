"""What a source of labelled failures hands to the pipeline."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from phoenix2pytest.read.census import Seen
from phoenix2pytest.schema import ExtractorResponse, FailureMode, Trace


@dataclass(frozen=True)
class Failure:
    """One labelled bad reply."""

    id: str
    """The dataset id, else the labelled span's id, else `row-N` for the input's Nth row."""
    trace: Trace
    project: str | None = None
    url: str | None = None
    """The link to the span in Phoenix."""
    details: ExtractorResponse | None = None
    """An extraction that came with the input. It is proven like any other."""
    annotation: str = ""
    """The name of the annotation in Phoenix that made it a failure, if one did."""
    said: str = ""
    """The text of the review that the web page saved to its span."""


@dataclass(frozen=True)
class Unreadable:
    """A labelled span or a row that cannot become a test, and why."""

    id: str
    reason: str
    failure_mode: FailureMode | None = None


Outcome = Failure | Unreadable


@dataclass
class Reading:
    failures: list[Failure] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """Lines for the user: ignored columns, or the labels that exist when none matched."""
    seen: Seen | None = field(default=None, compare=False)

    @classmethod
    def of(
        cls, outcomes: Iterable[Outcome], limit: int | None, notices: list[str], seen: Seen | None
    ) -> Self:
        """Take outcomes until there are `limit` failures."""
        reading = cls(notices=notices, seen=seen)
        for outcome in outcomes:
            if len(reading.failures) == limit:
                break
            if isinstance(outcome, Failure):
                reading.failures.append(outcome)
            else:
                reading.unreadable.append(outcome)
        return reading
