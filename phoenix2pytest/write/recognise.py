"""Match what was just read with the sources that a suite's cases already list."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from phoenix2pytest.case import Case, Source
from phoenix2pytest.schema import Trace
from phoenix2pytest.write.identity import Sighting, conversation_key, reply_key


@dataclass(frozen=True)
class Match:
    case: Case
    source: Source | None
    """None for a new sighting that brings the first note to the case."""
    changed: bool


def recognise(sightings: Sequence[Sighting], cases: Iterable[Case]) -> dict[Sighting, Match]:
    """The case that each sighting belongs to. New failures are left out."""
    unchanged: dict[tuple[str, str], Match] = {}
    outdated: defaultdict[str, list[Match]] = defaultdict(list)
    without_note: dict[str, Case] = {}
    read = {(sighting.source.sighting, sighting.source.review) for sighting in sightings}
    for case in cases:
        if not any(source.noted for source in case.sources):
            without_note[_repeat_key(conversation_key(case.trace), case.trace)] = case
        for source in case.sources:
            if (source.sighting, source.review) in read:
                unchanged[source.sighting, source.review] = Match(case, source, changed=False)
            else:
                for name in _names(source):
                    outdated[name].append(Match(case, source, changed=True))

    matches = {}
    for sighting in sightings:
        source = sighting.source
        match = unchanged.get((source.sighting, source.review))
        match = match or next((m for name in _names(source) for m in outdated[name]), None)
        if not match and source.noted and without_note:
            key = _repeat_key(sighting.conversation, sighting.failure.trace)
            match = Match(without_note[key], None, changed=True) if key in without_note else None
        if match:
            matches[sighting] = match
    return matches


def sources_by_case(matches: Iterable[Match]) -> defaultdict[str, set[Source]]:
    sources = defaultdict(set)
    for match in matches:
        if match.source:
            sources[match.case.id].add(match.source)
    return sources


def _names(source: Source) -> list[str]:
    """A span in Phoenix is the same span even if it is now read or redacted differently."""
    return [source.sighting, *([source.url] if source.url else [])]


def _repeat_key(conversation: str, trace: Trace) -> str:
    if trace.failure_mode == "temperature_instability":
        return conversation
    return f"{trace.failure_mode} {reply_key(conversation, trace)}"
