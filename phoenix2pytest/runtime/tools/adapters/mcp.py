"""MCP clients: the official one, and those that are built on its `ClientSession`."""

from importlib import import_module
from typing import Any

from phoenix2pytest.runtime.tools.intercepting import Invocation, intercept_method, watch_method
from phoenix2pytest.runtime.tools.values import restored


def adapt(module: Any) -> None:
    intercept_method(module.ClientSession, "call_tool", _describe, is_async=True)
    watch_method(module.ClientSession, "list_tools")


def _describe(
    _session: object, /, name: str, arguments: dict[str, Any] | None = None, *_: Any, **__: Any
) -> Invocation:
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
