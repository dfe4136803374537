"""`--p2p-verify`: run a test on each reply that its case knows, in place of the application."""

from collections.abc import Iterator
from typing import NamedTuple

from phoenix2pytest.case import Case
from phoenix2pytest.checks.verdict import quoted
from phoenix2pytest.errors import CallsUnseen
from phoenix2pytest.example import Example
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.reporting.failure import message_of
from phoenix2pytest.runtime.samples import REGRESSIONS
from phoenix2pytest.schema import UNSTABLE

_ORIGINS = {
    "recorded": "recorded",
    "person": "a person's",
    "model": "model-written",
    "made_up": "made up with the test",
}


class Round(NamedTuple):
    example: Example
    replies: list[Reply]
    """Given in turn, if the test asks more than once."""

    def objection(self, error: BaseException | None) -> str | None:
        """What is wrong with the test, given what it raised. A crash is raised again."""
        if isinstance(error, CallsUnseen):  # only the example's text was kept
            return None
        if error is not None and not isinstance(error, REGRESSIONS):
            raise error
        reply = f"({_ORIGINS[self.example.origin]}) {quoted(self.example.shown, 200)}"
        if error is None:
            return None if self.example.right else f"It passes on a bad reply {reply}."
        if self.example.right:
            return f"It fails on a right reply {reply}: {message_of(error)}"
        return None


def rounds(case: Case) -> Iterator[Round]:
    trace, (recorded, *others) = case.trace, case.known_replies
    # An unstable application was sometimes right, so its replies only fail as a group.
    yield Round(recorded, trace.bad_replies[: None if trace.failure_mode == UNSTABLE else 1])
    yield from (Round(example, [example.as_reply(trace)]) for example in others)
