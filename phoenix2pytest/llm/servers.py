"""Where a provider is and how to sign in, from the variables that its own SDK reads."""

import os
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

from phoenix2pytest.errors import UsageError


def variable(*names: str) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)


def _key(*names: str) -> str | None:
    key = variable(*names)
    # An HTTP library's complaint about a header would quote the key.
    if key and not (key.isascii() and key.isprintable()):
        raise UsageError(f"{' or '.join(names)} holds a character that no key has. Copy it again.")
    return key


def _address(url: str) -> str:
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
class GeminiServer:
    """The Gemini Developer API, or Vertex."""

    base_url: str
    api_version: str | None
    vertex: bool
    api_key: str | None = field(repr=False)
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
    def from_environment(cls, base_url: str | None = None) -> Self:
        vertex, project = cls._on_vertex(), cls._project()
        key = _key("GOOGLE_API_KEY", "GEMINI_API_KEY")
        if not key and not project:
            raise UsageError(
                "Gemini has no credentials. Set GEMINI_API_KEY, or for Vertex set "
                "GOOGLE_GENAI_USE_VERTEXAI=true and GOOGLE_CLOUD_PROJECT."
            )
        location = variable("GOOGLE_CLOUD_LOCATION") or "global"
        if vertex:
            base_url = base_url or variable("GOOGLE_VERTEX_BASE_URL")
            base_url = base_url or _vertex_address(location if project else "global")
        else:
            base_url = base_url or variable("GOOGLE_GEMINI_BASE_URL")
            base_url = base_url or "https://generativelanguage.googleapis.com"
        version = variable("GOOGLE_GENAI_API_VERSION")
        return cls(_address(base_url), version, vertex, None if project else key, project, location)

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


@dataclass(frozen=True)
class OpenAIServer:
    """Any server that speaks OpenAI's chat completions."""

    base_url: str
    api_key: str | None = field(repr=False)

    @classmethod
    def from_environment(cls, base_url: str | None = None) -> Self:
        key = _key("OPENAI_API_KEY")
        base_url = base_url or variable("OPENAI_BASE_URL")
        if not base_url and not key:
            raise UsageError(
                "No OpenAI-compatible server is set. Set OPENAI_BASE_URL (such as "
                "http://localhost:11434/v1), and OPENAI_API_KEY if it needs a key."
            )
        return cls(_address(base_url or "https://api.openai.com/v1"), key)
