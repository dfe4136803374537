"""What one rule concludes about a failure."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from phoenix2pytest.schema import AssertionStrategy


@dataclass(frozen=True)
class Check:
    function: str
    arguments: Sequence[Any] = ()
    options: Any = field(default_factory=dict)
    expect: Any = "true"
    value: Any = None


@dataclass(frozen=True)
class Finding:
    strategy: AssertionStrategy
    checks: Sequence[Check]
    expected: str
    """One sentence on what a right reply does."""
    evidence: str = ""
    """The part of the bad reply that is wrong, verbatim. Blank stands for the whole reply."""
    good_replies: Sequence[str] = ()
    bad_replies: Sequence[str] = ()


def weight_of(*signs: tuple[float, object]) -> float:
    """Add up the weights of the signs that hold."""
    return sum(weight for weight, holds in signs if holds)
