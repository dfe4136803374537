"""When a reply asserts the right answer and another of its sort, tell which is its answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.stance import clause_at
from phoenix2pytest.checks.language.units import UNIT_STEMS
from phoenix2pytest.checks.language.words import (
    LIGHT_STEMS,
    Excerpt,
    fold,
    last_question,
    sentence_at,
    stems,
)

_TURNS_TO_THE_POINT = Cue(r"\b(?:so|but|therefore|thus|hence)\W*\Z")
_IN_PASSING = Cue.words(r"would|\w+'d|might|looks? like|at first|mentioned|comes close")
_AND = Cue(", and ")
_CONCESSION = Cue(r", (?:but|although|though)\b")
_MOST_PLACES = 30


@dataclass(frozen=True)
class _Standing:
    """How a mention stands in the reply."""

    on_question: int
    off_question: int
    concludes: bool
    is_in_passing: bool
    is_whole_answer: bool


def winning_rival(
    text: str,
    question: str,
    right: Sequence[Excerpt],
    named: Sequence[Excerpt],
    others: Sequence[Excerpt],
) -> Excerpt | None:
    """`named` are the mentions of a known wrong answer, which needs less to win than `others`."""
    if not named and not others:
        return None
    ours = [_standing(text, span, question) for span in right[:_MOST_PLACES]]
    concludes = any(each.concludes and not each.is_in_passing for each in ours)
    closest = max(each.on_question for each in ours)
    if any(each.is_whole_answer for each in ours):
        return None
    for rival in named[:_MOST_PLACES]:
        theirs = _standing(text, rival, question)
        # "Miso is your dog, and the cat is Bruno", but not "Sydney is Australia's largest city".
        leads = rival.start < right[0].start or theirs.on_question >= theirs.off_question
        is_closer = leads and theirs.on_question > closest and not concludes
        is_last = rival.start > right[-1].start and theirs.concludes and not theirs.off_question
        if theirs.is_whole_answer or is_last or is_closer:
            return rival
    if concludes:
        return None
    is_aside = all(each.is_in_passing or (each.off_question and not closest) for each in ours)
    for rival in [*named, *others][:_MOST_PLACES] if is_aside else ():
        theirs = _standing(text, rival, question)
        is_the_point = theirs.concludes and rival.start > right[-1].start
        is_closer = theirs.on_question > closest + (0 if is_the_point else 1)
        if is_closer or (is_the_point and not theirs.off_question):
            return rival
    return None


def is_closer_to_question(text: str, question: str, ours: Excerpt, theirs: Excerpt) -> bool:
    """ "The tax is $50, so you keep $250" answers "How much tax?" with its first figure."""
    first, second = (_standing(text, span, question) for span in (ours, theirs))
    is_calculated = "=" in text[max(theirs.start - 4, 0) : theirs.start]
    is_a_match = second.on_question > (0 if second.concludes else first.on_question)
    return first.on_question > 0 and not is_a_match and not is_calculated


def _standing(text: str, span: Excerpt, question: str) -> _Standing:
    clause, sentence = clause_at(text, span.start, span.end), sentence_at(text, span.start)
    before, after = text[clause.start : span.start], text[span.end : clause.end]
    half = f"{_AND.split(before)[-1]} {_AND.split(after)[0]}"
    said = stems(half) - stems(span.text) - LIGHT_STEMS - UNIT_STEMS
    is_followed_by_but = fold(text).startswith("but", clause.end)
    opens_alone = sentence.start == 0 and not said
    return _Standing(
        on_question=len(said & stems(last_question(question) or question)),
        off_question=len(said - stems(question)),
        concludes=bool(_TURNS_TO_THE_POINT.search_before(fold(text), clause.start, 12)),
        is_in_passing=is_followed_by_but and bool(_IN_PASSING.search(fold(clause.text))),
        is_whole_answer=opens_alone
        and stems(_CONCESSION.split(sentence.text)[0]) <= stems(clause.text),
    )
