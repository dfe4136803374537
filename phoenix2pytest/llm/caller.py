"""The retry policy, for every provider and transport.

Patience is measured against the server's progress and not against one call's age. A server with
one slot makes the last of many calls wait for all the others, and a rate limit turns away the
same call again and again while it lets others through. Neither is a reason to give up.
"""

import threading
from collections import defaultdict
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial

from phoenix2pytest.errors import ModelError, P2PError
from phoenix2pytest.llm.chat import Answer, Prompt, TooLong, UnusableReply
from phoenix2pytest.llm.faults import CallFailed, Fault
from phoenix2pytest.llm.transport import Transport
from phoenix2pytest.retries import monotonic, retried

ATTEMPTS = {Fault.RATE: 5, Fault.SERVER: 5, Fault.CONNECTION: 3, Fault.SILENCE: 2}
FIRST_BACKOFF_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 90  # long enough for a quota per minute to come back
DETAIL_LIMIT = 300
SHORTEST_SECRET = 6  # a local server takes any key, and masking "x" would garble the message
STOPPED = "The run was stopped before the model answered."


class ModelRefused(ModelError):
    """The server is there, but will not let us use this model."""


class Caller:
    """Makes the calls of many threads to one server, and stops them all once a model is gone."""

    def __init__(self, transport: Transport, timeout: float) -> None:
        self.transport, self._timeout = transport, timeout
        self._changed = threading.Condition()
        self._closed = False
        self._under_way = 0
        self._last_answer = 0.0
        self._known_to_work_at: dict[str, float] = defaultdict(float)
        self._paused_until: dict[str, float] = defaultdict(float)
        self._gone: dict[str, ModelError] = {}

    def call(self, model: str, prompt: Prompt) -> Answer:
        """Raises `UnusableReply` if the request is at fault, and `ModelError` if the server is."""
        attempt, delay = partial(self._attempt, model, prompt), partial(self._delay, model, [])
        with self._changed:  # released whenever this waits
            return retried(attempt, delay, FIRST_BACKOFF_SECONDS, sleep=partial(self._pause, model))

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self.transport.close()

    def _pause(self, model: str, seconds: float) -> None:
        """Raises as soon as there is nothing to wait for."""
        if self._changed.wait_for(lambda: self._closed or model in self._gone, seconds):
            raise self._gone.get(model, ModelError(STOPPED)).with_traceback(None)

    def _attempt(self, model: str, prompt: Prompt) -> Answer:
        self._pause(model, 0)
        while (seconds := self._paused_until[model] - monotonic()) > 0:
            self._pause(model, seconds)
        started, outcome = monotonic(), Future[Answer]()
        # A blocked read can be neither extended nor interrupted, so a daemon thread does it. It
        # has the caller's context, so that a traced call nests under its test.
        arguments = [self._send, model, prompt, outcome]
        threading.Thread(target=copy_context().run, args=arguments, daemon=True).start()
        self._under_way += 1
        try:
            while not outcome.done():
                if self._closed:
                    raise ModelError(STOPPED)
                if (seconds := max(started, self._last_answer) + self._timeout - monotonic()) <= 0:
                    raise CallFailed(Fault.SILENCE, f"no answer for {self._timeout:g} s")
                self._changed.wait(seconds)
            answer = outcome.result()
            self._last_answer = monotonic()
            self._known_to_work_at[model] = max(self._known_to_work_at[model], started)
            return answer
        finally:
            self._under_way -= 1
            self._changed.notify_all()

    def _send(self, model: str, prompt: Prompt, outcome: Future[Answer]) -> None:
        try:
            outcome.set_result(self.transport.send(model, prompt))
        except Exception as error:  # noqa: BLE001 (the waiting thread raises it)
            outcome.set_exception(error)
        with self._changed:
            self._changed.notify_all()

    def _delay(self, model: str, failures: list[float], failure: BaseException) -> float | None:
        """Add to the times of a call's failures. Raises if it is to have no more tries."""
        if not isinstance(failure, CallFailed):
            return None
        failures.append(now := monotonic())
        delay, limited = failure.retry_after or 0, failure.fault is Fault.RATE
        if delay > LONGEST_WAIT_SECONDS:
            raise self._give_up(model, failure, failures[0])
        if limited:
            self._paused_until[model] = max(self._paused_until[model], now + delay)
        waited_enough = delay and now + delay - failures[0] > LONGEST_WAIT_SECONDS
        if waited_enough or len(failures) >= ATTEMPTS.get(failure.fault, 1):
            if not (limited and self._serves_others(model, since=failures[0])):
                raise self._give_up(model, failure, failures[0])
            del failures[:-1]
        return now + delay - monotonic()

    def _give_up(self, model: str, failure: CallFailed, first_failure: float) -> P2PError:
        fault, server, detail = failure.fault, self.transport.server, str(failure)
        if len(server.api_key) >= SHORTEST_SECRET:
            detail = detail.replace(server.api_key, "***")
        detail = " ".join(detail.split())[:DETAIL_LIMIT].rstrip(".")
        name = f"{server.provider}/{model}"
        if fault is Fault.LENGTH:
            return TooLong(f"The request is too long for {name} ({detail}). {fault.value}")
        if fault is Fault.CONTENT:
            return UnusableReply(f"The request to {name} was blocked ({detail}).")
        alone = f"{name} answered other requests, but not this one ({detail})."
        if fault is Fault.REQUEST and self._serves_others(model, since=0):
            return UnusableReply(alone)
        if fault in (Fault.SERVER, Fault.SILENCE) and self._serves_others(model, first_failure):
            return ModelError(f"{alone} Run again to retry it.")
        refused = fault in (Fault.MODEL, Fault.QUOTA, Fault.RATE, Fault.REQUEST)
        problem = f"Could not use {name}{server.at} ({detail}). {fault.value}"
        self._changed.notify_all()
        return self._gone.setdefault(model, (ModelRefused if refused else ModelError)(problem))

    def _serves_others(self, model: str, since: float) -> bool:
        """Whether a call made after `since` is answered. Waits for those that are under way."""
        earliest = monotonic() + FIRST_BACKOFF_SECONDS  # other threads may be about to call
        while self._known_to_work_at[model] <= since:
            if self._closed:
                raise ModelError(STOPPED)
            if model in self._gone or (not self._under_way and monotonic() >= earliest):
                return False
            self._changed.wait(FIRST_BACKOFF_SECONDS)
        return True
