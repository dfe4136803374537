"""Turn an exchange into a Trace, or say why what was recorded would make a different one."""

from collections.abc import Sequence
from typing import Any

from phoenix2pytest.read.boundary import Request, documents_among
from phoenix2pytest.read.calls import is_broken_json
from phoenix2pytest.read.exchange import Exchange, question_index
from phoenix2pytest.read.messages import Turn, as_openai, conversation_in, tool_call
from phoenix2pytest.read.spans import Span, Unusable
from phoenix2pytest.read.values import (
    as_dict,
    as_list,
    as_text,
    contains,
    dig,
    fields,
    first,
    structured,
)
from phoenix2pytest.runtime.reply import calls_as_text
from phoenix2pytest.schema import Message, ToolCall, Trace

REDACTED = "__REDACTED__"


def trace_of(exchange: Exchange, session: Sequence[Turn] = ()) -> Trace:
    """`session` holds the turns that earlier traces of the same session recorded."""
    request = _complete_request(exchange)
    call = exchange.answering
    before = request.before
    history = _dialogue(before) or _dialogue(_remembered(exchange, session))
    if not history and exchange.calls and exchange.calls[0].continues_stored_conversation:
        raise Unusable("the earlier turns are stored by the model's provider, not in the trace")

    sent = call.sent if call else []
    at = question_index(sent, request.question.text)
    loop = sent[at + 1 :] if at is not None else []
    tool_calls = _tool_calls(exchange, loop)
    if not exchange.text and not (call and call.reply.calls):
        failed = any(span.failed for span in exchange.spans)
        raise Unusable("the call failed before it replied" if failed else "no reply was recorded")

    system = "\n\n".join(turn.text for turn in before if turn.role == "system")
    trace = Trace(
        user_prompt=request.question.text,
        llm_output=exchange.text or calls_as_text(tool_calls),
        system_prompt=(call and call.system_prompt) or system,
        history=history,
        documents=_documents(exchange.spans) or request.documents,
        tool_calls=tool_calls,
        tool_results=[t.text for t in loop if t.role == "tool"] or _tool_outputs(exchange.spans),
        images=[url for turn in (*before, request.question) for url in turn.images],
    )
    if call:
        trace.model = call.model or None
        trace.tokens_total = sum(other.tokens for other in exchange.calls)
        trace.tools = call.tools or next((c.tools for c in exchange.calls if c.reply.calls), [])
        trace.invocation_parameters = call.parameters
        # A format that the application unwraps is no promise about its reply.
        trace.response_format = call.response_format if exchange.text == call.reply.text else None
        plain = [(m.role, m.content.strip()) for m in history] + [("user", trace.user_prompt)]
        actual = [(turn.role, turn.text.strip()) for turn in sent if turn.role != "system"]
        if sent and (actual != plain or any(turn.images for turn in before)):
            trace.model_messages = as_openai(sent)
    return trace


def may_lack_history(exchange: Exchange) -> bool:
    """Whether earlier traces of the session could add to what this one shows."""
    return exchange.request is not None and not _dialogue(exchange.request.before)


def _remembered(exchange: Exchange, session: Sequence[Turn]) -> Sequence[Turn]:
    """The session's earlier turns, unless the trace shows that the model never saw them."""
    calls = [call for call in exchange.calls if call.sent]
    if not calls or calls[0].continues_stored_conversation:
        return session
    prompts = "\n".join(call.prompt for call in calls)
    for index in range(0, len(session), 2):
        if all(contains(prompts, turn.text) for turn in session[index : index + 2]):
            return session[index:]
    return []


def _dialogue(turns: Sequence[Turn]) -> list[Message]:
    spoken = [turn for turn in turns if turn.role in ("user", "assistant") and turn.text.strip()]
    return [Message(role=turn.role, content=turn.text) for turn in spoken]


def _complete_request(exchange: Exchange) -> Request:
    request, call = exchange.request, exchange.answering
    turns = [
        *(call.sent if call else []),
        *([*request.before, request.question] if request else []),
    ]
    texts = [exchange.text, *(turn.text for turn in turns), *_documents(exchange.spans)]
    if REDACTED in texts or (
        not (request and exchange.text)
        and any(REDACTED in span.attributes.values() for span in exchange.spans)
    ):
        raise Unusable("its content was redacted when it was traced (OPENINFERENCE_HIDE_*)")
    if call and call.cut_short:
        raise Unusable(
            "some of its messages were cut off or not recorded; raise OTEL_ATTRIBUTE_COUNT_LIMIT"
        )
    limits = {
        len(raw)
        for span in exchange.spans
        for raw in (span.text("input.value"), span.text("output.value"))
        if is_broken_json(raw) and raw != exchange.text and _is_longest(raw, span)
    }
    lengths = {len(text) for text in (*texts, *(url for turn in turns for url in turn.images))}
    # Trimming may have taken a space off the end of a text that was cut.
    if any({limit, limit - 1} & lengths or request is None for limit in limits):
        raise Unusable("its text was cut short; raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT")
    if lost := next((turn.lost for turn in turns if turn.lost), None):
        raise Unusable(f"the conversation holds {lost}, which a test cannot replay")
    if request is None or not request.question.text.strip():
        raise Unusable("no question was recorded in its trace")
    return request


def _is_longest(text: str, span: Span) -> bool:
    return all(len(v) <= len(text) for v in span.attributes.values() if isinstance(v, str))


def _documents(spans: list[Span]) -> list[str]:
    """What a reranker kept, else what was retrieved, else what was put into a template."""
    for key in ("reranker.output_documents", "retrieval.documents", "gen_ai.retrieval.documents"):
        listed = [item for span in spans for item in as_list(structured(span.get(key)))]
        texts = [dig(item, "document", "content") or dig(item, "content") for item in listed]
        if any(texts):
            return list(dict.fromkeys(map(as_text, filter(None, texts))))
    variables = [as_dict(span.get("llm.prompt_template.variables")) for span in spans]
    return list(dict.fromkeys(documents_among(fields(variables))))


def _tool_calls(exchange: Exchange, loop: list[Turn]) -> list[ToolCall]:
    """Each call once, though a trace shows it as an output, as a span and as the next input."""
    replies = [
        call.reply for call in exchange.calls if not _returns_the_reply(call.reply, exchange)
    ]
    made = [call for turn in replies for _, call in turn.calls]
    recalled = [call for turn in loop for _, call in turn.calls if call not in made]
    if made or recalled:
        return [*recalled, *made]
    if any(call.reply.calls for call in exchange.calls):
        return []
    return [
        tool_call(name, _arguments(span))
        for span in exchange.spans
        if span.kind == "TOOL" and (name := span.text("tool.name", "gen_ai.tool.name").strip())
    ]


def _returns_the_reply(turn: Turn, exchange: Exchange) -> bool:
    """Frameworks hand over a final or structured answer as a call of a tool of their own."""
    if not exchange.text or exchange.answering is None or turn is not exchange.answering.reply:
        return False
    shown = structured(exchange.text)
    return any(shown in (c.arguments, *c.arguments.values()) for _, c in turn.calls)


def _arguments(span: Span) -> Any:
    arguments = structured(first(span.attributes, "gen_ai.tool.call.arguments", "input.value"))
    return dig(arguments, "kwargs") or arguments


def _tool_outputs(spans: list[Span]) -> list[str]:
    outputs = [s.text("gen_ai.tool.call.result", "output.value") for s in spans if s.kind == "TOOL"]
    return [next((turn.text for turn in conversation_in(text)), text) for text in outputs]
