"""Set up a run's engines and its judge. This makes no request, and loads no SDK."""

from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, Self, get_args

from phoenix2pytest.errors import UsageError
from phoenix2pytest.judge.setting import DEFAULT_TIMEOUT, JUDGE_VARIABLE, JudgeSetting
from phoenix2pytest.llm.model import Models
from phoenix2pytest.llm.providers import PROVIDERS, configured, is_spec, split_spec
from phoenix2pytest.llm.servers import shown, variable
from phoenix2pytest.llm.usage import Usage

if TYPE_CHECKING:
    from phoenix2pytest.engines.model import ModelEngine
    from phoenix2pytest.material import Asker

EngineName = Literal["auto", "gemini", "openai", "rules"]
ENGINE_NAMES: tuple[EngineName, ...] = get_args(EngineName)


@dataclass(frozen=True)
class EngineSettings:
    """What is left as None comes from the environment, else from the provider's default."""

    model: str | None = None
    """The model for both steps: `PROVIDER/MODEL`, or an id of the engine's provider."""
    extractor_model: str | None = None
    synthesiser_model: str | None = None
    base_url: str | None = None
    concurrency: int = 32
    timeout: float = DEFAULT_TIMEOUT
    """Seconds for which the server may answer no call at all."""
    judge: bool | None = None
    """By default there is one whenever a model generates."""
    judge_model: str | None = None
    """As `PROVIDER/MODEL`. By default the extractor's."""

    def __post_init__(self) -> None:
        if self.concurrency < 1:
            raise UsageError(f"The concurrency must be at least 1, not {self.concurrency}.")
        if not 0 < self.timeout <= 86_400:
            raise UsageError(f"The model timeout must be 0 to 86400 seconds, not {self.timeout}.")


@dataclass
class Engines:
    """The rules always run. Leaving the `with` block abandons the calls that are under way."""

    description: str = "built-in rules"
    model: "ModelEngine | None" = None
    judge: "Asker | None" = None
    judge_setting: JudgeSetting | None = None
    concurrency: int = 1
    usage: Usage = field(default_factory=Usage)
    unused_model: str | None = None
    """A model whose key is set, to suggest when failures wait for one."""
    opened: ExitStack = field(default_factory=ExitStack)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.opened.close()


def choose_engines(name: str = "auto", settings: EngineSettings | None = None) -> Engines:
    if name not in ENGINE_NAMES:
        raise UsageError(f"Unknown engine {name!r}. Choose from: {', '.join(ENGINE_NAMES)}.")
    settings = settings or EngineSettings()
    specs = None if name == "rules" else _specs(name, settings)
    if not specs and settings.judge:  # somebody has to write the criteria
        judge = settings.judge_model or variable(JUDGE_VARIABLE)
        if not judge and "gemini" not in configured():
            raise UsageError("--judge needs a model. Name one with --model PROVIDER/MODEL.")
        judge = judge or PROVIDERS["gemini"].example
        specs = judge, judge
    if specs:
        return _with_models(*specs, settings)
    if name == "rules":
        return Engines()
    unused = next((PROVIDERS[provider].example for provider in configured()), None)
    return Engines("built-in rules (no model is set)", unused_model=unused)


def _specs(engine: str, settings: EngineSettings) -> tuple[str, str] | None:
    """The extractor and the synthesiser, as `PROVIDER/MODEL`. None if there is no model."""
    names = [
        settings.extractor_model or settings.model or variable("P2P_EXTRACTOR_MODEL"),
        settings.synthesiser_model or settings.model or variable("P2P_SYNTHESISER_MODEL"),
    ]

    def is_whole(name: str | None) -> bool:
        # A compatible server's own ids may read like this too, as OpenRouter's do.
        return name is not None and engine != "openai" and is_spec(name)

    whole = [name for name in names if name and is_whole(name)]
    provider = split_spec(whole[0])[0] if whole and engine == "auto" else engine
    if provider == "auto":
        if "gemini" not in configured():
            if mistyped := next((name for name in names if name and "/" in name), None):
                split_spec(mistyped)  # raises, and lists the providers
            return None
        provider = "gemini"

    def spec(name: str | None, step: int) -> str:
        if name:
            return name if is_whole(name) else f"{provider}/{name}"
        defaults = PROVIDERS[provider].default_models()
        return f"{provider}/{defaults[step]}" if defaults else whole[0]

    return spec(names[0], 0), spec(names[1], 1)


def _with_models(extractor: str, synthesiser: str, settings: EngineSettings) -> Engines:
    from phoenix2pytest.engines.model import ModelEngine

    provider = split_spec(extractor)[0]

    def address(spec: str) -> str | None:
        return settings.base_url if split_spec(spec)[0] == provider else None

    models = Models(settings.timeout, settings.concurrency)
    first, second = (models.open(spec, address(spec)) for spec in (extractor, synthesiser))
    engines = Engines(
        f"{first.where} ({' and '.join(dict.fromkeys([first.id, second.id]))})",
        ModelEngine(provider, first, second, judged=settings.judge is not False),
        concurrency=settings.concurrency,
        usage=models.usage,
    )
    engines.opened.enter_context(models)
    if settings.judge is False:
        return replace(engines, description=f"{engines.description}, with no judge")
    judge = settings.judge_model or variable(JUDGE_VARIABLE) or extractor
    base_url = address(judge)
    return replace(
        engines,
        description=f"{engines.description}, with {judge} as the judge",
        judge=models.open(judge, base_url),
        judge_setting=JudgeSetting(
            model=judge, base_url=base_url and shown(base_url), timeout=settings.timeout
        ),
    )
