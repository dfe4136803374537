#!/usr/bin/env python3
"""Send the demo's labelled failures to Phoenix as OpenInference spans.

Traces that the project already has are left alone, so it is safe to run again.
"""

import argparse
import hashlib
import json
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic import ValidationError
from pydantic_core import from_json

from phoenix2pytest.cli.terminal import complain, say
from phoenix2pytest.demo.dataset import DATASET, PROJECT, trace_of
from phoenix2pytest.episode import calls_as_text
from phoenix2pytest.errors import InputError, ModelError, P2PError, PhoenixError, UsageError
from phoenix2pytest.llm.chat import Json, Prompt, UnusableReply
from phoenix2pytest.llm.gemini import FAST_MODEL
from phoenix2pytest.llm.model import Model, Models
from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.phoenix.connection import Connection
from phoenix2pytest.runtime.targets.target import context_values
from phoenix2pytest.schema import FAILURE_MODE_VALUES, TraceScenario
from phoenix2pytest.settings import load_environment

VALID_FAILURE_MODES = frozenset(FAILURE_MODE_VALUES)
SOURCES = ("synthetic", "real", "real-harvested")
FIELDS_NOT_SENT = ("tool_results", "images", "model_messages", "good_outputs")
IDS_PER_REQUEST = 100
CALLS_AT_A_TIME = 4
TIMEOUT_SECONDS = 120


def validate_dataset(dataset: Any) -> list[str]:
    """Every problem in a parsed dataset file. An empty list means that it can be ingested."""
    rows = dataset.get("traces") if isinstance(dataset, dict) else None
    if not rows or not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        return ['expected an object whose "traces" is a list of one or more objects']
    problems = [
        f"trace {number} ({row.get('id')}): {problem}"
        for number, row in enumerate(rows, 1)
        for problem in _problems_of(row)
    ]
    ids = Counter(str(row["id"]) for row in rows if row.get("id"))
    featured = Counter(str(row.get("failure_mode")) for row in rows if row.get("demo_featured"))
    problems += [f"duplicate id {name}" for name, count in ids.items() if count > 1]
    problems += [f"{n} traces of {mode} are demo_featured" for mode, n in featured.items() if n > 1]
    return problems


def _problems_of(row: Json) -> Iterator[str]:
    if not isinstance(row.get("id"), str) or not row["id"].strip():
        yield "id must be text that is not blank"
    if row.get("source") not in SOURCES:
        yield f"source must be one of {', '.join(SOURCES)}"
    if row.get("source") == "real" and row.get("llm_output"):
        yield "a real trace gets its llm_output at ingestion, and must not hold one"
    if row.get("source") == "real-harvested" and not row.get("origin"):
        yield "a real-harvested trace needs its origin"
    yield from (f"{name} cannot be ingested" for name in FIELDS_NOT_SENT if row.get(name))
    try:
        _trace(row | {"id": None})
    except ValidationError as error:
        for problem in error.errors():
            given = f", not {problem['input']!r}" if problem["type"] == "literal_error" else ""
            yield f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}{given}"


def _trace(row: Json) -> TraceScenario:
    return trace_of(row | {"llm_output": "(to come)"} if row.get("source") == "real" else row)


def read_rows(path: Path) -> list[Json]:
    try:
        dataset = from_json(path.read_text(encoding="utf-8-sig"), allow_inf_nan=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path} as JSON: {error}") from None
    if problems := validate_dataset(dataset):
        raise InputError("\n  ".join([f"{path} is not a valid dataset:", *problems]))
    rows: list[Json] = dataset["traces"]
    return rows


def _prompt(trace: TraceScenario) -> Prompt:
    question = trace.user_prompt
    if trace.documents:
        question = "\n\n".join(["Context:", *trace.documents, f"Question: {question}"])
    messages = context_values(trace.model_copy(update={"user_prompt": question}))["messages"]
    return Prompt(messages, trace.tools, trace.response_format)


def _answered(row: Json, model: Model) -> Json | P2PError:
    try:
        answer = model.ask(_prompt(_trace(row)))
    except (ModelError, UnusableReply) as error:
        return error
    if not (answer.text.strip() or answer.tool_calls):
        return UnusableReply(f"The reply of {model.id} was empty.")
    return row | {
        "llm_output": answer.text.strip() or calls_as_text(answer.tool_calls),
        "tool_calls": answer.tool_calls,
        "model": answer.version or model.id,
        "tokens_total": answer.input_tokens + answer.output_tokens,
    }


