"""Numbers in an instruction, and the comparison that the words round each one stand for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from phoenix2pytest.candidate import Expectation
from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.checks.language.numbers import ONE_TO_NINETY, find_numbers
from phoenix2pytest.engines.rules.formats.sentence import WISH, Sentence

Bound = tuple[Expectation, int]

_SPELLED = f"(?:{ONE_TO_NINETY}|hundred|thousand|dozen)"
_OTHER_NUMBERS = {"single": 1, "once": 1, "twice": 2, "thrice": 3, "dos": 2, "deux": 2, "zwei": 2}
_OTHER_NUMBERS |= {"tres": 3, "trois": 3, "drei": 3, "a": 1, "couple of": 2}
_NUMBER = any_of(
    r"\d{1,3},\d{3}|\d{1,6}",
    rf"{_SPELLED}(?:[ -]{_SPELLED}){{0,2}}",
    r"(?<=\bin )a(?= (?:sentence|paragraph)\b)",
    *(word for word in _OTHER_NUMBERS if word != "a"),
)
_START_OF_RANGE = any_of(
    rf"(?<=between )(?P<first>{_NUMBER}) and ",
    rf"(?P<from>{_NUMBER})(?:(?<!ty) ?[-–] ?| to | or )",  # but "twenty-five" is one number
)
_QUANTITY = Cue(
    rf"(?P<number>{_NUMBER})(?!\w|[.:]\d|%)",
    before=rf"(?<![\w.$#]){_START_OF_RANGE}?",
    after=r"(?P<open>\+| or (?:more|fewer|less)\b)?",
)
_WORDS_BEFORE: dict[Expectation, str] = {
    ">=": r"at least|min(?:imum|imo)?|al menos|au moins|mindestens|>=|≥",
    "<=": r"at most|max\w*|up to|within|limit\w*|budget|cap(?:ped)?|hochstens|<=|≤"
    r"|ceiling|stop (?:after|at)|(?:keep|limit|restrict) [a-z ]{0,40}to",
    "<": r"(?:less|fewer|shorter) than|under|below|menos de|moins de|unter|<",
    ">": r"(?:more|longer|greater) than|over|above|exceed\w*|beyond|past|in excess of"
    r"|mas de|plus de|mehr als|>",
    "==": r"exact(?:ly|amente|ement)?|precisely|genau",
}
_BOUND_BEFORE = (
    rf"(?<!\w)(?:{'|'.join(f'({words})' for words in _WORDS_BEFORE.values())})"
    r"(?:[ .:=]++(?:of|to|is|was|at|an?|be|de|for|length|total|about|it|them|says|your|the|all"
    r"|just|only"
    r"|(?:response|answer|repl(?:y|ie)|output|word|character)s?)\b)*[ .:=]*"
)
_WORDS_AFTER: dict[Expectation, str] = {
    "<=": r"or (?:less|fewer|under|shorter)|(?:at (?:the )?(?:very )?)?(?:most|max(?:imum)?)"
    r"|tops|limit|cap"
    r"|(?:is|being|as) (?:the|your|an?) (?:\w+ )?(?:ceiling|limit|cap|most|max(?:imum)?)",
    ">=": r"or (?:more|longer)|(?:at (?:the |a )?(?:very )?)?min(?:imum)?|at (?:the very )?least",
}
_OPPOSITE: dict[Expectation, Expectation] = {"<": ">=", ">": "<="}
_PENALTY = (
    r".*\b(?:rejected|cut off|truncated|discarded|too (?:long|short|much|many|few)|fails?"
    r"|unacceptable|not (?:allowed|accept\w+|ok))\b"
)


class Quantity(NamedTuple):
    start: int
    end: int
    number: int
    lowest: int | None
    """The start of a range that ends at `number`."""
    open_end: str


def quantities(plain: str) -> Iterator[Quantity]:
    for found in _QUANTITY.finditer(plain):
        first = found["first"] or found["from"]
        lowest = _value(first) if first else None
        yield Quantity(*found.span(), _value(found["number"]), lowest, found["open"] or "")


def bounds(sentence: Sentence, quantity: Quantity, end: int) -> list[Bound]:
    """The comparisons for a quantity whose phrase stops at `end`; none for a bare number."""
    number = quantity.number
    if quantity.lowest is not None:
        return [(">=", quantity.lowest), ("<=", number)]
    if quantity.open_end:
        return [(">=" if quantity.open_end in ("+", " or more") else "<=", number)]
    for expect, words in _WORDS_AFTER.items():
        if sentence.after(end, rf"(?: long| total| or so)?[ ,(]*(?:{words})\b(?![ .:]*(?:of )?\d)"):
            return [(expect, number)]
    if not (found := sentence.before(quantity.start, _BOUND_BEFORE)):
        return []
    expect = list(_WORDS_BEFORE)[(found.lastindex or 1) - 1]
    if sentence.is_note and not re.search(rf"{WISH}|\bno $", sentence.clause_before(found.start())):
        # "It went over 50 words" and "it was not under 50 words" both describe the failure.
        return [("<=" if expect == ">" else expect, number)]
    if sentence.is_negated(found.start()) or sentence.after(end, _PENALTY):
        expect = _OPPOSITE.get(expect, expect)
    return [(expect, number)]


def _value(text: str) -> int:
    readings = (readings for *_, readings in find_numbers(f"a {text}"))  # "hundred" needs its "a".
    return _OTHER_NUMBERS.get(text) or int(next(readings, [0])[0])
