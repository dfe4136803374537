"""Tell the processes that run tests where their traces go, which only the sender learns.

xdist has no way to address a running worker, so the news is left in a temporary folder.
"""

import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from phoenix2pytest.runtime.recording.records import Destination

POLL_SECONDS = 0.02
POLLS = 200
"""For the whole run. They are counted, not timed, since a test may have frozen the clock."""


class Destinations:
    def __init__(self, session_id: str) -> None:
        self._folder = Path(tempfile.gettempdir(), f"phoenix2pytest-{session_id}")
        self._polls_left = POLLS

    def publish(self, plan_id: str, destination: Destination) -> None:
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, exist_ok=True)
            (self._folder / plan_id).write_text(destination.model_dump_json())

    def wait_for(self, plan_id: str) -> Destination | None:
        """None if the server is too slow to say."""
        while True:
            with suppress(OSError, ValidationError):
                return Destination.model_validate_json((self._folder / plan_id).read_bytes())
            if self._polls_left <= 0:
                return None
            self._polls_left -= 1
            time.sleep(POLL_SECONDS)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
