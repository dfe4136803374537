"""Where Phoenix is and how to sign in, from the variables that Phoenix's own client reads."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit

from phoenix2pytest.errors import UsageError
from phoenix2pytest.project import variables_in

DEFAULT_PORT = "6006"
DEFAULT_URL = f"http://127.0.0.1:{DEFAULT_PORT}"
SETTINGS_FILE = ".env.phoenix"
ADDRESS_VARIABLES = (
    "PHOENIX_ENDPOINT",
    "PHOENIX_COLLECTOR_ENDPOINT",
    "OTEL_EXPORTER_OTLP_ENDPOINT",
    "PHOENIX_BASE_URL",
)
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+\n[ -~]*", re.ASCII)  # its name, then its value


@dataclass(frozen=True)
class Connection:
    base_url: str = DEFAULT_URL
    """Holds no credential, so it can be printed and written into tests."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    configured: bool = True
    """False when no address was given and `base_url` is only the default."""
    project: str | None = None
    """The project that the environment names."""

    @classmethod
    def from_environment(cls, endpoint: str | None = None) -> Self:
        """Take each setting from the process's environment, else from `.env.phoenix`."""
        process, file = _non_blank(os.environ), _non_blank(_settings_file())
        address = (endpoint or "").strip() or _address(process) or _address(file)
        base_url, login = _split_address(address or DEFAULT_URL)
        return cls(
            base_url=base_url,
            headers=login | _headers(file | process),
            configured=bool(address),
            project=_project(process) or _project(file),
        )


def _non_blank(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value.strip() for name, value in variables.items() if value.strip()}


def _settings_file() -> Mapping[str, str]:
    for path in (folder / SETTINGS_FILE for folder in (Path.cwd(), *Path.cwd().parents)):
        # Someone else's file in a shared parent folder must not decide where a key is sent.
        if os.path.isfile(path) and (os.name != "posix" or path.stat().st_uid == os.getuid()):
            return variables_in(path, interpolate=False)
    return {}


def _project(variables: Mapping[str, str]) -> str | None:
    return variables.get("PHOENIX_PROJECT") or variables.get("PHOENIX_PROJECT_NAME")


def _address(variables: Mapping[str, str]) -> str | None:
    for name in ADDRESS_VARIABLES:
        if name in variables:
            return variables[name]
    if "PHOENIX_HOST" not in variables and "PHOENIX_PORT" not in variables:
        return None
    host = variables.get("PHOENIX_HOST", "0.0.0.0")
    if "://" in host:
        return host
    if host in ("0.0.0.0", "::"):  # what a server listens on, not an address to call
        host = "127.0.0.1"
    elif host.count(":") > 1 and not host.startswith("["):
        host = f"[{host}]"
    return f"http://{host}:{variables.get('PHOENIX_PORT', DEFAULT_PORT)}"


def _split_address(address: str) -> tuple[str, dict[str, str]]:
    """Return the base URL, and the header for any `user:password@` in the address."""
    try:
        url = urlsplit(address if "://" in address else f"http://{address}")
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise UsageError(
            f"The Phoenix address is not an HTTP URL. Set PHOENIX_ENDPOINT like {DEFAULT_URL}."
        )
    # People paste the collector's URL, or that of the page they are looking at.
    path = re.sub(r"/(v1(/traces)?|projects(/.*)?|redirects/.*)$", "", url.path.rstrip("/"))
    base_url = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{path}"
    if not url.username:
        return base_url, {}
    login = unquote(f"{url.username}:{url.password or ''}")
    return base_url, {"authorization": f"Basic {b64encode(login.encode()).decode()}"}


def _headers(variables: Mapping[str, str]) -> dict[str, str]:
    text = variables.get("PHOENIX_CLIENT_HEADERS", "")
    try:
        if text.startswith("{"):
            pairs = json.loads(text).items()
        else:
            pairs = (map(unquote, pair.split("=", 1)) for pair in text.split(",") if pair.strip())
        headers = {name.strip().lower(): str(value).strip() for name, value in pairs}
    except ValueError:
        problem = "PHOENIX_CLIENT_HEADERS must be name=value,name=value or a JSON object."
        raise UsageError(problem) from None
    if key := variables.get("PHOENIX_API_KEY"):
        headers.setdefault("authorization", f"Bearer {key}")
    # httpx would reject these too, but its message quotes the value.
    if not all(_HEADER.fullmatch(f"{name}\n{value}") for name, value in headers.items()):
        raise UsageError(
            "PHOENIX_API_KEY or PHOENIX_CLIENT_HEADERS holds a character that cannot be sent in "
            "an HTTP header. Copy the value again."
        )
    return headers