def _flat(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """OpenInference spells nested data as dotted keys."""
    if isinstance(value, dict | list):
        for name, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flat(part, f"{key}.{name}".lstrip("."))
    elif value is not None:
        yield key, value


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def _spans(row: Json, first_trace_id: str) -> Iterator[Json]:
    """A trace for each of the row's replies. Its root span carries the label."""
    trace, now = trace_of(row), datetime.now(UTC).isoformat()
    demanded = {"response_format": trace.response_format} if trace.response_format else {}
    label = trace.model_dump(include={"failure_mode", "ideal_behavior", "dataset_id"})
    label |= {"source": row["source"], "origin": row.get("origin")}
    for number, reply in enumerate(trace.bad_replies):
        calls = [{"name": c.name, "arguments": json.dumps(c.arguments)} for c in reply.tool_calls]
        said = {
            "role": "assistant",
            "content": str(reply) or None,
            "tool_calls": [{"tool_call.function": call} for call in calls],
        }
        llm = {
            "model_name": trace.model,
            "token_count.total": trace.tokens_total or None,
            "invocation_parameters": json.dumps(trace.invocation_parameters | demanded),
            "tools": [{"tool.json_schema": json.dumps(tool)} for tool in trace.tools],
            "input_messages": [{"message": message} for message in _prompt(trace).messages],
            "output_messages": [{"message": said}],
        }
        asked = {"input.value": trace.user_prompt}
        root = asked | {"output.value": said["content"], "phoenix2pytest": label}
        found = [{"document.content": document} for document in trace.documents]
        steps: list[tuple[str, str, Json]] = [("chat", "LLM", root | {"llm": llm})]
        if found:
            retrieval = ("retrieve", "RETRIEVER", asked | {"retrieval.documents": found})
            steps = [("answer", "CHAIN", root), retrieval, ("chat", "LLM", {"llm": llm})]

        trace_id = _digest(first_trace_id, number) if number else first_trace_id
        span_ids = [_digest(trace_id, name)[:16] for name, _, _ in steps]
        for span_id, (name, kind, attributes) in zip(span_ids, steps, strict=True):
            yield {
                "name": name,
                "span_kind": kind,
                "context": {"trace_id": trace_id, "span_id": span_id},
                "parent_id": None if span_id == span_ids[0] else span_ids[0],
                "start_time": now,
                "end_time": now,
                "status_code": "OK",
                "attributes": dict(_flat(attributes)),
            }


class Project:
    def __init__(self, client: PhoenixClient, name: str) -> None:
        self._client = client
        self._path = f"/v1/projects/{quote(name, safe='')}/spans"

    def stored(self, trace_ids: Sequence[str]) -> list[Json]:
        """The `context` of each span that Phoenix can serve of these traces."""
        contexts = []
        try:
            for start in range(0, len(trace_ids), IDS_PER_REQUEST):
                query = {"trace_id": trace_ids[start : start + IDS_PER_REQUEST], "limit": 1000}
                for page in self._client.pages(self._path, query):
                    contexts += [span["context"] for span in page]
        except PhoenixError as error:
            if error.status != 404:  # the first span creates the project
                raise
        return contexts

    def add(self, spans: Sequence[Json]) -> None:
        """Phoenix only queues what it is sent, so wait until it serves every span."""
        waiting = [span["context"] for span in spans]
        if waiting:
            self._client.post(self._path, {"data": spans})
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while waiting:
            if time.monotonic() > deadline:
                raise PhoenixError(f"Phoenix has yet to store {len(waiting)} spans. Run again.")
            time.sleep(0.2)
            stored = self.stored([context["trace_id"] for context in waiting])
            waiting = [context for context in waiting if context not in stored]


def ingest(rows: Sequence[Json], client: PhoenixClient, name: str, model_id: str) -> int:
    """Send what the project lacks, and return the exit status."""
    project = Project(client, name)
    # Ids are unique across a server's projects, so the project's name goes into them.
    by_trace_id = {_digest(name, row): row for row in rows}
    present = {context["trace_id"] for context in project.stored(list(by_trace_id))}
    new = {key: row for key, row in by_trace_id.items() if key not in present}
    ready = {key: row for key, row in new.items() if row["source"] != "real"}
    failed: dict[str, list[str]] = {}
    if live := {key: row for key, row in new.items() if key not in ready}:
        try:
            model = Models(TIMEOUT_SECONDS).open(f"gemini/{model_id}")
        except UsageError as error:
            raise ModelError(f"{error} Or pass --skip-real, which needs no model.") from None
        say(f"Asking {model_id} for {len(live)} replies. It may get some of them right.")
        with ThreadPoolExecutor(CALLS_AT_A_TIME) as pool, model:
            outcomes = pool.map(lambda row: _answered(row, model), live.values())
            for key, outcome in zip(live, outcomes, strict=True):
                if isinstance(outcome, P2PError):
                    failed.setdefault(str(outcome), []).append(live[key]["id"])
                else:
                    ready[key] = outcome
    project.add([span for key, row in ready.items() for span in _spans(row, key)])
    say(
        f"{name} at {client.connection.base_url}: {len(ready)} added, "
        f"{len(rows) - len(new)} already there."
    )
    for reason, ids in failed.items():
        complain(f"Left out {', '.join(ids)}. {reason}")
    return 1 if failed else 0


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--project", default=PROJECT, help="default: %(default)s")
    add("--limit", type=int, metavar="N", help="only the first N traces")
    add("--skip-real", action="store_true", help="leave out the traces that need Gemini")
    add("--dry-run", action="store_true", help="only validate the dataset")
    add("--dataset", type=Path, default=DATASET, metavar="PATH", help="another file of its shape")
    add("--endpoint", metavar="URL", help="Phoenix's address")
    add("--model", default=FAST_MODEL, metavar="ID", help="the Gemini model (%(default)s)")
    options = parser.parse_args(arguments)
    if options.limit is not None and options.limit < 1:
        parser.error(f"--limit must be at least 1, not {options.limit}")
    if not options.project.strip(" .") or "/" in options.project:
        parser.error("--project needs a name, with no slash in it: Phoenix takes it in a URL")
    try:
        every_row = read_rows(options.dataset)
        rows = [row for row in every_row if not (options.skip_real and row["source"] == "real")]
        rows = rows[: options.limit]
        if options.dry_run:
            say(f"All {len(every_row)} traces are valid. A real run would take {len(rows)}.")
            return 0
        load_environment()
        with PhoenixClient(Connection.from_environment(options.endpoint)) as client:
            return ingest(rows, client, options.project, options.model)
    except P2PError as error:
        complain(str(error))
        return 2 if isinstance(error, UsageError) else 1


if __name__ == "__main__":
    sys.exit(main())
