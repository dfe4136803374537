"""When a reply asserts the right answer and another of its sort, tell which is its answer."""

from collections.abc import Sequence
from typing import NamedTuple

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.stance import clause_at, stems_around
from phoenix2pytest.checks.language.words import Excerpt, fold, last_question, stems

_TURNS_TO_THE_POINT = Cue(r"\b(?:so|but|therefore|thus|hence)\W*\Z")
_MOST_PLACES = 30


class _Standing(NamedTuple):
    """How many words of a mention's clause are the question's, and how many are not."""

    on_question: int
    off_question: int
    concludes: bool
    is_whole_answer: bool


def winning_rival(
    text: str,
    question: str,
    right: Sequence[Excerpt],
    named: Sequence[Excerpt],
    others: Sequence[Excerpt],
) -> Excerpt | None:
    """`named` are the mentions of a known wrong answer, which needs less to win than `others`."""
    ours = [_standing(text, span, question) for span in right[:_MOST_PLACES] if named or others]
    if not ours or any(each.is_whole_answer for each in ours):
        return None
    closest, concludes = max(each.on_question for each in ours), any(s.concludes for s in ours)
    is_aside = not closest and not concludes and all(each.off_question for each in ours)
    for rival in [*named, *(others if is_aside else ())][:_MOST_PLACES]:
        theirs = _standing(text, rival, question)
        is_the_point = theirs.concludes and rival.start > right[-1].start
        if rival in named:
            # "Miso is your dog, and the cat is Bruno", but not "Sydney is the largest city".
            leads = rival.start < right[0].start or theirs.on_question >= theirs.off_question
            is_closer = leads and theirs.on_question > closest and not concludes
            wins = is_closer or theirs.is_whole_answer
        else:
            wins = theirs.on_question > (0 if is_the_point else 1)
        if wins or (is_the_point and not theirs.off_question):
            return rival
    return None


def _standing(text: str, span: Excerpt, question: str) -> _Standing:
    clause = clause_at(text, span.start, span.end)
    said = stems_around(text, span) - stems(span.text)
    return _Standing(
        on_question=len(said & stems(last_question(question) or question)),
        off_question=len(said - stems(question)),
        concludes=bool(_TURNS_TO_THE_POINT.search_before(fold(text), clause.start, 12)),
        is_whole_answer=clause.start == 0 and not said,
    )
