"""One thing that a note or a trace says about a right reply."""

import operator
from collections.abc import Iterable
from typing import NamedTuple

from phoenix2pytest import checks
from phoenix2pytest.candidate import Check
from phoenix2pytest.schema import FailureMode, Trace

_COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


class Statement(NamedTuple):
    checks: list[Check]
    expected: str
    name: str
    """For the test's name, so it holds no text from the conversation."""
    mode: FailureMode
    """The mode of a failure that was labelled with none."""
    evidence: str = ""
    is_complete: bool = True
    """False if the note only points to it, and may mean more than the checks say."""

    def is_broken_in(self, trace: Trace) -> bool:
        return not all(holds(self.checks, reply) for reply in trace.bad_replies)


def holds(asserted: Iterable[Check], reply: str) -> bool:
    return all(_holds(check, reply) for check in asserted)


def _holds(check: Check, reply: str) -> bool:
    result = getattr(checks, check.function)(reply, *check.arguments, **check.options)
    if check.expect in _COMPARISONS:
        return bool(getattr(operator, _COMPARISONS[check.expect])(result, check.value))
    return bool(result) == (check.expect == "true")
