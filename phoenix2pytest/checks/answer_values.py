"""Whether a reply's answer is a given number, date or time."""

from phoenix2pytest.checks.language.conclusion import conclusion, main_figures
from phoenix2pytest.checks.language.dates import Kind
from phoenix2pytest.checks.language.hedges import is_hedged, is_unasked_end, pairs
from phoenix2pytest.checks.language.results import is_result, results_in, stated_answer
from phoenix2pytest.checks.language.rivals import winning_rival
from phoenix2pytest.checks.language.stance import is_denied
from phoenix2pytest.checks.language.values import Value, as_value, has_value, values, values_like
from phoenix2pytest.checks.language.words import fold, outermost, sentence_at, stems
from phoenix2pytest.checks.verdict import Verdict, quoted
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.reply import question_of


def gives_value(reply: str, wanted: Value, tolerance: float, rival: Value | None) -> Verdict:
    question, text = question_of(reply), _part_that_counts(reply, wanted)
    results = results_in(text, wanted)
    years = outermost(v for v in values(text) if v.kind != wanted.kind and v.states(wanted))
    is_a_quantity = results and wanted.kind == "number" and not years
    answers, doubtful = (
        conclusion(text, results, question, text != reply) if is_a_quantity else ([], [])
    )
    if unclear := [value for value in doubtful if value.states(wanted, tolerance)]:
        where = sentence_at(text, unclear[0].start).text
        raise CouldNotTell(f"{quoted(where)} does not show which figure is its answer.")
    given = [value for value in results if any(map(value.equals, answers)) or not answers]
    given += [date for date in years if is_result(text, date)]
    matching = [value for value in given if _states(value, wanted, tolerance, question)]
    if not matching:
        other = final_value(reply, wanted.kind) or next(reversed(results), None)
        said = text[other.start : other.unit_end] if other else ""
        reason = f"the answer is {said}" if said else f"the reply gives no {wanted.kind}"
        return Verdict(False, f"{reason}, not {wanted.text}", said)
    first, where = matching[0], sentence_at(text, matching[-1].start).text
    if all(is_hedged(text, value, question) for value in matching):
        return Verdict(False, f"it does not settle on {wanted.text}: {quoted(where)}", where)
    if all(is_unasked_end(text, value, question) for value in matching):
        raise CouldNotTell(f"{quoted(where)} gives {first.text} only as one end of a range.")
    if wanted.kind == "date" and all(_reads_both_ways(date, wanted) for date in matching):
        raise CouldNotTell(
            f"{first.text} may have the day or the month first. "
            f"If it is the right answer, add {first.text!r} to the accepted answers."
        )
    alike = [value for value in given if value not in matching and not answers]
    named = [value.span for value in alike if rival and value.equals(rival)]
    units = {first.dimension, *stems(question)}
    others = [v.span for v in alike if v.dimension in units and not has_value(question, v)]
    if winner := winning_rival(text, question, [v.span for v in matching], named, others):
        return Verdict(False, f"it mentions {first.text} but concludes {winner.text}", winner.text)
    return Verdict(True, f"the answer is {quoted(first.text)}", first.text)


def gives_pair(reply: str, expected: str, tolerance: float) -> Verdict | None:
    """For a date with a time, or a range such as "3-5 days". None leaves it to its wording."""
    found = values(expected)
    if [value.kind for value in found] == ["date", "time"] and len(expected.split()) <= 6:
        day, hour = (gives_value(reply, value, 0, None) for value in found)
        return hour if day else day
    wanted = pairs(expected).get(found[0].start) if len(found) == 2 else None
    if wanted and len(stems(expected)) <= 4:
        for first, second in pairs(reply).values():
            is_same = first.equals(wanted[0], tolerance) and second.equals(wanted[1], tolerance)
            if is_same and not is_denied(reply, first.start, second.end):
                return Verdict(True, f"the answer is {expected}")
    return None


def final_value(reply: str, kind: Kind) -> Value | None:
    """The best guess at a reply's answer when nothing says which value to look for."""
    any_value = Value(kind, 0, 0, "", (0,))
    question, text = question_of(reply), _part_that_counts(reply, any_value)
    if not (results := results_in(text, any_value)):
        return None
    closest = max(main_figures(text, results, question), key=lambda f: (f.directness, f.concludes))
    return next(iter(conclusion(text, results, question, text != reply).answers), closest.value)


def _part_that_counts(reply: str, like: Value) -> str:
    stated = stated_answer(reply) or ""
    return stated if any(value.kind == like.kind for value in values_like(stated, like)) else reply


def _states(value: Value, wanted: Value, tolerance: float, question: str) -> bool:
    # "How many dozen?" is answered with 5 by "5 dozen".
    count, _, scale = value.text.rpartition(" ")
    is_asked = scale in ("dozen", "thousand", "million", "billion") and scale in fold(question)
    spellings = filter(None, [value, as_value(count) if is_asked else None])
    return any(each.states(wanted, tolerance) for each in spellings)


def _reads_both_ways(date: Value, wanted: Value) -> bool:
    """03/04/2025 is in March or in April."""
    return len(date.readings) > 1 and date.readings != wanted.readings
