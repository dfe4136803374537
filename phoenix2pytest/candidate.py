"""A test as data. Every engine gives these, and only the templates turn one into Python."""

from typing import Any, Literal

from pydantic import Field

from phoenix2pytest import checks
from phoenix2pytest.example import Example
from phoenix2pytest.fields import StrictModel
from phoenix2pytest.schema import AssertionStrategy, FailureMode

Basis = Literal["stated", "model", "confirmed"]
"""What a test rests on: the note or the trace, a model's reading, or a person's word."""
Expectation = Literal["true", "false", "==", "!=", "<", "<=", ">", ">="]


class Check(StrictModel):
    """One line: `assert [not] checks.<function>(reply, *arguments, **options) [<expect> <value>]`.

    `function` is a name in `phoenix2pytest.checks.__all__`. Every other value is plain JSON data.
    """

    function: str
    arguments: list[Any] = Field(default_factory=list)
    options: dict[str, Any] = Field(default_factory=dict)
    expect: Expectation = "true"
    value: Any = None

    @classmethod
    def that(cls, function: str, /, *arguments: Any, **options: Any) -> "Check":
        """`Check.that("answer_is", 68)` asserts `checks.answer_is(reply, 68)`."""
        return cls(function=function, arguments=list(arguments), options=options)

    def negated(self) -> "Check":
        return self.model_copy(update={"expect": "false"})

    def compared(self, operator: Expectation, value: float) -> "Check":
        return self.model_copy(update={"expect": operator, "value": value})

    @property
    def calls_a_model(self) -> bool:
        return getattr(getattr(checks, self.function, None), "calls_a_model", False)


class Candidate(StrictModel):
    basis: Basis
    failure_mode: FailureMode
    strategy: AssertionStrategy
    checks: list[Check]
    """The slots of the strategy's template. The strategy says which checks may fill them."""
    expected: str
    """One sentence on what a right reply does."""
    evidence: str = ""
    """The part of the bad reply that is wrong, verbatim. Blank stands for the whole reply."""
    name: str = ""
    """A few words on the behaviour, for the test's name."""
    examples: list[Example] = Field(default_factory=list)
    """Replies, beside those of the trace, that were written without a look at the checks."""
    covers_note: bool = True
    """False if the note says more than the checks assert, which a model could read."""
    needs_review: bool = False
    """What is expected came from a model alone."""

    @property
    def judged(self) -> bool:
        return any(check.calls_a_model for check in self.checks)
