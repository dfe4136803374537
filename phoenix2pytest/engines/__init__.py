"""Engines propose tests. `choose_engines` decides which of them get a try, and in what order."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Self, get_args

from phoenix2pytest.engines.draft import Engine
from phoenix2pytest.errors import UsageError
from phoenix2pytest.llm.servers import GeminiServer
from phoenix2pytest.llm.usage import Usage

EngineName = Literal["auto", "gemini", "openai", "rules"]
ENGINE_NAMES: tuple[EngineName, ...] = get_args(EngineName)

_NOTICES = threading.Lock()


@dataclass(frozen=True)
class EngineSettings:
    """What is left as None comes from the environment, else from the provider's default."""

    model: str | None = None
    """The model for both steps."""
    extractor_model: str | None = None
    synthesiser_model: str | None = None
    base_url: str | None = None
    concurrency: int = 32
    timeout: float = 120
    """Seconds for which the server may answer no call at all."""
    judge: bool = False
    judge_model: str | None = None
    """As `PROVIDER/MODEL`. By default the extractor's."""

    def __post_init__(self) -> None:
        if self.concurrency < 1:
            raise UsageError(f"The concurrency must be at least 1, not {self.concurrency}.")
        if not 0 < self.timeout <= 86_400:
            raise UsageError(f"The model timeout must be 0 to 86400 seconds, not {self.timeout}.")


@dataclass
class Engines:
    """The engines of one run. Leaving the `with` block abandons the calls that are under way."""

    name: str
    description: str
    engines: list[Engine]
    concurrency: int = 1
    usage: Usage = field(default_factory=Usage)
    notices: list[str] = field(default_factory=list)
    """Lines for the user that come up during the run, such as a change of model."""
    on_close: list[Callable[[], None]] = field(default_factory=list)

    def notify(self, line: str) -> None:
        with _NOTICES:
            if line not in self.notices:
                self.notices.append(line)

    def close(self) -> None:
        for close in self.on_close:
            close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def choose_engines(name: str = "auto", settings: EngineSettings | None = None) -> Engines:
    """Set up a run's engines. This makes no request, and loads no SDK."""
    from phoenix2pytest.engines.rules import RulesEngine  # which imports this package

    if name not in ENGINE_NAMES:
        raise UsageError(f"Unknown engine {name!r}. Choose from: {', '.join(ENGINE_NAMES)}.")
    settings = settings or EngineSettings()
    description = "built-in rules"
    if name == "auto":
        name = "gemini" if GeminiServer.has_credentials() else "rules"
        description += " (no Gemini credentials are set)"
    chosen = Engines(name, description, [RulesEngine()])
    if name != "rules" or settings.judge:
        from phoenix2pytest.engines.model import add_models

        add_models(chosen, settings)
    return chosen
