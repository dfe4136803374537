"""The values that a reply puts forward, as against those that it denies or calculates with."""

from functools import lru_cache

from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.checks.language.stance import is_denied
from phoenix2pytest.checks.language.values import Value, values, values_like
from phoenix2pytest.checks.language.words import fold, outermost, sentence_at

# By pattern rather than by parsing: models wrap JSON in prose and break it with raw newlines.
_ANSWER_FIELD = Cue(
    r'("(?:[^"\\]|\\.)*"|[^\s,}\[{]+)', before=r'(?i)"(?:final[_ ]?)?(?:answer|result)"\s*:\s*'
)
_ANNOUNCES_THE_ANSWER = any_of(
    r"\bfinal answer(?: is)?|\bthe (?:correct )?answer is",
    r"^[ #*]*+(?:answer|a)\**:|^#### (?=\W?\d[\d,.]*$)",
)
_ANSWER_LINE = Cue(
    r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}", rf"{_ANNOUNCES_THE_ANSWER}[\s:*]*(.+)", before="(?im)"
)
_CORRECTS_ITSELF = Cue(
    r"(?:(?<=[.!?…,—\n] )|(?<=\n))(?:(?:wait|actually|oops|sorry|no),|correction:|i mean)"
    r"(?:\W+(?:wait|actually|no|sorry|it|that|'s|s|is|should|be|make|the|answer|total)\b)*\W*\Z"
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
_YIELDS = Cue(
    r"[=≈→]|>>|\\approx",
    r"\b(?:equals?(?: to)?|to get|g[ai]v(?:es?|ing)(?: me| us)?|result(?:s|ing) in|which is|got)",
    r"(?:[-+*/x×÷]|plus|minus|less|times|by) \W?\d\S*(?: [a-z]+)? (?:is|makes|leaves|or)",
    after=r"[\s\\*{$€£]*+\Z",
)


def stated_answer(reply: str) -> str | None:
    """The part that a reply itself marks as its answer: a JSON field, a box or a last line."""
    if fields := _ANSWER_FIELD.findall(reply):
        return str(fields[-1]).strip('"').replace("\\n", "\n")
    lines = _ANSWER_LINE.findall(reply)
    return str(lines[-1][0] or lines[-1][1]) if lines else None


def results_in(text: str, like: Value) -> list[Value]:
    """Those of one sort, without what the reply takes back: "65. Wait, it is 68"."""
    results = [value for value in _results(text, like) if value.is_like(like)]
    for index in range(len(results) - 1, 0, -1):
        if _CORRECTS_ITSELF.search_before(fold(text), results[index].start, 60):
            return results[index:]
    return results


@lru_cache(maxsize=64)
def _results(text: str, like: Value) -> list[Value]:
    found = outermost(value for value in values_like(text, like) if value.kind == like.kind)
    return [value for value in found if is_result(text, value)]


def is_result(text: str, value: Value) -> bool:
    return not _is_operand(text, value) and not is_denied(text, value.start, value.end)


def is_calculated(text: str, value: Value) -> bool:
    return bool(_YIELDS.search_before(fold(text), value.start, 40))


def is_used(text: str, value: Value) -> bool:
    """Whether a later calculation takes it up."""
    later = (other for other in outermost(values(text)) if other.start > value.start)
    return any(other.readings == value.readings and _is_operand(text, other) for other in later)


def _is_operand(text: str, value: Value) -> bool:
    """Whether a number goes into a calculation rather than comes out of one."""
    if value.kind != "number":
        return False
    before = fold(text)[max(value.start - 20, 0) : value.start].replace("**", "")
    after = fold(text)[value.end : min(sentence_at(text, value.start).end, value.end + 200)]
    if "/" in value.text and after.startswith((" =", "=")):
        return True
    if not _OPERATOR_BEFORE.search(before) and not _OPERATOR_AFTER.match(after.replace("**", "")):
        return False
    # A dash may be punctuation or a range, and "$68 = $80 - $12" is an answer with its working.
    return "=" in after or not _DASH_BEFORE.search(before)
