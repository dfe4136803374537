"""The demo's labelled failures."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from phoenix2pytest.read.failures import Failure
from phoenix2pytest.schema import TraceScenario

PROJECT = "phoenix2pytest-demo"
DATASET = Path(__file__).with_name("dataset.json")
MORE_MODES = Path(__file__).with_name("more_modes.json")
BOOKKEEPING = ("id", "source", "demo_featured", "origin")


@dataclass(frozen=True)
class DemoFailure(Failure):
    featured: bool = False
    """The one example of its mode to show first."""


def trace_of(row: Mapping[str, Any]) -> TraceScenario:
    fields = {name: value for name, value in row.items() if name not in BOOKKEEPING}
    return TraceScenario.model_validate(fields | {"dataset_id": row["id"]})


def failures_in(path: Path) -> list[DemoFailure]:
    """Those that have a stored reply, and so need no model."""
    return [
        DemoFailure(row["id"], trace_of(row), project=PROJECT, featured=row["demo_featured"])
        for row in json.loads(path.read_bytes())["traces"]
        if row["source"] != "real"
    ]


def load_dataset() -> list[DemoFailure]:
    return [*failures_in(DATASET), *failures_in(MORE_MODES)]
