"""Results that did not reach Phoenix: keep them on disk, and send them later."""

import json
import os
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from phoenix2pytest.phoenix.connection import Connection
from phoenix2pytest.runtime.recording.delivery import Delivery
from phoenix2pytest.runtime.recording.records import ExperimentPlan, ExperimentRun
from phoenix2pytest.runtime.recording.request_queue import RequestQueue

FOLDER = Path(".phoenix2pytest", "unsent")
UPLOAD_PATIENCE_SECONDS = 20.0
"""Longer than pytest's, so that what a very slow server missed can still reach it."""


class Unsent(TypedDict):
    """Holds neither the server's address nor its key: `upload` takes both from its environment."""

    format_version: Literal[1]
    plan: ExperimentPlan
    runs: list[ExperimentRun]


class Receipt(NamedTuple):
    counts: str
    problem: str | None = None

    def line(self) -> str:
        return "\n".join(filter(None, self))


def keep(root: Path, delivery: Delivery) -> str:
    """Returns what to tell the user."""
    folder, started = root / FOLDER, datetime.fromisoformat(delivery.plan["started"])
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
        _write(folder / f"{started:%Y%m%d-%H%M%S}-{delivery.plan['id']}.json", delivery)
    except OSError as error:
        return f"The rest is lost: cannot write to {folder} ({error.strerror})."
    return f"The rest is kept in {folder}. Send it with: phoenix2pytest upload"


def upload(start: Path, endpoint: str | None = None) -> list[Receipt]:
    """Send what is kept in `start` or above it, oldest first. What fails stays, and is not doubled
    by another try. Nothing is pruned, since the suite may have grown since."""
    start, connection = start.resolve(), Connection.from_environment(endpoint)
    paths = [path for root in (start, *start.parents) for path in (root / FOLDER).glob("*.json")]
    receipts, outage = [], None
    for path in sorted(paths, key=lambda path: path.name):
        if isinstance(unsent := _read(path), str):
            receipts.append(Receipt("", unsent))
            continue
        queue = RequestQueue(lambda: connection, UPLOAD_PATIENCE_SECONDS)
        delivery = Delivery(unsent["plan"], queue, may_exist=True)
        for run in unsent["runs"]:
            delivery.add(run)
        if not outage:  # else this file would only wait as long as the last
            queue.add(delivery.open)
            queue.finish()
            outage = None if queue.was_answered else queue.problem
        if delivery.unsent() is None:
            path.unlink(missing_ok=True)
            receipts.append(Receipt(delivery.counts()))
        else:
            _write(path, delivery)
            problem = f"{outage or queue.problem}\nThe rest is still kept in {path}."
            receipts.append(Receipt(delivery.counts(), problem))
    return receipts


def _write(path: Path, delivery: Delivery) -> None:
    unsent = Unsent(format_version=1, plan=delivery.plan, runs=delivery.unsent() or [])
    draft = path.with_suffix(f".{os.getpid()}.tmp")
    draft.touch(mode=0o600)
    draft.write_text(json.dumps(unsent, ensure_ascii=False), "utf-8")
    draft.replace(path)


def _read(path: Path) -> Unsent | str:
    """The file's content, or why it has none."""
    from pydantic import TypeAdapter, ValidationError  # the sender only writes

    try:
        return TypeAdapter(Unsent).validate_json(path.read_bytes())
    except OSError as error:
        return f"Cannot read {path}: {error.strerror}."
    except ValidationError as error:
        first = error.errors()[0]
    if (first["loc"], first["type"]) == (("format_version",), "literal_error"):
        return f"{path} was written by a newer phoenix2pytest. Upgrade to send it."
    return f"{path} is damaged ({first['msg']}). Repair or delete it."
