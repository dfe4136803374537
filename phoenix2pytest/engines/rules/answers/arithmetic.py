"""The rule for a question that is nothing but a sum, whose answer needs no note."""

import operator
import re
from collections.abc import Callable, Iterator

from phoenix2pytest.checks.language.values import values
from phoenix2pytest.checks.language.words import fold, stems
from phoenix2pytest.engines.rules.answers.findings import answer_finding, plain_number
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.schema import Trace

_OPERATIONS: dict[str, Callable[[float, float], float]] = {
    r"\+|plus": operator.add,
    r"-|minus": operator.sub,
    r"[*x×]|times|multiplied by": operator.mul,
    r"[/÷]|divided by": operator.truediv,
    r"(?:%|percent) of": lambda share, whole: share * whole / 100,
}
_ASKING_STEMS = stems("calculate compute answer number result equal exactly tell quick")


def arithmetic_findings(trace: Trace) -> Iterator[Finding]:
    prompt = fold(trace.user_prompt)
    numbers = values(prompt)
    if [value.kind for value in numbers] != ["number", "number"] or not numbers[1].number:
        return
    left, right = numbers
    if stems(f"{prompt[: left.start]} {prompt[right.end :]}") - _ASKING_STEMS:
        return
    for symbol, operation in _OPERATIONS.items():
        if re.fullmatch(symbol, prompt[left.end : right.start].strip(" $€£")):
            exact = operation(left.number, right.number)
            answer = plain_number(round(exact, 2))
            options = {} if abs(answer - exact) < 1e-9 else {"tolerance": 0.01}
            yield answer_finding([answer], options)
