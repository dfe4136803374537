"""Reserved values to put in place of private ones. Each depends only on its number in the case."""

import re
from datetime import date, timedelta

from phoenix2pytest.redact.hits import JSON_NUMBER, Kind

_SYLLABLES = ("al", "bri", "cor", "del", "fen", "gar", "hal", "jun", "kel", "mar")
_NAME = f"(?:{'|'.join(_SYLLABLES).title()})(?:{'|'.join(_SYLLABLES)}){{0,5}}doe"

STAND_IN = re.compile(
    rf"""(?<![A-Za-z0-9])(?:
        example-(?:key|password|value)-\d{{3,6}} | person-\d{{1,6}}@example\.org
        | \+?130755501\d\d | \+?999000\d{{6}} | 400000990\d{{7}} | GB\d\dTEST0{{8}}\d{{6}}
        | 900-?0\d-?\d{{4}} | 9999\d{{1,4}} | 190\d-\d\d-\d\d | {_NAME}(?:\ {_NAME})*
        | \d{{3,6}}\ Example\ Street | Exampletown\ \d{{3,6}}
    )(?![A-Za-z0-9])""",
    re.VERBOSE,
)
"""Matches every stand-in, so that redacted text is not redacted again."""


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
            return "".join(_SYLLABLES[int(digit)] for digit in str(number - 1)).title() + "doe"
        case _ if JSON_NUMBER.fullmatch(original):
            return f"9999{number}"
        case Kind.BIRTH_DATE:
            return str(date(1900, 1, 1) + timedelta(days=number))
        case Kind.ADDRESS if re.search(r"\d", original):
            return f"{100 + number} Example Street"
        case Kind.ADDRESS:
            return f"Exampletown {100 + number}"
    word = {Kind.KEY: "key", Kind.PASSWORD: "password"}.get(kind, "value")
    return f"example-{word}-{number:03}"
