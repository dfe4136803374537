"""Finds phone, card, bank and national id numbers, and tells them from ordinary numbers.

`phonenumbers` and `stdnum` are imported only once a text holds a candidate.
"""

import re
from collections.abc import Iterator
from importlib import import_module

from phoenix2pytest.redact.hits import Hit, Kind

_START = r"(?<![\w$€£])(?<!\d\.)(?<!\w-)"
_END = r"(?!\w|\.\d|-\d)"


def _number(pattern: str) -> re.Pattern[str]:
    return re.compile(f"{_START}(?:{pattern}){_END}", re.ASCII)


def _cue(words: str) -> re.Pattern[str]:
    filler = "me|us|him|her|them|back|at|on|to|is|was|number|num|no|id|code"
    return re.compile(
        rf"(?<![a-z])(?:{words})(?:[\W_]{{1,3}}(?:{filler}))*\W{{0,6}}$", re.IGNORECASE
    )


_ENOUGH_DIGITS = re.compile(r"\d(?:[ ().-]{0,2}\d){5}|\d\d[A-Z]\d\d[A-Z]\d{3}")
_ORDER_CUE = _cue("order|invoice|tracking|ticket|ref|reference|sku|isbn|serial|part|transaction")
_PHONE_CUE = _cue(
    "(?:tele)?phone|tel|mobile|cell|fax|whatsapp|sms|call|dial|text me"
    "|my number(?:.s)?|reach|contact"
)
_IBAN_CUE = _cue("iban")
_CARD_CUE = _cue("card|visa|mastercard|amex")
_ID_CUE = _cue(
    "ssn|social security|my social|passport|national id|aadhaar|(?-i:SIN|BSN|NHS)|pesel|tax id"
    "|driv(?:er.?s|ing) licen[cs]e"
)

