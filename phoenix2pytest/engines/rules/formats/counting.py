"""Demands of the form bound, number, unit: "no more than three short sentences"."""

import math
import re
from collections.abc import Iterator

from phoenix2pytest.checks.language.ends import outermost
from phoenix2pytest.engines.rules.finding import Check
from phoenix2pytest.engines.rules.formats.bounds import Bound, Quantity, bounds, quantities
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.sections import separator
from phoenix2pytest.engines.rules.formats.sentence import WISH, Sentence
from phoenix2pytest.engines.rules.formats.things import BY_MEASURE, Thing, things_in

_ADJECTIVES = (
    r"[ -]?(?:(?!(?:of|in|on|the|to|for|with|and|or|as|is|are|at|by|per|that|an?|times|new|blank"
    r"|empty|main|key|seo|years?|each|use|using|no)\b)[a-z-]+,? ){0,2}"
)
_STRETCH_OF_TEXT = (
    r" (?:\w+ ){0,2}?(?:sections?|parts?|phrases?|(?:key ?)?words?|texts?|times|terms?|names?"
    r"|variables?|blanks?|fields?|(?:spot|place|point|idea)s?)\b| of (?:the|your)\b"
)
# How a clause says that the stretches which it counts are to be marked.
_MARKINGS = {
    "all-caps words": r"^\W*capitali[sz]e\b|\b(?:all[- ]caps|capital letters|capitals)\b",
    "highlights": r"highlight|\bbold|italic|(?:emphasi[sz]|\bmark\b).*(?:\*|asterisk|markdown)",
    "placeholders": r"square brackets",
}
_REFERS_BACK = r"\b(?:(?:those|these|such) (?:\w+ )?words|them|they)\b"
_ITEMS = (
    r"(?:item|point|step|tip|idea|reason|option|example|suggestion|way|recommendation|takeaway"
    r"|thing|name|result|question|fact|benefit|entr(?:y|ie))s?\b"
)
_CONTAINERS = ("bullets", "numbered items", "list items", "sentences", "paragraphs", "lines")
_EACH = r"\b(?:each|every|per)\b(?: of (?:the|your))? ?(\w*(?: \w+)?)"
_WHOLE = r"(?:\w+ )?(?:response|answer|repl|message|output|turn|time|sms|text|summar|tweet|e-?mail)"
_PART = (
    r"(?:title|headline|heading|subject(?: line)?|intro\w*|conclusion|caption|tagline|greeting"
    r"|tl;dr|field|explanation|reason\w*|name|(?:first|last|final|opening) \w+)\b"
)
_ABOUT_ONE_PART = (
    rf"\b(?:(?:with|include|add|then|plus|by|and) an? (?:\w+ )?(?:{_PART}|summary|description)"
    rf"|^\W*(?:keep )?(?:the |(?=title|subject)){_PART})(?!.*\b(?:response|answer|reply)\b)"
    r"(?:(?! and )[^,;])*"
    r"|\b(?:(?:start|begin|open|end|close|finish)\w* with|followed by|then|add|plus) (?:an? )?"
)
_ABOUT_THE_INPUT = r"\b(?:the|these|those|this|following|above|my|first|last|next|final|other) "
_DESCRIBES_THE_INPUT = r"^\W*(?:my|our) (?!limit|max|budget)\w+ (?:is|has|runs) (?:\w+ ){0,3}"
_TOO_LITTLE = r"\b(?:short|thin|terse|brief|few|only|barely|more detail|longer)\b"
_ROUGHLY = r"\b(?:about|around|roughly|approx\w*|circa)\W*|~ ?"
_AS_A_LIST = (
    r" (?:\w+ )?\w+s\b[a-z ,]*\b(?:as|in|using|use|with) (?:an? |the )?"  # 3 tips as a list
)
_AND_A_SECOND_BOUND = r",? (?:and|but) (?:at \w+|no \w+ than|\w+ than|under) \w+ "
_NO_NOUN = r" times\b| of them|\W*$|(?<=once)|(?<=twice)"
_LIMITS_EACH = r"(?<=s) (?:of|to|must be|should be|under|below)\b[^,]*"  # bullets of ten words
_MORE_IS_TO_COME = r" (?:of|from) (?:this|my)\b|.*\b(?:followed by|then (?:an?|the|give|list))\b"
_BEFORE_A_WISH = rf"(?:{WISH}|instead of|\bnot\b)[^,]*"
_AFTER_A_WISH = r"[^,;]*\b(?:enough|is fine|would do|please|only)\b"
_SLACK = 0.25


