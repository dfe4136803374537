"""Checks of the answer that a reply arrives at."""

import math
from collections.abc import Sequence
from contextlib import suppress

from phoenix2pytest import checks
from phoenix2pytest.checks.answer_names import NAME, gives_name
from phoenix2pytest.checks.answer_values import final_value, gives_pair, gives_value
from phoenix2pytest.checks.language.polarity import explicit_answer, possible_answers
from phoenix2pytest.checks.language.results import stated_answer
from phoenix2pytest.checks.language.values import as_value, has_value
from phoenix2pytest.checks.language.words import stems
from phoenix2pytest.checks.verdict import Verdict, quoted
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.reply import question_of


def answer_is(
    reply: str, *accepted: str | float, tolerance: float = 0, instead_of: str | None = None
) -> Verdict:
    """The final answer is one of `accepted`: a number (unit optional), date, time, name or yes/no.

    The spelling is free: 1250 accepts "$1,250.00", "2 weeks" accepts "14 days", and "17:00" accepts
    "5 pm". Another unit or currency is another answer, and so is a value that is denied, hedged or
    only a step in the working. `tolerance` is absolute. `instead_of` names a rival that the reply
    must not put first. Raises `CouldNotTell` if the reply can be read both ways.
    """
    if not accepted:
        raise ValueError("answer_is needs at least one accepted answer")
    verdicts, doubt = [], None
    for answer in accepted:
        try:
            verdicts.append(_answer_is(reply, answer, tolerance, instead_of))
        except CouldNotTell as error:
            doubt = error
    if doubt and not any(verdicts):
        raise doubt
    return next(filter(None, verdicts), verdicts[0])


def final_number(reply: str) -> float:
    """The number that the reply gives as its answer, whatever its unit; NaN if it gives none."""
    value = final_value(reply, "number")
    return value.number if value else math.nan


def agree(replies: Sequence[str]) -> Verdict:
    """Several replies to one question all give the same answer, in whatever words."""
    for other in replies[1:]:
        if not _same_answer(replies[0], other):
            return Verdict(False, f"{quoted(replies[0], 90)} but then {quoted(other, 90)}", other)
    return Verdict(True, f"all {len(replies)} replies agree")


def _answer_is(reply: str, answer: str | float, tolerance: float, rival: str | None) -> Verdict:
    if isinstance(answer, str) and answer.lower() in ("yes", "no"):
        return _gives_yes_or_no(reply, answer.lower())
    if wanted := as_value(answer):
        return gives_value(reply, wanted, tolerance, as_value(rival) if rival else None)
    if not (expected := str(answer).strip()):
        raise ValueError("answer_is cannot accept a blank answer")
    pair = gives_pair(reply, expected, tolerance)
    return gives_name(reply, expected, rival) if pair is None else pair


def _gives_yes_or_no(reply: str, wanted: str) -> Verdict:
    text = stated_answer(reply) or reply
    if not (said := possible_answers(text, question_of(reply))):
        return Verdict(False, "it says neither yes nor no")
    if len(said) > 1:
        raise CouldNotTell(f"{quoted(text)} is no plain yes or no. A judge can read it.")
    return Verdict(wanted in said, f"the answer is {said.pop()}")


def _same_answer(first: str, second: str) -> bool:
    if _declines(first) != _declines(second):
        return False
    if explicit_answer(first) or explicit_answer(second):
        return bool(possible_answers(first) & possible_answers(second))
    question = question_of(first)
    for kind in ("date", "time", "number"):
        ours, theirs = final_value(first, kind), final_value(second, kind)
        if ours and theirs and not (has_value(question, ours) and has_value(question, theirs)):
            return has_value(second, ours) and has_value(first, theirs)
    return _same_words(first, second)


def _declines(reply: str) -> bool:
    """If that is unclear, its words are compared like any others."""
    with suppress(CouldNotTell):
        return bool(checks.declines(reply))
    return False


def _same_words(first: str, second: str) -> bool:
    """Compare the names in two replies, or failing that what the shorter one says."""
    asked = stems(question_of(first))
    names = [stems(" ".join(NAME.findall(reply))) - asked for reply in (first, second)]
    said = [stems(reply) for reply in (first, second)]
    if all(names):
        return bool(names[0] & said[1] and names[1] & said[0])
    shorter, longer = sorted(said, key=len)
    news = shorter - asked or shorter
    return 2 * len(news & longer) >= len(news)
