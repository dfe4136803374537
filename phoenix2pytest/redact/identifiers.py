"""Finds numbers and dates that belong to a person: "my member number is 4471 0092".

A number takes its kind from its label, or else from the question that it answers. Among customers,
a long one is private unless something says that it is not.
"""

import re
from collections.abc import Iterator

from phoenix2pytest.redact.dates import find_dates
from phoenix2pytest.redact.hits import Hit, Kind, Voice
from phoenix2pytest.redact.labels import LINK, labels_in
from phoenix2pytest.redact.numbers import digits_of
from phoenix2pytest.redact.prose import Prose, is_figure, mentions
from phoenix2pytest.redact.words import any_of

# A run of digits, with the letters and separators that belong to it.
_NUMBER = re.compile(
    r"""(?<![0-9A-Za-z_])(?<![0-9A-Za-z][-./])(?=[A-Za-z(+ /_-]{0,14}\d)(?:
        (?i:[A-Z]{1,2}\d[A-Z\d]?\ \d[A-Z]{2}\b) | [A-Z]{2}\d\d\ [A-Z]{3}\b | \d{4}\ [A-Z]{2}\b
        | (?:[+(]{1,2}|(?:[A-Za-z]{1,6}[-_/]){0,2}[A-Za-z]{0,6})
        \d[0-9A-Za-z]{0,30}+
        (?:[-/._][0-9A-Za-z]{1,20}+|(?:\)\ ?|\ \(?)\d{2,10}+(?![A-Za-z:/])){0,8}+
    )""",
    re.VERBOSE,
)
# From the narrowest to the widest: "the code that we sent to your phone" names two kinds.
_SHAPES = {
    Kind.CODE: re.compile(r"(?:[A-Z]-)?\d{4,8}|\d{3,4}[ -]\d{3,4}|(?=.*[^\W\d])[A-Za-z\d-]{6,19}"),
    Kind.ID: re.compile(r"(?=(?:\D*\d){4}).{6,}"),
    Kind.ADDRESS: re.compile(r"(?=.{4,10}$)[A-Za-z\d]+(?:[ -][A-Za-z\d]+)?"),
    Kind.PHONE: re.compile(r"[+(]*\d(?:[ ()./-]{0,2}\d){6,14}"),
    Kind.ACCOUNT: re.compile(
        r"(?=(?:\D*\d){3}|[A-Z]{2}\d\d )(?!(?:19|20)\d\d[-/]\d\d(?:\d\d)?$).{5,}"
    ),
    Kind.BIRTH_DATE: re.compile(r"\d{6}|\d{8}"),
}
_A_FEW_WORDS = re.compile(r"(?:[^\w.!?\n]*+[^\W\d]++){0,6}[^\w.!?\n]*+")
_NO_IDENTIFIER = re.compile(
    r".*\.\d\.|.*\.\d{5}|0x|1Z|(?:19|20)\d\d(?:[-/ ](?:19|20)?\d\d)?$"
    r"|\d+[a-z]{2,}$|\d{1,4}-\d{1,4}$"
)
_BORN_AFTER = re.compile(rf" ?\(?{any_of('labels.born_after')}")
_LONG_AGO = re.compile(r"19\d\d|20[01]\d|^\d\d?[-/.]\d\d?[-/.](?:[4-9]\d|[01]\d)$")
_OF_AN_EVENT = re.compile(rf"{any_of('labels.events')}\W*$")
_PUBLIC_BIRTH = re.compile(r"\b(?:born|geboren|née?\b|nacid|nat[oa]\b|родил|his |her )|'s ")


def find_identifiers(prose: Prose, *, is_personal: bool = False) -> Iterator[Hit]:
    dated: set[int] = set()
    for date in find_dates(prose.text):
        dated.update(range(*date.span()))
        if _is_a_birthday(prose, date, is_personal):
            yield Hit(*date.span(), Kind.BIRTH_DATE)
    for number in _NUMBER.finditer(prose.text):
        start, end = number.span()
        if end - start < 3 or {start, end - 1} <= dated or is_figure(prose.text, start, end):
            continue
        if kind := _kind_of(prose, number, is_personal):
            yield Hit(start, end, kind)


