"""Demands of the form bound, number, unit: "no more than three short sentences"."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from phoenix2pytest.checks.language.numbers import find_numbers
from phoenix2pytest.engines.draft import Check, Expectation
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.sentence import NEGATION, QUOTE, Sentence
from phoenix2pytest.engines.rules.formats.things import BY_MEASURE, Thing, things_in

_SPELLED = (
    r"(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven"
    r"|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|dozen)"
)
_OTHER_NUMBERS = {"single": 1, "once": 1, "twice": 2, "thrice": 3, "dos": 2, "deux": 2, "zwei": 2}
_OTHER_NUMBERS |= {"tres": 3, "trois": 3, "drei": 3}
_NUMBER = rf"(?:\d{{1,3}},\d{{3}}|\d{{1,6}}|{_SPELLED}(?:[ -]{_SPELLED}){{0,2}}|{'|'.join(_OTHER_NUMBERS)})"
_QUANTITY = re.compile(
    rf"(?<![\w.$#])(?P<low>{_NUMBER})(?!\w|[.:]\d|%)"
    rf"(?:(?: ?[-–] ?| to | or |(?P<and> and ))(?P<high>{_NUMBER})\b)?"
    r"(?P<open>\+| or (?:more|fewer|less)\b)?"
)
_ADJECTIVES = re.compile(
    r"[ -]?(?:(?!(?:of|in|on|the|to|for|with|and|or|as|is|are|at|by|per|that|an?|times|new|blank"
    r"|empty|main|key|seo|years?|each|use|no)\b)[a-z-]+,? ){0,2}"
)
_BOUNDS: tuple[tuple[str, Expectation], ...] = (
    (r"at least|min(?:imum|imo)?|al menos|au moins|mindestens|>=|≥", ">="),
    (r"at most|max\w*|up to|within|limit\w*|cap(?:ped)?|keep .{0,30}to|hochstens|<=|≤", "<="),
    (r"(?:less|fewer|shorter) than|under|below|menos de|moins de|unter|<", "<"),
    (
        r"(?:more|longer|greater) than|over|above|exceed\w*|beyond|past|mas de|plus de|mehr als|>",
        ">",
    ),
    (r"exact(?:ly|amente|ement)?|precisely|genau", "=="),
)
_BOUND_BEFORE = re.compile(
    r"(?<!\w)(?:" + "|".join(f"({words})" for words, _ in _BOUNDS) + r")"
    r"(?:[ .:=]+(?:of|to|is|was|at|an?|be|de|for|length|total|about|it|them|says"
    r"|(?:your |the |all )?(?:response|answer|repl(?:y|ie)|output|word|character)s?)\b)*[ .:=]*$"
)
_AT_MOST_AFTER = re.compile(
    r"(?: long| total)?[ ,(]*(?:or (?:less|fewer|under|shorter)|(?:at (?:the )?)?(?:most|max(?:imum)?)"
    r"|tops|limit|cap)\b(?![ .:]*(?:of )?\d)"
)
_AT_LEAST_AFTER = re.compile(
    r"(?: long| total)?[ ,(]*(?:or (?:more|longer)|at least|min(?:imum)?)\b(?![ .:]*(?:of )?\d)"
)
_OPPOSITE: dict[Expectation, Expectation] = {"<": ">=", ">": "<="}
_ROUGHLY = r"\b(?:about|around|roughly|approx\w*|circa)\W*$|~ ?$"
_SLACK = 0.25

_GIVEN = r"\b(?:the|these|those|this|following|above|my|first|last|next|final|other|top) $"
_PART = (
    r"(?:title|headline|heading|subject(?: line)?|intro\w*|conclusion|summary|caption|tagline"
    r"|description|greeting|tl;dr|field|explanation|reason\w*|name|(?:first|last|final|opening) \w+)"
)
_ONE_PART = re.compile(
    rf"\b(?:(?:with|include|add|then|plus|by|and) an? (?:\w+ )?|^\W*(?:keep )?(?:the )?){_PART}\b"
    r"(?!.*\b(?:response|answer|reply)\b)[^,;]*$|\b(?:(?:start|begin|open|end|close|finish)\w* with"
    r"|followed by|then(?: \w+)?|add|plus) (?:an? )?$"
)
_EACH = re.compile(r"\b(?:each|every|per)\b(?: of (?:the|your))? ?(\w*(?: \w+)?)")
_WHOLE = r"(?:response|answer|repl|message|output|turn|time|sms|text|summar|tweet|e-?mail|post)"
_ITEMS = (
    r"(?:items?|points?|steps?|tips?|ideas?|reasons?|options?|examples?|suggestions?|ways?"
    r"|recommendations?|takeaways?|things?|names?|results?|questions?|facts?|benefits?)\b"
)
_PARTS = r"(?:paragraph|section|part|stanza|response|answer|version|step|verse)s\b"
_SEPARATOR = re.compile(r"(?i)\b(?:separat|seperat|divid|delimit)[^\n]{0,120}?\s*?([*=~-])\1\1+")


class Quantity(NamedTuple):
    start: int
    end: int
    noun: int
    """Where the noun that it counts would start."""
    low: int
    high: int | None
    open_end: str


def quantities(plain: str) -> Iterator[Quantity]:
    position = 0
    while found := _QUANTITY.search(plain, position):
        low, high, position = _value(found["low"]), found["high"], found.end()
        if found["and"] and not plain.endswith("between ", 0, found.start()):
            high, position = None, found.end("low")
        adjectives = _ADJECTIVES.match(plain, position)
        noun = adjectives.end() if adjectives else position
        open_end = found["open"] or "" if position == found.end() else ""
        yield Quantity(found.start(), position, noun, low, _value(high) if high else None, open_end)


def bounds(sentence: Sentence, quantity: Quantity, end: int) -> list[tuple[Expectation, int]]:
    """The comparisons that a quantity stands for; none if it is a bare number."""
    if quantity.high is not None:
        return [(">=", quantity.low), ("<=", quantity.high)]
    lead = sentence.plain[max(quantity.start - 60, 0) : quantity.start]
    after = quantity.open_end or sentence.plain[end:]
    if after == "+" or _AT_LEAST_AFTER.match(after):
        return [(">=", quantity.low)]
    if _AT_MOST_AFTER.match(after):
        return [("<=", quantity.low)]
    if not (found := _BOUND_BEFORE.search(lead)):
        return []
    expect = _BOUNDS[(found.lastindex or 1) - 1][1]
    clause = sentence.clause_before(quantity.start - len(lead) + found.start())
    if sentence.is_note and not re.search(r"\b(?:should|must|need|ask|want|keep|no )", clause):
        # "It went over 50 words" and "it was not under 50 words" both describe the failure.
        expect = "<=" if expect == ">" and "more than" not in found[0] else expect
    elif re.search(NEGATION, clause):
        expect = _OPPOSITE.get(expect, expect)
    return [(expect, quantity.low)]


def counted_things(sentence: Sentence) -> Iterator[Demand]:
    found = list(quantities(sentence.plain))
    things = list(things_in(sentence.plain)) if found else []
    for quantity in found:
        thing, end = _unit_of(sentence, quantity, things)
        if not thing or sentence.plain.startswith(" break", end):
            continue
        limits = bounds(sentence, quantity, end)
        lead = sentence.plain[: quantity.start]
        if not limits and (re.search(_GIVEN, lead) or sentence.is_negated(quantity.start)):
            continue
        if thing.measure in ("*", '"'):
            continue
        options, firm = _scope(sentence, quantity, thing, end)
        if options is None:
            continue
        if thing.measure == "paragraphs" and (separator := _separator(sentence)):
            options["separator"] = separator
        if not limits:
            if sentence.is_note and not _states_a_wish(sentence, quantity):
                continue
            limits = _implied_bounds(thing, quantity.low, bool(re.search(_ROUGHLY, lead)))
        if "per" in options:  # Only the longest is measured.
            limits = [("<=" if e == "==" else e, n) for e, n in limits if not e.startswith(">")]
        if thing.measure == "list items":
            firm = firm and sentence.says(r"\b(?:exactly|list|at most|than|only|max\w*)\b")
        yield Demand(thing.topic, [thing.check(*limit, **options) for limit in limits], firm)


def repeated_words(sentence: Sentence) -> Iterator[Demand]:
    """ "The word cat should appear at least twice", and the same of letters."""
    for quantity in quantities(sentence.plain):
        times = re.compile(r" times?\b|(?<=once)|(?<=twice)|(?<=thrice)")
        if not (unit := times.match(sentence.plain, quantity.end)):
            continue
        named = rf"\b(?:(?:key ?)?words?|letter|phrase|term|character) ({QUOTE}|[^\s,]+)|({QUOTE})"
        targets = list(re.finditer(named, sentence.plain[: quantity.start]))
        if not targets or sentence.says(r"\b(?:words|phrases) (?:\w+ ){0,3}(?:cap|upper)"):
            continue
        target = targets[-1]
        text = sentence.text[slice(*target.span(target.lastindex or 1))].strip("\"'`“”‘’")
        if not text or not (
            limits := bounds(sentence, quantity, unit.end()) or [(">=", quantity.low)]
        ):
            continue
        if sentence.says(r"\bonly\b") and limits == [(">=", quantity.low)]:
            limits = [("<=", quantity.low)]
        checks = []
        for expect, number in limits:
            # A plural helps to reach a minimum, but another word does not break a maximum.
            inside_words = text.isalpha() and (len(text) == 1 or expect.startswith(">"))
            options = {"whole_words": False} if inside_words else {}
            checks.append(Check("occurrences", [text], options, expect, number))
        kind = "letter" if len(text) == 1 else rf"keyword|{re.escape(text.lower())}"
        yield Demand(rf"{kind}|\btimes\b", checks)


def marked_sections(sentence: Sentence) -> Iterator[Demand]:
    """Parts that are set off by a separator such as ***, or by a label such as SECTION X."""
    label = re.search(
        r"\b([A-Z][A-Za-z]+) (?:[XN]|\{\w+\}|1(?=\W{1,8}(?:and \W?)?\1 2))(?!\w)", sentence.text
    )
    if label and sentence.says(r"\b(?:mark|label|not|begin|start|head|titl|section|separat)"):
        last = _number_of_parts(sentence, label[1].lower()) or 2
        patterns = [rf"{label[1]}\s*{number}\b" for number in sorted({1, last})]
        yield Demand(f"section|{label[1].lower()}", [Check("matches", [p]) for p in patterns])
    elif sentence.says("separat|seperat|divid|delimit") and (separator := _separator(sentence)):
        number = _number_of_parts(sentence, "paragraph")
        expect: Expectation = "==" if number else ">="
        check = BY_MEASURE["paragraphs"].check(expect, number or 2, separator=separator)
        yield Demand(rf"separat|divid|{_PARTS}|{re.escape(separator)}", [check])


def _value(text: str) -> int:
    return _OTHER_NUMBERS.get(text) or next((int(n[0]) for *_, n in find_numbers(text)), 0)


def _unit_of(
    sentence: Sentence, quantity: Quantity, things: list[tuple[Thing, re.Match[str]]]
) -> tuple[Thing | None, int]:
    """What a number counts, and where its phrase ends."""
    plain = sentence.plain
    marked = re.compile(
        r"(?:\w+ ){0,2}?(?:sections?|parts?|phrases?|(?:key ?)?words?|texts?|times)\b"
    )
    if noun := marked.match(plain, quantity.end + 1):
        nearby = (
            sentence.clause_before(quantity.start)
            + re.split(r"[,;]| and ", plain[noun.start() :])[0]
        )
        if re.search(r"highlight|\bbold|italic", nearby) and quantity.low < 50:
            return BY_MEASURE["highlights"], noun.end()
    for thing, found in things:
        if quantity.end <= found.start() <= quantity.noun:
            return thing, found.end()
    items = re.compile(rf"[ -](?:[\w-]+ ){{0,2}}?{_ITEMS}")
    if noun := items.match(plain, quantity.end):
        bulleted = [thing for thing, _ in things if thing.measure in ("bullets", "numbered items")]
        asks = noun[0].endswith("question")
        return BY_MEASURE["questions"] if asks else [*bulleted, BY_MEASURE["list items"]][
            0
        ], noun.end()
    # The unit came first: "word limit: 100", "the number of words should be 250 or more".
    for thing, found in reversed(things):
        between, before = plain[found.end() : quantity.start], plain[: found.start()]
        if found.end() > quantity.start or len(between) > 60:
            continue
        if plain.startswith(" times", quantity.end) and not thing.is_length:
            return thing, quantity.end + len(" times")
        is_total = re.match(r" (?:count|limit)", between) or re.search(
            r"(?:number of|max\w*) $", before
        )
        if is_total and not re.search(r"\d", between):
            return thing, quantity.end
    return None, quantity.end


def _scope(
    sentence: Sentence, quantity: Quantity, thing: Thing, end: int
) -> tuple[dict[str, str] | None, bool]:
    """The options that confine a count to each of some part, and whether it is surely meant so."""
    lead, after = sentence.plain[: quantity.start], sentence.plain[end:]
    containers = [
        (outer, found)
        for outer, found in things_in(lead)
        if outer is not thing and outer.measure in _CONTAINERS
    ]
    each = _EACH.search(lead[-70:]) or _EACH.search(re.split(r"[,;]| and ", after)[0][:30])
    if each and not re.match(rf"(?:\w+ )?{_WHOLE}", each[1]):
        named = [outer for outer, _ in things_in(each[1]) if outer.measure in _CONTAINERS]
        if re.match(_ITEMS, each[1]):
            named = [BY_MEASURE["list items"]]
        outers = named or [outer for outer, _ in containers][-1:]
        if outers and outers[0] is not thing:
            return {"per": outers[0].measure}, True
        return (None if not outers or thing.is_length else {}), False
    if containers and thing.is_length:
        outer, found = containers[-1]
        is_plural = found[0].endswith("s")
        if is_plural and re.fullmatch(
            r" (?:of|to|must be|should be|short,|under|below)\b[^,]*", lead[found.end() :]
        ):
            return {"per": outer.measure}, True
    if _ONE_PART.search(lead) or re.match(rf" {_PART}\b.*\b(?:then|followed|and an?)\b", after):
        return {}, False
    return {}, not re.match(r" (?:of|from|about each)\b", after)


_CONTAINERS = ("bullets", "numbered items", "list items", "sentences", "paragraphs", "lines")


def _implied_bounds(thing: Thing, number: int, roughly: bool) -> list[tuple[Expectation, int]]:
    """ "A 200-word story" is not broken by 190 words, and "160 characters" is room, not a goal."""
    if thing.measure == "characters" and not roughly:
        return [("<=", number)]
    if roughly or (thing.measure == "words" and number > 12):
        return [(">=", math.floor(number * (1 - _SLACK))), ("<=", math.ceil(number * (1 + _SLACK)))]
    at_least = thing.measure in ("highlights", "placeholders", "all-caps words")
    return [(">=" if at_least else "==", number)]


def _states_a_wish(sentence: Sentence, quantity: Quantity) -> bool:
    """A note's bare number may as well be its rough count of the bad reply."""
    wish = r"\b(?:should|must|needs?|ask\w*|want\w*|expect\w*|instead of|not|supposed|ha[sd] to|keep|says?|said)\b"
    follows = re.match(
        r"[^,;]*\b(?:enough|is fine|would do|please|only)\b", sentence.plain[quantity.end :]
    )
    return bool(re.search(wish, sentence.plain[: quantity.start].rpartition(",")[2]) or follows)


def _separator(sentence: Sentence) -> str | None:
    text = sentence.source.text[max(sentence.start - 500, 0) : sentence.start + 1000]
    found = _SEPARATOR.search(text)
    return found[0][len(found[0].rstrip(found[1])) :] if found else None


def _number_of_parts(sentence: Sentence, name: str) -> int | None:
    plain = sentence.source.plain[max(sentence.start - 1000, 0) : sentence.start + 1000]
    counted = re.compile(rf"[ -](?:\w+ ){{0,2}}?(?:{_PARTS}|{re.escape(name)})")
    found = [q for q in quantities(plain) if 1 < q.low < 30]
    named = [q for q in found if counted.match(plain, q.end)]
    named = named or [
        q
        for q in found
        if re.search(r"\bexactly $", plain[: q.start]) or plain.startswith(" different", q.end)
    ]
    return named[0].low if named else None
