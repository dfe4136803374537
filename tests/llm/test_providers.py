"""Naming a model, finding its server and signing in."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from phoenix2pytest.errors import ModelError, UsageError
from phoenix2pytest.llm.chat import Prompt, message
from phoenix2pytest.llm.model import Models
from phoenix2pytest.llm.providers import PROVIDERS, configured, is_spec, split_spec
from tests.llm.server import KEY, TOKEN
from tests.llm.services import variables


@pytest.fixture(autouse=True)
def _no_provider_is_set_up(monkeypatch):
    for name in {*variables(""), *(key for row in PROVIDERS.values() for key in row.keys)}:
        monkeypatch.delenv(name, raising=False)


def ask(models, spec, base_url=None):
    return models.open(spec, base_url).ask(Prompt([message("user", "Hi")])).text


def test_specs():
    assert split_spec(" openrouter/vendor/m:free") == ("openrouter", "vendor/m:free")
    assert all(is_spec(row.example) for row in PROVIDERS.values())
    assert not any(map(is_spec, ["openai", "qwen3", "meta-llama/Llama-3"]))
    for wrong in ("gpt-5", "claude/opus", "azure/"):
        with pytest.raises(UsageError, match="gemini, openai, anthropic"):
            split_spec(wrong)


def test_what_is_configured(monkeypatch):
    assert configured() == []
    for name in ("OLLAMA_HOST", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, "x")

    assert configured() == ["gemini", "anthropic", "ollama"]
    assert [name for name, row in PROVIDERS.items() if row.address()] == ["ollama"]


def test_default_models(monkeypatch):
    assert PROVIDERS["gemini"].default_models() == ("gemini-3.8-flash", "gemini-4-neon")
    assert PROVIDERS["anthropic"].default_models() is None
    assert PROVIDERS["openai"].default_models() == ("default", "default")
    monkeypatch.setenv("OPENAI_MODEL", "qwen")
    assert PROVIDERS["openai"].default_models() == ("qwen", "qwen")


@pytest.mark.parametrize(
    ("spec", "address", "remedy"),
    [
        ("gemini/m", None, "GEMINI_API_KEY"),
        ("openai/m", None, "OPENAI_API_KEY, or OPENAI_BASE_URL"),
        ("anthropic/m", None, "ANTHROPIC_API_KEY"),
        ("openrouter/m", None, "OPENROUTER_API_KEY"),
        ("azure/m", None, "AZURE_OPENAI_ENDPOINT and AZURE_OPENAI_API_KEY"),
        ("azure/m", "http://localhost", "AZURE_OPENAI_API_KEY"),
        ("openai/m", "localhost:8080", "must look like"),
        ("ollama/m", "localhost:port", "must look like"),
    ],
)
def test_a_missing_setting_is_named(spec, address, remedy):
    with pytest.raises(UsageError, match=remedy):
        Models(1).open(spec, address)


@pytest.mark.parametrize("name", PROVIDERS)
def test_a_mangled_key_is_not_shown(monkeypatch, name):
    monkeypatch.setenv(next(iter(PROVIDERS[name].keys)), "secret\npart")

    with pytest.raises(UsageError, match="holds a character") as raised:
        Models(1).open(f"{name}/m", "http://localhost")

    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        ("box", "http://box:11434"),
        (":5000", "http://127.0.0.1:5000"),
        ("[::1]", "http://[::1]:11434"),
        ("https://me:secret@box/v1/", "https://box"),
    ],
)
def test_ollamas_host_may_be_short(monkeypatch, host, address):
    monkeypatch.setenv("OLLAMA_HOST", host)

    assert Models(1).open("ollama/m").where == f"Ollama at {address}/v1"


def test_opening_loads_no_client_and_makes_no_request(server):
    code = (
        "import sys; from phoenix2pytest.llm.model import Models, PROVIDERS\n"
        "with Models(1) as models: [models.open(row.example) for row in PROVIDERS.values()]\n"
        "assert not {'httpx', 'httpx2', 'google.genai'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
    assert server.requests == []


def test_models_on_one_server_share_a_caller_until_closed(server, models):
    with ThreadPoolExecutor(8) as pool:
        opened = list(pool.map(models.open, [f"openai/m{n}" for n in range(8)]))

    assert len({model.caller for model in opened}) == 1
    assert models.open("openai/m", f"{server.url}/api/v1").caller is not opened[0].caller
    assert opened[0].where == f"OpenAI-compatible server at {server.url}/v1"
    models.close()
    with pytest.raises(ModelError, match="stopped"):
        opened[0].ask(Prompt([]))


V1 = "/openai/v1/chat/completions"
DATED = "/openai/deployments/m/chat/completions?api-version=2024-10-21"


@pytest.mark.parametrize(
    ("spec", "given", "version", "called"),
    [
        ("azure/m", "/", "", V1),
        ("azure/m", "/openai/v1/", "2024-10-21", V1),
        ("azure/m", "", "2024-10-21", DATED),
        ("azure/m", DATED.replace("/m/", "/other/"), "2023-05-15", DATED),
        ("azure/m", "/openai/responses?api-version=2024-10-21", "", DATED),
        ("openai/m", "/openai/deployments/m?api-version=2024-10-21", "", DATED),
        ("openai/m", DATED, "", DATED),
    ],
)
def test_azures_addresses(server, models, monkeypatch, spec, given, version, called):
    monkeypatch.setenv("OPENAI_API_VERSION", version)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)

    assert ask(models, spec, server.url + given) == "Hello."
    [request] = server.requests
    assert (request.path, request.headers["api-key"]) == (called, KEY)
    assert "authorization" not in request.headers


@pytest.mark.parametrize("name", ["azure", "anthropic"])
def test_a_token_serves_in_place_of_a_key(models, monkeypatch, name):
    key, token = PROVIDERS[name].keys
    monkeypatch.delenv(key)
    monkeypatch.setenv(token, TOKEN)

    assert ask(models, f"{name}/m") == "Hello."


def test_gemini_stores_nothing_and_an_alias_gets_the_beta_api(server, models):
    ask(models, "gemini/m")
    ask(models, "gemini/gemini-flash-latest")

    assert [request.path.partition(":")[0] for request in server.requests] == [
        "/v1/models/m",
        "/v1beta/models/gemini-flash-latest",
    ]
    assert "google-genai-sdk" in server.requests[0].headers["user-agent"]
    assert server.requests[0].body["store"] is False


def test_vertex_with_a_project(server, models, vertex_project):
    assert (ask(models, "gemini/m"), models.open("gemini/m").where) == (
        "Hello.",
        "Gemini on Vertex",
    )
    [request] = server.requests
    assert request.path.startswith("/v1beta1/projects/shop/locations/eu/publishers/google/models/")
    assert request.headers["authorization"] == f"Bearer {TOKEN}"
    assert "x-goog-api-key" not in request.headers


@pytest.mark.parametrize(
    ("changed", "host"),
    [
        ({}, "aiplatform.eu.rep"),
        ({"GOOGLE_CLOUD_LOCATION": ""}, "aiplatform"),
        ({"GOOGLE_CLOUD_PROJECT": ""}, "aiplatform"),
        ({"GOOGLE_GENAI_USE_VERTEXAI": ""}, "generativelanguage"),
    ],
)
def test_googles_sdk_chooses_its_own_address(vertex_project, monkeypatch, changed, host):
    for name, value in (changed | {"GEMINI_API_KEY": KEY}).items():
        monkeypatch.setenv(name, value)

    # The client is only made, and sends nothing.
    with Models(60).open("gemini/m").caller.transport._connect() as client:
        assert client._api_client._http_options.base_url == f"https://{host}.googleapis.com/"


def test_vertex_with_a_key(server, models, monkeypatch):
    monkeypatch.setenv("GOOGLE_GENAI_USE_ENTERPRISE", "1")

    assert ask(models, "gemini/m") == "Hello."
    assert server.requests[0].path.startswith("/v1beta1/publishers/google/models/")


def test_vertex_without_credentials(models, vertex_project, monkeypatch):
    from google.auth.exceptions import DefaultCredentialsError

    def none_found(**_):
        raise DefaultCredentialsError("Your default credentials were not found.")

    monkeypatch.setattr("google.auth.default", none_found)

    with pytest.raises(ModelError, match="credentials were not found"):
        ask(models, "gemini/m")


@pytest.mark.parametrize("name", ["openai", "ollama"])
@pytest.mark.parametrize(("served", "used"), [(["smol"], "smol"), ([], "default")])
def test_a_local_server_needs_no_key_and_no_model_id(server, models, name, served, used):
    server.models = served

    ask(models, f"{name}/default")

    assert server.requests[0].model == used
    assert "authorization" not in server.requests[0].headers


def test_a_server_with_several_models_lists_them(server, models):
    server.models = ["qwen", "llama"]

    with pytest.raises(ModelError, match="--model: llama, qwen"):
        ask(models, "openai/default")
