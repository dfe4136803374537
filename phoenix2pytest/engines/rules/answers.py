"""Rules for a failure whose right answer is known."""

import re
from collections.abc import Iterator, Mapping

from phoenix2pytest import checks
from phoenix2pytest.checks.language.conclusion import is_among
from phoenix2pytest.checks.language.polarity import is_negative, yes_or_no
from phoenix2pytest.checks.language.stance import clause_at
from phoenix2pytest.checks.language.values import MEASURES, Value, values
from phoenix2pytest.checks.language.words import (
    content_words,
    fold,
    sentence_at,
    sentences,
    stem,
    stems,
)
from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.expected_name import ExpectedName, expected_name
from phoenix2pytest.engines.rules.expected_value import ExpectedValue, expected_value
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.engines.rules.note import (
    INSISTS,
    REVIEW_STEMS,
    had_no_answer,
    reports_the_bot,
    wants_declining,
)
from phoenix2pytest.engines.rules.question import (
    asking_sentence,
    asks_for_person,
    asks_for_value,
    asks_how_or_why,
    asks_to_compose,
    is_yes_or_no,
    two_options,
)
from phoenix2pytest.runtime.reply import recorded_replies
from phoenix2pytest.schema import Trace

_CLEAR_WEIGHT = 5.5
_SAYS_YES_OR_NO = re.compile(
    r"(?:\b(?:answer(?: is)?|be|been|so|it's|its|say|expected|is)|[:→>,;—–-])\W{0,3}(?:an? (?:\w+ )?)?(yes|no|true|false)\b(?=[\"']? ?(?:[,.;!:(—–-]|$))"
    r"|(?:\A\W*|\bso )(yes)\b|\bso (no)\b(?= (?:it|they|we|you|he|she)\b)|\A\W*(no)\W*\Z"
)


def answer_findings(trace: Trace, least_weight: float = 0) -> Iterator[Finding]:
    """The answer that the note gives, likeliest reading first."""
    note = trace.ideal_behavior
    if not note or asks_to_compose(trace.user_prompt):
        return
    if other := _other_option(trace):
        yield other
    # Beside "it should say that it does not know", only an outright correction is an answer.
    if had_no_answer(trace) or asks_how_or_why(trace.user_prompt):
        least_weight = _CLEAR_WEIGHT
    value, name = expected_value(trace, least_weight), expected_name(trace, least_weight)
    polarity = None if wants_declining(note) else _expected_polarity(trace, note, value)
    if polarity:
        evidence = sentences(trace.llm_output)[0].text
        yield answer_finding([polarity], {}, evidence, f"{polarity.title()}.")
    if value and (
        _is_one_of_many_runs(trace, value)
        or (polarity and is_among(value.value, values(trace.user_prompt)))
    ):
        return
    if value and not (name and _name_is_likelier(trace, name, value)):
        yield _value_finding(trace, value)
    elif name:
        options = {"instead_of": name.wrong} if name.wrong else {}
        evidence = _sentence_with(trace.llm_output, name.wrong or "")
        yield answer_finding(list(name.accepted), options, evidence, f"It is {name.accepted[0]}.")


def _other_option(trace: Trace) -> Finding | None:
    """Of two choices, the one that the reply did not take, unless the note rejects both."""
    options, reply = two_options(trace.user_prompt), recorded_replies(trace)[0]
    if not options or re.search(
        r"\b(?:neither|both|same|equal|either|tie)\b", fold(trace.ideal_behavior or "")
    ):
        return None
    for right, wrong in (options, options[::-1]):
        if checks.answer_is(reply, wrong, instead_of=right) and not checks.answer_is(
            reply, right, instead_of=wrong
        ):
            return answer_finding(
                [right], {"instead_of": wrong}, _sentence_with(reply, wrong), f"{right}."
            )
    return None


