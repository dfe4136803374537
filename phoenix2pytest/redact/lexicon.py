"""What sort of word a word is, from the data of Mimesis. Every set holds lower-case words.

The files are read directly, each on first use: importing Mimesis takes five times as long as
reading all of them.
"""

import json
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from phoenix2pytest.errors import UsageError
from phoenix2pytest.redact.words import listed


@cache
def _read(files: str) -> list[Any]:
    spec = find_spec("mimesis")
    if not spec or not (paths := sorted(Path(str(spec.origin)).parent.glob(f"datasets/{files}"))):
        raise UsageError("Redaction needs the data of the mimesis package. Install it again.")
    return [json.loads(path.read_bytes()) for path in paths]


def _flat(entry: Any) -> list[str]:
    if isinstance(entry, dict):
        return [word for part in entry.values() for word in _flat(part)]
    return list(map(str.lower, entry)) if isinstance(entry, list) else []


@cache
def _words(files: str, *keys: str) -> frozenset[str]:
    return frozenset().union(*(_flat(data.get(key)) for data in _read(files) for key in keys))


def is_a_given_name(word: str, locale: str = "*") -> bool:
    return word in listed("names.also_words") or word in _words(f"{locale}/person.json", "names")


def is_a_surname(word: str, locale: str = "*") -> bool:
    return word in _words(f"{locale}/person.json", "surnames")


def is_a_region(word: str) -> bool:
    return word in _words("en*/address.json", "country", "state", "continent")


def is_a_place(word: str) -> bool:
    return is_a_region(word) or word in _words("en*/address.json", "city")


@cache
def months() -> dict[str, int]:
    """The number of each month by its names, short and long, in many languages."""
    numbers: dict[str, int] = {"sept": 9, "мая": 5}
    for locale in ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "sv", "da", "tr", "ru", "uk"):
        for index, name in enumerate(_flat(_read(f"{locale}/datetime.json")[0]["month"])):
            numbers.setdefault(name.rstrip("."), index % 12 + 1)
    return numbers


@lru_cache(maxsize=20_000)
def is_english(word: str) -> bool:
    """Whether it is an everyday word, or a form of one."""
    if is_a_given_name(word, "en"):  # The list of words is from the web, and holds some names.
        return word in listed("names.also_words")
    endings = (end for end in ("s", "es", "ed", "led", "ing", "ly") if word.endswith(end))
    stems = [word.removesuffix(end) for end in endings if len(word) - len(end) > 2]
    forms = {word, *stems, *(f"{stem}e" for stem in stems)}
    people = _words("en/person.json", "nationality", "language", "occupation")
    known = (_words("en/text.json", "words", "color"), people)
    return any(forms & words for words in known) or not listed("names.also_words").isdisjoint(stems)
