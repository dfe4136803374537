"""An application's live objects as the plain data that a span would hold.

SDKs are known by their shape and their module's name, and are never imported.
"""

import dataclasses
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from typing import Any

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

_SDKS = (
    *("openai.", "anthropic.", "google.", "langchain", "langgraph.", "llama_index.", "litellm."),
    *("pydantic_ai.", "agents.items", "agents.stream_events", "workflows.events"),
)
# These lead to the agent itself, or repeat the response.
_SKIPPED = ("agent", "new_agent", "source_agent", "target_agent", "raw", "snapshot")
_TEXTS = ("content", "output_text", "text")


class SdkFields(dict[str, Any]):
    """The fields of an object that is not the application's own data, so never a reply in JSON."""


class OwnFields(dict[str, Any]):
    """The fields of a pydantic model or a dataclass of the application's."""


def plain(value: object) -> Any:
    return _Walk().plain(value)


def plain_chunk(chunk: object) -> Any:
    """Read a chunk as it arrives, since instrumentation adds later ones to it in place."""
    return chunk if isinstance(chunk, bytes | BaseException) else plain(chunk)


class _Walk:
    def __init__(self) -> None:
        # Each object is read once, and kept so that its id is not used again.
        self._seen: dict[int, tuple[object, Any]] = {}

    def plain(self, value: Any) -> Any:
        if isinstance(value, Enum):
            return self.plain(value.value)
        if value is None or isinstance(value, str | int | float | SdkFields | OwnFields):
            return value
        if id(value) not in self._seen:
            self._seen[id(value)] = value, None  # what it is to anything inside it
            self._seen[id(value)] = value, self._container(value)
        return self._seen[id(value)][1]

    def _container(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {str(self.plain(key)): self.plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self.plain, value))
        if (result := _result_of_agent(value)) is not None:
            return SdkFields(self.plain(result))
        if not type(value).__module__.startswith(_SDKS):
            with suppress(PydanticSerializationError, UnicodeDecodeError):
                data = to_jsonable_python(value)
                return OwnFields(data) if isinstance(data, dict) else data
        return SdkFields(self.plain(_attributes(value)))


def _attributes(value: Any) -> dict[str, Any]:
    if isinstance(value, BaseModel):
        found = {**vars(value), **(value.model_extra or {})}
    elif dataclasses.is_dataclass(value):
        found = {each.name: getattr(value, each.name, None) for each in dataclasses.fields(value)}
    else:
        texts = {name: text for name in _TEXTS if isinstance(text := getattr(value, name, 0), str)}
        found = {**texts, **getattr(value, "__dict__", {})}
    return {
        name: None if name in _SKIPPED else item
        for name, item in found.items()
        if not name.startswith("_") and not callable(item)
    }


def _result_of_agent(value: Any) -> dict[str, Any] | None:
    """The results that keep their steps or their answer behind methods."""
    kind = type(value)
    if hasattr(kind, "to_input_list") and hasattr(value, "new_items"):  # OpenAI Agents SDK
        messages = [item.raw_item for item in value.new_items]
        return {"messages": messages, "final_output": value.final_output}
    if hasattr(kind, "new_messages"):  # Pydantic AI
        output = value.output if hasattr(value, "output") else value.get_output()
        messages = [
            {"role": "assistant" if message.kind == "response" else "user", "parts": message.parts}
            for message in value.new_messages()
        ]
        return {"messages": messages, "final_output": output}
    if hasattr(value, "source_nodes"):  # a LlamaIndex engine
        response = getattr(value, "response", None) or getattr(value, "response_txt", None)
        return {"response": response or "".join(getattr(value, "response_gen", ())) or None}
    return None
