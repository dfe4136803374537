"""Demands that the reply have, or not have, some feature: bullets, commas, Markdown, a table."""

import re
from collections.abc import Iterator

from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.sentence import NEGATION, VERB, Sentence
from phoenix2pytest.engines.rules.formats.things import BY_MEASURE, things_in

# A negation reaches along a list ("no bold, lists or emojis") up to the next instruction.
_BAN = re.compile(
    rf"{NEGATION}(?:(?![;:]|\b(?:but|instead|just|only|except|than|too|over\w+|excessive\w*)\b"
    rf"|(?:,|\band) (?:\w+ly |always |please )?{VERB}\b).)*"
)
_BEFORE_BANNED = re.compile(
    rf"(?:{NEGATION}|[,/(]|\b(?:any|or|and|of|all|as|in|like|with|using|including|adding|ask|{VERB}))"
    r"(?: an?| the| any)? ?$"
)
_BANNED_AFTERWARDS = re.compile(
    r" (?:\w+ )?(?:(?:is|are) (?:not (?:allowed|permitted|supported)|forbidden|prohibited|banned)"
    r"|(?:should|must|may|can|wo|do|does) ?(?:not|n't|never) (?:be used|appear|render))|-free"
)
_ONLY_SOMEWHERE = re.compile(
    r" (?:in|inside|within|for|at the|after|before|around|between|to|from|that)\b"
    r"(?! (?:\w+ ){0,3}(?:response|answer|repl|output|text|message|it\b|all\b|any))"
)
_BEFORE_REQUIRED = re.compile(
    r"\b(?:use|using|as|in|into|with|inside|include|add|contain|have|be|give me|provide|write)"
    r"(?: an?| some| a few| the)?(?: (?:markdown|short|single|clear|relevant|simple))* $"
)
_CAN_BE_REQUIRED = ("bullets", "numbered items", "headings", "code blocks", "emojis", "hashtags")
_CAN_BE_REQUIRED += ("placeholders", "links", "highlights")  # type: ignore[assignment]


def features(sentence: Sentence) -> Iterator[Demand]:
    plain = sentence.plain
    banned = [ban.span() for ban in _BAN.finditer(plain)]
    for thing, found in things_in(plain):
        if thing.is_length:
            continue
        before, after = plain[: found.start()], plain[found.end() :]
        in_ban = any(start < found.start() < end for start, end in banned)
        if (in_ban and _BEFORE_BANNED.search(before[-30:])) or _BANNED_AFTERWARDS.match(after):
            # "No commas in your haiku" is about the reply; "no commas in numbers" is not.
            firm = not _ONLY_SOMEWHERE.match(after) or bool(re.match(r" in (?:your|the) ", after))
            yield Demand(thing.topic, [thing.check("==", 0)], firm, reversible=True)
        elif sentence.is_note and not re.search(_ABOUT_QUANTITY, plain):
            is_wish = thing.measure in _CAN_BE_REQUIRED and sentence.says("should|must|need|want")
            firm = is_wish and bool(_BEFORE_REQUIRED.search(before))
            check = thing.check(">=", 1) if firm else thing.check("==", 0)
            yield Demand(thing.topic, [check], firm, reversible=thing.measure in _CAN_BE_REQUIRED)
        elif not in_ban and thing.measure in _CAN_BE_REQUIRED:
            is_verb = (
                thing.measure == "highlights" and not sentence.clause_before(found.start()).strip()
            )
            if _BEFORE_REQUIRED.search(before) or (is_verb and sentence.says(r"markdown|\*|bold")):
                yield Demand(thing.topic, [thing.check(">=", 1)])


_ABOUT_QUANTITY = (
    r"\d|\b(?:number of|many|few|fewer|more|enough|count|long|short|each|one|two|three)\b"
)


def plain_text(sentence: Sentence) -> Iterator[Demand]:
    for found in re.finditer(
        r"\bplain[- ]?text\b|\b(?:in|as|plain|flowing) prose\b", sentence.plain
    ):
        if sentence.is_note or not sentence.is_negated(found.start()):
            thing = BY_MEASURE["list items" if "prose" in found[0] else "markdown"]
            yield Demand(f"{thing.topic}|prose|bullet", [thing.check("==", 0)])
    if sentence.says(rf"{NEGATION} (?:\w+ ){{0,2}}(?:line ?breaks|new ?lines)\b(?! between)"):
        yield Demand(r"line", [BY_MEASURE["lines"].check("==", 1)])
    if sentence.says(rf"{NEGATION} (?:use |any )*punctuation"):
        yield Demand("punctuation", [Check("matches", [r"[.,;:!?]"], expect="false")])
    if sentence.says(r"\bascii[- ](?:\w+ )?only|only (?:\w+ )?ascii|no non-ascii"):
        yield Demand("ascii|unicode", [Check("matches", [r"[^\x00-\x7f]"], expect="false")])


def tables(sentence: Sentence) -> Iterator[Demand]:
    asked = (
        r"\b(?:as|in|into|use|using|with|make|create|return|output|produce|give me|be|want\w*|for|no)"
        r" (?:an? )?(?:(?!the |this |sql |data)[\w-]+ ){0,2}tables?\b(?! (?:of contents|for \d|named|called))"
        r"|\btab(?:le|ular) form|\bmarkdown table|(?:,|\bor) tables\b"
    )
    if not (found := re.search(asked, sentence.plain)):
        return
    if re.search(NEGATION, sentence.plain[: found.end()].rpartition(";")[2][-60:]):
        yield Demand("table", [Check("has_table", expect="false")], reversible=True)
    elif not sentence.says(r"\b(?:html|csv|sql|latex)\b"):
        names = columns(sentence)
        yield Demand("table|column", [Check("has_table", [names] if names else [])])


def columns(sentence: Sentence) -> list[str]:
    named = r"\b(?:columns?|headers?(?: row| line)?)\b(?: (?:are|named|called|of|is|must be|should be))?"
    _, plain = sentence.onward(0)
    for found in re.finditer(named, plain[: len(sentence.plain) + 80]):
        items = sentence.listing(found.end()).items
        names = [
            name.strip() for item in items for name in re.split(r"[,|;]", item) if name.strip()
        ]
        if (
            len(names) > 1
            and all(len(name.split()) <= 3 for name in names)
            and not re.match(r"(?:for|and|with|row) ", names[0])
        ):
            return names
    return []
