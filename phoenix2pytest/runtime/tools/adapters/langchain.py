"""LangChain and LangGraph: every tool is run by `BaseTool.run` or `arun`."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from itertools import chain
from typing import Any

from phoenix2pytest.episode import ToolCall
from phoenix2pytest.runtime.tools.intercepting import Invocation, intercepted
from phoenix2pytest.runtime.tools.playback import observer
from phoenix2pytest.runtime.tools.values import recorded_error, restored, result_text

# How langgraph-supervisor and langgraph-swarm mark the tools that they make.
_HAND_OFF = "__handoff_destination"
_OUTPUT_RECEIPT = "Returning structured response"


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
            for choices in response.generations:
                if choices and hasattr(choices[0], "message") and (playback := observer()):
                    playback.watched = True
                    for call in getattr(choices[0].message, "tool_calls", []):
                        key = call["id"] or str(len(playback.requested))
                        playback.requested[key] = ToolCall.parse(call["name"], call["args"])

        def on_chat_model_start(self, _: object, messages: list[list[Any]], **__: object) -> None:
            requested = playback.requested if (playback := observer()) else {}
            for message in chain(*messages):
                call = requested.get(getattr(message, "tool_call_id", ""))
                if call and not str(message.content).startswith(_OUTPUT_RECEIPT):
                    call.result = result_text(message.content)

    listener = ContextVar("phoenix2pytest_listener", default=Listener())  # noqa: B039
    module.register_configure_hook(listener, inheritable=True)
