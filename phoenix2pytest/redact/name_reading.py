"""Tells whether the words at a place are a person's name, and where it ends."""

import re
from enum import IntEnum

from phoenix2pytest.redact.lexicon import (
    given_names,
    is_english,
    months,
    places,
    regions,
    surnames,
    word_set,
)
from phoenix2pytest.redact.stand_ins import STAND_IN

LETTERS = "A-Za-zÀ-ÖØ-öø-ɏ\u0300-ӿḀ-ỿ"
TITLE = (
    r"(?:mr|mrs|ms|miss|mx|herrn?|frau|mme|madame|monsieur|sra?|señora?|signora?|sig"
    r"|pan(?:ie?)?)\.? "
)
_TITLE = re.compile(rf"(?:{TITLE}|dr\.? |prof\.? )+", re.IGNORECASE)
_WORD = re.compile(
    rf"[{LETTERS}]++(?:(?:-|['’](?!(?:s|m|ll|d|ve|t|re)\b))[{LETTERS}]++)*+(?![\d_@])"
)
_PARTICLES = word_set("van von der den de del della di da dos das du la le bin binti al el ter")
# They pass for names: some list has them, or they often stand in capitals beside one.
_NEVER = word_set(
    "i im a an the and or but so my me we our you your he she it its his her they this that"
    " there here is am are was has not no yes ok okay hi hello hey dear thanks thank please pls"
    " can do in on at to of for from with about all any very just still also again everyone sir"
    " madam mom mum dad dob ssn id tel email phone mobile sent name unknown none redacted monday"
    " tuesday wednesday hanım bey btw surname viele liebe beste vegan olen thursday friday"
    " saturday sunday ich und sie ihr damen herren je et y e en ik mi mein meine mon customer"
    " client user patient member guest account order policy kunde kundin cliente"
)
_BRANDS = word_set("alexa siri claude mercedes zara kia nike ikea dell")
_ADJECTIVE = re.compile(r"...(?:ous|ful|tic|ian|ated|ted|sed|ing|ive|less|ble)$")
_MODEL = re.compile(r" (?:\d|[A-Z])")
_ORGANISATION = re.compile(
    r"(?:inc|ltd|llc|gmbh|corp|co|company|bank|team|support|services?|care|group|store|shop|clinic"
    r"|hospital|hotel|airlines?|air|airport|insurance|university|school|street|st|road|rd|avenue"
    r"|ave|drive|station|plan|plus|pro|max|premium|card|pay|prime|express|assistant|bot|ai|center"
    r"|centre)"
)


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


def name_at(text: str, position: int, trust: Trust) -> tuple[int, int] | None:
    if title := _TITLE.match(text, position):
        position, trust = title.end(), Trust.HIGH if trust else trust
    words = _words_at(text, position)
    if len(words) > 1 and len(words[0][0]) == 1 and trust > Trust.LOW:  # R J Macallister
        trust = Trust.HIGH
    if not words or (words[0][0].islower() and not _may_be_lower_case(words, trust)):
        return None
    if trust < Trust.HIGH and not _is_a_person([word[0] for word in words], trust):
        return None
    return position, words[-1].end()


def lone_name_at(text: str, position: int, trust: Trust) -> tuple[int, int] | None:
    """A name in capitals that is not also a month, a region, a brand or an everyday word."""
    span = name_at(text, position, trust)
    word = text[slice(*span)].lower() if span else ""
    if not span or len(word) < 3 or text[position].islower() or _MODEL.match(text, span[1]):
        return None
    is_a_thing = word in _BRANDS or word in months() or word in regions() or is_english(word)
    return None if is_a_thing else span


def _words_at(text: str, position: int) -> list[re.Match[str]]:
    words: list[re.Match[str]] = []
    while len(words) < 6 and (word := _WORD.match(text, position)):
        is_initial = len(word[0]) == 1 and word[0].isupper() and text.startswith(".", word.end())
        if word[0].lower() in _NEVER and not is_initial and not _is_short_name(words, word):
            break
        if words and not _continues(words[0][0], word):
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
        return trust > Trust.NONE and has_surname and first in given_names()
    if trust is Trust.HIGH:
        return not re.search(r"^(?:in|un|mis).{5}|(?:ed|ing|ly)$", first) or first in given_names()
    return trust > Trust.NONE and len(first) > 2 and first in given_names()


def _is_a_person(words: list[str], trust: Trust) -> bool:
    lower = [word.lower() for word in words if len(word) > 1]
    if not lower or any(_ORGANISATION.fullmatch(word) for word in lower):
        return False
    if STAND_IN.match(words[0]):
        return False
    is_given = lower[0].partition("-")[0] in given_names()
    is_surname = lower[-1] in surnames()
    strange = [not is_english(word) for word in lower]
    if len(words) == 1:
        if is_given:
            return trust > Trust.LOW or (trust is Trust.LOW and strange[0])
        is_strange = strange[0] and words[0].istitle() and not _ADJECTIVE.search(lower[0])
        return trust > Trust.LOW and is_strange and lower[0] not in places()
    if " ".join(lower) in places():
        return False
    if is_given:
        return is_surname or strange[-1] or trust > Trust.LOW
    if trust is Trust.NONE:
        return strange[0] and is_surname and strange[-1]
    return (strange[0] or trust > Trust.LOW) and (strange[-1] or (strange[0] and is_surname))
