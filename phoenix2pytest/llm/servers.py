"""Where a provider is and how to sign in."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from phoenix2pytest.errors import UsageError


@dataclass(frozen=True)
class Server:
    provider: str
    base_url: str
    """Empty if the provider's SDK chooses it."""
    api_key: str = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.base_url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if self.base_url and not usable:
            raise UsageError("A model server's address must look like http://localhost:11434/v1.")

    @property
    def at(self) -> str:
        """Words to follow a name."""
        return f" at {shown(self.base_url)}" if self.base_url else ""

    def url(self, path: str, instead_of: str = "") -> str:
        """The address with a path added before its query, in place of a final `instead_of`."""
        parts = urlsplit(self.base_url)
        base = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix(instead_of)
        return parts._replace(path=base + path).geturl()


def variable(*names: str) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)


def shown(url: str) -> str:
    """An address without the password that it may hold."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
