"""Which recorded call a live call repeats. A model never words a call the same way twice."""

import re
from collections.abc import Mapping
from typing import Any

from phoenix2pytest.checks.tools import same_value

# What a model tells a person, and how many rows it wants, do not choose the result.
_INCIDENTAL = re.compile(
    r"(^|_)(reason|notes?|comment|summary|message|body|explanation|justification)$"
    r"|^(k|top_k|limit|max_results|num_results)$"
)
_SEARCH = re.compile(r"(^|_)(q|query|question|search|keywords?|input|request|task)$")
_CODE = re.compile(r"(?is)[=*+<>{}\[\]|\\]|\w\(|^[\W\d]*$|^\s*select\b.*\bfrom\b")
_PARTICULAR = re.compile(r"\w*\d\w*|(?<=\w )[A-Z]\w+")
_SHORTEST_PROSE = 5
_STEM = 5


def likeness(live: Mapping[str, Any], recorded: Mapping[str, Any]) -> float:
    """1 for the same arguments, less for other wording, 0 for a call about something else."""
    ours, theirs = _given(live), _given(recorded)
    score = 1.0
    for key in ours | theirs:
        score = score and min(score, _likeness(key, ours.get(key), theirs.get(key)))
    return score


def _given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in arguments.items() if value not in (None, "", [])}


def _likeness(key: str, live: Any, recorded: Any) -> float:
    if isinstance(live, dict) and isinstance(recorded, dict):
        return likeness(live, recorded)
    if str(live) == str(recorded) or same_value(live, recorded) or same_value(recorded, live):
        return 1
    if _INCIDENTAL.search(key):
        return 0.1 + 0.8 * _shared_words(str(live), str(recorded))
    if not (isinstance(live, str) and isinstance(recorded, str)):
        return 0
    is_prose = (
        _SEARCH.search(key) or min(len(live.split()), len(recorded.split())) >= _SHORTEST_PROSE
    )
    if not is_prose or _CODE.search(live) or _CODE.search(recorded):
        return 0
    if _names_more(live, recorded) and _names_more(recorded, live):
        return 0
    shared = _shared_words(live, recorded)
    return 0.9 * shared if shared >= 0.5 else 0


def _shared_words(one: str, other: str) -> float:
    """The part of the shorter text's words that the longer one has too."""
    fewer, more = sorted(map(_stems, (one, other)), key=len)
    return len(fewer & more) / len(fewer) if fewer else 0


def _stems(text: str) -> set[str]:
    words = re.findall(r"\w{4,}|\w*\d\w*", text.casefold()) or text.casefold().split()
    return {word[:_STEM] if word.isalpha() else word for word in words}


def _names_more(text: str, other: str) -> bool:
    """Whether it holds a number or a name that the other text lacks."""
    known = set(re.findall(r"\w+", other.casefold()))
    return any(word.casefold() not in known for word in _PARTICULAR.findall(text))
