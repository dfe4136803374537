"""One demand on the form of a reply, and where a sentence makes it."""

from typing import NamedTuple

from phoenix2pytest.candidate import Check
from phoenix2pytest.engines.rules.statement import Statement


class FormatDemand(NamedTuple):
    topic: str
    """A key of `COMPLAINTS`. Two demands on one topic may be at odds."""
    checks: list[Check]
    expected: str
    name: str
    span: tuple[int, int] = (0, 0)

    @property
    def statement(self) -> Statement:
        return Statement(self.checks, self.expected, self.name, "format_break")
