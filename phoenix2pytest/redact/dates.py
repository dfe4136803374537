"""Reads whole dates as people write them, so that a birthday is known in each of its spellings."""

import re
from collections.abc import Iterator

from phoenix2pytest.redact.hits import lazy
from phoenix2pytest.redact.lexicon import months

_DAY = r"\d\d?(?:st|nd|rd|th|er|º|\.)?"
_MONTH = r"[^\W\d_]{3,12}\.?"
_YEAR = r"(?:(?:19|20)\d\d|'\d\d)"
_DATE = lazy(
    rf"""(?<![0-9A-Za-z])(?:
        (?:(?:19|20)\d\d|(?:昭和|平成|令和|民國)\d{{1,3}})
          \ ?[-/.年년]\ ?\d\d?\ ?[-/.月월]\ ?\d\d?[日일号]?
        | \d\d?(?P<mark>[-/.]|\.?\ )\d\d?(?P=mark)(?:19|20)\d\d
        | (?<!\d\.)\d\d?(?P<sign>[-/.])\d\d?(?P=sign)\d\d(?!\.\d)
        | {_DAY}[ /-]?(?:of\ |de\ )?(?P<month>{_MONTH}),?[ /-]?(?:del?\ )?{_YEAR}
        | (?P<first>{_MONTH})\ (?:the\ )?{_DAY},?\ {_YEAR}
    )(?!\d)""",
    re.VERBOSE,
)
TIME_OR_VERSION = lazy(
    r"(?:19|20)\d\d-?[01]\d-?[0-3]\dT[0-2]\d.*"
    r"|v?(?=(?:\d\d\.){0,2}\d\b)\d\d?\.\d\d?(?:\.\d{1,5}){1,2}(?:-\w[\w.]*)?"
)
_ANY_YEAR = lazy(r"19\d\d|20\d\d|['/.-]\d\d|年")


def find_dates(text: str, start: int = 0, end: int | None = None) -> Iterator[re.Match[str]]:
    end = len(text) if end is None else end
    for match in _DATE.finditer(text, start, end) if _ANY_YEAR.search(text, start, end) else ():
        name = match["month"] or match["first"]
        if not name or _month(name):
            yield match


def day_of(value: str) -> str | None:
    """What all spellings of a date share. Day and month are sorted, as 04/05 may be either."""
    match = next(find_dates(value), None)
    if not match:
        return None
    parts = re.findall(r"\d+", match[0])
    year = parts.pop(0 if len(parts[0]) == 4 or "年" in match[0] else -1)
    name = match["month"] or match["first"]
    numbers = [*map(int, parts), *([_month(name)] if name else [])]
    return f"{year[-2:]} {sorted(numbers)}"


def _month(name: str) -> int:
    name, known = name.lower().rstrip("."), months()
    if name in known or not name.endswith(("a", "я", "а", "go")):
        return known.get(name, 0)
    # Slavic languages decline a month's name.
    return next((number for month, number in known.items() if month[:3] == name[:3]), 0)
