"""Which question and which reply a label is about, worked out from the shape of the trace.

A pipeline may call a model to route, rewrite, answer and judge. A test calls the whole
application, so a label on any step stands for the question as typed and the final reply.
"""

from dataclasses import dataclass, replace
from functools import cache

from phoenix2pytest.conversation.boundary import Request, reply_of, request_in, request_of
from phoenix2pytest.conversation.calls import ModelCall, model_calls
from phoenix2pytest.conversation.question import typed_request, with_context
from phoenix2pytest.conversation.roles import (
    STEP_KINDS,
    final_call,
    is_helper,
    is_verdict,
    rivals_of,
    same_role,
    source_of,
)
from phoenix2pytest.conversation.spans import Span, SpanTree, Unusable
from phoenix2pytest.conversation.texts import contains, same_reply, words
from phoenix2pytest.conversation.values import as_text

_INNER_KINDS = STEP_KINDS | {"LLM"}


@dataclass(frozen=True)
class Exchange:
    """One question to the application and its reply."""

    spans: list[Span]
    calls: list[ModelCall]
    request: Request | None
    answering: ModelCall | None
    text: str
    """The reply as the user saw it."""

    @property
    def question(self) -> str:
        return self.request.question.text if self.request else ""

    @property
    def system_prompt(self) -> str:
        return self.answering.system_prompt if self.answering else ""

    def has_step(self, span: Span) -> bool:
        """Whether the span is a model call that said something on the way to the reply."""
        steps = (call for call in self.calls if call is not self.answering and call.span is span)
        return any(call.reply.text not in ("", self.text) for call in steps)


