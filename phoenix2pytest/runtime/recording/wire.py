"""Records in the shapes that Phoenix's API takes."""

import json
from datetime import datetime
from typing import Any

from phoenix2pytest.runtime.recording.records import Evaluation, ExperimentPlan, ExperimentRun, Json


def experiment_body(plan: ExperimentPlan) -> Json:
    commit = str(plan["experiment_metadata"].get("git_sha", ""))[:7] or "pytest"
    started = datetime.fromisoformat(plan["started"])
    return {
        "name": plan.get("experiment_name") or f"{commit} {started:%b %d %H:%M:%S} UTC",
        "description": plan["experiment_description"],
        "metadata": plan["experiment_metadata"],
        "repetitions": plan["repetitions"],
    }


def run_body(run: ExperimentRun) -> Json:
    return _times_and_trace(run) | {
        "repetition_number": run["repetition"],
        "output": run["output"],
        "error": run["failure"] and run["failure"]["summary"],
    }


def evaluation_body(evaluation: Evaluation, run_id: str) -> Json:
    score = evaluation["result"]
    return _times_and_trace(evaluation) | {
        "experiment_run_id": run_id,
        "name": score["name"],
        "annotator_kind": score["kind"],
        "result": _result(evaluation),
        "error": score["error"],
        "metadata": score["metadata"],
    }


def task_span(run: ExperimentRun) -> Json:
    error = (failure["type"], failure["message"]) if (failure := run["failure"]) else None
    return _span(run, run["output"], error) | {"name": f"Test: {run['test']}", "span_kind": "CHAIN"}


def evaluator_span(evaluation: Evaluation) -> Json:
    name, error = evaluation["result"]["name"], evaluation["result"]["error"]
    span = _span(evaluation, _result(evaluation), (error.split("(")[0], error) if error else None)
    return span | {"name": f"Evaluation: {name}", "span_kind": "EVALUATOR"}


def _span(record: ExperimentRun | Evaluation, output: Any, error: tuple[str, str] | None) -> Json:
    span: Json = {
        "context": record["span"],
        "start_time": record["start"],
        "end_time": record["end"],
        "attributes": _value("input", record["input"]) | _value("output", output),
        "status_code": "ERROR" if error else "OK",
    }
    if error:
        details = {"exception.type": error[0], "exception.message": error[1]}
        event = {"name": "exception", "timestamp": record["end"], "attributes": details}
        span |= {"status_message": error[1], "events": [event]}
    return span


def _value(side: str, value: Any) -> Json:
    if value is None or isinstance(value, str):
        return {} if value is None else {f"{side}.value": value}
    text = json.dumps(value, ensure_ascii=False)
    return {f"{side}.value": text, f"{side}.mime_type": "application/json"}


def _result(evaluation: Evaluation) -> Json | None:
    score: Json = dict(evaluation["result"])
    return None if score["error"] else {k: score[k] for k in ("score", "label", "explanation")}


def _times_and_trace(record: ExperimentRun | Evaluation) -> Json:
    trace_id = record["span"] and record["span"]["trace_id"]
    return {"start_time": record["start"], "end_time": record["end"], "trace_id": trace_id}
