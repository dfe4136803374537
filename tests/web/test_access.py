import subprocess
import sys

import pytest

from phoenix2pytest.errors import UsageError
from phoenix2pytest.web import access
from tests.web.servers import HTML, REFUND

TOKEN = "open" + "-sesame"


@pytest.mark.parametrize(
    ("peer", "headers", "status"),
    [
        ("127.0.0.1", {"host": "localhost:8000"}, 200),
        ("::1", {"host": "[::1]:8000"}, 200),
        ("192.0.2.7", {"host": "localhost"}, 403),
        ("127.0.0.1", {"host": "localhost.example.com"}, 403),
        ("127.0.0.1", {"host": "127.0.0.1.example.com"}, 403),
        ("127.0.0.1", {"x-forwarded-for": "192.0.2.7"}, 403),
    ],
)
def test_without_a_token_only_this_machine_is_served(make_client, peer, headers, status):
    response = make_client(peer=peer).get("/", headers=headers)
    assert response.status_code == status
    assert "default-src 'none'" in response.headers["content-security-policy"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "http://localhost"}, 200),
        ({"origin": "https://example.com"}, 403),
        ({"origin": "http://localhost:3000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
        ({"origin": "https://example.com", "authorization": "Bearer "}, 403),
    ],
)
def test_cross_site_posts_are_refused(client, headers, status):
    assert client.post("/generate", data=REFUND, headers=headers).status_code == status


@pytest.fixture
def remote(make_client):
    return make_client("https://tests.example.com", "192.0.2.7", P2P_API_TOKEN=TOKEN)


def test_with_a_token_all_but_health_and_sign_in_need_it(remote):
    bearer = {"authorization": f"Bearer {TOKEN}"}
    preview = f"/previews/{remote.post('/generate', json=REFUND, headers=bearer).json()['id']}"
    for headers in ({}, {"authorization": "Bearer wrong"}, {"cookie": "p2p_session=9999999999.0"}):
        for path in ("/", "/project", preview, f"{preview}/generated_tests.zip"):
            assert remote.get(path, headers=headers).status_code == 401
        for path in ("/generate", f"{preview}/0/try", f"{preview}/0/regenerate"):
            assert remote.post(path, json=REFUND, headers=headers).status_code == 401
    assert remote.get("/health").json() == {"status": "ok"}
    assert 'action="/sign-in"' in remote.get("/", headers=HTML).text


def test_a_session_holds_no_token_and_ends(remote, monkeypatch):
    assert remote.post("/sign-in", data={"token": "wröng"}).status_code == 401
    cookie = remote.post("/sign-in", data={"token": TOKEN}).history[0].headers["set-cookie"]
    assert TOKEN not in cookie
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(cookie.split("; "))
    assert remote.get("/").status_code == 200
    other_site = {"origin": "https://other.example.com"}
    assert remote.post("/generate", data=REFUND, headers=other_site).status_code == 403
    remote.post("/sign-out")
    assert remote.get("/", headers={"cookie": cookie.partition(";")[0]}).status_code == 401

    monkeypatch.setattr(access, "SESSION_SECONDS", -1)
    signed_in = remote.post("/sign-in", data={"token": TOKEN}, follow_redirects=False)
    expired = signed_in.headers["set-cookie"].partition(";")[0]
    assert remote.get("/", headers={"cookie": expired}).status_code == 401


@pytest.mark.parametrize(
    ("then", "location"),
    [
        ("/project?project=a%20b", "/project?project=a%20b"),
        *(
            (odd, "/")
            for odd in ("//example.com", "/\\example.com", "https://example.com", "/\t/x")
        ),
    ],
)
def test_signing_in_leads_on_within_this_server(remote, then, location):
    form = {"token": TOKEN, "then": then}
    assert (
        remote.post("/sign-in", data=form, follow_redirects=False).headers["location"] == location
    )


def test_a_wrong_token_keeps_the_interrupted_form(remote):
    asked = remote.post("/generate", data={"llm_output": "Mine"}, headers=HTML).text
    form = {"token": "wrong", "then": "/generate", "llm_output": "Mine"}
    refused = remote.post("/sign-in", data=form, headers=HTML).text

    assert ["not this server" in page for page in (asked, refused)] == [False, True]
    for page in (asked, refused):
        assert 'name="llm_output" value="Mine"' in page
        assert 'name="then" value="/generate"' in page


def test_secrets_can_be_files(make_client, tmp_path):
    path = tmp_path / "token"
    with pytest.raises(UsageError, match="Cannot read P2P_API_TOKEN_FILE"):
        make_client(P2P_API_TOKEN_FILE=str(path))
    path.write_text("\n")
    with pytest.raises(UsageError, match="empty"):
        make_client()
    path.write_text(f"{TOKEN}\n")
    client = make_client()
    assert client.get("/").status_code == 401
    assert client.get("/", headers={"authorization": f"Bearer {TOKEN}"}).status_code == 200


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['fastapi'] = None; import phoenix2pytest.web"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert 'pip install ".[web]"' in done.stderr.splitlines()[-1]
