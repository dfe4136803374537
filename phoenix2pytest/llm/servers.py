"""Where a provider is and how to sign in, from the variables that its own SDK reads."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import parse_qs, quote, urlsplit

from phoenix2pytest.errors import UsageError


def variable(*names: str) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)


def secret(*names: str) -> str | None:
    key = variable(*names)
    # An HTTP library's complaint about a header would quote the key.
    if key and not (key.isascii() and key.isprintable()):
        raise UsageError(f"{' or '.join(names)} holds a character that no key has. Copy it again.")
    return key


def checked_address(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UsageError("A model server's address must look like http://localhost:11434/v1.")
    return url.rstrip("/")


def shown(url: str) -> str:
    """An address without the password that it may hold."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


@dataclass(frozen=True)
class Server:
    provider: str
    base_url: str
    api_key: str | None = field(repr=False)


@dataclass(frozen=True)
class HttpServer(Server):
    headers: Mapping[str, str] = field(repr=False)
    options: Mapping[str, object]
    """What every request's body also holds."""

    def url(self, path: str, instead_of: str = "") -> str:
        """The address with a path added before its query, in place of a final `instead_of`."""
        parts = urlsplit(self.base_url)
        base = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix(instead_of)
        return parts._replace(path=base + path).geturl()

    def chat_url(self, model: str) -> str:
        return self.url("/chat/completions")


@dataclass(frozen=True)
class AzureServer(HttpServer):
    """Its address is a resource's endpoint, or any longer one that the portal shows."""

    api_version: str | None

    def chat_url(self, model: str) -> str:
        parts = urlsplit(self.base_url)
        root = re.sub(r"/openai(/(v1|deployments|responses)(/.*)?)?/?$", "", parts.path).rstrip("/")
        version = parse_qs(parts.query).get("api-version", [self.api_version])[0]
        path, query = f"{root}/openai/v1", parts.query
        if version and version[0].isdigit() and not parts.path.startswith(path):
            path = f"{root}/openai/deployments/{quote(model, safe='')}"
            query = query or f"api-version={version}"
        return parts._replace(path=f"{path}/chat/completions", query=query).geturl()


@dataclass(frozen=True)
class GeminiServer(Server):
    """The Gemini Developer API, or Vertex."""

    api_version: str | None
    vertex: bool
    project: str | None
    location: str

    @staticmethod
    def _on_vertex() -> bool:
        switch = variable("GOOGLE_GENAI_USE_ENTERPRISE", "GOOGLE_GENAI_USE_VERTEXAI") or ""
        return switch.lower() in ("true", "1")

    @classmethod
    def _project(cls) -> str | None:
        return variable("GOOGLE_CLOUD_PROJECT") if cls._on_vertex() else None

    @classmethod
    def has_credentials(cls) -> bool:
        return bool(cls._project() or variable("GOOGLE_API_KEY", "GEMINI_API_KEY"))

    @classmethod
    def own_address(cls) -> str | None:
        return variable("GOOGLE_VERTEX_BASE_URL" if cls._on_vertex() else "GOOGLE_GEMINI_BASE_URL")

    @classmethod
    def from_environment(cls, base_url: str | None = None) -> Self:
        vertex, project = cls._on_vertex(), cls._project()
        key = secret("GOOGLE_API_KEY", "GEMINI_API_KEY")
        if not key and not project:
            raise UsageError(
                "Gemini has no credentials. Set GEMINI_API_KEY, or for Vertex set "
                "GOOGLE_GENAI_USE_VERTEXAI=true and GOOGLE_CLOUD_PROJECT."
            )
        location = variable("GOOGLE_CLOUD_LOCATION") or "global"
        base_url = base_url or cls.own_address()
        if vertex:
            base_url = base_url or _vertex_address(location if project else "global")
        else:
            base_url = base_url or "https://generativelanguage.googleapis.com"
        version = variable("GOOGLE_GENAI_API_VERSION")
        key = None if project else key
        return cls("gemini", checked_address(base_url), key, version, vertex, project, location)

    def version_for(self, model: str) -> str:
        # Only the beta API knows aliases such as gemini-flash-latest.
        version = self.api_version or ("beta" if self.vertex or model.endswith("-latest") else "v1")
        return {"beta": "v1beta1" if self.vertex else "v1beta"}.get(version, version)


def _vertex_address(location: str) -> str:
    if location == "global":
        return "https://aiplatform.googleapis.com"
    if location in ("us", "eu"):
        return f"https://aiplatform.{location}.rep.googleapis.com"
    return f"https://{location}-aiplatform.googleapis.com"
