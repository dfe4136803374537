"""The providers that `PROVIDER/MODEL` can name, and the variables that set each one up."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from phoenix2pytest.errors import UsageError
from phoenix2pytest.llm.anthropic import AnthropicTransport
from phoenix2pytest.llm.chat import Transport
from phoenix2pytest.llm.gemini import FAST_MODEL, STRONG_MODEL
from phoenix2pytest.llm.gemini_sdk import GeminiTransport
from phoenix2pytest.llm.openai import OPENAI_ADDRESS, SERVED_MODEL, OpenAITransport
from phoenix2pytest.llm.servers import (
    AzureServer,
    GeminiServer,
    HttpServer,
    Server,
    checked_address,
    secret,
    shown,
    variable,
)

_BEARER = "authorization"
_OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Provider:
    name: str
    title: str
    example_model: str
    keys: Mapping[str, str]
    """Each variable that may hold the key, with the header that carries it. The first wins."""
    address_variable: str | None = None
    default_address: str | None = None
    needs_key: bool = True
    """At the default address. A server of the user's own decides for itself."""
    header_variables: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, object] = field(default_factory=dict)
    protocol: Callable[[HttpServer, float], Transport] = OpenAITransport
    serves_a_model: bool = False
    """A server may have just one model, which then needs no id."""
    model_variable: str | None = None

    @property
    def example(self) -> str:
        """A spec to show in a hint."""
        return f"{self.name}/{self.example_model}"

    def default_models(self) -> tuple[str, str] | None:
        """The ids of the extractor and the synthesiser. None if the user must name a model."""
        served = variable(self.model_variable) if self.model_variable else None
        return (served or SERVED_MODEL,) * 2 if self.serves_a_model else None

    def has_address(self) -> bool:
        return bool(self._address())

    def is_configured(self) -> bool:
        return self.has_address() or bool(variable(*self.keys))

    def describe(self, server: Server) -> str:
        return f"{self.title} at {shown(server.base_url)}"

    def transport(self, base_url: str | None, socket_timeout: float) -> Transport:
        """It connects at its first call. Raises `UsageError` if the provider is not set up."""
        base_url = base_url or self._address()
        holder = next(filter(variable, self.keys), None)
        if not base_url and (not self.default_address or (self.needs_key and not holder)):
            raise UsageError(f"{self.name}/ models are not set up. Set {self._to_set()}.")
        headers = {h: value for name, h in self.header_variables.items() if (value := secret(name))}
        if key := holder and secret(holder):
            header = self.keys[holder]
            headers[header] = f"Bearer {key}" if header == _BEARER else key
        server = self._server(base_url or self.default_address or "", key, headers)
        return self.protocol(server, socket_timeout)

    def _address(self) -> str | None:
        return variable(self.address_variable) if self.address_variable else None

    def _to_set(self) -> str:
        key = next(iter(self.keys))
        if not self.default_address:
            return f"{self.address_variable} and {key}"
        return key + f", or {self.address_variable} for your own server" * bool(
            self.address_variable
        )

    def _server(self, address: str, key: str | None, headers: dict[str, str]) -> HttpServer:
        if key and "api-version=" in address:  # Azure, which would take a bearer for a token
            headers["api-key"] = key
            headers.pop(_BEARER, None)
        return HttpServer(self.name, checked_address(address), key, headers, self.options)


class _Azure(Provider):
    def _server(self, address: str, key: str | None, headers: dict[str, str]) -> HttpServer:
        if not key:
            raise UsageError(f"Azure has no credentials. Set {' or '.join(self.keys)}.")
        version = variable("OPENAI_API_VERSION")
        return AzureServer(self.name, checked_address(address), key, headers, {}, version)


class _Ollama(Provider):
    def _server(self, address: str, key: str | None, headers: dict[str, str]) -> HttpServer:
        """As Ollama's own client does, take a bare host, a bare `:port`, or both."""
        if "://" not in address:
            parts = urlsplit(
                checked_address(f"http://{'127.0.0.1' * (address[0] == ':')}{address}")
            )
            port = "" if parts.port else f":{_OLLAMA_PORT}"
            address = parts._replace(netloc=parts.netloc + port).geturl()
        return super()._server(f"{address.rstrip('/').removesuffix('/v1')}/v1", key, headers)


class _Gemini(Provider):
    def default_models(self) -> tuple[str, str]:
        return FAST_MODEL, STRONG_MODEL

    def is_configured(self) -> bool:
        """An address is not enough, as the SDK wants credentials wherever it calls."""
        return GeminiServer.has_credentials()

    def describe(self, server: Server) -> str:
        on_vertex = isinstance(server, GeminiServer) and server.vertex
        return f"{self.title} on Vertex" if on_vertex else self.title

    def transport(self, base_url: str | None, socket_timeout: float) -> Transport:
        return GeminiTransport(GeminiServer.from_environment(base_url), socket_timeout)

    def _address(self) -> str | None:
        return GeminiServer.own_address()


_ROWS = (
    _Gemini(
        "gemini",
        "Gemini",
        FAST_MODEL,
        keys=dict.fromkeys(("GOOGLE_API_KEY", "GEMINI_API_KEY"), "x-goog-api-key"),
    ),
    Provider(
        "openai",
        "OpenAI-compatible server",
        "MODEL",
        keys={"OPENAI_API_KEY": _BEARER},
        address_variable="OPENAI_BASE_URL",
        default_address=OPENAI_ADDRESS,
        header_variables={
            "OPENAI_ORG_ID": "openai-organization",
            "OPENAI_PROJECT_ID": "openai-project",
        },
        serves_a_model=True,
        model_variable="OPENAI_MODEL",
    ),
    Provider(
        "anthropic",
        "Anthropic",
        "claude-sonnet-5-5",
        keys={"ANTHROPIC_API_KEY": "x-api-key", "ANTHROPIC_AUTH_TOKEN": _BEARER},
        address_variable="ANTHROPIC_BASE_URL",
        default_address="https://api.anthropic.com",
        header_variables={"ANTHROPIC_WORKSPACE_ID": "anthropic-workspace-id"},
        protocol=AnthropicTransport,
    ),
    _Azure(
        "azure",
        "Azure OpenAI",
        "DEPLOYMENT",
        keys={"AZURE_OPENAI_API_KEY": "api-key", "AZURE_OPENAI_AD_TOKEN": _BEARER},
        address_variable="AZURE_OPENAI_ENDPOINT",
    ),
    Provider(
        "openrouter",
        "OpenRouter",
        "VENDOR/MODEL",
        keys={"OPENROUTER_API_KEY": _BEARER},
        address_variable="OPENROUTER_BASE_URL",
        default_address="https://openrouter.ai/api/v1",
        # Or it may drop the middle of a prompt that does not fit.
        options={"plugins": [{"id": "context-compression", "enabled": False}]},
    ),
    _Ollama(
        "ollama",
        "Ollama",
        "MODEL",
        keys={"OLLAMA_API_KEY": _BEARER},
        address_variable="OLLAMA_HOST",
        default_address="127.0.0.1",
        needs_key=False,
        serves_a_model=True,
    ),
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
