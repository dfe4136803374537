"""Visits every text of a failure or an episode, and says where each one stands."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import BaseModel

from phoenix2pytest.episode import Episode, Message
from phoenix2pytest.redact.hits import Kind, Voice, digits_of
from phoenix2pytest.redact.keys import PERSON, PERSONAL_KEYS, TOP, Place, TellingKeys
from phoenix2pytest.redact.prose import asked_for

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
    voice: Voice = Voice.ASSISTANT
    place: Place = TOP
    asked: tuple[Kind | None, ...] = ()
    """What the turn before it asked for."""


@dataclasses.dataclass(frozen=True)
class Walk:
    keys: TellingKeys
    change: Callable[[Passage], str]

    def copy(self, data: Any, at: Passage) -> Any:
        """A copy of the data with each text changed. Fields added later are covered unasked."""
        if isinstance(data, str):
            place = at.place._replace(key="") if at.place.key else at.place
            return self.change(Passage(data, at.voice, place, at.asked))
        if not data or isinstance(data, bool):
            return data
        if isinstance(data, int | float):
            changed = self.copy(str(data), at) if at.place.key else str(data)
            return data if changed == str(data) else int(digits_of(changed) or 0)
        if isinstance(data, list | tuple):
            befores = [None, *data]
            return [self.copy(item, _turn(item, befores[n], at)) for n, item in enumerate(data)]
        if isinstance(data, dict):
            is_a_person = not data.keys().isdisjoint(PERSONAL_KEYS)
            record = at.place._replace(key=PERSON) if is_a_person else at.place
            return {
                self.copy(key, Passage("", Voice.NOBODY)): self.copy(
                    item, at._replace(place=self.keys.below(record, str(key)))
                )
                for key, item in data.items()
            }
        return self._copy_of_object(data, at)

    def _copy_of_object(self, data: Any, at: Passage) -> Any:
        fields = {}
        for name, item in vars(data).items():
            if not item or name in _VOCABULARY_FIELDS:
                continue
            asked = at.asked
            if isinstance(data, Episode) and name == "user_prompt" and data.history:
                asked = _asked_in(data.history[-1])
            if name == "invocation_parameters":
                item = {key: value for key, value in item.items() if key in SAFE_PARAMETERS}
            fields[name] = self.copy(item, Passage("", _VOICES.get(name, at.voice), TOP, asked))
        if isinstance(data, BaseModel):
            return data.model_copy(update=fields)
        return dataclasses.replace(data, **fields)


def _turn(item: object, before: object, at: Passage) -> Passage:
    role = _message(item).get("role")
    if not isinstance(role, str) or at.voice is not Voice.ASSISTANT:
        return at
    voice = _ROLES.get(role.lower(), Voice.ASSISTANT)
    return at._replace(voice=voice, asked=_asked_in(before) if voice is Voice.USER else ())


def _asked_in(turn: object) -> tuple[Kind | None, ...]:
    message = _message(turn)
    content = message.get("content")
    is_a_question = isinstance(content, str) and message.get("role") not in _ROLES
    return asked_for(str(content)) if is_a_question else ()


def _message(item: object) -> dict[str, Any]:
    return vars(item) if isinstance(item, Message) else item if isinstance(item, dict) else {}
