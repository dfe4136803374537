"""Decide which spans are failures. Server and file readers both end here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache

from pydantic import ValidationError

from phoenix2pytest.conversation.exchange import Exchange, Exchanges
from phoenix2pytest.conversation.messages import Turn
from phoenix2pytest.conversation.spans import UNDATED, Span, SpanTree, Unusable
from phoenix2pytest.conversation.trace import may_lack_history, trace_of
from phoenix2pytest.read.annotations import (
    REVIEW_ANNOTATION,
    Annotation,
    Annotations,
    attribute_labels,
    carried_rows,
)
from phoenix2pytest.read.census import Census
from phoenix2pytest.read.failures import Failure, Reading, Unreadable, problems_in
from phoenix2pytest.read.labels import Labels
from phoenix2pytest.read.right_replies import add_corrections, correction_in
from phoenix2pytest.read.turns import turn_meant
from phoenix2pytest.read.verdicts import Opinion, is_approval, kind_of, note_of, review_of, standing
from phoenix2pytest.read.vocabulary import NOTE, Meaning
from phoenix2pytest.schema import FailureMode, Trace

Outcome = Failure | Unreadable
_EXCHANGES_RECALLED = 50


@dataclass(frozen=True)
class Wanted:
    labels: Labels
    ids: Sequence[str] = ()
    """When given, only these spans and traces are read, labelled or not."""
    since: datetime | None = None
    limit: int | None = None

    @property
    def period(self) -> str:
        return f" since {self.since:%Y-%m-%d %H:%M}" if self.since else ""

    @property
    def only_mode(self) -> FailureMode | None:
        modes = self.labels.modes | set(self.labels.own.values())
        return modes.pop() if len(modes) == 1 else None


@dataclass
class Labelled:
    """A span whose reply was judged."""

    tree: SpanTree
    span: Span
    exchange: Exchange | Unusable
    kind: Meaning
    verdicts: list[Opinion]
    annotation: str = ""

    @property
    def needs_session(self) -> bool:
        exchange = self.exchange
        return (
            bool(self.tree.session_id)
            and isinstance(exchange, Exchange)
            and may_lack_history(exchange)
        )


@dataclass
class Selection:
    """Finds the labelled spans among whole traces, then reads their conversations."""

    trees: list[SpanTree]
    annotations: Annotations
    wanted: Wanted
    notices: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._exchanges = cache(Exchanges)
        self._exchange = cache(self._find_exchange)
        for row in (r for tree in self.trees for span in tree.spans for r in carried_rows(span)):
            self.annotations.add(row)
        self._from_session: dict[str, list[Annotation]] = {}
        for session_id, turns in _by_session(self.trees).items():
            self._place_session_labels(session_id, turns)
        since = self.wanted.since
        recent = [t for t in self.trees if not since or not UNDATED < t.root.start < since]
        self.labelled = [found for tree in recent for found in self._labelled_in(tree)]
        if self.wanted.labels.names(NOTE):
            self._mention_praise()

    def outcomes(self, session_trees: list[SpanTree]) -> list[Outcome]:
        """One outcome per labelled span, oldest first."""
        sessions = _by_session(session_trees)
        return [self._outcome(f, sessions.get(f.tree.session_id, [])) for f in self.labelled]

    def approved_for(self, failures: Iterable[Trace]) -> list[Labelled]:
        """The replies to the failures' questions that a reviewer approved."""
        questions = {trace.user_prompt for trace in failures}
        return [
            found
            for tree in self.trees
            for found in self._approved_in(tree)
            if isinstance(found.exchange, Exchange) and found.exchange.question.strip() in questions
        ]

    def conversations(self, replies: list[Labelled], session_trees: list[SpanTree]) -> list[Trace]:
        sessions = _by_session(session_trees)
        read = (self._read(found, sessions.get(found.tree.session_id, [])) for found in replies)
        return [trace for trace in read if isinstance(trace, Trace)]

    def recorded_inputs(self) -> set[str]:
        """What the failures' applications and models were sent, to find the same again."""
        return {
            span.text("input.value")
            for found in self.labelled
            for span in found.tree.spans
            if span is found.tree.root or span.kind == "LLM"
        } - {""}

    def count_in(self, census: Census) -> None:
        spans = [span for tree in self.trees for span in tree.spans]
        census.spans += len(spans)
        for annotation in (*self.annotations, *(a for s in spans for a in attribute_labels(s))):
            census.count(annotation)

    def remarks_used(self) -> list[Annotation]:
        """The notes and corrections that went into a failure."""
        said = (verdict.annotation for found in self.labelled for verdict in found.verdicts)
        once = {
            id(one): one
            for one in said
            if one.name in (NOTE, REVIEW_ANNOTATION) or correction_in(one)
        }
        return list(once.values())

    def verdicts_on(self, tree: SpanTree, span: Span) -> list[Opinion]:
        """The labels that stand on the span's reply, weightiest first."""
        return standing(list(self._verdicts_on_reply(tree, span)))

    def _mention_praise(self) -> None:
        notes = (annotation for annotation in self.annotations if annotation.name == NOTE)
        if count := sum(self.wanted.labels.meaning(note).outcome == "good" for note in notes):
            self.notices.append(f"Notes that read as praise, and are no failure: {count}.")

    def _annotations_in(self, tree: SpanTree) -> list[tuple[Span, Annotation]]:
        on_trace = self.annotations.on("trace", tree.id)
        on_session = self._from_session.get(tree.id, [])
        return [
            *((tree.root, annotation) for annotation in (*on_trace, *on_session)),
            *(
                (span, annotation)
                for span in tree.spans
                for annotation in (*attribute_labels(span), *self.annotations.on("span", span.id))
            ),
        ]

    def _place_session_labels(self, session_id: str, turns: list[SpanTree]) -> None:
        """A session's label goes to the turn that its note is about, else to the last."""
        labels = self.wanted.labels
        annotations = self.annotations.on("session", session_id)
        if not any(map(labels.selects, annotations)):
            return
        on_turns = (one for tree in turns for _, one in self._annotations_in(tree))
        if any(labels.selects(one) and one.name != REVIEW_ANNOTATION for one in on_turns):
            return  # someone has already pointed at the turn
        note = " ".join(annotation.explanation for annotation in annotations)
        said = [" ".join(turn.text for turn in self._turns(tree)) for tree in turns]
        chosen = turns[turn_meant(note, said)]
        self._from_session[chosen.id] = annotations
        if len(turns) > 1:
            self.notices.append(
                f"The label on session {session_id} was read as being about turn "
                f"{turns.index(chosen) + 1} of {len(turns)}. Label a trace to choose another."
            )

    def _labelled_in(self, tree: SpanTree) -> list[Labelled]:
        labels, ids = self.wanted.labels, self.wanted.ids
        chosen = {span for span, one in self._annotations_in(tree) if labels.selects(one)}
        whole = not ids or tree.id in ids
        spans = [span for span in tree.spans if span.id in ids or (whole and span in chosen)]
        found = [self._labelled(tree, span, named=span.id in ids) for span in spans]
        if tree.id in ids and not any(found):
            found = [self._labelled(tree, tree.root, named=True)]
        return list(filter(None, found))

    def _labelled(self, tree: SpanTree, span: Span, *, named: bool) -> Labelled | None:
        labels = self.wanted.labels
        verdicts = self.verdicts_on(tree, span)
        own = [v for v in verdicts if v.span is span and v.meaning.outcome == "bad"]
        name = next((v.name for v in own if labels.selects(v.annotation)), None)
        kind = kind_of(span, verdicts, labels)
        if name is None and (own or not named):
            return None
        if name is None and self.wanted.only_mode:
            kind = Meaning("bad", self.wanted.only_mode)
        return Labelled(tree, span, self._exchange(tree, span), kind, verdicts, name or "")

    def _approved_in(self, tree: SpanTree) -> Iterator[Labelled]:
        meaning = self.wanted.labels.meaning
        marked = (
            span for span, one in self._annotations_in(tree) if is_approval(one, meaning(one))
        )
        for span in dict.fromkeys(marked):
            verdicts = self.verdicts_on(tree, span)
            if any(v.approves for v in verdicts) and not any(
                v.meaning.outcome == "bad" or correction_in(v.annotation) for v in verdicts
            ):
                yield Labelled(tree, span, self._exchange(tree, span), Meaning("good"), verdicts)

    def _verdicts_on_reply(self, tree: SpanTree, span: Span) -> Iterator[Opinion]:
        """Labels on other spans count when they lead to the same reply."""
        exchange = self._exchange(tree, span)
        answering = exchange.answering if isinstance(exchange, Exchange) else None
        reply_spans = tree.lineage(answering.span if answering else span)
        for other, annotation in self._annotations_in(tree):
            if other is span or _reply_of(self._exchange(tree, other)) == _reply_of(exchange):
                meaning = self.wanted.labels.meaning(annotation)
                yield Opinion(other, annotation, meaning, on_reply=other in reply_spans)

    def _find_exchange(self, tree: SpanTree, span: Span) -> Exchange | Unusable:
        try:
            return self._exchanges(tree).of(span)
        except Unusable as reason:
            return reason

    def _turns(self, tree: SpanTree) -> list[Turn]:
        exchange = self._exchange(tree, tree.root)
        if isinstance(exchange, Unusable) or not exchange.request or not exchange.text:
            return []
        return [exchange.request.question, Turn("assistant", exchange.text)]

    def _read(self, found: Labelled, session: list[SpanTree]) -> Trace | str:
        """The conversation, or the reason why it cannot be read."""
        if isinstance(found.exchange, Unusable):
            return str(found.exchange)
        before = session if found.needs_session else []
        earlier = [tree for tree in before if tree.root.start < found.tree.root.start]
        turns = [turn for tree in earlier[-_EXCHANGES_RECALLED:] for turn in self._turns(tree)]
        try:
            return trace_of(found.exchange, turns)
        except Unusable as reason:
            return str(reason)
        except ValidationError as error:
            return problems_in(error)

    def _outcome(self, found: Labelled, session: list[SpanTree]) -> Outcome:
        span, exchange, kind = found.span, found.exchange, found.kind
        dataset_id = span.text("phoenix2pytest.dataset_id").strip() or None
        failure_id = dataset_id or span.id
        trace = self._read(found, session)
        if isinstance(trace, str):
            return Unreadable(failure_id, trace, kind.mode)
        trace.failure_mode, trace.category = kind.mode, kind.category
        trace.ideal_behavior = note_of(found.verdicts, kind.mode) or None
        trace.span_id, trace.dataset_id = span.id, dataset_id
        add_corrections(trace, (correction_in(v.annotation) for v in found.verdicts if v.on_reply))
        if isinstance(exchange, Exchange) and _is_earlier_step(span, exchange):
            self.notices.append(
                f"Span {span.id} is one step of a pipeline. Its test checks the final reply."
            )
        return Failure(
            failure_id, trace, annotation=found.annotation, said=review_of(found.verdicts)
        )


def _is_earlier_step(span: Span, exchange: Exchange) -> bool:
    steps = [call for call in exchange.calls if call is not exchange.answering]
    return any(call.span is span and call.reply.text not in ("", exchange.text) for call in steps)


def _reply_of(exchange: Exchange | Unusable) -> object:
    if isinstance(exchange, Unusable):
        return exchange
    return exchange.answering.span if exchange.answering else exchange.text


def _by_session(trees: list[SpanTree]) -> dict[str, list[SpanTree]]:
    sessions = defaultdict(list)
    for tree in trees:
        if tree.session_id:
            sessions[tree.session_id].append(tree)
    return sessions


def reading_of(outcomes: Iterable[Outcome], limit: int | None, notices: list[str]) -> Reading:
    """Take outcomes until there are `limit` failures."""
    reading = Reading(notices=notices)
    for outcome in outcomes:
        if len(reading.failures) == limit:
            break
        if isinstance(outcome, Failure):
            reading.failures.append(outcome)
        else:
            reading.unreadable.append(outcome)
    return reading
