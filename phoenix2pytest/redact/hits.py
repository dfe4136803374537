"""A private value in a text, and what all the finders share."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum, auto
from typing import Any, NamedTuple, TypeVar, cast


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


class Voice(StrEnum):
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


Span = tuple[int, int]
Spanning = TypeVar("Spanning", bound=tuple[int, int, *tuple[Any, ...]])


def outermost(parts: Iterable[Spanning]) -> Iterator[Spanning]:
    """In order, without those that lie inside another. Of two equal spans the first wins."""
    reach = 0
    for part in sorted(parts, key=lambda part: (part[0], -part[1])):
        if part[1] > reach:
            reach = part[1]
            yield part


class _Uncompiled:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self.flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, getattr(re.compile(self.pattern, self.flags), name))
        return getattr(self, name)


def lazy(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Compiled on first use. Most patterns wait for a cue that most runs never meet."""
    return cast("re.Pattern[str]", _Uncompiled(pattern, flags))


JSON_NUMBER = lazy(r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?")


def digits_of(text: str) -> str:
    return re.sub(r"\D", "", text)