class Exchanges:
    """The exchanges of one trace."""

    def __init__(self, tree: SpanTree) -> None:
        self._tree = tree
        self._calls = model_calls(tree)
        self._stated_by = cache(self._exchange_in)

    def of(self, labelled: Span) -> Exchange:
        exchange = self._at_boundary(labelled) or self._among_calls(labelled)
        own = self._call_at(labelled)
        if own is None:
            return exchange
        if own is exchange.answering:
            replaced = own.reply.text and not same_reply(exchange.text, own.answer)
            return replace(exchange, text=own.answer) if replaced else exchange
        if self._is_step(own, exchange):
            return exchange
        # An earlier turn of a chat, or one item of a batch.
        so_far = [span for span in self._tree.spans if span.start <= own.span.start]
        return _answered_by(own, self._calls[: self._calls.index(own) + 1], so_far)

    def _calls_in(self, span: Span) -> list[ModelCall]:
        return [call for call in self._calls if span in self._tree.lineage(call.span)]

    def _call_at(self, span: Span) -> ModelCall | None:
        """The call that the span recorded, perhaps as one of several layers."""
        layers = [call for call in self._calls if call.span is span]
        if span.kind == "LLM" and not layers:
            outer = [call for call in self._calls if call.span in self._tree.lineage(span)]
            layers = outer + self._calls_in(span)
        return layers[-1] if layers else None

    def _is_step(self, call: ModelCall, exchange: Exchange) -> bool:
        """Whether the call served the exchange's question, and did not answer another."""
        if exchange.request is None or not call.sent or is_helper(self._tree, call):
            return True
        if _is_in_history(call, exchange.request):
            return False
        answering = exchange.answering
        return (
            contains(call.prompt, exchange.question)
            or contains(call.prompt, exchange.text)
            or bool(answering and contains(answering.prompt, call.reply.text))
            or bool(answering and call.system_prompt != answering.system_prompt)
        )

    def _at_boundary(self, labelled: Span) -> Exchange | None:
        """The exchange of the outermost span round the label whose input is a user's request."""
        around = self._tree.lineage(labelled)
        if labelled.kind != "LLM":  # a label on a bare wrapper is about the application inside it
            inside = self._tree.within(labelled)
            around = [*around, *(span for span in inside if self._calls_in(span) == self._calls)]
        outer = next(filter(None, map(self._stated_by, around)), None)
        if outer is None:
            return None
        # A span round a whole chat may record its first question and its last reply.
        on_top = labelled is outer.spans[0]
        anchor = outer.answering.span if on_top and outer.answering else labelled
        turn = next(filter(None, map(self._as_one_turn, self._tree.lineage(anchor))), outer)
        if turn.text == outer.text:
            return outer if turn.question == outer.question else turn
        return outer if on_top else turn

    def _exchange_in(self, span: Span) -> Exchange | None:
        if span.kind in _INNER_KINDS or any(call.span is span for call in self._calls):
            return None
        spans = self._tree.within(span)
        inner = [call for call in self._calls if call.span in spans]
        if (self._calls and not inner) or not (request := request_of(span, inner)):
            return None
        text = reply_of(span, inner)
        source = source_of(self._tree, text, inner)
        if not _reached_a_model(request.question.text, inner, answered=source is not None):
            return None
        if answering := source or final_call(self._tree, inner):
            request = with_context(request, answering, inner)
        if answering and not source:
            said = answering.answer
            if text and is_verdict(said):
                answering = None  # a guardrail stopped the question, and the application replied
            elif not text or (said and len(words(text)) < 2 and not same_reply(text, said)):
                text = said  # the span recorded nothing, or only a status
        return Exchange(spans, inner, request, answering, text)

    def _as_one_turn(self, span: Span) -> Exchange | None:
        """The span's exchange, if a span beside it put another question to the same model."""
        beside = [s for s in self._tree.spans if s.parent_id == span.parent_id]
        beside = [s for s in beside if s.name == span.name]
        if len(beside) < 2 or not (own := self._asked_by_a_user(span)):
            return None
        others = filter(None, map(self._asked_by_a_user, beside))
        same_model = (other for other in others if other.system_prompt == own.system_prompt)
        return own if any(other.question != own.question for other in same_model) else None

    def _asked_by_a_user(self, span: Span) -> Exchange | None:
        """The span's exchange, unless a model wrote its question."""
        exchange = self._stated_by(span)
        if exchange is None or not exchange.calls:
            return None
        before = self._calls[: self._calls.index(exchange.calls[0])]
        written = [c.reply.text for c in before]
        written += [as_text(made.arguments) for c in before for _, made in c.reply.calls]
        return None if any(contains(text, exchange.question) for text in written) else exchange

    def _among_calls(self, labelled: Span) -> Exchange:
        """No span states the question, so the model calls must."""
        scope = labelled if self._is_one_of_several(labelled) else self._tree.root
        spans = self._tree.within(scope)
        calls = [call for call in self._calls if call.span in spans]
        shown = reply_of(scope, calls) if scope.kind not in _INNER_KINDS else ""
        source = source_of(self._tree, shown, calls)
        answering = source or final_call(self._tree, calls)
        if answering is None:
            return Exchange(spans, calls, None, None, shown)
        if self._call_at(labelled) is None and (rivals := rivals_of(answering, calls)):
            raise Unusable(
                f"the trace answers {len(rivals) + 1} separate questions; label the model call "
                "that was wrong"
            )
        exchange = _answered_by(answering, calls, spans)
        return replace(exchange, text=shown) if source else exchange

    def _is_one_of_several(self, span: Span) -> bool:
        """Whether the span wraps one of several turns or batch items in the trace."""
        inside = self._calls_in(span)
        last = final_call(self._tree, inside)
        outside = [call for call in self._calls if call not in inside]
        if last is None or not any(same_role(c, last) and c.asked != last.asked for c in outside):
            return False
        whole = final_call(self._tree, outside)  # it may combine the answers to several parts
        return not whole or same_role(whole, last) or not contains(whole.prompt, last.reply.text)


def _is_in_history(call: ModelCall, request: Request) -> bool:
    replies = [turn.text for turn in request.before if turn.role == "assistant" and turn.text]
    # An agent may say the same few words before its calls in every turn.
    return call.reply.text in replies and not (
        call.reply.calls and call.asked == request.question.text
    )


def _reached_a_model(question: str, calls: list[ModelCall], *, answered: bool) -> bool:
    """Tell a question from a job's name or an id."""
    prompts = "\n".join(call.prompt for call in calls)
    if not prompts or contains(prompts, question) or question.endswith("?"):
        return True
    typed = words(question)
    shared = set(typed) & set(words(prompts))
    return " " in question and (answered or 2 * len(shared) > len(set(typed)))


def _answered_by(answering: ModelCall, calls: list[ModelCall], spans: list[Span]) -> Exchange:
    earlier = calls[: calls.index(answering)]
    rivals = rivals_of(answering, calls)
    is_revision = any(call.reply.text == answering.asked for call in earlier)
    shown = None if is_revision else request_in(answering.sent)
    # Documents and tool calls from before another question was answered belong to that one.
    for call in earlier:
        if call in rivals or (shown and _is_in_history(call, shown)):
            spans = [s for s in spans if s.start > call.span.start or s is answering.span]
    calls = [call for call in calls if call.span in spans]
    request = typed_request(answering, calls, spans)
    request = request and with_context(request, answering, calls)
    return Exchange(spans, calls, request, answering, answering.answer)
