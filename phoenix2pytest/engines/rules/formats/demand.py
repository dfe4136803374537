"""Something that a prompt or a note asks of the reply's form."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from phoenix2pytest import checks
from phoenix2pytest.engines.draft import Check

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "true": lambda result, _: bool(result),
    "false": lambda result, _: not result,
    "==": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True)
class Demand:
    topic: str
    """A pattern for the words with which a note would speak of it."""
    checks: Sequence[Check]
    firm: bool = True
    """False if it is conditional, or may not be about the whole reply."""
    reversible: bool = False
    """Its opposite makes sense too, so a note that merely describes the reply can mean that."""
    repair: Callable[[str], str] | None = None
    """Turns the bad reply into one that meets the demand."""
    wording: str = ""

    def is_met_by(self, reply: str) -> bool:
        return all(holds(check, reply) for check in self.checks)

    def reversed(self) -> "Demand":
        check = self.checks[0]
        if check.expect in ("true", "false"):
            check = replace(check, expect="true" if check.expect == "false" else "false")
        elif check.expect == "==":
            check = replace(check, expect=">=", value=1)
        else:
            check = replace(check, expect="==", value=0)
        return replace(self, checks=[check], repair=None)


def holds(check: Check, reply: str) -> bool:
    result = getattr(checks, check.function)(reply, *check.arguments, **check.options)
    return _COMPARISONS[check.expect](result, check.value)
