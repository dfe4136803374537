"""Demands on the reply as a whole: its case, what it is wrapped in, and no chatter round it."""

import re
from collections.abc import Iterator

from phoenix2pytest.engines.rules.finding import Check
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.sentence import NEGATION, Sentence

_CASE = (
    r"\b(?:(?P<lower>lower[- ]?cased?s?|small letters)|(?P<title>title[- ]case)"
    r"|(?P<snake>snake.case)|(?P<kebab>kebab.case)|(?P<camel>camel.?case)"
    r"|(?P<upper>upper[- ]?case|all[- ]caps|caps|capital letters?|capitals|(?<=be a )capital"
    r"|shouting|capitali[sz]\w+))\b"
)
_JOINED = r"\b(?:with|w/?|by|and|use) (?:hyphen|dashe|underscore)|hyphenated|hyphen-separated"
_CASE_TOPIC = r"case|\bcaps\b|capital|shout|hyphen|slug"
_EVERY_WORD = (
    r"\b(?:all|every|only|any|single)(?: of)?(?: the| your)? (?:word|letter)s?\b"
    r"|\bwords (?=(?:in|of) (?:your|the) (?:entire|whole|response|answer|reply))"
)
_CASE_OF_A_PART = (
    r"\b(?:some|few|several|first|names?|nouns?|keys?|keywords|headings?|acronyms?|stress|emphasi\w+"
    r"|times|variables?|columns?|fields?|words?|phrases)\b"
)
_WRAPS = r"\b(?:wrap|enclos|surround|put|place|inside|within|between|around|(?:be|is) in)"
_TAGS_OF_THE_INPUT = r"\b(?:(?:is|are|will be) (?:in|inside|enclosed)|given|provided|user)\b"
_QUOTES_OF_A_PART = r"\b(?:each|names?|titles?|strings?|terms?|keys|fields|values|json|dialogue)\b"
_TAG = r"(?<!<)</?([a-z_][\w-]*)>"
_QUOTATION_MARKS = r"\bdouble[- ]quot|\b(?:quotation|quote|speech) mark|\b(?:in|with) quotes"
_CHATTER = (
    r"(?:preambles?|intro(?:duct\w+)?s?|lead-ins?|commentary|explanations?|explain|pleasantries"
    r"|filler|chit-?chat|chatter|chatty|fluff|sign-?offs?"
    r"|(?:other|extra|additional) (?:text|words))"
)
_NOTHING_BUT_THE_ANSWER = (
    rf"{NEGATION} (?:[\w,]+ ){{0,4}}?{_CHATTER}|\bnothing (?:else|but)\b"
    r"|(?:^\W*|, )(?:just|only) the"
    r"|\b(?:return|output|reply|respond|answer|give|provide|print|want)\w*(?: me| with)?"
    r" (?:only|just) (?:with )?the\b"
    r"|\b(?:only|just) (?:return|output|give|provide|print|reply with|respond with) the\b"
)


def case(sentence: Sentence) -> Iterator[Demand]:
    for found in sentence.find(_CASE):
        name, before = found.lastgroup or "", sentence.clause_before(found.start())
        clause = before + sentence.clause_after(found.start())
        is_whole = re.search(rf"{_EVERY_WORD}|entire|whole|only|{NEGATION}", clause)
        if re.search(_CASE_OF_A_PART, re.sub(_EVERY_WORD, "", clause)):
            continue
        if found[0].startswith("capitali") and not is_whole:
            continue
        if not sentence.is_note and re.search(NEGATION, clause):
            # "Not in capitals" allows a normal sentence, whereas "no capitals" does not.
            is_style = "caps" in found[0] or re.search(r"\b(?:all|in) $", before)
            if is_style or name not in ("lower", "upper"):
                yield Demand(_CASE_TOPIC, [Check("in_case", [name], expect="false")])
                continue
            name = "upper" if name == "lower" else "lower"
        if name == "lower" and (joiner := sentence.says(_JOINED)):
            name = "snake" if joiner[0].endswith("underscore") else "kebab"
        repair = {"lower": str.lower, "upper": str.upper}.get(name)
        # Identifier cases are mostly asked of names in code, not of a reply.
        firm = name not in ("snake", "camel") or bool(sentence.says(r"\b(?:only|reply|answer)\b"))
        yield Demand(_CASE_TOPIC, [Check("in_case", [name])], firm, name == "upper", repair)


def angled_title(sentence: Sentence) -> Iterator[Demand]:
    shows_one = "<<" in sentence.text and sentence.says("title")
    if shows_one or sentence.says("double ang(?:ular|le)"):
        yield Demand(r"title|<<|angular", [Check("matches", [r"<<[^\n]+>>"])])


def enclosing_tags(sentence: Sentence) -> Iterator[Demand]:
    if not (tags := dict.fromkeys(re.findall(_TAG, sentence.text))):
        return
    is_asked = sentence.says(r"\btags?\b") or ("</" in sentence.text and sentence.says(_WRAPS))
    if is_asked and not sentence.says(rf"{_TAGS_OF_THE_INPUT}|{NEGATION} (?:\w+ ){{0,3}}[<\"]"):
        checks = [Check("matches", [f"(?s)<{tag}>.*</{tag}>"]) for tag in tags]
        yield Demand("|".join([r"\btags?\b", *tags]), checks)


def enclosing_quotes(sentence: Sentence) -> Iterator[Demand]:
    quotes = sentence.says(_QUOTATION_MARKS)
    if sentence.is_note and sentence.says(r"\bquot(?:es|ation marks)"):
        yield Demand("quot", [Check("starts_with", ['"'], expect="false")], firm=False)
    if not quotes or not sentence.says(f"{_WRAPS}|ends? with|quote your"):
        return
    if re.search(_QUOTES_OF_A_PART, sentence.clause_before(quotes.start())):
        return
    if sentence.forbids(quotes.start()) or sentence.says(r"should(?:n't| not)"):
        yield Demand("quot", [Check("starts_with", ['"'], expect="false")])
    else:
        checks = [Check("starts_with", ['"']), Check("ends_with", ['"'])]
        yield Demand("quot", checks, repair=lambda reply: f'"{reply}"')


def no_chatter(sentence: Sentence) -> Iterator[Demand]:
    complains = sentence.is_note and sentence.says(rf"\b{_CHATTER}")
    if complains or sentence.says(_NOTHING_BUT_THE_ANSWER):
        topic = rf"{_CHATTER}|\b(?:only|just|sure|here'?s|here is)\b|nothing"
        yield Demand(topic, [Check("has_chatter", expect="false")])
