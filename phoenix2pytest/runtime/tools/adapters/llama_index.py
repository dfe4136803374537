"""LlamaIndex: every tool is run by its `call`, `acall` or `__call__`."""

from typing import Any

from phoenix2pytest.runtime.tools.intercepting import Invocation, intercept_method, watch_method
from phoenix2pytest.runtime.tools.values import recorded_error, restored

_WORKFLOWS = "llama_index.core.agent.workflow"


def adapt_tools(module: Any) -> None:
    def describe(tool: Any, /, *args: Any, **kwargs: Any) -> Invocation:
        name, function = tool.metadata.get_name(), getattr(tool, "real_fn", None)
        fields = tool.metadata.get_parameters_dict()["properties"] if args else ()
        arguments = dict(zip(fields, args, strict=False)) | kwargs
        arguments.pop(getattr(tool, "ctx_param_name", None), None)

        def replay(text: str, failed: bool) -> Any:
            if failed:
                raise recorded_error(text, function)
            raw = {"raw_input": {"kwargs": arguments}, "raw_output": restored(text, function)}
            return module.ToolOutput(tool_name=name, content=text, **raw)

        hands_off = name == "handoff" and getattr(function, "__module__", "").startswith(_WORKFLOWS)
        return Invocation(name, arguments, replay, function, steers=hands_off, read=str)

    for method in ("__call__", "call", "acall"):
        intercept_method(module.BaseTool, method, describe, is_async=method == "acall")


def adapt_agents(module: Any) -> None:
    watch_method(module.BaseWorkflowAgent, "get_tools")
