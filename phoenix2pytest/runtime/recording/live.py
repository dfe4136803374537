"""The test that is running now, and what it has logged so far."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import pytest

from phoenix2pytest.runtime.recording import evaluators, records
from phoenix2pytest.runtime.recording.scores import as_kind, new_score, scores_in
from phoenix2pytest.runtime.recording.tracing import Project, current_span
from phoenix2pytest.runtime.recording.values import describe, to_json

EVALUATOR_ERRORS = (Exception, SystemExit, pytest.fail.Exception, pytest.skip.Exception)
OFFICIAL_MODULE = "phoenix.client.pytest"

# Not a context variable, which a test's worker threads would not see.
_running: list["LiveRun"] = []
_AHEAD: ContextVar["LiveRun | None"] = ContextVar("phoenix2pytest_run", default=None)


class NotInMarkedTest(RuntimeError):
    """A recording function was called while no test with the `phoenix` marker was running."""


class LiveRun:
    """It has the three functions of the official plugin. Without a project it makes no spans."""

    def __init__(self, project: Project | None = None) -> None:
        self.project, self.span = project, records.new_span()
        self.output: Any = None
        self.stored_output: Any = None
        self.evaluations: dict[str, records.Evaluation] = {}
        self._evaluators: dict[str, Any] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        """Direct the recording functions here."""
        _running.append(self)
        try:
            yield
        finally:
            _running.remove(self)

    @contextmanager
    def running_ahead(self) -> Iterator[None]:
        """Likewise, and spans too, but for this context alone, whichever test pytest is at."""
        token = _AHEAD.set(self)
        try:
            with current_span(self.span, self.project):
                yield
        finally:
            _AHEAD.reset(token)

    def log_output(self, value: Any) -> None:
        self.output, self.stored_output = value, to_json(value)

    def log_evaluation(self, annotator_kind: str, **fields: Any) -> None:
        for score in scores_in(fields | {"kind": annotator_kind}, "evaluation"):
            self._keep(score, _now(), records.new_span())

    def evaluate(self, evaluator: Any, /, **fields: Any) -> Any:
        return self._evaluate(evaluator, fields, on_marker=False)

    def evaluate_from_marker(self, evaluator: Any, fields: evaluators.Fields) -> None:
        with self.running(), suppress(*EVALUATOR_ERRORS):
            self._evaluate(evaluator, fields, on_marker=True)

    def _evaluate(self, evaluator: Any, fields: evaluators.Fields, on_marker: bool) -> Any:
        # arize-phoenix-evals warns when `source` is read, so that is only a fallback.
        source = getattr(evaluator, "kind", None) or getattr(evaluator, "source", None)
        kind: records.Kind = "LLM" if as_kind(source) == "LLM" else "CODE"
        name, given = self._name(evaluator), to_json(fields, open_objects=False)
        start, span = _now(), records.new_span()
        try:
            with current_span(span, self.project and (lambda: records.EVALUATORS_PROJECT)):
                result = evaluators.call(evaluator, fields, on_marker)
            scores = scores_in(result, name, kind)
        except EVALUATOR_ERRORS as error:
            self._keep(new_score(name, {}, kind, describe(error)), start, span, given)
            raise
        if on_marker and not scores:
            problem = f"The evaluator returned {describe(result)}, which is not a score."
            scores = [new_score(name, {}, kind, problem)]
        for score in scores:
            self._keep(score, start, span, given)
            span = records.new_span()
        return result

    def _name(self, evaluator: Any) -> str:
        """Its name, numbered if another evaluator has it, as two lambdas would."""
        name = base = evaluators.name_of(evaluator)
        number, is_named = 1, hasattr(evaluator, "name")
        while not is_named and self._evaluators.setdefault(name, evaluator) != evaluator:
            number += 1
            name = f"{base}-{number}"
        return name

    def _keep(
        self, score: records.Score, start: str, span: records.SpanIds, given: Any = None
    ) -> None:
        if score["name"] == records.VERDICT:
            score["name"] += " (logged)"
        self.evaluations[score["name"]] = records.Evaluation(
            result=score, input=given, start=start, end=_now(), span=span
        )


def current(function: str) -> Any:
    """Where a recording function's call goes: our run, else the official plugin's module."""
    if run := _AHEAD.get() or next(reversed(_running), None):
        return run
    if f"{OFFICIAL_MODULE}.plugin" in sys.modules:
        return sys.modules[OFFICIAL_MODULE]
    raise NotInMarkedTest(f"{function}() only works in a test marked @pytest.mark.phoenix.")


def _now() -> str:
    return datetime.now(UTC).isoformat()
