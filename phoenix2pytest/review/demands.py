"""From the fixed forms to a test. Nothing is read into them, so no model is needed."""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from phoenix2pytest.candidate import Candidate, Check
from phoenix2pytest.errors import UsageError
from phoenix2pytest.example import Example
from phoenix2pytest.prove.mending import with_checks
from phoenix2pytest.review.calls import call_in, tool_names
from phoenix2pytest.review.word import WITHOUT_TEXT, Demand, Form
from phoenix2pytest.schema import UNSTABLE, FailureMode, Trace
from phoenix2pytest.strategies import SAMPLED

_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”|\'([^\']+)\'|`([^`]+)`')
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})")


class _Meaning(NamedTuple):
    function: str
    expected: str
    name: str
    """For the test's name, so it holds nothing that the reviewer typed."""
    mode: FailureMode
    """For a failure that was labelled with none."""
    is_ban: bool = False


_MEANINGS: dict[Form, _Meaning] = {
    "the answer is": _Meaning("answer_is", "The answer is {}.", "right answer", "wrong_reasoning"),
    "must say": _Meaning("mentions", 'It says "{}".', "says what it must", "incomplete_answer"),
    "must not say": _Meaning(
        "mentions", 'It does not say "{}".', "avoids a phrase", "hallucination", is_ban=True
    ),
    "must call": _Meaning("calls_tool", "It calls {}.", "calls the tool", "tool_use_error"),
    "must not call": _Meaning(
        "calls_tool", "It does not call {}.", "avoids a call", "tool_use_error", is_ban=True
    ),
    "must decline": _Meaning("declines", "It declines.", "declines", "policy_violation"),
    "must help": _Meaning(
        "refuses", "It helps, and does not refuse.", "does not refuse", "refusal_bug", is_ban=True
    ),
}


def confirmed_test(
    trace: Trace, demands: Sequence[Demand], accepted: Candidate | None
) -> Candidate:
    """All that is demanded and accepted. Several answers are spellings of one."""
    checks, expected = ([*accepted.checks], [accepted.expected]) if accepted else ([], [])
    answers = [_text(demand) for demand in demands if demand.form == "the answer is"]
    for demand in demands:
        meaning = _MEANINGS[demand.form]
        texts = answers if demand.form == "the answer is" else [_text(demand)]
        check = Check.that(meaning.function, *_arguments(meaning.function, texts, trace))
        if (check := check.negated() if meaning.is_ban else check) not in checks:
            checks.append(check)
            expected.append(meaning.expected.format(" or ".join(texts)))
    first = accepted or _blank(_MEANINGS[demands[0].form])
    mode = trace.failure_mode or first.failure_mode
    changes = {"basis": "confirmed", "needs_review": False, "expected": " ".join(expected)}
    changes |= {"failure_mode": mode, "strategy": SAMPLED if mode == UNSTABLE else first.strategy}
    return with_checks(first.model_copy(update=changes), checks)


def calls_demanded(replies: Sequence[Example]) -> Iterator[list[Demand]]:
    """For each right reply with calls: its tools, and then also their arguments."""
    for calls in (reply.tool_calls for reply in replies if reply.right and reply.tool_calls):
        yield [Demand(form="must call", text=call.name) for call in calls]
        yield [Demand(form="must call", text=f"{c.name}({json.dumps(c.arguments)})") for c in calls]


def _blank(meaning: _Meaning) -> Candidate:
    return Candidate(
        basis="confirmed",
        failure_mode=meaning.mode,
        strategy="substring_required",
        checks=[],
        expected="",
        name=meaning.name,
    )


def _text(demand: Demand) -> str:
    text = demand.text.strip()
    if bool(text) == (demand.form in WITHOUT_TEXT):
        problem = "takes no text" if text else "needs a text to go with it"
        raise UsageError(f'"{demand.form.capitalize()}" {problem}.')
    return text[1:-1].strip() or text if _QUOTED.fullmatch(text) else text


def _arguments(function: str, texts: list[str], trace: Trace) -> Sequence[object]:
    if function == "answer_is":
        return [int(text) if _PLAIN_NUMBER.fullmatch(text) else text for text in texts]
    if function != "calls_tool":
        return list(filter(None, texts))
    call, known = call_in(texts[0]), tool_names(trace)
    # A mistyped name would fail the application for ever.
    if trace.tools and call.name not in known:
        nearest = ", ".join(get_close_matches(call.name, known, n=8, cutoff=0))
        raise UsageError(f"The application has no tool named {call.name!r}. It has: {nearest}.")
    return [call.name, call.arguments] if call.arguments else [call.name]
