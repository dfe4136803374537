"""Which question and which reply a label is about, worked out from the shape of the trace.

A pipeline may call a model to route, rewrite, answer and judge. A test calls the whole
application, so a label on any step stands for the question as typed and the final reply.
"""

import re
from dataclasses import dataclass, replace
from itertools import takewhile

from phoenix2pytest.read.boundary import (
    Request,
    reply_of,
    request_in,
    request_of,
    same_reply,
)
from phoenix2pytest.read.calls import QUESTION_KEYS, ModelCall
from phoenix2pytest.read.messages import Turn
from phoenix2pytest.read.spans import Span, SpanTree, Unusable
from phoenix2pytest.read.values import as_dict, as_text, contains, fields, first, plain_name, words

_STEP_KINDS = {"RETRIEVER", "RERANKER", "EMBEDDING", "TOOL", "GUARDRAIL", "EVALUATOR", "PROMPT"}
_VERDICT = re.compile(
    r"\W*((verdict|score|grade|rating|label)\s*[:=].*|(un|not )?(safe|grounded|faithful|relevant)"
    r"|pass(ed)?|fail(ed)?|allow(ed)?|block(ed)?|approved?|(in)?valid|(in)?correct|factual|ok)"
    r"\W*(\n.*)?",
    re.IGNORECASE | re.DOTALL,
)
_VERDICT_KEY = re.compile(r"verdict|score|grade|rating|safe|flagged|passed|grounded|violat|toxic")
_ABOUT_A_REPLY = re.compile(
    r"\b(judge|grade[r]?|evaluat\w+|moderat\w+|classif\w+|title|follow-up questions"
    r"|(rate|score|check|verify|review|summari[sz]e) (whether|if|th\w+ "
    r"(\w+ )?(answer|reply|response|conversation|exchange)))\b",
    re.IGNORECASE,
)
_LABELLED_QUESTION = re.compile(
    r"^(?:user |follow[- ]up )?(?:question|query|input): *(.+)$", re.IGNORECASE | re.MULTILINE
)


@dataclass
class Exchange:
    """One question to the application and its reply."""

    spans: list[Span]
    calls: list[ModelCall]
    request: Request | None
    answering: ModelCall | None
    text: str
    """The reply as the user saw it."""


def exchange_of(tree: SpanTree, calls: list[ModelCall], labelled: Span) -> Exchange:
    exchange = _at_boundary(tree, calls, labelled) or _among_calls(tree, calls, labelled)
    own = _call_at(tree, calls, labelled)
    if own is None or not own.reply.text:
        return exchange
    if own is exchange.answering:
        if not same_reply(exchange.text, own.reply.text):  # replaced on its way to the user
            exchange.text = own.reply.text
        return exchange
    if _is_step(tree, own, exchange):
        return exchange
    # An earlier turn of a chat, or one item of a batch.
    previous = list(takewhile(lambda call: call is not own, calls))
    steps = [call for call in previous if call.asked == own.asked and not call.reply.text]
    return _answered_by(own, [*steps, own], tree.within(own.span))


def _call_at(tree: SpanTree, calls: list[ModelCall], span: Span) -> ModelCall | None:
    if span.kind != "LLM":
        return next((call for call in calls if call.span is span), None)
    layers = [c for c in calls if c.span in tree.lineage(span) or span in tree.lineage(c.span)]
    return next((call for call in layers if call.span is span), layers[-1] if layers else None)


def _is_step(tree: SpanTree, call: ModelCall, exchange: Exchange) -> bool:
    """Whether the call served the exchange's question, and did not answer another."""
    if exchange.request is None or _is_helper(tree, call):
        return True
    if any(turn.role == "assistant" and turn.text == call.reply.text
           for turn in exchange.request.before):  # fmt: skip
        return False
    answering = exchange.answering
    return (
        contains(call.prompt, exchange.request.question.text)
        or contains(call.prompt, exchange.text)
        or bool(answering and contains(answering.prompt, call.reply.text))
        or bool(answering and call.system_prompt != answering.system_prompt)
    )


