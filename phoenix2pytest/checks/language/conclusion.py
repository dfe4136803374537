"""Tell the figure that a reply arrives at from the working and the remarks around it.

The expected answer is not looked at, since it may well be one of the steps.
"""

from functools import lru_cache
from typing import NamedTuple

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.results import is_calculated, is_used
from phoenix2pytest.checks.language.stance import clause_at, stems_around
from phoenix2pytest.checks.language.units import MEASURES
from phoenix2pytest.checks.language.values import Value, has_value, values
from phoenix2pytest.checks.language.words import LIGHT_STEMS, fold, sentence_at, sentences, stems

_REACH = 200
_LONGEST_HEADLINE = 14
_THEREFORE = Cue(r"\W*(?:so(?! far)|therefore|thus|hence|finally|in total|altogether)\b")
_SUMS_UP = Cue.words(
    r"so(?! far)|therefore|thus|hence|final(?:ly)?|total\w*|altogether|overall|in all",
    r"leaves|leaving|bring\w*|comes? to|result\w*|answer",
)
_ARRIVES_AT = Cue(
    r"\b(?:mak(?:es?|ing)|leav(?:es?|ing)|giving|costing|that(?:'s| is)|which is)(?: [a-z]+){0,2}",
    r"\b(?:com|add|work|bring|tak)\w*(?: [a-z]+){1,2}? (?:to|at)|\bcomes? to|, for|\w:",
    after=r"[ *$€£]++\Z",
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
    r"all|the|these|those|his|her|their|, (?:with|including) [^,;]* and",
    before=r"\b(?!(?<=, )for [$€£])",
    after=r"[\s\\*{$€£]*+\Z",
)
_WHAT_IS_ASKED = Cue(r"\b(?:how|what)\b((?:(?!\b(?:if|how|what)\b)[^?,]){0,200})[^?]{0,200}\?")
_ASKS_FOR_A_MEASURE = Cue(
    r"(?P<percent>.*\bpercent)|(?P<time> long\b.*\btake)",
    r"(?P<money> many dollars|(?! (?:many|long|far|often|soon)\b)"
    r".*\b(?:costs?|pay|price|fee|bill|charged?|owe|refund|earn|money)\b)",
)
_ASKS_TWO_THINGS = Cue(r"\?.+\?", r"\band (?:how|what)\b")
_ANOTHER_SUM = Cue(r".*\b(?:and|while|or)\b.*=")
_ENDS_A_LABEL = Cue(r"[^*\n]{0,80}(?::\*\*|\*\*:)")  # "**Day 3:** ..."


class Figure(NamedTuple):
    """A value that a reply puts forward, and what marks it as the answer."""

    value: Value
    sentence: int
    directness: int
    """How many words of what was asked stand with it."""
    is_of_the_sort: bool
    """It has the unit that was asked for."""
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
    is_firm = is_stated or last.is_calculated or last.is_bold
    # "The fee is $5 and postage $3, so you get $12" has answered at once if asked for the fee.
    outright = [first.value] if _answers_outright(text, figures, question) else []
    ending = [] if outright else _ending(text, results[-1], figures[-1], last, question)
    if not is_firm and _ends_a_narration(text, figures[-1], last, results):
        # Asked how many vouchers, "Four vouchers leave you 200" has its answer as its subject.
        is_subject = first.value.start == 0 and first.is_of_the_sort > figures[-1].is_of_the_sort
        others_too = [first.value] if is_subject else outright or ending
        return Conclusion([figures[-1].value, *others_too], [])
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
    if is_firm or last.follows:
        return Conclusion([last.value], nearby if is_close else drawn)
    # A word shared with the question is too little to rule out what a reply opens or ends on.
    is_turned_from = last.concludes or ", but " in text[first.value.end : last.value.start]
    opening = [] if stems(text[: first.value.start]) or is_turned_from else [first.value]
    return Conclusion([last.value, *opening, *ending], drawn)


def _ending(text: str, value: Value, closing: Figure, chosen: Figure, question: str) -> list[Value]:
    """The reply's last value, if that may be its answer."""
    ending = _figure(text, value, question)
    is_main = ending == closing or ending.directness or ending.sentence > closing.sentence
    is_remark = _is_beside_the_point(ending, chosen) or ending.sentence in _asides(text, question)
    is_wanted = ending.is_of_the_sort > chosen.is_of_the_sort
    return [value] if (is_main or is_wanted) and not is_remark else []


def _is_beside_the_point(figure: Figure, other: Figure) -> bool:
    """It counts or measures something else, while the other has the unit that was asked for."""
    has_a_unit = figure.value.is_count or figure.value.unit in MEASURES
    return has_a_unit and other.is_of_the_sort > figure.is_of_the_sort


def _ends_a_narration(text: str, ending: Figure, chosen: Figure, results: list[Value]) -> bool:
    """Whether the figures before it lead up to it, even if they echo the question more."""
    if ending.is_of_the_sort > chosen.is_of_the_sort or _is_beside_the_point(ending, chosen):
        return ending.is_of_the_sort
    is_reached = ending.follows or _ARRIVES_AT.search_before(fold(text), ending.value.start, 40)
    return bool(is_reached) and ending != chosen and results.index(ending.value) > 1


def _answers_outright(text: str, figures: list[Figure], question: str) -> bool:
    """Whether the first stands bare, as in "It's $5", or is called what was asked."""
    first, *rest = figures
    if not stems_around(text, first.value.span) - stems(first.value.text):
        return first.value.start < sentences(text)[0].end
    is_named = stems(text[first.sentence : first.value.start]) & _asked(question)
    return bool(is_named) and all(each.directness < first.directness for each in rest)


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
        lambda f: f.is_calculated or f.is_bold or not _IS_A_CIRCUMSTANCE.search(lead_up(f)[-60:]),
    ):
        figures = list(filter(is_main, figures)) or figures
    news = [f for f in figures if f.value.number in worked_out or _is_news(f.value, question)]
    # The answer may happen to be a figure of the question, if the reply closes on nothing else.
    closing = [f for f in figures if not news or _comes_after(folded, f, news[-1])]
    return news + [f for f in closing if f.concludes or f.directness] or figures


def _comes_after(folded: str, later: Figure, earlier: Figure) -> bool:
    between = folded[earlier.value.end : later.value.start]
    return later.sentence > earlier.sentence or ", so " in between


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
        is_of_the_sort=_has_the_unit_asked(value, question),
        is_calculated=is_calculated(text, value),
        is_bold=line.count("**") % 2 == 1 and not _ENDS_A_LABEL.match(text, value.end),
        follows=bool(is_led or is_alone),
        concludes=bool(is_led or is_alone or _SUMS_UP.search(fold(clause.text))),
    )


@lru_cache(maxsize=16)
def _request(question: str) -> str:
    """What follows the last "how" or "what"."""
    asks = (each.text for each in sentences(question) if "?" in each.text)
    return "".join([found for ask in asks for found in _WHAT_IS_ASKED.findall(fold(ask))][-1:])


def _asked(question: str) -> frozenset[str]:
    return stems(_request(question)) - LIGHT_STEMS - {"far"}


def _has_the_unit_asked(value: Value, question: str) -> bool:
    request = _request(question)
    if request.startswith(" many ") and value.unit in stems(" ".join(request.split()[:3])):
        return True
    measure = _ASKS_FOR_A_MEASURE.match(request)
    return bool(measure and measure.lastgroup == value.dimension)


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
    if later.sentence == earlier.sentence and _is_beside_the_point(later, earlier):
        return False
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
