"""What went into and came out of a span that wraps the application, such as a chain or agent."""

import re
from dataclasses import dataclass, field
from itertools import chain, cycle
from typing import Any

from phoenix2pytest.conversation.calls import QUESTION_KEYS, ModelCall, is_broken_json
from phoenix2pytest.conversation.messages import conversation_in, last_question
from phoenix2pytest.conversation.parts import Turn
from phoenix2pytest.conversation.reasoning import final_answer, without_reasoning
from phoenix2pytest.conversation.responses import reply_in
from phoenix2pytest.conversation.spans import Span
from phoenix2pytest.conversation.streams import assembled
from phoenix2pytest.conversation.texts import (
    contains,
    is_fields_repr,
    is_object_repr,
    same_reply,
    words,
)
from phoenix2pytest.conversation.values import as_list, as_text, fields, first, structured

_REPLY_KEYS = (
    *("final_answer", "final_output", "answer", "reply", "response", "replies", "answers"),
    *("output", "output_text", "generation", "completion", "result", "message", "content", "text"),
)
DOCUMENT_KEYS = ("documents", "docs", "context", "contexts", "context_str", "passages", "chunks")
_HISTORY_KEYS = ("history", "chat_history", "message_history", "conversation_history")
_STEP_KEYS = (
    "intermediate_steps",
    "agent_scratchpad",
    "tool_calls",
    "tool_results",
    "tool_outputs",
)
# The text of a message, a document or a tool is neither question nor reply, whatever their keys.
_CONTEXT_KEYS = (*DOCUMENT_KEYS, *_HISTORY_KEYS, "messages", *_STEP_KEYS)
_EXCHANGE_ROLES = ("user", "assistant")
_SPEAKER = re.compile(r"^(?:(human|user)|ai|assistant|bot): *", re.IGNORECASE | re.MULTILINE)
_EXCHANGE_KEYS = ("user", "human", *QUESTION_KEYS), ("assistant", "ai", "bot", *_REPLY_KEYS)


@dataclass
class Request:
    """What the user sent."""

    question: Turn
    before: list[Turn] = field(default_factory=list)
    documents: list[str] = field(default_factory=list)


def request_in(turns: list[Turn]) -> Request | None:
    """Split a conversation at the user's last turn."""
    at = last_question(turns)
    return None if at is None else Request(turns[at], turns[:at])


def request_of(span: Span, calls: list[ModelCall]) -> Request | None:
    """The request in a span's input. `calls` are the model calls made inside the span."""
    value = span.value("input") or structured(span.get("gen_ai.input.messages"))
    if isinstance(value, str):
        is_repr = is_fields_repr(value) and not any(value in call.prompt for call in calls)
        return None if is_broken_json(value) or is_repr else Request(Turn("user", value))
    named = fields(value, _STEP_KEYS)
    lists = ((key, conversation_in(item)) for key, item in named if not isinstance(item, str))
    key, turns = next(((key, turns) for key, turns in lists if turns), ("", []))
    stated = request_in(turns) if "history" not in key else None
    question = _question_among(_own_texts(value), calls)
    if stated and turns[-1].role == "user":
        # Messages that no model was sent may be examples or a log, beside the real question.
        prompts = "\n".join(call.prompt for call in calls)
        if contains(prompts, stated.question.text) or not contains(prompts, question or ""):
            return stated
    if question:
        before = next((_history(item) for key, item in named if key in _HISTORY_KEYS), []) or turns
        if before and (before[-1].role, before[-1].text) == ("user", question):
            before = before[:-1]
        return Request(Turn("user", question), before, documents_among(named))
    return stated


def documents_among(named: list[tuple[str, Any]]) -> list[str]:
    return [text for key, text in named if key in DOCUMENT_KEYS and isinstance(text, str)]


def _own_texts(value: Any) -> list[tuple[str, str]]:
    return [
        (key, text)
        for key, text in fields(value, _CONTEXT_KEYS)
        if isinstance(text, str) and text.strip()
        if not (is_object_repr(text) or is_fields_repr(text))
    ]


def _history(value: Any) -> list[Turn]:
    """Earlier turns that are kept as a transcript, as pairs or as bare texts."""
    value = structured(value)
    if turns := conversation_in(value):
        return turns
    items = as_list(value)
    if all(isinstance(item, str) for item in items):
        _, *spoken = _SPEAKER.split("\n".join(items))
        if spoken:
            lines = zip(spoken[::2], spoken[1::2], strict=True)
            return [Turn("user" if user else "assistant", text.strip()) for user, text in lines]
        return [Turn(role, text) for role, text in zip(cycle(_EXCHANGE_ROLES), items)]
    pairs = [
        [first(item, *keys) for keys in _EXCHANGE_KEYS] if isinstance(item, dict) else as_list(item)
        for item in items
    ]
    if not all(len(pair) == 2 and pair[0] and pair[0] != pair[1] for pair in pairs):
        return []
    return [Turn(role, as_text(text)) for role, text in zip(cycle(_EXCHANGE_ROLES), chain(*pairs))]


