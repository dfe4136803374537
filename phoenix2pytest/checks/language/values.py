"""The numbers, dates and times in a text, in a form that can be compared."""

import math
from collections import defaultdict
from typing import NamedTuple

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.dates import Kind, date_readings, find_dates_and_times
from phoenix2pytest.checks.language.numbers import find_numbers
from phoenix2pytest.checks.language.units import CURRENCY, MEASURES, Details, dimension_of, unit_at
from phoenix2pytest.checks.language.unspaced import find_unspaced
from phoenix2pytest.checks.language.words import UNSPACED, Excerpt, cached_by_text, fold


class Value(NamedTuple):
    kind: Kind
    start: int
    end: int
    text: str
    readings: tuple[float, ...]
    """A date reads as YYYYMMDD, with zeros for a missing year or day, and a time as minutes."""
    unit: str = ""
    """"$" for any money, "%", or the stem of the word that a number counts."""
    details: Details = frozenset()
    is_count: bool = False
    """Whether the unit is what is counted, as in "300 tablets", and not just the next word."""
    unit_length: int = 0

    @property
    def number(self) -> float:
        return self.readings[0]

    @property
    def dimension(self) -> str:
        return dimension_of(self.unit)

    @property
    def span(self) -> Excerpt:
        return Excerpt(self.text, self.start, self.end)

    @property
    def unit_end(self) -> int:
        return self.end + self.unit_length

    def is_like(self, other: "Value") -> bool:
        """Whether the two measure the same sort of thing. What one leaves unsaid is no clash."""
        if self.unit in MEASURES and other.unit in MEASURES:
            return self.dimension == other.dimension or _are_pounds(self, other)
        is_measured = self.unit in MEASURES or other.unit in MEASURES
        is_counted = any(v.is_count and v.unit not in MEASURES for v in (self, other))
        return self.kind == other.kind and not (is_measured and is_counted)

    def equals(self, other: "Value", tolerance: float = 0) -> bool:
        """`tolerance` is in the unit of `other`."""
        theirs = dict(other.details)
        if not self.is_like(other) or any(theirs.get(k, said) != said for k, said in self.details):
            return False
        if self.kind == "date":
            pairs = ((a, b) for a in self.readings for b in other.readings)
            return any(a == b or (min(a, b) < 1e4 and a % 1e4 == b % 1e4) for a, b in pairs)
        return any(
            math.isclose(a, b, rel_tol=1e-12, abs_tol=tolerance)
            for a in _in_the_unit_of(self, other)
            for b in other.readings
        )

    def states(self, other: "Value", tolerance: float = 0) -> bool:
        """It equals the other, or is a date in that year or month. A year states no date."""
        if self.kind == "date" and other.kind == "number":
            is_bare = other.unit not in MEASURES or other.unit in "年년"
            return is_bare and self.number // 1e4 == other.number > 0
        if self.kind == other.kind == "date" and not other.number % 100:
            return any(date // 100 == other.number // 100 for date in self.readings)
        return self.equals(other, tolerance)


def _are_pounds(*pair: Value) -> bool:
    """ "20 pounds" may be a weight or £20."""
    return any(v.unit == "pound" for v in pair) and any(
        ("currency", "pound") in v.details for v in pair
    )


def _in_the_unit_of(value: Value, other: Value) -> list[float]:
    ours, theirs = MEASURES.get(value.unit), MEASURES.get(other.unit)
    if ours and theirs and ours.dimension == theirs.dimension:
        if ours != theirs and ("days", "business") in value.details | other.details:
            return list(value.readings) if ours.size == theirs.size else []
        return [(a - ours.zero) * ours.size / theirs.size + theirs.zero for a in value.readings]
    # A bare share may stand for a percentage: 0.75 for 75%, or for 75 cents.
    if value.unit in ("%", "cent") and abs(other.number) < 1:
        return [*value.readings, value.number / 100]
    if other.unit == "%" and abs(value.number) < 1:
        return [*value.readings, value.number * 100]
    return list(value.readings)


_LIST_NUMBER = Cue(r"(?m:^)[ \t#*]*+(?:step )?\d\d?[.):](?=[ *]+\S)", r"\bstep \d\d?\b")
_JOINS_A_SMALLER_UNIT = Cue(r",? ?(?:and )?")
_IS_UNSPACED = Cue(rf"(?!\d)[{UNSPACED}]")
_PAUSE_BETWEEN_DIGITS = Cue(r"(?<=[0-9])，")
_IS_ENGLISH = Cue.words("the|is|are|it|you|of|and|about")
_ZONE = Cue(r"\.? \(?(?:([ecmp])[sd]?t|(utc|gmt)|(ces?t|bst|ist|jst))\b(?![+-]\d)")
_MILLIONS = {"m": 1e6, "b": 1e9}
_BEFORE_A_VALUE = Cue(rf"\s*(?:{CURRENCY} ?){{0,2}}")
_AFTER_A_VALUE = Cue(r"\S*(?: (?:(?:per|an?) )?[^\s/]+)?\s*")
_IS_A_PRONOUN = Cue(
    r"\b(?:the|this|that|which|no|any|each|every|new|same|right|wrong|other|old|last|first) one\b",
    r"\ba \w+ one\b|\bone(?: of |-)",
)
_DAY_AND_MONTH = Cue(r"(?!24/7)(\d\d?)/(\d\d?)(?!\d| off?\b)")
_BEFORE_A_DATE = Cue(r"\b(?:on|due|until|\w+day),? \Z")


@cached_by_text
def values(text: str) -> tuple[Value, ...]:
    """Every value in the text, in order. The numbers of list items are none."""
    folded = _masked(fold(text), [m.span() for m in _PAUSE_BETWEEN_DIGITS.finditer(text)], "\1")
    found, rest = _unspaced(text, folded)
    found += [
        Value(kind, start, end, text[start:end], readings, details=_zone(folded, end))
        for kind, start, end, readings in find_dates_and_times(rest)
    ]
    taken = [(value.start, value.end) for value in found]
    markers = [marker.span() for marker in _LIST_NUMBER.finditer(folded)]
    if len(markers) > 1 or "step " in folded:  # "62. You forgot two" is no list.
        taken += markers
    is_english = bool(_IS_ENGLISH.search(folded))  # where 1.250 is not 1250
    found += [
        _number(text, folded, start, end, readings[:1] if is_english else readings)
        for start, end, readings in find_numbers(_masked(rest, taken))
        if folded[start:end] != "one" or not _IS_A_PRONOUN.search(folded, start - 16, end + 4)
        if text[start:end].lower() != "très"  # which folds to the Spanish for three
    ]
    return tuple(_joined(text, sorted(found, key=lambda value: value.start)))


def values_like(text: str, wanted: Value) -> list[Value]:
    """The values, read for one that is looked for: 3/20 is a fraction unless a date is."""
    is_a_date = wanted.kind == "date" and wanted.number
    return [_as_a_date(text, value) if is_a_date else value for value in values(text)]


def _as_a_date(text: str, value: Value) -> Value:
    found = _DAY_AND_MONTH.match(text, value.start, value.end + 5)
    is_a_share = value.unit and not _BEFORE_A_DATE.search_before(fold(text), value.start, 12)
    if not found or value.kind != "number" or is_a_share:
        return value
    first, second = map(int, found.groups())
    readings = date_readings(0, (first, second), (second, first))
    return Value("date", value.start, value.end, value.text, readings) if readings else value


def has_value(text: str, value: Value) -> bool:
    """Whether a value in the text states this one, found without trying them all."""
    index = _index(text)
    return any(other.states(value) for key in _keys(value) for other in index.get(key, ()))


@cached_by_text
def _index(text: str) -> dict[float, list[Value]]:
    distinct = {(value.kind, *value[4:]): value for value in values(text)}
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
    elif measure := MEASURES.get(value.unit):
        size = 0.01 if value.unit == "%" else measure.size
        keys += [(number - measure.zero) * size for number in value.readings]
    return {float(f"{round(key, 9):.9g}") for key in keys}


def as_value(expected: str | float) -> Value | None:
    """The value that an expected answer spells, if it is one: 68, "14 days", "2024-03-05"."""
    if not isinstance(expected, str):
        return Value("number", 0, 0, f"{expected:.12g}", (float(expected),))
    found = values(expected)
    if len(found) != 1:
        return None
    before, after = fold(expected[: found[0].start]), fold(expected[found[0].unit_end :])
    is_alone = _BEFORE_A_VALUE.fullmatch(before) and _AFTER_A_VALUE.fullmatch(after)
    is_a_code = not found[0].unit_length and (after[:1].isalpha() or "@" in after)  # 5G, 1Z99
    return found[0]._replace(text=expected) if is_alone and not is_a_code else None


def _masked(text: str, spans: list[tuple[int, int]], mask: str = "\0") -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = mask * (end - start)
    return "".join(characters)


def _unspaced(text: str, folded: str) -> tuple[list[Value], str]:
    """The values that need those scripts, and the text without either, so words have edges."""
    if text.isascii() or not _IS_UNSPACED.search(folded):
        return [], folded
    found, rest = [], list(folded)
    for kind, start, end, readings in find_unspaced(folded):
        if "\0" not in rest[start:end]:
            rest[start:end] = "\0" * (end - start)
            moment = Value(kind, start, end, text[start:end], readings)
            is_number = kind == "number"
            found.append(_number(text, folded, start, end, readings) if is_number else moment)
    return found, _IS_UNSPACED.sub("\1", "".join(rest))


def _zone(folded: str, end: int) -> Details:
    zone = _ZONE.match(folded, end)
    return frozenset({("zone", zone[1] or zone[3] or "utc")} if zone else ())


def _number(text: str, folded: str, start: int, end: int, readings: tuple[float, ...]) -> Value:
    unit = unit_at(folded, start, end)
    scale = None if folded[end + 1 : end + 2].isalnum() else _MILLIONS.get(folded[end : end + 1])
    if scale and (unit.name == "$" or text[end].isupper()):  # "$5m" and "5M", where "5m" is metres
        return _number(text, folded, start, end + 1, tuple(each * scale for each in readings))
    is_count = unit.is_plural or (readings == (1,) and unit.name.isascii() and unit.name.isalpha())
    said = (unit.name, unit.details, is_count, unit.end - end)
    return Value("number", start, end, text[start:end], readings, *said)


def _joined(text: str, found: list[Value]) -> list[Value]:
    """ "2 hours and 30 minutes" is one value, in the smaller unit."""
    joined: list[Value] = []
    for value in found:
        last = joined[-1] if joined else None
        if last and _JOINS_A_SMALLER_UNIT.fullmatch(text, last.unit_end, value.start):
            part = value._replace(unit="minut") if (last.unit, value.unit) == ("h", "m") else value
            large, small = MEASURES.get(last.unit), MEASURES.get(part.unit)
            is_alike = large and small and large.dimension == small.dimension
            if large and small and is_alike and small.size <= part.number * small.size < large.size:
                total = round(last.number * large.size / small.size + part.number, 9)
                whole = text[last.start : part.end]
                if last.unit == "$":  # nobody counts 340.55 in cents
                    part, total = part._replace(unit="$", details=last.details), total / 100
                joined[-1] = part._replace(start=last.start, text=whole, readings=(total,))
                continue
        joined.append(value)
    return joined
