"""The OpenAI Agents SDK: a run takes its tools from `get_all_tools`, and gets guarded copies."""

from copy import copy
from functools import wraps
from importlib import import_module
from typing import Any

from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.runtime.tools.active import candidates, is_left_over, observer, playback_for
from phoenix2pytest.runtime.tools.intercepting import Invocation, intercepted
from phoenix2pytest.runtime.tools.values import restored

# These act on the world, and a case cannot stand in for them.
_UNREPLAYABLE = {"ComputerTool", "ShellTool", "LocalShellTool", "ApplyPatchTool", "HostedMCPTool"}


def adapt(module: Any) -> None:
    hand_off = import_module("agents.handoffs").Handoff
    get_tools, get_message = module.AgentBase.get_all_tools, hand_off.get_transfer_message

    @wraps(get_tools)
    async def get_all_tools(*args: Any, **kwargs: Any) -> Any:
        tools = await get_tools(*args, **kwargs)
        if playback := observer():
            playback.watched = True
        return list(map(_guarded, tools)) if candidates() or is_left_over() else tools

    @wraps(get_message)
    def get_transfer_message(self: Any, agent: Any) -> Any:
        message = get_message(self, agent)
        if playback := observer():
            playback.begin(self.tool_name, {}).result = message
        return message

    module.AgentBase.get_all_tools = get_all_tools
    hand_off.get_transfer_message = get_transfer_message


def _guarded(tool: Any) -> Any:
    if _UNREPLAYABLE & {kind.__name__ for kind in type(tool).__mro__}:
        playback = playback_for(tool.name)
        if playback and not playback.is_live(tool.name):
            playback.obstacle = (
                f"The agent has the tool {tool.name}, which cannot be answered from a case. Take"
                f" it away in tests, or let it run with --p2p-live-tools {tool.name}."
            )
            raise CouldNotTell(playback.obstacle)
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
