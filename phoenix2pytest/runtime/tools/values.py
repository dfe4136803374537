"""A case holds a tool's result as text, and the application deals in objects."""

import builtins
import inspect
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, get_type_hints

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from phoenix2pytest.conversation.values import structured

NEUTRAL = "The request was received. No further details are available."
_NAMED_ERROR = re.compile(r"(?:\w+\.)*(\w+)(?:: (.*)|\((['\"])(.*)\3\))", re.DOTALL)


class RecordedToolError(RuntimeError):
    """The tool failed in the recording, with this message."""


def plain_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """A copy as JSON data, less what no model could have sent, such as a connection."""
    plain = {}
    for name, value in arguments.items():
        if not isinstance(value, Iterator):  # reading it would use it up
            with suppress(ValueError, TypeError):
                plain[name] = to_jsonable_python(value)
    return plain


def result_text(value: object) -> str:
    data = plain_arguments({"result": value}).get("result", str(value))
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)


def restored(text: str, function: Callable[..., object] | None = None) -> Any:
    """The value that a tool returned, as the type that its function declares."""
    data = structured(text)
    readings = [data, text]
    if isinstance(data, dict) and data.keys() == {"result"}:  # some frameworks wrap a bare value
        readings.append(data["result"])
    with suppress(ValueError):
        readings.append(json.loads(text))
    if text == NEUTRAL:
        readings += [{"result": text}, [text], [], None]
    try:
        declared = TypeAdapter(get_type_hints(function)["return"])
    except Exception:  # noqa: BLE001  # no annotation, or one that cannot be resolved
        return data
    for reading in readings:
        with suppress(ValueError):
            return declared.validate_python(reading)
    return data


def replayed(text: str, failed: bool, function: Callable[..., object] | None = None) -> Any:
    """What a plain function did: return or raise."""
    if failed:
        raise recorded_error(text, function)
    return restored(text, function) if function else text


def recorded_error(text: str, function: Callable[..., object] | None = None) -> Exception:
    """Of the class that the text names, if the tool's module knows it: the caller may catch it."""
    if function and (named := _NAMED_ERROR.fullmatch(text)):
        known = vars(builtins) | getattr(inspect.unwrap(function), "__globals__", {})
        kind = known.get(named[1])
        if isinstance(kind, type) and issubclass(kind, Exception):
            with suppress(TypeError):
                return kind(named[2] or named[4])
    return RecordedToolError(text)
