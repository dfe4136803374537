"""What went into and came out of a span that wraps the application, such as a chain or agent."""

from dataclasses import dataclass, field
from typing import Any

from phoenix2pytest.read.calls import QUESTION_KEYS, ModelCall, is_broken_json, reply_in
from phoenix2pytest.read.messages import Turn, conversation_in, without_reasoning
from phoenix2pytest.read.spans import Span
from phoenix2pytest.read.values import as_text, contains, fields, is_object_repr, structured, words

_REPLY_KEYS = (
    *("final_answer", "final_output", "answer", "reply", "response", "replies", "answers"),
    *("output", "output_text", "generation", "completion", "result", "message", "content", "text"),
)
DOCUMENT_KEYS = ("documents", "docs", "context", "contexts", "context_str", "passages", "chunks")
_HISTORY_KEYS = ("history", "chat_history", "message_history", "conversation_history", "messages")


@dataclass
class Request:
    """What the user sent."""

    question: Turn
    before: list[Turn] = field(default_factory=list)
    documents: list[str] = field(default_factory=list)


def request_in(turns: list[Turn]) -> Request | None:
    """Split a conversation at the user's last turn."""
    asked = [index for index, turn in enumerate(turns) if turn.role == "user" and turn]
    return Request(turns[asked[-1]], turns[: asked[-1]]) if asked else None


def request_of(span: Span, calls: list[ModelCall]) -> Request | None:
    """The request in a span's input. `calls` are the model calls made inside the span."""
    value = span.value("input") or structured(span.get("gen_ai.input.messages"))
    if isinstance(value, str):
        return None if is_broken_json(value) else Request(Turn("user", value))
    named = fields(value)
    lists = [(key, conversation_in(item)) for key, item in named if not isinstance(item, str)]
    key, turns = next(((key, turns) for key, turns in lists if turns), ("", []))
    # A message's own text and a document's are not the question, whatever their keys.
    texts = _texts_beside(value, (*DOCUMENT_KEYS, *_HISTORY_KEYS))
    if turns and turns[-1].role == "user" and "history" not in key:
        return request_in(turns)
    if question := _question_among(texts, calls):
        asked_again = turns and turns[-1].role == "user" and turns[-1].text == question
        before = turns[:-1] if asked_again else turns or _exchanges(named)
        return Request(Turn("user", question), before, documents_among(named))
    return request_in(turns) if "history" not in key else None


def documents_among(named: list[tuple[str, Any]]) -> list[str]:
    return [text for key, text in named if key in DOCUMENT_KEYS and isinstance(text, str)]


def _texts_beside(value: Any, keys: tuple[str, ...]) -> list[tuple[str, str]]:
    texts = [(key, text) for key, text in fields(value, skipping=keys) if isinstance(text, str)]
    return [(key, text) for key, text in texts if text.strip() and not is_object_repr(text)]


def _exchanges(named: list[tuple[str, Any]]) -> list[Turn]:
    """History that is kept as [question, answer] pairs."""
    pairs = [item for key, item in named if key in _HISTORY_KEYS and isinstance(item, list)][1:]
    return [
        Turn(role, text)
        for pair in pairs
        if len(pair) == 2 and all(isinstance(text, str) for text in pair)
        for role, text in zip(("user", "assistant"), pair, strict=True)
    ]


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
    if not isinstance(value, dict | list):
        return without_reasoning(as_text(value))
    if any(made.arguments == value for call in calls for _, made in call.reply.calls):
        return as_text(value)  # a structured reply, obtained as the arguments of a tool
    calls = [call for call in calls if call.reply]
    said = [call.reply.text for call in reversed(calls) if call.reply.text]
    for text in said:
        if structured(text) == value:
            return text
        if structured(text[text.find("{") : text.rfind("}") + 1]) == value:
            return as_text(value)  # parsed out of a code fence
    named = fields(value)
    for key, item in named:
        turns = reply_in(item) if key == "" else []
        if not turns and not isinstance(item, str) and "history" not in key:
            turns = conversation_in(item)
        if turns and turns[-1].role == "assistant":
            return turns[-1].text
    if not calls and "json" not in span.text("output.mime_type"):
        return span.text("output.value")  # nothing shows that this is an envelope
    texts = _texts_beside(value, DOCUMENT_KEYS)
    answers = [text for wanted in _REPLY_KEYS for key, text in texts if key == wanted]
    quoted = [text for reply in said for _, text in texts if text.strip() == reply]
    related = [text for text in answers if any(same_reply(text, reply) for reply in said)]
    if choices := related or quoted or answers:
        return without_reasoning(choices[0])
    return "" if calls else as_text(value)


def same_reply(shown: str, generated: str) -> bool:
    """Whether one text is the other, give or take what an application adds or cuts."""
    if contains(shown, generated) or contains(generated, shown):
        return True
    shown_words, generated_words = set(words(shown)), set(words(generated))
    return len(shown_words & generated_words) > 0.7 * len(shown_words | generated_words)
