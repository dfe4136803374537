"""Tells whether the words at a place are a person's name, and where it ends."""

import re
from enum import IntEnum

from phoenix2pytest.redact.lexicon import given_names, is_english, months, places, regions, surnames
from phoenix2pytest.redact.stand_ins import STAND_IN
from phoenix2pytest.redact.words import LETTERS, listed, lowered

Span = tuple[int, int]

_TITLE = re.compile(rf"(?i:{'|'.join(sorted(listed('names.titles')))}|dr|prof)\.? ")
_WORD = re.compile(
    rf"[{LETTERS}]++(?:(?:-|['’](?!(?:s|m|ll|d|ve|t|re)\b))[{LETTERS}]++)*+(?![\d_@])"
)
_PARTICLES = listed("names.particles")
_NEVER = listed("names.never")
_OPENERS = listed("names.greetings", "names.farewells", "names.titles", "names.relatives")
_ADJECTIVE = re.compile(r"...(?:ous|ful|tic|ated|ted|sed|ing|ive|less|ble)$")
_MODEL = re.compile(r" (?:\d|[A-Z])")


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


def name_at(text: str, position: int, trust: Trust) -> Span | None:
    if title := _TITLE.match(text, position):
        position, trust = title.end(), Trust.HIGH if trust else trust
    words = _words_at(text, position)
    if words and trust < Trust.HIGH and lowered(words[0][0]) in _OPENERS:
        return None
    if len(words) > 1 and len(words[0][0]) == 1 and trust > Trust.LOW:  # R J Macallister
        trust = Trust.HIGH
    if not words or (words[0][0].islower() and not _may_be_lower_case(words, trust)):
        return None
    if trust < Trust.HIGH and not _is_a_person([word[0] for word in words], trust):
        return None
    return position, words[-1].end()


def lone_name_at(text: str, position: int, trust: Trust) -> Span | None:
    """A name in capitals that is not also a month, a region, a brand or an everyday word."""
    span = name_at(text, position, trust)
    word = text[slice(*span)].lower() if span else ""
    if not span or len(word) < 3 or text[position].islower() or _MODEL.match(text, span[1]):
        return None
    is_a_thing = (
        word in listed("names.brands") or word in months() or word in regions() or is_english(word)
    )
    return None if is_a_thing else span


def _words_at(text: str, position: int) -> list[re.Match[str]]:
    words: list[re.Match[str]] = []
    while len(words) < 6 and (word := _WORD.match(text, position)):
        is_initial = len(word[0]) == 1 and word[0].isupper() and text.startswith(".", word.end())
        if word[0].lower() in _NEVER and not is_initial and not _is_short_name(words, word):
            break
        if STAND_IN.match(word[0]) or (words and not _continues(words[0][0], word)):
            break
        if len(words) == 3 and words[0][0].islower() and word[0].islower():
            break
        words.append(word)
        position = word.end() + is_initial + 1
        if text[position - 1 : position] != " ":
            break
    while words and words[-1][0] in _PARTICLES:
        words.pop()
    return words


def _is_short_name(before: list[re.Match[str]], word: re.Match[str]) -> bool:
    is_an_initial = word[0] == "A" and word.string[word.end() : word.end() + 2].isupper()
    return bool(before) and (is_an_initial or word[0] in ("An", "Do", "He", "So"))


def _continues(first: str, word: re.Match[str]) -> bool:
    value, text = word[0], word.string
    if text.startswith(":", word.end()) and is_english(value.lower()):
        return False
    if value in _PARTICLES:
        return True
    if first[0].isupper():
        is_acronym = value.isupper() and len(value) > 1 and not first.isupper()
        return value[0].isupper() and (not is_acronym or value.lower() in surnames())
    if (len(value) == 1 or value.lower() in surnames()) and re.match(
        r"[,.\n]|$| here| and", text[word.end() : word.end() + 5]
    ):
        return True
    return len(value) > 2 and not is_english(value.lower())


def _may_be_lower_case(words: list[re.Match[str]], trust: Trust) -> bool:
    first = words[0][0]
    if first in _PARTICLES:
        return trust is Trust.HIGH and not words[-1][0].islower()
    if is_english(first):
        has_surname = len(words) > 1 and words[1][0] in surnames()
        has_surname |= words[0].string.startswith((" here", " again"), words[0].end())
        return trust > Trust.NONE and has_surname and first in given_names()
    if trust is Trust.HIGH:
        return not re.search(r"^(?:in|un|mis).{5}|(?:ed|ing|ly)$", first) or first in given_names()
    return trust > Trust.NONE and len(first) > 2 and first in given_names()


def _is_a_person(words: list[str], trust: Trust) -> bool:
    lower = [lowered(word) for word in words if len(word) > 1]
    if not lower or not listed("names.organisations").isdisjoint(lower):
        return False
    is_given = lower[0].partition("-")[0] in given_names()
    is_surname = lower[-1] in surnames()
    strange = [len(word) < 3 or not is_english(word) for word in lower]
    if len(words) == 1:
        if is_given:
            is_telling = strange[0] or (words[0].istitle() and lower[0] not in months())
            return trust > Trust.LOW or (trust is Trust.LOW and is_telling)
        is_strange = strange[0] and words[0].istitle() and not _ADJECTIVE.search(lower[0])
        return trust > Trust.LOW and is_strange and lower[0] not in places()
    if " ".join(lower) in places():
        return False
    if is_given:
        return is_surname or strange[-1] or trust > Trust.LOW
    if trust is Trust.NONE:
        return strange[0] and is_surname and strange[-1]
    if sum(strange) > 1 or (strange[0] and is_surname):
        return True
    return trust > Trust.LOW and strange[-1]
