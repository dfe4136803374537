"""One call of a model, from a span in the OpenInference or OpenTelemetry GenAI conventions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from phoenix2pytest.read.messages import Turn, conversation_in, turns_of
from phoenix2pytest.read.spans import Span, SpanTree
from phoenix2pytest.read.values import (
    as_dict,
    as_list,
    as_text,
    dig,
    first,
    is_object_repr,
    structured,
)
from phoenix2pytest.redact import SAFE_PARAMETERS

QUESTION_KEYS = (
    *("question", "user_question", "user_query", "user_message", "user_input", "user_prompt"),
    *("query", "query_str", "message", "new_message", "msg", "user_msg", "q", "utterance"),
    *("input", "task", "prompt", "text"),
)
# OpenTelemetry keeps 128 attributes by default, and Phoenix moves the span's kind out of them.
_FULL_SPAN = (127, 128)


@dataclass(eq=False)
class ModelCall:
    span: Span
    sent: list[Turn]
    reply: Turn
    cut_short: bool = False

    @cached_property
    def prompt(self) -> str:
        """All that the application wrote to the model."""
        return "\n".join(turn.text for turn in self.sent if turn.role in ("system", "user"))

    @property
    def system_prompt(self) -> str:
        return "\n\n".join(turn.text for turn in self.sent if turn.role == "system")

    @property
    def asked(self) -> str:
        return next((turn.text for turn in reversed(self.sent) if turn.role == "user"), "")

    @cached_property
    def request(self) -> dict[str, Any]:
        raw = as_dict(self.span.get("input.value"))
        request = raw if first(raw, "model", "messages", "contents") else {}
        request = request | as_dict(self.span.get("llm.invocation_parameters"))
        config = as_dict(first(request, "config", "generation_config"))
        return as_dict(self.span.get("gen_ai.request")) | config | request

    @property
    def continues_stored_conversation(self) -> bool:
        return bool(first(self.request, "previous_response_id", "conversation"))

    @property
    def model(self) -> str:
        name = self.span.text("llm.model_name", "gen_ai.response.model")
        return name or as_text(self.request.get("model"))

    @property
    def parameters(self) -> dict[str, Any]:
        settings = self.request.items()
        return {name: v for name, v in settings if name in SAFE_PARAMETERS and v is not None}

    @property
    def tools(self) -> list[dict[str, Any]]:
        """The tools on offer, in the shape of OpenAI's parameter."""
        listed = [dig(tool, "tool", "json_schema") for tool in as_list(self.span.get("llm.tools"))]
        sources = (
            listed,
            structured(self.span.get("gen_ai.tool.definitions")),
            first(self.request, "tools", "functions"),
        )
        return max((_tools(as_list(source)) for source in sources), key=len)

    @property
    def response_format(self) -> dict[str, Any] | None:
        request = self.request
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
            counts = (self.span.text(key).removesuffix(".0") for key in keys)
            if total := sum(int(count) for count in counts if count.isdecimal()):
                return total
        return 0


def model_calls(tree: SpanTree) -> list[ModelCall]:
    """The trace's calls in order. Of several layers that recorded one call, the fullest is kept."""
    calls: list[ModelCall] = []
    for span in filter(_is_call, tree.spans):
        call = _read(span)
        outer = next((c for c in reversed(calls) if c.span in tree.lineage(span)), None)
        if outer and _fullness(call) > _fullness(outer):
            calls.remove(outer)
        elif outer and (not call.sent or not call.reply or call.reply.text == outer.reply.text):
            continue
        if calls and call.continues_stored_conversation and not call.asked:
            # The provider remembers the question; the call holds only the tools' results.
            earlier = calls[-1]
            call.sent = [*earlier.sent, earlier.reply, *(t for t in call.sent if t.role == "tool")]
        calls.append(call)
    return calls


def _is_call(span: Span) -> bool:
    signs = ("llm.input_messages.", "gen_ai.input.messages", "gen_ai.prompt")
    return span.kind == "LLM" or (
        span.kind == "UNKNOWN" and any(key.startswith(signs) for key in span.attributes)
    )


def _fullness(call: ModelCall) -> tuple[bool, bool, bool, int]:
    has_messages = call.span.get("llm.input_messages") is not None
    return bool(call.asked), bool(call.reply), has_messages, len(call.sent)


def _read(span: Span) -> ModelCall:
    indexed = _listed(span, "llm.input_messages")
    other = _sent_otherwise(span)
    damaged = bool(indexed) and (len(span.attributes) in _FULL_SPAN or not _whole(indexed))
    # Rebuilt messages may lack the system prompt, which some providers take separately.
    if other and (damaged or _spoken(other) > _spoken(indexed) or _lost(indexed) > _lost(other)):
        has_system = any(turn.role == "system" for turn in other)
        system = [turn for turn in indexed if turn.role == "system" and not has_system]
        return ModelCall(span, [*system, *other], _reply(span))
    sent = indexed or [Turn("user", text) for text in _bare_prompts(span)]
    return ModelCall(span, sent, _reply(span), cut_short=damaged)