def counted_things(sentence: Sentence) -> Iterator[Demand]:
    for quantity in outermost(quantities(sentence.plain), 10):
        thing, end = _unit_of(sentence, quantity)
        # "Six asterisks" and "two line breaks" describe a separator.
        if not thing or thing.measure in ("*", '"') or sentence.after(end, "(?<=line) break"):
            continue
        if not sentence.is_note and sentence.before(quantity.start, _DESCRIBES_THE_INPUT):
            continue
        yield from _demands(sentence, quantity, thing, end)


def _demands(sentence: Sentence, quantity: Quantity, thing: Thing, end: int) -> Iterator[Demand]:
    stated = bounds(sentence, quantity, end)
    limits = stated or _implied_bounds(sentence, quantity, thing)
    container, firm = _scope(sentence, quantity, thing, end)
    options = {}
    if container:
        options["per"], limits = container.measure, _upper(limits)  # Only the longest is measured.
    elif thing.measure == "paragraphs" and (mark := separator(sentence)):
        options["separator"] = mark
    if thing.measure == "list items":  # Three tips may as well come in prose.
        firm = firm and bool(stated or sentence.says(r"\blist\b"))
    checks = [thing.check(how, number, **options) for how, number in limits]
    if not stated and len(checks) > 1:  # A rough length yields to any exact rule.
        yield from (Demand(thing.topic, [side], firm and sentence.is_note) for side in checks)
    elif checks:
        yield Demand(thing.topic, checks, firm)
    elif sentence.is_note and thing.is_length and not sentence.says_nearby(_TOO_LITTLE):
        # If the reply has more than the note's number, that number is a limit.
        yield Demand(thing.topic, [thing.check("<=", quantity.number, **options)], firm=False)
    if thing.measure == "words" and stated and not container:
        # A reviewer who found the reply too long may have counted "well-known" as two words.
        most = [Check("count", ["word parts"], {}, *limit) for limit in stated if "<" in limit[0]]
        yield Demand(thing.topic, most, firm=False)


def _upper(limits: list[Bound]) -> list[Bound]:
    return [("<=" if how == "==" else how, number) for how, number in limits if ">" not in how]


def _unit_of(sentence: Sentence, quantity: Quantity) -> tuple[Thing | None, int]:
    """What a number counts, and where its phrase ends."""
    start, end = quantity.start, quantity.end
    things = things_in(sentence.plain)
    clause = sentence.clause_before(start) + sentence.clause_after(start)
    if stretch := sentence.after(end, _STRETCH_OF_TEXT):
        for measure in (name for name, cue in _MARKINGS.items() if re.search(cue, clause)):
            return BY_MEASURE[measure], stretch.end()
    adjectives = sentence.after(end, _ADJECTIVES)
    for thing, found in things:
        if adjectives and end <= found.start() <= adjectives.end():
            return thing, found.end()
    later = [(thing, found) for thing, found in things if found.start() > end]
    if later and later[0][0].measure in ("bullets", "numbered items"):
        between = sentence.plain[end : later[0][1].start()]
        if re.fullmatch(_AS_A_LIST, between):
            return later[0][0], end
    if noun := sentence.after(end, rf"[ -](?:[\w-]+ ){{0,2}}?{_ITEMS}"):
        lists = (thing for thing, _ in things if thing.measure in ("bullets", "numbered items"))
        items = next(lists, BY_MEASURE["list items"])
        return BY_MEASURE["questions"] if noun[0].endswith("question") else items, noun.end()
    if later and sentence.after(end, _AND_A_SECOND_BOUND):
        return later[0][0], end
    return _unit_before(sentence, quantity)


