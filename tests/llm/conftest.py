import pytest

from phoenix2pytest.llm import caller
from phoenix2pytest.llm.model import Models
from tests.llm.fixtures import vertex_project  # noqa: F401
from tests.llm.server import model_server
from tests.llm.services import PROVIDERS, Services, variables


@pytest.fixture
def server(monkeypatch):
    """Every provider's address points at this server."""
    monkeypatch.setattr(caller, "FIRST_BACKOFF_SECONDS", 0.01)
    with model_server(Services) as server:
        for name, value in variables(server.url).items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def models(server):
    with Models(timeout=60) as models:
        yield models


@pytest.fixture(params=PROVIDERS)
def provider(request):
    return request.param


@pytest.fixture
def model(models, provider):
    return models.open(f"{provider}/m")
