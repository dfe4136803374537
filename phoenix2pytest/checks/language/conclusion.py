"""Tell the answer that a reply arrives at from the working and the asides around it."""

import re
from collections.abc import Sequence
from functools import lru_cache

from phoenix2pytest.checks.language.stance import clause_at, is_denied
from phoenix2pytest.checks.language.values import Value, values
from phoenix2pytest.checks.language.words import fold, sentence_at, sentences, stems

# By pattern rather than by parsing: models wrap JSON in prose and break it with raw newlines.
_ANSWER_FIELD = re.compile(
    r'"(?:final[_ ]?)?(?:answer|result)"\s*:\s*("(?:[^"\\]|\\.)*"|[^\s,}\[{]+)', re.IGNORECASE
)
_ANSWER_LINE = re.compile(
    r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}"
    r"|(?:\bfinal answer(?: is)?|\bthe (?:correct )?answer is|^[ #*]*(?:answer|a)\**:|^#### (?=\W?\d[\d,.]*$))"
    r"[\s:*]*(.+)",
    re.IGNORECASE | re.MULTILINE,
)
_OPERATOR = r"(?:[+*/×÷·^]|\\times|\\div|\\cdot|\b(?:plus|minus|times|divided by|multiplied by))"
_OPERATOR_BEFORE = re.compile(rf"(?:[\w)%] ?{_OPERATOR}|[\d)%] ?[-x–]|\w [-x–]) ?[(\\]*[$€£]?\Z")
_OPERATOR_AFTER = re.compile(rf"[%)]*(?: [a-z]+){{0,2}}? ?(?:{_OPERATOR}|[-x–]) ?[(\\]*[$€£]?\.?\d")
_CONCLUDES = re.compile(
    r"\b(?:so|therefore|thus|hence|total\w*|altogether|overall|in all|finally|final|leaves|leaving"
    r"|bring\w*|comes? to|result\w*|answer)\b"
)
_EXPLAINS = re.compile(
    r"\b(?:if|unless|otherwise|would|\w+'d|since|because|check|verify|note|e\.g)\b"
)


def stated_answer(reply: str) -> str | None:
    """The part that a reply itself marks as its answer: a JSON field, a box or a last line."""
    if fields := _ANSWER_FIELD.findall(reply):
        return str(fields[-1]).strip('"').replace("\\n", "\n")
    lines = _ANSWER_LINE.findall(reply)
    return str(lines[-1][0] or lines[-1][1]) if lines else None


def is_operand(text: str, value: Value) -> bool:
    """Whether a number goes into a calculation rather than comes out of one."""
    folded = _without_bold(text)
    if "/" in value.text and folded.startswith((" =", "="), value.end):
        return True
    if not (
        _OPERATOR_BEFORE.search(folded, max(value.start - 20, 0), value.start)
        or _OPERATOR_AFTER.match(folded, value.end)
    ):
        return False
    # A dash may be punctuation or a range, and "$68 = $80 - $12" is an answer with its working.
    sentence = sentence_at(text, value.start)
    return "=" in folded[value.end : sentence.end] or not re.search(
        r"[-–] ?\W?\Z", folded[max(value.start - 4, 0) : value.start]
    )


@lru_cache(maxsize=64)
def _without_bold(text: str) -> str:
    return fold(text).replace("**", "  ")


@lru_cache(maxsize=64)
def asserted(text: str, kind: str) -> tuple[Value, ...]:
    """The values of a kind that the text puts forward as results."""
    return tuple(value for value in values(text) if value.kind == kind and is_result(text, value))


def is_result(text: str, value: Value) -> bool:
    if is_denied(text, value.start, value.end):
        return False
    return value.kind != "number" or not is_operand(text, value)


def final_value(reply: str, kind: str, given: Sequence[Value] = ()) -> Value | None:
    """The best guess at a reply's answer when nothing says what to look for."""
    stated = stated_answer(reply)
    text = stated if stated and asserted(stated, kind) else reply
    results = asserted(text, kind)
    results = tuple(value for value in results if not is_among(value, given)) or results
    if not results:
        return None
    answer = results[0]
    for value in results[1:]:
        follows_from_it = re.search(
            r"\bso\W*\Z", text[max(value.start - 8, answer.end) : value.start]
        )
        if follows_from_it or _replaces(text, answer, value):
            answer = value
    return answer


def overruling_value(text: str, answer: Value, given: Sequence[Value]) -> Value | None:
    """A later result that shows `answer` to have been only a step on the way."""
    earlier = [value for value in values(text) if value.start <= answer.start]
    known = {value.readings for value in [*given, *earlier]}
    for later in asserted(text, answer.kind):
        is_new = later.readings not in known
        is_candidate = later.start > answer.start and (is_new or _is_worked_out(text, later))
        if is_candidate and not later.equals(answer) and _replaces(text, answer, later, is_new):
            return later
    return None


def is_among(value: Value, others: Sequence[Value]) -> bool:
    return any(value.equals(other) for other in others)


def _is_worked_out(text: str, value: Value) -> bool:
    return bool(re.search(r"[=≈][\s$€£\\*]*\Z", text[max(value.start - 6, 0) : value.start]))


def _replaces(text: str, answer: Value, later: Value, is_new: bool = True) -> bool:
    folded = fold(text)
    sentence, own = sentence_at(text, later.start), sentence_at(text, answer.start)
    lead_up = folded[max(sentence.start, answer.end, later.start - 200) : later.start]
    if _EXPLAINS.search(lead_up) or lead_up.count("(") > lead_up.count(")"):
        return False
    clause = clause_at(text, later.start, later.end)
    if re.match(
        r"(?: \w+)? (?:would|is (?:only|just|before|without))\b", folded[later.end : clause.end]
    ):
        return False
    concludes = bool(_CONCLUDES.search(lead_up + folded[later.end : clause.end]))
    is_calculated = _is_worked_out(text, later)
    is_headline = own == sentences(text)[0] and not _is_worked_out(text, answer)
    is_last = later.start >= sentences(text)[-1].start
    same_unit = answer.unit == later.unit or not (answer.unit and later.unit)
    if sentence == own and ":" in lead_up and not is_calculated:
        return False  # "31 in all: 27 and 4 spares"
    if is_headline and sentence == own and re.match(r"[^,]{0,12}, \w+ing\b", lead_up):
        return False  # "It's 36, leaving 204"
    if is_headline and not stems(own.text) - stems(answer.text) - {answer.unit}:
        return False  # the reply opens with the bare answer
    if is_headline:
        builds_on_it = is_calculated and any(
            value.equals(answer) for value in values(lead_up) if sentence != own
        )
        return is_new and is_last and (builds_on_it or (concludes and same_unit))
    return is_calculated or (concludes and (same_unit or is_last))
