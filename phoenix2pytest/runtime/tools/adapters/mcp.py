"""MCP clients: the official one, and those that are built on its `ClientSession`."""

from importlib import import_module
from typing import Any

from phoenix2pytest.runtime.tools.intercepting import Invocation, follow, intercept_method
from phoenix2pytest.runtime.tools.playback import observer
from phoenix2pytest.runtime.tools.values import restored

_listed: set[str] = set()
"""The tools of every server so far. A fixture may have listed them, long before a call."""


def adapt(module: Any) -> None:
    intercept_method(module.ClientSession, "call_tool", _describe, is_async=True)
    follow(module.ClientSession, "list_tools", _note_listed)


def _note_listed(_session: object = None, listing: Any = None) -> Any:
    _listed.update(tool.name for tool in getattr(listing, "tools", ()))
    if playback := observer():
        playback.visible.update(_listed)
    return listing


def _describe(
    _session: object, /, name: str, arguments: dict[str, Any] | None = None, *_: Any, **__: Any
) -> Invocation:
    _note_listed()
    return Invocation(name, arguments or {}, _replay, read=_text)


def _replay(text: str, failed: bool) -> Any:
    data = restored(text)
    result = {
        "content": [{"type": "text", "text": text}],
        "structuredContent": data if isinstance(data, dict) else {"result": data},
        "isError": failed,
    }
    return import_module("mcp.types").CallToolResult.model_validate(result)


def _text(result: Any) -> object:
    texts = [block.text for block in getattr(result, "content", []) if block.type == "text"]
    return "\n".join(texts) or result
