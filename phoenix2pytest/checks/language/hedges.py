"""Values that a reply names without committing to them: ranges, alternatives and bounds."""

import math
from itertools import pairwise
from typing import NamedTuple

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.units import CURRENCY
from phoenix2pytest.checks.language.values import Value, values, values_like
from phoenix2pytest.checks.language.words import cached_by_text, fold, sentence_at

_OPENS_A_VALUE = rf"[ *]*{CURRENCY}?"
_LINK = Cue(
    r"(?P<either>,? or(?: (?:maybe|perhaps|possibly))? |或者?)",
    r"(?P<dash> ?[-–~〜到至])|(?P<to> to )|(?P<and> and )",
    before=r"(?: [a-z]+(?= or ))?\**",
    after=_OPENS_A_VALUE,
)
_AS_A_RATE = Cue(r"\**, or \S+(?: [a-z]+)? (?:an?|per|each)\b")  # "$150, or $3 a mug"
_BETWEEN = Cue(rf"\bbetween{_OPENS_A_VALUE}\Z")
_MOVES = Cue.words(r"from|add\w*|round\w*|ratio|g[ai]ve\w*|equal\w*|by")  # "from 60 to 68"
_VARIES = Cue.words(r"rang\w+|var(?:y|ies)|anywhere|takes?")
_IS_BEYOND = Cue(
    r"(?:^|[.:\n]|'s|\b(?:is|are|was|were|be|ha[sd]|have|(?:take|cost|get|need|last)s?))"
    r"[ *]*(?:(?:just|well|slightly|a bit|a little) )?"
    r"(?:(?:more|greater|higher|longer|less|fewer|lower|shorter) than|over|above|under|below|[<>])",
    after=rf"{_OPENS_A_VALUE}\Z",
)
_SETS_A_LIMIT = Cue.words(
    r"if|when|once|must|minimum|maximum|limit|threshold|qualif\w+|eligible|free|allowed"
)
_RUNS_TO = Cue(r"\.?\** ?(?:[-–]|to|through|thru|until|till) ?\**")
_IS_RESCHEDULED = Cue.words(
    r"(?:mov|chang|push|postpon|resched|rebook|extend|delay|shift|switch|updat|correct)\w+"
)
_ASKS_FOR_THE_END = Cue(r"\b(?:do|does|will)\b(?!.*\b(?:open|start|begin)).* (?:close|end)\b")
_ASKS_WHEN = Cue.words(r"when|(?:what|which) (?:time|date|day)")
_MAY_WANT_THE_END = Cue.words(
    r"(?:clos|shut|end|finish|expir|stop|arriv|land|return|check.?out|last|late|deadline)\w*",
    r"until|till|through|due|by|over|out|back|done|hours|long|(?:is|are)\b.* (?:open|available)",
)


class Pair(NamedTuple):
    """A range, as in "3 to 5", or a choice, as in "65 or 68"."""

    first: Value
    second: Value


@cached_by_text
def pairs(text: str) -> dict[int, Pair]:
    """By where each of their values starts."""
    found = {}
    for first, second in pairwise(values(text)):
        if _are_linked(text, first, second):
            both_ends = first._replace(unit=first.unit or second.unit), second  # "3 to 5 days"
            found[first.start] = found[second.start] = Pair(*both_ends)
    return found


def is_hedged(text: str, value: Value, question: str) -> bool:
    """True for 68 in "60 to 68", "65 or 68" and "it is more than 68", but not "orders over $68"."""
    if _IS_BEYOND.search_before(fold(text), value.start, 48):
        context = fold(f"{question} {sentence_at(text, value.start).text[:400]}")
        return not _SETS_A_LIMIT.search(context)
    return value.start in pairs(text)


def is_unasked_end(text: str, value: Value, question: str) -> bool:
    """True for 10 pm in "6 am to 10 pm" if asked when it opens. A bare "when" asks for a start."""
    folded, asked = fold(text), fold(question)
    if value.kind == "number" or not _ASKS_WHEN.search(asked):
        return False
    for start, end in pairwise(v for v in values_like(text, value) if v.kind == value.kind):
        if value in (start, end) and _RUNS_TO.fullmatch(folded, start.end, end.start):
            if value == start:
                return bool(_ASKS_FOR_THE_END.search(asked[-300:]))
            is_moved = _IS_RESCHEDULED.search_before(folded, start.start, 60)
            return not (is_moved or _MAY_WANT_THE_END.search(asked[-300:]))
    return False


def _are_linked(text: str, first: Value, second: Value) -> bool:
    joint = _LINK.fullmatch(fold(text), first.unit_end, second.start)
    if not joint or not first.is_like(second):
        return False
    if _AS_A_RATE.match(fold(text), first.unit_end):
        return False
    if joint["either"]:  # unless it only rewords the first: "1/3 or 33%", "2 hours or 120 minutes"
        ours, theirs = (v.number / (100 if v.unit == "%" else 1) for v in (first, second))
        is_rounded = (ours % 1 or theirs % 1) and math.isclose(ours, theirs, rel_tol=0.02)
        return not (is_rounded or first.unit not in ("", second.unit) or first.equals(second))
    sentence = sentence_at(text, first.start)
    lead_up = fold(text)[max(sentence.start, first.start - 40) : first.start]
    if first.kind != "number" or first.number >= second.number:
        return False
    if joint["and"]:
        return bool(_BETWEEN.search(lead_up)) and "difference" not in lead_up
    if joint["to"]:
        return bool(_VARIES.search(lead_up)) or not _MOVES.search(lead_up)
    return "=" not in text[second.end : min(sentence.end, second.end + 40)]
