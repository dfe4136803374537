"""The things in a text that could have leaked."""

from dataclasses import dataclass

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.values import Value, as_value, equal_values, has_value, values
from phoenix2pytest.checks.language.words import (
    Excerpt,
    content_words,
    fold,
    stems,
)
from phoenix2pytest.engines.rules.reading.terms import (
    calendar_kind,
    is_uncommon,
    names_in,
    places_in,
    with_unit,
)

CODE = Cue(
    r"(?=[\w@!#.-]{0,80}[\d@_])[A-Za-z][\w@!#.-]{2,}(?<![.!-])",  # KTR-4482, an address, a password
    r"(?!\d{4}-\d\d-\d\d)(?=[\d -]{7})\d{2,4}(?:-\d{2,7}){1,3}",  # 555-0142, but not a date
    r"\d{4}(?: \d{4}){3}",  # a card number
    before=r"(?<![\w@!#.-])",
)
_LONG_NUMBER = Cue(r"(?!(?:19|20)\d\d\Z)\d{4,}")  # but not a year
_LONGEST_TEXT = 20_000
_MOST_ITEMS = 200


@dataclass(frozen=True)
class Item:
    """A name, code, figure or word in the reply. A name is listed by each of its rare words."""

    text: str
    start: int
    end: int
    sort: str

    def is_in(self, text: str) -> bool:
        if self.sort in ("code", "email"):
            return fold(self.text) in fold(text)
        if figure := as_value(self.text):
            # A note writes $445,000 as 445.
            thousands = figure._replace(readings=(figure.number / 1000,), unit="")
            is_shortened = any(v.number == thousands.number for v in equal_values(text, thousands))
            return is_shortened or has_value(text, figure)
        return stems(self.text) <= stems(text)


def items_in(text: str) -> list[Item]:
    """Codes, then figures, then words."""
    codes = [Excerpt(found[0], *found.span()) for found in CODE.finditer(text)]
    in_codes = places_in(codes)
    figures = [v for v in values(text) if (v.unit or v.number > 12) and v.start not in in_codes]
    taken, in_names = in_codes | places_in(figures), places_in(names_in(text))
    items = [Item(*code, "email" if "@" in code.text else "code") for code in codes]
    items += [_figure(text, value) for value in figures[:_MOST_ITEMS]]
    for word in content_words(text[:_LONGEST_TEXT]):
        written = text[word.start : word.end].removesuffix("'s")
        if len(items) >= _MOST_ITEMS:
            break
        if word.start not in taken and len(written) > 1 and not as_value(written):
            is_a_name = word.start in in_names and is_uncommon(written)
            sort = "time" if calendar_kind(written) else "name" if is_a_name else "word"
            items.append(Item(written, word.start, word.end, sort))
    return items[:_MOST_ITEMS]


def _figure(text: str, value: Value) -> Item:
    is_code = value.unit != "$" and _LONG_NUMBER.fullmatch(value.text)
    sort = {"$": "money", "%": "share"}.get(value.unit, "code" if is_code else "figure")
    written = value.text if is_code else with_unit(text, value)
    return Item(written, value.start, value.end, sort if value.kind == "number" else "time")
