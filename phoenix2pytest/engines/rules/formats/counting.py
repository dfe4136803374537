"""Demands of the form bound, number, unit: "no more than three short sentences"."""

import math
import re
from collections.abc import Iterator

from phoenix2pytest.engines.rules.formats.bounds import Bound, Quantity, bounds, quantities
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.sections import separator
from phoenix2pytest.engines.rules.formats.sentence import WISH, Sentence
from phoenix2pytest.engines.rules.formats.things import BY_MEASURE, Thing, things_in

_ADJECTIVES = (
    r"[ -]?(?:(?!(?:of|in|on|the|to|for|with|and|or|as|is|are|at|by|per|that|an?|times|new|blank"
    r"|empty|main|key|seo|years?|each|use|using|no)\b)[a-z-]+,? ){0,2}"
)
_STRETCH_OF_TEXT = r" (?:\w+ ){0,2}?(?:sections?|parts?|phrases?|(?:key ?)?words?|texts?|times)\b"
_MARKS_UP = r"highlight|\bbold|italic|emphasi[sz]e.*(?:\*|markdown)"
_ITEMS = (
    r"(?:item|point|step|tip|idea|reason|option|example|suggestion|way|recommendation|takeaway"
    r"|thing|name|result|question|fact|benefit)s?\b"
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
_ROUGHLY = r"\b(?:about|around|roughly|approx\w*|circa)\W*|~ ?"
_SLACK = 0.25


def counted_things(sentence: Sentence) -> Iterator[Demand]:
    for quantity in quantities(sentence.plain):
        thing, end = _unit_of(sentence, quantity)
        # "Six asterisks" and "two line breaks" describe a separator.
        if not thing or thing.measure in ("*", '"') or sentence.after(end, " break"):
            continue
        stated = bounds(sentence, quantity, end)
        limits = stated or _implied_bounds(sentence, quantity, thing)
        container, firm = _scope(sentence, quantity, thing, end)
        options = {}
        if container:  # Only the longest is measured.
            options["per"] = container.measure
            limits = [("<=" if e == "==" else e, n) for e, n in limits if not e.startswith(">")]
        elif thing.measure == "paragraphs" and (mark := separator(sentence)):
            options["separator"] = mark
        if thing.measure == "list items":  # Three tips may as well come in prose.
            firm = firm and bool(stated or sentence.says(r"\blist\b"))
        if not stated and len(limits) > 1:  # A rough length yields to any exact rule.
            firm = firm and sentence.is_note
        yield Demand(thing.topic, [thing.check(e, n, **options) for e, n in limits], firm)


def _unit_of(sentence: Sentence, quantity: Quantity) -> tuple[Thing | None, int]:
    """What a number counts, and where its phrase ends."""
    start, end = quantity.start, quantity.end
    things = things_in(sentence.plain)
    clause = sentence.clause_before(start) + sentence.clause_after(start)
    stretch = sentence.after(end, _STRETCH_OF_TEXT)
    if stretch and re.search(r"^\W*capitali[sz]e\b", clause):
        return BY_MEASURE["all-caps words"], stretch.end()
    if stretch and re.search(_MARKS_UP, clause) and not re.search(r"\bcap(?:s|ital)", clause):
        return BY_MEASURE["highlights"], stretch.end()
    adjectives = sentence.after(end, _ADJECTIVES)
    for thing, found in things:
        if adjectives and end <= found.start() <= adjectives.end():
            return thing, found.end()
    later = [(thing, found) for thing, found in things if found.start() > end]
    if later and later[0][0].measure in ("bullets", "numbered items"):
        between = sentence.plain[end : later[0][1].start()]
        if re.fullmatch(
            r" (?:\w+ )?\w+s [a-z ,]*\b(?:as|in|using|use|with) (?:an? |the )?", between
        ):
            return later[0][0], end
    if noun := sentence.after(end, rf"[ -](?:[\w-]+ ){{0,2}}?{_ITEMS}"):
        return BY_MEASURE["questions" if noun[0].endswith("question") else "list items"], noun.end()
    if later and sentence.after(end, r",? (?:and|but) (?:at \w+|no \w+ than|\w+ than|under) \w+ "):
        return later[0][0], end
    return _unit_before(sentence, quantity)


def _unit_before(sentence: Sentence, quantity: Quantity) -> tuple[Thing | None, int]:
    """As in "word limit: 100" and "use capitalised words, but at most 3 times"."""
    for thing, found in reversed(things_in(sentence.plain[: quantity.start])):
        if quantity.start - found.end() > 60:
            break
        has_no_noun = sentence.after(quantity.end, r" times\b| of them|\W*$|(?<=once)|(?<=twice)")
        could_be = sentence.is_note or not thing.is_length
        if has_no_noun and could_be and bounds(sentence, quantity, has_no_noun.end()):
            return thing, has_no_noun.end()
        is_total = sentence.after(found.end(), " (?:count|limit)") or sentence.before(
            found.start(), r"(?:number of|max\w*) "
        )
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
        named += [BY_MEASURE["list items"]] * bool(re.match(_ITEMS, each[1]))
        outer = next(iter(named + [outer for outer, _ in reversed(containers)]), None)
        return (outer, True) if outer and outer is not thing else (None, False)
    if containers and thing.is_length:
        outer, found = containers[-1]
        link = r"(?<=s) (?:of|to|must be|should be|under|below)\b[^,]*"
        if re.compile(link).fullmatch(lead, found.end()):
            return outer, True
    is_partial = sentence.before(quantity.start, _ABOUT_ONE_PART) or sentence.after(
        end, r" (?:of|from) (?:this|my)\b|.*\b(?:followed by|then (?:an?|the|give|list))\b"
    )
    return None, not is_partial


def _implied_bounds(sentence: Sentence, quantity: Quantity, thing: Thing) -> list[Bound]:
    """A bare number: 190 words do not break "a 200-word story"; "160 characters" is only room."""
    start, number = quantity.start, quantity.number
    if sentence.before(start, _ABOUT_THE_INPUT) or sentence.forbids(start):
        return []
    # A note's number may as well be its rough count of the bad reply.
    is_wanted = sentence.before(start, rf"(?:{WISH}|instead of|\bnot\b)[^,]*") or sentence.after(
        quantity.end, r"[^,;]*\b(?:enough|is fine|would do|please|only)\b"
    )
    if sentence.is_note and not is_wanted:
        return []
    if sentence.before(start, _ROUGHLY) or (thing.measure == "words" and number > 12):
        return [(">=", math.floor(number * (1 - _SLACK))), ("<=", math.ceil(number * (1 + _SLACK)))]
    if thing.measure in ("characters", "questions"):
        return [("<=", number)]
    is_minimum = thing.measure in ("highlights", "placeholders", "all-caps words")
    return [(">=" if is_minimum else "==", number)]
