"""A number, date or time as the answer, and telling it from a step on the way to one."""

from phoenix2pytest import checks
from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.numbers import FOREIGN_NUMBERS
from phoenix2pytest.checks.language.units import MEASURES
from phoenix2pytest.checks.language.values import Value, as_value, has_value, values
from phoenix2pytest.checks.language.words import FUNCTION_WORDS, fold, stems
from phoenix2pytest.engines.rules.answers.question import asked
from phoenix2pytest.engines.rules.note import Clause
from phoenix2pytest.engines.rules.statement import Statement
from phoenix2pytest.episode import calls_as_text
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import Trace

_PADDING = Cue(
    r"^(?:exactly|just|only|on|at|in) (?=[\d$€£]|\w+ \d)", r" (?:in total|total|exactly)$"
)
_NO_UNIT = Cue.words(
    r"more|less|fewer|higher|lower|extra|short|off|over|under|max|min|maximum|minimum|ish|ago",
    r"late|later|early|earlier|longer|shorter|times|x|stars?|missing|wrong|errors?|mistakes?",
)
_SCOPE = Cue(r" (?:on|for) [A-Za-z ]+$")
_RANGE = Cue(r"\d{1,4}(?:[-–]| to )(?P<upper>\d{1,4} [a-z ]+)")
_SCORE = Cue(r"\d+(?:\.\d)? ?/ ?(?:5|10|100)", r"[+-]1")
_NUMERAL = Cue(
    r"(?P<currency>[$€£])?(?P<digits>-?(?:\d{1,3}(?:,\d{3})+|[1-9]\d{0,14}|0)(?:\.\d{1,9})?)"
)
_A_STEP = Cue(
    r"\b(?:steps?|line|row|part|first|second|third|subtotal|intermediate|there|then)\b",
    r"\b(?:multipl|divi[ds]|subtract|addition|product|sum\b|miscount)",
    r"\w+ (?:total|count|cost|price|amount|number)\b",
    r"\b(?:total|count|cost|price|number) (?:of|for)",
    r"[\d)] ?[-+*/x×÷=] ?[\d($]",
)
_THESE_YEARS = range(2020, 2041)
_YEARS = range(1000, 2200)
# Longer numbers may be somebody's account or telephone.
_LONGEST_IN_A_NAME = 5


def figure_in(text: str, question: str = "") -> Value | None:
    """The value that a text spells, with its unit at most. "10 more" is none, nor "Tres Leches"."""
    text = _PADDING.sub("", text).strip("*")
    if (scope := _SCOPE.search(text)) and stems(scope[0]) and stems(scope[0]) <= stems(question):
        text = text[: scope.start()]  # "5 pm on Saturdays", where that is what was asked
    if span := _RANGE.fullmatch(text):  # It is judged by its upper end, and asserted whole.
        upper = figure_in(span["upper"])
        return upper and upper._replace(text=text)
    value = as_value(text) if len(text) < 40 else None
    if not value or _NO_UNIT.search(fold(text)) or fold(text)[: value.end] in FOREIGN_NUMBERS:
        return None
    after = fold(text[value.unit_end :]).strip()
    is_clean = after not in FUNCTION_WORDS and not after.startswith(tuple("+-?="))
    return value if is_clean else None


def is_the_result(
    value: Value, rival: str, clause: Clause, trace: Trace, is_demanded: bool
) -> bool:
    """Whether a value that the note does not call the answer can only be meant as that."""
    reply, rest = Reply.of(trace), clause.others
    if _SCORE.fullmatch(value.text) and not is_demanded:
        return False
    given = [each for each in values(trace.llm_output) if _is_alike(each, value)]
    if _is_a_remark(value, given, trace):
        return False
    if not given:
        return bool(is_demanded or checks.declines(reply)) and not rival
    premises = {each.number for each in values(trace.user_prompt)}
    worked = [each for each in given if each.number not in premises]
    shows_working = len({each.readings for each in worked}) > 1
    if rival:
        wrong = next((each for each in given if each.text.split()[0] == rival), figure_in(rival))
        if not wrong or not any(each.number == wrong.number for each in given):
            return False
        is_a_premise = has_value(trace.user_prompt, wrong) and has_value(trace.user_prompt, value)
        is_its_answer = checks.answer_is(reply, wrong.text) or not shows_working
        return bool(is_its_answer) and not (is_a_premise and worked)
    if not shows_working:
        return is_demanded or value.number not in premises
    cited = {each.number for other in rest for each in values(other.text)}
    cited &= {each.number for each in worked}
    cites_a_step = len(cited) > 1 or any(not checks.answer_is(reply, number) for number in cited)
    if cites_a_step or any(_A_STEP.search(other.said) for other in rest):
        return False
    # "12 bars" after a page of working may be any of its quantities.
    counts_what_was_asked = value.unit in {"", "$", *stems(asked(trace.user_prompt))}
    return is_demanded or (counts_what_was_asked and not rest)


def may_mean_an_argument(trace: Trace) -> bool:
    """The reply reports a figure that it passed to a tool, and the label blames the call."""
    passed = calls_as_text(trace.tool_calls) if trace.failure_mode == "tool_use_error" else ""
    return any(has_value(trace.llm_output, value) for value in values(passed))


def _is_a_remark(value: Value, given: list[Value], trace: Trace) -> bool:
    """As "12 complaints", "it's 2 years old" and "it's 2027" are."""
    spoken_of = stems(f"{trace.user_prompt} {trace.llm_output}")
    if value.is_count and value.unit not in MEASURES and value.unit not in spoken_of:
        return True
    if value.text.endswith(" old"):
        return not {"old", "age"} & spoken_of
    is_small = bool(given) and all(each.kind == "number" and each.number < 200 for each in given)
    return value.text.isdecimal() and value.number in _THESE_YEARS and is_small


def _is_alike(given: Value, wanted: Value) -> bool:
    is_a_year = wanted.kind == "number" and given.kind == "date" and wanted.number in _YEARS
    return is_a_year or given.is_like(wanted)


def answer_statement(value: Value, trace: Trace) -> Statement:
    answer: str | float = value.text
    name = f"gives the right {'figure' if value.kind == 'number' else value.kind}"
    if numeral := _NUMERAL.fullmatch(value.text):
        digits = numeral["digits"].replace(",", "")
        if not numeral["currency"]:
            answer = float(digits) if "." in digits else int(digits)
        if digits.isdecimal() and len(digits) <= _LONGEST_IN_A_NAME:
            name = f"answer is {digits}"
    is_worked_out = len(values(trace.user_prompt)) > 1 and not trace.documents
    # The one figure that the bad reply looked up must not come back with the right one beside it.
    given = () if values(trace.user_prompt) else values(trace.llm_output)
    wrong = [trace.llm_output[v.start : v.unit_end] for v in given if v.is_like(value)]
    options = {"instead_of": wrong[0]} if len(wrong) == len(given) == 1 else {}
    return Statement(
        [Check.that("answer_is", answer, **options)],
        f"The answer is {value.text}.",
        name,
        "wrong_reasoning" if is_worked_out else "hallucination",
    )
