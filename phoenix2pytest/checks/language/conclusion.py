"""Tell the figure that a reply arrives at from the working and the remarks around it.

The expected answer is not looked at, since it may well be one of the steps.
"""

from functools import lru_cache
from typing import NamedTuple

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.results import is_calculated, is_used
from phoenix2pytest.checks.language.stance import clause_at, stems_around
from phoenix2pytest.checks.language.values import Value, has_value, values
from phoenix2pytest.checks.language.words import LIGHT_STEMS, fold, sentence_at, sentences, stems

_REACH = 200
_LONGEST_HEADLINE = 14
_THEREFORE = Cue(r"\W*(?:so|therefore|thus|hence|finally|in total|altogether)\b")
_SUMS_UP = Cue.words(
    r"so|therefore|thus|hence|final(?:ly)?|total\w*|altogether|overall|in all",
    r"leaves|leaving|bring\w*|comes? to|result\w*|answer",
)
_OPENS_AN_ASIDE = Cue(
    r"(?:let(?:'s| me| us) |to |we can |you can |as a |quick |sanity )*"
    r"(?:double.)?(?:check|verif|confirm)(?:y|ing|ication)?\b(?! (?:bag|in|out))",
    r"(?:please )?note\b|keep in mind|for (?:comparison|reference)|by the way|otherwise|tip\b",
    r"(?:if|had|with|at) (?P<supposed>.{0,160}?)(?:,.{0,80}| it )(?:would|'d |instead)",
    before=r"\W*",
)
_GIVES_A_REASON = Cue(r"\b(?:because|since|as opposed to|compared|assuming|given)\b|, as ")
_IS_A_CIRCUMSTANCE = Cue(
    r"(?:after|before|with|for|in|on|over|per|each|every|from|out of|than|including)(?: an?)?",
    r"all|the|these|those|his|her|their",
    before=r"\b",
    after=r"[\s\\*{$€£]*+\Z",
)
_WHAT_IS_ASKED = Cue(r"\b(?:how|what)\b((?:(?!\b(?:if|how|what)\b)[^.?,]){0,200})[^.?]{0,200}\?")
_ASKS_TWO_THINGS = Cue(r"\?.+\?", r"\band (?:how|what)\b")
_ANOTHER_SUM = Cue(r".*\b(?:and|while|or)\b.*=")
_ENDS_A_LABEL = Cue(r"[^*\n]{0,80}(?::\*\*|\*\*:)")  # "**Day 3:** ..."


class Figure(NamedTuple):
    """A value that a reply puts forward, and what marks it as the answer."""

    value: Value
    sentence: int
    directness: int
    """How many words of what was asked stand with it."""
    is_calculated: bool
    is_bold: bool
    follows: bool
    """It comes after "so" or "therefore", or stands alone."""
    concludes: bool
    """It follows, or is called a total or a result."""


class Conclusion(NamedTuple):
    answers: list[Value]
    """Empty if the reply does not work towards one, or does not show which it is."""
    doubtful: list[Value]
    """Those that may be the answer, or just as well a step or a remark."""


def conclusion(text: str, results: list[Value], question: str, is_stated: bool) -> Conclusion:
    """`is_stated` says that the text is the part which the reply marks as its answer."""
    figures = main_figures(text, results, question)
    first = last = figures[0]
    for later in figures[1:]:
        last = later if _takes_over(later, last) else last
    if _is_a_headline(text, first) and not _overrules(last, first):
        last = first
    is_worked = any(each.is_calculated for each in figures) or (last.follows and len(figures) > 2)
    is_marked = last.is_bold or last.follows or last.directness
    if not (is_stated or is_worked or (is_marked and len(values(question)) > 1)):
        return Conclusion([], [])
    others = [f for f in figures if not f.value.equals(last.value) and not is_used(text, f.value)]
    if _ASKS_TWO_THINGS.search(fold(question)):
        return Conclusion([each.value for each in [last, *others]], [])
    nearby = [each.value for each in others if each.sentence == last.sentence]
    if last.is_calculated:
        # "Ann pays 2 x 10 = 20 and Bob 3 x 5 = 15" has two answers.
        beside = [v for v in nearby if _ANOTHER_SUM.match(text, v.end, last.value.start)]
        # After "21 / 7 = 3, but it lasts 1.5 weeks", only the question can tell which is meant.
        after = [v for v in nearby if v.start > last.value.start and not last.directness]
        after = [value for value in after if last.value.unit in ("", value.unit)]
        return Conclusion([last.value, *beside], [last.value, *after] if after else [])
    # "It is $45, so $50 will do" and "It is $45, so $50 with tax" differ only in meaning.
    is_close = nearby == [first.value] and not first.is_calculated and not last.directness
    is_close = is_close and first.value.unit == last.value.unit
    # So do "You save $24, so it is $10" and "Three tables are too few, so book 4".
    drawn = [each.value for each in others if each.follows and each.value.start > last.value.start]
    return Conclusion([last.value], nearby if is_close else drawn)


