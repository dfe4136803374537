"""Small helpers for the loosely typed values that spans and files hold."""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pydantic_core import from_json

from phoenix2pytest.conversation.texts import words
from phoenix2pytest.syntax import parse

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_OPENS_A_STRUCTURE = re.compile(r"\s*([{\[]|[A-Z]\w+\(\s*\w+=)")
# An escaped backslash and a whole pair are matched to skip them.
_HALF = re.compile(r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))")
# Reprs hold things like <Role.USER: 'user'> that are not Python. Strings are matched to skip them.
_STRING_OR_OPAQUE = re.compile(r"""('(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+")|<[^<>]*+>""")
_ENUM_VALUE = re.compile(r"<[\w.]+: ('\w+')>")
_LONGEST_REPR = 1_000_000


@lru_cache(maxsize=4096)
def plain_name(text: str) -> str:
    """One spelling for `Format break`, `format-break` and `formatBreak`."""
    return "_".join(words(_HUMP.sub(" ", text))) or text.strip()


def without_halves(source: str) -> str:
    """JSON or a repr with U+FFFD for each half of a character, as a logger that cuts leaves."""
    return _HALF.sub(lambda escape: r"\ufffd" if escape[1] else escape[0], source)


def unquoted(value: Any) -> Any:
    """The text in a JSON string, else the value."""
    if isinstance(value, str) and value.startswith('"'):
        with suppress(ValueError):
            return json.loads(without_halves(value))
    return value


def structured(value: Any) -> Any:
    """The list or object that a string spells as JSON or as a Python repr, else the value."""
    if not isinstance(value, str) or not _OPENS_A_STRUCTURE.match(value):
        return value
    source = without_halves(value)
    try:
        return from_json(source)
    except (ValueError, TypeError):
        # JSON that was cut short is no repr, and parsing is slow for long text.
        if len(value) > _LONGEST_REPR or value.rstrip()[-1] not in "])}":
            return value
    source = _STRING_OR_OPAQUE.sub(_as_python, source.strip())
    try:
        with warnings.catch_warnings(action="ignore"):
            return _literal(parse(source, mode="eval").body)
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        return value


def _as_python(token: re.Match[str]) -> str:
    member = _ENUM_VALUE.fullmatch(token[0])
    return token[1] or (member[1] if member else "None")


def _literal(node: ast.expr | None) -> Any:
    """Like `ast.literal_eval`, but `Answer(text="Hi")` reads as {"text": "Hi"}."""
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.Name(id="nan"):
            return None
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return list(map(_literal, items))
        case ast.Dict(keys=keys, values=values):
            return {str(_literal(k)): _literal(v) for k, v in zip(keys, values, strict=True)}
        case ast.Call(keywords=keywords):
            return {str(keyword.arg).lstrip("_"): _literal(keyword.value) for keyword in keywords}
    raise ValueError("not a literal")


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def as_dict(value: Any) -> dict[str, Any]:
    value = structured(value)
    return value if isinstance(value, dict) else {}


def first(mapping: Mapping[str, Any], *keys: str) -> Any:
    """The value of the first key that has one."""
    for key in keys:
        if key in mapping and mapping[key] not in (None, "", [], {}):
            return mapping[key]
    return None


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def fields(value: Any, skipping: tuple[str, ...] = ()) -> list[tuple[str, Any]]:
    """Every value inside `value` with the key that it stands under, outermost first."""
    found = [("", value)]
    for key, item in found:  # grows as it is walked
        if isinstance(item, dict):
            children = ((plain_name(inner), child) for inner, child in item.items())
            found.extend(child for child in children if child[0] not in skipping)
        elif isinstance(item, list):
            found.extend((key, child) for child in item)
    return found
