"""A regular expression written as a list of alternatives."""

import re
from collections.abc import Callable, Iterator
from typing import Any


def any_of(*alternatives: str) -> str:
    return f"(?:{'|'.join(alternatives)})"


def gap(most: int) -> str:
    """Up to so many words, each with its space."""
    return rf"(?:[\w'-]+ ){{0,{most}}}?"


class Cue:
    """The ways of saying one thing. It is compiled on first use, since most runs need few.

    It has the methods of a compiled pattern. A cue without capitals is meant for folded text.
    """

    search: Callable[..., re.Match[str] | None]
    match: Callable[..., re.Match[str] | None]
    fullmatch: Callable[..., re.Match[str] | None]
    finditer: Callable[..., Iterator[re.Match[str]]]
    sub: Callable[..., str]

    def __init__(self, *alternatives: str, before: str = "", after: str = "") -> None:
        self.pattern = f"{before}{any_of(*alternatives)}{after}"

    @classmethod
    def words(cls, *alternatives: str) -> "Cue":
        return cls(*alternatives, before=r"\b", after=r"\b")

    def __getattr__(self, method: str) -> Any:
        return vars(self).setdefault(method, getattr(re.compile(self.pattern), method))

    def search_before(self, text: str, position: int, reach: int) -> re.Match[str] | None:
        """Search the `reach` characters that end at a position."""
        return self.search(text, max(position - reach, 0), position)
