"""Whether a reply's answer is a given number, date or time."""

from collections.abc import Sequence

from phoenix2pytest.checks.language import hedges
from phoenix2pytest.checks.language.conclusion import (
    after_correction,
    asserted,
    final_value,
    is_result,
    overruling_value,
    stated_answer,
)
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.dates import day_first
from phoenix2pytest.checks.language.ends import outermost
from phoenix2pytest.checks.language.rivals import is_closer_to_question, winning_rival
from phoenix2pytest.checks.language.stance import is_denied
from phoenix2pytest.checks.language.values import Value, as_value, has_value, values
from phoenix2pytest.checks.language.words import fold, sentence_at, stems
from phoenix2pytest.checks.language.working import main_values, worked_answers
from phoenix2pytest.checks.verdict import Verdict, quoted
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.reply import episode_of, question_of

_SCALE_WORD = Cue(r"(.*\S) (dozen|thousand|million|billion)")
_SIDES = {"least": 1, "above": 1, "most": -1, "below": -1}


def gives_value(reply: str, wanted: Value, tolerance: float, rival: Value | None) -> Verdict:
    question = question_of(reply)
    text, answers = concluded(reply, wanted)
    found = [v for v in answers or values(text) if _states(v, wanted, tolerance, question)]
    results = [value for value in outermost(found) if is_result(text, value)]
    matching = [value for value in results if not hedges.is_hedged(text, value, question)]
    if results and not matching:
        where = sentence_at(text, results[0].start).text
        return Verdict(False, f"it does not settle on {wanted.text}: {quoted(where)}", where)
    if not matching:
        other = answers[0] if answers else final_value(text, wanted.kind, question)
        said = other and text[other.start : other.unit_end]
        reason = f"the answer is {said}" if said else f"the reply gives no {wanted.kind}"
        return Verdict(False, f"{reason}, not {wanted.text}", said or "")
    if not answers and (objection := _outweighed(text, question, matching, wanted, rival)):
        return Verdict(
            False, f"it mentions {matching[-1].text} but concludes {objection}", objection
        )
    if wanted.kind == "date" and not any(_is_that_day(reply, each, wanted) for each in matching):
        return Verdict(False, f"the answer is {matching[0].text}, not {wanted.text}")
    return Verdict(True, f"the answer is {quoted(matching[0].text)}", matching[0].text)


def gives_compound(reply: str, expected: str, tolerance: float) -> Verdict | None:
    """For a date with a time, a range ("3-5 days") or a bound ("at least 10"); else None."""
    found = values(expected)
    if [value.kind for value in found] == ["date", "time"] and len(expected.split()) <= 6:
        day, hour = (gives_value(reply, value, 0, None) for value in found)
        return hour if day else day
    span = hedges.pairs(expected).get(found[0].start) if len(found) == 2 else None
    if span and span.link == "range" and len(stems(expected)) <= 4:
        holds = any(
            pair.first.equals(span.first, tolerance)
            and pair.second.equals(span.second, tolerance)
            and not is_denied(reply, pair.first.start, pair.second.end)
            for pair in hedges.pairs(reply).values()
        )
        # If not, it may be no range at all, but a number such as 555-1234.
        return Verdict(True, f"the answer is {expected}") if holds else None
    side = hedges.bound(expected, found[0]) if len(found) == 1 else None
    limit = as_value(hedges.without_bound(expected)) if side else None
    if not side or not limit:
        return None
    for value in outermost(v for v in values(reply) if v.equals(limit, tolerance)):
        if _SIDES[hedges.bound(reply, value) or side] == _SIDES[side] and is_result(reply, value):
            return Verdict(True, f"the answer is {expected}", value.text)
    return Verdict(False, f"it does not give {expected}")


def concluded(reply: str, like: Value) -> tuple[str, list[Value]]:
    """The part of the reply that counts, and its answers if it marks them or works them out."""
    question, stated = question_of(reply), stated_answer(reply)
    is_stated = stated and any(value.kind == like.kind for value in values(stated))
    text = after_correction(stated if stated and is_stated else reply, like)
    results = [value for value in asserted(text, like.kind) if value.is_like(like)]
    if like.kind != "number" or not results or _may_be_a_year(like, text):
        return text, []
    first = [v for v in results if v.start < sentence_at(text, results[0].start).end]
    if is_stated and (first == results or not text[: first[0].start].strip("*$€£\\( ")):
        return text, main_values(text, first, question)
    return text, worked_answers(text, results, question)


def _may_be_a_year(number: Value, text: str) -> bool:
    return any(value.kind == "date" and value.states(number) for value in values(text))


def _states(value: Value, wanted: Value, tolerance: float, question: str) -> bool:
    # "How many dozen?" is answered with 5 by "5 dozen".
    scaled = _SCALE_WORD.fullmatch(value.text)
    count = as_value(scaled[1]) if scaled and scaled[2] in fold(question) else None
    return value.states(wanted, tolerance) or bool(count and count.equals(wanted, tolerance))


def _outweighed(
    text: str, question: str, matching: Sequence[Value], wanted: Value, rival: Value | None
) -> str | None:
    """Another value that is the answer of a reply with no working, though it has the right one."""
    later = overruling_value(text, matching[-1], question)
    if later and not is_closer_to_question(text, question, matching[-1].span, later.span):
        return later.text
    alike = [v for v in asserted(text, wanted.kind) if v not in matching and not v.equals(wanted)]
    named = [v.span for v in alike if rival and v.equals(rival)]
    units = {matching[0].dimension, *stems(question)}
    others = [v.span for v in alike if v.dimension in units and not has_value(question, v)]
    winner = winning_rival(text, question, [v.span for v in matching], named, others)
    return winner.text if winner else None


def _is_that_day(reply: str, date: Value, wanted: Value) -> bool:
    """03/04/2025 is in March or in April, as the other dates of the conversation show."""
    if len(date.readings) == 1 or date.readings == wanted.readings:
        return True
    order = day_first(fold(f"{reply}\n{episode_of(reply).sources}"))
    if order is None:
        raise CouldNotTell(
            f"{date.text} may have the day or the month first. "
            f"If it is the right answer, add {date.text!r} to the accepted answers."
        )
    return date._replace(readings=(date.readings[not order],)).states(wanted)
