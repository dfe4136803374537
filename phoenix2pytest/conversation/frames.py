"""The events in the text of a streamed HTTP body."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from phoenix2pytest.conversation.values import without_halves

# The line codes of the Vercel AI SDK's data stream.
_DATA_STREAM = {"0": "text", "3": "error", "9": "tool_call", "a": "tool_result", "d": "finish"}


@dataclass(frozen=True)
class Event:
    data: Any
    name: str = ""


def is_server_sent(text: str) -> bool:
    return bool(re.match(r"(event: ?.*\r?\n)?data: .*\r?\n\r?\n", text))


def server_sent(text: str) -> Iterator[Event]:
    for block in re.split(r"\n{2,}", re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))):
        lines = re.findall(r"^data(?:: ?|$)(.*)", block, re.MULTILINE)
        name = "".join(re.findall(r"^event: *(.*)", block, re.MULTILINE)[-1:])
        if lines or name:
            yield Event(_decoded("\n".join(lines)), name.strip())


def json_lines(text: str) -> Iterator[Event]:
    return (Event(_decoded(line)) for line in text.split("\n") if line.strip())


def data_stream(text: str) -> Iterator[Event]:
    yield Event(None, "start")
    for code, payload in re.findall(r"^(\w):(.*)", text, re.MULTILINE):
        if name := _DATA_STREAM.get(code):
            data = _decoded(payload)
            yield Event(data | {"type": name} if isinstance(data, dict) else data, name)


def _decoded(payload: str) -> Any:
    """A bare token such as 68 is valid JSON too, but it is text here."""
    try:
        value = json.loads(without_halves(payload))
    except ValueError:
        return payload
    return value if isinstance(value, dict | str) or payload.startswith("[{") else payload
