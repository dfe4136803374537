"""Find where a reply that works through a calculation comes out."""

from collections.abc import Callable, Sequence
from itertools import groupby

from phoenix2pytest.checks.language.conclusion import CONCLUDES, is_operand
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.stance import clause_at
from phoenix2pytest.checks.language.units import CURRENCY, UNIT_STEMS
from phoenix2pytest.checks.language.values import Value, has_value, values
from phoenix2pytest.checks.language.words import (
    LIGHT_STEMS,
    Excerpt,
    fold,
    sentence_at,
    sentences,
    stems,
)

Step = tuple[Excerpt, list[Value]]
"""A sentence with its results."""

_REACH = 200
_OPENS_A_VALUE = rf"(?:[\s\\*{{]|{CURRENCY})*+\Z"
_YIELDS = Cue(
    r"[=≈→]|>>|\\approx",
    r"\b(?:equals?(?: to)?|to get|g[ai]v(?:es?|ing)(?: me| us)?|result(?:s|ing) in|which is|got)",
    after=_OPENS_A_VALUE,
)
_ENDS_A_SUM = Cue(rf"\d\S*(?: [a-z]+)? (?:is|makes|leaves|or){_OPENS_A_VALUE}")  # "3 x 4 is 12"
_IS_AN_ASIDE = Cue(
    r"(?:let(?:'s| me| us) |to |we can |you can |as a |quick |sanity )*"
    r"(?:double.)?(?:check|verif|confirm)(?:y|ing|ication)?\b(?! (?:bag|in|out))",
    r"(?:please )?note\b|keep in mind|for (?:comparison|reference)|by the way|otherwise|tip\b",
    before=r"\W*",
)
_SUPPOSES = Cue(r"\W*(?:if|had) ([^,]{0,160}),.{0,80}(?:would|'d |instead)")
_LONGEST_HEADLINE = 14
_GIVES_A_REASON = Cue(r"\b(?:because|since|as opposed to|compared|assuming|given)\b|, as ")
_IS_A_CIRCUMSTANCE = Cue(
    r"\b(?:after|before|with|for|in|on|over|per|each|every|from|out of|than|including|all|these)",
    after=rf"(?: (?:the|an?|his|her|their|your|those))?{_OPENS_A_VALUE}",
)
_ADDS_A_REMARK = Cue(r", (?:(?:of )?which|leaving|with)\b|[:—]")
_WHAT_IS_ASKED = Cue(r"\b(?:how|what)\b([^.?,]{0,200})\?")
_ENDS_A_LABEL = Cue(r"[^*\n]{0,80}(?::\*\*|\*\*:)")  # "**Day 3:** ..."
_ALSO = Cue(r"\b(?:and|while|or)\b")


def worked_answers(text: str, results: Sequence[Value], question: str) -> list[Value]:
    """The results that a worked reply ends on; none if it is not one, or if it answers first.

    They are found without a look at the expected answer, which may well be one of the steps.
    """
    steps = [
        (at, list(found)) for at, found in groupby(results, lambda v: sentence_at(text, v.start))
    ]
    steps = _without_asides(text, steps, question)
    answers = _ending(text, steps, question) if steps else []
    return answers + _more_direct(text, steps, answers, question) if answers else []


def _more_direct(text: str, steps: list[Step], answers: list[Value], question: str) -> list[Value]:
    """A reply may end on a remark, so a figure that is more like what was asked still stands."""
    asked = stems(" ".join(_WHAT_IS_ASKED.findall(fold(question))[-1:])) - LIGHT_STEMS

    def directness(value: Value) -> int:
        said = stems(clause_at(text, value.start, value.end).text) - UNIT_STEMS - {value.unit}
        return len(asked & said) + (value.unit in asked)

    closest = max(map(directness, answers))
    direct = [value for _, found in steps for value in found if directness(value) > closest]
    direct = [v for v in direct if not v.start or not _is_used(text, v)]
    return [v for v in direct if not _IS_A_CIRCUMSTANCE.search_before(fold(text), v.start, 24)]


