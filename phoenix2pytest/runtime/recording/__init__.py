"""Recording test runs in Phoenix."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

    from phoenix2pytest.runtime.reply import Reply


def log_reply(item: "pytest.Item", reply: "Reply") -> None:
    """Make the application's reply the output of the test's run, if that run is recorded."""
