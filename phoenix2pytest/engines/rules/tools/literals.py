"""The values in a text that could be a tool's argument."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from phoenix2pytest.checks.language.values import Value, values
from phoenix2pytest.checks.language.words import FUNCTION_WORDS, fold

_QUOTED = re.compile(
    r"""(?<!\w)(?:"([^"\n]+)"|'([^'\n]+)'|`([^`\n]+)`|[“„]([^”“\n]+)[”“]|« ?([^»\n]+?) ?»)(?!\w)"""
)
_TOKEN = re.compile(r"[\w/#@~+][\w@./:+#-]*\w|\w")
_NAME = re.compile(
    r"\b[^\W\d_a-z][^\W\d_]+(?:(?: | de |, (?=[A-Z]{2}\b))[^\W\d_a-z][^\W\d_]+)*\b(?!')"
)
_SHAPES = {
    "date": r"\d{4}-\d\d-\d\d",
    "datetime": r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d\S*",
    "time": r"\d\d?:\d\d(?::\d\d)?",
    "email": r"\S+@\S+",
    "digits": r"\+?[\d.,]+",
    "path": r"\S*/\S+|\S+\.[a-z]{2,4}",
    "id": r"\S*\d\S*",
    "code": r"[A-Z]{2,5}",
    "name": r"[^\W\d_a-z][^\W\d_]*(?:,? [^\W\d_a-z][^\W\d_]*){0,3}",
    "word": r"\S+",
}


class Literal(NamedTuple):
    value: Any
    start: int
    end: int
    is_marked: bool = False
    """Quotation marks or brackets set it off from the prose."""
    figure: Value | None = None


def shape(value: Any) -> str:
    if isinstance(value, str):
        return next(
            (name for name, form in _SHAPES.items() if re.fullmatch(form, value[:200])), "text"
        )
    return {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}.get(
        type(value), ""
    )


def literals(text: str) -> list[Literal]:
    """Overlapping readings are all given: "New York" is a name, and two words as well."""
    found = list(_structures(text))
    for quote in _QUOTED.finditer(text):
        found.append(Literal(quote[quote.lastindex or 0], *quote.span(), is_marked=True))
    wholes = [literal for literal in found if isinstance(literal.value, str | list)]
    for token in _TOKEN.finditer(text):
        word = fold(token[0])
        if word in ("true", "false"):
            found.append(Literal(word == "true", *token.span()))
        elif word not in FUNCTION_WORDS or (token[0].isupper() and len(word) > 1):
            found.append(Literal(token[0], *token.span()))
    for name in _NAME.finditer(text):
        first, _, rest = name[0].partition(" ")
        start = name.start() + (len(first) + 1 if fold(first) in FUNCTION_WORDS else 0)
        if rest:
            found.append(Literal(text[start : name.end()], start, name.end()))
            wholes.append(found[-1])
    for figure in values(text):
        number = int(figure.number) if figure.number % 1 == 0 else figure.number
        found.append(Literal(number, figure.start, figure.end, figure=figure))
    return [
        literal
        for literal in found
        if not any(
            _is_inside(literal, whole)
            for whole in wholes
            if not literal.figure
            or not isinstance(whole.value, str)
            or shape(whole.value) == "text"
        )
    ]


def _is_inside(part: Literal, whole: Literal) -> bool:
    return (
        whole.start <= part.start
        and part.end <= whole.end
        and whole.end - whole.start > part.end - part.start
        and "=" not in str(whole.value)
    )


def _structures(text: str) -> Iterator[Literal]:
    """Lists and objects, written as JSON or as Python."""
    for opening in list(re.finditer(r"[\[{]", text))[:20]:
        for closing in list(re.finditer(r"[\]}]", text[opening.start() :]))[:20]:
            source = text[opening.start() :][: closing.end()]
            try:
                with warnings.catch_warnings(action="ignore"):
                    value = json.loads(
                        source if '"' in source else json.dumps(ast.literal_eval(source))
                    )
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
            yield Literal(value, opening.start(), opening.start() + len(source), is_marked=True)
            break
