"""Something that a prompt or a note asks of the reply's form."""

import operator
from collections.abc import Callable, Iterable, Sequence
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


def essential(demands: Iterable[Demand]) -> list[Check]:
    """Their checks, each thing said once: JSON with these keys is JSON, and has no chatter."""
    found = list({repr(check): check for demand in demands for check in demand.checks}.values())
    return [check for check in found if not any(_implies(other, check) for other in found)]


def _implies(check: Check, other: Check) -> bool:
    if other.function == "has_chatter":
        return check.function.startswith("is_")
    if (other.expect, other.value) == (">=", 1) and check.expect == "==":
        return check.value > 0 and check.arguments == other.arguments
    if check == other or (check.function, check.expect) != (other.function, other.expect):
        return False
    if check.expect == ">=":
        return replace(check, value=other.value) == other and bool(check.value > other.value)
    is_as_strict = other.options in (check.options, {**check.options, "fenced": True})
    adds_a_shape = other.arguments in (check.arguments, [], ())
    return check.function.startswith("is_") and is_as_strict and adds_a_shape
