"""What the server is told at start. No request can change any of it."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from phoenix2pytest.engines import choose_engines
from phoenix2pytest.errors import UsageError
from phoenix2pytest.llm.providers import PROVIDERS
from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.phoenix.connection import Connection
from phoenix2pytest.redact import Redactor
from phoenix2pytest.settings import Settings, load_environment, load_settings


@dataclass(frozen=True)
class Config:
    settings: Settings
    redactor: Redactor
    phoenix: Connection
    engine_description: str
    uses_model: bool
    token: str = field(repr=False)
    """Empty when the server is for this machine alone."""

    @classmethod
    def from_environment(cls) -> Self:
        load_environment()
        _load_secret_files()
        settings, redactor = load_settings(engine=os.environ.get("P2P_ENGINE") or None)
        phoenix = Connection.from_environment(settings.endpoint)
        token = os.environ.get("P2P_API_TOKEN", "").strip()
        with choose_engines(settings.engine, settings.for_engines) as engines:
            uses_model = engines.model is not None
            return cls(settings, redactor, phoenix, engines.description, uses_model, token)

    def client(self) -> PhoenixClient:
        # Someone is waiting, and can try again sooner than a batch run would.
        return PhoenixClient(self.phoenix, attempts=2)


def _load_secret_files() -> None:
    """Each secret can also be given as the path of a file, in `<NAME>_FILE`."""
    model_keys = (key for provider in PROVIDERS.values() for key in provider.keys)
    for name in ("P2P_API_TOKEN", "PHOENIX_API_KEY", "PHOENIX_CLIENT_HEADERS", *model_keys):
        if path := os.environ.get(f"{name}_FILE"):
            try:
                secret = Path(path).read_text("utf-8-sig").strip()
            except (OSError, UnicodeDecodeError) as error:
                raise UsageError(f"Cannot read {name}_FILE: {error}") from None
            if not secret:
                raise UsageError(f"{name}_FILE names {path}, which is empty.")
            os.environ[name] = secret
