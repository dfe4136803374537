"""Tells a known value from something else that is written like it."""

import re

from phoenix2pytest.redact.hits import Kind
from phoenix2pytest.redact.lexicon import is_english, months
from phoenix2pytest.redact.prose import is_figure
from phoenix2pytest.redact.words import listed

_BEFORE_A_MONTH = re.compile(
    r"(?:\d(?:st|nd|rd|th|\.)?(?: of| de)?|\b(?:in|until|till|since|during|next|last|early|late|mid"
    r"|every|(?:end|start|beginning|middle|week|month) of))[ -]$",
    re.IGNORECASE,
)
_AFTER_A_MONTH = re.compile(r"\.?[ -](?:the )?(?:\d\d?(?:st|nd|rd|th)?|\d{4})\b(?![-/]\d)")
_AFTER_A_VERB = re.compile(r" (?:I|you|we|it|they|he|she|the|this|that|my|your|an?|as|me|us)\b")
_STARTS_A_SENTENCE = re.compile(r"(?:^|[.!?:\n\t\"] ?)$")
_A_STREET = re.compile(rf" (?=[A-Z])(?i:{'|'.join(sorted(listed('places.street_last')))})\b")
_BEFORE_A_YEAR = re.compile(r"(?:\d[/.-]|\d,? |\b(?:in|since|of|[A-Z][a-z]{2,8}) )$")
_BEFORE_LAST_DIGITS = re.compile(
    r"(?:\b(?:end(?:s|ing|et)|last|digits|termina\w*|finissant)\b[^.\n\d]{0,30}|[*•xX…#.]{2}[ -]?"
    r"|last[ _]?(?:4|four)\D{1,20})$",
    re.IGNORECASE,
)


def is_a_namesake(text: str, start: int, end: int) -> bool:
    """As the month is of a customer called June, and a price of a PIN."""
    value, before = text[start:end], text[max(0, start - 20) : start]
    if value.isdigit():
        return is_figure(text, start, end) or _is_a_year(text, start, end)
    if not value.isalpha():
        return False
    if value.lower() in months() and (
        _BEFORE_A_MONTH.search(before) or _AFTER_A_MONTH.match(text, end)
    ):
        return True
    is_a_verb = _STARTS_A_SENTENCE.search(before) and _AFTER_A_VERB.match(text, end)
    return bool(_A_STREET.match(text, end) or (is_a_verb and is_english(value.lower())))


def is_a_last_four(text: str, start: int, kind: Kind) -> bool:
    """Whether the last four digits of a known number are quoted as such. A card's need no cue."""
    if _BEFORE_LAST_DIGITS.search(text, max(0, start - 45), start):
        return True
    is_inside = re.search(r"\w[-/.]$", text[max(0, start - 2) : start])
    return kind is Kind.CARD and not is_inside and not is_a_namesake(text, start, start + 4)


def _is_a_year(text: str, start: int, end: int) -> bool:
    is_dated = _BEFORE_A_YEAR.search(text, max(0, start - 12), start) or text[end : end + 1] == "-"
    return end - start == 4 and text.startswith(("19", "20"), start) and bool(is_dated)
