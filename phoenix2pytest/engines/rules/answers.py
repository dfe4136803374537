"""Rules for a failure whose right answer is known."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from phoenix2pytest.checks.language.conclusion import is_among
from phoenix2pytest.checks.language.values import MEASURES, Value, values
from phoenix2pytest.checks.language.words import fold, sentence_at, sentences
from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.expected_choice import expected_polarity, other_option
from phoenix2pytest.engines.rules.expected_name import ExpectedName, expected_name
from phoenix2pytest.engines.rules.expected_value import ExpectedValue, expected_value
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.engines.rules.note import had_no_answer, wants_declining
from phoenix2pytest.engines.rules.question import (
    asks_for_person,
    asks_for_value,
    asks_how_or_why,
    asks_to_compose,
    is_yes_or_no,
)
from phoenix2pytest.schema import Trace

_BEYOND_DOUBT = 4
CLEAR_WEIGHT = 5.5
_LISTS_RUNS = re.compile(r"\b(?:sometimes|other times|between|varies|got|flips?|or)\b")


def answer_findings(trace: Trace, least_weight: float = 0) -> Iterator[Finding]:
    """The answer that the note gives, likeliest reading first."""
    note, reply = trace.ideal_behavior, trace.llm_output
    if not note or asks_to_compose(trace.user_prompt):
        return
    if choice := other_option(trace):
        letter = re.findall(r" ([B-D])\Z", choice[0])  # "B" for "Plan B"; "A" is any article
        yield name_finding(reply, [choice[0], *letter], choice[1])
    # Beside "it should say that it does not know", only an outright correction is an answer.
    if had_no_answer(trace) or asks_how_or_why(trace.user_prompt):
        least_weight = CLEAR_WEIGHT
    value, name = expected_value(trace, least_weight), expected_name(trace, least_weight)
    if not wants_declining(note) and (polarity := expected_polarity(trace, value)):
        yield answer_finding([polarity], {}, sentences(reply)[0].text)
    if value and not (name and _name_is_likelier(trace, name, value)):
        if not _is_one_of_many_runs(trace, value):
            # In a calculation the wrong answer is often a step towards the right one.
            is_sum = trace.failure_mode == "wrong_reasoning"
            finding = value_finding(trace, value.value, value.wrong, value.tolerance)
            if value.wrong and (is_sum or _has_a_true_role(note, value.wrong.text)):
                yield _without_rival(finding)
            yield finding
    elif name and not is_yes_or_no(trace.user_prompt):
        finding = name_finding(reply, name.accepted, name.wrong)
        if name.wrong and _has_a_true_role(note, name.wrong):
            yield _without_rival(finding)
        yield finding


def clear_answer_findings(trace: Trace) -> Iterator[Finding]:
    """For a note that need not hold an answer, and where a misread one would veto a model's."""
    return answer_findings(trace, _BEYOND_DOUBT)


def answer_finding(
    accepted: Sequence[str | float], options: Mapping[str, object], evidence: str = ""
) -> Finding:
    about = "about " if "tolerance" in options else ""
    expected = f"The answer is {about}{accepted[0]}."
    check = Check("answer_is", accepted, options)
    return Finding("answer_must_be_exact", [check], expected, evidence, good_replies=[expected])


def plain_number(number: float) -> float:
    return int(number) if float(number).is_integer() else round(number, 10)


def _without_rival(finding: Finding) -> Finding:
    [check] = finding.checks
    options = {name: value for name, value in check.options.items() if name != "instead_of"}
    return replace(finding, checks=[replace(check, options=options)])


def _has_a_true_role(note: str, wrong: str) -> bool:
    """After "60 is only for sealed boxes", a right reply may well say so too."""
    opening = re.escape(fold(wrong).split()[0])
    return bool(
        re.search(rf"(?<![\w.]){opening}\b(?: \w+)? (?:only|is (?:only|just|for))\b", fold(note))
    )


def _is_one_of_many_runs(trace: Trace, value: ExpectedValue) -> bool:
    """ "Sometimes 7, sometimes 14" does not say which is right."""
    lists_runs = _LISTS_RUNS.search(fold(trace.ideal_behavior or ""))
    is_documented = any(is_among(value.value, values(text)) for text in trace.documents)
    is_settled = value.is_pointed_out or is_documented
    return trace.failure_mode == "temperature_instability" and bool(lists_runs) and not is_settled


def _name_is_likelier(trace: Trace, name: ExpectedName, value: ExpectedValue) -> bool:
    if value.value.text in name.accepted[0] and name.accepted[0][0].isupper():
        return not asks_for_value(trace.user_prompt)  # "Apollo 11"
    asks_for_name = re.search(r"\b(?:which|where)\b", fold(trace.user_prompt)) and name.wrong
    if (
        asks_for_person(trace.user_prompt)
        or not value.wrong
        or (
            asks_for_name and not asks_for_value(trace.user_prompt) and name.weight >= _BEYOND_DOUBT
        )
    ):
        return True
    is_alike = value.value.unit and value.value.dimension == value.wrong.dimension
    is_sum = (
        is_alike or asks_for_value(trace.user_prompt) or trace.failure_mode == "wrong_reasoning"
    )
    return name.weight >= value.weight + (3 if is_sum else 0)


def name_finding(reply: str, accepted: Sequence[str], wrong: str | None) -> Finding:
    position = fold(reply).find(fold(wrong)) if wrong else -1
    evidence = sentence_at(reply, position).text if position >= 0 else ""
    return answer_finding(accepted, {"instead_of": wrong} if wrong else {}, evidence)


def value_finding(trace: Trace, right: Value, wrong: Value | None, tolerance: float = 0) -> Finding:
    reply = trace.llm_output
    options: dict[str, object] = {"tolerance": plain_number(tolerance)} if tolerance else {}
    if wrong:
        options["instead_of"] = str(_as_argument(wrong))
    # A value from a JSON field has its place in that field, not in the reply.
    is_in_prose = wrong and reply.startswith(wrong.text, wrong.start)
    evidence = sentence_at(reply, wrong.start).text if wrong and is_in_prose else ""
    if wrong and not right.unit and right.kind == "number" and wrong.unit in MEASURES:
        right = right._replace(unit=wrong.unit)  # the note left it out
    return answer_finding([_as_argument(right)], options, evidence)


def _as_argument(value: Value) -> str | float:
    """The value as a test spells it, in one form whatever language the note was in."""
    number = plain_number(value.number)
    if value.kind == "time" and len(value.readings) == 1:
        return f"{int(number) // 60:02}:{int(number) % 60:02}"
    if value.kind != "number":
        return value.text
    if value.unit in MEASURES and value.unit != "$":
        return f"{number} {MEASURES[value.unit].name}"
    return f"{number}%" if value.unit == "%" else number
