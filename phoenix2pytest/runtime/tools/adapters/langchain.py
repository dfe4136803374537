"""LangChain and LangGraph: every tool is run by `BaseTool.run` or `arun`."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from typing import Any

from phoenix2pytest.episode import ToolCall
from phoenix2pytest.runtime.tools.active import observer
from phoenix2pytest.runtime.tools.intercepting import Invocation, intercepted
from phoenix2pytest.runtime.tools.values import recorded_error, restored

# How langgraph-supervisor and langgraph-swarm mark the tools that they make.
_HAND_OFF = "__handoff_destination"


def adapt_tools(module: Any) -> None:
    for name in ("run", "arun"):
        run = getattr(module.BaseTool, name)
        describe = partial(_describe, module, run)
        setattr(module.BaseTool, name, intercepted(run, describe, is_async=name == "arun"))


def _describe(
    module: Any, run: Callable[..., Any], tool: Any, /, tool_input: Any, *args: Any, **options: Any
) -> Invocation | None:
    if tool.name in ("_Exception", "invalid_tool"):  # how AgentExecutor corrects its model
        return None
    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
    for_model = options.get("tool_call_id") is not None

    def replay(text: str, failed: bool) -> Any:
        handled = for_model or tool.handle_tool_error

        def body(*_: object, **__: object) -> object:
            if failed:
                raise module.ToolException(text) if handled else recorded_error(text, function)
            return text if for_model else restored(text, function)

        async def async_body(*_: object, **__: object) -> object:
            return body()

        # A copy with another body still checks its arguments and tells callbacks and tracers.
        settings = {"response_format": "content", "handle_tool_error": True}
        stand_in = tool.model_copy(update=settings)
        vars(stand_in).update(_run=body, _arun=async_body)
        return run(stand_in, tool_input, *args, **options)

    return Invocation(
        tool.name,
        _arguments(tool, tool_input),
        replay,
        function,
        steers=_HAND_OFF in (tool.metadata or {}),
        read=lambda returned: getattr(returned, "content", returned),
    )


def _arguments(tool: Any, given: Any) -> dict[str, Any]:
    """What the model sent, without what the graph injected."""
    if not isinstance(given, dict):
        return {next(iter(tool.args), "input"): given}
    fields = getattr(tool.args_schema, "model_fields", {})
    return {name: value for name, value in given.items() if name not in fields or name in tool.args}


def adapt_models(module: Any) -> None:
    """Hear what models ask for, since a graph may run its tools without `BaseTool`."""
    handler = import_module("langchain_core.callbacks.base").BaseCallbackHandler

    class Listener(handler):  # type: ignore[misc,valid-type]
        run_inline = True

        def on_llm_end(self, response: Any, **_: object) -> None:
            if (playback := observer()) is None:
                return
            recorded = {call.name for call in playback.world.tool_calls}
            for choices in response.generations:
                if choices and (message := getattr(choices[0], "message", None)):
                    playback.watched = True
                    playback.requested += [
                        ToolCall.parse(call["name"], call["args"])
                        for call in getattr(message, "tool_calls", [])
                        # Structured output comes as a call that is named after its class.
                        if call["name"] in recorded or call["name"][:1].islower()
                    ]

    listener = ContextVar("phoenix2pytest_listener", default=Listener())  # noqa: B039
    module.register_configure_hook(listener, inheritable=True)
