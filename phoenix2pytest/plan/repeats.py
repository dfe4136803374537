"""The same failure, seen many times, is one case with many sources."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

from phoenix2pytest.case import Case, Source
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.plan.redacted_anew import as_cleaned_by_hand
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.schema import UNSTABLE, Trace

_LATER_MODES = ("incomplete_answer", "policy_violation")


@dataclass(eq=False)
class Repeats:
    """Occurrences that need no proof to tell that they are one failure."""

    first: Occurrence
    """The one that speaks for them."""
    occurrences: list[Occurrence] = field(default_factory=list)
    """Empty for a stored case that is made again, and was not read in this run."""
    replaces: Case | None = None
    """The case that `--refresh` regenerates from these."""

    @cached_property
    def failure(self) -> Failure:
        """What the engines get. Replies that disagree only show it side by side."""
        old = self.replaces
        failure = as_cleaned_by_hand(self.first, old) if old else self.first.failure
        if failure.trace.failure_mode != UNSTABLE:
            return failure
        traces = [occurrence.failure.trace for occurrence in self.occurrences]
        if old and old.trace.failure_mode == UNSTABLE:
            traces.append(old.trace)
        others = other_outputs(failure.trace, traces)
        return replace(failure, trace=failure.trace.model_copy(update={"other_outputs": others}))

    @property
    def sources(self) -> list[Source]:
        sources = (one.source for one in self.occurrences)
        return list({(one.sighting, one.review, one.span_id): one for one in sources}.values())

    def changes_mode_of(self, case: Case) -> bool:
        """Whether someone has labelled the failure with another mode than the case has."""
        mode = self.first.failure.trace.failure_mode
        # Cases that do not record their annotation are from before a label could give these.
        if mode in _LATER_MODES and all(source.annotation is None for source in case.sources):
            return False
        return mode not in (None, case.trace.failure_mode)

    def supersedes(self, case: Case, leaving: Container[Source]) -> bool:
        """Whether none of the sources that stay with the case asks for its present test."""
        mode = self.first.failure.trace.failure_mode
        staying = [source for source in case.sources if source not in leaving]
        if mode not in (None, case.trace.failure_mode):
            return not staying
        return mode == UNSTABLE or not any(source.noted for source in staying)


def grouped(occurrences: Iterable[Occurrence]) -> list[Repeats]:
    """In the order read, but for those with a note or a mode coming before those without."""
    groups: dict[str, Repeats] = {}
    for occurrence in sorted(occurrences, key=_vagueness):
        unstable = occurrence.failure.trace.failure_mode == UNSTABLE
        key = occurrence.conversation if unstable else occurrence.source.review
        groups.setdefault(key, Repeats(occurrence)).occurrences.append(occurrence)
    return list(groups.values())


def leaders(groups: Iterable[Repeats]) -> Iterator[Repeats]:
    """Those to prove first. An earlier one's test will probably cover each of the others."""
    led: set[tuple[str, str | None, str | None]] = set()
    for group in groups:
        conversation, trace = group.first.conversation, group.first.failure.trace
        mode, note = trace.failure_mode, trace.ideal_behavior
        if group.replaces or (conversation, mode, note) not in led:
            led.update(product([conversation], [mode, None], [note, None]))
            yield group


def other_outputs(trace: Trace, more: Iterable[Trace]) -> list[str]:
    replies = (text for one in (trace, *more) for text in (one.llm_output, *one.other_outputs))
    return list(dict.fromkeys(replies))[1:]


def _vagueness(occurrence: Occurrence) -> tuple[bool, bool]:
    return not occurrence.source.noted, occurrence.failure.trace.failure_mode is None
