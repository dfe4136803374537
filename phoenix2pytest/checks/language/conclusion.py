"""Tell the answer that a reply arrives at from the working and the asides around it."""

import re
from functools import lru_cache

from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.checks.language.ends import outermost
from phoenix2pytest.checks.language.stance import clause_at, is_denied
from phoenix2pytest.checks.language.values import Value, has_value, values
from phoenix2pytest.checks.language.words import LIGHT_STEMS, fold, sentence_at, sentences, stems

# By pattern rather than by parsing: models wrap JSON in prose and break it with raw newlines.
_ANSWER_FIELD = Cue(
    r'("(?:[^"\\]|\\.)*"|[^\s,}\[{]+)',
    before=r'"(?:final[_ ]?)?(?:answer|result)"\s*:\s*',
    flags=re.IGNORECASE,
)
_ANNOUNCES_THE_ANSWER = any_of(
    r"\bfinal answer(?: is)?|\bthe (?:correct )?answer is",
    r"^[ #*]*+(?:answer|a)\**:",
    r"^#### (?=\W?\d[\d,.]*$)",
)
_ANSWER_LINE = Cue(
    r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}",
    rf"{_ANNOUNCES_THE_ANSWER}[\s:*]*(.+)",
    flags=re.IGNORECASE | re.MULTILINE,
)
_OPERATOR = r"(?:[+*/×÷·^]|\\times|\\div|\\cdot|\b(?:plus|minus|times|divided by|multiplied by))"
_OPENS_AN_OPERAND = r" ?[(\\]*[$€£]?"
_OPERATOR_BEFORE = Cue(
    rf"[\w)%] ?{_OPERATOR}", r"[\d)%] ?[-x–]", r"\w [-x–]", after=rf"{_OPENS_AN_OPERAND}\Z"
)
_OPERATOR_AFTER = Cue(
    _OPERATOR, "[-x–]", before=r"[%)]*(?: [a-z]+){0,2}? ?", after=rf"{_OPENS_AN_OPERAND}\.?\d"
)
_DASH_BEFORE = Cue(r"[-–] ?\W?\Z")
_EQUALS_SIGN_BEFORE = Cue(r"[=≈][\s$€£\\*]*\Z")
_SO_BEFORE = Cue(r"\bso\W*\Z")
CONCLUDES = Cue.words(
    "so|therefore|thus|hence|finally|final",
    r"total\w*|altogether|overall|in all",
    r"leaves|leaving|bring\w*|comes? to|result\w*|answer",
)
_EXPLAINS = Cue.words(
    r"if|unless|otherwise|would|can|could|\w+'d",
    r"since|because|check|verify|note|around|roughly|nearly|e\.g",
)
_CORRECTS_ITSELF = Cue(
    r"(?:(?<=[.!?…,—\n] )|(?<=\n))(?:(?:wait|actually|oops|sorry|no),|correction:|i mean)"
    r"(?:\W+(?:wait|actually|no|sorry|it|that|'s|s|is|should|be|make|the|answer|total)\b)*\W*\Z"
)
_IS_QUALIFIED = Cue(r"(?: \w+)? (?:would|is (?:only|just|before|without))\b")
_ADDS_A_CONSEQUENCE = Cue(r"[^,]{0,12}, \w+ing\b")  # "It's 36, leaving 204"


def stated_answer(reply: str) -> str | None:
    """The part that a reply itself marks as its answer: a JSON field, a box or a last line."""
    if fields := _ANSWER_FIELD.findall(reply):
        return str(fields[-1]).strip('"').replace("\\n", "\n")
    lines = _ANSWER_LINE.findall(reply)
    return str(lines[-1][0] or lines[-1][1]) if lines else None


def after_correction(text: str, like: Value) -> str:
    """What follows "Wait, it is", if the reply takes back a value of this sort."""
    alike = [value for value in asserted(text, like.kind) if value.is_like(like)]
    for value in reversed(alike[1:]):
        if found := _CORRECTS_ITSELF.search_before(fold(text), value.start, 60):
            return text[found.start() :]
    return text


