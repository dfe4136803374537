"""Datasets, experiments and spans on the wire. Every write here is safe to repeat."""

import json
import re
import threading
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import quote

from phoenix2pytest.digests import digest
from phoenix2pytest.errors import PhoenixError
from phoenix2pytest.phoenix.client import PhoenixClient

Row = Mapping[str, Any]

EXAMPLES_PER_REQUEST = 250
"""Few enough that a large upload shows progress, and so is not taken for a hang."""
RECORDING_KEY = "recording_id"
_LONGEST_ID_BYTES = 2000  # PostgreSQL indexes no row above 2,704


@dataclass(frozen=True)
class Version:
    """A dataset at one moment, with its examples by the ids that we gave them."""

    dataset_id: str
    id: str
    examples: Mapping[str, Row]

    @classmethod
    def fetch(cls, client: PhoenixClient, dataset_id: str, version_id: str | None = None) -> Self:
        query = {"version_id": version_id} if version_id else None
        data = client.get(f"/v1/datasets/{dataset_id}/examples", query)["data"]
        return cls(dataset_id, data["version_id"], {_our_id(row): row for row in data["examples"]})


def _our_id(row: Row) -> str:
    if "node_id" in row:
        return str(row["id"])
    # An old server ignores our ids, and only the metadata is left to go by.
    node_id = str(row["metadata"].get("pytest_nodeid", row["id"]))
    return re.sub(r"\[phxrep\d+\]|phxrep\d+-|-phxrep\d+", "", node_id, count=1)


def _storable_id(example_id: str, stored: Container[str]) -> str:
    """One id that is too long fails a whole upload. One that is stored keeps its history."""
    if example_id in stored or len(example_id.encode()) <= _LONGEST_ID_BYTES:
        return example_id
    return f"{example_id[:200]}…{digest(example_id)}"


def find_dataset(client: PhoenixClient, name: str) -> str | None:
    found = next(client.pages("/v1/datasets", {"name": name}))
    return next((dataset["id"] for dataset in found if dataset["name"] == name), None)


def sync_dataset(
    client: PhoenixClient,
    name: str,
    description: str | None,
    examples: Sequence[Row],
    is_gone: Callable[[Row], bool],
) -> Version:
    """Add or update `examples`, and drop those others of which `is_gone` is true."""
    dataset_id = find_dataset(client, name)
    version = _latest(client, dataset_id) if dataset_id else None
    stored = version.examples if version else {}
    examples = [{**row, "id": _storable_id(row["id"], stored)} for row in examples]
    # Where we have no reference output, one that a person typed into Phoenix stays.
    examples = [
        {**row, "output": row["output"] or stored.get(row["id"], {}).get("output", {})}
        for row in examples
    ]
    ours = {example["id"] for example in examples}
    others = [row for example_id, row in stored.items() if example_id not in ours]
    # An old server gives no `node_id`, and cannot replace a dataset.
    kept = [row for row in others if "node_id" not in row or not is_gone(row)]
    changed: list[Row] = [
        row for row in examples if _content(row) != _content(stored.get(row["id"], {}))
    ]
    uploads: list[tuple[str, list[Row]]] = [
        ("append", changed[start : start + EXAMPLES_PER_REQUEST])
        for start in range(0, len(changed), EXAMPLES_PER_REQUEST)
    ]
    if len(kept) < len(others):
        uploads[-1:] = [("update", [*examples, *kept])]
    if version and not uploads:
        return version
    for action, rows in uploads:
        body = {
            "action": action,
            "name": name,
            "description": description,
            "example_ids": [row["id"] for row in rows],
            "inputs": [row["input"] for row in rows],
            "outputs": [row["output"] for row in rows],
            "metadata": [row["metadata"] for row in rows],
            "span_ids": [row.get("span_id") for row in rows],
        }
        data = client.post("/v1/datasets/upload", body, {"sync": "true"})["data"]
    return Version.fetch(client, data["dataset_id"], data["version_id"])


def _latest(client: PhoenixClient, dataset_id: str) -> Version | None:
    try:
        return Version.fetch(client, dataset_id)
    except PhoenixError as error:
        if error.status == 404:  # made in the UI, and still empty
            return None
        raise


def _content(row: Row) -> str:
    return json.dumps([row.get(part) for part in ("input", "output", "metadata")], sort_keys=True)


class Experiment:
    def __init__(self, client: PhoenixClient, version: Version, data: Row) -> None:
        self._client = client
        self._version = version
        self._path = f"/v1/experiments/{data['id']}"
        self._run_ids: dict[tuple[str, int], str] = {}
        self._listing = threading.Lock()
        self.project: str = data["project_name"]
        self.url = (
            f"{client.connection.base_url}/datasets/{version.dataset_id}/compare"
            f"?experimentId={data['id']}"
        )

    @classmethod
    def create(cls, client: PhoenixClient, version: Version, recording_id: str, body: Row) -> Self:
        metadata = {**body["metadata"], RECORDING_KEY: recording_id}
        body = {**body, "metadata": metadata, "version_id": version.id}
        data = client.post(f"/v1/datasets/{version.dataset_id}/experiments", body)["data"]
        return cls(client, version, data)

    @classmethod
    def find(cls, client: PhoenixClient, dataset: str, recording_id: str) -> Self | None:
        """The experiment that an earlier attempt created, even if its reply never came."""
        if dataset_id := find_dataset(client, dataset):
            for page in client.pages(f"/v1/datasets/{dataset_id}/experiments"):
                for data in page:
                    if data["metadata"].get(RECORDING_KEY) == recording_id:
                        version = Version.fetch(client, dataset_id, data["dataset_version_id"])
                        return cls(client, version, data)
        return None

    def add_run(self, example_id: str, repetition: int, body: Row) -> str:
        """Return the run's id."""
        stored = self._version.examples
        if not (example := stored.get(_storable_id(example_id, stored))):
            raise PhoenixError(f"The dataset in Phoenix has no example {example_id}.")
        node_id = example.get("node_id", example["id"])
        body = {**body, "dataset_example_id": node_id, "repetition_number": repetition}
        try:
            return str(self._client.post(f"{self._path}/runs", body)["data"]["id"])
        except PhoenixError as error:
            if error.status == 409 and (run_id := self._stored_run(node_id, repetition)):
                return run_id
            raise

    def add_evaluation(self, run_id: str, body: Row) -> None:
        self._client.post("/v1/experiment_evaluations", {**body, "experiment_run_id": run_id})

    def _stored_run(self, node_id: str, repetition: int) -> str | None:
        with self._listing:
            if (node_id, repetition) not in self._run_ids:
                self._run_ids = {
                    (run["dataset_example_id"], run["repetition_number"]): run["id"]
                    for page in self._client.pages(f"{self._path}/runs")
                    for run in page
                }
            return self._run_ids.get((node_id, repetition))


def add_spans(client: PhoenixClient, project: str, spans: Sequence[Row]) -> None:
    if not spans:
        return
    try:
        client.post(f"/v1/projects/{quote(project, safe='')}/spans", {"data": spans})
    except PhoenixError as error:
        # One span that is already there fails its whole batch, and so can a proxy's size limit.
        found = re.search(r"total_duplicates\W+(\d+)", str(error))
        duplicates = int(found[1]) if found else 0
        if duplicates == len(spans):
            return
        if len(spans) == 1 or not (duplicates or error.status == 413):
            raise
        half = len(spans) // 2
        add_spans(client, project, spans[:half])
        add_spans(client, project, spans[half:])
