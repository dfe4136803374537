"""Pydantic AI: every tool is run by the `call_tool` of the toolset that holds it."""

from importlib import import_module
from typing import Any

from phoenix2pytest.runtime.tools.intercepting import Invocation, intercept_method, watch_method
from phoenix2pytest.runtime.tools.values import restored


def adapt(module: Any) -> None:
    def describe(
        toolset: Any, /, name: str, tool_args: dict[str, Any], ctx: Any, tool: Any
    ) -> Invocation | None:
        # Wrappers, approvals and the output tools are the framework at work, and go on working.
        origin = type(toolset).__module__
        is_machinery = origin.startswith("pydantic_ai.") and origin != "pydantic_ai.mcp"
        if not isinstance(toolset, module.FunctionToolset) and (
            is_machinery or isinstance(toolset, module.WrapperToolset)
        ):
            return None
        held = toolset.tools.get(name) if isinstance(toolset, module.FunctionToolset) else None
        function = held.function if held else None
        # By now the name has lost any prefix, and the arguments have gained their defaults.
        for part in ctx.messages[-1].parts if ctx.messages else []:
            if part.part_kind == "tool-call" and part.tool_call_id == ctx.tool_call_id:
                return Invocation(part.tool_name, part.args or {}, _replay, function)
        return Invocation(name, tool_args, _replay, function)

    intercept_method(module.AbstractToolset, "call_tool", describe, is_async=True)
    watch_method(module.FunctionToolset, "get_tools")


def _replay(text: str, failed: bool) -> Any:
    if failed:
        errors = import_module("pydantic_ai.exceptions")
        raise getattr(errors, "ToolFailed", errors.ModelRetry)(text)
    return restored(text)
