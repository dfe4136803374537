"""Finds names that nothing announces. They count only in a customer's dealings with a business."""

import re
from collections.abc import Iterator

from phoenix2pytest.redact.hits import Hit, Kind, Voice
from phoenix2pytest.redact.lexicon import given_names, is_english, surnames
from phoenix2pytest.redact.name_reading import LETTERS, Trust, lone_name_at, name_at
from phoenix2pytest.redact.sentences import (
    A_SUBJECT,
    ENGLISH,
    FIRST_OR_SECOND_PERSON,
    SERVICE,
    lead_up,
    rest_of_sentence,
)

_CAPITALISED = re.compile(rf"(?<![{LETTERS}'’@./_-])(?![a-zà-ÿа-я])[{LETTERS}]{{2}}")
_LOWER_CASE = re.compile(r"(?<!\S)[a-z]{3,15}(?=[ ,.?']|$)")
_BEFORE_A_PERSON = re.compile(r"\b(?:for|tell|ask|add|remove|with|call|text) $")
_OF_A_PERSON = re.compile(r"\b(?:he|she|his|her|him)\b|[$€£]\d+ to ")
_GERMAN = re.compile(r"\b(?:und|ich|der|das|nicht|ist|meine?|bitte|sie)\b")
_STANDS_ALONE = re.compile(r"[ \t]*(?:$|\n|[,(|/])")
_AS_A_PERSON = re.compile(
    r"['’]s (?:\w+ )?(?:account|order|parcel|package|booking|appointment|lesson|school|report|class"
    r"|birthday|prescription|results|ticket|seat|passport|teacher|mum|mom|dad|room|fees?|record"
    r"|medication|inhaler|card|address|phone|claim|payslip|salary|shift)"
    r"| (?:is|turns|turned) \d\d?\b| (?:was born|passed away|is allergic|is off sick|moved out"
    r"|lives)| from (?:unit|flat|room|apt|accounts|hr|finance)\b"
)
_STARTS_A_FIELD = re.compile(r"""(?:^|["'|,;:=]) ?$""")
_ENDS_A_FIELD = re.compile(r"""(?:[^\s"|,;]++ ?){1,4}(?:$|["|,;(-])""")
_A_JOURNEY = re.compile(r"\b(?:flights?|fly|flying|train|bus|trip|travel\w*|via|route)\b")
_NOT_BEFORE_A_PERSON = re.compile(
    r"\b(?:hotel|see|watch|read|prefer|love|bought|ordered|wear|an?|the|my|our|your|new|by|about"
    r"|on|in|at|near|of|via|like|than|dr\.?|doctor|st\.?|saint|\d+) \W{0,2}$"
)


def find_uncued_names(text: str, lower: str, voice: Voice, has_details: bool) -> Iterator[Hit]:
    """`has_details` says that the text holds other private values."""
    in_english, has_capital_nouns = ENGLISH.search(lower), _GERMAN.search(lower)
    is_about_people = has_details or _OF_A_PERSON.search(lower)
    takes_strange_words = is_about_people and voice is not Voice.ASSISTANT
    if in_english and voice in (Voice.USER, Voice.REVIEWER):
        yield from _in_lower_case(text, lower, voice)
    reach, last_subject = 0, -99
    for word in _CAPITALISED.finditer(text):
        start = word.start()
        span = name_at(text, start, Trust.FAIR) if start >= reach else None
        if not span:
            continue
        name, lead = text[slice(*span)], lead_up(lower, start)
        rest = rest_of_sentence(lower, start)
        is_another = start - last_subject < 10 and lead.endswith((" or ", " and "))
        is_in_a_title = _follows_a_capital(text[start - len(lead) : start])
        if is_another or is_in_a_title or _is_a_subject(lead, rest, voice):
            reach = last_subject = span[1]
            continue
        is_first, is_alone = not any(map(str.isalpha, lead)), _STANDS_ALONE.match(text, span[1])
        # In another language, any first word of a sentence is strange, and may be a name somewhere.
        is_telling = in_english or not is_first or is_alone
        if _AS_A_PERSON.match(lower, span[1]):
            is_a_name = bool(
                lone_name_at(text, start, Trust.FAIR) or name_at(text, start, Trust.LOW)
            )
        elif " " not in name:
            is_a_place = _A_JOURNEY.search(lead) and re.search(r"\b(?:to|from|or) $", lead)
            is_a_name = bool(is_telling and not is_a_place and lone_name_at(text, start, Trust.LOW))
        elif name.istitle() and is_telling and not has_capital_nouns:
            is_expected = takes_strange_words or lead.endswith(" for ")
            is_a_name = bool(name_at(text, start, Trust.LOW if is_expected else Trust.NONE))
        else:
            is_a_name = bool(name_at(text, start, Trust.NONE))
        if is_a_name:
            reach = span[1]
            yield Hit(*span, Kind.NAME)


def _in_lower_case(text: str, lower: str, voice: Voice) -> Iterator[Hit]:
    for word in _LOWER_CASE.finditer(text):
        span = name_at(text, word.start(), Trust.LOW) if word[0] in given_names() else None
        if not span or is_english(word[0]):
            continue
        lead, rest = lead_up(lower, span[0]), rest_of_sentence(lower, span[0])
        has_a_surname = text[word.end() : span[1]].rpartition(" ")[2] in surnames()
        is_named = len(word[0]) > 3 and _BEFORE_A_PERSON.search(lead)
        if (has_a_surname or is_named) and not _is_a_subject(lead, rest, voice):
            yield Hit(*span, Kind.NAME)


def _is_a_subject(lead: str, rest: str, voice: Voice) -> bool:
    """Whether the sentence is about a person or a brand, and not about a customer's affairs."""
    if _NOT_BEFORE_A_PERSON.search(lead):
        return True
    if voice is Voice.TOOL:
        is_a_field = _STARTS_A_FIELD.search(lead) and _ENDS_A_FIELD.match(rest)
        return bool(A_SUBJECT.search(lead[-25:])) or not (is_a_field or SERVICE.search(lead + rest))
    is_own = voice is Voice.USER and (not rest.endswith("?") or FIRST_OR_SECOND_PERSON.search(lead))
    return bool(A_SUBJECT.search(lead + rest)) or not (is_own or SERVICE.search(lead + rest))


def _follows_a_capital(lead: str) -> bool:
    """As the last word of "Hotel Victoria" does. The first word of a sentence says nothing."""
    return bool(re.search(r"\w\W+[A-Z][a-z]+ $", lead))
