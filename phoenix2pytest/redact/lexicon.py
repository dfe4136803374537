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


def _entries(files: str, *keys: str) -> list[str]:
    spec = find_spec("mimesis")
    paths = (
        sorted(Path(spec.origin).parent.glob(f"datasets/{files}")) if spec and spec.origin else []
    )
    if not paths:
        raise UsageError("Redaction needs the data of the mimesis package. Install it again.")
    return [word for path in paths for key in keys for word in _flat(_read(path).get(key, []))]


@cache
def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _flat(entry: Any) -> list[str]:
    if isinstance(entry, dict):
        return [word for part in entry.values() for word in _flat(part)]
    return [word.lower() for word in entry] if isinstance(entry, list) else []


@cache
def given_names(locale: str = "*") -> frozenset[str]:
    return frozenset(_entries(f"{locale}/person.json", "names")) | listed("names.also_words")


@cache
def surnames(locale: str = "*") -> frozenset[str]:
    return frozenset(_entries(f"{locale}/person.json", "surnames"))


@cache
def regions() -> frozenset[str]:
    return frozenset(_entries("en*/address.json", "country", "state", "continent"))


@cache
def places() -> frozenset[str]:
    return regions() | frozenset(_entries("en*/address.json", "city"))


@cache
def months() -> dict[str, int]:
    """The number of each month by its names, short and long, in many languages."""
    numbers: dict[str, int] = {"sept": 9}
    for locale in ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "sv", "da", "tr", "ru", "uk"):
        for index, name in enumerate(_entries(f"{locale}/datetime.json", "month")):
            numbers.setdefault(name.rstrip("."), index % 12 + 1)
    return numbers


@cache
def _english() -> frozenset[str]:
    people = _entries("en/person.json", "nationality", "language", "occupation")
    words = frozenset([*_entries("en/text.json", "words", "color"), *people])
    return (words - _english_names()) | listed("names.also_words")


@cache
def _english_names() -> frozenset[str]:
    """Given names that are no word. The list of words is from the web, and holds some of them."""
    return frozenset(_entries("en/person.json", "names")) - listed("names.also_words")


@lru_cache(maxsize=20_000)
def is_english(word: str) -> bool:
    """Whether it is an everyday word, or a form of one."""
    if word in _english_names():
        return False
    known = _english()
    endings = (end for end in ("s", "es", "ed", "ing", "ly") if word.endswith(end))
    stems = (word.removesuffix(end) for end in endings if len(word) - len(end) > 2)
    return word in known or any(stem in known or f"{stem}e" in known for stem in stems)
