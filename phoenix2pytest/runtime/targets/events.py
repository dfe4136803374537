"""A live stream: a provider's chunks, or the events in which a service sends its own."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from phoenix2pytest.conversation.frames import Event
from phoenix2pytest.conversation.streams import Stream, without_repeats
from phoenix2pytest.conversation.values import as_text, first, plain_name
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.runtime.targets.outages import is_error, is_error_text, provider_fault

_TEXT_FIELDS = (
    *("token", "delta", "textDelta", "chunk"),
    *("answer", "reply", "response", "output", "text", "content", "result"),
)
_VAGUE_FIELDS = ("message", "data")
# An event is known by the words of its name.
_OF_A_TOOL = {"tool", "tools", "call"}
_FAILING = {"error", "failed", "failure", "exception", "abort", "aborted", "timeout"}
_ASIDE = {
    *("reasoning", "thinking", "thought", "step", "stage", "node", "status", "progress"),
    *("metadata", "source", "sources", "citation", "citations", "usage"),
}
_CLOSING = {"done", "end", "finish", "finished", "complete", "completed", "close", "stop"}
_FINAL = {"final", "result"}
_OPENING = {"start", "started"}
_SPEAKING = {
    *("message", "token", "text", "delta", "chunk", "content", "stream"),
    *("answer", "reply", "response", "output", "assistant", "completion"),
}
_DONE = ("[DONE]", "[END]")


class LiveStream:
    """`pick` finds the text in an event, for a service whose user has said where it is."""

    def __init__(self, who: str, pick: Callable[[Any], Any] | None = None) -> None:
        self._who, self._pick = who, pick
        self._stream = Stream()
        # Whoever finds the text, a provider's protocol still says whether the stream ended.
        self._protocol = Stream() if pick else self._stream
        self._said: list[str] = []
        self._whole: Any = None
        self._shows_calls = False

    def read(self, events: Iterable[Event]) -> Any:
        """The response that the events make up. None if they hold no part of a reply."""
        events = list(events)
        for event in events:
            self._take(event.data, event.name)
        if self._protocol.unfinished or _breaks_off(events):
            raise CouldNotTell(f"The stream of {self._who} ended before its response was complete.")
        if len(self._said) > 1 and " " in self._said[-1].strip() and is_error_text(self._said[-1]):
            raise self._failure(self._said[-1])
        if not self._shows_calls:
            return "".join(without_repeats(self._said)) if self._said else self._whole
        if self._whole is not None:
            self._stream.add_messages([{"role": "assistant", "content": as_text(self._whole)}])
        return self._stream.response

    def _failure(self, cause: Any) -> CouldNotTell:
        return CouldNotTell(f"The stream of {self._who} ended in an error: {as_text(cause):.400}")

    def _take(self, data: Any, name: str) -> None:
        body = data if isinstance(data, dict) else {}
        kind = as_text(first(body, "type", "event", "event_type"))
        words = _words(kind, "" if name in ("message", "data") else name)
        if not (words & _OF_A_TOOL or "tool_call_id" in body):
            outcome = body.get("data") if words & _CLOSING and not words & _ASIDE else None
            fault = provider_fault(body)
            if fault or words & _FAILING or is_error(body) or is_error(outcome):
                raise self._failure(fault or data)
        if self._protocol.take(data) and not self._pick:
            self._shows_calls = True
        elif isinstance(data, str) and data.strip() in _DONE:
            self._protocol.unfinished = False
        elif not words & (_ASIDE | _OF_A_TOOL):
            self._of_a_service(data, words)

    def _of_a_service(self, data: Any, words: frozenset[str]) -> None:
        body = data if isinstance(data, dict) else {}
        if "tool_calls" in body:
            self._stream.add_calls(body["tool_calls"])
            self._shows_calls = True
        if words & (_CLOSING | _FINAL):
            self._protocol.unfinished = False
            # It may give the whole text again, give it for the first time, or only say goodbye.
            if not self._said and (words & _FINAL or (body and not self._shows_calls)):
                self._whole = self._text(data, _TEXT_FIELDS) or self._whole
        elif words & _OPENING:
            self._protocol.unfinished |= words <= {*_OPENING, "run"}
        elif not words or words & _SPEAKING or words == {"data"} or (body and self._pick):
            is_status = not words and body.keys() & {"status", "stage", "step", "progress"}
            text = self._text(data, _TEXT_FIELDS if is_status else (*_TEXT_FIELDS, *_VAGUE_FIELDS))
            if isinstance(text, str) and not (body.get("done") and text == "".join(self._said)):
                self._said.append(text)
                self._stream.add_text(text)
            if isinstance(body.get("done"), bool):
                self._protocol.unfinished = not body["done"]

    def _text(self, data: Any, names: tuple[str, ...]) -> Any:
        if not isinstance(data, dict):
            return data
        if self._pick:
            return self._pick(data)
        found = first(data, *names)
        return (first(found, *_TEXT_FIELDS) or found) if isinstance(found, dict) else found


@lru_cache(maxsize=64)
def _words(*names: str) -> frozenset[str]:
    return frozenset(word for name in names for word in plain_name(name).split("_") if word)


def _breaks_off(events: list[Event]) -> bool:
    """Whether a stream of JSON objects stops in the middle of one."""
    last = events[-1].data if events else None
    return isinstance(last, str) and last.startswith("{") and last.count("{") > last.count("}")
