"""Datasets, experiments and spans on the wire. Every write here is safe to repeat."""

import json
import re
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any
from urllib.parse import quote

from phoenix2pytest.digests import digest
from phoenix2pytest.errors import PhoenixError
from phoenix2pytest.phoenix.client import PhoenixClient

Row = Mapping[str, Any]

EXAMPLES_PER_REQUEST = 250
"""Few enough that a large upload shows progress, and so is not taken for a hang."""
RECORDING_KEY = "recording_id"
_LONGEST_ID_BYTES = 2000  # PostgreSQL indexes no row above 2,704


class Version:
    """A dataset at one moment, by default the latest. Examples go by the ids that we gave them."""

    def __init__(self, client: PhoenixClient, dataset_id: str, version_id: str = "") -> None:
        query = {"version_id": version_id} if version_id else None
        data = client.get(f"/v1/datasets/{dataset_id}/examples", query)["data"]
        self.dataset_id, self.id = dataset_id, data["version_id"]
        self.examples: Mapping[str, Row] = {_our_id(row): row for row in data["examples"]}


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


def _find_dataset(client: PhoenixClient, name: str) -> str | None:
    found = next(client.pages("/v1/datasets", {"name": name}))
    return next((dataset["id"] for dataset in found if dataset["name"] == name), None)


def sync_dataset(
    client: PhoenixClient, dataset: Row, examples: Sequence[Row], is_gone: Callable[[Row], bool]
) -> Version:
    """Add or update `examples` in the dataset of this name and description, and drop those
    others of which `is_gone` is true."""
    version = None
    if dataset_id := _find_dataset(client, dataset["name"]):
        try:
            version = Version(client, dataset_id)
        except PhoenixError as error:
            if error.status != 404:  # else it was made in the UI, and is still empty
                raise
    stored = version.examples if version else {}
    ours: dict[str, Row] = {}
    for row in examples:
        key = _storable_id(row["id"], stored)
        # Where we have no reference output, one that a person typed into Phoenix stays.
        output = row["output"] or stored.get(key, {}).get("output", {})
        ours[key] = {**row, "id": key, "output": output}
    changed = [row for key, row in ours.items() if _content(row) != _content(stored.get(key, {}))]
    starts = range(0, len(changed), EXAMPLES_PER_REQUEST)
    uploads = [("append", changed[start : start + EXAMPLES_PER_REQUEST]) for start in starts]
    others = [row for key, row in stored.items() if key not in ours]
    # An old server gives no `node_id`, and cannot replace a dataset.
    kept = [row for row in others if "node_id" not in row or not is_gone(row)]
    if len(kept) < len(others):
        uploads[-1:] = [("update", [*ours.values(), *kept])]
    if version and not uploads:
        return version
    for action, rows in uploads:
        body = {
            **dataset,
            "action": action,
            "example_ids": [row["id"] for row in rows],
            "inputs": [row["input"] for row in rows],
            "outputs": [row["output"] for row in rows],
            "metadata": [row["metadata"] for row in rows],
            "span_ids": [row.get("span_id") for row in rows],
        }
        data = client.post("/v1/datasets/upload", body, {"sync": "true"})["data"]
    return Version(client, data["dataset_id"], data["version_id"])


def _content(row: Row) -> str:
    return json.dumps([row.get(part) for part in ("input", "output", "metadata")], sort_keys=True)


class Experiment:
    def __init__(self, client: PhoenixClient, version: Version, data: Row) -> None:
        self._client, self._examples, self._id = client, version.examples, data["id"]
        self.project: str = data["project_name"]
        base_url = client.connection.base_url
        self.url = f"{base_url}/datasets/{version.dataset_id}/compare?experimentId={self._id}"

    def add_run(self, example_id: str, body: Row) -> str:
        """Return the run's id."""
        if not (example := self._examples.get(_storable_id(example_id, self._examples))):
            raise PhoenixError(f"The dataset in Phoenix has no example {example_id}.")
        body = {**body, "dataset_example_id": example.get("node_id", example["id"])}
        try:
            return str(self._client.post(f"/v1/experiments/{self._id}/runs", body)["data"]["id"])
        except PhoenixError as error:
            if stored := re.search(r"Experiment run (\S+) already exists", str(error)):
                return stored[1]
            raise


def create_experiment(
    client: PhoenixClient, version: Version, recording_id: str, body: Row
) -> Experiment:
    metadata = {**body["metadata"], RECORDING_KEY: recording_id}
    body = {**body, "metadata": metadata, "version_id": version.id}
    data = client.post(f"/v1/datasets/{version.dataset_id}/experiments", body)["data"]
    return Experiment(client, version, data)


def find_experiment(client: PhoenixClient, dataset: str, recording_id: str) -> Experiment | None:
    """The one that an earlier attempt created, even if its reply never came."""
    if dataset_id := _find_dataset(client, dataset):
        for page in client.pages(f"/v1/datasets/{dataset_id}/experiments"):
            for data in page:
                if data["metadata"].get(RECORDING_KEY) == recording_id:
                    version = Version(client, dataset_id, data["dataset_version_id"])
                    return Experiment(client, version, data)
    return None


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
