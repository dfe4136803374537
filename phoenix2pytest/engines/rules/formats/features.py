"""Demands that the reply have, or not have, some feature: bullets, commas, Markdown, a table."""

import re
from collections.abc import Iterator

from phoenix2pytest.engines.rules.finding import Check
from phoenix2pytest.engines.rules.formats.bounds import quantities
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.listing import listing
from phoenix2pytest.engines.rules.formats.sentence import NEGATION, VERB, WISH, Sentence
from phoenix2pytest.engines.rules.formats.things import BY_MEASURE, Thing, things_in

# A negation reaches along a list ("no bold, lists or emojis") up to the next instruction.
_BAN = (
    rf"{NEGATION}(?:(?![;:]|\b(?:but|instead|just|only|except|than|too|over\w+|excessive\w*)\b"
    rf"|(?:,|\band) (?:\w+ly |always |please )?{VERB}\b).)*"
)
_BEFORE_BANNED = (
    rf"(?:{NEGATION}|[,/(]|\b(?:any|or|and|use of|all|as|like|with|using|including|adding|ask"
    rf"|render|support|display|{VERB}(?: in)?))(?: an?| the| any| special| other| single)* ?"
)
_BANNED_AFTERWARDS = (
    r" (?:\w+ )?(?:(?:is|are) (?:not (?:allowed|permitted|supported|welcome|wanted|ok|to be)"
    r"|forbidden|prohibited|banned|off[- ]limits)"
    r"|(?:should|must|may|can|wo|do|does) ?(?:not|n't|never)"
    r" (?:be used|be present|appear|render)"
    r"|(?:should|must|to) be (?:avoided|omitted|left out|removed))|-free"
)
# "No commas in your haiku" is about the reply, and "no commas in numbers" is not.
_ONLY_SOMEWHERE = (
    r" (?:in|inside|within|for|at the|after|before|around|between|to|from|that)\b(?<!in(?= your))"
    r"(?<!in(?= the| this))"
    r"(?! (?:\w+ ){0,3}(?:response|answer|repl|output|text|message|it\b|all\b|any))"
)
_BEFORE_REQUIRED = (
    r"\b(?:use|using|used|as|in|into|with|inside|include|add|contain|have|be|been|give me|provide)"
    r"(?: an?| some| a few| the)?(?: (?:markdown|short|single|clear|relevant|simple))* "
)
_CAN_BE_REQUIRED = (
    "bullets", "numbered items", "headings", "code blocks", "emojis", "hashtags", "placeholders",
    "links", "highlights", "all-caps words",
)  # fmt: skip
_DISLIKE = rf"{NEGATION}|\b(?:hate|dislike|remove|drop|eliminate|rid|out)\b"
_ABOUT_QUANTITY = r"\b(?:number of|many|few|fewer|more|enough|count|long|short|each)\b"
# Features that need no grammar: what names each, its topic, and its check.
_SIMPLE = (
    (
        rf"{NEGATION} (?:\w+ ){{0,2}}(?:line ?breaks|new ?lines)\b(?! between)",
        Demand("line", [Check("count", ["lines"], expect="==", value=1)]),
    ),
    (
        rf"{NEGATION} (?:use |any )*punctuation",
        Demand("punctuation", [Check("matches", [r"[.,;:!?]"], expect="false")]),
    ),
    (
        r"\bascii[- ](?:\w+ )?only|only (?:\w+ )?ascii|no non-ascii",
        Demand("ascii|unicode", [Check("matches", [r"[^\x00-\x7f]"], expect="false")]),
    ),
    (
        r"^\W*(?:always |please )?number (?:each|every|the|your|all)\b",
        Demand("number", [Check("count", ["numbered items"], expect=">=", value=1)]),
    ),
    (
        r"conventional[- ]commits?",
        Demand("commit|prefix", [Check("matches", [r"^[a-z]+(\(.+\))?!?: \S"])]),
    ),
)
_TABLE = (
    r"\b(?:as|in|into|use|using|with|make|create|return|output|produce|give me|be|want\w*|for|no)"
    r" (?:an? )?(?:(?!the |this |sql |data)[\w-]+ ){0,2}tables?\b(?! (?:of contents|for \d|named))"
    r"|\btab(?:le|ular) form|\bmarkdown table|(?:,|\bor) tables\b"
)
_PLAIN_TEXT = r"\bplain[- ]?text\b|\b(?:in|as|plain|flowing) prose\b"
_COLUMN_NAME = r"(?!(?:for|and|with|row) )(?:\S++ ?){1,3}"
_BEFORE_COLUMNS = (
    r"\b(?:columns?|headers?(?: row| line)?)\b(?: (?:are|named|called|of|is|must be|should be))?"
)