def _question_among(texts: list[tuple[str, str]], calls: list[ModelCall]) -> str | None:
    named = [text for wanted in QUESTION_KEYS for key, text in texts if key == wanted]
    if not any(call.sent for call in calls):
        phrases = [text for _, text in texts if len(words(text)) > 1]
        return next(iter(named or (phrases if len(phrases) == 1 else [])), None)
    asked = "\n".join(turn.text for call in calls for turn in call.sent if turn.role == "user")
    used = list(dict.fromkeys(text for _, text in texts if contains(asked, text)))
    phrases = [text for text in used if len(words(text)) > 1]
    questions = [text for text in phrases if text.rstrip().endswith("?")]
    choices = (
        [text for text in named if text in used],
        [text for text in used if any(text == call.asked for call in calls)],
        questions if len(questions) == 1 else [],
        phrases if len(phrases) == 1 else [],
        named,
    )
    return next((choice[0] for choice in choices if choice), None)


def reply_of(span: Span, calls: list[ModelCall]) -> str:
    """The reply in a span's output, without the envelope that the application put round it."""
    value = structured(span.get("final_result") or span.get("gen_ai.output.messages"))
    value = value or span.value("output")
    if stream := assembled(value):
        value = stream.response
    if not isinstance(value, dict | list):
        return _unless_a_stand_in(without_reasoning(as_text(value)), calls)
    if _are_pieces(value, calls):
        return without_reasoning("".join(value))
    if any(made.arguments == value for call in calls for _, made in call.reply.calls):
        return as_text(value)  # a structured reply, obtained as the arguments of a tool
    calls = [call for call in calls if call.reply]
    said = [call.reply.text for call in reversed(calls) if call.reply.text]
    for text in said:
        if structured(text) == value:
            return text
        if structured(text[text.find("{") : text.rfind("}") + 1]) == value:
            return as_text(value)  # parsed out of a code fence
    # An envelope often repeats the request, with its earlier replies.
    given = {turn.text for call in calls[:1] for turn in call.sent}
    given = given.union(text for _, text in fields(span.value("input")) if isinstance(text, str))
    given.difference_update(said)
    for key, item in fields(value, (*_HISTORY_KEYS, *_STEP_KEYS)):
        turns = reply_in(item) if key == "" else []
        if not turns and not isinstance(item, str):
            turns = conversation_in(item)
        if turns and turns[-1].role == "assistant" and turns[-1].text not in given:
            return turns[-1].text
        given.update(turn.text for turn in turns)
    if not calls and "json" not in span.text("output.mime_type"):
        return span.text("output.value")  # nothing shows that this is an envelope
    texts = [(key, text) for key, text in _own_texts(value) if text not in given]
    answers = [text for wanted in _REPLY_KEYS for key, text in texts if key == wanted]
    related = [text for text in answers if any(same_reply(text, reply) for reply in said)]
    quoted = [text for reply in said for _, text in texts if text.strip() == final_answer(reply)]
    if choices := related or quoted or answers:
        return without_reasoning(choices[0])
    return "" if calls else as_text(value)


def _unless_a_stand_in(shown: str, calls: list[ModelCall]) -> str:
    """Nothing, if the span recorded an object's repr or a stream's piece in place of the text."""
    streamed = (call.reply.text for call in calls[-1:] if call.settings.is_streamed)
    is_stand_in = (
        is_fields_repr(shown)
        or shown.startswith(("data: ", "event: "))
        or any(_is_one_chunk(shown, reply) for reply in streamed)
    )
    return "" if is_stand_in and calls and all(c.reply.text != shown for c in calls) else shown


def _is_one_chunk(shown: str, reply: str) -> bool:
    """Applications trim replies too, but not inside a word or down to the first one."""
    is_first_word = reply.startswith(shown) and len(words(shown)) == 1 and shown[-1].isalnum()
    is_an_end = reply.startswith(shown) or reply.endswith(shown)
    return is_first_word or (is_an_end and not contains(reply, shown))


def _are_pieces(value: Any, calls: list[ModelCall]) -> bool:
    """Whether it is the list of what a generator yielded, and not a reply that is a list."""
    if not isinstance(value, list) or not all(isinstance(piece, str) for piece in value):
        return False
    joined = without_reasoning("".join(value))
    return any(joined == call.reply.text != "" for call in calls)
