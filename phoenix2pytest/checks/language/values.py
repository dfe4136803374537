"""The numbers, dates and times in a text, in a form that can be compared."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.dates import find_dates_and_times
from phoenix2pytest.checks.language.numbers import find_numbers
from phoenix2pytest.checks.language.words import FUNCTION_WORDS, Excerpt, cached_by_text, fold, stem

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

    @property
    def span(self) -> Excerpt:
        return Excerpt(self.text, self.start, self.end)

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
_SIZES: dict[str, dict[str, float]] = {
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
_CURRENCY_SIGNS = "$€£¥₹"
_BEFORE_MONEY = (*_CURRENCY_SIGNS, "usd", "eur", "gbp")
_UNIT = Cue(
    rf"([%{_CURRENCY_SIGNS}]|[^\W\d_]+)",
    before=r"[*_]*[ -]?(?:(?:business|working|calendar|full|more|extra|degrees?) |°)?",
)
_LIST_NUMBER = Cue(r"(?m:^)[ \t#*]*+(?:step )?\d\d?[.):](?=[ *]+\S)", r"\bstep \d\d?\b")
_HOURS_AND_MINUTES = Cue(r" ?(?:h|hrs?|hours?),? (?:and )?")
_BEFORE_THE_PRONOUN_ONE = Cue(
    "the|this|that|which|no|any|each|every",
    r"new|same|right|wrong|other|old|last|first|a \w+",
    after=r" one\Z",
)


@cached_by_text
def values(text: str) -> tuple[Value, ...]:
    """Every value in the text, in order. The numbers of list items are none."""
    folded = fold(text)
    moments = [
        Value(kind, start, end, text[start:end], readings)
        for kind, start, end, readings in find_dates_and_times(folded)
    ]
    taken = [(moment.start, moment.end) for moment in moments]
    markers = [marker.span() for marker in _LIST_NUMBER.finditer(folded)]
    if len(markers) > 1 or "step " in folded:  # "62. You forgot two" is no list.
        taken += markers
    found = moments + _numbers(text, _masked(folded, taken))
    return tuple(sorted(found, key=lambda value: value.start))


def equal_values(text: str, value: Value) -> Iterator[Value]:
    """The distinct values in a text that equal this one, found without trying them all."""
    index = _index(text)
    return (other for key in _keys(value) for other in index.get(key, ()) if value.equals(other))


def has_value(text: str, value: Value) -> bool:
    return any(equal_values(text, value))


@cached_by_text
def _index(text: str) -> dict[float, list[Value]]:
    distinct = {(value.kind, value.readings, value.unit): value for value in values(text)}
    index = defaultdict(list)
    for value in distinct.values():
        for key in _keys(value):
            index[key].append(value)
    return index


def _keys(value: Value) -> set[float]:
    """Equal values share one: the number as written or converted, or a date's day or year."""
    keys = list(value.readings)
    if value.kind == "date":
        keys += [part for date in value.readings for part in divmod(date, 1e4) if part]
    elif value.unit in MEASURES:
        keys += [number * MEASURES[value.unit].size for number in value.readings]
    elif value.unit == "%":
        keys += [number / 100 for number in value.readings]
    return {float(f"{round(key, 9):.9g}") for key in keys}


def as_value(expected: str | float) -> Value | None:
    """The value that an expected answer spells, if it is one: 68, "14 days", "2024-03-05"."""
    if not isinstance(expected, str):
        return Value("number", 0, 0, f"{expected:.12g}", (float(expected),))
    found = values(expected)
    if len(found) != 1:
        return None
    before, after = expected[: found[0].start], expected[found[0].end :]
    is_alone = not before.strip(f" {_CURRENCY_SIGNS}") and len(after.split()) <= 1
    return found[0]._replace(text=expected) if is_alone else None


def _masked(text: str, spans: list[tuple[int, int]]) -> str:
    if not spans:
        return text
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "\0" * (end - start)
    return "".join(characters)


def _numbers(text: str, folded: str) -> list[Value]:
    found: list[Value] = []
    for start, end, readings in find_numbers(folded):
        if folded[start:end] == "one" and _is_a_pronoun(folded, start, end):
            continue
        unit = _unit(folded, start, end)
        is_minutes = unit in ("minut", "min")
        if is_minutes and found and _HOURS_AND_MINUTES.fullmatch(folded, found[-1].end, start):
            hours = found.pop()
            start, readings, unit = hours.start, (hours.number * 60 + readings[0],), "minut"
        found.append(Value("number", start, end, text[start:end], readings, unit))
    return found


def _is_a_pronoun(folded: str, start: int, end: int) -> bool:
    """As in "one of them", "one-way" and "the old one"."""
    is_described = _BEFORE_THE_PRONOUN_ONE.search(folded, max(start - 16, 0), end)
    return bool(is_described) or folded.startswith((" of ", "-"), end)


def _unit(folded: str, start: int, end: int) -> str:
    # The sign may be part of the number: -$5.
    if folded[max(start - 4, 0) : start + 2].strip("-.0123456789 ").endswith(_BEFORE_MONEY):
        return "$"
    match = _UNIT.match(folded, end)
    word = match[1] if match else ""
    if word in ("%", "percent"):
        return "%"
    if word and (word in _CURRENCY_SIGNS or stem(word) in _MONEY_WORDS):
        return "$"
    return "" if word in FUNCTION_WORDS else stem(word)
