"""Checks see the real reply. Whatever leaves the process gets stand-ins for its private data."""

import os
from functools import cached_property
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeVar

import pytest

from phoenix2pytest.episode import Episode
from phoenix2pytest.project import nearest, table_in
from phoenix2pytest.redact import Redactor
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.lookup import case_if_readable, remembered

if TYPE_CHECKING:  # the finders are loaded with the first reply that is kept or shown
    from phoenix2pytest.redact import Redaction

T = TypeVar("T")
_SHORTEST_PIECE = 9  # "https://" starts every link


class Privacy:
    """One test's stand-ins, which go on from those of its case."""

    def __init__(self, item: pytest.Item) -> None:
        self._item = item
        self._unread: list[Reply] = []
        self._lock = RLock()  # samples of one test may be judged at once

    def notice(self, reply: Reply) -> None:
        """A message may quote a value without the words that show it to be private."""
        self._unread.append(reply)

    def reply(self, reply: Reply) -> Reply:
        with self._lock:
            text, calls = self._redaction().data((str(reply), reply.tool_calls))
        redacted = Reply(text, calls, reply.episode)
        redacted.calls_seen = reply.calls_seen
        return redacted

    def data(self, data: T) -> T:
        """For a message about a reply, an error of the application's, or JSON that holds such."""
        with self._lock:
            redacted: T = self.known(self._redaction().data(data))
        return redacted

    def known(self, data: Any) -> Any:
        """Replace only what was found before, also where a quotation cut it short."""
        if isinstance(data, dict):
            return {self.known(key): self.known(item) for key, item in data.items()}
        if isinstance(data, list):
            return list(map(self.known, data))
        if isinstance(data, str):
            for one in self._redaction().replacements:
                if len(one.real) >= _SHORTEST_PIECE:
                    data = _without(data, one.real, one.stand_in)
                    data = _without(data[::-1], one.real[::-1], one.stand_in[::-1])[::-1]
        return data

    def _redaction(self) -> "Redaction[Episode]":
        with self._lock:
            while self._unread:
                reply = self._unread.pop(0)
                self._of_case.data([str(reply), reply.tool_calls])
            return self._of_case

    @cached_property
    def _of_case(self) -> "Redaction[Episode]":
        case = case_if_readable(self._item)
        return redactor_of(self._item.config).redaction_of(case.trace if case else Episode())


privacy_of = remembered(Privacy)


def shown(item: pytest.Item, text: str) -> str:
    """For the report of a failure, which an option may leave as it is."""
    return text if item.config.getoption("p2p_unredacted") else privacy_of(item).data(text)


@remembered
def redactor_of(config: pytest.Config) -> Redactor:
    return Redactor.from_settings(table_in(nearest("pyproject.toml", config.rootpath)))


def _without(text: str, real: str, stand_in: str) -> str:
    """Replace each piece of text that opens as `real` does, for as long as it agrees."""
    opening = real[:_SHORTEST_PIECE]
    first, *rest = text.split(opening)
    remainder = real.removeprefix(opening)
    cut = (piece[len(os.path.commonprefix([piece, remainder])) :] for piece in rest)  # noqa: RUF071
    return stand_in.join([first, *cut])
