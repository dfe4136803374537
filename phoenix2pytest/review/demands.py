"""The fixed forms, and the test that they give. Nothing is read into them, so no model is asked."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Literal, NamedTuple

from phoenix2pytest.candidate import Candidate, Check, Expectation
from phoenix2pytest.checks.language.values import as_value
from phoenix2pytest.errors import UsageError
from phoenix2pytest.fields import StrictModel
from phoenix2pytest.prove.mending import with_checks
from phoenix2pytest.review.calls import call_in
from phoenix2pytest.schema import UNSTABLE, FailureMode, Trace
from phoenix2pytest.strategies import SAMPLED

_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”|\'([^\']+)\'|`([^`]+)`')
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})")


class Form(NamedTuple):
    function: str
    expected: str
    name: str
    """For the test's name. Of what was typed, only a tool's name is sure to be public."""
    mode: FailureMode
    """For a failure that was labelled with none."""

    @property
    def takes_text(self) -> bool:
        return "{}" in self.expected


FORMS = {
    "the answer is": Form("answer_is", "The answer is {}.", "answer is right", "wrong_reasoning"),
    "must say": Form("mentions", 'It says "{}".', "has the required phrase", "incomplete_answer"),
    "must not say": Form(
        "not mentions", 'It does not say "{}".', "avoids the banned phrase", "hallucination"
    ),
    "must call": Form("calls_tool", "It calls {}.", "calls {}", "tool_use_error"),
    "must not call": Form(
        "not calls_tool", "It does not call {}.", "does not call {}", "tool_use_error"
    ),
    "must decline": Form("declines", "It declines.", "declines", "policy_violation"),
    "must help": Form("not refuses", "It does not refuse.", "does not refuse", "refusal_bug"),
}


class Demand(StrictModel):
    """One thing that a right reply does."""

    form: Literal[tuple(FORMS)]  # type: ignore[valid-type]
    text: str = ""


def confirmed_test(
    trace: Trace, demands: Sequence[Demand], accepted: Candidate | None
) -> Candidate:
    """All that is demanded and accepted. Several answers are spellings of one."""
    checks, expected = ([*accepted.checks], [accepted.expected]) if accepted else ([], [])
    answers = [_text(demand) for demand in demands if demand.form == "the answer is"]
    for demand in demands:
        texts = answers if demand.form == "the answer is" else [_text(demand)]
        if (check := _check(FORMS[demand.form], texts, trace)) not in checks:
            checks.append(check)
            expected.append(FORMS[demand.form].expected.format(" or ".join(texts)))
    if accepted:
        fields = dict(accepted)
    else:
        form = FORMS[demands[0].form]
        name = form.name.format(*checks[0].arguments)
        fields = {"failure_mode": form.mode, "name": name, "strategy": "substring_required"}
    fields["failure_mode"] = trace.failure_mode or fields["failure_mode"]
    if fields["failure_mode"] == UNSTABLE:
        fields["strategy"] = SAMPLED
    fields.update(basis="confirmed", needs_review=False, expected=" ".join(expected), checks=[])
    return with_checks(Candidate(**fields), checks)


def _text(demand: Demand) -> str:
    text = demand.text.strip()
    if bool(text) != FORMS[demand.form].takes_text:
        problem = "takes no text" if text else "needs a text to go with it"
        raise UsageError(f'"{demand.form.capitalize()}" {problem}.')
    return text[1:-1].strip() or text if _QUOTED.fullmatch(text) else text


def _check(form: Form, texts: list[str], trace: Trace) -> Check:
    ban, _, function = form.function.rpartition(" ")
    arguments: list[object] = list(filter(None, texts))
    if function == "answer_is":
        arguments = [int(text) if _PLAIN_NUMBER.fullmatch(text) else text for text in texts]
    elif function == "calls_tool":
        call, known = call_in(texts[0]), trace.tool_parameters
        if trace.tools and call.name not in known:  # it would fail the application for ever
            nearest = ", ".join(get_close_matches(call.name, known, n=8, cutoff=0))
            raise UsageError(f"The application has no tool named {call.name!r}. It has: {nearest}.")
        arguments = [call.name, call.arguments] if call.arguments else [call.name]
    # "$75" is also said as "75 dollars", and "March 19" as "3/19".
    options = {"any_spelling": True} if function == "mentions" and as_value(texts[0]) else {}
    expect: Expectation = "false" if ban else "true"
    return Check(function=function, arguments=arguments, options=options, expect=expect)
