"""What is recorded. Unsent results are stored in this form, so fields may only be added."""

import os
from datetime import datetime
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, Field

from phoenix2pytest.runtime.recording.values import storable_text

Kind = Literal["CODE", "LLM", "HUMAN"]
KINDS: tuple[Kind, ...] = get_args(Kind)
EVALUATORS_PROJECT = "evaluators"
VERDICT = "pass"

Text = Annotated[str, BeforeValidator(storable_text)]


class SpanIds(BaseModel):
    # Not from `random`, which tests seed.
    trace_id: str = Field(default_factory=lambda: os.urandom(16).hex())
    span_id: str = Field(default_factory=lambda: os.urandom(8).hex())


class DatasetExample(BaseModel):
    id: Text
    input: dict[str, Any]
    output: dict[str, Any]
    """What Phoenix shows as the reference."""
    metadata: dict[str, Any]
    span_id: str | None = None
    """The span in which the failure was first seen."""


class ExperimentPlan(BaseModel):
    """The dataset and the experiment that one pytest run needs for a group of tests."""

    id: str
    started: datetime
    dataset: Text
    dataset_description: Text | None = None
    experiment_name: Text | None = None
    """None in what an earlier release left unsent."""
    experiment_description: Text | None = None
    experiment_metadata: dict[str, Any] = Field(default_factory=dict)
    repetitions: int = 1
    examples: list[DatasetExample]


class Score(BaseModel):
    name: Text
    score: float | None = None
    label: Text | None = None
    explanation: Text | None = None
    error: Text | None = None
    kind: Kind = "CODE"
    metadata: dict[str, Any] = Field(default_factory=dict)


class Evaluation(BaseModel):
    result: Score
    input: Any = None
    start: datetime
    end: datetime
    span: SpanIds = Field(default_factory=SpanIds)


class RunError(BaseModel):
    type: Text
    message: Text
    summary: Text


class ExperimentRun(BaseModel):
    plan_id: str
    example_id: Text
    repetition: int
    test: Text
    input: dict[str, Any]
    output: Any
    failure: RunError | None = None
    start: datetime
    end: datetime
    span: SpanIds | None = None
    """None if the test's body never ran."""
    evaluations: list[Evaluation]


class Notice(BaseModel):
    """One line from pytest to the sender."""

    plan: ExperimentPlan | None = None
    collected_files: list[Text] | None = None
    """Comes with a plan when the whole suite was collected, and allows pruning."""
    run: ExperimentRun | None = None


class Destination(BaseModel):
    """Where a plan's traces go. Without a project, the server could not be asked."""

    base_url: str = ""
    project: str | None = None


class Receipt(BaseModel):
    """What became of one plan's runs. Only what the server acknowledged counts as stored."""

    dataset: str
    runs: int = 0
    stored_runs: int = 0
    scores: int = 0
    stored_scores: int = 0
    evaluator_errors: int = 0
    url: str | None = None
    problem: str | None = None

    def counts(self) -> str:
        runs = self._count(self.stored_runs, self.runs, "run")
        scores = self._count(self.stored_scores, self.scores, "score")
        errors = f" ({self.evaluator_errors} errored)" if self.evaluator_errors else ""
        link = f": {self.url}" if self.url else "."
        return f"Phoenix: recorded {runs} and {scores}{errors} in {self.dataset}{link}"

    def line(self) -> str:
        return f"{self.counts()}\n{self.problem}" if self.problem else self.counts()

    def _count(self, stored: int, total: int, noun: str) -> str:
        number = f"{stored} of {total}" if self.problem else str(stored)
        return f"{number} {noun}{'' if total == 1 else 's'}"
