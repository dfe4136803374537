"""Small helpers for the loosely typed values that spans and files hold."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic_core import from_json

from phoenix2pytest.syntax import parse

Model = TypeVar("Model", bound=BaseModel)

_WORD = re.compile(r"[^\W_]+")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_OPENS_A_STRUCTURE = re.compile(r"\s*([{\[]|[A-Z]\w+\(\s*\w+=)")
# Reprs hold things like <Role.USER: 'user'> that are not Python. Strings are matched to skip them.
_STRING_OR_OPAQUE = re.compile(r"""('(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+")|<[^<>]*+>""")
_ENUM_VALUE = re.compile(r"<[\w.]+: ('\w+')>")
_OBJECT_REPR = re.compile(
    r"<[\w.<> ]{1,200} (object|at 0x).{0,200}>|[A-Z]\w+\(\s*\w+=.*\)|None|null", re.DOTALL
)
_FIELD_VALUE = r"""(?:['"\[{(<]|None\b|True\b|False\b|[A-Z]\w+\()"""
_FIELDS_REPR = re.compile(rf"[a-z_]{{2,}}={_FIELD_VALUE}[^\n]*? [a-z_]{{2,}}={_FIELD_VALUE}[^\n]*")
_LONGEST_REPR = 1_000_000


def plain_name(text: str) -> str:
    """One spelling for `Format break`, `format-break` and `formatBreak`."""
    return "_".join(words(_HUMP.sub(" ", text))) or text.strip()


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def contains(text: str, part: str) -> bool:
    """Whether `text` has the words of `part` in a row, whatever their case and punctuation."""
    wanted = _spaced(part)
    if not wanted.isascii():  # some scripts put no spaces between words
        wanted = wanted.strip()
    return bool(wanted.strip()) and wanted in _spaced(text)


@lru_cache(maxsize=256)
def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "


def structured(value: Any) -> Any:
    """The list or object that a string spells as JSON or as a Python repr, else the value."""
    if not isinstance(value, str) or not _OPENS_A_STRUCTURE.match(value):
        return value
    try:
        return from_json(value)
    except (ValueError, TypeError):
        # JSON that was cut short is no repr, and parsing is slow for long text.
        if len(value) > _LONGEST_REPR or value.rstrip()[-1] not in "])}":
            return value
    source = _STRING_OR_OPAQUE.sub(_as_python, value.strip())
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


def is_object_repr(text: str) -> bool:
    return bool(_OBJECT_REPR.fullmatch(text.strip()))


def is_fields_repr(text: str) -> bool:
    """What `str()` makes of a pydantic object: `content='Hi' id=None`."""
    return bool(_FIELDS_REPR.fullmatch(text))


def storable(model: Model) -> Model:
    """With U+FFFD for each half of a character, as a logger leaves when it cuts an emoji."""
    text = json.dumps(model.model_dump(), ensure_ascii=False, default=str)
    mended, halves = _SURROGATE.subn("\ufffd", text)
    return model.model_validate(json.loads(mended)) if halves else model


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


def flattened(value: Any, key: str) -> Iterator[tuple[str, Any]]:
    """Spell a value as OpenTelemetry's dotted attributes."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, item in value.items():
            yield from flattened(item, f"{key}.{name}" if key else name)
    elif value is not None:
        yield key, value
