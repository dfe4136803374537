"""`--p2p-verify`: run a test on each reply that its case knows, in place of the application."""

from phoenix2pytest.case import Case
from phoenix2pytest.checks.verdict import quoted
from phoenix2pytest.errors import CallsUnseen
from phoenix2pytest.example import Example
from phoenix2pytest.runtime.reporting.failure import message_of
from phoenix2pytest.runtime.samples import REGRESSIONS
from phoenix2pytest.runtime.targets.choice import Replay
from phoenix2pytest.schema import UNSTABLE

_ORIGINS = {"person": "a person's", "model": "model-written", "made_up": "made up with the test"}


def rounds(case: Case) -> list[tuple[Example, Replay]]:
    trace, (recorded, *others) = case.trace, case.known_replies
    # An unstable application was sometimes right, so its replies only fail as a group.
    bad = Replay(trace.bad_replies[: None if trace.failure_mode == UNSTABLE else 1])
    return [(recorded, bad), *((each, Replay([each.as_reply(trace)])) for each in others)]


def objection(example: Example, error: BaseException | None) -> str | None:
    """What is wrong with the test, given what it raised on the example. A crash is raised again."""
    if isinstance(error, CallsUnseen):  # only the example's text was kept
        return None
    if error is not None and not isinstance(error, REGRESSIONS):
        raise error
    reply = f"({_ORIGINS.get(example.origin, 'recorded')}) {quoted(example.shown, 200)}"
    if error is None:
        return None if example.right else f"It passes on a bad reply {reply}."
    return f"It fails on a right reply {reply}: {message_of(error)}" if example.right else None
