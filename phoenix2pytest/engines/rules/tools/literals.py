"""The values in a text that could be a tool's argument."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from phoenix2pytest import syntax
from phoenix2pytest.checks.language.values import Value, values
from phoenix2pytest.checks.language.words import FUNCTION_WORDS, fold, occurrences
from phoenix2pytest.engines.rules.reading.note import quotations

_TOKEN = r"[\w/#@~+][\w@./:+#-]*\w|\w"
_CAPITALISED = r"[^\W\d_a-z][^\W\d_]+"
_LONG_NAME = rf"\b{_CAPITALISED}(?:(?: | de |, (?=[A-Z]{{2}}\b)){_CAPITALISED})+\b(?!')"
_SHAPES = {
    "date": r"\d{4}-\d\d-\d\d",
    "datetime": r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d\S*",
    "time": r"\d\d?:\d\d(?::\d\d)?",
    "email": r"\S+@\S+",
    "digits": r"\+?[\d.,]+",
    "path": r"\S*/\S+|\S+\.[a-z]{2,4}",
    "id": r"\S*\d\S*",
    "code": r"[A-Z]{2,5}",
    "name": rf"{_CAPITALISED}(?:,? {_CAPITALISED}){{0,3}}",
    "word": r"\S+",
}
IDENTIFIERS = ("id", "digits", "email", "path")
"""The shapes of strings that there is only one way to write."""
PROSE = ("word", "text")
_TYPES = {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
_MOST_BRACKETS = 20


class Literal(NamedTuple):
    value: Any
    start: int
    end: int
    is_marked: bool = False
    """Quotation marks or brackets set it off from the prose."""
    figure: Value | None = None

    def overlaps(self, other: "Literal") -> bool:
        return self.start < other.end and other.start < self.end


def shape(value: Any) -> str:
    """A value's JSON type or, for a string, what it looks like."""
    if not isinstance(value, str):
        return _TYPES.get(type(value), "")
    return next((name for name, form in _SHAPES.items() if re.fullmatch(form, value[:200])), "text")


def occurs_in(value: Any, text: str) -> bool:
    if isinstance(value, list):
        return bool(value) and all(occurs_in(item, text) for item in value)
    if shape(value) == "number":
        return any(figure.number == value for figure in values(text))
    if (kind := shape(value)) in ("date", "time") and values(value):
        return any(f.kind == kind and f.equals(values(value)[0]) for f in values(text))
    return isinstance(value, str | bool) and any(occurrences(text, str(value)))


@lru_cache(maxsize=16)
def literals(text: str) -> list[Literal]:
    """In no order. "12" is given both as a number and as a string."""
    wholes = [*_structures(text), *_phrases(text)]
    # An object in a note is mostly a call's arguments, so its insides count on their own.
    closed = [
        whole for whole in wholes if isinstance(whole.value, str) or _is_flat_list(whole.value)
    ]
    parts = [word for word in _words(text) if not any(map(word.overlaps, closed))]
    for figure in values(text):
        number = int(figure.number) if figure.number % 1 == 0 else figure.number
        literal = Literal(number, figure.start, figure.end, figure=figure)
        if not any(literal.overlaps(whole) and shape(whole.value) != "digits" for whole in closed):
            parts.append(literal)
    return wholes + parts


def opens_sentence(text: str, literal: Literal) -> bool:
    """Its capital says nothing about its being a name."""
    is_word = shape(literal.value) == "name" and " " not in literal.value and not literal.is_marked
    return is_word and text[: literal.start].rstrip(" ")[-1:] in ("", ".", "!", "?", "\n")


def _is_flat_list(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict) for item in value)


def _words(text: str) -> Iterator[Literal]:
    for token in re.finditer(_TOKEN, text):
        word = fold(token[0])
        if word in ("true", "false"):
            yield Literal(word == "true", *token.span())
        elif word not in FUNCTION_WORDS or (token[0].isupper() and len(word) > 1):
            yield Literal(token[0], *token.span())


def _phrases(text: str) -> Iterator[Literal]:
    quotes = [
        Literal(quote.text.strip(), quote.start - 1, quote.end + 1, is_marked=True)
        for quote in quotations(text)
        if not (text[quote.end] == "`" and "=" in quote.text)  # `city=Oslo` is no single value.
    ]
    yield from quotes
    for name in re.finditer(_LONG_NAME, text):
        first = name[0].partition(" ")[0]
        start = name.start() + (len(first) + 1 if fold(first) in FUNCTION_WORDS else 0)
        literal = Literal(text[start : name.end()], start, name.end())
        if not any(map(literal.overlaps, quotes)):
            yield literal


def _structures(text: str) -> Iterator[Literal]:
    """Lists and objects, written as JSON or as Python."""
    for opening in islice(re.finditer(r"[\[{]", text), _MOST_BRACKETS):
        for closing in islice(re.compile(r"[\]}]").finditer(text, opening.end()), _MOST_BRACKETS):
            if (value := _parsed(text[opening.start() : closing.end()])) is not None:
                yield Literal(value, opening.start(), closing.end(), is_marked=True)
                break


def _parsed(source: str) -> Any:
    try:
        if '"' not in source:
            with warnings.catch_warnings(action="ignore"):
                source = json.dumps(ast.literal_eval(syntax.parse(source, mode="eval")))
        return json.loads(source)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
