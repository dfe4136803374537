"""One call of a model, from a span in the OpenInference or OpenTelemetry GenAI conventions."""

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

from phoenix2pytest.conversation.messages import conversation_in, last_question, turns_of
from phoenix2pytest.conversation.parts import Turn, is_part
from phoenix2pytest.conversation.reasoning import final_answer
from phoenix2pytest.conversation.responses import as_one, reply_in
from phoenix2pytest.conversation.settings import CallSettings
from phoenix2pytest.conversation.spans import Span, SpanTree
from phoenix2pytest.conversation.steps import ToolRun
from phoenix2pytest.conversation.streams import assembled
from phoenix2pytest.conversation.texts import contains, is_object_repr
from phoenix2pytest.conversation.values import as_dict, as_list, as_text, dig, first, structured

QUESTION_KEYS = (
    *("question", "user_question", "user_query", "user_message", "user_input", "user_prompt"),
    *("query", "query_str", "message", "new_message", "msg", "user_msg", "q", "utterance"),
    *("input", "task", "prompt", "text"),
)
# OpenTelemetry keeps 128 attributes by default, and Phoenix moves the span's kind out of them.
_FULL_SPAN = (127, 128)
_ENDS_OF_A_CHOICE = ("stop", "length")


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

    @cached_property
    def asked(self) -> str:
        at = last_question(self.sent)
        return "" if at is None else self.sent[at].text

    @property
    def answer(self) -> str:
        """The reply, less the thoughts that an agent's prompt demands and its parser removes."""
        return final_answer(self.reply.text) if "Action Input" in self.prompt else self.reply.text

    @cached_property
    def settings(self) -> CallSettings:
        return CallSettings(self.span)


def model_calls(tree: SpanTree) -> list[ModelCall]:
    """The trace's calls in order. Of several layers that recorded one call, the fullest is kept."""
    calls: list[ModelCall] = []
    runs = ToolRun.all_in(tree.spans)
    relayed: set[str] = set()
    for span in filter(_is_call, tree.spans):
        call = _read(span)
        relayed |= _relayed_in(call, calls[-1], runs) if calls else set()
        for turn in call.sent:
            turn.relayed = turn.role == "user" and turn.text in relayed
        outer = next((c for c in reversed(calls) if c.span in tree.lineage(span)), None)
        if outer and _fullness(call) > _fullness(outer):
            calls.remove(outer)
        elif outer and (not call.sent or not call.reply or call.reply.text == outer.reply.text):
            continue
        if calls and call.settings.continues_stored_conversation and not call.asked:
            # The provider remembers the question; the call holds only the tools' results.
            earlier = calls[-1]
            call.sent = [*earlier.sent, earlier.reply, *(t for t in call.sent if t.role == "tool")]
        calls.append(call)
    return calls


def _relayed_in(call: ModelCall, before: ModelCall, runs: list[ToolRun]) -> set[str]:
    """The closing user turns that are mostly the output of tools that the last call asked for."""
    closing = list(takewhile(lambda turn: turn.role == "user", reversed(call.sent)))
    wanted = " ".join([before.reply.text, *(made.name for _, made in before.reply.calls)])
    since = [run.result for run in runs if before.span.start < run.end <= call.span.start]
    outputs = [result.text for result in since if result.tool and result.tool in wanted]
    return {
        turn.text
        for turn in closing
        if 3 * sum(len(text) for text in outputs if contains(turn.text, text)) > len(turn.text)
    }


def _is_call(span: Span) -> bool:
    signs = ("llm.input_messages.", "gen_ai.input.messages", "gen_ai.prompt")
    return span.kind == "LLM" or (
        span.kind == "UNKNOWN" and any(key.startswith(signs) for key in span.attributes)
    )


def _fullness(call: ModelCall) -> tuple[bool, bool, bool, int]:
    has_messages = call.span.get("llm.input_messages") is not None
    return bool(call.asked), bool(call.reply), has_messages, len(call.sent)


