"""The question as the user typed it, and what came before it, from the model calls alone."""

import re

from phoenix2pytest.conversation.boundary import Request, request_in
from phoenix2pytest.conversation.calls import QUESTION_KEYS, ModelCall
from phoenix2pytest.conversation.messages import question_index
from phoenix2pytest.conversation.parts import Turn
from phoenix2pytest.conversation.roles import same_role
from phoenix2pytest.conversation.spans import Span
from phoenix2pytest.conversation.texts import contains
from phoenix2pytest.conversation.values import as_dict, as_text, fields, first

_LABELLED_QUESTION = re.compile(
    r"^(?:user |follow[- ]up )?(?:question|query|input): *(.+)$", re.IGNORECASE | re.MULTILINE
)


def typed_request(call: ModelCall, calls: list[ModelCall], spans: list[Span]) -> Request | None:
    """Take the template off a call's question, and follow a rewritten one back to its source."""
    request = request_in(call.sent)
    if request is None:
        return None
    asked = request.question.text
    earlier = calls[: calls.index(call)]
    inputs = [span for span in spans if span.start <= call.span.start]
    # A query that an agent chose may be only a part of the question.
    searches = [] if any(other.reply.calls for other in earlier) else _searches(inputs)
    # An earlier call in the same role is an earlier turn or attempt, not a step.
    steps = [c.asked for c in earlier if not same_role(c, call) and c.asked != asked]
    stated = _LABELLED_QUESTION.findall(asked)[-1:] if searches else []
    typed = [
        text
        for text in (*_variables(inputs), *steps, *searches, *stated)
        if _fills_a_slot(text, asked)
    ]
    typed += [text for text in searches if text.endswith("?") and text in asked]

    generated = {other.reply.text: other for other in earlier if other.reply.text}
    said_before = {turn.text for turn in request.before}
    for text in typed:
        if text not in generated and text not in said_before:
            return Request(Turn("user", text, request.question.images), request.before)
    if request.before and (last := request.before[-1]).role == "user" and last.text in searches:
        return Request(last, request.before[:-1])  # the documents came in a turn of their own
    for text, rewriter in generated.items():
        is_draft = 3 * len(text) > len(asked) and "?" not in asked.replace(text, "")
        rewritten = is_draft or text in searches or text.endswith("?")
        if rewritten and text not in said_before and _fills_a_slot(text, asked):
            return typed_request(rewriter, calls, spans)
    return request


def _searches(spans: list[Span]) -> list[str]:
    queries = [span.value("input") for span in reversed(spans) if span.kind == "RETRIEVER"]
    return [as_text(first(as_dict(query), *QUESTION_KEYS) or query) for query in queries]


def _variables(spans: list[Span]) -> list[str]:
    """What was put into a template under a name for the question."""
    return [
        text
        for span in spans
        for key, text in fields(as_dict(span.get("llm.prompt_template.variables")))
        if key in QUESTION_KEYS and isinstance(text, str)
    ]


def _fills_a_slot(text: str, prompt: str) -> bool:
    slot = rf"(\A|[\n:>\"']) *{re.escape(text.strip())} *(\Z|[\n<\"'])"
    return bool(text.strip()) and re.search(slot, prompt) is not None


def with_context(request: Request, answering: ModelCall, calls: list[ModelCall]) -> Request:
    """Add the earlier turns and the attachments that only the model calls show."""
    question, before = request.question, request.before
    for call in (answering, *calls):
        at = question_index(call.sent, question.text)
        if at is None or not (call is answering or contains(call.sent[at].text, question.text)):
            continue
        turn = call.sent[at]
        question = Turn(
            "user", question.text, question.images or turn.images, lost=question.lost or turn.lost
        )
        # A helper's earlier turns are its examples, unless it was sent the question as typed.
        if not _is_dialogue(before) and (call is answering or turn.text == question.text):
            before = call.sent[:at] if _is_dialogue(call.sent[:at]) else before
    return Request(question, before, request.documents)


def _is_dialogue(turns: list[Turn]) -> bool:
    return any(turn.role in ("user", "assistant") for turn in turns)
