"""Record outputs and scores from a test marked `@pytest.mark.phoenix`."""

from collections.abc import Mapping
from typing import Any

from phoenix2pytest.runtime.recording import live
from phoenix2pytest.runtime.recording.live import NotInMarkedTest
from phoenix2pytest.runtime.recording.scores import readable_by_key, score_from

__all__ = ["NotInMarkedTest", "evaluate", "log_evaluation", "log_output"]


def log_output(value: Any) -> None:
    """Make `value` the output of this run. The last call wins."""
    live.log_output(value)


def log_evaluation(
    name: str,
    score: float | None = None,
    label: str | None = None,
    explanation: str | None = None,
    annotator_kind: str = "CODE",
    metadata: Mapping[str, Any] | None = None,
) -> None:
    """Attach a score, a label or an explanation to this run. For each name, the last call wins."""
    fields = {"score": score, "label": label, "explanation": explanation, "metadata": metadata}
    if official := live.official_functions():
        official.log_evaluation(name=name, annotator_kind=annotator_kind, **fields)
        return
    run = live.current_run("log_evaluation")
    if result := score_from(fields | {"name": name, "kind": annotator_kind}, "evaluation"):
        run.log_score(result)


def evaluate(evaluator: Any, /, **fields: Any) -> Any:
    """Run an evaluator on `fields` now, record its scores and return its result.

    An exception is recorded and raised again.
    """
    if official := live.official_functions():
        return readable_by_key(official.evaluate(evaluator, **fields))
    return readable_by_key(live.current_run("evaluate").evaluate(evaluator, fields))
