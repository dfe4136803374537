"""The only ways in which text from a trace or a model enters Python source."""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence

# Room for two levels of indentation and the quotes within ruff's default 88 columns.
_STRING_WIDTH = 72
_DOCSTRING_WIDTH = 80
_PIECE = re.compile(
    rf"[^\n]{{0,{_STRING_WIDTH}}}(?:\n+|\Z)|[^\n]{{1,{_STRING_WIDTH}}} |[^\n]{{1,{_STRING_WIDTH}}}"
)


def literal(value: object) -> str:
    """Python source for JSON data. Anything else is refused, as its repr could be code."""
    if isinstance(value, str):
        pieces = argument(value)
        return pieces if "\n" not in pieces else f"({pieces})"
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{value} is not JSON data")
    if value is None or type(value) in (bool, int, float):
        return repr(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, Sequence):
        return "[" + ", ".join(map(literal, value)) + "]"
    raise ValueError(f"{type(value).__name__} is not JSON data")


def argument(value: object) -> str:
    """Like `literal`, within a call's brackets. A long string takes several lines."""
    if not isinstance(value, str):
        return literal(value)
    pieces = _PIECE.findall(value) if len(value) > _STRING_WIDTH else []
    return "\n".join(repr(piece) for piece in pieces if piece) or str.__repr__(value)


def docstring(paragraphs: Sequence[str]) -> str:
    """A function's docstring. Links stay on one line, so that they can be clicked."""
    lines: list[str] = []
    for paragraph in filter(None, paragraphs):
        lines += [""] if lines else []
        for line in paragraph.split("\n"):
            lines += textwrap.wrap(
                _escaped(line), _DOCSTRING_WIDTH, break_long_words=False, break_on_hyphens=False
            )
    text = "\n".join(f"    {line}" if line else "" for line in lines).lstrip()
    one_line = len(lines) == 1 and not text.endswith('"') and len(text) <= _DOCSTRING_WIDTH - 2
    return f'"""{text}"""' if one_line else f'"""{text}\n    """'


def _escaped(text: str) -> str:
    text = " ".join(text.split()).replace("\\", "\\\\")
    if not text.isprintable():
        text = "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
    return text.replace('""', '"\\"').replace('""', '"\\"')
