"""A regular expression written as a list of alternatives."""

import re
from collections.abc import Iterator
from functools import cached_property


def any_of(*alternatives: str) -> str:
    return f"(?:{'|'.join(alternatives)})"


def gap(most: int) -> str:
    """Up to so many words, each with its space."""
    return rf"(?:[\w'-]+ ){{0,{most}}}?"


class Cue:
    """The ways of saying one thing, in folded text. Compiled on first use: most runs need few."""

    def __init__(self, *alternatives: str, before: str = "", after: str = "") -> None:
        self.pattern = f"{before}{any_of(*alternatives)}{after}"

    @classmethod
    def words(cls, *alternatives: str) -> "Cue":
        return cls(*alternatives, before=r"\b", after=r"\b")

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    def search(self, text: str, *limits: int) -> re.Match[str] | None:
        return self._compiled.search(text, *limits)

    def match(self, text: str, *limits: int) -> re.Match[str] | None:
        return self._compiled.match(text, *limits)

    def finditer(self, text: str, *limits: int) -> Iterator[re.Match[str]]:
        return self._compiled.finditer(text, *limits)

    def removed_from(self, text: str) -> str:
        return self._compiled.sub("", text)