def _ending(text: str, steps: list[Step], question: str) -> list[Value]:
    if not _is_worked(text, steps):
        return _answers_in_prose(text, steps, question)
    calculated = [v for _, found in steps for v in found if _is_calculated(text, v)]
    closers = (step for step in reversed(steps) if _may_close(text, *step, calculated, question))
    closing, found = last = next(closers, steps[-1])
    headline = _headline(text, steps, question)
    if headline and last != steps[0] and not _overrules(text, closing, headline, question):
        return [] if len(headline) > 1 else headline
    main = main_values(text, found, question, calculated)
    # A later figure in the same unit may be a remark or one more step, so it is not ruled out.
    later = [value for _, rest in steps[steps.index(last) + 1 :] for value in rest]
    return main + [value for value in later if value.unit == main[0].unit != ""]


def _answers_in_prose(text: str, steps: list[Step], question: str) -> list[Value]:
    """A sum that is asked for and done in words opens or closes with what was asked."""
    on_question = [step for step in steps if _on_question(step[0], question)]
    if len(values(question)) < 2 or len(on_question) != 1 or question.count("?") > 1:
        return []
    main = main_values(text, on_question[0][1], question)
    units = [value.unit for _, found in steps for value in found]
    is_at_an_end = on_question[0] in (steps[0], steps[-1])
    is_direct = len(steps) == 1 and not CONCLUDES.search(fold(text))
    is_clear = units.count(main[0].unit) > 1 or (is_direct and _is_asked_for(main[0], question))
    return main if is_at_an_end and is_clear else []


def _is_asked_for(value: Value, question: str) -> bool:
    return value.is_count and f"how many {value.unit}" in fold(question)


def _on_question(sentence: Excerpt, question: str) -> int:
    asked = _WHAT_IS_ASKED.findall(fold(question))
    return len(stems(sentence.text) & stems(asked[-1]) - LIGHT_STEMS - UNIT_STEMS) if asked else 0


def main_values(
    text: str, found: Sequence[Value], question: str, calculated: Sequence[Value] = ()
) -> list[Value]:
    """The values that one sentence is there to give, without its reasons and circumstances."""
    folded = fold(text)
    start = sentence_at(text, found[0].start).start
    sums = [value for value in found if _is_calculated(text, value)]

    def lead_up(value: Value) -> str:
        return folded[max(start, value.start - _REACH) : value.start]

    def is_reason(value: Value) -> bool:
        reason = _GIVES_A_REASON.search(
            folded, max(found[0].end, value.start - _REACH), value.start
        )
        return bool(reason) and not CONCLUDES.search(lead_up(value)[-30:]) and value not in sums

    def is_news(value: Value) -> bool:
        return value in sums or _is_asked_for(value, question) or not has_value(question, value)

    narrowings: list[Callable[[Value], object]] = [
        lambda v: lead_up(v).replace("\\(", "").count("(") <= lead_up(v).count(")"),
        lambda v: _is_bold(text, v),
        lambda v: not is_reason(v),
        lambda v: v in sums or not _IS_A_CIRCUMSTANCE.search(lead_up(v)),
        lambda v: not sums or v.start >= sums[-1].start,
        lambda v: is_news(v) or any(v.equals(last) for last in calculated[-1:]),
    ]
    main = list(found)
    for holds in narrowings:
        main = [value for value in main if holds(value)] or main
    if len(main) > 1:
        remark = _ADDS_A_REMARK.search(folded, main[0].end, main[-1].start)
        if remark and not _is_calculated(text, main[-1]):
            main = [value for value in main if value.start < remark.start()]
        elif so := list(CONCLUDES.finditer(folded, main[0].end, main[-1].start)):
            turn = [found.start() for found in so if found[0] in ("so", "therefore", "thus")]
            main = [value for value in main if value.start > max(turn, default=0)]
    # "Ann pays 2 x 10 = 20 and Bob 3 x 5 = 15" has two answers, and "2 hours (120 minutes)" one.
    beside = [
        v for v in sums if _ALSO.search(folded, v.end, main[0].start) and not _is_used(text, v)
    ]
    return [v for v in found if v in beside or any(v.equals(each) for each in main)]


