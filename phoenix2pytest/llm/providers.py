"""The providers that `PROVIDER/MODEL` can name, set up by the variables of their own SDKs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from phoenix2pytest.errors import UsageError
from phoenix2pytest.llm import gemini, openai
from phoenix2pytest.llm.anthropic import AnthropicTransport
from phoenix2pytest.llm.servers import Server, variable
from phoenix2pytest.llm.transport import Transport

_BEARER = "authorization"


@dataclass(frozen=True)
class Provider:
    name: str
    title: str
    keys: Mapping[str, str]
    """Each variable that may hold the key, with the header that carries it. The first wins."""
    address_variable: str
    default_address: str = ""
    transport: type[Transport] = openai.OpenAITransport
    example_model: str = "MODEL"
    other_headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def example(self) -> str:
        """A spec to show in a hint."""
        return f"{self.name}/{self.example_model}"

    def default_models(self) -> tuple[str, str] | None:
        """The ids of the extractor and the synthesiser. None if the user must name a model."""
        return {
            "gemini": (gemini.FAST_MODEL, gemini.STRONG_MODEL),
            "openai": (variable("OPENAI_MODEL") or openai.SERVED_MODEL,) * 2,
            "ollama": (openai.SERVED_MODEL,) * 2,
        }.get(self.name)

    def address(self) -> str | None:
        return variable(self.address_variable)

    def is_configured(self) -> bool:
        return bool(self.address() or variable(*self.keys))

    def server(self, base_url: str | None) -> Server:
        """Raises `UsageError` if the provider is not set up."""
        key = variable(*self.keys) or ""
        headers = {h: text for name, h in self.other_headers.items() if (text := variable(name))}
        if header := next((h for name, h in self.keys.items() if variable(name)), None):
            headers[header] = f"Bearer {key}" if header == _BEARER else key
        # An HTTP library's complaint about a header would quote the key.
        if not all(text.isascii() and text.isprintable() for text in headers.values()):
            names = " or ".join(filter(variable, [*self.keys, *self.other_headers]))
            raise UsageError(f"{names} holds a character that no key has. Copy it again.")
        address = self._address_to_call(base_url or self.address(), has_key=bool(key))
        return Server(self.name, address.rstrip("/"), key, headers)

    def _address_to_call(self, given: str | None, has_key: bool) -> str:
        """A server of the user's own decides for itself whether it wants a key."""
        if not (given or has_key):
            key, address = next(iter(self.keys)), self.address_variable
            raise self._not_set_up(f"{key}, or {address} for your own server")
        return given or self.default_address

    def _not_set_up(self, variables: str) -> UsageError:
        return UsageError(f"{self.title} has no credentials. Set {variables}.")


class _Azure(Provider):
    def _address_to_call(self, given: str | None, has_key: bool) -> str:
        if not (given and has_key):
            raise self._not_set_up("AZURE_OPENAI_ENDPOINT and AZURE_OPENAI_API_KEY")
        return given


class _Ollama(Provider):
    def _address_to_call(self, given: str | None, has_key: bool) -> str:
        """As Ollama's own client does, take a bare host, a bare `:port`, or both."""
        address = given or ""
        if bare := re.fullmatch(r"(\[.*\]|[^:/]*)(:[^/]+)?(/.*)?", address):
            address = f"http://{bare[1] or '127.0.0.1'}{bare[2] or ':11434'}{bare[3] or ''}"
        return f"{address.rstrip('/').removesuffix('/v1')}/v1"


class _Gemini(Provider):
    def address(self) -> str | None:
        return variable("GOOGLE_VERTEX_BASE_URL" if gemini.on_vertex() else self.address_variable)

    def is_configured(self) -> bool:
        """An address is not enough, as the SDK wants credentials wherever it calls."""
        return bool(gemini.vertex_project() or variable(*self.keys))

    def _address_to_call(self, given: str | None, has_key: bool) -> str:
        if not self.is_configured():
            vertex = "GOOGLE_GENAI_USE_VERTEXAI=true and GOOGLE_CLOUD_PROJECT"
            raise self._not_set_up(f"GEMINI_API_KEY, or for Vertex set {vertex}")
        return given or ""


_ROWS = (
    _Gemini(
        "gemini",
        "Gemini",
        dict.fromkeys(("GOOGLE_API_KEY", "GEMINI_API_KEY"), "x-goog-api-key"),
        "GOOGLE_GEMINI_BASE_URL",
        transport=gemini.GeminiTransport,
        example_model=gemini.FAST_MODEL,
    ),
    Provider(
        "openai",
        "OpenAI-compatible server",
        {"OPENAI_API_KEY": _BEARER},
        "OPENAI_BASE_URL",
        openai.OPENAI_ADDRESS,
        other_headers={
            "OPENAI_ORG_ID": "openai-organization",
            "OPENAI_PROJECT_ID": "openai-project",
        },
    ),
    Provider(
        "anthropic",
        "Anthropic",
        {"ANTHROPIC_API_KEY": "x-api-key", "ANTHROPIC_AUTH_TOKEN": _BEARER},
        "ANTHROPIC_BASE_URL",
        "https://api.anthropic.com",
        AnthropicTransport,
        example_model="claude-sonnet-5-5",
        other_headers={"ANTHROPIC_WORKSPACE_ID": "anthropic-workspace-id"},
    ),
    _Azure(
        "azure",
        "Azure OpenAI",
        {"AZURE_OPENAI_API_KEY": "api-key", "AZURE_OPENAI_AD_TOKEN": _BEARER},
        "AZURE_OPENAI_ENDPOINT",
        example_model="DEPLOYMENT",
    ),
    Provider(
        "openrouter",
        "OpenRouter",
        {"OPENROUTER_API_KEY": _BEARER},
        "OPENROUTER_BASE_URL",
        "https://openrouter.ai/api/v1",
        example_model="VENDOR/MODEL",
    ),
    _Ollama("ollama", "Ollama", {"OLLAMA_API_KEY": _BEARER}, "OLLAMA_HOST"),
)
PROVIDERS = {row.name: row for row in _ROWS}


def is_spec(text: str) -> bool:
    provider, slash, _ = text.strip().partition("/")
    return bool(slash) and provider in PROVIDERS


def split_spec(spec: str) -> tuple[str, str]:
    """`PROVIDER/MODEL` as its two parts. The model's id may hold slashes of its own."""
    provider, _, model = spec.strip().partition("/")
    if provider not in PROVIDERS or not model:
        raise UsageError(
            f"{spec!r} does not name a model. Write PROVIDER/MODEL, such as openai/MODEL for any "
            f"OpenAI-compatible server. The providers are {', '.join(PROVIDERS)}."
        )
    return provider, model


def configured() -> list[str]:
    """The providers whose key or address is set, Gemini first."""
    return [name for name, row in PROVIDERS.items() if row.is_configured()]
