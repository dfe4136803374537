"""A regular expression written as a list of alternatives."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

_CUES: "WeakValueDictionary[int, Cue]" = WeakValueDictionary()


def any_of(*alternatives: str) -> str:
    return f"(?:{'|'.join(alternatives)})"


def gap(most: int) -> str:
    """Up to so many words, each with its space."""
    return rf"(?:[\w'-]+ ){{0,{most}}}?"


class Cue:
    """The ways of saying one thing. Compiled on first use: most runs need few.

    A cue without capitals is meant for folded text. `limits` are the `pos` and `endpos` of `re`.
    """

    def __init__(
        self, *alternatives: str, before: str = "", after: str = "", flags: int = 0
    ) -> None:
        self.pattern = f"{before}{any_of(*alternatives)}{after}"
        self._flags = flags
        _CUES[id(self)] = self

    @staticmethod
    def in_use() -> list["Cue"]:
        return [cue for reference in _CUES.valuerefs() if (cue := reference())]

    @classmethod
    def words(cls, *alternatives: str) -> "Cue":
        return cls(*alternatives, before=r"\b", after=r"\b")

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, self._flags)

    def compile(self) -> re.Pattern[str]:
        return self._compiled

    def search(self, text: str, *limits: int) -> re.Match[str] | None:
        return self._compiled.search(text, *limits)

    def match(self, text: str, *limits: int) -> re.Match[str] | None:
        return self._compiled.match(text, *limits)

    def fullmatch(self, text: str, *limits: int) -> re.Match[str] | None:
        return self._compiled.fullmatch(text, *limits)

    def search_before(self, text: str, position: int, reach: int) -> re.Match[str] | None:
        """Search the `reach` characters that end at a position."""
        return self._compiled.search(text, max(position - reach, 0), position)

    def findall(self, text: str) -> list[Any]:
        return self._compiled.findall(text)

    def split(self, text: str) -> list[str]:
        return self._compiled.split(text)

    def finditer(self, text: str, *limits: int) -> Iterator[re.Match[str]]:
        return self._compiled.finditer(text, *limits)

    def sub(self, replacement: Callable[[re.Match[str]], str], text: str) -> str:
        return self._compiled.sub(replacement, text)

    def removed_from(self, text: str) -> str:
        return self._compiled.sub("", text)
