"""What became of one test. It travels on the test's report, so it is the same under xdist."""

from enum import StrEnum
from typing import Any, NamedTuple

COULD_NOT_TELL = "Could not tell: "


class Outcome(StrEnum):
    PASSED = "passed"
    REGRESSED = "regressed"
    CAUGHT = "caught"
    """Under --p2p-replay: it failed, as it must."""
    SOUND = "sound"
    """Under --p2p-verify: it was right about every known reply."""
    UNSOUND = "unsound"
    """It passed on a bad reply, or under --p2p-verify failed on a right one."""
    COULD_NOT_TELL = "could not tell"
    KNOWN_FAILING = "known failing"
    FIXED = "fixed"
    """Marked as known to fail, yet it passed."""
    SKIPPED = "skipped"


FINE = (Outcome.PASSED, Outcome.CAUGHT, Outcome.SOUND, Outcome.KNOWN_FAILING, Outcome.SKIPPED)
"""Those that ask nothing of the reader."""


class Result(NamedTuple):
    outcome: str
    mode: str
    remark: str
    """A line for the summary, if the reader has something to do or to know."""
    samples: str
    seconds: float
    advice: str
    """How it could wait together with others."""
    details: dict[str, Any]
    """What a report file says of it, if a report or a baseline is asked for."""
    for_review: tuple[str, list[object]] | None
    """The suite and the replies that `phoenix2pytest review` is to offer."""
