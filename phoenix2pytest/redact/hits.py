"""A private value in a text, and the view of a text in which values are looked for."""

import re
from bisect import bisect_left
from enum import Enum, StrEnum, auto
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
    ACCOUNT = "account number"
    USER = "user name"
    CODE = "one-time code"
    IP = "IP address"
    CUSTOM = "custom value"


class Voice(Enum):
    """Whose words a text holds."""

    USER = auto()
    ASSISTANT = auto()
    REVIEWER = auto()
    COMPANY = auto()
    """The system prompt, documents and tool definitions."""
    TOOL = auto()
    NOBODY = auto()
    """Ids, links and keys, which are not prose."""


class Hit(NamedTuple):
    start: int
    end: int
    kind: Kind
    is_loose: bool = False
    """Found under a key that only suggests it."""


JSON_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?")

STATE = (
    "[a-z]{1,20}(?:ed|ing|ly|ble|ful|less|ive)|(?:in)?(?:correct|valid|secure)|(?:un)?(?:known"
    "|safe)|strong|simple|secret|private|hidden|stolen|forgotten|different|necessary|mandatory"
    "|important"
)
"""Words that say how things stand with a secret, in the place where the secret could be."""

_ESCAPE = re.compile(r"(?<!\\)\\++(?:[nrt]|u([0-9a-fA-F]{4}))")
_TYPOGRAPHY = re.compile("([\u00a0\u2009\u202f])|[\u2010-\u2013]")


class View:
    r"""A text with its JSON escapes and typographic spaces read, and the way back to the original.

    Without it, the address in `"To:\nann@corp.com"` would start at the `n`, and replacing it would
    leave a stray backslash.
    """

    def __init__(self, original: str) -> None:
        self.original = original
        self._escapes: list[int] = []
        self._shifts = [0]
        self.text = _ESCAPE.sub(self._read, original) if "\\" in original else original
        if not self.text.isascii():
            self.text = _TYPOGRAPHY.sub(lambda match: " " if match[1] else "-", self.text)

    def source(self, position: int) -> int:
        """Where a position in `text` lies in `original`."""
        return position + self._shifts[bisect_left(self._escapes, position)]

    def written(self, start: int, end: int) -> str:
        return self.original[self.source(start) : self.source(end)]

    def _read(self, escape: re.Match[str]) -> str:
        self._escapes.append(escape.start() - self._shifts[-1])
        self._shifts.append(self._shifts[-1] + len(escape[0]) - 1)
        character = chr(int(escape[1], 16)) if escape[1] else "\t"
        # These would end the JSON string in which they stand.
        return "\t" if character in "\"'\\\n" else character
