"""Reserved values to put in place of private ones. Each depends only on its number in the case."""

import re
from dataclasses import dataclass, field
from datetime import date, timedelta

from phoenix2pytest.redact.hits import JSON_NUMBER, Kind, lazy

_SYLLABLES = ("al", "bri", "cor", "del", "fen", "gar", "hal", "jun", "kel", "mar")
_WORD = f"(?:{'|'.join(_SYLLABLES).title()})(?:{'|'.join(_SYLLABLES)}){{0,5}}"
_NAME = f"{_WORD}doe"
_POSTCODE = lazy(r"(?=.*\d)[A-Z\d]{2,5}[ -]?[A-Z\d]{2,4}", re.IGNORECASE)

STAND_IN = lazy(
    rf"""(?<![A-Za-z0-9])(?:
        example-(?:key|password|value|user|postcode)-\d{{3,6}} | person-\d{{1,6}}@example\.org
        | \+?130755501\d\d | \+?999000\d{{6}} | 400000990\d{{7}} | GB\d\dTEST0{{8}}\d{{6}}
        | 900-?0\d-?\d{{4}} | 9999\d{{1,4}} | 190\d-\d\d-\d\d | {_NAME}(?:\ {_NAME})*
        | 99900\d{{4}} | 2001:db8::e:\d{{1,4}} | 233\.252\.0\.\d{{1,3}}
        | {_WORD}ford\ (?:Example\ Street|Exampletown)
        | \d{{3,6}}\ Example\ Street | Exampletown\ \d{{3,6}}
    )(?![A-Za-z0-9])""",
    re.VERBOSE,
)
"""Matches every stand-in, so that redacted text is not redacted again.

Stored cases also hold addresses with a number, such as "101 Example Street".
"""


@dataclass(frozen=True)
class Replacement:
    """A real value as it was first written, and what stands in for it."""

    real: str = field(repr=False)
    stand_in: str
    kind: Kind


def stand_in(kind: Kind, number: int, original: str) -> str:
    """The original decides only the sort of value. No stand-in needs escaping in JSON."""
    match kind:
        case Kind.EMAIL:
            return f"person-{number}@example.org"
        case Kind.PHONE:
            # 555-0100 to 555-0199 are kept for fiction, and no country has the code 999.
            return f"+130755501{number:02}" if number < 100 else f"+999{number:09}"
        case Kind.CARD:
            from stdnum import luhn

            digits = f"400000990{number:06}"
            return f"{digits}{luhn.calc_check_digit(digits)}"
        case Kind.IBAN:
            from stdnum import iban

            account = f"TEST{number:014}"
            return f"GB{iban.calc_check_digits(f'GB00{account}')}{account}"
        case Kind.ID:
            return f"900-{number // 10_000:02}-{number % 10_000:04}"
        case Kind.NAME:
            return f"{_word(number)}doe"
        case Kind.ACCOUNT if number < 10_000:
            return f"99900{number:04}"
        case Kind.IP if number < 10_000:
            # Both ranges are kept for documentation, and examples seldom use them.
            is_short = "." in original and number < 255
            return f"233.252.0.{number}" if is_short else f"2001:db8::e:{number}"
        case Kind.CODE if number < 10_000:
            return f"9999{number:02}"
        case _ if JSON_NUMBER.fullmatch(original):
            return f"9999{number}"
        case Kind.BIRTH_DATE:
            return str(date(1900, 1, 1) + timedelta(days=number))
        case Kind.ADDRESS if not _POSTCODE.fullmatch(original):
            # Without a house number, which could be taken for the answer to a question.
            sort = "Example Street" if re.search(r"\d", original) else "Exampletown"
            return f"{_word(number)}ford {sort}"
    words = {
        Kind.KEY: "key",
        Kind.PASSWORD: "password",
        Kind.USER: "user",
        Kind.ADDRESS: "postcode",
    }
    return f"example-{words.get(kind, 'value')}-{number:03}"


def _word(number: int) -> str:
    return "".join(_SYLLABLES[int(digit)] for digit in str(number - 1)).title()
