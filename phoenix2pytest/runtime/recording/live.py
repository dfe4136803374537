"""The test that is running now, and what it has logged so far."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from types import ModuleType
from typing import Any

import pytest

from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.privacy import privacy_of
from phoenix2pytest.runtime.recording import evaluators
from phoenix2pytest.runtime.recording.records import (
    EVALUATORS_PROJECT,
    VERDICT,
    Evaluation,
    Score,
    SpanIds,
)
from phoenix2pytest.runtime.recording.scores import scores_in
from phoenix2pytest.runtime.recording.tracing import current_span
from phoenix2pytest.runtime.recording.values import describe, to_json

EVALUATOR_ERRORS = (Exception, SystemExit, pytest.fail.Exception, pytest.skip.Exception)

OFFICIAL_MODULE = "phoenix.client.pytest"
REPLIES = pytest.StashKey[list[Any]]()


class NotInMarkedTest(RuntimeError):
    """A recording function was called while no test with the `phoenix` marker was running."""


class LiveRun:
    def __init__(self, *, traced: bool) -> None:
        self.span = SpanIds()
        self.output: Any = None
        self.stored_output: Any = None
        self.evaluations: dict[str, Evaluation] = {}
        self._traced = traced
        self._evaluators: dict[str, Any] = {}

    def log_output(self, value: Any) -> None:
        self.output, self.stored_output = value, to_json(value)

    def log_score(self, score: Score) -> None:
        now = datetime.now(UTC)
        self._keep(Evaluation(result=score, start=now, end=now))

    def evaluate(self, evaluator: Any, fields: evaluators.Fields) -> Any:
        return self._evaluate(evaluator, fields, evaluators.call_inline)[0]

    def evaluate_from_marker(self, evaluator: Any, fields: evaluators.Fields) -> None:
        with suppress(*EVALUATOR_ERRORS):
            result, scores = self._evaluate(evaluator, fields, evaluators.call_from_marker)
            if not scores:
                error = f"The evaluator returned {describe(result)}, which is not a score."
                self.log_score(Score(name=self._name(evaluator), error=error))

    def _evaluate(
        self, evaluator: Any, fields: evaluators.Fields, call: Callable[..., Any]
    ) -> tuple[Any, list[Score]]:
        name, kind = self._name(evaluator), evaluators.kind_of(evaluator)
        given, span, start = to_json(fields, open_objects=False), SpanIds(), datetime.now(UTC)
        scores: list[Score] = []
        try:
            with current_span(span, lambda: EVALUATORS_PROJECT) if self._traced else nullcontext():
                result = call(evaluator, fields)
            scores = scores_in(result, name, kind)
        except EVALUATOR_ERRORS as error:
            scores = [Score(name=name, kind=kind, error=describe(error))]
            raise
        finally:
            end = datetime.now(UTC)
            for score in scores:
                self._keep(Evaluation(result=score, input=given, start=start, end=end, span=span))
                span = SpanIds()
        return result, scores

    def _name(self, evaluator: Any) -> str:
        """Its name, numbered if another evaluator has it, as two lambdas would."""
        name = base = evaluators.name_of(evaluator)
        number = 1
        while (
            not hasattr(evaluator, "name")
            and self._evaluators.setdefault(name, evaluator) != evaluator
        ):
            number += 1
            name = f"{base}-{number}"
        return name

    def _keep(self, evaluation: Evaluation) -> None:
        if evaluation.result.name == VERDICT:
            evaluation.result.name = f"{VERDICT} (logged)"
        self.evaluations[evaluation.result.name] = evaluation


# Not a context variable, which a test's worker threads would not see.
_running: list[LiveRun] = []
_AHEAD: ContextVar[LiveRun | None] = ContextVar("phoenix2pytest_run", default=None)


@contextmanager
def running(run: LiveRun) -> Iterator[None]:
    """Direct the recording functions to `run`."""
    _running.append(run)
    try:
        yield
    finally:
        _running.remove(run)


@contextmanager
def running_here(run: LiveRun) -> Iterator[None]:
    """Likewise for this context alone, whichever test pytest is at."""
    token = _AHEAD.set(run)
    try:
        yield
    finally:
        _AHEAD.reset(token)


def official_functions() -> ModuleType | None:
    """Where to forward a call: the official plugin's functions, if it is the one at work."""
    if _running or _AHEAD.get() or f"{OFFICIAL_MODULE}.plugin" not in sys.modules:
        return None
    return sys.modules[OFFICIAL_MODULE]


def current_run(function: str) -> LiveRun:
    if run := _AHEAD.get():
        return run
    if not _running:
        raise NotInMarkedTest(f"{function}() only works in a test marked @pytest.mark.phoenix.")
    return _running[-1]


def log_output(value: Any) -> None:
    if official := official_functions():
        official.log_output(value)
    else:
        current_run("log_output").log_output(value)


def log_reply(item: pytest.Item, reply: Reply) -> None:
    """The output is the reply, or the list of them if the test asks more than once."""
    if official_functions():  # our own recorder redacts a run once its evaluators have seen it
        reply = privacy_of(item).reply(reply)
    calls = [call.request for call in reply.tool_calls]
    replies = item.stash.setdefault(REPLIES, [])
    replies.append({"text": str(reply), "tool_calls": calls} if calls else str(reply))
    with suppress(RuntimeError):  # the official plugin refuses calls from fixtures and threads
        log_output(replies[0] if len(replies) == 1 else list(replies))
