"""Recording test runs in Phoenix.

pytest's process only gathers records (`recorder`); a process of its own sends them (`sender`).
Both import nothing slow, the rest of the runtime included, until a test needs it.

PYTEST_DONT_REWRITE
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

    from phoenix2pytest.reply import Reply

RECORDER = "phoenix2pytest-recorder"


def on_behalf_of(item: "pytest.Item") -> Callable[[], AbstractContextManager[None]]:
    """Gives blocks whose spans and scores go to the test's run, on any thread and at any time."""
    recorder = item.config.pluginmanager.get_plugin(RECORDER)
    run = recorder and recorder.run_of(item)
    return run.running_ahead if run else nullcontext


def log_reply(item: "pytest.Item", reply: "Reply") -> None:
    """Make the application's reply the output of the test's run, if that run is recorded."""
    if item.get_closest_marker("phoenix"):
        from phoenix2pytest.runtime.recording import replies

        replies.log_reply(item, reply)
