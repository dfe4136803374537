"""Tells whether the words at a place are a person's name, and where it ends."""

import re
from enum import IntEnum
from functools import lru_cache

from phoenix2pytest.redact import lexicon
from phoenix2pytest.redact.hits import Hit, Kind, lazy
from phoenix2pytest.redact.lexicon import is_a_given_name, is_a_place, is_a_surname, is_english
from phoenix2pytest.redact.stand_ins import STAND_IN
from phoenix2pytest.redact.words import LETTERS, listed, lowered

_WORD = lazy(rf"[{LETTERS}]++(?:(?:-|['’](?!(?:s|m|ll|d|ve|t|re)\b))[{LETTERS}]++)*+(?![\d_@])")
_INITIAL = lazy(r"[A-Z]\.|[A-HJ-Z] [A-Z]")
_INFLECTED = lazy(r"^(?:in|un|mis).{5}|...(?:ous|ful|tic|ed|ing|ive|less|ble|ly)$")
_PARTICLES = listed("names.particles")
_TITLES = listed("names.titles") | {"dr", "prof"}
_OPENERS = listed("names.greetings", "names.farewells", "names.relatives")


class Trust(IntEnum):
    """How firmly the words before a place say that a name comes next."""

    NONE = 0
    """Only a given name with a surname will do."""
    LOW = 1
    """As after "this is": a known given name, or two words that are nothing else."""
    FAIR = 2
    """As after "Hi" or "my son": also one word that is nothing else."""
    HIGH = 3
    """As after "my name is": any word in capitals."""


def name_at(text: str, start: int, trust: Trust) -> Hit | None:
    title = re.match(r"(\w+)\.? ", text[start : start + 12])
    if title and title[1].lower() in _TITLES:
        start, trust = start + title.end(), Trust.HIGH if trust else trust
    words: list[re.Match[str]] = []
    position = start
    while len(words) < 6 and (word := _WORD.match(text, position)) and _belongs(word, words):
        words.append(word)
        position = word.end() + (2 if len(word[0]) == 1 and text.startswith(".", word.end()) else 1)
        if text[position - 1 : position] != " ":
            break
    while words and words[-1][0] in _PARTICLES:
        words.pop()
    is_a_name = words and _is_a_name(trust, *(word[0] for word in words))
    return Hit(start, words[-1].end(), Kind.NAME) if is_a_name else None


def lone_name_at(text: str, start: int, trust: Trust) -> Hit | None:
    """A name in capitals that is not also a month, a region, a brand or an everyday word."""
    name = name_at(text, start, trust) if text[start : start + 1].isupper() else None
    if not name or re.match(r" (?:\d|[A-Z])", text[name.end : name.end + 2]):  # Galaxy S24
        return None
    word = text[start : name.end].lower()
    is_a_thing = word in listed("names.brands") or word in lexicon.months() or is_english(word)
    return None if is_a_thing or lexicon.is_a_region(word) else name


def _belongs(word: re.Match[str], before: list[re.Match[str]]) -> bool:
    value, lower, text = word[0], lowered(word[0]), word.string
    if _INITIAL.match(text, word.start()) or (before and value in ("An", "Do", "He", "So")):
        return True
    if lower in listed("names.never") or (lower.endswith("doe") and STAND_IN.match(value)):
        return False
    if not before or value in _PARTICLES:
        return True
    if text.startswith(":", word.end()) and is_english(lower):  # the next field's label
        return False
    if before[0][0][0].isupper() or before[0][0] in _PARTICLES:
        is_an_acronym = value.isupper() and len(value) > 1 and not before[0][0].isupper()
        return value[0].isupper() and (not is_an_acronym or is_a_surname(lower))
    is_last = re.match(r"[,.\n]|$| here| and", text[word.end() : word.end() + 5])
    is_strange = len(value) > 2 and not is_english(lower)
    return len(before) < 3 and (is_strange or bool(is_last and is_a_surname(lower)))


@lru_cache(maxsize=4096)
def _is_a_name(trust: Trust, *words: str) -> bool:
    lower = [lowered(word) for word in words if len(word) > 1 and word not in _PARTICLES]
    if not lower:
        return False
    first, last = lower[0], lower[-1]
    if words[0].islower() and words[0] not in _PARTICLES:
        is_plain = not is_english(first) or (len(lower) > 1 and is_a_surname(last))
        if trust is Trust.HIGH and not is_english(first) and not _INFLECTED.search(first):
            return True
        return trust > Trust.NONE and is_plain and len(first) > 2 and is_a_given_name(first)
    if trust is Trust.HIGH or (trust and len(words[0]) == 1 and not is_english(last)):  # R J Tull
        return True
    if first in _OPENERS or not listed("names.organisations").isdisjoint(lower):
        return False
    is_given = is_a_given_name(first.partition("-")[0])
    strange = [len(word) < 3 or not is_english(word) for word in lower]
    if len(words) == 1 and is_given:
        return trust > Trust.NONE and (trust > Trust.LOW or first not in lexicon.months())
    if is_a_place(" ".join(lower)):
        return False
    if len(words) == 1:
        is_odd = strange[0] and words[0].istitle() and not _INFLECTED.search(first)
        return trust is Trust.FAIR and is_odd
    if trust is Trust.FAIR and (is_given or strange[-1] or (strange[0] and is_a_surname(last))):
        return True
    if is_given:
        return strange[-1] or is_a_surname(last)
    return strange[0] and any(strange[1:]) and (trust > Trust.NONE or is_a_surname(last))


def starts_like_a_name(value: str, text: str) -> bool:
    """For scripts without capitals."""
    if "가" <= value[0] <= "힣":
        return len(value) > 2 and is_a_surname(value[0], "ko")
    if is_a_given_name(value.partition(" ")[0]) or is_a_surname(value[:2], "ja"):
        return not re.search("[ぁ-ん]", value)
    is_chinese = not re.search("[ぁ-ん]", text[:200]) and len(value) < 4
    return is_a_surname(value[:3], "ja") or (is_chinese and is_a_surname(value[0], "zh"))
