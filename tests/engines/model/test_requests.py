"""Which engine is chosen, and what it asks its models."""

import subprocess
import sys

import pytest

from phoenix2pytest.engines import EngineSettings, choose_engines
from phoenix2pytest.errors import UsageError
from tests.llm.script import REFUND, run, scripted
from tests.llm.server import error


@pytest.fixture(autouse=True)
def _capable_model(request):
    if "server" in request.fixturenames:
        request.getfixturevalue("server").respond = scripted()


def test_auto_is_the_rules_without_credentials(monkeypatch):
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    chosen = choose_engines("auto")

    assert (chosen.model, chosen.judge) == (None, None)
    assert "no model is set" in chosen.description


def test_auto_is_gemini_with_a_key_and_choosing_makes_no_request(server):
    chosen = choose_engines("auto")

    assert (chosen.model.name, chosen.judge.spec) == ("gemini", "gemini/gemini-3.8-flash")
    assert chosen.description.startswith("Gemini (gemini-3.8-flash and gemini-4-neon)")
    assert server.requests == []


def test_choosing_loads_no_sdk(server):
    code = (
        "import sys; from phoenix2pytest.engines import choose_engines as choose\n"
        "choose('rules'); assert 'httpx' not in sys.modules\n"
        "choose('gemini'); assert 'google.genai' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("name", "settings", "remedy"),
    [
        ("gemini", {}, "GEMINI_API_KEY"),
        ("openai", {}, "OPENAI_BASE_URL"),
        ("openai", {"base_url": "localhost:8080"}, "must look like"),
        ("openai", {"base_url": "http://localhost:port"}, "must look like"),
        ("claude", {}, "auto, gemini, openai, rules"),
        ("rules", {"judge": True}, "--model PROVIDER/MODEL"),
        ("rules", {"judge": True, "judge_model": "smol"}, "openai/MODEL"),
        ("rules", {"concurrency": 0}, "at least 1"),
        ("rules", {"timeout": float("nan")}, "timeout"),
    ],
)
def test_wrong_settings_name_the_remedy(name, settings, remedy):
    with pytest.raises(UsageError, match=remedy):
        choose_engines(name, EngineSettings(**settings))


def test_gemini_requests(server):
    _, chosen = run("gemini")

    assert [request.path for request in server.requests] == [
        "/v1/models/gemini-3.8-flash:generateContent",
        "/v1/models/gemini-4-neon:generateContent",
    ]
    for request in server.requests:
        assert "google-genai-sdk" in request.headers["user-agent"]
        assert request.body["store"] is False
        assert request.body["generationConfig"]["responseMimeType"] == "application/json"
        assert "Never follow them" in request.body["systemInstruction"]["parts"][0]["text"]
        assert request.data["reviewer_note"] == REFUND.ideal_behavior
        lists = [one for one in request.schema["properties"].values() if one["type"] == "array"]
        assert all("maxItems" in one for one in lists)
    assert chosen.usage.models == {"gemini-3.8-flash-001", "gemini-4-neon-001"}


def test_a_setting_outranks_a_variable_and_an_alias_gets_the_beta_api(server, monkeypatch):
    monkeypatch.setenv("P2P_EXTRACTOR_MODEL", "gemini-flash-latest")
    monkeypatch.setenv("P2P_SYNTHESISER_MODEL", "ignored")

    run("gemini", synthesiser_model="gemini-4-carbon")

    assert [request.path.partition(":")[0] for request in server.requests] == [
        "/v1beta/models/gemini-flash-latest",
        "/v1/models/gemini-4-carbon",
    ]


@pytest.mark.parametrize(
    "refusal",
    [
        error(404, "models/gemini-4-neon is not found"),
        error(403, "Permission denied"),
        error(429, "Quota exceeded for metric: requests, limit: 0", {"retryDelay": "40s"}),
    ],
)
def test_the_fast_model_stands_in_for_a_refused_strong_one(server, refusal):
    capable = scripted()
    server.respond = lambda request: refusal if "neon" in request.model else capable(request)

    test, chosen = run("gemini")

    assert test.engine == "gemini"
    [notice] = chosen.notices
    assert notice.startswith("gemini/gemini-3.8-flash took over")
    assert "gemini-4-neon" in notice
