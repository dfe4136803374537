"""Finds phone, card, bank and national id numbers and IP addresses by their shape.

`phonenumbers` and `stdnum` are imported only once a text holds a candidate.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from ipaddress import ip_address

from phoenix2pytest.redact.hits import Hit, Kind, digits_of, lazy
from phoenix2pytest.redact.prose import Prose


def _number(pattern: str) -> re.Pattern[str]:
    return lazy(rf"(?<![\w$€£])(?<!\d\.)(?<!\w-)(?:{pattern})(?!\w|\.\d|-\d)", re.ASCII)


_ENOUGH_DIGITS = lazy(r"\d(?:(?:[ ().-]{0,2}\d){5}|\d[A-Z]\d\d[A-Z]\d{3})")
_OF_AN_ORDER = lazy(
    r"(?<![a-z])(?:order|invoice|tracking|ticket|ref|reference|sku|isbn|serial|part|transaction)"
    r"(?:[\W_]{1,3}(?:is|was|number|num|no|id|code))*\W{0,6}$"
)
_CARD = _number(r"\d{4}( {0,2}|[.-])(?:\d{4}\1\d{4}\1\d{4}(?:\d{3})?|\d{6}\1\d{4,5})")
_ISSUER = lazy(r"(?:4|5[0-8]|2[2-7]|6|35)\d{14,}|3[0-9]\d{12,13}")
# The start of a hexadecimal id often reads as a country and its check digits.
_IBAN = lazy(r"\b(?!\w{4}\d*[a-f][\da-f]*\b)(?i:[A-Z]{2}\d\d(?:[ -]?[A-Z0-9]){10,30})\b", re.ASCII)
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
_WITH_TRUNK_ZERO = lazy(r"\(?0[1-9]\d{0,3}\)?(?: \d{2,8}){1,4}|0[1-9](?:\.\d\d){4}")
_IP = lazy(
    r"[0-9](?<![\w.:].)(?:\d{0,2}(?:\.\d{1,3}){3}|(?<=[23])[\da-f]{3}(?::[\da-f]{0,4}){2,7})"
    r"(?!\w|\.\d)",
    re.ASCII,
)
# Also a network, a public name server such as 8.8.8.8, and the router of a local network.
_LOCAL_IP = r"(?:10|192\.168|172\.(?:1[6-9]|2\d|3[01]))\."
_NOBODYS_IP = lazy(
    rf"(?:0|127|255|169\.254)\.|(?:\d\.){{3}}\d+$|.*\.0$|{_LOCAL_IP}.*\.(?:1|25[45])$"
)


def national_digits(phone: str) -> str:
    """What every spelling of a phone number has in common."""
    digits = digits_of(phone.replace("(0)", ""))
    if phone.lstrip("(").startswith(("+", "00")):
        from phonenumbers import COUNTRY_CODE_TO_REGION_CODE as COUNTRIES

        digits = digits.lstrip("0")
        size = next((n for n in (1, 2, 3) if int(digits[:n] or 0) in COUNTRIES), 0)
        return digits[size:].lstrip("0")
    return digits[1:] if len(digits) == 11 and digits[0] == "1" else digits.lstrip("0")


def find_numbers(prose: Prose) -> Iterator[Hit]:
    if _ENOUGH_DIGITS.search(prose.text):
        for hit in (*_bank_and_id_numbers(prose), *_phones(prose.text)):
            if not _OF_AN_ORDER.search(prose.lower, hit.start - 40, hit.start):
                yield hit


def _bank_and_id_numbers(prose: Prose) -> Iterator[Hit]:
    """One that is called an IBAN or a card may be mistyped, and is private all the same."""
    text, position = prose.text, 0
    while match := _IBAN.search(text, position):
        found = next((start for start in _starts(match[0]) if _is_valid("iban", start)), "")
        if not found and "iban" in prose.lead_up(match.start())[-20:]:
            found = re.sub(r"(?<=\d)(?: [A-Za-z]+)+$", "", match[0])
        position = match.start() + (len(found) or 4)
        if found:
            yield Hit(match.start(), position, Kind.IBAN)
    for match in _CARD.finditer(text):
        digits = digits_of(match[0])
        is_announced = re.search(r"(?:card|visa|amex)\b\D{0,15}$", prose.lead_up(match.start()))
        if is_announced or (_ISSUER.fullmatch(digits) and _is_valid("luhn", digits)):
            yield Hit(*match.span(), Kind.CARD)
    for shape, module in _NATIONAL_IDS:
        for match in shape.finditer(text):
            if not module or _is_valid(module, match[0]):
                yield Hit(*match.span(), Kind.ID)


def _is_valid(module: str, number: str) -> bool:
    options = {"check_country": False} if module == "iban" else {}
    return bool(import_module(f"stdnum.{module}").is_valid(number, **options))


def _starts(number: str) -> list[str]:
    """The number, then ever shorter starts of it: what comes next may look like one more group."""
    return [number.rsplit(" ", dropped)[0] for dropped in range(number.count(" ") + 1)]


def _phones(text: str) -> Iterator[Hit]:
    for match in _NORTH_AMERICAN.finditer(text):
        # Three numbers with only spaces between them may as well be a row of a table.
        if not match[0].replace(" ", "").isdigit() or _dialled([match[0]], must_exist=True):
            yield Hit(*match.span(), Kind.PHONE)
    for run in DIGIT_RUN.finditer(text):
        starts = [start for start in _starts(run[0]) if 7 <= len(digits_of(start)) <= 15]
        if re.match(r"\(?\+(?!\d+\.\d{1,8}$)|00[1-9]\d{0,2} ", run[0]):
            phone = _dialled(starts, must_exist=True) or _dialled(starts, must_exist=False)
        else:
            local = filter(_WITH_TRUNK_ZERO.fullmatch, starts)
            phone = next((start for start in local if 10 <= len(digits_of(start)) <= 12), None)
        if phone:
            yield Hit(run.start(), run.start() + len(phone), Kind.PHONE)


def _dialled(numbers: list[str], *, must_exist: bool) -> str | None:
    """The first that is in a range in use, or that merely has a length that its country allows."""
    import phonenumbers

    fits = phonenumbers.is_valid_number if must_exist else phonenumbers.is_possible_number
    for number in numbers:
        with suppress(phonenumbers.NumberParseException):
            if fits(phonenumbers.parse(re.sub("^00", "+", number), "US")):
                return number
    return None


def find_ips(prose: Prose, *, local: bool = False) -> Iterator[Hit]:
    """The public ones, or those of the devices in a local network."""
    for match in _IP.finditer(prose.lower):
        lead = prose.lead_up(match.start())
        is_a_version = re.search(r"(?:version|firmware|build|release)\W+(?:is |to )?$", lead)
        is_local = bool(re.match(_LOCAL_IP, match[0]))
        if is_local == local and not is_a_version and not _NOBODYS_IP.match(match[0]):
            with suppress(ValueError):
                ip_address(match[0])
                yield Hit(*match.span(), Kind.IP)
