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

from phoenix2pytest.surrogates import encodable

MAX_DEPTH = 60
LARGEST_EXACT_INTEGER = 2**53 - 1
_ADDRESS = re.compile(r"( at 0x[0-9a-fA-F]+| id='\d+')(?=>)")


def describe(value: object) -> str:
    """The repr, without the memory addresses that would make each run look like a change."""
    try:
        return _ADDRESS.sub("", repr(value))
    except Exception:  # noqa: BLE001 - runs the code of any class
        return f"<{type(value).__qualname__}>"


def to_json(value: Any, *, open_objects: bool = True, parents: tuple[int, ...] = ()) -> Any:
    """Never raises. Without `open_objects`, an object that is not plain data becomes its repr.

    That is for parameters, which are often clients with a key among their attributes.
    """
    if id(value) in parents:
        return "<circular reference>"
    if len(parents) > MAX_DEPTH:
        return "<nested too deeply>"

    def inner(part: object) -> Any:
        return to_json(part, open_objects=open_objects, parents=(*parents, id(value)))

    try:
        match value:
            case Enum():
                return inner(value.value)
            case None | bool():
                return value
            case str():
                return encodable(value).replace("\0", "\\x00")  # PostgreSQL stores no NUL
            case int():
                return int(value) if abs(value) <= LARGEST_EXACT_INTEGER else str(value)
            case float():
                return float(value) if math.isfinite(value) else json.dumps(float(value))
            case date() | time():
                return value.isoformat()
            case Mapping():
                return {_key(inner(key)): inner(item) for key, item in value.items()}
            case list() | tuple():
                return [*map(inner, value)]
            case set() | frozenset():
                return sorted(map(inner, value), key=json.dumps)
        if hasattr(type(value), "tolist"):  # NumPy and pandas
            return inner(value.tolist())
        attributes = _attributes(value, open_objects).items()
        public = {name: item for name, item in attributes if not name.startswith("_")}
        return inner(public or _ADDRESS.sub("", str(value)))
    except Exception:  # noqa: BLE001 - runs the code of any class
        return to_json(describe(value))


def _attributes(value: Any, open_objects: bool) -> Mapping[str, Any]:
    if inspect.isclass(value) or inspect.isroutine(value) or inspect.ismodule(value):
        return {}
    if (fields := getattr(type(value), "model_fields", None)) is not None:  # pydantic
        hidden = {name for name, field in fields.items() if field.exclude or not field.repr}
        return {name: item for name, item in value if name not in hidden}
    if dataclasses.is_dataclass(value):
        return {one.name: getattr(value, one.name) for one in dataclasses.fields(value) if one.repr}
    is_open = open_objects and type(value).__module__ not in ("uuid", "pathlib")
    return getattr(value, "__dict__", {}) if is_open else {}


def _key(key: Any) -> str:
    return key if isinstance(key, str) else json.dumps(key, ensure_ascii=False)
