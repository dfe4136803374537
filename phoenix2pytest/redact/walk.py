"""Visits every text of a failure or an episode, and says where each one stands."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import BaseModel

from phoenix2pytest.episode import Episode, Message
from phoenix2pytest.redact.hits import Voice, digits_of
from phoenix2pytest.redact.keys import PERSON, PERSONAL_KEYS, TOP, Place, TellingKeys
from phoenix2pytest.redact.prose import Asked, asked_for

SAFE_PARAMETERS = frozenset(
    {
        *("temperature", "top_p", "top_k", "seed", "frequency_penalty", "presence_penalty"),
        *("max_tokens", "max_completion_tokens", "max_output_tokens", "stop", "stop_sequences"),
        *("tool_choice", "parallel_tool_calls", "reasoning_effort", "response_mime_type"),
    }
)
"""The invocation parameters that are kept. Some instrumentors store API keys among the others."""

# Their values come from a fixed vocabulary, and a changed one would no longer be understood.
_VOCABULARY_FIELDS = ("failure_mode", "assertion_strategy", "role", "origin", "time")
_FIELDS = {
    Voice.USER: "user_prompt",
    Voice.REVIEWER: "ideal_behavior expected_behavior category",
    Voice.COMPANY: "system_prompt documents tools response_format",
    Voice.TOOL: "tool_calls tool_results arguments result",
    Voice.NOBODY: "id url project span_id dataset_id model images name invocation_parameters",
}
_VOICES = {name: voice for voice, names in _FIELDS.items() for name in names.split()}
_ROLES = {"user": Voice.USER, "human": Voice.USER, "tool": Voice.TOOL}
_ROLES |= {"system": Voice.COMPANY, "developer": Voice.COMPANY}


class Passage(NamedTuple):
    """A text, with all that decides what is private in it."""

    text: str
    voice: Voice
    place: Place
    asked: Asked


@dataclasses.dataclass(frozen=True)
class Walk:
    keys: TellingKeys
    change: Callable[[Passage], str]

    def changed(self, data: Any, voice: Voice, place: Place = TOP, asked: Asked = ()) -> Any:
        """The data with each text changed. Fields added later are covered unasked."""
        if isinstance(data, str):
            unnamed = place._replace(key="") if place.key else place  # so that scans are shared
            return self.change(Passage(data, voice, unnamed, asked))
        if not data or isinstance(data, bool):
            return data
        if isinstance(data, int | float):
            text = self.changed(str(data), voice, place) if place.key else str(data)
            return data if text == str(data) else int(digits_of(text) or 0)
        if isinstance(data, list | tuple):
            turns = zip([None, *data], data, strict=False)
            return [self._turn(before, item, voice, place, asked) for before, item in turns]
        if isinstance(data, dict):
            place = place if data.keys().isdisjoint(PERSONAL_KEYS) else place._replace(key=PERSON)
            below = {key: self.keys.below(place, str(key)) for key in data}
            return {
                self.changed(key, Voice.NOBODY): self.changed(item, voice, below[key], asked)
                for key, item in data.items()
            }
        return self._object(data, voice, asked)

    def _object(self, data: Any, voice: Voice, asked: Asked) -> Any:
        changes = {}
        for name, item in vars(data).items():
            if item and name not in _VOCABULARY_FIELDS:
                is_an_answer = name == "user_prompt" and isinstance(data, Episode) and data.history
                question = _asked_in(data.history[-1]) if is_an_answer else asked
                is_mixed = name == "invocation_parameters"
                kept = (
                    {key: item[key] for key in item if key in SAFE_PARAMETERS} if is_mixed else item
                )
                new = self.changed(kept, _VOICES.get(name, voice), TOP, question)
                if new is not item:
                    changes[name] = new
        if not isinstance(data, BaseModel):
            return dataclasses.replace(data, **changes)
        is_shared = isinstance(data, Message) and not changes  # Copying a long history is slow.
        return data if is_shared else data.model_copy(update=changes)

    def _turn(self, before: object, item: object, voice: Voice, place: Place, asked: Asked) -> Any:
        if voice is Voice.ASSISTANT and isinstance(role := _message(item).get("role"), str):
            voice = _ROLES.get(role.lower(), voice)
            asked = _asked_in(before) if voice is Voice.USER else ()
        return self.changed(item, voice, place, asked)


def _asked_in(turn: object) -> Asked:
    content, role = map(_message(turn).get, ("content", "role"))
    return asked_for(content) if isinstance(content, str) and role not in _ROLES else ()


def _message(item: object) -> dict[str, Any]:
    return vars(item) if isinstance(item, Message) else item if isinstance(item, dict) else {}
