"""Turn an exchange into a Trace, or say why what was recorded would make a different one."""

import re
from collections.abc import Sequence
from itertools import takewhile

from phoenix2pytest.conversation.boundary import Request, documents_among
from phoenix2pytest.conversation.calls import is_broken_json
from phoenix2pytest.conversation.exchange import Exchange
from phoenix2pytest.conversation.messages import as_openai, question_index
from phoenix2pytest.conversation.parts import Turn, add_parts
from phoenix2pytest.conversation.roles import STEP_KINDS
from phoenix2pytest.conversation.spans import UNDATED, Span, Unusable
from phoenix2pytest.conversation.steps import Steps, ToolRun
from phoenix2pytest.conversation.texts import contains
from phoenix2pytest.conversation.values import as_dict, as_list, as_text, dig, fields, structured
from phoenix2pytest.episode import Message, ToolCall, calls_as_text
from phoenix2pytest.schema import Trace

REDACTED = "__REDACTED__"
_TRANSCRIPT = re.compile(r"\b(assistant|ai|bot|agent|a)\W?:|history|conversation", re.IGNORECASE)


def trace_of(exchange: Exchange, session: Sequence[Turn] = ()) -> Trace:
    """`session` holds the turns that earlier traces of the same session recorded."""
    attached, files = _attachments(exchange)
    call, documents = exchange.answering, _documents(exchange.spans)
    request = _complete_request(exchange, attached, documents)
    documents = documents or request.documents
    documents = [*documents, *(text for text in dict.fromkeys(files) if text not in documents)]
    before = request.before
    if before and before[-1].role == "user" and any(text in before[-1].text for text in documents):
        before = before[:-1]  # the application's own turn, which hands over the documents
    history = _dialogue(before) or _dialogue(_remembered(exchange, session))
    if not history and exchange.calls and exchange.calls[0].settings.continues_stored_conversation:
        raise Unusable("the earlier turns are stored by the model's provider, not in the trace")

    sent = call.sent if call else []
    at = question_index(sent, request.question.text)
    loop = sent[at + 1 :] if at is not None else []
    steps = _steps(exchange, loop)
    if not exchange.text and not (call and call.reply.calls):
        failed = any(span.failed for span in exchange.spans)
        raise Unusable("the call failed before it replied" if failed else "no reply was recorded")

    system = "\n\n".join(turn.text for turn in before if turn.role == "system")
    images = [url for turn in (*before, request.question) for url in turn.images]
    trace = Trace(
        user_prompt=request.question.text,
        llm_output=exchange.text or calls_as_text(steps.calls),
        system_prompt=exchange.system_prompt or system,
        history=history,
        documents=documents,
        tool_calls=steps.calls,
        tool_results=steps.unpaired,
        images=images or list(dict.fromkeys(attached.images)),
        time=min((span.start for span in exchange.spans if span.start != UNDATED), default=None),
    )
    if call:
        settings = call.settings
        offered = (other.settings.tools for other in exchange.calls if other.reply.calls)
        trace.model = settings.model or None
        trace.tokens_total = sum(other.settings.tokens for other in exchange.calls)
        trace.tools = settings.tools or next(offered, [])
        trace.invocation_parameters = settings.parameters
        if exchange.text == call.reply.text:  # a format that the application unwraps is no promise
            trace.response_format = settings.response_format
        plain = [(m.role, m.content.strip()) for m in history] + [("user", trace.user_prompt)]
        actual = [(turn.role, turn.text.strip()) for turn in sent if turn.role != "system"]
        if sent and (actual != plain or any(turn.images for turn in before)):
            trace.model_messages = as_openai(sent)
    return trace


def may_lack_history(exchange: Exchange) -> bool:
    """Whether earlier traces of the session could add to what this one shows."""
    if exchange.request is None or _dialogue(exchange.request.before):
        return False
    prompts = _prompts(exchange)
    return prompts is None or _TRANSCRIPT.search(prompts) is not None


def _prompts(exchange: Exchange) -> str | None:
    """All that the models were told, or None if the trace does not show that."""
    calls = [call for call in exchange.calls if call.sent]
    if not calls or calls[0].settings.continues_stored_conversation:
        return None
    return "\n".join(call.prompt for call in calls)


def _remembered(exchange: Exchange, session: Sequence[Turn]) -> Sequence[Turn]:
    """The session's earlier turns, from the first that a model may have seen."""
    prompts = _prompts(exchange)
    if prompts is None:
        return session
    for index in range(0, len(session), 2):
        if all(contains(prompts, turn.text) for turn in session[index : index + 2]):
            return session[index:]
    return []


def _dialogue(turns: Sequence[Turn]) -> list[Message]:
    spoken = [turn for turn in turns if turn.role in ("user", "assistant") and turn.text.strip()]
    return [Message(role=turn.role, content=turn.text) for turn in spoken]


def _complete_request(exchange: Exchange, attached: Turn, documents: list[str]) -> Request:
    request, call = exchange.request, exchange.answering
    turns = [
        *(call.sent if call else []),
        *([*request.before, request.question] if request else []),
        attached,
    ]
    texts = [exchange.text, *(turn.text for turn in turns), *documents]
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


def _steps(exchange: Exchange, loop: list[Turn]) -> Steps:
    """Each call once, though a trace shows it as an output, as a span and as the next input."""
    made = [made for call in exchange.calls for made in call.reply.calls]
    # A loop may have begun in an earlier trace.
    recorded = [call for _, call in made]
    shown_again = [earlier for turn in loop for earlier in turn.calls]
    made[:0] = takewhile(lambda earlier: earlier[1] not in recorded, shown_again)
    runs = ToolRun.all_in(exchange.spans)
    results = [turn for turn in loop if turn.role == "tool"] if made else []
    steps = Steps(_with_ids_of(shown_again, made) or [run.call for run in runs if run.result.tool])
    steps.add_results(results)
    steps.add_runs(runs, keep_unpaired=not results)
    if exchange.answering and exchange.answering.reply.text != exchange.text:
        steps.drop_handover(structured(exchange.text))
    return steps


def _with_ids_of(
    shown_again: list[tuple[str, ToolCall]], made: list[tuple[str, ToolCall]]
) -> list[tuple[str, ToolCall]]:
    """A framework may give a call its id, or another one, only when it sends the result."""
    own = {call_id for call_id, _ in made}
    renamed = [(call_id, call) for call_id, call in shown_again if call_id and call_id not in own]
    sent = {call_id for call_id, _ in shown_again if call_id}
    calls = []
    for call_id, call in made:
        again = next((each for each in renamed if each[1] == call and call_id not in sent), None)
        if again:
            renamed.remove(again)
        calls.append(again or (call_id, call))
    return calls


def _attachments(exchange: Exchange) -> tuple[Turn, list[str]]:
    """The images and files that spans round the model calls list beside their input."""
    turn, texts = Turn("user"), []
    inner = {span.id for span in exchange.spans if span.kind in STEP_KINDS}
    for span in exchange.spans:
        if span.id in inner or span.parent_id in inner:  # a tool's input is not the user's
            inner.add(span.id)
            continue
        images = [{"type": "image", **as_dict(item)} for item in as_list(span.get("input.images"))]
        add_parts(turn, images, [])
        for item in as_list(span.get("input.documents")):
            if text := dig(item, "document", "content"):
                texts.append(as_text(text))
            else:
                turn.lost = f"an attachment ({dig(item, 'document', 'mime_type') or 'document'})"
    return turn, texts
