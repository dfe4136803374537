"""Errors that are shown to the user as one message, without a traceback."""

from collections.abc import Sequence


class P2PError(Exception):
    """Something went wrong that the user can act on. The message gives the cause and the remedy."""


class UsageError(P2PError):
    """The options or settings make no sense."""


class InputError(P2PError):
    """A file cannot be read as a whole."""


class PhoenixError(P2PError):
    """Phoenix could not be reached, or refused a request."""

    def __init__(self, message: str, *, status: int | None = None, transient: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.transient = transient


class ModelError(P2PError):
    """A model could not be reached, or refused a request."""


class CouldNotTell(P2PError):
    """A test reached no verdict. Never an AssertionError, which would read as a regression."""


class CallsUnseen(CouldNotTell):
    """A check is about tool calls, and the reply comes from where none could be seen."""


class Unprovable(P2PError):
    """No sound test can be made for a failure. The message tells the reviewer what to add."""

    def __init__(self, message: str, *, rejected: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__(message)
        self.rejected = list(rejected)
        """The engine and the objection of each candidate that the proof turned down."""