def main_figures(text: str, results: list[Value], question: str) -> list[Figure]:
    """The results without asides, reasons and circumstances, unless there is nothing else."""
    folded, asides = fold(text), _asides(text, question)
    figures = [_figure(text, value, question) for value in results]
    worked_out = {each.value.number for each in figures if each.is_calculated}

    def lead_up(figure: Figure) -> str:
        return folded[max(figure.sentence, figure.value.start - _REACH) : figure.value.start]

    def is_a_reason(figure: Figure) -> bool:
        reason = _GIVES_A_REASON.search(lead_up(figure), 12)  # not "Since ..., it is 5"
        return bool(reason) and not _SUMS_UP.search(lead_up(figure)[-30:])

    for is_main in (
        lambda f: f.sentence not in asides,
        lambda f: lead_up(f).replace("\\(", "").count("(") <= lead_up(f).count(")"),
        lambda f: f.is_calculated or not is_a_reason(f),
        lambda f: f.is_calculated or f.is_bold or not _IS_A_CIRCUMSTANCE.search(lead_up(f)[-24:]),
    ):
        figures = list(filter(is_main, figures)) or figures
    news = [f for f in figures if f.value.number in worked_out or _is_news(f.value, question)]
    # The answer may happen to be a figure of the question, if the reply closes on nothing else.
    closing = [f for f in figures if not news or f.sentence > news[-1].sentence]
    return news + [f for f in closing if f.concludes or f.directness] or figures


def _is_news(value: Value, question: str) -> bool:
    is_asked_for = value.is_count and f"how many {value.unit}" in fold(question)
    return is_asked_for or not has_value(question, value)


def _figure(text: str, value: Value, question: str) -> Figure:
    sentence, clause = sentence_at(text, value.start), clause_at(text, value.start, value.end)
    line = text[max(value.start - _REACH, 0) : value.start].rpartition("\n")[2]
    is_alone = stems(sentence.text) <= stems(value.text) | {value.unit}
    is_led = _THEREFORE.match(fold(sentence.text)) or fold(text).endswith("so", 0, clause.start)
    return Figure(
        value,
        sentence.start,
        directness=len({value.unit, *stems_around(text, value.span)} & _asked(question)),
        is_calculated=is_calculated(text, value),
        is_bold=line.count("**") % 2 == 1 and not _ENDS_A_LABEL.match(text, value.end),
        follows=bool(is_led or is_alone),
        concludes=bool(is_led or is_alone or _SUMS_UP.search(fold(clause.text))),
    )


@lru_cache(maxsize=16)
def _asked(question: str) -> frozenset[str]:
    return stems("".join(_WHAT_IS_ASKED.findall(fold(question))[-1:])) - LIGHT_STEMS


def _asides(text: str, question: str) -> set[int]:
    """Where their sentences start. A check or a remark runs on until the reply concludes again."""
    found, is_aside = set(), False
    for sentence in sentences(text)[1:]:
        if opening := _OPENS_AN_ASIDE.match(fold(sentence.text)):
            supposed = stems(opening["supposed"] or "")  # which may be the question's own
            is_aside = not supposed or 3 * len(supposed - stems(question)) > len(supposed)
        elif _SUMS_UP.match(fold(sentence.text).lstrip("*# ")):
            is_aside = False
        if is_aside:
            found.add(sentence.start)
    return found


def _takes_over(later: Figure, earlier: Figure) -> bool:
    """Whether it is one more step, rather than a remark such as "Refunds take 5 days"."""
    if later.is_calculated or later.is_bold or later.directness > earlier.directness:
        return True
    if later.sentence != earlier.sentence:
        return later.directness > 0 or later.concludes
    is_fuller = later.directness and later.value.unit and not earlier.value.unit
    return bool(later.concludes or is_fuller) and later.directness == earlier.directness


def _is_a_headline(text: str, first: Figure) -> bool:
    """It opens the reply, and the working explains it rather than starts from it."""
    opening = sentences(text)[0]
    is_short = len(opening.text.split()) <= _LONGEST_HEADLINE
    is_put_first = first.is_bold or (is_short and not is_used(text, first.value))
    return first.sentence == opening.start and is_put_first and not first.is_calculated


def _overrules(last: Figure, headline: Figure) -> bool:
    if last.directness != headline.directness and not (last.directness and last.follows):
        return last.directness > headline.directness
    is_sum = last.is_calculated and last.concludes
    goes_on = last.is_bold or last.follows or is_sum or last.sentence == headline.sentence
    return goes_on and last.is_bold >= headline.is_bold
