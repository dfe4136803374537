"""Record outputs and scores from a test marked `@pytest.mark.phoenix`."""

from collections.abc import Mapping
from typing import Any

from phoenix2pytest.runtime.recording.live import NotInMarkedTest, current
from phoenix2pytest.runtime.recording.scores import readable_by_key

__all__ = ["NotInMarkedTest", "evaluate", "log_evaluation", "log_output"]


def log_output(value: Any) -> None:
    """Make `value` the output of this run. The last call wins."""
    current("log_output").log_output(value)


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
    current("log_evaluation").log_evaluation(name=name, annotator_kind=annotator_kind, **fields)


def evaluate(evaluator: Any, /, **fields: Any) -> Any:
    """Run an evaluator on `fields` now, record its scores and return its result.

    An exception is recorded and raised again.
    """
    return readable_by_key(current("evaluate").evaluate(evaluator, **fields))
