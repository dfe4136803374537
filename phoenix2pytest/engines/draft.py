"""What an engine proposes. It is all data: only the templates turn it into Python."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from phoenix2pytest.schema import ExtractorResponse, Trace

Expectation = Literal["true", "false", "==", "!=", "<", "<=", ">", ">="]


@dataclass(frozen=True)
class Check:
    """One line: `assert [not] checks.<function>(reply, *arguments, **options) [<expect> <value>]`.

    `function` is a name in `phoenix2pytest.checks.__all__`. Every other value is plain JSON data.
    """

    function: str
    arguments: Sequence[Any] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    expect: Expectation = "true"
    value: Any = None


@dataclass(frozen=True)
class Draft:
    """The slots of the template that `extraction.assertion_strategy` names."""

    extraction: ExtractorResponse
    checks: Sequence[Check]
    name: str = ""
    """A few words for the test's name. When blank they are taken from the question."""
    good_replies: Sequence[str] = ()
    """The test must pass on these. A reply of tool calls is written with `calls_as_text`."""
    bad_replies: Sequence[str] = ()
    """The same mistake in other words. The test must fail on these too."""
    needs_review: bool = False
    """The expected answer came from a model alone."""
    flaw: str | None = None
    """The engine's own objection to its draft, which the proof then rejects with it."""


Drafts = Generator[Draft, str, None]
"""Yields a draft, and is sent the proof's objection if that draft was rejected."""


class Engine(Protocol):
    name: str

    def drafts(self, trace: Trace, details: ExtractorResponse | None = None) -> Drafts:
        """Propose tests, best first. Raise `Unprovable` to say what the reviewer should add."""
