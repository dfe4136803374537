"""What a key says about the values below it, and whether a value looks the part."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from phoenix2pytest.redact.hits import Hit, Kind, lazy
from phoenix2pytest.redact.lexicon import is_a_surname, is_english
from phoenix2pytest.redact.logins import STATE
from phoenix2pytest.redact.name_reading import Trust, name_at
from phoenix2pytest.redact.stand_ins import STAND_IN
from phoenix2pytest.redact.words import listed, lists_in, lowered

PERSON = "contact"
PERSONAL_KEYS = ("email", "email_address", "emailAddress", "phone", "ssn", "dob", "date_of_birth")
"""Beside one of these, a plain `name` is that of a person."""

_WORD = lazy(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# Below a telling key, these describe the value without giving it away. Schemas consist of them.
_DESCRIPTIVE = lazy(
    r"type|kind|title|description|format|pattern|required|enum|\$ref|(min|max)(imum|Length|Items)"
    r"|country(_?[cC]ode)?|state|currency|brand"
)
_IN_OTHER_SCRIPTS = {
    "names.fields": Kind.NAME,
    "names.customers": Kind.NAME,
    "labels.address": Kind.ADDRESS,
    "labels.user": Kind.USER,
}
_PLACEHOLDER = lazy(
    r"\W*|\$?[<\[{]++[\w .-]*+[>\]}]++|%\w+%|\$[A-Z_]+|x+|your[ _-].*"
    r"|n/a|none|null|unknown|(__)?redacted(__)?"
    r"|str|string|text|int|integer|number|required|optional|true|false|password",
    re.IGNORECASE,
)
_SHAPES = {
    Kind.KEY: rf"(?s)(?!(?:{STATE})$)(?!\d{{1,7}}$).{{6}}",
    Kind.PHONE: r"(?:\D*+\d){5}",
    Kind.CARD: r"(?:\D*+\d){8}",
    **dict.fromkeys((Kind.IBAN, Kind.ID, Kind.BIRTH_DATE), r"\D*\d"),
    Kind.NAME: r"(?=\D*$|.*[^\W\deE])(?!(?:.*? ){10})(?:[^/]{1,100}|[A-Z' -]{2,}/[A-Z' -]{2,})$",
    Kind.ACCOUNT: r"(?!\d+\.\d\d?$|\d{4}-\d\d-\d\d$)(?=(?:\D*+\d){4})(?:[A-Z\d-]+ )*[\w./-]+$",
    Kind.USER: r"@?[\w.-]{3,40}$",
    Kind.CODE: r"\D{0,4}\d[\w -]{3,12}$",
}
_LOOSE_SHAPES = {Kind.NAME: r"[\u3040-\ud7af ]{2,6}$", Kind.ADDRESS: r"(?!\d+\.\d)\D*\d"}
_BESIDE_AN_EMAIL = lazy(r"(?<!\S)[^\s@]++(?: [^\s@]++(?!@))*+(?!@)")
_SURNAME_FIRST = lazy(r"((?:[^\W\d]|[' -]){2,40})(?:, ?|/)")  # Petrov, Alan or PETROV/ALAN
_A_LOGIN = lazy(r"(?:[a-z]{4,20}|[a-z]{1,20}[._][a-z]{1,20})_?\d{0,4}")


class Place(NamedTuple):
    """Where a value stands in nested data."""

    key: str = ""
    kind: Kind | None = None
    is_loose: bool = False
    """Under a key such as `customer`, whose value may be "Alan Petrov" or "Premium"."""
    is_exempt: bool = False


TOP = Place()


class TellingKeys:
    def __init__(self, extra: Iterable[str] = (), exempt: Iterable[str] = ()) -> None:
        self._kinds = _kinds_in("keys") | {"_".join(_words(key)): Kind.CUSTOM for key in extra}
        self._loose_kinds = _kinds_in("loose_keys")
        self.exempt = {"_".join(_words(key)) for key in exempt}
        self.below = lru_cache(maxsize=4096)(self._below)

    def _below(self, parent: Place, key: str) -> Place:
        """The place of the values under `key`. `customer: {name: ...}` reads as `customer_name`."""
        words = _words(key)
        whole = "_".join(words)
        if parent.is_exempt or not self.exempt.isdisjoint(_endings(words)):
            return Place(key, is_exempt=True)
        if _DESCRIPTIVE.fullmatch(key):
            return Place(key, self._kinds.get(key))
        if len(words) == 1:
            words = [word.removesuffix("s") for word in _words(parent.key)[-1:]] + words
        for ending in _endings(words):
            if ending in self._kinds or ending in self.exempt:
                return Place(key, None if ending in self.exempt else self._kinds[ending])
        if parent.kind and (parent.kind is Kind.ADDRESS or not parent.is_loose):
            return parent._replace(key=key)
        # Loose keys count only as a whole, or as the last two words.
        loose = [self._loose_kinds.get(ending) for ending in (whole, "_".join(words[-2:]))]
        if re.fullmatch(r"line_?[12]", key):
            loose = [Kind.ADDRESS]
        if not key.isascii():
            loose = [kind for n, kind in _IN_OTHER_SCRIPTS.items() if lowered(key) in listed(n)]
        return Place(key, next(filter(None, loose), None), is_loose=any(loose))


def value_hits(text: str, start: int, end: int, place: Place) -> Iterator[Hit]:
    """A hit for the value of a telling key, unless it only shows where a value would go."""
    value, kind = text[start:end], place.kind
    if kind is Kind.KEY and (scheme := re.match("(?i)(?:Bearer|Basic|Token) +", value)):
        start += scheme.end()
    if kind is Kind.NAME and "@" in value and (words := _BESIDE_AN_EMAIL.search(value)):
        start, end = start + words.start(), start + words.end()
    value = text[start:end]
    stand_ins = STAND_IN.findall(value)
    rest = STAND_IN.sub("", value).strip(' \t\n"\\')
    if not kind or _PLACEHOLDER.fullmatch(rest) or not re.match(_SHAPES.get(kind, ""), rest):
        return
    if place.is_loose and not stand_ins:
        yield from _if_fitting(value, start, kind)
    # A sentence is no name, even if the stand-ins in it have made it short enough for one.
    elif not place.is_loose and (kind is not Kind.NAME or all(s[-3:] == "doe" for s in stand_ins)):
        yield Hit(start, end, kind)


def _if_fitting(value: str, start: int, kind: Kind) -> Iterator[Hit]:
    name = name_at(value, 0, Trust.FAIR if kind is Kind.NAME else Trust.NONE)
    surname = kind is Kind.NAME and _SURNAME_FIRST.match(value)
    if surname and (name or is_a_surname(surname[1].lower()) or not is_english(surname[1].lower())):
        given = name_at(value.title() if value.isupper() else value, surname.end(), Trust.FAIR)
        name = given._replace(start=0) if given else name
    if kind is Kind.NAME and name:
        yield Hit(start + name.start, start + name.end, kind)
    elif not is_english(value.lower()):  # such as "admin"
        kind = Kind.USER if kind is Kind.NAME and _A_LOGIN.fullmatch(value) else kind
        if re.match(_LOOSE_SHAPES.get(kind, ""), value) or (name and kind is Kind.ADDRESS):
            yield Hit(start, start + len(value), kind)


def _kinds_in(file: str) -> dict[str, Kind | None]:
    lists = lists_in(file).items()
    return {key: Kind.__members__.get(name.upper()) for name, keys in lists for key in keys}


def _words(key: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(key)]


def _endings(words: list[str]) -> list[str]:
    """The longest first."""
    return ["_".join(words[start:]) for start in range(len(words))]