def _unit_before(sentence: Sentence, quantity: Quantity) -> tuple[Thing | None, int]:
    """As in "word limit: 100" and "use capitalised words, but at most 3 times"."""
    times = sentence.after(quantity.end, r" times\b| of them")
    if times and sentence.says(_REFERS_BACK):
        earlier = things_in(sentence.source.plain[: sentence.start + quantity.start][-250:])
        for thing in (thing for thing, _ in reversed(earlier) if not thing.is_length):
            return thing, times.end()
    for thing, found in reversed(things_in(sentence.plain[: quantity.start])):
        if quantity.start - found.end() > 60:
            break
        if thing.measure == "markdown":  # It is how things are marked, not one of them.
            continue
        has_no_noun = sentence.after(quantity.end, _NO_NOUN)
        is_counted = sentence.before(found.start(), r"\d ")  # "Over 20 words, but under 30."
        could_be = sentence.is_note or is_counted or not thing.is_length
        if has_no_noun and could_be and bounds(sentence, quantity, has_no_noun.end()):
            return thing, has_no_noun.end()
        names_a_total = sentence.before(found.start(), r"(?:number of|max\w*) ")
        is_total = names_a_total or sentence.after(found.end(), " (?:count|limit)")
        if is_total and not re.search(r"\d", sentence.plain[found.end() : quantity.start]):
            return thing, quantity.end
    return None, quantity.end


def _scope(
    sentence: Sentence, quantity: Quantity, thing: Thing, end: int
) -> tuple[Thing | None, bool]:
    """The part in each of which the count applies, if any, and whether that reading is safe."""
    lead = sentence.plain[: quantity.start]
    containers = [
        (outer, found)
        for outer, found in things_in(lead)
        if outer is not thing and outer.measure in _CONTAINERS
    ]
    following = re.split(r"\d| by ", sentence.clause_after(end))[0][:30]
    each = re.search(_EACH, lead[-70:].rpartition(" and ")[2]) or re.search(_EACH, following)
    if each and not re.match(_WHOLE, each[1]):
        named = [outer for outer, _ in things_in(each[1]) if outer.measure in _CONTAINERS]
        if re.match(_ITEMS, each[1]):
            named.append(BY_MEASURE["list items"])
        outer = next(iter(named + [outer for outer, _ in reversed(containers)]), None)
        return (outer, True) if outer and outer is not thing else (None, False)
    if containers and thing.is_length:
        outer, found = containers[-1]
        if re.compile(_LIMITS_EACH).fullmatch(lead, found.end()):
            return outer, True
    is_about_a_part = sentence.before(quantity.start, _ABOUT_ONE_PART)
    return None, not (is_about_a_part or sentence.after(end, _MORE_IS_TO_COME))


def _implied_bounds(sentence: Sentence, quantity: Quantity, thing: Thing) -> list[Bound]:
    """A bare number: 190 words do not break "a 200-word story"; "160 characters" is only room."""
    start, number = quantity.start, quantity.number
    if sentence.before(start, _ABOUT_THE_INPUT) or sentence.forbids(start):
        return []
    # A note's number may as well be its rough count of the bad reply.
    is_wanted = sentence.before(start, _BEFORE_A_WISH) or sentence.after(
        quantity.end, _AFTER_A_WISH
    )
    if sentence.is_note and not is_wanted:
        return []
    if sentence.before(start, _ROUGHLY) or (thing.measure == "words" and number > 12):
        return [(">=", math.floor(number * (1 - _SLACK))), ("<=", math.ceil(number * (1 + _SLACK)))]
    if thing.measure in ("characters", "questions"):
        return [("<=", number)]
    is_minimum = thing.measure in ("highlights", "placeholders", "all-caps words")
    return [(">=" if is_minimum else "==", number)]
