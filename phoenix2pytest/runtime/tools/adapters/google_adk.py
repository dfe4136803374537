"""Google ADK: every tool is run by its `run_async`, after the application's callbacks."""

from typing import Any

from phoenix2pytest.runtime.tools.intercepting import Invocation, intercept_method, watch_method
from phoenix2pytest.runtime.tools.values import restored

_OUTPUT_TOOLS = {"set_model_response", "finish_task"}
_STEERING_TOOLS = {
    *("transfer_to_agent", "exit_loop", "get_user_choice"),
    *("list_skills", "search_skills", "load_skill", "unload_skill", "load_skill_resource"),
}


def adapt_tools(module: Any) -> None:
    intercept_method(module.BaseTool, "run_async", _describe, is_async=True)


def adapt_agents(module: Any) -> None:
    watch_method(module.LlmAgent, "canonical_instruction")


def _describe(tool: Any, /, *, args: dict[str, Any], **_: object) -> Invocation | None:
    function = getattr(tool, "func", None)
    is_adks = str(getattr(function or tool, "__module__", "")).startswith("google.adk.")
    if is_adks and tool.name in _OUTPUT_TOOLS:
        return None
    # The tools of a remote agent are out of reach, so its answer is replayed whole.
    agent = getattr(tool, "agent", None) if is_adks else None
    is_local_agent = agent is not None and not type(agent).__name__.startswith("Remote")
    steers = is_local_agent or (is_adks and tool.name in _STEERING_TOOLS)
    return Invocation(tool.name, args, _replay, function, steers=steers)


def _replay(text: str, failed: bool) -> Any:
    """ADK's tools report a failure in their result. One that raises ends the run."""
    result = restored(text)
    return {"error": text} if failed and not isinstance(result, dict) else result