def _read(span: Span) -> ModelCall:
    indexed = turns_of(structured(span.get("llm.input_messages")))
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
    # An assistant's turn may be empty beside a tool call, but not between two questions.
    shape = " ".join(turn.role if turn else f"empty-{turn.role}" for turn in turns)
    holes = ("empty-user", "user empty-assistant user")
    return all(turn.role for turn in turns) and not any(hole in shape for hole in holes)


def _spoken(turns: list[Turn]) -> tuple[int, int]:
    questions = sum(turn.role == "user" and bool(turn) for turn in turns)
    return questions, sum(len(turn.text.split()) for turn in turns if turn.role != "tool")


def _lost(turns: list[Turn]) -> bool:
    return any(turn.lost for turn in turns)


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
    if not turns and "model" in request and isinstance(request.get("input"), str):
        turns = [Turn("user", request["input"])]  # the Responses API takes a bare question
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
            body = as_dict(body.get("gen_ai.event.content")) or body
            message = as_dict(body.get("message")) or body
            content = first(message, "content", "message")
            parts = structured(content)
            if isinstance(parts, list) and all(map(is_part, parts)):
                content = parts
            place = {key: body.get(key) for key in ("index", "finish_reason")}
            found.append((name, {"role": name, **place, **message, "content": content}))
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
    if stream := assembled(raw):
        raw = dig(stream.response, "messages") or stream.response
    recorded = span.get("gen_ai.output.messages") or span.get("gen_ai.completion")
    listed = as_list(structured(recorded))
    choices = [body for name, body in _events(span) if name == "choice"]
    # Only the response itself tells the answer from the commentary before it.
    has_phases = any(dig(item, "phase") for item in as_list(dig(raw, "output")))
    candidates = (
        reply_in(raw) if has_phases else [],
        _joined_chunks(span, listed or choices),
        turns_of(structured(span.get("llm.output_messages")), "assistant"),
        turns_of(listed, "assistant"),
        turns_of(choices, "assistant"),
    )
    turns = next(filter(any, candidates), None) or reply_in(raw)
    if not turns and not any(candidates):
        turns = turns_of({"content": _bare_reply(span)}, "assistant")
    alternatives = len(turns) > 1 and _has_alternatives(span, raw, listed or choices)
    return as_one(turns[:1] if alternatives else turns)


def _joined_chunks(span: Span, messages: list[Any]) -> list[Turn]:
    """Some instrumentation records each chunk of a stream as a message. Only the last one ends."""
    ends = [bool(dig(message, "finish_reason")) for message in messages]
    if len(ends) < 2 or any(ends[:-1]) or not (ends[-1] or CallSettings(span).is_streamed):
        return []
    bodies = [as_dict(message) for message in messages if not dig(message, "index")]
    parts = [part for body in bodies for part in as_list(first(body, "parts", "content"))]
    parts = [inner for part in parts for inner in as_list(dig(part, "parts") or part)]
    calls = [call for body in bodies for call in as_list(structured(body.get("tool_calls")))]
    return turns_of({"content": parts, "tool_calls": calls}, "assistant")


def _has_alternatives(span: Span, response: Any, messages: list[Any]) -> bool:
    """Whether the messages are choices, of which applications use the first, and not one reply."""
    choices = as_list(first(as_dict(response), "choices", "candidates", "generations"))
    ends = as_list(structured(span.get("gen_ai.response.finish_reasons")))
    ended = [message for message in messages if dig(message, "finish_reason") in _ENDS_OF_A_CHOICE]
    listed = (choices, as_list(next(iter(choices), None)), ends, ended)
    is_numbered = any(dig(message, "index") for message in messages)
    return is_numbered or CallSettings(span).choices > 1 or any(len(items) > 1 for items in listed)


def _bare_reply(span: Span) -> str:
    raw = span.value("output")
    body = as_dict(raw)
    if "usage" in body or body.keys() >= {"id", "model"}:  # a response object, not the reply
        return as_text(first(body, "text", "output_text", "completion"))
    if isinstance(raw, str) and is_broken_json(raw) and '"choices":' in raw:
        return ""  # a response object that was cut short
    return span.text("output.value") if isinstance(raw, dict | list) else as_text(raw)