def _at_boundary(tree: SpanTree, calls: list[ModelCall], labelled: Span) -> Exchange | None:
    """The exchange of the outermost span round the label whose input is a user's request."""
    around = tree.lineage(labelled)
    if labelled.kind != "LLM":  # a label on a bare wrapper is about the application inside it
        tops = [span for span in tree.within(labelled) if span not in around]
        holding = (s for s in tops if all(s in tree.lineage(call.span) for call in calls))
        around = [*around, *holding]
    for span in around:
        if span.kind in _STEP_KINDS | {"LLM"} or any(call.span is span for call in calls):
            continue
        spans = tree.within(span)
        inner = [call for call in calls if call.span in spans]
        if (calls and not inner) or not (request := request_of(span, inner)):
            continue
        text = reply_of(span, inner)
        source = _source_of(tree, text, inner)
        if not _reached_a_model(request.question.text, inner, answered=source is not None):
            continue
        answering = source or _final_call(tree, inner)
        if answering:
            is_status = len(words(text)) < 2 and not same_reply(text, answering.reply.text)
            if not text or (is_status and answering.reply.text and not source):
                text = answering.reply.text
            request = _with_context(request, answering, inner)
        return Exchange(spans, inner, request, answering, text)
    return None


def _reached_a_model(question: str, calls: list[ModelCall], *, answered: bool) -> bool:
    """Tell a question from a job's name or an id."""
    prompts = "\n".join(call.prompt for call in calls)
    if not prompts or contains(prompts, question) or question.endswith("?"):
        return True
    typed = words(question)
    shared = set(typed) & set(words(prompts))
    return " " in question and (answered or 2 * len(shared) > len(set(typed)))


def _source_of(tree: SpanTree, text: str, calls: list[ModelCall]) -> ModelCall | None:
    """The call whose reply became the text that the user saw."""

    def said(call: ModelCall) -> list[str]:
        arguments = [made.arguments for _, made in call.reply.calls]
        values = [item for _, item in fields(arguments) if isinstance(item, str)]
        return [call.reply.text, *values, *map(as_text, arguments)]

    exact = [call for call in calls if text and text in said(call)]
    # A route or a search term may occur in the reply without being its source.
    close = [
        call
        for call in calls
        if any(same_reply(text, reply) and 3 * len(reply) > len(text) for reply in said(call))
    ]
    return _final_call(tree, exact or close)


def _among_calls(tree: SpanTree, calls: list[ModelCall], labelled: Span) -> Exchange:
    """No span states the question, so the model calls must."""
    inner = [call for call in calls if labelled in tree.lineage(call.span)]
    scope = labelled if inner and _is_one_of_several(tree, calls, labelled) else tree.root
    spans = tree.within(scope)
    calls = [call for call in calls if call.span in spans]
    shown = reply_of(scope, calls) if scope.kind not in _STEP_KINDS | {"LLM"} else ""
    source = _source_of(tree, shown, calls)
    answering = source or _final_call(tree, calls)
    if answering is None:
        return Exchange(spans, calls, None, None, shown)
    if _call_at(tree, calls, labelled) is None and (rivals := _rivals(answering, calls)):
        raise Unusable(
            f"the trace answers {len(rivals) + 1} separate questions; label the model call that "
            "was wrong"
        )
    exchange = _answered_by(answering, calls, spans)
    return replace(exchange, text=shown) if source else exchange


def _is_one_of_several(tree: SpanTree, calls: list[ModelCall], span: Span) -> bool:
    """Whether the span wraps one of several turns or batch items in the trace."""
    inner = _final_call(tree, [call for call in calls if span in tree.lineage(call.span)])
    return inner is not None and any(
        span not in tree.lineage(call.span)
        and _same_role(call, inner)
        and call.asked != inner.asked
        for call in calls
    )


def _rivals(answering: ModelCall, calls: list[ModelCall]) -> list[ModelCall]:
    """Calls in the same role that answered a question of their own."""
    history = "\n".join(turn.text for turn in answering.sent)
    return [
        call
        for call in calls
        if len(words(call.reply.text)) > 1
        and call.system_prompt == answering.system_prompt
        and not contains(history, call.asked)
        and not contains(history, call.reply.text)
        and not contains(call.prompt, answering.asked)
        and not contains(call.prompt, answering.reply.text)
        and not _is_verdict(call.reply.text)
        and not _share_a_question(call.asked, answering.asked)
    ]


def _share_a_question(one: str, other: str) -> bool:
    return any(contains(other, question) for question in re.findall(r"[^\n:.?]{8,}\?", one))


def _final_call(tree: SpanTree, calls: list[ModelCall]) -> ModelCall | None:
    """The last call that answers, passing over helpers, guardrails and judges."""
    choices = [call for call in calls if not _is_helper(tree, call)] or calls
    choices = [call for call in choices if not call.span.failed] or choices
    choices = [call for call in choices if not _is_verdict(call.reply.text)] or choices
    choices = [call for call in choices if not _reviews(call, choices)] or choices
    return max(reversed(choices), key=lambda call: call.span.end, default=None)


