"""Values that a reply names without committing to them: ranges, alternatives and bounds."""

import math
from itertools import pairwise
from typing import Literal, NamedTuple

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.units import CURRENCY
from phoenix2pytest.checks.language.values import Value, values
from phoenix2pytest.checks.language.words import cached_by_text, fold, sentence_at

_OPENS_A_VALUE = rf"[ *]*{CURRENCY}?"
_LINK = Cue(
    r"(?P<either>,? or(?: (?:maybe|perhaps|possibly))? |或者?)",
    r"(?P<dash> ?[-–~〜到至])",
    r"(?P<to> to )",
    r"(?P<and> and )",
    before=r"(?: [a-z]+(?= or ))?\**",
    after=_OPENS_A_VALUE,
)
_BETWEEN = Cue(rf"\bbetween{_OPENS_A_VALUE}\Z")
_MOVES = Cue.words(r"from|add\w*|round\w*|ratio|g[ai]ve\w*|equal\w*")  # "from 60 to 68"
_VARIES = Cue.words(r"rang\w+|var(?:y|ies)|anywhere|takes?")
_BOUND_BEFORE = Cue(
    r"(?P<least>at least|no (?:less|fewer) than|minimum(?: of)?|≥|>=)",
    r"(?P<most>at most|up to|within|no more than|maximum(?: of)?|≤|<=)",
    r"(?P<above>(?:more|greater|higher|longer) than|over|above|(?<![>=-])>)",
    r"(?P<below>(?:less|fewer|lower|shorter) than|under|below|(?<!<)<)",
    before=r"(?<![a-z])",
    after=rf"{_OPENS_A_VALUE}\Z",
)
_BOUND_AFTER = Cue(
    r"(?P<least>more|above|over|higher)",
    r"(?P<most>less|fewer|below|under|lower)",
    before=r"(?: [a-z]+)? or ",
    after=r"\b",
)
_IS_THE_PREDICATE = Cue(
    r"(?:^|[.:\n]|'s|\b(?:is|are|was|were|be|ha[sd]|have|(?:take|cost|get|need|last)s?))"
    r"[ *]*(?:(?:just|well|slightly|a bit|a little) )?\Z"
)
_SETS_A_LIMIT = Cue.words(
    r"if|when|once|must|minimum|maximum|limit|threshold|qualif\w+|eligible|free|allowed"
)


class Pair(NamedTuple):
    """Two values that the text joins, as in "3 to 5" or "65 or 68"."""

    link: Literal["range", "either"]
    first: Value
    second: Value


@cached_by_text
def pairs(text: str) -> dict[int, Pair]:
    """The ranges and alternatives in a text, by where each of their values starts."""
    found = {}
    for first, second in pairwise(values(text)):
        if link := _link(text, first, second):
            # Both ends of "3 to 5 days" are days.
            first = first if first.unit else first._replace(unit=second.unit)
            found[first.start] = found[second.start] = Pair(link, first, second)
    return found


def _link(text: str, first: Value, second: Value) -> Literal["range", "either"] | None:
    folded = fold(text)
    joint = _LINK.fullmatch(folded, first.unit_end, second.start)
    if not joint or not first.is_like(second):
        return None
    if joint["either"]:
        is_reworded = first.unit not in ("", second.unit) or _is_same_share(first, second)
        return None if is_reworded or first.equals(second) else "either"
    sentence = sentence_at(text, first.start)
    lead_up = folded[max(sentence.start, first.start - 40) : first.start]
    if first.kind != "number" or first.number >= second.number:
        return None
    if joint["and"]:
        return "range" if _BETWEEN.search(lead_up) and "difference" not in lead_up else None
    if joint["to"]:
        return "range" if _VARIES.search(lead_up) or not _MOVES.search(lead_up) else None
    return None if "=" in folded[second.end : min(sentence.end, second.end + 40)] else "range"


def _is_same_share(first: Value, second: Value) -> bool:
    """As "1/3 or 0.33" and "1/3 or 33%" are."""
    if first.number.is_integer() and second.number.is_integer():
        return False
    ours, theirs = (v.number / (100 if v.unit == "%" else 1) for v in (first, second))
    is_rounded = round(ours) == theirs or "/" in first.text + second.text
    return is_rounded and math.isclose(ours, theirs, rel_tol=0.05)


def bound(text: str, value: Value) -> str | None:
    """ "least", "most", "above" or "below", if the value is given as a bound."""
    folded = fold(text)
    found = _BOUND_BEFORE.search_before(folded, value.start, 24)
    found = found or _BOUND_AFTER.match(folded, value.unit_end)
    return found.lastgroup if found else None


def is_hedged(text: str, value: Value, question: str) -> bool:
    """True for 68 in "60 to 68", "65 or 68" and "it is more than 68", but not "orders over $68"."""
    if value.start in pairs(text):
        return True
    folded = fold(text)
    found = _BOUND_BEFORE.search_before(folded, value.start, 24)
    if not found or found.lastgroup not in ("above", "below"):
        return False
    context = fold(f"{question} {sentence_at(text, value.start).text[:400]}")
    is_predicate = _IS_THE_PREDICATE.search_before(folded, found.start(), 24)
    return bool(is_predicate) and not _SETS_A_LIMIT.search(context)


def without_bound(expected: str) -> str:
    """ "10 days" for "at least 10 days" and for "10 days or more"."""
    folded, found = fold(expected), values(expected)
    if len(found) != 1:
        return expected
    before = _BOUND_BEFORE.match(folded[: found[0].start])
    after = _BOUND_AFTER.fullmatch(folded, found[0].unit_end)
    start = before.end(before.lastgroup or 0) if before else 0
    return expected[start : after.start() if after else None].strip()
