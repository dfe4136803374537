"""The OpenAI Agents SDK: a run takes its tools from `get_all_tools`, and gets guarded copies."""

from copy import copy
from importlib import import_module
from typing import Any

from phoenix2pytest.runtime.tools import playback as active
from phoenix2pytest.runtime.tools.intercepting import Invocation, follow, intercepted, watch_method
from phoenix2pytest.runtime.tools.values import restored

# These act on the world, and a case cannot stand in for them.
_UNREPLAYABLE = {"ComputerTool", "ShellTool", "LocalShellTool", "ApplyPatchTool", "HostedMCPTool"}


def adapt(module: Any) -> None:
    watch_method(module.AgentBase, "get_all_tools")
    follow(module.AgentBase, "get_all_tools", _all_guarded)
    follow(import_module("agents.handoffs").Handoff, "get_transfer_message", _note_hand_off)


def _all_guarded(_agent: object, tools: list[Any]) -> list[Any]:
    return list(map(_guarded, tools)) if active.candidates() or active.is_left_over() else tools


def _note_hand_off(hand_off: Any, message: str) -> str:
    if playback := active.observer():
        playback.begin(hand_off.tool_name, {}).result = message
    return message


def _guarded(tool: Any) -> Any:
    if _UNREPLAYABLE & {kind.__name__ for kind in type(tool).__mro__}:
        playback = active.playback_for(tool.name)
        if playback and not playback.is_live(tool.name):
            active.refuse(
                f"The agent has the tool {tool.name}, which cannot be answered from a case. Take"
                f" it away in tests, or let it run with --p2p-live-tools {tool.name}."
            )
    if not hasattr(tool, "on_invoke_tool"):
        return tool
    function = getattr(tool, "__wrapped__", None)

    def replay(text: str, failed: bool) -> Any:
        # The SDK tells the model of a failure in a plain result, which is what was recorded.
        is_typed = getattr(tool, "output_json_schema", None) and not failed
        return restored(text, function) if is_typed else text

    def describe(_context: object, arguments: str) -> Invocation:
        is_agent = getattr(tool, "_is_agent_tool", False)
        return Invocation(tool.name, arguments, replay, function, steers=is_agent)

    guarded = copy(tool)
    invoke = guarded.on_invoke_tool

    # The SDK passes the kind of context that the annotation asks for, and the fullest if none does.
    async def on_invoke_tool(context: Any, arguments: str) -> Any:
        return await invoke(context, arguments)

    guarded.on_invoke_tool = intercepted(on_invoke_tool, describe, is_async=True)
    return guarded
