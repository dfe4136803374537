"""A private value in a text, and the view of a text in which values are looked for."""

import re
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """The values are the words that summaries use."""

    KEY = "key or token"
    PASSWORD = "password"
    EMAIL = "e-mail address"
    PHONE = "phone number"
    CARD = "card number"
    IBAN = "IBAN"
    ID = "id number"
    NAME = "name"
    ADDRESS = "address"
    BIRTH_DATE = "date of birth"
    CUSTOM = "custom value"


class Hit(NamedTuple):
    start: int
    end: int
    kind: Kind


_ESCAPE = re.compile(r"(?<!\\)\\++(?:[nrt]|u([0-9a-fA-F]{4}))")
_TYPOGRAPHY = re.compile("([\u00a0\u2009\u202f])|[\u2010-\u2013]")


def plain_view(text: str) -> str:
    r"""The text with its JSON escapes and typographic spaces read, and every offset unchanged.

    Without it, the address in `"To:\nann@corp.com"` would start at the `n`, and replacing it would
    leave a stray backslash.
    """
    if "\\" in text:
        text = _ESCAPE.sub(_read_escape, text)
    if not text.isascii():
        text = _TYPOGRAPHY.sub(lambda match: " " if match[1] else "-", text)
    return text


def _read_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16)) if escape[1] else "\t"
    return ("\t" if character in "\"'\\\n" else character) * len(escape[0])
