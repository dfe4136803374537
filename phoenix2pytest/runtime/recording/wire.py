"""Records in the shapes that Phoenix's API takes."""

import json
from datetime import datetime
from typing import Any

from phoenix2pytest.runtime.recording.records import (
    Evaluation,
    ExperimentPlan,
    ExperimentRun,
    RunError,
    SpanIds,
)

Body = dict[str, Any]


def experiment_body(plan: ExperimentPlan) -> Body:
    commit = str(plan.experiment_metadata.get("git_sha", ""))[:7]
    return {
        "name": plan.experiment_name or f"{commit or 'pytest'} {plan.started:%b %d %H:%M:%S} UTC",
        "description": plan.experiment_description,
        "metadata": plan.experiment_metadata,
        "repetitions": plan.repetitions,
    }


def run_body(run: ExperimentRun) -> Body:
    return _times(run.start, run.end) | {
        "output": run.output,
        "error": run.failure.summary if run.failure else None,
        "trace_id": run.span.trace_id if run.span else None,
    }


def evaluation_body(evaluation: Evaluation) -> Body:
    result = evaluation.result
    return _times(evaluation.start, evaluation.end) | {
        "name": result.name,
        "annotator_kind": result.kind,
        "result": None if result.error else _result(evaluation),
        "error": result.error,
        "metadata": result.metadata,
        "trace_id": evaluation.span.trace_id,
    }


def task_span(run: ExperimentRun, ids: SpanIds) -> Body:
    span = _span(ids, run.start, run.end, run.input, run.output, run.failure)
    return span | {"name": f"Test: {run.test}", "span_kind": "CHAIN"}


def evaluator_span(evaluation: Evaluation) -> Body:
    error = evaluation.result.error
    failure = (
        RunError(type=error.partition("(")[0], message=error, summary=error) if error else None
    )
    output = None if error else _result(evaluation)
    span = _span(
        evaluation.span, evaluation.start, evaluation.end, evaluation.input, output, failure
    )
    return span | {"name": f"Evaluation: {evaluation.result.name}", "span_kind": "EVALUATOR"}


def _span(
    ids: SpanIds, start: datetime, end: datetime, given: Any, output: Any, failure: RunError | None
) -> Body:
    span = _times(start, end) | {
        "context": ids.model_dump(),
        "attributes": _value("input", given) | _value("output", output),
        "status_code": "ERROR" if failure else "OK",
    }
    if failure:
        details = {"exception.type": failure.type, "exception.message": failure.message}
        event = {"name": "exception", "timestamp": end.isoformat(), "attributes": details}
        span |= {"status_message": failure.message, "events": [event]}
    return span


def _value(side: str, value: Any) -> Body:
    if value is None:
        return {}
    if isinstance(value, str):
        return {f"{side}.value": value}
    text = json.dumps(value, ensure_ascii=False)
    return {f"{side}.value": text, f"{side}.mime_type": "application/json"}


def _result(evaluation: Evaluation) -> Body:
    return evaluation.result.model_dump(include={"score", "label", "explanation"})


def _times(start: datetime, end: datetime) -> Body:
    return {"start_time": start.isoformat(), "end_time": end.isoformat()}
