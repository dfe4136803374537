"""Match what was just read with the sources that a suite's cases already list."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from pydantic import ValidationError

from phoenix2pytest.case import Case, Source
from phoenix2pytest.conversation.spans import Unusable
from phoenix2pytest.plan.identity import Occurrence, conversation_key, reply_key
from phoenix2pytest.plan.redacted_anew import alike, masked, was_changed_since, whole_text
from phoenix2pytest.schema import UNSTABLE, Trace


@dataclass(frozen=True)
class Match:
    case: Case
    source: Source | None
    """None for an occurrence that the case does not list yet."""
    changed: bool
    """Whether it is now labelled, noted or read differently."""


def recognise(
    occurrences: Sequence[Occurrence], cases: Collection[Case], cleaned: Mapping[str, Trace] = {}
) -> dict[Occurrence, Match]:
    """The case that each occurrence belongs to. New failures are left out.

    `cleaned` has, by case id, the stored traces as today's redaction would leave them.
    """
    listed = {(s.sighting, s.review): Match(case, s, False) for case in cases for s in case.sources}
    read = {one: (one.source.sighting, one.source.review) for one in occurrences}
    found = {one: listed.get(digests) for one, digests in read.items()}
    if cases and not all(found.values()):
        index = _Index(cases, cleaned, set(read.values()))
        found = {one: match or next(index.matches(one), None) for one, match in found.items()}
    return {one: match for one, match in found.items() if match}


class _Index:
    """The ways to know a failure whose digests no case lists."""

    def __init__(
        self, cases: Collection[Case], cleaned: Mapping[str, Trace], read: set[tuple[str, str]]
    ) -> None:
        self._cleaned = cleaned
        self._outdated: defaultdict[str, list[Match]] = defaultdict(list)
        self._by_id: defaultdict[str, dict[str, Case]] = defaultdict(dict)
        self._by_text: defaultdict[str, list[Case]] = defaultdict(list)
        self._without_note: dict[str, Case] = {}
        for case in cases:
            self._by_text[masked(whole_text(cleaned.get(case.id, case.trace)))].append(case)
            if not any(source.noted for source in case.sources):
                self._without_note[_repeat_key(conversation_key(case.trace), case.trace)] = case
            for source in case.sources:
                self._by_id[source.id][case.id] = case
                if (source.sighting, source.review) not in read:
                    for name in [*_names(source), _row_name(source)]:
                        self._outdated[name].append(Match(case, source, changed=True))

    def matches(self, one: Occurrence) -> Iterator[Match]:
        """The surest come first."""
        source = one.source
        yield from self._outdated[source.sighting]
        yield from self._redacted_anew(one)
        for name in _names(source):
            yield from self._outdated[name]
        if not source.url:
            yield from (m for m in self._outdated[_row_name(source)] if _is_reread(m.case, one))
        repeat = _repeat_key(one.conversation, one.failure.trace)
        if source.noted and repeat in self._without_note:  # it brings the case its first note
            yield Match(self._without_note[repeat], None, changed=True)

    def _redacted_anew(self, one: Occurrence) -> Iterator[Match]:
        trace = one.failure.trace
        same_id = (case for case in self._by_id[one.source.id].values() if self._is_of(case, trace))
        for case in chain(same_id, self._by_text[masked(whole_text(trace))]):
            stored = self._cleaned.get(case.id, case.trace)
            source = next((each for each in case.sources if each.id == one.source.id), None)
            changed = not alike(_review(stored, trace), _review(trace, trace))
            # A repeat that reads as the case does is left to join it, or to get a test of its own.
            differs = one.conversation != conversation_key(case.trace) or case.id in self._cleaned
            if (source or not changed) and (differs or was_changed_since(case)):
                yield Match(case, source, changed)

    def _is_of(self, case: Case, trace: Trace) -> bool:
        stored = self._cleaned.get(case.id, case.trace)
        if len(case.sources) > 1:  # a case holds only the first reply of those that joined it
            return alike(stored.sources, trace.sources)
        return alike(whole_text(stored), whole_text(trace))


def _names(source: Source) -> list[str]:
    """A span in Phoenix is the same span even if it is now read or redacted differently."""
    is_a_span = re.fullmatch("[0-9a-f]{16}", source.span_id or "")
    return list(filter(None, [source.sighting, source.url, is_a_span and is_a_span[0]]))


def _row_name(source: Source) -> str:
    return "" if source.url else f"row {source.id}"


def _is_reread(case: Case, row: Occurrence) -> bool:
    """Whether the case holds the same row, read without its context or with its cells still raw."""
    from phoenix2pytest.read.files.cells import exchange_fields  # a run on Phoenix reads no file

    stored, trace = case.trace, row.failure.trace
    if stored.background or row.conversation == conversation_key(stored):
        return False
    try:
        cells = exchange_fields(stored.user_prompt, stored.llm_output)
    except (Unusable, ValidationError):
        return False
    return (cells["user_prompt"], cells["llm_output"]) == (trace.user_prompt, trace.llm_output)


def _review(trace: Trace, read: Trace) -> str:
    """A mode that an engine picked is no part of it."""
    mode = read.failure_mode and trace.failure_mode
    return "\n".join([mode or "", trace.ideal_behavior or "", *trace.good_outputs])


def _repeat_key(conversation: str, trace: Trace) -> str:
    if trace.failure_mode == UNSTABLE:
        return conversation
    return f"{trace.failure_mode} {reply_key(conversation, trace)}"
