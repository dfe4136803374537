"""Finds values in running text by the label before them: "my member number is 4471 0092"."""

import re
from collections.abc import Iterator

from phoenix2pytest.redact.dates import find_dates
from phoenix2pytest.redact.hits import Hit, Kind
from phoenix2pytest.redact.labels import LINK, labels_in
from phoenix2pytest.redact.numbers import digits_of
from phoenix2pytest.redact.sentences import FIRST_OR_SECOND_PERSON, is_figure, lead_up

CODE = re.compile(
    r"""(?<![0-9A-Za-z])(?<![0-9A-Za-z][-./])(?=[A-Za-z(+ /_-]{0,14}\d)(?:
        (?i:[A-Z]{1,2}\d[A-Z\d]?\ \d[A-Z]{2}\b) | [A-Z]{2}\d\d\ [A-Z]{3}\b
        | (?:[+(]{1,2}|(?:[A-Za-z]{1,6}[-_/]){0,2}[A-Za-z]{0,6})
        \d[0-9A-Za-z]{0,30}+
        (?:[-/._][0-9A-Za-z]{1,20}+|(?:\)\ ?|\ \(?)\d{2,10}+(?![A-Za-z:/])){0,8}+
    )""",
    re.VERBOSE,
)
"""A run of digits, with the letters and separators that belong to it."""

_SHAPES = {
    Kind.PHONE: re.compile(r"[+(]*\d(?:[ ()./-]{0,2}\d){6,14}"),
    Kind.CODE: re.compile(
        r"(?:[A-Z]-)?\d{4,8}|\d{3,4}[ -]\d{3,4}|(?=(?:.*\d){2})[A-Za-z\d-]{6,14}"
    ),
    Kind.ADDRESS: re.compile(r"(?=.{4,10}$)(?:[A-Z\d]+(?:[ -][A-Z\d]+)?)", re.IGNORECASE),
    Kind.BIRTH_DATE: re.compile(r"\d{6}|\d{8}"),
    Kind.ID: re.compile(r"(?=(?:\D*\d){4}).{6,}"),
    Kind.ACCOUNT: re.compile(r"(?=(?:\D*\d){3}|[A-Z]{2}\d\d )(?!\d{4}[-/]\d\d(?:\d\d)?$).{5,}"),
}
_LOOSE_GAP = re.compile(r"(?:[^\w.!?\n]*+[^\W\d]++){0,6}[^\w.!?\n]*+")
_CODE_FOR_ONE_USE = re.compile(
    r"otp|pin|2fa|mfa|\btan\b|v[eé]rifi|one.time|secur|sms|text|sent|got|receiv|digit|log.?in"
    r"|access|auth|backup|recover|reset|door|gate|alarm|lock|entry|enter|typed|tried|bestätig"
    r"|sicher|reçu|recib|receb|ricev|llegó|erhalten|bekommen|temporar|expired|\bmy code is|[^\0-ɏ]"
)
_A_MESSAGE = re.compile(
    r"\b(?:says|said|sms|text|texted|codes?|2fa|otp|verif\w+|authenticator|entered|typed)\b"
)
_BORN_AFTER = re.compile(r" ?(?:生まれ|出生|생|geboren|doğumlu|г\.? ?р\.|года рождения|\(?dob\b)")
_PUBLIC_BIRTH = re.compile(
    r"\bborn|\bgeboren|\bnée?\b|\bnacid|\bnat[oa]\b|родил|\b(?:his|her) |'s "
)
_LONG_AGO = re.compile(r"19\d\d|200\d|^\d\d?[-/.]\d\d?[-/.](?:[4-9]\d|0\d)$")
_OF_AN_EVENT = re.compile(r"\b(?:since|on|from|until|to|dated|of|seit|am|le|el)\W*$")


def fits(kind: Kind, value: str) -> bool:
    """Whether a run of digits could be a value of this kind."""
    return kind in _SHAPES and bool(_SHAPES[kind].fullmatch(value))


def find_labelled(text: str, lower: str, *, unlabelled_too: bool = False) -> Iterator[Hit]:
    """`unlabelled_too` is for a person's own words, where a long number is likely to be theirs."""
    dated: set[int] = set()
    for date in find_dates(text):
        dated.update(range(*date.span()))
        if _is_a_birthday(lower, date, unlabelled_too):
            yield Hit(*date.span(), Kind.BIRTH_DATE)
    for code in CODE.finditer(text):
        start, end = code.span()
        if end - start > 3 and not (start in dated and end - 1 in dated):
            kind = None if is_figure(text, start, end) else _kind_of(code, lower, unlabelled_too)
            if kind:
                yield Hit(start, end, kind)


def _is_a_birthday(lower: str, date: re.Match[str], is_personal: bool) -> bool:
    if _BORN_AFTER.match(lower, date.end()):
        return is_personal
    lead = lead_up(lower, date.start())
    # Customers seldom give the very day of anything else that is so long ago.
    if is_personal and _LONG_AGO.search(date[0]) and not _OF_AN_EVENT.search(lead):
        return True
    kind, label = _last_label(lower, date.start())
    if not label or kind is not Kind.BIRTH_DATE:
        return False
    if not _LOOSE_GAP.fullmatch(lower[label.end() : date.start()].lstrip(".")):
        return False
    if FIRST_OR_SECOND_PERSON.search(lead) or not _PUBLIC_BIRTH.search(lead):
        return True
    return is_personal and not re.match(r"(?:was|when|who)\b", lead)


def _last_label(lower: str, position: int) -> tuple[Kind | None, re.Match[str] | None]:
    labels = list(labels_in(lower, max(0, position - 60), position))
    return labels[-1] if labels else (None, None)


def _kind_of(code: re.Match[str], lower: str, unlabelled_too: bool) -> Kind | None:
    value, start = code[0], code.start()
    kind, label = _last_label(lower, start)
    is_linked = label and LINK.fullmatch(lower, label.end(), start)
    is_near = label and (is_linked or _LOOSE_GAP.fullmatch(lower, label.end(), start))
    if kind is Kind.CODE and is_near:
        is_secret = _CODE_FOR_ONE_USE.search(lower, max(0, start - 60), code.end() + 30)
        if fits(kind, value) and (is_secret or re.fullmatch(r"\d{6}", value)):
            return kind if is_linked or len(value) > 4 or value[:2] not in ("19", "20") else None
    elif kind is Kind.ID and is_linked and re.fullmatch(r"\d{4}", value):
        return kind if "last" in lead_up(lower, start) else None
    elif kind and is_near and fits(kind, value):
        if is_linked or (kind not in (Kind.ADDRESS, Kind.BIRTH_DATE) and len(digits_of(value)) > 5):
            return kind
    elif is_near and kind is None:
        return None
    if unlabelled_too and re.fullmatch(r"[+(]*\d(?:[ ()./-]{0,2}\d){8,19}", value):
        if re.search(r"\.\d\.|\.\d{5}", value):  # a version
            return None
        is_dialled = fits(Kind.PHONE, value) and (value[0] == "0" or not value.isdigit())
        return Kind.PHONE if is_dialled else Kind.ACCOUNT
    if (
        unlabelled_too
        and re.fullmatch(r"\d{3} ?\d{3}", value)
        and _A_MESSAGE.search(lead_up(lower, start) + lower[code.end() : code.end() + 20])
    ):
        return Kind.CODE
    return None
