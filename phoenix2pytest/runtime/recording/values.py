"""Any Python value as JSON that Phoenix accepts and that is the same on every run."""

import dataclasses
import inspect
import json
import math
import re
from collections.abc import Mapping
from datetime import date, time
from enum import Enum
from typing import Any

from pydantic import BaseModel

MAX_DEPTH = 50
LARGEST_EXACT_INTEGER = 2**53 - 1
_ADDRESS = re.compile(r"( at 0x[0-9a-fA-F]+| id='\d+')(?=>)")


def storable_text(value: object) -> str:
    """UTF-8 has no lone surrogates and PostgreSQL no NUL, so both become escapes."""
    text = str.__str__(value) if isinstance(value, str) else str(value)
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\x00")


def describe(value: object) -> str:
    """The repr, without the memory addresses that would make each run look like a change."""
    try:
        return storable_text(_ADDRESS.sub("", repr(value)))
    except Exception:  # noqa: BLE001 - runs the code of any class
        return f"<{type(value).__qualname__}>"


def to_json(value: object, *, open_objects: bool = True) -> Any:
    """Never raises. Without `open_objects`, an object that is not plain data becomes its repr.

    That is for parameters, which are often clients with a key among their attributes.
    """

    def convert(value: object, parents: tuple[int, ...]) -> Any:
        if id(value) in parents:
            return "<circular reference>"
        if len(parents) > MAX_DEPTH:
            return "<nested too deeply>"
        parents = (*parents, id(value))
        try:
            match plain := _unwrapped(value, open_objects):
                case Mapping():
                    return {
                        _key(convert(key, parents)): convert(item, parents)
                        for key, item in plain.items()
                    }
                case list() | tuple():
                    return [convert(item, parents) for item in plain]
                case set() | frozenset():
                    return sorted((convert(item, parents) for item in plain), key=json.dumps)
            return _scalar(plain)
        except Exception:  # noqa: BLE001 - runs the code of any class
            return describe(value)

    return convert(value, ())


def _unwrapped(value: Any, open_objects: bool) -> Any:
    """The data inside an object, one level deep."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str | int | float | Mapping | list | tuple | set | frozenset):
        return value
    if inspect.isclass(value) or inspect.isroutine(value) or inspect.ismodule(value):
        return value
    if hasattr(type(value), "tolist"):  # NumPy and pandas
        return value.tolist()
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        hidden = {name for name, field in fields.items() if field.exclude or not field.repr}
        attributes = {name: item for name, item in value if name not in hidden}
    elif dataclasses.is_dataclass(value):
        shown = [field.name for field in dataclasses.fields(value) if field.repr]
        attributes = {name: getattr(value, name) for name in shown}
    elif open_objects and type(value).__module__ not in ("uuid", "pathlib"):
        attributes = getattr(value, "__dict__", {})
    else:
        attributes = {}
    return {name: item for name, item in attributes.items() if not name.startswith("_")} or value


def _scalar(value: object) -> Any:
    match value:
        case None | bool():
            return value
        case str():
            return storable_text(value)
        case int():
            return int(value) if abs(value) <= LARGEST_EXACT_INTEGER else str(value)
        case float():
            return float(value) if math.isfinite(value) else json.dumps(float(value))
        case date() | time():
            return value.isoformat()
    return storable_text(_ADDRESS.sub("", str(value)))


def _key(key: Any) -> str:
    return key if isinstance(key, str) else json.dumps(key, ensure_ascii=False)