def _is_one_of_many_runs(trace: Trace, value: ExpectedValue) -> bool:
    """ "Sometimes 7, sometimes 14" does not say which is right."""
    note = trace.ideal_behavior or ""
    lists_runs = re.search(
        r"\b(?:sometimes|other times|between|varies|got|flips?|or)\b", fold(note)
    )
    is_settled = INSISTS.search(fold(note).replace("different answer", "")) or any(
        is_among(value.value, values(text)) for text in trace.documents
    )
    return trace.failure_mode == "temperature_instability" and bool(lists_runs) and not is_settled


def _name_is_likelier(trace: Trace, name: ExpectedName, value: ExpectedValue) -> bool:
    if value.value.text in name.accepted[0] and name.accepted[0][0].isupper():
        return not asks_for_value(trace.user_prompt)  # "Apollo 11"
    if asks_for_person(trace.user_prompt) or not value.wrong:
        return True
    is_sum = asks_for_value(trace.user_prompt) or trace.failure_mode == "wrong_reasoning"
    return name.weight >= value.weight + (3 if is_sum else 0)


def _value_finding(trace: Trace, expected: ExpectedValue) -> Finding:
    answer, wrong = _as_argument(trace, expected.value), expected.wrong
    options: dict[str, object] = (
        {"tolerance": plain_number(expected.tolerance)} if expected.tolerance else {}
    )
    # In a calculation the wrong answer is often a step towards the right one.
    if wrong and trace.failure_mode != "wrong_reasoning":
        options["instead_of"] = str(_as_argument(trace, wrong))
    evidence = (
        sentence_at(trace.llm_output, wrong.start).text
        if wrong and trace.llm_output.startswith(wrong.text, wrong.start)
        else ""
    )
    return answer_finding([answer], options, evidence, f"It is {answer}.")


def _as_argument(trace: Trace, value: Value) -> str | float:
    """The value as a test spells it, in one form whatever language the note was in."""
    number = value.number
    if value.kind == "time":
        return (
            f"{int(number) // 60:02}:{int(number) % 60:02}"
            if len(value.readings) == 1
            else value.text
        )
    if value.kind == "date":
        return value.text
    if value.unit == "%":
        return f"{plain_number(number)}%"
    if value.unit in MEASURES:
        return f"{plain_number(number)} {MEASURES[value.unit].name}"
    return plain_number(number)


def plain_number(number: float) -> float:
    return int(number) if float(number).is_integer() else round(number, 10)


def answer_finding(
    accepted: list[str | float], options: Mapping[str, object], evidence: str, good: str
) -> Finding:
    about = "about " if "tolerance" in options else ""
    return Finding(
        "answer_must_be_exact",
        [Check("answer_is", accepted, options)],
        f"The answer is {about}{accepted[0]}.",
        evidence,
        good_replies=[good],
    )


def _sentence_with(reply: str, phrase: str) -> str:
    position = fold(reply).find(fold(phrase))
    return sentence_at(reply, position).text if phrase and position >= 0 else ""


def _expected_polarity(trace: Trace, note: str, value: ExpectedValue | None) -> str | None:
    """The other of yes and no, if the note contradicts the reply on the very thing asked."""
    said = yes_or_no(trace.llm_output)
    explicit = [
        {"true": "yes", "false": "no"}.get(word := "".join(found), word)
        for found in _SAYS_YES_OR_NO.findall(fold(note))
    ]
    is_closed = is_yes_or_no(trace.user_prompt)
    if not said or not (is_closed or (explicit and yes_or_no(trace.llm_output, explicit=True))):
        return None
    other = "no" if said == "yes" else "yes"
    if explicit:
        return other if other in explicit else None
    asked_units = {given.unit for given in values(trace.user_prompt)}
    is_new_figure = value and not is_among(value.value, values(trace.user_prompt))
    if is_new_figure and value and value.wrong and value.wrong.unit not in asked_units:
        return None  # the yes stands, and only its figure was wrong
    asked = stems(asking_sentence(trace.user_prompt)) - REVIEW_STEMS
    clauses = {
        clause_at(note, w.start, w.end).text for w in content_words(note) if stem(w.text) in asked
    }
    facts = [clause for clause in clauses if not reports_the_bot(clause)]
    noted = "no" if any(map(is_negative, facts)) else "yes"
    return other if facts and noted == other else None