def features(sentence: Sentence) -> Iterator[Demand]:
    for thing, found in things_in(sentence.plain):
        if not thing.is_length and (demand := _feature(sentence, thing, *found.span())):
            yield demand
    yield from (demand for pattern, demand in _SIMPLE if sentence.says(pattern))
    for found in sentence.find(_PLAIN_TEXT):
        if not sentence.forbids(found.start()):
            thing = BY_MEASURE["list items" if "prose" in found[0] else "markdown"]
            yield Demand(f"{thing.topic}|prose|bullet", [thing.check("==", 0)])


def tables(sentence: Sentence) -> Iterator[Demand]:
    if sentence.is_note and sentence.says(rf"{WISH}.*\btab(?:le|ular)\b"):
        yield Demand("table", [Check("has_table")], firm=False, reversible=True)
    if not (found := sentence.says(_TABLE)) or sentence.says(r"\b(?:html|csv|sql|latex)\b"):
        return
    if _is_in_ban(sentence, found.end() - 1):
        yield Demand("table", [Check("has_table", expect="false")], reversible=True)
    else:
        names = columns(sentence)
        yield Demand("table|column", [Check("has_table", [names] if names else [])])


def columns(sentence: Sentence) -> list[str]:
    _, plain = sentence.onward(0)
    for found in re.finditer(_BEFORE_COLUMNS, plain[: len(sentence.plain) + 80]):
        items = listing(sentence, found.end()).items
        names = [
            name.strip() for item in items for name in re.split(r"[,|;]", item) if name.strip()
        ]
        are_names = all(re.fullmatch(_COLUMN_NAME, name) for name in names)
        if len(names) > 1 and are_names:
            return names
    return []


def _feature(sentence: Sentence, thing: Thing, start: int, end: int) -> Demand | None:
    in_ban, can_be_required = _is_in_ban(sentence, start), thing.measure in _CAN_BE_REQUIRED
    is_banned = in_ban and sentence.before(start, _BEFORE_BANNED)
    if is_banned or sentence.after(end, _BANNED_AFTERWARDS):
        firm = not sentence.after(end, _ONLY_SOMEWHERE)
        return Demand(thing.topic, [thing.check("==", 0)], firm, reversible=can_be_required)
    if thing.measure == "headings" and len(listing(sentence, end).items) > 1:
        return None  # Headings that are named are looked for by name, with or without a #.
    is_asked = can_be_required and not in_ban and bool(sentence.before(start, _BEFORE_REQUIRED))
    if sentence.is_note:
        return _feature_in_note(sentence, thing, is_asked)
    return _feature_in_prompt(sentence, thing, start, is_asked)


def _feature_in_prompt(
    sentence: Sentence, thing: Thing, start: int, is_asked: bool
) -> Demand | None:
    is_mark = not thing.measure[0].isalpha() and thing.measure not in '*"'
    if is_mark and sentence.says(_DISLIKE) and not any(quantities(sentence.plain)):
        return Demand(thing.topic, [thing.check("==", 0)], firm=False)
    is_verb = thing.measure == "highlights" and not sentence.clause_before(start).strip()
    if is_asked or (is_verb and sentence.says(r"markdown|\*|bold")):
        return Demand(thing.topic, [thing.check(">=", 1)])
    return None


def _feature_in_note(sentence: Sentence, thing: Thing, is_asked: bool) -> Demand | None:
    if is_asked and sentence.says(WISH):
        return Demand(thing.topic, [thing.check(">=", 1)])
    if sentence.says(_ABOUT_QUANTITY) or any(quantities(sentence.plain)):
        return None
    # Asterisks are how unrendered Markdown looks.
    absent = (BY_MEASURE["markdown"] if thing.measure == "*" else thing).check("==", 0)
    return Demand(thing.topic, [absent], firm=False, reversible=thing.measure in _CAN_BE_REQUIRED)


def _is_in_ban(sentence: Sentence, position: int) -> bool:
    return any(ban.start() < position < ban.end() for ban in sentence.find(_BAN))
