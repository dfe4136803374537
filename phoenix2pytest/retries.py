"""Trying again, for the clients of Phoenix and of the models."""

import sys
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def monotonic() -> float:
    """Under freezegun, `time.monotonic` stands still or leaps, and a wait would never end."""
    if sys.platform == "win32":  # which has no other steady clock
        return time.monotonic()
    return time.clock_gettime(time.CLOCK_MONOTONIC)


def retried(
    work: Callable[[], T],
    delay_after: Callable[[BaseException], float | None],
    first_pause: float,
    tries: int | None = None,
    sleep: Callable[[float], None] = time.sleep,
) -> T:
    """`delay_after` gives the least wait that an error calls for, or None to let it through.

    Pauses double up to eight times the first, and vary so that threads do not return together.
    """
    import tenacity  # a run that calls no server does not pay for it

    backoff = tenacity.wait_exponential_jitter(first_pause, 8 * first_pause, jitter=first_pause / 2)
    delay: float | None = None

    def is_retried(error: BaseException) -> bool:
        nonlocal delay
        delay = delay_after(error)
        return delay is not None

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(is_retried),
        wait=lambda state: max(delay or 0, backoff(state)),
        stop=tenacity.stop_after_attempt(tries) if tries else tenacity.stop_never,
        sleep=sleep,
        reraise=True,
    )(work)
