"""Finds numbers and dates that belong to a person: "my member number is 4471 0092".

A number takes its kind from its label, or else from the question that it answers. Among customers,
a long one is private unless something says that it is not.
"""

import re
from collections.abc import Iterator

from phoenix2pytest.redact.dates import TIME_OR_VERSION, find_dates
from phoenix2pytest.redact.hits import Hit, Kind, digits_of, lazy
from phoenix2pytest.redact.prose import LABELS, Label, Prose, ends_with, is_a_link, is_figure

# A run of digits, with the letters and separators that belong to it.
_NUMBER = lazy(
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
    Kind.CODE: lazy(
        r"(?:[A-Z]-)?\d{3,8}|\d{2,4}(?:[ -]\d{2,4}){1,2}|(?=.*[^\W\d])[A-Za-z\d-]{6,19}"
    ),
    Kind.ID: lazy(r"(?=(?:\D*\d){4})(?:.{6,}|(?!20[0-3]\d)\d{4})"),
    Kind.ADDRESS: lazy(r"(?=.{4,10}$)[A-Za-z\d]+(?:[ -][A-Za-z\d]+)?"),
    Kind.PHONE: lazy(r"[+(]*\d(?:[ ()./-]{0,2}\d){6,14}"),
    Kind.ACCOUNT: lazy(r"(?=(?:\D*\d){3}|[A-Z]{2}\d\d )(?!(?:19|20)\d\d[-/]\d\d(?:\d\d)?$).{5,}"),
    Kind.BIRTH_DATE: lazy(r"\d{6}|\d{8}"),
}
_PRIVATE_LABELS = [name for name, kind in LABELS.items() if kind in _SHAPES]
_REACH = 60
_A_FEW_WORDS = lazy(r"\.?(?:[^\w.!?\n]*+[^\W\d]++){0,6}[^\w.!?\n]*+")
_NO_IDENTIFIER = lazy(
    r".*\.\d\.|.*\.\d{5}|0x|1Z|(?:19|20)\d\d(?:[-/ ](?:19|20)?\d\d)?$"
    r"|\d+[a-z]{2,}$|\d{1,4}-\d{1,4}$"
)
# 3.11.10 is more often a version than a day in 2010.
_LONG_AGO = lazy(r"19\d\d|20[01]\d|^(?!\d\.\d+\.1|\d+\.\d\.1)\d\d?[-/.]\d\d?[-/.][014-9]\d$")
_PUBLIC_BIRTH = lazy(r"\b(?:born|geboren|née?\b|nacid|nat[oa]\b|родил|his |her )|'s ")


def find_labelled(prose: Prose) -> Iterator[Hit]:
    """The first date or number after each label."""
    for label in prose.labels if prose.lower.has(*_PRIVATE_LABELS) else ():
        limits, kind = (label.end, label.end + 2 * _REACH), label.kind
        date = kind is Kind.BIRTH_DATE and next(find_dates(prose.text, *limits), None)
        if date and _label_of(prose, date) == label:
            lead = prose.lead_up(date.start())
            if lead.has("topics.speakers") or not _PUBLIC_BIRTH.search(lead):
                yield Hit(*date.span(), Kind.BIRTH_DATE)
        number = kind in _SHAPES and _NUMBER.search(prose.text, *limits)
        if kind and number and _label_of(prose, number) == label and _fits(prose, number, kind):
            is_long = len(digits_of(number[0])) > 5 and kind not in (Kind.ADDRESS, Kind.BIRTH_DATE)
            is_linked = is_a_link(prose.lower[label.end : number.start()])
            if _is_a_code(prose, number) if kind is Kind.CODE else is_linked or is_long:
                yield Hit(*number.span(), kind)


def find_unlabelled(prose: Prose, *, is_personal: bool = False) -> Iterator[Hit]:
    """In a user's words: those that answer a question, or among customers look the part."""
    for date in find_dates(prose.text):
        if Kind.BIRTH_DATE in prose.asked or (is_personal and _is_a_birthday(prose, date)):
            yield Hit(*date.span(), Kind.BIRTH_DATE)
    for number in (number for number in _NUMBER.finditer(prose.text) if len(number[0]) > 2):
        label = _label_of(prose, number)
        if label and not label.kind and "," not in prose.lower[label.end : number.start()]:
            continue
        kinds = (
            _by_shape(prose, number) if is_personal else (k for k in _SHAPES if k in prose.asked)
        )
        yield from [Hit(*number.span(), kind) for kind in kinds if _fits(prose, number, kind)][:1]


def _label_of(prose: Prose, value: re.Match[str]) -> Label | None:
    labels = prose.labels_between(value.start() - _REACH, value.start())
    gap = prose.lower[labels[-1].end : value.start()] if labels else ""
    return labels[-1] if labels and (is_a_link(gap) or _A_FEW_WORDS.fullmatch(gap)) else None


def _fits(prose: Prose, number: re.Match[str], kind: Kind) -> bool:
    """It has the shape, and is no amount, time, version or part of a date."""
    start, end = number.span()
    if not _SHAPES[kind].fullmatch(number[0]) or is_figure(prose.text, start, end):
        return False
    dates = find_dates(prose.text, start - 25, end + 25)
    is_in_a_date = any(date.start() <= start and end <= date.end() for date in dates)
    return not (is_in_a_date or TIME_OR_VERSION.fullmatch(number[0]))


def _is_a_birthday(prose: Prose, date: re.Match[str]) -> bool:
    lead, label = prose.lead_up(date.start()), _label_of(prose, date)
    if label and label.kind is Kind.BIRTH_DATE:
        return not re.match(r"(?:was|when|who)\b", lead)
    if label and not label.kind and prose.lower[label.end : date.start()] in (" ", ": ", " is "):
        return False  # "version 4.2.88"
    # Customers seldom give the very day of anything else that is so long ago.
    return bool(_LONG_AGO.search(date[0])) and not ends_with(lead, "labels.events")


def _is_a_code(prose: Prose, number: re.Match[str]) -> bool:
    """Errors and discounts have codes too."""
    around = prose.lower.part(number.start() - _REACH, number.end() + 30)
    is_secret = around.has("labels.one_use") or re.search(r"[^\0-ɏ“”]", around)
    is_a_year = re.search(r"\b(?:in|since|of|for) (?:19|20)\d\d\b", around)
    is_long = re.fullmatch(r"[\d -]{5,}", number[0])
    return bool(is_long or (is_secret and len(number[0]) > 3 and not is_a_year))


def _by_shape(prose: Prose, number: re.Match[str]) -> list[Kind]:
    (start, end), value, digits = number.span(), number[0], digits_of(number[0])
    if len(digits) < 4 or _NO_IDENTIFIER.match(value):
        return []
    kinds = [label.kind for label in prose.labels_between(start - _REACH, end + 25)]
    is_of_a_thing = None in kinds or None in prose.asked
    is_bare = not re.search("[A-Za-z]", value)
    if is_bare and len(digits) > (8 if is_of_a_thing else 7):
        return [Kind.PHONE, Kind.ACCOUNT] if value[0] == "0" or value != digits else [Kind.ACCOUNT]
    scope = prose.around(start) if len(digits) > 4 else prose.lead_up(start)
    if is_bare and not is_of_a_thing and scope.has("labels.one_use", "labels.code"):
        return [Kind.CODE]
    return [Kind.ACCOUNT] if len(digits) > 5 and not is_of_a_thing else []