def _is_helper(tree: SpanTree, call: ModelCall) -> bool:
    return any(span.kind in _STEP_KINDS for span in tree.lineage(call.span))


def _is_verdict(text: str) -> bool:
    keys = [plain_name(key) for key in as_dict(text)]
    if keys:
        return any(map(_VERDICT_KEY.search, keys)) and not {"answer", "reply"} & set(keys)
    return bool(_VERDICT.fullmatch(text))


def _reviews(call: ModelCall, calls: list[ModelCall]) -> bool:
    """Whether the call comments on an earlier call's answer."""
    shown = "\n".join(turn.text for turn in call.sent)
    for earlier in takewhile(lambda other: other is not call, calls):
        answer = earlier.reply.text
        if answer.endswith("?") or not contains(shown, answer):
            continue
        instructions = f"{call.system_prompt}\n{call.asked}".replace(answer, "")
        new_role = call.system_prompt != earlier.system_prompt or contains(call.prompt, answer)
        terse = len(words(call.reply.text)) <= 2 < len(words(answer))
        if new_role and (terse or _ABOUT_A_REPLY.search(instructions.replace(earlier.asked, ""))):
            return True
    return False


def _answered_by(answering: ModelCall, calls: list[ModelCall], spans: list[Span]) -> Exchange:
    request = _typed_request(answering, calls, spans)
    request = request and _with_context(request, answering, calls)
    return Exchange(spans, calls, request, answering, answering.reply.text)


def _typed_request(call: ModelCall, calls: list[ModelCall], spans: list[Span]) -> Request | None:
    """Take the template off a call's question, and follow a rewritten one back to its source."""
    request = request_in(call.sent)
    if request is None:
        return None
    asked = request.question.text
    earlier = list(takewhile(lambda other: other is not call, calls))
    inputs = [span for span in spans if span.start <= call.span.start]
    slots = [
        text
        for span in inputs
        for key, text in fields(as_dict(span.get("llm.prompt_template.variables")))
        if key in QUESTION_KEYS and isinstance(text, str)
    ]
    # A query that a model chose may be only a part of the question.
    agentic = any(other.reply.calls for other in earlier)
    retrievers = [span for span in spans if span.kind == "RETRIEVER" and not agentic]
    queries = [span.value("input") for span in reversed(retrievers) if span in inputs]
    searches = [as_text(first(as_dict(query), *QUESTION_KEYS) or query) for query in queries]
    stated = _LABELLED_QUESTION.findall(asked)[-1:] if retrievers else []
    # An earlier call in the same role is an earlier turn or attempt, not a step.
    steps = [
        other.asked for other in earlier if not _same_role(other, call) and other.asked != asked
    ]
    generated = {other.reply.text: other for other in earlier if other.reply.text}
    said_before = {turn.text for turn in request.before}
    for text in (*slots, *steps, *searches, *stated):
        if text not in generated and text not in said_before and _fills_a_slot(text, asked):
            return Request(Turn("user", text, request.question.images), request.before)
    for text, rewriter in generated.items():
        rewritten = text == asked or text in searches or text.endswith("?")
        if rewritten and text not in said_before and _fills_a_slot(text, asked):
            return _typed_request(rewriter, calls, spans)
    return request


def _same_role(one: ModelCall, other: ModelCall) -> bool:
    return one.system_prompt == other.system_prompt != ""


def _fills_a_slot(text: str, prompt: str) -> bool:
    slot = rf"(\A|[\n:>\"']) *{re.escape(text.strip())} *(\Z|[\n<\"'])"
    return bool(text.strip()) and re.search(slot, prompt) is not None


def _with_context(request: Request, answering: ModelCall, calls: list[ModelCall]) -> Request:
    """Add the earlier turns and the attachments that only the model calls show."""
    question, before = request.question, request.before
    for call in (answering, *calls):
        at = question_index(call.sent, question.text)
        if at is None:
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


def question_index(turns: list[Turn], question: str) -> int | None:
    """Where the question stands. Later user turns are an agent's observations or a retry."""
    asked = [index for index, turn in enumerate(turns) if turn.role == "user"]
    exact = [index for index in asked if turns[index].text.strip() == question.strip()]
    holding = [index for index in asked if contains(turns[index].text, question)]
    return next(reversed(exact or holding or asked), None)
