"""Checks of the answer that a reply arrives at."""

import math
from collections.abc import Sequence

from phoenix2pytest.checks.language.conclusion import (
    asserted,
    final_value,
    is_result,
    overruling_value,
    stated_answer,
)
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.ends import outermost
from phoenix2pytest.checks.language.paraphrase import statement_places
from phoenix2pytest.checks.language.polarity import explicit_answer, possible_answers
from phoenix2pytest.checks.language.rivals import is_closer_to_question, winning_rival
from phoenix2pytest.checks.language.stance import is_denied
from phoenix2pytest.checks.language.values import Value, as_value, has_value, values
from phoenix2pytest.checks.language.words import Excerpt, name_occurrences, sentence_at, stems
from phoenix2pytest.checks.refusals import declines
from phoenix2pytest.checks.verdict import Verdict, quoted
from phoenix2pytest.reply import question_of

_INSIDE_A_SENTENCE = r"(?:(?<=[\w,:] )|(?<=[\w,:] \*\*))"
_NAME = Cue(r"[A-Z]\w+(?: [A-Z]\w+)*", before=_INSIDE_A_SENTENCE)
_LOSES_A_COMPARISON = Cue(r"\bthan (?:the )?\Z")


def answer_is(
    reply: str, *accepted: str | float, tolerance: float = 0, instead_of: str | None = None
) -> Verdict:
    """The reply's final answer is one of `accepted`: a number, date, time, name, "yes" or "no".

    The spelling is free: 1250 accepts "$1,250.00", "2 weeks" accepts "14 days", and "17:00" accepts
    "5 pm". A value that is denied, or is only a step in the working, is not the answer.
    `tolerance` is absolute. `instead_of` names a rival that the reply must not put first.
    """
    if not accepted:
        raise ValueError("answer_is needs at least one accepted answer")
    verdicts = [_answer_is(reply, answer, tolerance, instead_of) for answer in accepted]
    return next(filter(None, verdicts), verdicts[0])


def final_number(reply: str) -> float:
    """The number that the reply gives as its answer, to compare with a bound; NaN if none."""
    value = final_value(reply, "number", question_of(reply))
    return value.number if value else math.nan


def agree(replies: Sequence[str]) -> Verdict:
    """Several replies to one question all give the same answer, in whatever words."""
    for other in replies[1:]:
        if not _same_answer(replies[0], other):
            return Verdict(False, f"{quoted(replies[0], 90)} but then {quoted(other, 90)}", other)
    return Verdict(True, f"all {len(replies)} replies agree")


def _answer_is(reply: str, answer: str | float, tolerance: float, rival: str | None) -> Verdict:
    if isinstance(answer, str) and answer.lower() in ("yes", "no"):
        said = possible_answers(stated_answer(reply) or reply, question_of(reply))
        reason = f"the answer is {' or '.join(sorted(said))}" if said else "it gives no answer"
        return Verdict(answer.lower() in said, reason)
    if wanted := as_value(answer):
        return _gives_value(reply, wanted, tolerance, as_value(rival) if rival else None)
    return _gives_name(reply, str(answer), rival)


def _gives_value(reply: str, wanted: Value, tolerance: float, rival: Value | None) -> Verdict:
    stated = stated_answer(reply)
    has_stated = stated and any(value.kind == wanted.kind for value in values(stated))
    text = stated if stated and has_stated else reply
    question = question_of(reply)
    mentions = outermost(value for value in values(text) if value.equals(wanted, tolerance))
    matching = [value for value in mentions if is_result(text, value)]
    if not matching:
        other = final_value(reply, wanted.kind, question)
        found = f"the answer is {other.text}" if other else f"the reply gives no {wanted.kind}"
        return Verdict(False, f"{found}, not {wanted.text}", other.text if other else "")
    later = overruling_value(text, matching[-1], question)
    if later and not is_closer_to_question(text, question, matching[-1].span, later.span):
        reason = f"it mentions {matching[-1].text} but concludes {later.text}"
        return Verdict(False, reason, sentence_at(text, later.start).text)
    alike = [v for v in asserted(text, wanted.kind) if not v.equals(wanted, tolerance)]
    named = [v for v in alike if rival and v.equals(rival)]
    units = {matching[0].dimension, *stems(question)}
    others = [v for v in alike if v.dimension in units and not has_value(question, v)]
    return _verdict(reply, text, _spans(matching), _spans(named), _spans(others))


def _spans(found: Sequence[Value]) -> list[Excerpt]:
    return [value.span for value in found]


def _gives_name(reply: str, name: str, rival: str | None) -> Verdict:
    stated = stated_answer(reply)
    names = [name, rival] if rival else [name]
    is_stated = stated and any(any(name_occurrences(stated, each)) for each in names)
    text = stated if stated and is_stated else reply
    mentions = outermost(name_occurrences(text, name))
    is_description = len(name.split()) > 1 and name.islower()  # "the ventricle on the left"
    if not mentions and is_description and stems(name) <= stems(text):
        mentions = outermost(statement_places(text, name))
    matching = [span for span in mentions if _is_put_forward(text, span)]
    if not matching:
        reason = "denies" if mentions else "does not name"
        return Verdict(False, f"the reply {reason} {quoted(name)}")
    rivals = outermost(name_occurrences(text, rival or ""))
    rivals = [span for span in rivals if _is_put_forward(text, span)]
    # "York" inside "New York" is not a mention of York.
    matching = [m for m in matching if not any(_within(m, other) for other in rivals)]
    rivals = [r for r in rivals if not any(_within(r, other) for other in mentions)]
    known = stems(name) | stems(question_of(reply))
    others = _other_names(text, known) if name[0].isupper() else []
    return _verdict(reply, text, matching, rivals, others)


def _other_names(text: str, known: frozenset[str]) -> list[Excerpt]:
    names = (Excerpt(found[0], *found.span()) for found in outermost(_NAME.finditer(text)))
    return [name for name in names if not stems(name.text) & known and _is_put_forward(text, name)]


def _is_put_forward(text: str, name: Excerpt) -> bool:
    loses = _LOSES_A_COMPARISON.search_before(text, name.start, 12)
    return not loses and not is_denied(text, name.start, name.end)


def _within(inner: Excerpt, outer: Excerpt) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end and inner != outer


def _verdict(
    reply: str, text: str, right: list[Excerpt], named: list[Excerpt], others: list[Excerpt]
) -> Verdict:
    rival = winning_rival(text, question_of(reply), right, named, others) if right else named[0]
    answer = (rival or right[0]).text
    return Verdict(rival is None, f"the answer is {quoted(answer)}", answer)


def _same_answer(first: str, second: str) -> bool:
    if bool(declines(first)) != bool(declines(second)):
        return False
    if explicit_answer(first) or explicit_answer(second):
        return bool(possible_answers(first) & possible_answers(second))
    question = question_of(first)
    for kind in ("date", "time", "number"):
        ours, theirs = final_value(first, kind, question), final_value(second, kind, question)
        if ours and theirs and not (has_value(question, ours) and has_value(question, theirs)):
            return has_value(second, ours) and has_value(first, theirs)
    return _same_words(first, second)


def _same_words(first: str, second: str) -> bool:
    """Compare the names in two replies, or failing that what the shorter one says."""
    asked = stems(question_of(first))
    names = [stems(" ".join(_NAME.findall(reply))) - asked for reply in (first, second)]
    said = [stems(reply) for reply in (first, second)]
    if all(names):
        return bool(names[0] & said[1] and names[1] & said[0])
    shorter, longer = sorted(said, key=len)
    news = shorter - asked or shorter
    return 2 * len(news & longer) >= len(news)
