import socket
import threading
from contextlib import contextmanager

import pytest

from phoenix2pytest.errors import PhoenixError, UsageError
from phoenix2pytest.phoenix import client as client_module
from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.phoenix.connection import Connection
from phoenix2pytest.read.server import read_project
from tests.read.serving import serving

OK = (200, {}, b'{"data": []}')


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(client_module, "FIRST_PAUSE_SECONDS", 0)


@pytest.fixture
def connect(monkeypatch):
    def connect(endpoint=None, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return Connection.from_environment(endpoint)

    return connect


def test_default_address(connect):
    connection = connect(PHOENIX_ENDPOINT=" ")

    assert (connection.base_url, connection.configured) == ("http://127.0.0.1:6006", False)


def test_each_variable_outranks_those_before(connect):
    assert connect(PHOENIX_HOST="0.0.0.0", PHOENIX_PORT="7007").base_url == "http://127.0.0.1:7007"
    assert connect(PHOENIX_BASE_URL="a:1").base_url == "http://a:1"
    assert connect(OTEL_EXPORTER_OTLP_ENDPOINT="http://b/v1/traces").base_url == "http://b"
    assert (
        connect(PHOENIX_COLLECTOR_ENDPOINT="https://c/s/x/v1/traces/").base_url == "https://c/s/x"
    )
    assert connect(PHOENIX_ENDPOINT="http://d/").base_url == "http://d"
    assert connect("http://e/projects/UHJv/spans?x=1").base_url == "http://e"


def test_settings_file_above_is_a_fallback(connect, tmp_path, monkeypatch):
    (tmp_path / ".env.phoenix").write_text(
        "PHOENIX_ENDPOINT=http://file\nPHOENIX_API_KEY=k\nPHOENIX_PROJECT=p"
    )
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path / "below")

    assert connect() == Connection("http://file", {"authorization": "Bearer k"}, project="p")
    assert connect(PHOENIX_BASE_URL="http://process").base_url == "http://process"


@pytest.mark.parametrize(
    "headers",
    ["Authorization=Bearer%20a=,X-Team=b", '{"Authorization": "Bearer a=", "X-Team": "b"}'],
)
def test_headers_outrank_the_key(connect, headers):
    connection = connect(PHOENIX_CLIENT_HEADERS=headers, PHOENIX_API_KEY="other")

    assert connection.headers == {"authorization": "Bearer a=", "x-team": "b"}


def test_login_in_the_address_becomes_a_header(connect):
    connection = connect("http://ann:hunter2@host")

    assert connection.headers == {"authorization": "Basic YW5uOmh1bnRlcjI="}
    assert "hunter2" not in repr(connection)


@pytest.mark.parametrize(
    "variables",
    [
        {"PHOENIX_CLIENT_HEADERS": "Authorization: hunter2"},
        {"PHOENIX_CLIENT_HEADERS": '{"a": "hunter2"'},
        {"PHOENIX_API_KEY": "hunter2\nx"},
        {"PHOENIX_ENDPOINT": "ftp://ann:hunter2@host"},
        {"PHOENIX_ENDPOINT": "http://ann:hunter2"},
    ],
)
def test_bad_settings_are_not_quoted(connect, variables):
    with pytest.raises(UsageError, match="PHOENIX_") as error:
        connect(**variables)

    assert "hunter2" not in str(error.value)


@contextmanager
def answering(*replies, **options):
    queue = list(replies)
    with serving(lambda _: queue.pop(0)) as server:
        connection = Connection(server.url, {"authorization": "Bearer hunter2"})
        with PhoenixClient(connection, **options) as client:
            yield client, server.requests


def test_transient_failures_are_retried():
    with answering((503, {}, b""), (502, {}, b""), OK) as (client, _):
        assert client.get("/x") == {"data": []}


def test_retries_can_be_turned_off():
    with (
        answering((503, {}, b""), OK, attempts=1) as (client, _),
        pytest.raises(PhoenixError) as error,
    ):
        client.get("/x")

    assert (error.value.status, error.value.transient) == (503, True)


def test_a_write_that_may_have_landed_is_not_repeated():
    with (
        answering((503, {}, b""), (504, {}, b""), OK) as (client, requests),
        pytest.raises(PhoenixError),
    ):
        client.post("/x", {})

    assert len(requests) == 2


def test_filters_go_with_every_page():
    with answering((200, {}, b'{"data": [1], "next_cursor": "c"}'), OK) as (client, requests):
        assert list(client.pages("/x", {"id": ["a", "b"]})) == [[1], []]

    assert requests[1].path == "/x?id=a&id=b&cursor=c"


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((400, {}, b"bad token hunter2"), "400 to GET /x: bad token ***"),
        ((401, {}, b""), "rejected the key"),
        ((403, {}, b"The Phoenix REST API is disabled in read-only mode."), "without --read-only"),
        ((302, {"location": "/login?token=hunter2"}, b""), "redirects to /login."),
        ((200, {"content-type": "text/html"}, b"<html>"), "an HTML page"),
        ((200, {}, b"[]"), "not Phoenix's API"),
    ],
)
def test_errors_name_the_cause_and_no_credential(reply, message):
    with answering(reply) as (client, _), pytest.raises(PhoenixError) as error:
        list(client.pages("/x"))

    assert message in str(error.value)
    assert "hunter2" not in str(error.value)


def test_server_that_is_down_silent_or_grpc(monkeypatch):
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        port = listener.getsockname()[1]
        with PhoenixClient(
            Connection(f"http://127.0.0.1:{port}"), timeout=0.2, attempts=1
        ) as client:
            with pytest.raises(PhoenixError, match="Start it, or set PHOENIX_ENDPOINT"):
                client.get("/x")
            listener.listen()
            with pytest.raises(PhoenixError, match=r"did not answer within 0\.2 s"):
                client.get("/x")
            monkeypatch.setattr(client_module, "GRPC_PORT", port)
            with pytest.raises(PhoenixError, match="is the gRPC port"):
                client.get("/x")


def test_a_server_that_hangs_is_asked_once_and_briefly(monkeypatch):
    monkeypatch.setattr(client_module, "VERSION_TIMEOUT_SECONDS", 0.2)
    released = threading.Event()
    with (
        serving(lambda _: released.wait() and OK) as server,
        PhoenixClient(Connection(server.url)) as client,
    ):
        with pytest.raises(PhoenixError, match=r"did not answer within 0\.2 s"):
            read_project(client, "shop")
        released.set()

    assert len(server.requests) == 1


def test_a_server_on_this_machine_is_not_asked_to_compress():
    with serving(lambda _: OK) as server, PhoenixClient(Connection(server.url)) as client:
        client.get("/v1/projects")

    assert server.requests[0].headers["accept-encoding"] == "identity"
