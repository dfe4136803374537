"""Results that did not reach Phoenix: keep them on disk, and send them later."""

import os
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from phoenix2pytest.phoenix.connection import Connection
from phoenix2pytest.runtime.recording.delivery import Delivery
from phoenix2pytest.runtime.recording.records import ExperimentPlan, ExperimentRun, Receipt
from phoenix2pytest.runtime.recording.request_queue import RequestQueue

FOLDER = Path(".phoenix2pytest", "unsent")
UPLOAD_PATIENCE_SECONDS = 20.0
"""Longer than pytest's, so that what a very slow server missed can still reach it."""


class Unsent(BaseModel):
    """Holds neither the server's address nor its key: `upload` takes both from its environment."""

    format_version: Literal[1]
    plan: ExperimentPlan
    runs: list[ExperimentRun]


def keep(root: Path, plan: ExperimentPlan, runs: list[ExperimentRun]) -> None:
    folder = root / FOLDER
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / ".gitignore").write_text("*\n")
    _write(folder / f"{plan.started:%Y%m%d-%H%M%S}-{plan.id}.json", plan, runs)


def upload(start: Path | None = None, endpoint: str | None = None) -> list[Receipt]:
    """Send what is kept in `start` or above it, oldest first. What fails stays, and is not doubled
    by another try. Nothing is pruned, since the suite may have grown since."""
    start = (start or Path.cwd()).resolve()
    paths = [path for root in (start, *start.parents) for path in (root / FOLDER).glob("*.json")]
    connection = Connection.from_environment(endpoint)
    receipts: list[Receipt] = []
    outage = None
    for path in sorted(paths, key=lambda path: path.name):
        try:
            unsent = Unsent.model_validate_json(path.read_bytes())
        except (OSError, ValidationError) as error:
            receipts.append(Receipt(dataset=path.name, problem=_unreadable(path, error)))
            continue
        delivery = Delivery(unsent.plan, resumed=True, problem=outage)
        for run in unsent.runs:
            delivery.add(run)
        if not outage:
            with RequestQueue(connection, UPLOAD_PATIENCE_SECONDS) as queue:
                delivery.start(queue)
                queue.wait()
            if not queue.client.last_progress:  # the other files would only wait as long
                outage = delivery.receipt().problem
        receipts.append(receipt := delivery.receipt())
        if receipt.problem:
            _write(path, unsent.plan, delivery.unsent() or [])
            receipt.problem += f"\nThe rest is still kept in {path}."
        else:
            path.unlink(missing_ok=True)
    return receipts


def _write(path: Path, plan: ExperimentPlan, runs: list[ExperimentRun]) -> None:
    draft = path.with_suffix(f".{os.getpid()}.tmp")
    draft.touch(mode=0o600)
    draft.write_bytes(Unsent(format_version=1, plan=plan, runs=runs).model_dump_json().encode())
    draft.replace(path)


def _unreadable(path: Path, error: OSError | ValidationError) -> str:
    if isinstance(error, OSError):
        return f"Cannot read {path}: {error.strerror}."
    if any(e["loc"] == ("format_version",) and e["type"] != "missing" for e in error.errors()):
        return f"{path} was written by a newer phoenix2pytest. Upgrade to send it."
    return f"{path} is damaged ({error.errors()[0]['msg']}). Repair or delete it."
