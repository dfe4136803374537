"""Reading from real Phoenix servers."""

import time
import uuid
from contextlib import contextmanager
from datetime import timedelta
from types import SimpleNamespace

import httpx
import pytest

from phoenix2pytest.errors import PhoenixError, UsageError
from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.phoenix.connection import Connection
from phoenix2pytest.read import scan
from phoenix2pytest.read.server import read_project
from scripts.phoenix_server import phoenix_server
from tests.read.serving import serving
from tests.read.test_labels import FAILING, NOT_FAILING
from tests.read.traces import START, Recording, answered, span_id


def store(client, name, recordings):
    project_id = client.post("/v1/projects", {"name": name})["data"]["id"]
    spans = [span for recording in recordings for span in recording.spans]
    # The route takes a name, and one with a slash must go by its id.
    path = f"/v1/projects/{project_id}/spans"
    client.post(path, {"data": spans})
    deadline = time.monotonic() + 120
    while sum(map(len, client.pages(path, {"limit": 1000}))) < len(spans):
        assert time.monotonic() < deadline, "Phoenix did not store the spans"
        time.sleep(0.2)
    rows = [row for recording in recordings for row in recording.annotations]
    for level in ("span", "trace", "session"):
        if data := [row for row in rows if f"{level}_id" in row]:
            client.post(f"/v1/{level}_annotations", {"data": data}, {"sync": "true"})


def populate(client):
    """A project with every kind of label. Returns its name and the replies that failed."""
    session = {"session.id": uuid.uuid4().hex}
    on_child = answered(answer="attribute on a child")
    on_child.spans[1]["attributes"]["phoenix2pytest.failure_mode"] = "Refusal bug"
    follow_up = Recording(START + timedelta(days=2))
    follow_up.span("CHAIN", "And the toaster?", "follow-up", attributes=session)
    grumble = {"session.id": uuid.uuid4().hex}
    failing = [
        *(answered(answer=f"{name} {label}").label(label, name=name) for name, label, _ in FAILING),
        on_child,
        answered(answer="on the trace").label("negative", name="user_feedback", on="trace"),
        answered(answer="session", attributes=grumble).label(
            "friction", name="f", on=grumble["session.id"]
        ),
        follow_up.label(),
    ]
    others = [
        *(answered().label(label, name=name) for name, label in NOT_FAILING),
        answered().label("hallucinated", name="h", by="LLM").label("grounded", name="h"),
        answered(answer="first turn", attributes=session),
    ]
    name = f"shop bot/é {uuid.uuid4().hex[:8]}"
    store(client, name, failing + others)
    replies = sorted(one.spans[0]["attributes"]["output.value"] for one in failing)
    return SimpleNamespace(name=name, replies=replies, unlabelled=span_id(others[-1].spans[1]))


def read_span(client, reference):
    return read_project(client, None, span_ids=[reference])


def replies(reading):
    assert reading.unreadable == []
    return sorted(failure.trace.llm_output for failure in reading.failures)


@pytest.fixture(scope="module")
def client(phoenix_url):
    with PhoenixClient(Connection(phoenix_url)) as client:
        yield client


@pytest.fixture(scope="module")
def project(client):
    return populate(client)


@contextmanager
def proxy(upstream, *, prefix="", refuse=lambda path: None):
    """Forward to Phoenix without the prefix, unless `refuse` gives a status. Yields a client."""

    def forward(request):
        if not request.path.startswith(prefix):
            return 404, {}, b""
        if status := refuse(request.path):
            return status, {}, b"refused"
        headers = {
            name: request.headers[name]
            for name in ("content-type", "authorization")
            if name in request.headers
        }
        url = upstream + request.path.removeprefix(prefix)
        reply = http.request(request.method, url, content=request.body, headers=headers)
        return reply.status_code, {"content-type": reply.headers["content-type"]}, reply.content

    with httpx.Client(timeout=60) as http, serving(forward) as server:
        server.url += prefix
        yield server


def test_every_kind_of_label_is_found_without_a_scan(phoenix_url, project, monkeypatch):
    monkeypatch.setattr(scan, "PAGE_SIZE", 7)
    with proxy(phoenix_url) as server, PhoenixClient(Connection(server.url)) as client:
        assert replies(read_project(client, project.name)) == project.replies

    assert all("trace_id=" in r.path for r in server.requests if "/spans?" in r.path)


def test_failure_has_its_project_link_and_session_history(client, project):
    [failure] = read_project(client, project.name, since=START + timedelta(days=1)).failures

    assert failure.project == project.name
    assert failure.url == f"{client.connection.base_url}/redirects/spans/{failure.id}"
    assert failure.trace.history[-1].content == "first turn"


