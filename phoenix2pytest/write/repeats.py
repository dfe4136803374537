"""The same failure, seen many times, is one case with many sources."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import MISSING, dataclass, fields, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

from phoenix2pytest.case import Case, GeneratedTest, Source
from phoenix2pytest.engines.draft import Check, Draft
from phoenix2pytest.prove import ProvenTest
from phoenix2pytest.prove.proof import Objection, prove
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.schema import ExtractorResponse, Trace
from phoenix2pytest.write.identity import Sighting, conversation_key, digest, reply_key

UNSTABLE = "temperature_instability"
# One conversation can have thousands of cases. Past this many, a second test is the lesser cost.
_MOST_TESTS_TRIED = 8
_Key = str | tuple[str, str | None]


@dataclass(eq=False)
class Repeats:
    """Sightings that need no proof to tell that they are one failure."""

    sightings: list[Sighting]
    replaces: Case | None = None
    """The case that `--refresh` regenerates from these."""

    @property
    def first(self) -> Sighting:
        return self.sightings[0]

    @cached_property
    def failure(self) -> Failure:
        """What the engines get. Replies that disagree only show it side by side."""
        failure = self.first.failure
        if failure.trace.failure_mode != UNSTABLE:
            return failure
        traces = [sighting.failure.trace for sighting in self.sightings]
        if self.replaces and self.replaces.trace.failure_mode == UNSTABLE:
            traces.append(self.replaces.trace)
        others = other_outputs(failure.trace, traces)
        return replace(failure, trace=failure.trace.model_copy(update={"other_outputs": others}))

    def supersedes(self, case: Case, leaving: Container[Source]) -> bool:
        """Whether none of the sources that stay with the case asks for its present test."""
        mode = self.first.failure.trace.failure_mode
        staying = [source for source in case.sources if source not in leaving]
        if mode not in (None, case.trace.failure_mode):
            return not staying
        return mode == UNSTABLE or not any(source.noted for source in staying)


def grouped(sightings: Iterable[Sighting]) -> list[Repeats]:
    """In the order read, but for those with a note or a mode coming before those without."""
    groups: dict[str, Repeats] = {}
    for sighting in sorted(sightings, key=_vagueness):
        unstable = sighting.failure.trace.failure_mode == UNSTABLE
        key = sighting.conversation if unstable else sighting.source.review
        groups.setdefault(key, Repeats([])).sightings.append(sighting)
    return list(groups.values())


def with_followers(groups: Sequence[Repeats]) -> dict[Repeats, list[Repeats]]:
    """The groups to prove first, each with those that its test will probably cover."""
    followers: dict[Repeats, list[Repeats]] = {}
    leaders: dict[tuple[str, str | None, str | None], Repeats] = {}
    for group in groups:
        conversation, trace = group.first.conversation, group.first.failure.trace
        mode, note = trace.failure_mode, trace.ideal_behavior
        if not group.replaces and (leader := leaders.get((conversation, mode, note))):
            followers[leader].append(group)
            continue
        followers[group] = []
        for key in ((mode, note), (mode, None), (None, note), (None, None)):
            leaders.setdefault((conversation, *key), group)
    return followers


def other_outputs(trace: Trace, more: Iterable[Trace]) -> list[str]:
    replies = (text for one in (trace, *more) for text in (one.llm_output, *one.other_outputs))
    return list(dict.fromkeys(replies))[1:]


def record_of(proven: ProvenTest) -> GeneratedTest:
    return GeneratedTest(
        engine=proven.engine,
        needs_review=proven.draft.needs_review,
        strategy=proven.draft.extraction.assertion_strategy,
        checks=[_without_defaults(check) for check in proven.draft.checks],
    )


class Coverage:
    """Finds the case whose test already guards a failure."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._index: defaultdict[_Key, dict[str, Case]] = defaultdict(dict)
        for case in cases:
            self.add(case)

    def add(self, case: Case) -> None:
        for key in _keys(case):
            self._index[key][case.id] = case

    def remove(self, case: Case) -> None:
        for key in _keys(case):
            del self._index[key][case.id]

    def case_for(self, group: Repeats) -> Case | None:
        """A case of this conversation, mode and note whose test fails on this reply too."""
        if group.replaces:
            return None
        first, trace = group.first, group.failure.trace
        mode, note = trace.failure_mode, trace.ideal_behavior
        if mode == UNSTABLE:
            cases = self._find((first.conversation, None))
            return next((case for case in cases if case.trace.failure_mode == mode), None)
        if group.failure.details:
            return None  # they say which checks are wanted, which `case_with` compares
        candidates = (
            case
            for case in chain(self._find(first.reply), self._find((first.conversation, note)))
            if mode in (None, case.trace.failure_mode) and note in (None, case.trace.ideal_behavior)
        )
        return next((c for c in islice(candidates, _MOST_TESTS_TRIED) if _catches(c, trace)), None)

    def case_with(self, group: Repeats, proven: ProvenTest) -> Case | None:
        """A case that has these very checks: its note asks for the same in other words."""
        if group.replaces:
            return None
        key = digest(group.first.conversation, proven.trace.failure_mode, record_of(proven).checks)
        return next((case for case in self._find(key) if _catches(case, proven.trace)), None)

    def _find(self, key: _Key) -> Iterable[Case]:
        return self._index.get(key, {}).values()


def _keys(case: Case) -> set[_Key]:
    trace, conversation = case.trace, conversation_key(case.trace)
    return {
        reply_key(conversation, trace),
        digest(conversation, trace.failure_mode, case.generated and case.generated.checks),
        (conversation, trace.ideal_behavior),
        (conversation, None),
    }


def _catches(case: Case, trace: Trace) -> bool:
    if not case.generated:
        return False
    if case.generated.strategy == "judge_must_approve":  # running it would call a model
        return trace.llm_output == case.trace.llm_output
    extraction = ExtractorResponse(
        failure_mode=case.trace.failure_mode,
        evidence=trace.llm_output,
        expected_behavior="As in the existing test.",
        assertion_strategy=case.generated.strategy,
    )
    checks = [Check(**check) for check in case.generated.checks]
    try:
        prove(trace, Draft(extraction, checks), case.generated.engine)
    except Objection:
        return False
    return True


def _vagueness(sighting: Sighting) -> tuple[bool, bool]:
    return not sighting.source.noted, sighting.failure.trace.failure_mode is None


def _without_defaults(check: Check) -> dict[str, Any]:
    values = ((field, getattr(check, field.name)) for field in fields(check))
    return {
        field.name: value
        for field, value in values
        if value != field.default and (field.default_factory is MISSING or value)
    }
