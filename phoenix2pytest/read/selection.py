"""Decide which spans are failures. Server and file readers both end here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain

from phoenix2pytest.conversation.exchange import Exchange
from phoenix2pytest.conversation.spans import UNDATED, Span, SpanTree
from phoenix2pytest.read.annotations import REVIEW_ANNOTATION, Annotation, carried_by
from phoenix2pytest.read.conversations import Conversations, turn_meant
from phoenix2pytest.read.failures import Failure, Outcome, Unreadable
from phoenix2pytest.read.right_replies import add_corrections, correction_in
from phoenix2pytest.read.verdicts import Opinion, kind_of, note_of, review_of, standing
from phoenix2pytest.read.vocabulary import NOTE, Meaning, doubt_about
from phoenix2pytest.read.wanted import Wanted
from phoenix2pytest.schema import Trace


class Selection:
    """Weighs the labels in some whole traces."""

    def __init__(
        self, conversations: Conversations, annotations: Iterable[Annotation], wanted: Wanted
    ) -> None:
        self.conversations, self.wanted = conversations, wanted
        self.annotations = list(chain(annotations, *map(carried_by, conversations.spans)))
        self.notices: list[str] = []
        self.verdicts_on = cache(self._standing_verdicts)
        self._in_failures: set[Annotation] = set()
        self.on: dict[tuple[str, str], list[Annotation]] = defaultdict(list)
        """By level and id."""
        for annotation in self.annotations:
            self.on[annotation.level, annotation.target].append(annotation)
        for session_id, turns in conversations.sessions().items():
            self._place_session_labels(session_id, turns)

    def outcomes(self) -> list[Outcome]:
        """One outcome per labelled span, oldest first."""
        since, trees = self.wanted.since, self.conversations.trees
        recent = [tree for tree in trees if not since or not UNDATED < tree.root.start < since]
        spans = [span for tree in recent for span in self._failing_in(tree)]
        if self.wanted.names(NOTE) and (count := sum(map(self._is_praise, self.annotations))):
            self.notices.append(f"Notes that read as praise, and are no failure: {count}.")
        return list(map(self._outcome, spans, self.conversations.traces(spans)))

    def approved(self, failures: Iterable[Trace]) -> list[Trace]:
        """The replies to the failures' questions that a reviewer approved."""
        questions = {trace.user_prompt for trace in failures}
        spans = [
            span
            for tree in self.conversations.trees
            for span in self._approved_in(tree)
            if isinstance(exchange := self.conversations.exchange(span), Exchange)
            and exchange.question.strip() in questions
        ]
        return [trace for trace in self.conversations.traces(spans) if isinstance(trace, Trace)]

    def remarks_heard(self) -> list[Annotation]:
        """What no `--label` would add: praise, and the notes and corrections of the failures."""
        used = (one for one in self.annotations if one in self._in_failures or self._is_praise(one))
        return [one for one in used if one.name in (NOTE, REVIEW_ANNOTATION) or correction_in(one)]

    def _is_praise(self, annotation: Annotation) -> bool:
        return annotation.name == NOTE and self.wanted.meaning(annotation).outcome == "good"

    def _annotations_in(self, tree: SpanTree) -> list[tuple[Span, Annotation]]:
        on_spans = ((span, one) for span in tree.spans for one in self.on["span", span.id])
        return [*((tree.root, one) for one in self.on["trace", tree.id]), *on_spans]

    def _place_session_labels(self, session_id: str, turns: list[SpanTree]) -> None:
        """A session's label goes to the turn that its note is about, else to the last."""
        annotations = self.on["session", session_id]
        if not any(map(self.wanted.selects, annotations)):
            return
        on_turns = (one for tree in turns for _, one in self._annotations_in(tree))
        if any(self.wanted.selects(one) and one.name != REVIEW_ANNOTATION for one in on_turns):
            return  # someone has already pointed at the turn
        note = " ".join(annotation.explanation for annotation in annotations)
        chosen = turn_meant(note, list(map(self.conversations.turns, turns)))
        self.on["trace", turns[chosen].id] += annotations
        if len(turns) > 1:
            self.notices.append(
                f"A session's label was read as being about turn {chosen + 1} of {len(turns)}, "
                f"the trace {turns[chosen].id}. Label a trace to choose another."
            )

    def _failing_in(self, tree: SpanTree) -> list[Span]:
        ids = self.wanted.ids
        whole = not ids or tree.id in ids
        marked = {span for span, one in self._annotations_in(tree) if self.wanted.selects(one)}
        spans = [span for span in tree.spans if span.id in ids or (whole and span in marked)]
        failing = [span for span in spans if self._fails(span, named=span.id in ids)]
        if tree.id in ids and not failing and self._fails(tree.root, named=True):
            return [tree.root]
        return failing

    def _fails(self, span: Span, *, named: bool) -> bool:
        """A span that the user named needs no label, but `--label` may still rule it out."""
        own = self._bad_labels(span)
        return any(self.wanted.selects(v.annotation) for v in own) if own else named

    def _bad_labels(self, span: Span) -> list[Opinion]:
        return [v for v in self.verdicts_on(span) if v.span is span and v.meaning.outcome == "bad"]

    def _approved_in(self, tree: SpanTree) -> Iterator[Span]:
        marked = (span for span, one in self._annotations_in(tree) if self.wanted.approves(one))
        for span in dict.fromkeys(marked):
            verdicts = self.verdicts_on(span)
            if any(v.approves for v in verdicts) and not any(
                v.meaning.outcome == "bad" or correction_in(v.annotation) for v in verdicts
            ):
                yield span

    def _standing_verdicts(self, span: Span) -> list[Opinion]:
        """Weightiest first. Labels on other spans count when they lead to the same reply."""
        tree, exchange = self.conversations.tree_of(span), self.conversations.exchange(span)
        answering = exchange.answering if isinstance(exchange, Exchange) else None
        reply_spans = tree.lineage(answering.span if answering else span)
        return standing(
            Opinion(other, one, self.wanted.meaning(one), on_reply=other in reply_spans)
            for other, one in self._annotations_in(tree)
            if self._reply_at(other) == self._reply_at(span)
        )

    def _reply_at(self, span: Span) -> object:
        exchange = self.conversations.exchange(span)
        if not isinstance(exchange, Exchange):
            return exchange
        return exchange.answering.span if exchange.answering else exchange.text

    def _outcome(self, span: Span, trace: Trace | str) -> Outcome:
        verdicts = self.verdicts_on(span)
        self._in_failures.update(verdict.annotation for verdict in verdicts)
        taken = (v.name for v in self._bad_labels(span) if self.wanted.selects(v.annotation))
        name, kind = next(taken, None), kind_of(span, verdicts, self.wanted)
        if name is None and self.wanted.only_mode:
            kind = Meaning("bad", self.wanted.only_mode)
        dataset_id = span.text("phoenix2pytest.dataset_id").strip() or None
        if isinstance(trace, str):
            return Unreadable(dataset_id or span.id, trace, kind.mode)
        bad = [v.annotation for v in verdicts if v.meaning.outcome == "bad"]
        doubts = [doubt_about(one.explanation) if one.name == NOTE else "" for one in bad]
        if doubts and all(doubts):
            return Unreadable(dataset_id or span.id, doubts[0])
        trace.failure_mode, trace.category = kind.mode, kind.category
        trace.ideal_behavior = note_of(verdicts, kind.mode) or None
        trace.span_id, trace.dataset_id = span.id, dataset_id
        add_corrections(trace, (correction_in(v.annotation) for v in verdicts if v.on_reply))
        exchange = self.conversations.exchange(span)
        if isinstance(exchange, Exchange) and exchange.has_step(span):
            self.notices.append(
                f"Span {span.id} is one step of a pipeline. Its test checks the final reply."
            )
        said = review_of(verdicts)
        return Failure(dataset_id or span.id, trace, annotation=name or "", said=said)
