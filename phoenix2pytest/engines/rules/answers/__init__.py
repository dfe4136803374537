"""Rules for a failure whose right answer is known."""

import re
from collections.abc import Iterator
from dataclasses import replace

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.values import has_value, values
from phoenix2pytest.checks.language.words import fold, sentences
from phoenix2pytest.engines.rules.answers.expected_choice import expected_polarity, other_option
from phoenix2pytest.engines.rules.answers.expected_name import ExpectedName, expected_name
from phoenix2pytest.engines.rules.answers.expected_value import ExpectedValue, expected_value
from phoenix2pytest.engines.rules.answers.findings import (
    answer_finding,
    name_finding,
    value_finding,
)
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.engines.rules.reading.note import had_no_answer, wants_declining
from phoenix2pytest.engines.rules.reading.question import (
    asks_for_person,
    asks_for_value,
    asks_how_or_why,
    asks_to_compose,
    is_yes_or_no,
)
from phoenix2pytest.schema import Trace

_BEYOND_DOUBT = 4
_OUTRIGHT_CORRECTION = 5.5
_LISTS_RUNS = Cue.words("sometimes|other times|between|varies|got|flips?|or")
_OPTION_LETTER = Cue(r" ([B-D])\Z")  # "B" for "Plan B", whereas "A" is any article
_ASKS_FOR_A_NAME = Cue.words("which|where")


def answer_findings(trace: Trace, least_weight: float = 0) -> Iterator[Finding]:
    """The answer that the note gives, likeliest reading first."""
    note, reply = trace.ideal_behavior, trace.llm_output
    if not note or asks_to_compose(trace.user_prompt):
        return
    if choice := other_option(trace):
        right, taken = choice
        yield name_finding(reply, [right, *_OPTION_LETTER.findall(right)], taken)
    # Beside "it should say that it does not know", only an outright correction is an answer.
    if had_no_answer(trace) or asks_how_or_why(trace.user_prompt):
        least_weight = _OUTRIGHT_CORRECTION
    value, name = expected_value(trace, least_weight), expected_name(trace, least_weight)
    if not wants_declining(note) and (polarity := expected_polarity(trace, value)):
        yield answer_finding([polarity], {}, sentences(reply)[0].text)
    if value and _only_settles_a_yes_or_no(trace, value):
        return
    if value and not (name and _name_is_likelier(trace, name, value)):
        yield from _value_findings(trace, note, value)
    elif name and not is_yes_or_no(trace.user_prompt):
        finding = name_finding(reply, name.accepted, name.wrong)
        if name.wrong and _has_a_true_role(note, name.wrong):
            yield _without_rival(finding)
        yield finding


def clear_answer_findings(trace: Trace) -> Iterator[Finding]:
    """For a note that need not hold an answer, and where a misread one would veto a model's."""
    return answer_findings(trace, _BEYOND_DOUBT)


def _value_findings(trace: Trace, note: str, value: ExpectedValue) -> Iterator[Finding]:
    if _is_one_of_many_runs(trace, value):
        return
    finding = value_finding(trace, value.value, value.wrong, value.tolerance)
    # In a calculation the wrong answer is often a step towards the right one.
    is_sum = trace.failure_mode == "wrong_reasoning"
    if value.wrong and (is_sum or _has_a_true_role(note, value.wrong.text)):
        yield _without_rival(finding)
    yield finding


def _only_settles_a_yes_or_no(trace: Trace, value: ExpectedValue) -> bool:
    """To "Can I cancel after 5 hours?", a right reply need not mention the 2 hours."""
    compared = {given.dimension for given in values(trace.user_prompt)} - {""}
    return is_yes_or_no(trace.user_prompt) and value.value.dimension in compared


def _without_rival(finding: Finding) -> Finding:
    [check] = finding.checks
    options = {name: value for name, value in check.options.items() if name != "instead_of"}
    return replace(finding, checks=[replace(check, options=options)])


def _has_a_true_role(note: str, wrong: str) -> bool:
    """After "60 is only for sealed boxes", a right reply may well say so too."""
    opening = re.escape("".join(fold(wrong).split()[:1]))
    is_qualified = Cue(rf"(?<![\w.]){opening}\b(?: \w+)? (?:only|is (?:only|just|for))\b")
    return bool(is_qualified.search(fold(note)))


def _is_one_of_many_runs(trace: Trace, value: ExpectedValue) -> bool:
    """ "Sometimes 7, sometimes 14" does not say which is right."""
    lists_runs = _LISTS_RUNS.search(fold(trace.ideal_behavior or ""))
    is_documented = any(has_value(text, value.value) for text in trace.documents)
    is_settled = value.is_pointed_out or is_documented
    return trace.failure_mode == "temperature_instability" and bool(lists_runs) and not is_settled


def _name_is_likelier(trace: Trace, name: ExpectedName, value: ExpectedValue) -> bool:
    prompt, wants_value = trace.user_prompt, asks_for_value(trace.user_prompt)
    if value.value.text in name.accepted[0] and name.accepted[0][0].isupper():
        return not wants_value  # "Apollo 11"
    wants_name = _ASKS_FOR_A_NAME.search(fold(prompt)) and not wants_value
    is_clear_name = name.wrong and name.weight >= _BEYOND_DOUBT
    if asks_for_person(prompt) or not value.wrong or (wants_name and is_clear_name):
        return True
    is_alike = value.value.unit and value.value.dimension == value.wrong.dimension
    is_sum = is_alike or wants_value or trace.failure_mode == "wrong_reasoning"
    return name.weight >= value.weight + (3 if is_sum else 0)