def _is_a_birthday(prose: Prose, date: re.Match[str], is_personal: bool) -> bool:
    lead, start = prose.lead_up(date.start()), date.start()
    if Kind.BIRTH_DATE in prose.asked or (
        is_personal and _BORN_AFTER.match(prose.lower, date.end())
    ):
        return True
    # Customers seldom give the very day of anything else that is so long ago.
    is_old = _LONG_AGO.search(date[0]) and not _OF_AN_EVENT.search(lead)
    if is_personal and is_old and prose.voice is Voice.USER:
        return True
    if not any(
        _A_FEW_WORDS.fullmatch(prose.lower[label.end() : start].lstrip("."))
        for kind, label in labels_in(prose.lower, start - 60, start)[-1:]
        if kind is Kind.BIRTH_DATE
    ):
        return False
    if mentions(lead, "topics.speakers") or not _PUBLIC_BIRTH.search(lead):
        return True
    return is_personal and prose.voice is Voice.USER and not re.match(r"(?:was|when|who)\b", lead)


def _kind_of(prose: Prose, number: re.Match[str], is_personal: bool) -> Kind | None:
    value, start = number[0], number.start()
    labels = labels_in(prose.lower, start - 60, start) if len(value) > 3 else []
    is_of_a_thing = any(kind is None for kind, _ in labels)
    for kind, label in labels[-1:]:
        is_linked = bool(LINK.fullmatch(prose.lower, label.end(), start))
        if is_linked or _A_FEW_WORDS.fullmatch(prose.lower, label.end(), start):
            if kind is None and (is_linked or "," not in prose.lower[label.end() : start]):
                return None
            if kind and _is_labelled(prose, number, kind, is_linked):
                return kind
    if value.isdigit() and len(value) < 5 and len(prose.text) < 40:
        return next((k for k in (Kind.CODE, Kind.ID, Kind.ADDRESS) if k in prose.asked), None)
    asked = [kind for kind in _SHAPES if kind in prose.asked] if len(value) > 4 else []
    if answer := next((kind for kind in asked if _fits(kind, value)), None):
        return answer
    if not is_personal or prose.voice is not Voice.USER or _NO_IDENTIFIER.match(value):
        return None
    return _kind_by_shape(prose, number, is_of_a_thing or None in prose.asked)


def _is_labelled(prose: Prose, number: re.Match[str], kind: Kind, is_linked: bool) -> bool:
    value = number[0]
    if kind is Kind.ID and re.fullmatch(r"\d{4}", value):
        return is_linked and "last" in prose.lead_up(number.start())
    if not _fits(kind, value):
        return False
    if kind is not Kind.CODE:
        is_long = len(digits_of(value)) > 5
        return is_linked or (is_long and kind not in (Kind.ADDRESS, Kind.BIRTH_DATE))
    if not is_linked and re.fullmatch(r"(?:19|20)\d\d", value):
        return False
    is_digits = re.fullmatch(r"[\d -]{5,}", value) and prose.voice is Voice.USER
    around = prose.lower[max(0, number.start() - 60) : number.end() + 30]
    is_secret = mentions(around, "labels.one_use") or re.search(r"[^\0-ɏ’“”]", around)
    return bool(is_digits or is_secret or re.fullmatch(r"\d{6}", value))


def _kind_by_shape(prose: Prose, number: re.Match[str], is_of_a_thing: bool) -> Kind | None:
    value, digits = number[0], digits_of(number[0])
    is_bare = not re.search("[A-Za-z]", value)
    if is_bare and len(digits) > 7 and (len(digits) > 8 or not is_of_a_thing):
        is_dialled = _fits(Kind.PHONE, value) and (value[0] == "0" or not value.isdigit())
        return Kind.PHONE if is_dialled else Kind.ACCOUNT
    if is_of_a_thing or mentions(value.lower(), "labels.harmless") or len(digits) < 4:
        return None
    if _fits(Kind.CODE, value) and is_bare:
        is_alone = len(prose.text) < len(value) + 12 and len(digits) == 6
        scope = prose.around if len(digits) > 4 else prose.lead_up
        if is_alone or mentions(scope(number.start()), "labels.one_use", "labels.code"):
            return Kind.CODE
    is_a_thing = mentions(prose.rest(number.end())[:25], "labels.harmless")
    return Kind.ACCOUNT if len(digits) > 5 and not is_a_thing else None


def _fits(kind: Kind, value: str) -> bool:
    return kind in _SHAPES and bool(_SHAPES[kind].fullmatch(value))