_CARD = _number(r"\d{4}( {0,2}|[.-])(?:\d{4}\1\d{4}\1\d{4}(?:\d{3})?|\d{6}\1\d{4,5})")
_ISSUER = re.compile(r"(?:4|5[0-8]|2[2-7]|6|35)\d{14,}|3[0-9]\d{12,13}")
_IBAN = re.compile(
    r"\b[A-Z]{2}\d\d(?:[ -]?[A-Z0-9]{4}){2,7}(?:[ -]?[A-Z0-9]{1,3})?\b", re.IGNORECASE | re.ASCII
)
_CUED_ID = _number(r"[A-Z]{0,2}\d(?:[ .-]?\d){5,13}")
# Each shape with the `stdnum` module that knows its checksum, if it has one.
_NATIONAL_IDS = (
    (_number(r"\d{3}-\d\d-\d{4}"), None),  # US social security number
    (_number(r"[A-CEGHJ-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]"), None),  # UK national insurance
    (_number(r"\d{3}\.\d{3}\.\d{3}-\d\d"), "br.cpf"),
    (_number(r"(?:\d|[XYZ]-?)\d{7}-?[A-Z]"), "es.nif"),
    (_number(r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]"), "it.codicefiscale"),
    (_number(r"[12] \d\d \d\d \d[\dAB] \d{3} \d{3} \d\d"), "fr.nir"),
    (_number(r"[2-9]\d{3} \d{4} \d{4}(?! \d)(?<!\d \d{4} \d{4} \d{4})"), "in_.aadhaar"),
    (_number(r"\d{6}(?:19|20)\d{9}[\dX]"), "cn.ric"),
)

DIGIT_RUN = _number(
    r"(?:\((?=\+?\d{1,5}\)))?\+?\d(?:(?:[ .-]|(?<=0\d{3})/|\)[ -]?| ?\((?=\d{1,5}\)))?\d){6,18}"
)
_NORTH_AMERICAN = _number(
    r"(?:1[ .-]?)?(?:\([2-9]\d\d\) ?\d{3}[ .-]?|[2-9]\d\d[ .-]\d{3}[ .-])\d{4}"
)
_WITH_TRUNK_ZERO = re.compile(r"\(?0[1-9]\d{0,3}\)?(?: \d{2,8}){1,4}|0[1-9](?:\.\d\d){4}")
_DATE = re.compile(r"(?:\d{4}([.-])\d\d?\1\d\d?|\d\d?([.-])\d\d?\2\d{4})\b")


def digits_of(text: str) -> str:
    return re.sub(r"\D", "", text)


def national_digits(phone: str) -> str:
    """What every spelling of a phone number has in common."""
    digits = digits_of(phone.replace("(0)", ""))
    if phone.lstrip("(").startswith(("+", "00")):
        from phonenumbers import COUNTRY_CODE_TO_REGION_CODE as COUNTRIES

        digits = digits.lstrip("0")
        size = next((n for n in (1, 2, 3) if int(digits[:n] or 0) in COUNTRIES), 0)
        return digits[size:].lstrip("0")
    return digits[1:] if len(digits) == 11 and digits[0] == "1" else digits.lstrip("0")


def find_numbers(text: str) -> Iterator[Hit]:
    if not _ENOUGH_DIGITS.search(text):
        return
    for find in (_ibans, _cards, _national_ids, _phones):
        yield from (hit for hit in find(text) if not _follows(_ORDER_CUE, text, hit.start))


def _follows(cue: re.Pattern[str], text: str, start: int) -> bool:
    return bool(cue.search(text, max(0, start - 40), start))


def _without_last_groups(number: str) -> Iterator[str]:
    """The number, then ever shorter starts of it: what comes next may look like one more group."""
    while number:
        yield number
        number = number.rpartition(" ")[0]


def _ibans(text: str) -> Iterator[Hit]:
    position = 0
    while match := _IBAN.search(text, position):
        from stdnum import iban

        starts = _without_last_groups(match[0])
        found = next((start for start in starts if iban.is_valid(start, check_country=False)), "")
        if not found and _follows(_IBAN_CUE, text, match.start()):  # mistyped, and still private
            found = re.sub(r"(?<=\d)(?: [A-Za-z]+)+$", "", match[0])
        position = match.start() + (len(found) or 4)
        if found:
            yield Hit(match.start(), position, Kind.IBAN)


def _cards(text: str) -> Iterator[Hit]:
    for match in _CARD.finditer(text):
        from stdnum import luhn

        digits = digits_of(match[0])
        is_card = _ISSUER.fullmatch(digits) and luhn.is_valid(digits)
        if is_card or _follows(_CARD_CUE, text, match.start()):
            yield Hit(*match.span(), Kind.CARD)


def _national_ids(text: str) -> Iterator[Hit]:
    for shape, module in _NATIONAL_IDS:
        for match in shape.finditer(text):
            if not module or import_module(f"stdnum.{module}").is_valid(match[0]):
                yield Hit(*match.span(), Kind.ID)
    for match in _CUED_ID.finditer(text):
        if _follows(_ID_CUE, text, match.start()) and not _DATE.match(match[0]):
            yield Hit(*match.span(), Kind.ID)


def _phones(text: str) -> Iterator[Hit]:
    for match in _NORTH_AMERICAN.finditer(text):
        # Three numbers with only spaces between them may as well be a row of a table.
        if not match[0].replace(" ", "").isdigit() or _is_valid_phone(match[0]):
            yield Hit(*match.span(), Kind.PHONE)
    for match in DIGIT_RUN.finditer(text):
        if phone := _phone_in(match[0], _follows(_PHONE_CUE, text, match.start())):
            yield Hit(match.start(), match.start() + len(phone), Kind.PHONE)


def _phone_in(run: str, announced: bool) -> str | None:
    """The phone number with which a run of digits starts."""
    starts = [start for start in _without_last_groups(run) if 7 <= len(digits_of(start)) <= 15]
    if not starts or _DATE.match(run):
        return None
    if "+" in run and not re.fullmatch(r"\+\d+\.\d{1,8}", run):
        from phonenumbers import is_possible_number_string

        valid = [start for start in starts if _is_valid_phone(start)]
        possible = (start for start in starts if is_possible_number_string(start, "ZZ"))
        if phone := next(iter(valid), None) or next(possible, None):
            return phone
    for start in starts:
        if re.match(r"00[1-9]\d{0,2} ", start) and _is_valid_phone(f"+{start[2:]}"):
            return start
        if _WITH_TRUNK_ZERO.fullmatch(start) and len(digits_of(start)) in (10, 11, 12):
            return start
    return starts[0] if announced else None


def _is_valid_phone(number: str) -> bool:
    import phonenumbers

    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(number, "US"))
    except phonenumbers.NumberParseException:
        return False