def _is_an_aside(sentence: str, question: str) -> bool:
    """A supposition is one, unless it is the question's own."""
    if supposed := _SUPPOSES.match(fold(sentence)):
        return 3 * len(stems(supposed[1]) - stems(question)) > len(stems(supposed[1]))
    return bool(_IS_AN_ASIDE.match(fold(sentence)))


def _without_asides(text: str, steps: list[Step], question: str) -> list[Step]:
    """A check or a remark runs to the end, or until the reply concludes again."""
    openings = [s.start for s in sentences(text)[1:] if _is_an_aside(s.text, question)]
    kept: list[Step] = []
    is_aside, seen = False, 0
    for sentence, found in steps:
        if any(seen < opening <= sentence.start for opening in openings) and kept:
            is_aside = True
        elif CONCLUDES.match(fold(sentence.text).lstrip("*# ")):
            is_aside = False
        seen = sentence.start
        if not is_aside:
            kept.append((sentence, found))
    return kept


def _is_worked(text: str, steps: list[Step]) -> bool:
    if any(_is_calculated(text, value) for _, found in steps for value in found):
        return True
    bold = [step for step in steps if any(_is_bold(text, value) for value in step[1])]
    concludes = CONCLUDES.match(fold(steps[-1][0].text).lstrip("*#| "))
    return len(steps) > 2 and bool(concludes or bold == steps[-1:])


def _may_close(
    text: str, sentence: Excerpt, found: list[Value], calculated: list[Value], question: str
) -> bool:
    """Not so a remark that follows the working, such as "Refunds take 5 days"."""
    if any(v in calculated or _is_bold(text, v) for v in found):
        return True
    if all(has_value(question, v) and not any(map(v.equals, calculated)) for v in found):
        return bool(CONCLUDES.search(fold(sentence.text)) or _on_question(sentence, question))
    said = stems(sentence.text) - stems(" ".join(value.text for value in found))
    is_on_question = 2 * len(said & stems(question)) >= len(said) or len(said) <= 1
    return is_on_question or bool(CONCLUDES.search(fold(sentence.text)))


def _headline(text: str, steps: list[Step], question: str) -> list[Value]:
    """A figure that opens the reply and that the working explains, rather than starts from."""
    sentence, found = steps[0]
    is_sum = any(_is_calculated(text, value) for value in found)
    if sentence != sentences(text)[0] or is_sum:
        return []
    is_short = len(sentence.text.split()) <= _LONGEST_HEADLINE
    new = [v for v in found if _is_bold(text, v) or (is_short and not has_value(question, v))]
    main = main_values(text, new, question) if new else []
    return [value for value in main if _is_bold(text, value) or not _is_used(text, value)]


def _overrules(text: str, closing: Excerpt, headline: list[Value], question: str) -> bool:
    if _on_question(sentences(text)[0], question) and not _on_question(closing, question):
        return False
    is_bold = any(_is_bold(text, v) for v in values(text) if closing.start <= v.start < closing.end)
    concludes = bool(CONCLUDES.search(fold(closing.text)))
    return is_bold and concludes if _is_bold(text, headline[0]) else is_bold or concludes


def _is_calculated(text: str, value: Value) -> bool:
    folded = fold(text)
    if _YIELDS.search_before(folded, value.start, 24):
        return True
    ending = _ENDS_A_SUM.search_before(folded, value.start, 32)
    if not ending:
        return False
    operands = (v for v in values(text) if v.start <= ending.start() < v.end)
    return any(is_operand(text, operand) for operand in operands)


def _is_used(text: str, value: Value) -> bool:
    later = (other for other in values(text) if other.start > value.start)
    return any(other.number == value.number and is_operand(text, other) for other in later)


def _is_bold(text: str, value: Value) -> bool:
    line = text[max(value.start - _REACH, 0) : value.start].rpartition("\n")[2]
    return line.count("**") % 2 == 1 and not _ENDS_A_LABEL.match(text, value.end)
