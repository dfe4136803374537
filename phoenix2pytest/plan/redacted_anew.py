"""Know a stored failure again, although its private data is now replaced differently.

A later release or a new pattern finds more, and a person may have taken something out by hand.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain

from phoenix2pytest.case import Case, Source
from phoenix2pytest.episode import Episode, calls_as_text
from phoenix2pytest.plan.identity import Occurrence, conversation_key
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.redact import STAND_IN
from phoenix2pytest.schema import Trace

_MASK = "\0"
_WORD = re.compile(r"\w{3,}")
_REMOVED = "[removed]"


class StoredFailures:
    def __init__(self, cases: Iterable[Case], cleaned: Mapping[str, Trace]) -> None:
        """`cleaned` has, by case id, the traces that today's redaction would change."""
        self._cleaned = cleaned
        self._by_text: defaultdict[str, list[Case]] = defaultdict(list)
        self._by_source: defaultdict[str, list[Case]] = defaultdict(list)
        for case in cases:
            self._by_text[_masked(_whole(self._trace_of(case)))].append(case)
            for source_id in {source.id for source in case.sources}:
                self._by_source[source_id].append(case)

    def find(self, occurrence: Occurrence) -> tuple[Case, Source | None, bool] | None:
        """Its case, its source there, and whether what the reviewer said has changed."""
        trace, source_id = occurrence.failure.trace, occurrence.source.id
        same_row = (c for c in self._by_source.get(source_id, ()) if self._is_of(c, trace))
        for case in chain(same_row, self._by_text.get(_masked(_whole(trace)), ())):
            stored = self._trace_of(case)
            source = next((one for one in case.sources if one.id == source_id), None)
            is_changed = not _alike(_review(stored, trace), _review(trace, trace))
            # A repeat that reads as the case does is left to join it, or to get a test of its own.
            is_plain_repeat = occurrence.conversation == conversation_key(case.trace)
            if (source or not is_changed) and (not is_plain_repeat or self._was_cleaned(case)):
                return case, source, is_changed
        return None

    def _trace_of(self, case: Case) -> Trace:
        return self._cleaned.get(case.id, case.trace)

    def _was_cleaned(self, case: Case) -> bool:
        return case.id in self._cleaned or was_changed_since(case)

    def _is_of(self, case: Case, trace: Trace) -> bool:
        stored = self._trace_of(case)
        # A case holds only the first reply of those that joined it.
        texts = _whole if len(case.sources) == 1 else _conversation
        return _alike(texts(stored), texts(trace))


def was_changed_since(case: Case) -> bool:
    """Whether the case's conversation or reply is no longer that of any of its sources."""
    own = Occurrence.of(Failure(case.id, case.trace)).source.sighting
    return bool(case.sources) and all(source.sighting != own for source in case.sources)


def was_cleaned_by_hand(case: Case, occurrence: Occurrence) -> bool:
    """Whether the case was made from this occurrence, and then someone changed its episode."""
    is_its_source = any(one.sighting == occurrence.source.sighting for one in case.sources)
    # If only stand-ins differ, it was redaction that changed, and what is read now is the better.
    is_reread = _alike(_whole(case.trace), _whole(occurrence.failure.trace))
    return (is_its_source or not is_reread) and was_changed_since(case)


def as_cleaned_by_hand(failure: Failure, case: Case) -> Failure:
    """The case's own episode under the new review, without the words that were taken out of it."""
    read, stored = failure.trace, case.trace
    gone = set(_WORD.findall(_whole(read))) - set(_WORD.findall(_whole(stored)))

    def cleaned(text: str) -> str:
        return _WORD.sub(lambda word: _REMOVED if word[0] in gone else word[0], text)

    review = {
        "ideal_behavior": read.ideal_behavior and cleaned(read.ideal_behavior),
        "good_outputs": list(map(cleaned, read.good_outputs)),
        "other_outputs": list(map(cleaned, read.other_outputs)),
    }
    episode = {name: getattr(stored, name) for name in Episode.model_fields}
    return replace(failure, trace=read.model_copy(update=episode | review))


def _conversation(trace: Trace) -> str:
    return trace.sources


def _whole(trace: Trace) -> str:
    return "\n\n".join([trace.sources, calls_as_text(trace.tool_calls), trace.llm_output])


def _review(trace: Trace, read: Trace) -> str:
    """A mode that an engine picked is no part of it."""
    mode = read.failure_mode and trace.failure_mode
    return "\n".join([mode or "", trace.ideal_behavior or "", *trace.good_outputs])


def _masked(text: str) -> str:
    return STAND_IN.sub(_MASK, text)


def _alike(one: str, other: str) -> bool:
    """Equal, if the stand-ins of either may stand for anything."""
    return _fits(_masked(one), other) or _fits(_masked(other), one)


def _fits(masked: str, text: str) -> bool:
    first, *rest = masked.split(_MASK)
    if not rest or not text.startswith(first):
        return masked == text
    position = len(first)
    for piece in rest[:-1]:
        if (found := text.find(piece, position + 1)) < 0:
            return False
        position = found + len(piece)
    return text[position + 1 :].endswith(rest[-1])
