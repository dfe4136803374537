"""All that a model call recorded besides its messages: model, tools, format and parameters."""

from typing import Any

from phoenix2pytest.conversation.spans import Span
from phoenix2pytest.conversation.values import as_dict, as_list, as_text, dig, first, structured

_CONTENT_KEYS = ("model", "messages", "contents", "input", "tools", "response_format")
_SCHEMA_KEYS = ("parameters", "parameters_json_schema", "input_schema", "inputSchema")


class CallSettings:
    def __init__(self, span: Span) -> None:
        raw = as_dict(span.get("input.value"))
        request = raw if first(raw, "model", "messages", "contents") else {}
        request = request | as_dict(span.get("llm.invocation_parameters"))
        config = as_dict(first(request, "config", "generation_config"))
        self._request = as_dict(span.get("gen_ai.request")) | config | request
        self._span = span

    @property
    def continues_stored_conversation(self) -> bool:
        names = ("previous_response_id", "previous_response", "previous_interaction_id")
        return bool(first(self._request, *names, "conversation"))

    @property
    def is_streamed(self) -> bool:
        return bool(
            first(self._request, "stream", "streaming") or self._span.get("llm.is_streaming")
        )

    @property
    def choices(self) -> int:
        """How many alternative replies were asked for."""
        count = first(self._request, "n", "candidate_count", "candidateCount")
        count = count or dig(self._request, "choice", "count")
        return count if isinstance(count, int) else 1

    @property
    def model(self) -> str:
        name = self._span.text("llm.model_name", "gen_ai.response.model")
        return name or as_text(self._request.get("model"))

    @property
    def parameters(self) -> dict[str, Any]:
        """The request's settings. The redactor keeps only those that are safe to commit."""
        settings = self._request.items()
        return {name: v for name, v in settings if v is not None and name not in _CONTENT_KEYS}

    @property
    def tools(self) -> list[dict[str, Any]]:
        """The tools on offer, in the shape of OpenAI's parameter."""
        listed = [dig(tool, "tool", "json_schema") for tool in as_list(self._span.get("llm.tools"))]
        sources = (
            listed,
            structured(self._span.get("gen_ai.tool.definitions")),
            first(self._request, "tools", "functions"),
        )
        return max((_tools(as_list(source)) for source in sources), key=len)

    @property
    def response_format(self) -> dict[str, Any] | None:
        request = self._request
        wanted = as_dict(
            first(request, "response_format", "output_format")
            or dig(request, "text", "format")
            or dig(request, "output_config", "format")
        )
        if "json_schema" in wanted or wanted.get("type") == "json_object":
            return wanted
        schema = wanted.get("schema") or first(request, "response_json_schema", "response_schema")
        if schema := as_dict(schema):
            name = wanted.get("name", "reply")
            return {"type": "json_schema", "json_schema": {"name": name, "schema": _lower(schema)}}
        if request.get("response_mime_type") == "application/json":
            return {"type": "json_object"}
        return None

    @property
    def tokens(self) -> int:
        for keys in (
            ("llm.token_count.total",),
            ("llm.token_count.prompt", "llm.token_count.completion"),
            ("gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens"),
        ):
            counts = (self._span.text(key).removesuffix(".0") for key in keys)
            if total := sum(int(count) for count in counts if count.isdecimal()):
                return total
        return 0


def _tools(definitions: list[Any]) -> list[dict[str, Any]]:
    tools = []
    for definition in map(as_dict, definitions):
        declared = first(definition, "function_declarations", "functionDeclarations", "function")
        for tool in map(as_dict, as_list(declared or definition)):
            if tool.get("name"):
                schema = first(tool, *_SCHEMA_KEYS)
                function = {
                    "name": tool["name"],
                    "description": tool.get("description"),
                    "parameters": _lower(as_dict(schema)),
                }
                function = {key: value for key, value in function.items() if value}
                tools.append({"type": "function", "function": function})
    return tools


def _lower(schema: Any) -> Any:
    """Gemini writes a schema's types in capitals, which JSON Schema does not allow."""
    if isinstance(schema, list):
        return list(map(_lower, schema))
    if not isinstance(schema, dict):
        return schema
    return {
        key: value.lower() if key == "type" and isinstance(value, str) else _lower(value)
        for key, value in schema.items()
    }