def _whole(turns: list[Turn]) -> bool:
    return all(turn.role and (turn or turn.role != "user") for turn in turns)


def _spoken(turns: list[Turn]) -> int:
    return sum(turn.role == "user" and bool(turn) for turn in turns)


def _lost(turns: list[Turn]) -> bool:
    return any(turn.lost for turn in turns)


def _listed(span: Span, key: str, default_role: str = "") -> list[Turn]:
    return turns_of(structured(span.get(key)), default_role)


def _sent_otherwise(span: Span) -> list[Turn]:
    """The messages in the GenAI attributes or events, else in the raw request."""
    raw = span.value("input")
    request = as_dict(as_dict(raw).get("prompt")) or as_dict(raw)
    instructions = (
        structured(span.get("gen_ai.system_instructions"))
        or first(request, "system", "instructions", "system_instruction")
        or dig(request, "config", "system_instruction")
    )
    sources = (
        span.get("gen_ai.input.messages"),
        span.get("gen_ai.prompt"),
        [message for name, message in _events(span) if name != "choice"],
        first(request, "messages", "contents", "input") or raw,
    )
    turns = next(filter(None, map(conversation_in, sources)), [])
    if turns and instructions and turns[0].role != "system":
        parts = dig(instructions, "parts") or instructions
        return [*turns_of({"role": "system", "content": parts}), *turns]
    return turns


def _events(span: Span) -> list[tuple[str, dict[str, Any]]]:
    """Older GenAI instrumentation records each message as an event, like `gen_ai.user.message`."""
    found = []
    for event in span.events:
        prefix, _, name = as_text(event.get("name")).removesuffix(".message").partition(".")
        if prefix == "gen_ai" and name in ("system", "user", "assistant", "tool", "choice"):
            body = as_dict(event.get("attributes"))
            message = as_dict(body.get("message")) or body
            content = structured(message.get("content"))
            if not (isinstance(content, list) and all(isinstance(p, dict) for p in content)):
                content = message.get("content") or body.get("message")
            found.append((name, {"role": name, **message, "content": content}))
    return found


def _bare_prompts(span: Span) -> list[str]:
    """The prompt of a completion model, or of a span that someone filled in by hand."""
    raw = span.value("input")
    prompt = span.get("llm.prompts") or first(as_dict(raw), *QUESTION_KEYS, "contents")
    if not prompt and raw and not as_dict(raw).keys() & {"model", "messages"}:
        prompt = raw if isinstance(raw, str) else span.text("input.value")
    texts = [dig(item, "prompt", "text") or item for item in as_list(prompt)[:1]]
    return [t for t in texts if isinstance(t, str) and not (is_broken_json(t) or is_object_repr(t))]


def is_broken_json(text: str) -> bool:
    return text.startswith(('{"', '[{"')) and not text.endswith("}") and structured(text) is text


def _reply(span: Span) -> Turn:
    raw = span.value("output")
    candidates = (
        _listed(span, "llm.output_messages", "assistant"),
        _listed(span, "gen_ai.output.messages", "assistant"),
        _listed(span, "gen_ai.completion", "assistant"),
        turns_of([body for name, body in _events(span) if name == "choice"], "assistant"),
    )
    turns = next(filter(any, candidates), None) or reply_in(raw)
    if not turns and not any(candidates):
        turns = turns_of({"content": _bare_reply(span)}, "assistant")
    texts = [turn.text for turn in turns if turn.text]
    # With `n` above 1 the messages are alternatives, and applications use the first.
    alternatives = len(as_list(as_dict(raw).get("choices"))) > 1
    text = "\n\n".join(texts[:1] if alternatives else texts)
    return Turn("assistant", text, calls=[call for turn in turns for call in turn.calls])


def _bare_reply(span: Span) -> str:
    raw = span.value("output")
    body = as_dict(raw)
    if "usage" in body or body.keys() >= {"id", "model"}:  # a response object, not the reply
        return as_text(first(body, "text", "output_text", "completion"))
    return span.text("output.value") if isinstance(raw, dict | list) else as_text(raw)


def reply_in(response: Any) -> list[Turn]:
    """The reply in a provider's response object. Empty if the value is something else."""
    body = as_dict(response)
    for choice in as_list(first(body, "choices", "candidates", "generations"))[:1]:
        choice = as_dict(as_list(choice)[0] if choice else None)
        message = first(choice, "message", "content") or choice.get("text")
        return turns_of(message, "assistant")
    turns = conversation_in(body.get("output")) or conversation_in(response)
    return turns if all(turn.role == "assistant" for turn in turns) else []


def _tools(definitions: list[Any]) -> list[dict[str, Any]]:
    tools = []
    for definition in map(as_dict, definitions):
        declared = first(definition, "function_declarations", "functionDeclarations", "function")
        for tool in map(as_dict, as_list(declared or definition)):
            if tool.get("name"):
                schema = first(tool, "parameters", "input_schema", "parameters_json_schema")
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
