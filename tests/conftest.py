import os
import sys
import uuid

import httpcore  # noqa: F401
import pytest
from hypothesis import HealthCheck, settings

# Like httpcore, it loads lazily, and pytester would unload what one of its runs imported first.
import phoenix2pytest.pipeline  # noqa: F401
from scripts.phoenix_server import phoenix_server

OUTSIDE_SERVICES = ("GOOGLE_", "GEMINI_", "GCLOUD_", "OPENAI_", "PHOENIX_", "OTEL_", "P2P_")
OUTSIDE_SERVICES += ("ANTHROPIC_", "AZURE_", "OPENROUTER_", "OLLAMA_")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Done at import, so that session fixtures and child processes are covered too.
for name in [name for name in os.environ if name.startswith(OUTSIDE_SERVICES)]:
    del os.environ[name]
os.environ["NO_GCE_CHECK"] = "true"
# Or a generated test would be recorded in a developer's own Phoenix.
os.environ["PHOENIX_TEST_TRACKING"] = "false"


@pytest.fixture(autouse=True)
def _restore_environment():
    """The command loads `.env` files into the process."""
    before = dict(os.environ)
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture
def pytester(monkeypatch, pytester):
    """A run in this process must not mistake its suite for the checkout's own `generated_tests`."""
    for name in [name for name in sys.modules if name.startswith("generated_tests")]:
        monkeypatch.delitem(sys.modules, name)
    return pytester


@pytest.fixture(scope="session")
def phoenix_url(tmp_path_factory):
    """A real Phoenix. Set TEST_PHOENIX_URL to reuse one that is already running."""
    if running := os.environ.get("TEST_PHOENIX_URL"):
        yield running
        return
    with phoenix_server(tmp_path_factory.mktemp("phoenix")) as url:
        yield url


@pytest.fixture
def unique_name():
    """A project or dataset name that no other test on the same server uses."""
    return f"test-{uuid.uuid4().hex[:12]}"