@pytest.mark.parametrize(
    ("label", "count"),
    [
        ("hallucination", 4),
        ("tool-use-error", 1),
        ("bad_price=wrong_reasoning", 1),
        ("sentiment:negative", 1),
        ("non-toxic", 1),
        ("👎", 1),
        ("correctness", 1),
    ],
)
def test_label_option(client, project, label, count):
    assert len(read_project(client, project.name, labels=[label]).failures) == count


def test_notes(client, unique_name):
    recording = answered()
    store(client, unique_name, [recording])
    note = {"span_id": span_id(recording.spans[1]), "note": "Hallucination: it is 36 months."}
    client.post("/v1/span_notes", {"data": note})

    [failure] = read_project(client, unique_name, labels=["hallucination"]).failures

    assert failure.trace.ideal_behavior == note["note"]


def test_limit_keeps_the_newest(client, project):
    assert replies(read_project(client, project.name, limit=1)) == ["follow-up"]


def test_no_match_lists_the_labels(client, project):
    reading = read_project(client, project.name, labels=['no "such" label'])

    assert reading.failures == []
    assert "hallucination: grounded (1)" in reading.notices[0]


def test_unknown_project_lists_the_projects(client, project):
    with pytest.raises(PhoenixError, match=f"Its projects: {project.name}"):
        read_project(client, project.name + "x")


def test_one_span_by_id_or_link(client, project):
    link = f"{client.connection.base_url}/redirects/spans/{project.unlabelled}"
    found = client.graphql(
        "query($id: String!) { getSpanByOtelId(spanId: $id) { id } }", {"id": project.unlabelled}
    )
    node = found["getSpanByOtelId"]["id"]
    page = f"http://phoenix/projects/UHJv/spans/{'0' * 32}?selectedSpanNodeId={node}"

    for reference in (project.unlabelled.upper(), link, page):
        [failure] = read_span(client, reference).failures
        assert failure.id == project.unlabelled
    assert "no span" in read_span(client, "f" * 16).unreadable[0].reason
    assert (
        "not in 'default'" in read_project(client, "default", span_ids=[link]).unreadable[0].reason
    )
    with pytest.raises(UsageError, match="neither a span id"):
        read_span(client, "kettle")


def test_scan_when_a_gateway_blocks_graphql(phoenix_url, project):
    with (
        proxy(phoenix_url, refuse=lambda path: path == "/graphql" and 403) as server,
        PhoenixClient(Connection(server.url)) as client,
    ):
        assert replies(read_project(client, project.name)) == project.replies


@pytest.mark.parametrize("route", ["/traces?", "/sessions?", "/spans?", "/trace_annotations?"])
def test_a_read_that_fails_part_way_is_an_error(phoenix_url, project, route):
    with (
        proxy(phoenix_url, refuse=lambda path: route in path and 502) as server,
        PhoenixClient(Connection(server.url), attempts=1) as client,
        pytest.raises(PhoenixError, match="502"),
    ):
        read_project(client, project.name)


def test_phoenix_12(tmp_path, monkeypatch):
    monkeypatch.setattr(scan, "PAGE_SIZE", 25)
    with phoenix_server(tmp_path, version="12") as url, PhoenixClient(Connection(url)) as client:
        project = populate(client)

        assert replies(read_project(client, project.name)) == project.replies
        assert replies(read_span(client, project.unlabelled)) == ["first turn"]


KEY = "admin-secret-0123456789-0123456789"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """A server with authentication on, behind a path prefix."""
    settings = {
        "PHOENIX_ENABLE_AUTH": "true",
        "PHOENIX_SECRET": "signing-secret-0123456789-0123456789",
        "PHOENIX_ADMIN_SECRET": KEY,
        "PHOENIX_HOST_ROOT_PATH": "/s/team",
    }
    with (
        phoenix_server(tmp_path_factory.mktemp("guarded"), settings=settings) as url,
        proxy(url, prefix="/s/team") as server,
    ):
        yield server.url


def test_authentication_and_path_prefix(guarded, monkeypatch):
    def read(name):
        with PhoenixClient(Connection.from_environment(f"{guarded}/v1/traces")) as client:
            return read_project(client, name or populate(client).name)

    with pytest.raises(PhoenixError, match="needs a key"):
        read("default")
    monkeypatch.setenv("PHOENIX_API_KEY", "wrong-key")
    with pytest.raises(PhoenixError, match="rejected the key"):
        read("default")
    monkeypatch.setenv("PHOENIX_API_KEY", KEY)

    failures = read(None).failures

    assert len(failures) == len(FAILING) + 4
    assert failures[0].url.startswith(f"{guarded}/redirects/spans/")


def test_address_that_gets_the_ui(phoenix_url):
    with (
        PhoenixClient(Connection(f"{phoenix_url}/wrong")) as client,
        pytest.raises(PhoenixError, match="an HTML page"),
    ):
        read_project(client, "default")
