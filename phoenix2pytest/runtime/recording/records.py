"""What is recorded. Unsent results are stored in this form, so keys may only be added.

These are plain JSON and not pydantic models, whose import would hold up the first request.
Times are in ISO format.
"""

import os
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic validates no other before Python 3.12

Json = dict[str, Any]
Kind = Literal["CODE", "LLM", "HUMAN"]
EVALUATORS_PROJECT = "evaluators"
VERDICT = "pass"


class SpanIds(TypedDict):
    trace_id: str
    span_id: str


def new_span() -> SpanIds:
    # Not from `random`, which tests seed.
    return SpanIds(trace_id=os.urandom(16).hex(), span_id=os.urandom(8).hex())


class DatasetExample(TypedDict):
    id: str
    input: Json
    output: Json  # what Phoenix shows as the reference
    metadata: Json
    span_id: str | None  # of the span in which the failure was first seen


class ExperimentPlan(TypedDict):
    """The dataset and the experiment that one pytest run needs for a group of tests."""

    id: str
    started: str
    dataset: str
    dataset_description: str | None
    experiment_name: NotRequired[str | None]  # an earlier release wrote none
    experiment_description: str | None
    experiment_metadata: Json
    repetitions: int
    examples: list[DatasetExample]


class Score(TypedDict):
    name: str
    score: float | None
    label: str | None
    explanation: str | None
    error: str | None
    kind: Kind
    metadata: Json


class Evaluation(TypedDict):
    result: Score
    input: Any
    start: str
    end: str
    span: SpanIds


class RunError(TypedDict):
    type: str
    message: str
    summary: str


class ExperimentRun(TypedDict):
    plan_id: str
    example_id: str
    repetition: int
    test: str
    input: Json
    output: Any
    failure: RunError | None
    start: str
    end: str
    span: SpanIds | None  # None if the test's body never ran
    evaluations: list[Evaluation]
