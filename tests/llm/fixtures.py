import pytest

from phoenix2pytest.llm import caller
from tests.llm.server import KEY, TOKEN, model_server


@pytest.fixture
def server(monkeypatch):
    """Every provider's address points at this server."""
    monkeypatch.setattr(caller, "FIRST_BACKOFF_SECONDS", 0.01)
    with model_server() as server:
        monkeypatch.setenv("GEMINI_API_KEY", KEY)
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
        monkeypatch.setenv("GOOGLE_VERTEX_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        yield server


@pytest.fixture(params=["gemini", "openai"])
def provider(request):
    return request.param


@pytest.fixture
def vertex_project(monkeypatch):
    """A project with made-up credentials, in place of the search for default ones."""
    import google.auth
    from google.oauth2.credentials import Credentials

    monkeypatch.setattr(google.auth, "default", lambda **_: (Credentials(TOKEN), "shop"))
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "shop")
    monkeypatch.setenv("GOOGLE_CLOUD_LOCATION", "eu")