def is_operand(text: str, value: Value) -> bool:
    """Whether a number goes into a calculation rather than comes out of one."""
    folded = _without_bold(text)
    if "/" in value.text and folded.startswith((" =", "="), value.end):
        return True
    follows_operator = _OPERATOR_BEFORE.search_before(folded, value.start, 20)
    if not follows_operator and not _OPERATOR_AFTER.match(folded, value.end):
        return False
    # A dash may be punctuation or a range, and "$68 = $80 - $12" is an answer with its working.
    has_result = "=" in folded[value.end : sentence_at(text, value.start).end]
    return has_result or not _DASH_BEFORE.search_before(folded, value.start, 4)


@lru_cache(maxsize=64)
def _without_bold(text: str) -> str:
    return fold(text).replace("**", "  ")


@lru_cache(maxsize=64)
def asserted(text: str, kind: str) -> tuple[Value, ...]:
    """The values of a kind that the text puts forward as results."""
    of_kind = outermost(value for value in values(text) if value.kind == kind)
    return tuple(value for value in of_kind if is_result(text, value))


def is_result(text: str, value: Value) -> bool:
    if is_denied(text, value.start, value.end):
        return False
    return value.kind != "number" or not is_operand(text, value)


def final_value(reply: str, kind: str, question: str) -> Value | None:
    """The best guess at a reply's answer when nothing says what to look for."""
    stated = stated_answer(reply)
    text = stated if stated and asserted(stated, kind) else reply
    results = asserted(text, kind)
    results = tuple(value for value in results if not has_value(question, value)) or results
    if not results:
        return None
    answer = results[0]
    for value in results[1:]:
        follows_from_it = _SO_BEFORE.search(text[max(value.start - 8, answer.end) : value.start])
        if follows_from_it or _replaces(text, answer, value):
            answer = value
    return answer


def overruling_value(text: str, answer: Value, question: str) -> Value | None:
    """A later result that shows `answer` to have been only a step on the way."""
    earlier = [value for value in values(text) if value.start <= answer.start]
    known = {value.readings for value in [*values(question), *earlier]}
    for later in asserted(text, answer.kind):
        is_new = later.readings not in known
        is_candidate = later.start > answer.start and (is_new or _is_worked_out(text, later))
        if is_candidate and not later.equals(answer) and _replaces(text, answer, later, is_new):
            return later
    return None


def _is_worked_out(text: str, value: Value) -> bool:
    return bool(_EQUALS_SIGN_BEFORE.search_before(text, value.start, 6))


def _replaces(text: str, answer: Value, later: Value, is_new: bool = True) -> bool:
    """Whether a later result takes over as the answer."""
    folded = fold(text)
    sentence, own = sentence_at(text, later.start), sentence_at(text, answer.start)
    lead_up = folded[max(sentence.start, answer.end, later.start - 200) : later.start]
    if _EXPLAINS.search(lead_up) or lead_up.count("(") > lead_up.count(")"):
        return False
    rest = folded[later.end : clause_at(text, later.start, later.end).end]
    is_calculated = _is_worked_out(text, later)
    itemises = sentence == own and ":" in lead_up and not is_calculated  # "31 in all: 27 and 4"
    if itemises or _IS_QUALIFIED.match(rest):
        return False
    concludes = bool(CONCLUDES.search(lead_up + rest))
    is_last = later.start >= sentences(text)[-1].start
    same_unit = answer.unit == later.unit or not (answer.unit and later.unit)
    is_headline = own == sentences(text)[0] and not _is_worked_out(text, answer)
    if not is_headline:
        return is_calculated or (concludes and (same_unit or is_last))
    opening = own if is_calculated else clause_at(text, answer.start, answer.end)
    said = stems(opening.text) - stems(answer.text) - {answer.unit} - LIGHT_STEMS
    is_bare_answer = opening.start == own.start and not said
    if is_bare_answer or (sentence == own and _ADDS_A_CONSEQUENCE.match(lead_up)):
        return False
    builds_on_it = is_calculated and sentence != own and has_value(lead_up, answer)
    return is_new and is_last and (builds_on_it or (concludes and same_unit))
