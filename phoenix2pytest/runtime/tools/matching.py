"""Which recorded call a live call repeats. A model never words a call the same way twice."""

import re
import threading
from collections import defaultdict
from collections.abc import Mapping
from inspect import Signature
from typing import Any

from phoenix2pytest.checks.tools import same_value
from phoenix2pytest.conversation.values import as_dict, dig, first
from phoenix2pytest.episode import Episode, ToolCall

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


class RecordedTool:
    """The recorded calls of one tool that have a result."""

    def __init__(self, world: Episode, name: str, signature: Signature | None) -> None:
        """`signature` is that of a plain function, which the application calls for the model."""
        definitions = (each.get("function", each) for each in world.tools)
        definition: Any = next((each for each in definitions if dig(each, "name") == name), {})
        defined = as_dict(dig(first(definition, "parameters", "input_schema"), "properties"))
        self._defaults = {name: dig(schema, "default") for name, schema in defined.items()}
        if signature:
            self._defaults = {name: each.default for name, each in signature.parameters.items()}
        # The application may add arguments of its own, such as the user's id.
        self._only = defined if signature else {}
        self._played, self._lock = set[int](), threading.Lock()
        self._by_wording = defaultdict[str, list[ToolCall]](list)
        for call in world.tool_calls:
            if call.result is not None and call.name.casefold() == name.casefold():
                for key in _wordings(self._explicit(call.arguments)):
                    self._by_wording[key].append(call)

    def play(self, arguments: Mapping[str, Any]) -> ToolCall | None:
        """A call that was recorded twice, such as a retry, gets its results in turn."""
        alike = self.most_alike(arguments)
        with self._lock:
            for call in alike:
                if id(call) not in self._played:
                    self._played.add(id(call))
                    return call
        return alike[-1] if alike else None

    def most_alike(self, arguments: Mapping[str, Any]) -> list[ToolCall]:
        sent = {name: arguments[name] for name in arguments if name in (self._only or arguments)}
        exact, *looser = _wordings(live := self._explicit(sent))
        if exact in self._by_wording:
            return self._by_wording[exact]
        for key in looser:
            calls = self._by_wording.get(key, [])
            scores = [likeness(live, self._explicit(call.arguments)) for call in calls]
            if best := max(scores, default=0):
                return [call for call, score in zip(calls, scores, strict=True) if score == best]
        return []

    def _explicit(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return {n: value for n, value in arguments.items() if value != self._defaults.get(n)}


def wording(arguments: Mapping[str, Any]) -> str:
    """The same for arguments that differ only in order, case and spacing."""
    pairs = sorted(f"{name}={value}" for name, value in _given(arguments).items())
    return "".join("\0".join(pairs).casefold().split())


def _wordings(arguments: Mapping[str, Any]) -> list[str]:
    """Ever looser keys, so that only a call in new words is compared with all the others."""
    essential = {name: value for name, value in arguments.items() if not _INCIDENTAL.search(name)}
    return [f"all:{wording(arguments)}", f"essential:{wording(essential)}", "any"]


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
