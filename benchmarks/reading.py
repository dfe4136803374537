"""The whole command against a scan with Phoenix's own client, for 200 failures in a large project.

python -m benchmarks.reading [--spans 20000] [--growth 10]

The scan only finds the labelled spans. The command also reads their conversations, and proves
and writes their tests.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.generation import failure
from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.phoenix.connection import Connection
from scripts.environments import environment
from scripts.phoenix_server import phoenix_server

Row = dict[str, Any]

PROJECT = "large"
FAILURES = 200
ROUNDS = 3
SPANS_PER_TRACE = 4
ONE_GRADED_IN = 10
GOOD_TRACE = FAILURES  # the trace that is copied to fill the project
PASSAGE = "Orders are packed on working days and handed to the carrier by the evening. " * 12

OFFICIAL_SCAN = """
import sys
from phoenix.client import Client

spans_api = Client(base_url=sys.argv[1]).spans
spans = spans_api.get_spans(project_identifier=sys.argv[2], limit=10**9, timeout=600)
labels = spans_api.get_span_annotations(spans=spans, project_identifier=sys.argv[2], timeout=600)
found = {s["context"]["span_id"] for s in spans if "phoenix2pytest.failure_mode" in s["attributes"]}
print(len(found | {a["span_id"] for a in labels if a["name"] == "failure_mode"}))
"""


class Run(NamedTuple):
    found: int
    seconds: float
    requests: int
    megabytes: float


def trace_spans(number: int, row: Row) -> list[Row]:
    question, reply = row["user_prompt"], row["llm_output"]
    messages = [{"role": "system", "content": PASSAGE}, {"role": "user", "content": question}]
    call = {"input.value": json.dumps({"model": "m", "messages": messages})}
    for side, listed in (
        ("input", messages),
        ("output", [{"role": "assistant", "content": reply}]),
    ):
        for index, message in enumerate(listed):
            call |= {f"llm.{side}_messages.{index}.message.{k}": v for k, v in message.items()}
    steps = {
        "CHAIN": {"input.value": question, "output.value": reply},
        "RETRIEVER": {"input.value": question, "retrieval.documents.0.document.content": PASSAGE},
        "PROMPT": {"input.value": question, "output.value": PASSAGE},
        "LLM": call,
    }
    start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
    ids = [f"{number + 1:015x}{step}" for step in range(SPANS_PER_TRACE)]
    return [
        {
            "name": kind.lower(),
            "span_kind": kind,
            "context": {"trace_id": f"{number + 1:032x}", "span_id": ids[step]},
            "parent_id": ids[0] if step else None,
            "start_time": (start + timedelta(seconds=step)).isoformat(),
            "end_time": (start + timedelta(seconds=SPANS_PER_TRACE)).isoformat(),
            "status_code": "OK",
            "attributes": attributes,
        }
        for step, (kind, attributes) in enumerate(steps.items())
    ]


def store_labelled_traces(client: PhoenixClient) -> None:
    """Of ten failures, three are attributes, five span annotations and two trace annotations."""
    spans: list[Row] = []
    annotations: dict[str, list[Row]] = {"span": [], "trace": []}
    for number in range(FAILURES + 1):
        row = failure(number)
        spans += trace_spans(number, row)
        span = spans[-1 if number % 2 else -SPANS_PER_TRACE]
        result = {"label": row["failure_mode"], "explanation": row["ideal_behavior"]}
        label = {"name": "failure_mode", "annotator_kind": "HUMAN", "result": result}
        if number == GOOD_TRACE:
            label = {
                "name": "hallucination",
                "annotator_kind": "LLM",
                "result": {"label": "grounded"},
            }
        elif number % 10 < 3:
            fields = ("failure_mode", "ideal_behavior")
            span["attributes"] |= {f"phoenix2pytest.{field}": row[field] for field in fields}
            continue
        level = "span" if number % 10 < 8 else "trace"
        annotations[level].append(label | {f"{level}_id": span["context"][f"{level}_id"]})
    path = f"/v1/projects/{PROJECT}/spans"
    client.post("/v1/projects", {"name": PROJECT})
    client.post(path, {"data": spans})
    while sum(map(len, client.pages(path, {"limit": 1000}))) < len(spans):
        time.sleep(1)
    for level, rows in annotations.items():
        client.post(f"/v1/{level}_annotations", {"data": rows}, {"sync": "true"})


def fill(database: Path, spans: int) -> None:
    """Copy the good trace until the project has this many spans. The API would take an hour."""
    with closing(sqlite3.connect(database, timeout=60)) as db, db:

        def copy(table: str, where: str, **changed: str) -> None:
            columns = [row[1] for row in db.execute(f"pragma table_info({table})")]
            values = [changed.get(name, "null" if name == "id" else name) for name in columns]
            db.execute(
                f"insert into {table} select {', '.join(values)} from copies, {table} where {where}"
            )

        [(last,)] = db.execute("select max(id) from traces")
        [(good,)] = db.execute(
            "select id from traces where trace_id = ?", [f"{GOOD_TRACE + 1:032x}"]
        )
        db.execute("create temp table copies (n integer)")
        numbers = range(last + 1, spans // SPANS_PER_TRACE + 1)
        db.executemany("insert into copies values (?)", ([number] for number in numbers))
        copy("traces", f"id = {good}", id="n", trace_id="printf('f%031x', n)")
        copy(
            "spans",
            f"trace_rowid = {good}",
            trace_rowid="n",
            span_id="printf('f%014x', n) || substr(span_id, 16)",
            parent_id="iif(parent_id is null, null, printf('f%014x0', n))",
        )
        copy(
            "span_annotations",
            f"n % {ONE_GRADED_IN} = 0 and id = "
            "(select min(id) from span_annotations where label = 'grounded')",
            span_rowid="(select max(id) from spans where trace_rowid = n)",
        )


def measure(command: list[str], folder: Path, count_found: Callable[[str], int]) -> Run:
    def served() -> int:
        return (folder / "server.log").read_text().count(" HTTP/1.1")

    before, started = served(), time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status:
        raise SystemExit(f"{command[0]} failed:\n{output}")
    megabytes = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
    return Run(count_found(output), seconds, served() - before, megabytes)


def run_command(url: str, folder: Path, name: str) -> Run:
    options = ["--project", PROJECT, "--endpoint", url, "--engine", "rules"]
    files = ["--out", name, "--report", "report.json"]
    return measure(
        [sys.executable, "-m", "phoenix2pytest", *options, *files],
        folder,
        lambda _: len(json.loads((folder / "report.json").read_text())["cases"]),
    )


def median(runs: Sequence[Run]) -> Run:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spans", type=int, default=20_000)
    parser.add_argument("--growth", type=int, default=10)
    options = parser.parse_args()
    python = environment("phoenix-client", "arize-phoenix-client==3.5.0") / "python"

    def show(name: str, spans: int, run: Run) -> None:
        found, seconds, requests, mb = run
        print(f"{name:22}{spans:9,}{found:7}{seconds:9.2f}{requests:10}{mb:7.0f}", flush=True)

    with tempfile.TemporaryDirectory() as name, phoenix_server(folder := Path(name)) as url:
        with PhoenixClient(Connection(url)) as client:
            store_labelled_traces(client)
        fill(folder / "phoenix.db", options.spans)
        print(f"{'':22}{'spans':>9}{'found':>7}{'seconds':>9}{'requests':>10}{'MB':>7}")
        official = [str(python), "-c", OFFICIAL_SCAN, url, PROJECT]
        rounds = [
            (measure(official, folder, int), run_command(url, folder, f"small{number}"))
            for number in range(ROUNDS)
        ]
        scan, ours = (median(runs) for runs in zip(*rounds, strict=True))
        show("arize-phoenix-client", options.spans, scan)
        show("phoenix2pytest", options.spans, ours)
        fill(folder / "phoenix.db", options.spans * options.growth)
        large = median([run_command(url, folder, f"large{number}") for number in range(ROUNDS)])
        show("phoenix2pytest", options.spans * options.growth, large)
    print(f"\nThe command is {scan.seconds / ours.seconds:.1f}x as fast as the scan.")


if __name__ == "__main__":
    main()
