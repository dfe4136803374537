"""`--p2p-clock`: let the application see the time at which the case was recorded."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from importlib.util import find_spec

from phoenix2pytest.errors import UsageError

_ONE_CLOCK = threading.Lock()  # the process has only one, so calls that shift it take turns


def check_available() -> None:
    if find_spec("time_machine") is None:
        raise UsageError("--p2p-clock needs the time-machine package: pip install time-machine")


@contextmanager
def shifted_to(time: datetime) -> Iterator[None]:
    import time_machine

    # As a number, or the process's time zone would change too.
    with _ONE_CLOCK, time_machine.travel(time.timestamp(), tick=True):
        yield
