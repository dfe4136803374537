"""One adapter for each framework, loaded when the application imports that framework.

An adapter stays in place for good, and does nothing outside `ask_app`.
"""

from functools import cache, partial
from importlib import import_module
from types import ModuleType

from wrapt import register_post_import_hook

from phoenix2pytest.runtime.tools.playback import candidates, refuse

# The module that defines the seam, and the adapter that is given it.
_ADAPTERS = {
    "langchain_core.tools.base": "langchain:adapt_tools",
    "langchain_core.tracers.context": "langchain:adapt_models",
    "agents.agent": "openai_agents:adapt",
    "pydantic_ai.toolsets": "pydantic_ai:adapt",
    "llama_index.core.tools.types": "llama_index:adapt_tools",
    "llama_index.core.agent.workflow.base_agent": "llama_index:adapt_agents",
    "google.adk.tools.base_tool": "google_adk:adapt_tools",
    "google.adk.agents.llm_agent": "google_adk:adapt_agents",
    "mcp.client.session": "mcp:adapt",
    "opentelemetry.sdk.trace": "opentelemetry:adapt",
}
_misfits: list[str] = []
frameworks: set[str] = set()
"""The agent frameworks that the application has imported."""


def install() -> None:
    """Raises if a framework is in use whose tools could not be held back."""
    register()
    _refuse_misfits()


def _refuse_misfits() -> None:
    if _misfits and any("*" not in playback.live_tools for playback in candidates()):
        refuse(_misfits[0])


@cache
def register() -> None:
    for module, adapter in _ADAPTERS.items():
        register_post_import_hook(partial(_adapt, adapter), module)


def _adapt(adapter: str, module: ModuleType) -> None:
    if module.__name__ == "agents.agent" and not hasattr(module, "StopAtTools"):
        return  # the application's own package of that name
    name, _, function = adapter.partition(":")
    frameworks.update({name} - {"mcp", "opentelemetry"})
    try:
        getattr(import_module(f"{__name__}.{name}"), function)(module)
    except (AttributeError, ImportError) as error:
        _misfits.append(
            f"The tools of this version of {module.__name__} cannot be intercepted ({error})."
            " Upgrade it and phoenix2pytest, or let all tools run with --p2p-live-tools '*'."
        )
        _refuse_misfits()  # the target may be importing it just now
