"""The word lists in this folder, named as `file.key`.

A list holds lower-case words and phrases between commas. A `*` stands for any letters.
"""

import re
import tomllib
from functools import cache
from itertools import groupby
from pathlib import Path

LETTERS = "A-Za-zÀ-ÖØ-öø-ɏ\u0300-ӿḀ-ỿ"
"""Those of the scripts with capitals, which also have spaces between their words."""

_EDGE = "(?!(?<=[a-zß-ӿḀ-ỿ])[a-zß-ӿḀ-ỿ])"
_SPECIAL = {"*": r"\w{0,30}", "'": "['’]", ".": r"\.", "+": r"\+"}


@cache
def listed(*names: str) -> frozenset[str]:
    lists = (lists_in(file)[key] for file, key in (name.split(".") for name in names))
    return frozenset(word for words in lists for word in words)


@cache
def lists_in(file: str) -> dict[str, list[str]]:
    table = tomllib.loads(Path(__file__).with_name(f"{file}.toml").read_text(encoding="utf-8"))
    return {key: [word.strip() for word in words.split(",")] for key, words in table.items()}


def any_of(*names: str) -> str:
    """A pattern for the longest whole phrase of these lists, in a lower-case text."""
    # Grouped by their first letter, most phrases are passed over at once.
    phrases = sorted(listed(*names), key=lambda word: (word[0], -len(word), word))
    choices = (
        f"{_pattern(first)}(?:{'|'.join(_pattern(phrase[1:]) for phrase in group)})"
        for first, group in groupby(phrases, key=lambda phrase: phrase[0])
    )
    return rf"(?:(?=\S){_EDGE}(?:{'|'.join(choices)}){_EDGE})"


@cache
def phrases(name: str) -> re.Pattern[str]:
    """Like `any_of`, compiled on first use."""
    return re.compile(any_of(name))


def lowered(text: str) -> str:
    """Lower case, with every character still in its place."""
    return text.replace("İ", "I").lower()


def _pattern(phrase: str) -> str:
    return "".join(_SPECIAL.get(character, character) for character in phrase)
