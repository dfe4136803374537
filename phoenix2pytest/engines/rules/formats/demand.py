"""Something that a prompt or a note asks of the reply's form."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from phoenix2pytest import checks
from phoenix2pytest.engines.rules.finding import Check

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "true": lambda result, _: bool(result),
    "false": lambda result, _: not result,
    "==": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
# A limit on the key is also one on each of these.
_PARTS_OF = {
    "markdown": ("headings", "highlights"),
    "list items": ("bullets", "numbered items"),
    "kebab": ("lower",),
    "snake": ("lower",),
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

    @property
    def subject(self) -> str | None:
        """The unit that it counts, or "paragraphs" if it says how one of them opens."""
        check = self.checks[0]
        if check.function == "count":
            return str(check.arguments[0])
        return "paragraphs" if "paragraph" in check.options else None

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
    """Their checks, without any that another implies: JSON with these keys is JSON."""
    kept: list[Check] = []
    for check in (check for demand in demands for check in demand.checks):
        if not any(_implies(other, check) for other in kept):
            kept = [*(other for other in kept if not _implies(check, other)), check]
    return kept


def _implies(check: Check, other: Check) -> bool:
    if other.function == "has_chatter":
        return check.function.startswith("is_")
    if check.function != other.function:
        return False
    same_subject = list(check.arguments) == list(other.arguments)
    if check.function in ("count", "occurrences"):
        (low, high), (other_low, other_high) = _allowed(check), _allowed(other)
        is_part = other.arguments[0] in _PARTS_OF.get(check.arguments[0], ()) and not other_low
        is_comparable = (same_subject or is_part) and check.options == other.options
        return is_comparable and other_low <= low and high <= other_high
    if check.function == "in_case" and check.expect == other.expect == "true":
        return same_subject or other.arguments[0] in _PARTS_OF.get(check.arguments[0], ())
    if check.function.startswith("is_"):
        lenient = {key: value for key, value in check.options.items() if key != "exact"}
        is_as_strict = other.options in (check.options, lenient, {**lenient, "fenced": True})
        return is_as_strict and (same_subject or not other.arguments)
    return check == other


def _allowed(check: Check) -> tuple[float, float]:
    """The lowest and highest count that passes."""
    low = {"==": 0, ">=": 0, ">": 1}.get(check.expect)
    high = {"==": 0, "<=": 0, "<": -1}.get(check.expect)
    return (0 if low is None else check.value + low, inf if high is None else check.value + high)
