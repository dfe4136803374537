"""Match what was just read with the sources that a suite's cases already list."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from types import MappingProxyType

from pydantic import ValidationError

from phoenix2pytest.case import Case, Source
from phoenix2pytest.conversation.spans import Unusable
from phoenix2pytest.plan.identity import Occurrence, conversation_key, reply_key
from phoenix2pytest.plan.redacted_anew import StoredFailures
from phoenix2pytest.read.files.cells import exchange_fields
from phoenix2pytest.schema import UNSTABLE, Trace


@dataclass(frozen=True)
class Match:
    case: Case
    source: Source | None
    """None for a new occurrence that brings the first note to the case."""
    changed: bool


def recognise(
    occurrences: Sequence[Occurrence],
    cases: Collection[Case],
    cleaned: Mapping[str, Trace] = MappingProxyType({}),
) -> dict[Occurrence, Match]:
    """The case that each occurrence belongs to. New failures are left out."""
    unchanged: dict[tuple[str, str], Match] = {}
    outdated: defaultdict[str, list[Match]] = defaultdict(list)
    rows: defaultdict[str, list[Match]] = defaultdict(list)
    without_note: dict[str, Case] = {}
    read = {(occurrence.source.sighting, occurrence.source.review) for occurrence in occurrences}
    for case in cases:
        if not any(source.noted for source in case.sources):
            without_note[_repeat_key(conversation_key(case.trace), case.trace)] = case
        for source in case.sources:
            if (source.sighting, source.review) in read:
                unchanged[source.sighting, source.review] = Match(case, source, changed=False)
            else:
                for name in _names(source):
                    outdated[name].append(Match(case, source, changed=True))
                if not source.url:
                    rows[source.id].append(Match(case, source, changed=True))

    matches = {}
    stored = cache(lambda: StoredFailures(cases, cleaned))
    for occurrence in occurrences:
        source = occurrence.source
        match = unchanged.get((source.sighting, source.review))
        match = match or next(iter(outdated[source.sighting]), None)
        if not match and cases and (found := stored().find(occurrence)):
            match = Match(*found)
        match = match or next((m for name in _names(source) for m in outdated[name]), None)
        match = match or next((m for m in rows[source.id] if _is_reread(m.case, occurrence)), None)
        if not match and source.noted and without_note:
            key = _repeat_key(occurrence.conversation, occurrence.failure.trace)
            match = Match(without_note[key], None, changed=True) if key in without_note else None
        if match:
            matches[occurrence] = match
    return matches


def _names(source: Source) -> list[str]:
    """A span in Phoenix is the same span even if it is now read or redacted differently."""
    is_a_span = re.fullmatch("[0-9a-f]{16}", source.span_id or "")
    return list(filter(None, [source.sighting, source.url, is_a_span and is_a_span[0]]))


def _is_reread(case: Case, occurrence: Occurrence) -> bool:
    """Whether the case holds the same row, read without its context or with its cells still raw."""
    stored, trace = case.trace, occurrence.failure.trace
    if stored.background or occurrence.source.url:
        return False
    try:
        cells = exchange_fields(stored.user_prompt, stored.llm_output)
    except (Unusable, ValidationError):
        return False
    is_same = (cells["user_prompt"], cells["llm_output"]) == (trace.user_prompt, trace.llm_output)
    return is_same and occurrence.conversation != conversation_key(stored)


def _repeat_key(conversation: str, trace: Trace) -> str:
    if trace.failure_mode == UNSTABLE:
        return conversation
    return f"{trace.failure_mode} {reply_key(conversation, trace)}"
