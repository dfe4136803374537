"""The numbers, dates and times in a text, in a form that can be compared."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from phoenix2pytest.checks.language.numbers import find_numbers
from phoenix2pytest.checks.language.words import FUNCTION_WORDS, fold, stem

Kind = Literal["number", "date", "time"]


class Measure(NamedTuple):
    name: str
    dimension: str
    size: float


class Value(NamedTuple):
    kind: Kind
    start: int
    end: int
    text: str
    readings: tuple[float, ...]
    """A date reads as YYYYMMDD, with zeros for a missing year, and a time as minutes."""
    unit: str = ""
    """"$" for any money, "%", or the stem of the word that a number counts."""

    @property
    def number(self) -> float:
        return self.readings[0]

    @property
    def dimension(self) -> str:
        return dimension_of(self.unit)

    def equals(self, other: "Value", tolerance: float = 0) -> bool:
        if self.kind != other.kind:
            return _is_year_of(self, other) or _is_year_of(other, self)
        pairs = [(ours, theirs) for ours in self.readings for theirs in other.readings]
        if self.kind == "date":
            return any(a == b or (min(a, b) < 1e4 and a % 1e4 == b % 1e4) for a, b in pairs)
        ours, theirs = MEASURES.get(self.unit), MEASURES.get(other.unit)
        if ours and theirs and ours.dimension == theirs.dimension:
            pairs = [(a * ours.size / theirs.size, b) for a, b in pairs]
        elif (self.unit == "%") != (other.unit == "%") and "$" not in (self.unit, other.unit):
            pairs += [
                (a / 100, b) if self.unit == "%" else (a, b / 100)
                for a, b in pairs
                if min(a, b) < 1
            ]
        return any(math.isclose(a, b, rel_tol=1e-9, abs_tol=tolerance + 1e-9) for a, b in pairs)


def dimension_of(unit: str) -> str:
    """What a unit measures: "time" for both days and hours. Any other is its own dimension."""
    return MEASURES[unit].dimension if unit in MEASURES else unit


def _is_year_of(year: Value, date: Value) -> bool:
    return (year.kind, date.kind) == ("number", "date") and date.number // 1e4 == year.number > 0


# Units that convert into one another. The first spelling is the one that tests use.
_SIZES = {
    "time": {
        "seconds sec": 1,
        "minutes min minuten minutos": 60,
        "hours hr hrs h stunden heures horas": 3600,
        "days tage tagen jours dias": 86400,
        "weeks wochen semaines semanas": 604800,
    },
    "money": {"cents cent c": 0.01, "$": 1},
    "calendar": {"months monate monaten mois meses": 1, "years yrs jahre jahren ans anos": 12},
    "length": {"mm": 0.001, "cm": 0.01, "metres meter m": 1, "km kilometre kilometer": 1000},
    "mass": {"mcg": 1e-6, "mg milligram": 0.001, "g gram": 1, "kg kilo kilogram": 1000},
    "volume": {"ml millilitre milliliter": 1, "litres liter l": 1000},
}
MEASURES = {
    stem(name): Measure(names.split()[0], dimension, size)
    for dimension, sizes in _SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
}
_MONEY_WORDS = frozenset(map(stem, ("dollar", "euro", "usd", "eur", "gbp", "chf", "buck", "yen")))
UNIT_STEMS = _MONEY_WORDS | frozenset(MEASURES) | {"percent"}
_UNIT = re.compile(
    r"[*_]*[ -]?(?:(?:business|working|calendar|full|more|extra|degrees?) |°)?([%$€£¥₹]|[^\W\d_]+)"
)

# The first letters of each month in English, Spanish, French, German, Italian and Portuguese.
_MONTHS = (
    "jan(?:uary|uar|vier|eiro)?|enero|gennaio",
    "feb(?:ruary|ruar|rero|braio)?|fevrier|fevereiro",
    "mar(?:ch|zo|s|z|co)?",
    "apr(?:il|ile)?|abril|avril",
    "may|mayo|mai|maggio|maio",
    "june?|junio?|juin|giugno|junho",
    "july?|julio?|juillet|luglio|julho",
    "aug(?:ust)?|agosto|aout",
    "sep(?:t|tember|tiembre|tembre)?|settembre|setembro",
    "oct(?:ober|ubre|obre)?|oktober|ottobre|outubro",
    "nov(?:ember|iembre|embre|embro)?",
    "dec(?:ember|embre)?|diciembre|dezember|dicembre|dezembro",
)
_MONTH = "|".join(_MONTHS)
_MONTH_NUMBER = re.compile("|".join(f"({names})" for names in _MONTHS))
_DATE_OR_TIME = re.compile(
    rf"""\b(?:(?=\d)(?:
      (?P<y1>\d{{4}})[-/](?P<m1>\d\d?)[-/](?P<d1>\d\d?)(?!\d)
    | (?P<first>\d\d?)(?P<mark>[./-])(?P<second>\d\d?)(?P=mark)(?P<y2>\d{{4}})\b
    | (?P<d3>\d\d?)(?:st|nd|rd|th|er|\.)?\ (?:of\ |de\ )?(?P<m3>{_MONTH})\b
      (?:\.?,?\ (?:de\ )?(?P<y3>\d{{4}})\b)?
    | (?<![\d.:])(?P<h5>\d\d?)(?:[:.](?P<n5>[0-5]\d))?\ ?(?P<half>[ap])\.?m\b
    | (?<![\d.:])(?P<h6>[01]?\d|2[0-4])[:h](?P<n6>[0-5]\d)(?::[0-5]\d)?\b
    | (?P<h7>[01]?\d|2[0-4])\ (?:o'clock|uhr)\b )
    | (?=[adfjmnos])(?:
      (?P<m4>{_MONTH})\.?\ (?:the\ )?(?P<d4>\d\d?)(?:st|nd|rd|th)?\b(?![:.]\d)(?:,?\ (?P<y4>\d{{4}})\b)?
    | (?P<named>noon|midday|midnight)\b ))""",
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"(?m)^[ \t#*]*(?:step )?\d\d?[.):](?=[ *]+\S)|\bstep \d\d?\b")
_HOURS_AND_MINUTES = re.compile(r" ?(?:h|hrs?|hours?),? (?:and )?")
_BARE_ONE = re.compile(
    r"(?:the|this|that|which|no|any|each|every|new|same|right|wrong|other|old|last|first|a \w+) one\Z"
)


@lru_cache(maxsize=256)
def values(text: str) -> tuple[Value, ...]:
    """Every value in the text, in order. The numbers of list items are none."""
    folded = fold(text)
    found = list(_dates_and_times(text, folded))
    # "62. You forgot two" is no list.
    is_list = len(_LIST_NUMBER.findall(folded)) > 1 or "step " in folded
    masked = list(_LIST_NUMBER.sub(lambda m: "\0" * len(m[0]), folded) if is_list else folded)
    for value in found:
        masked[value.start : value.end] = "\0" * (value.end - value.start)
    found += _numbers(text, "".join(masked))
    return tuple(sorted(found, key=lambda value: value.start))


def as_value(expected: str | float) -> Value | None:
    """The value that an expected answer spells, if it is one: 68, "14 days", "2024-03-05"."""
    if not isinstance(expected, str):
        return Value("number", 0, 0, f"{expected:.12g}", (float(expected),))
    found = values(expected)
    if len(found) != 1:
        return None
    before, after = expected[: found[0].start], expected[found[0].end :]
    is_alone = not before.strip(" $€£¥₹") and len(after.split()) <= 1
    return found[0]._replace(text=expected) if is_alone else None


def _dates_and_times(text: str, folded: str) -> Iterator[Value]:
    for match in _DATE_OR_TIME.finditer(folded):
        is_time = match["h5"] or match["h6"] or match["h7"] or match["named"]
        if readings := _time_readings(match) if is_time else _date_readings(match):
            start, end = match.span()
            yield Value("time" if is_time else "date", start, end, text[start:end], readings)


def _date_readings(match: re.Match[str]) -> tuple[float, ...]:
    year = int(match["y1"] or match["y2"] or match["y3"] or match["y4"] or 0)
    if match["first"]:
        first, second = int(match["first"]), int(match["second"])
        candidates = [(second, first)] + ([] if match["mark"] == "." else [(first, second)])
    else:
        named = _MONTH_NUMBER.fullmatch(match["m3"] or match["m4"] or "")
        month = named.lastindex if named and named.lastindex else int(match["m1"])
        candidates = [(month, int(match["d1"] or match["d3"] or match["d4"]))]
    return tuple(year * 1e4 + m * 100 + d for m, d in candidates if 0 < m <= 12 and 0 < d <= 31)


def _time_readings(match: re.Match[str]) -> tuple[float, ...]:
    if match["named"]:
        return (0 if match["named"] == "midnight" else 720,)
    written = match["h5"] or match["h6"] or match["h7"]
    hour, minutes = int(written), int(match["n5"] or match["n6"] or 0)
    if match["half"]:
        return ((hour % 12 + 12 * (match["half"] == "p")) * 60 + minutes,)
    may_be_afternoon = len(written) == 1 or hour in (10, 11)
    return tuple(h * 60 + minutes for h in [hour % 24] + [hour + 12] * may_be_afternoon)


def _numbers(text: str, folded: str) -> list[Value]:
    found: list[Value] = []
    for start, end, readings in find_numbers(folded):
        value = Value("number", start, end, text[start:end], readings, _unit(folded, start, end))
        if folded[start:end] == "one" and (
            folded.startswith((" of ", "-"), end)
            or _BARE_ONE.search(folded, max(start - 16, 0), end)
        ):
            continue
        last = found[-1] if found else None
        if (
            last
            and value.unit in ("minut", "min")
            and _HOURS_AND_MINUTES.fullmatch(folded, last.end, start)
        ):
            minutes = last.number * 60 + value.number
            found[-1] = Value(
                "number", last.start, end, text[last.start : end], (minutes,), "minut"
            )
        else:
            found.append(value)
    return found


def _unit(folded: str, start: int, end: int) -> str:
    if (
        folded[max(start - 4, 0) : start + 2]
        .strip("-.0123456789 ")
        .endswith(("$", "€", "£", "¥", "₹", "usd", "eur", "gbp"))
    ):
        return "$"
    match = _UNIT.match(folded, end)
    word = match[1] if match else ""
    if word in ("%", "percent"):
        return "%"
    if word and (word in "$€£¥₹" or stem(word) in _MONEY_WORDS):
        return "$"
    return "" if word in FUNCTION_WORDS else stem(word)
