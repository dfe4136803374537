"""The word lists in this folder, named as `file.key`, and a text that knows what it holds of them.

A list holds lower-case words and phrases between commas. A `*` stands for any letters.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path

from phoenix2pytest.redact.hits import Span, outermost

LETTERS = "A-Za-zÀ-ÖØ-öø-ɏ\u0300-ӿḀ-ỿ"
"""Those of the scripts with capitals, which also have spaces between their words."""

# In the other scripts, each character counts as a word.
_WORD = re.compile(rf"[{LETTERS}]+|[^\0-ӿ]")
_STEM = re.compile(rf"\*?(?:{_WORD.pattern})\*?")
_INSIDE_A_WORD = re.compile(rf"(?<=[{LETTERS}])[{LETTERS}]")


class Wording(str):
    """A text in lower case, with every character still in its place.

    Its words are looked up once. Only a phrase whose longest word is among them is searched for.
    """

    _phrases: dict[str, list[str]]

    @staticmethod
    def of(text: str) -> "Wording":
        wording = Wording(lowered(text))
        phrases = wording._phrases = {}
        for word in set(_WORD.findall(wording)):
            for name, phrase in _phrases_with(word):
                phrases.setdefault(name, []).append(phrase)
        return wording

    def part(self, start: int, end: int) -> "Wording":
        part = Wording(self[max(0, start) : end])
        part._phrases = self._phrases
        return part

    def has(self, *lists: str) -> bool:
        return not self._phrases.keys().isdisjoint(lists) and any(self._spans(*lists))

    def spans(self, name: str) -> list[Span]:
        """Where the phrases of a list stand. Of two at one place, the longer wins."""
        return list(outermost(self._spans(name))) if name in self._phrases else []

    def _spans(self, *lists: str) -> Iterator[Span]:
        for name in lists:
            for phrase in self._phrases.get(name, ()):
                for match in _pattern(phrase).finditer(self):
                    start, end = match.span()
                    if not (_INSIDE_A_WORD.match(self, start) or _INSIDE_A_WORD.match(self, end)):
                        yield start, end


def lowered(text: str) -> str:
    return text.replace("İ", "I").replace("’", "'").lower()


@cache
def listed(*names: str) -> frozenset[str]:
    lists = (lists_in(file)[key] for file, key in (name.split(".") for name in names))
    return frozenset(word for words in lists for word in words)


@cache
def lists_in(file: str) -> dict[str, list[str]]:
    table = tomllib.loads(Path(__file__).with_name(f"{file}.toml").read_text(encoding="utf-8"))
    return {key: [word.strip() for word in words.split(",")] for key, words in table.items()}


@cache
def _by_stem() -> dict[str, list[tuple[str, str]]]:
    index = defaultdict(list)
    for file in ("labels", "names", "places", "topics"):
        for key, phrases in lists_in(file).items():
            for phrase in phrases:
                stem = max(_STEM.findall(phrase), key=len, default=phrase)
                index[stem].append((f"{file}.{key}", phrase))
    return index


@lru_cache(maxsize=50_000)
def _phrases_with(word: str) -> list[tuple[str, str]]:
    sizes, index = range(1, min(len(word), 16) + 1), _by_stem()
    stems = [word, *(f"{word[:n]}*" for n in sizes), *(f"*{word[-n:]}" for n in sizes)]
    return [entry for stem in stems if stem in index for entry in index[stem]]


@cache
def _pattern(phrase: str) -> re.Pattern[str]:
    return re.compile(re.escape(phrase).replace(r"\*", r"\w{0,30}"))
