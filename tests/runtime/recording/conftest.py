import os
import time
from dataclasses import dataclass

import httpx
import pytest

# pytester forgets the modules that an in-process run imports, and would import them every time.
import phoenix2pytest.pytest
import phoenix2pytest.runtime.recording.recorder  # noqa: F401
from scripts.unreliable_proxy import UnreliableProxy

HEADER = "import pytest\nfrom phoenix2pytest.pytest import evaluate, log_evaluation, log_output\n"


@dataclass
class Stored:
    """What Phoenix holds for one dataset."""

    http: httpx.Client
    name: str

    def _get(self, path, **params):
        return self.http.get(f"/v1{path}", params=params).raise_for_status().json()

    @property
    def dataset(self):
        return next(iter(self._get("/datasets", name=self.name)["data"]), None)

    @property
    def examples(self):
        rows = self._get(f"/datasets/{self.dataset['id']}/examples")["data"]["examples"]
        return {row["id"]: row for row in rows}

    @property
    def versions(self):
        return self._get(f"/datasets/{self.dataset['id']}/versions")["data"]

    @property
    def experiments(self):
        """Newest first."""
        return self._get(f"/datasets/{self.dataset['id']}/experiments")["data"]

    @property
    def runs(self):
        """Those of the newest experiment, each with its `test` and its `scores` by name."""
        experiment = self.experiments[0]
        if not experiment["successful_run_count"] + experiment["failed_run_count"]:
            return []
        names = {row["node_id"]: name for name, row in self.examples.items()}
        return [
            run
            | {
                "test": names[run["example_id"]].rpartition("::")[2],
                "scores": {score["name"]: score for score in run["annotations"]},
            }
            for run in self._get(f"/experiments/{experiment['id']}/json")
        ]

    @property
    def by_test(self):
        return {run["test"]: run for run in self.runs}

    def spans(self, project, trace_id, count=1):
        """Phoenix stores spans some time after it has accepted them."""
        deadline = time.monotonic() + 90
        while time.monotonic() < deadline:
            reply = self.http.get(f"/v1/projects/{project}/spans", params={"trace_id": trace_id})
            if reply.is_success and len(spans := reply.json()["data"]) >= count:
                return spans
            time.sleep(0.1)
        raise AssertionError(f"Project {project} never got {count} spans of trace {trace_id}")


@pytest.fixture
def proxy(phoenix_url):
    with UnreliableProxy(phoenix_url) as proxy:
        yield proxy


@pytest.fixture
def stored(phoenix_url, unique_name):
    with httpx.Client(base_url=phoenix_url, timeout=60) as http:
        yield Stored(http, unique_name)


@pytest.fixture
def suite(pytester, proxy, stored):
    """Write a test module, and point pytest at Phoenix by way of the proxy.

    In the module, `marked` is the marker with this test's own dataset.
    """
    os.environ.pop("PHOENIX_TEST_TRACKING", None)
    os.environ["PHOENIX_ENDPOINT"] = proxy.url
    os.environ["PYTEST_ADDOPTS"] = "-p no:hypothesispytest -p no:anyio -p no:asyncio"

    def write(source, name="test_suite"):
        path = pytester.makepyfile(**{name: source})
        marked = f"marked = pytest.mark.phoenix(dataset={stored.name!r})\n"
        path.write_text(f"{HEADER}{marked}{path.read_text()}\n")
        return path

    return write
