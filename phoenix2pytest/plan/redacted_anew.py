"""Compare a stored failure with one whose private data is now replaced differently.

A later release or a new pattern finds more, and a person may have taken something out by hand.
"""

import re
from dataclasses import replace

from phoenix2pytest.case import Case
from phoenix2pytest.episode import Episode, calls_as_text
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.redact import STAND_IN
from phoenix2pytest.schema import Trace

_MASK = "\0"
_WORD = re.compile(r"\w{3,}")


def was_changed_since(case: Case) -> bool:
    """Whether the case's conversation or reply is no longer that of any of its sources."""
    own = Occurrence.of(Failure(case.id, case.trace)).source.sighting
    return bool(case.sources) and all(source.sighting != own for source in case.sources)


def as_cleaned_by_hand(occurrence: Occurrence, case: Case) -> Failure:
    """If someone took words out of the case, they stay out: of its episode and of the new note."""
    failure, read, stored = occurrence.failure, occurrence.failure.trace, case.trace
    is_its_source = any(one.sighting == occurrence.source.sighting for one in case.sources)
    # If only stand-ins differ, it was redaction that changed, and what is read now is the better.
    is_reread = not is_its_source and alike(whole_text(stored), whole_text(read))
    if is_reread or not was_changed_since(case):
        return failure
    gone = set(_WORD.findall(whole_text(read))) - set(_WORD.findall(whole_text(stored)))

    def cleaned(text: str) -> str:
        return _WORD.sub(lambda word: "[removed]" if word[0] in gone else word[0], text)

    review = {
        "ideal_behavior": read.ideal_behavior and cleaned(read.ideal_behavior),
        "good_outputs": list(map(cleaned, read.good_outputs)),
        "other_outputs": list(map(cleaned, read.other_outputs)),
    }
    episode = {name: getattr(stored, name) for name in Episode.model_fields}
    return replace(failure, trace=read.model_copy(update=episode | review))


def whole_text(trace: Trace) -> str:
    return "\n\n".join([trace.sources, calls_as_text(trace.tool_calls), trace.llm_output])


def masked(text: str) -> str:
    return STAND_IN.sub(_MASK, text)


def alike(one: str, other: str) -> bool:
    """Equal, if the stand-ins of either may stand for anything."""
    return _fits(masked(one), other) or _fits(masked(other), one)


def _fits(pattern: str, text: str) -> bool:
    first, *rest = pattern.split(_MASK)
    if not rest or not text.startswith(first):
        return pattern == text
    position = len(first)
    for piece in rest[:-1]:
        if (found := text.find(piece, position + 1)) < 0:
            return False
        position = found + len(piece)
    return text[position + 1 :].endswith(rest[-1])
