"""Engines that ask a model. A model returns data, and its tests face the same proof as any."""

from phoenix2pytest.engines import Engines, EngineSettings
from phoenix2pytest.engines.model.engine import JudgeEngine, ModelEngine
from phoenix2pytest.engines.model.sdk import SdkTransport
from phoenix2pytest.errors import UsageError
from phoenix2pytest.llm.caller import Caller
from phoenix2pytest.llm.chat import Transport
from phoenix2pytest.llm.gemini import FAST_MODEL, STRONG_MODEL
from phoenix2pytest.llm.model import Model, split_spec
from phoenix2pytest.llm.openai import SERVED_MODEL, OpenAITransport
from phoenix2pytest.llm.servers import GeminiServer, OpenAIServer, shown, variable


def add_models(chosen: Engines, settings: EngineSettings) -> None:
    """Put a model before the rules, and a judge after them, as far as each was asked for."""
    chosen.concurrency = settings.concurrency
    callers: dict[str, Caller] = {}

    def model(provider: str, model_id: str) -> Model:
        if provider not in callers:
            is_the_engine = chosen.name in (provider, "rules")
            transport = _transport(provider, settings.base_url if is_the_engine else None, settings)
            callers[provider] = Caller(transport, settings.timeout)
            chosen.on_close.append(callers[provider].close)
        return Model(model_id, callers[provider], chosen.usage)

    judge = settings.judge_model or variable("P2P_JUDGE_MODEL")
    if chosen.name != "rules":
        extractor, synthesiser = (model(chosen.name, one) for one in _ids(chosen.name, settings))
        chosen.engines.insert(0, ModelEngine(chosen.name, extractor, synthesiser, chosen.notify))
        chosen.description = _description(extractor, synthesiser)
        judge = judge or extractor.spec
    if settings.judge:
        if not judge and not GeminiServer.has_credentials():
            raise UsageError("--judge needs a model. Name one with --judge-model PROVIDER/MODEL.")
        judge = judge or f"gemini/{FAST_MODEL}"
        chosen.engines.append(JudgeEngine(model(*split_spec(judge)), chosen.notify))
        chosen.description += f", then {judge} as a judge"


def _transport(provider: str, base_url: str | None, settings: EngineSettings) -> Transport:
    # The caller keeps the time. A socket must outlast a queue of all the other calls.
    socket_timeout = settings.timeout * (settings.concurrency + 1)
    if provider == "gemini":
        return SdkTransport(GeminiServer.from_environment(base_url), socket_timeout)
    return OpenAITransport(OpenAIServer.from_environment(base_url), socket_timeout)


def _ids(provider: str, settings: EngineSettings) -> tuple[str, str]:
    served = variable("OPENAI_MODEL") or SERVED_MODEL
    fast, strong = (FAST_MODEL, STRONG_MODEL) if provider == "gemini" else (served, served)
    return (
        settings.extractor_model or settings.model or variable("P2P_EXTRACTOR_MODEL") or fast,
        settings.synthesiser_model or settings.model or variable("P2P_SYNTHESISER_MODEL") or strong,
    )


def _description(extractor: Model, synthesiser: Model) -> str:
    server = extractor.caller.transport.server
    if isinstance(server, OpenAIServer):
        where = f"OpenAI-compatible server at {shown(server.base_url)}"
    else:
        where = "Gemini on Vertex" if server.vertex else "Gemini"
    return f"{where} ({' and '.join(dict.fromkeys([extractor.id, synthesiser.id]))})"
