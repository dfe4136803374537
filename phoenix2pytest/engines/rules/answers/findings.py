"""The finding that requires a given answer."""

from collections.abc import Mapping, Sequence

from phoenix2pytest.checks.language.values import MEASURES, Value
from phoenix2pytest.checks.language.words import fold, sentence_at
from phoenix2pytest.engines.rules.finding import Check, Finding
from phoenix2pytest.schema import Trace


def answer_finding(
    accepted: Sequence[str | float], options: Mapping[str, object], evidence: str = ""
) -> Finding:
    about = "about " if "tolerance" in options else ""
    expected = f"The answer is {about}{accepted[0]}."
    check = Check("answer_is", accepted, options)
    return Finding("answer_must_be_exact", [check], expected, evidence, good_replies=[expected])


def plain_number(number: float) -> float:
    return int(number) if float(number).is_integer() else round(number, 10)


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
        name = MEASURES[value.unit].name
        return f"{number} {name.removesuffix('s') if number == 1 else name}"
    return f"{number}%" if value.unit == "%" else number
