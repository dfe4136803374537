import os
import shutil
import time
import uuid
from datetime import UTC, datetime

import httpx
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import sync_playwright

from phoenix2pytest.web import create_app
from phoenix2pytest.web.config import Config
from tests.llm.fixtures import server  # noqa: F401
from tests.web.servers import REFUND


@pytest.fixture
def make_app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(**variables):
        os.environ.update(variables)
        return create_app(Config.from_environment())

    return make


@pytest.fixture
def make_client(make_app):
    """Calls the application in process. The addresses are only what it is told."""

    def make(base_url="http://localhost", peer="127.0.0.1", **variables):
        return TestClient(make_app(**variables), base_url=base_url, client=(peer, 50000))

    return make


@pytest.fixture
def client(make_client):
    return make_client()


@pytest.fixture
def spans(phoenix_url, unique_name):
    """The ids of two labelled spans and an unlabelled one, in the project `unique_name`."""
    conversations = [
        (REFUND["user_prompt"], REFUND["llm_output"], REFUND["ideal_behavior"]),
        ("I am ann@corp.com. What is 6 times 7?", "It is 41.", "The answer is 42."),
        ("What is 5 times 5?", "It is 26.", None),
    ]
    now, data = datetime.now(UTC).isoformat(), []
    for question, reply, note in conversations:
        attributes = {"input.value": question, "output.value": reply}
        if note:
            attributes["phoenix2pytest.failure_mode"] = "wrong_reasoning"
            attributes["phoenix2pytest.ideal_behavior"] = note
        context = {"trace_id": uuid.uuid4().hex, "span_id": uuid.uuid4().hex[:16]}
        span = {"name": "chat", "span_kind": "CHAIN", "status_code": "OK", "context": context}
        data.append(span | {"start_time": now, "end_time": now, "attributes": attributes})
    address = f"{phoenix_url}/v1/projects/{unique_name}/spans"
    httpx.post(address, json={"data": data}, timeout=60).raise_for_status()
    deadline = time.monotonic() + 60
    while httpx.get(address, timeout=60).text.count('"span_id"') < len(data):
        assert time.monotonic() < deadline, "Phoenix did not store the spans"
        time.sleep(0.1)
    return [span["context"]["span_id"] for span in data]


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not path:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("The browser tests need chromium on PATH.")
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[only_loopback])
