"""Keys such as `customer`, whose value is private only if it looks the part."""

import re

from phoenix2pytest.redact.hits import Hit, Kind
from phoenix2pytest.redact.lexicon import is_english
from phoenix2pytest.redact.name_reading import Trust, name_at
from phoenix2pytest.redact.stand_ins import STAND_IN
from phoenix2pytest.redact.words import listed, lists_in, lowered

_LOOSE_KINDS = {
    key: Kind[name.upper()] for name, keys in lists_in("loose_keys").items() for key in keys
}
_LABELS = {
    "names.fields": Kind.NAME,
    "names.customers": Kind.NAME,
    "labels.address": Kind.ADDRESS,
    "labels.user": Kind.USER,
}
_LOOSE_SHAPES = {
    Kind.ADDRESS: re.compile(r"(?!\d+\.\d)\D*\d"),
    Kind.ACCOUNT: re.compile(
        r"(?!\d+\.\d\d?$|\d{4}-\d\d-\d\d$)(?=(?:\D*+\d){4})(?:[A-Z\d-]+ )*[\w./-]+$"
    ),
    Kind.USER: re.compile(r"@?[\w.-]{3,40}$"),
    Kind.CODE: re.compile(r"\D{0,4}\d[\w -]{3,12}$"),
}


_A_LOGIN = re.compile(r"(?:[a-z]{4,20}|[a-z]{1,20}[._][a-z]{1,20})_?\d{0,4}")


def loose_kind(key: str, *endings: str) -> Kind | None:
    """They count only as a whole key, or as its last two words."""
    if re.fullmatch(r"line_?[12]", key):
        return Kind.ADDRESS
    if not key.isascii():
        return next((kind for name, kind in _LABELS.items() if lowered(key) in listed(name)), None)
    return next(filter(None, map(_LOOSE_KINDS.get, endings)), None)


def if_fitting(text: str, hit: Hit) -> Hit | None:
    """`"customer": "Alan Petrov"` is a person, and `"customer": "Premium"` is not."""
    value = text[hit.start : hit.end]
    if STAND_IN.search(value):
        return None
    if hit.kind is Kind.NAME:
        span = name_at(value, 0, Trust.FAIR)
        if span and value[span[1] :][:1] == ",":  # Petrov, Alan
            span = (span[0], (name_at(value, span[1] + 2, Trust.FAIR) or span)[1])
        if not span and _A_LOGIN.fullmatch(value) and not is_english(value):
            return hit._replace(kind=Kind.USER, is_loose=True)
        if not span and re.fullmatch(r"[\u3040-\ud7af ]{2,6}", value):
            span = (0, len(value))
        return span and Hit(hit.start + span[0], hit.start + span[1], hit.kind, is_loose=True)
    if hit.kind is Kind.USER and value.isalpha() and is_english(value.lower()):
        return None  # such as "admin"
    shape = _LOOSE_SHAPES.get(hit.kind)
    is_a_person = hit.kind is Kind.ADDRESS and name_at(value, 0, Trust.NONE)
    return hit._replace(is_loose=True) if not shape or shape.match(value) or is_a_person else None
