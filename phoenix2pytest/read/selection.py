"""Decide which spans are failures. Server and file readers both end here."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache

from pydantic import ValidationError

from phoenix2pytest.conversation.exchange import Exchange, Exchanges
from phoenix2pytest.conversation.messages import Turn
from phoenix2pytest.conversation.spans import UNDATED, Span, SpanTree, Unusable
from phoenix2pytest.conversation.trace import may_lack_history, trace_of
from phoenix2pytest.conversation.values import words
from phoenix2pytest.read.annotations import Annotation, Annotations
from phoenix2pytest.read.failures import Failure, Reading, Unreadable
from phoenix2pytest.read.labels import Labels
from phoenix2pytest.read.verdicts import Opinion, attribute_labels, mode_of, note_of, standing
from phoenix2pytest.schema import FailureMode

Outcome = Failure | Unreadable
_LABELS_LISTED = 30
_EXCHANGES_RECALLED = 50


@dataclass(frozen=True)
class Wanted:
    labels: Labels
    span_ids: Sequence[str] = ()
    """When given, only these spans are read, labelled or not."""
    since: datetime | None = None
    limit: int | None = None

    @property
    def only_mode(self) -> FailureMode | None:
        modes = self.labels.modes | set(self.labels.own.values())
        return modes.pop() if len(modes) == 1 else None


@dataclass
class Labelled:
    """A span that was judged bad."""

    tree: SpanTree
    span: Span
    exchange: Exchange | Unusable
    mode: FailureMode | None
    note: str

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
        self._from_session: dict[str, list[Annotation]] = {}
        for session_id, turns in _by_session(self.trees).items():
            self._place_session_labels(session_id, turns)
        since = self.wanted.since
        recent = [t for t in self.trees if not since or not UNDATED < t.root.start < since]
        self.labelled = [found for tree in recent for found in self._labelled_in(tree)]

    def sessions_needed(self) -> set[str]:
        """The sessions whose earlier traces may hold a failure's history."""
        return {found.tree.session_id for found in self.labelled if found.needs_session}

    def outcomes(self, session_trees: list[SpanTree]) -> list[Outcome]:
        """One outcome per labelled span, oldest first."""
        sessions = _by_session(session_trees)
        return [self._outcome(f, sessions.get(f.tree.session_id, [])) for f in self.labelled]

    def labels_in_use(self) -> Counter[str]:
        found = [a for tree in self.trees for _, a in self._annotations_in(tree, sessions=False)]
        for session_id in self.annotations.targets("session"):
            found += self.annotations.on("session", session_id)
        return Counter(f"{a.name}: {a.label}" if a.label else a.name for a in found)

    def _annotations_in(
        self, tree: SpanTree, *, sessions: bool = True
    ) -> list[tuple[Span, Annotation]]:
        on_trace = self.annotations.on("trace", tree.id)
        on_session = self._from_session.get(tree.id, []) if sessions else []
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
        if any(labels.selects(a) for tree in turns for _, a in self._annotations_in(tree)):
            return  # someone has already pointed at the turn
        noted = {word for a in annotations for word in words(a.explanation)}
        said = {tree: {w for t in self._turns(tree) for w in words(t.text)} for tree in turns}
        common = Counter(word for used in said.values() for word in used)

        def mentions(tree: SpanTree) -> int:
            own = (word for word in said[tree] & noted if common[word] == 1)
            return sum(len(word) > 3 or word.isdigit() for word in own)

        chosen = max(reversed(turns), key=mentions)
        self._from_session[chosen.id] = annotations
        if len(turns) > 1:
            self.notices.append(
                f"The label on session {session_id} was read as being about turn "
                f"{turns.index(chosen) + 1} of {len(turns)}. Label a trace to choose another."
            )

    def _labelled_in(self, tree: SpanTree) -> Iterator[Labelled]:
        labels, span_ids = self.wanted.labels, self.wanted.span_ids
        annotations = self._annotations_in(tree)
        chosen = {span for span, annotation in annotations if labels.selects(annotation)}
        for span in tree.spans:
            if not (span.id in span_ids if span_ids else span in chosen):
                continue
            verdicts = standing(list(self._verdicts_on_reply(tree, span, annotations)))
            own = [v for v in verdicts if v.span is span and v.meaning.outcome == "bad"]
            if any(labels.selects(verdict.annotation) for verdict in own):
                mode = mode_of(span, verdicts, labels)
            elif span_ids and not own:
                mode = self.wanted.only_mode or mode_of(span, verdicts, labels)
            else:
                continue
            yield Labelled(tree, span, self._exchange(tree, span), mode, note_of(verdicts, mode))

    def _verdicts_on_reply(
        self, tree: SpanTree, span: Span, annotations: list[tuple[Span, Annotation]]
    ) -> Iterator[Opinion]:
        """Labels on other spans count when they lead to the same reply."""
        exchange = self._exchange(tree, span)
        answering = exchange.answering if isinstance(exchange, Exchange) else None
        reply_spans = tree.lineage(answering.span if answering else span)
        for other, annotation in annotations:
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

    def _outcome(self, found: Labelled, session: list[SpanTree]) -> Outcome:
        span, exchange = found.span, found.exchange
        dataset_id = span.text("phoenix2pytest.dataset_id").strip() or None
        failure_id = dataset_id or span.id
        if isinstance(exchange, Unusable):
            return Unreadable(failure_id, str(exchange), found.mode)
        before = session if found.needs_session else []
        earlier = [tree for tree in before if tree.root.start < found.tree.root.start]
        turns = [turn for tree in earlier[-_EXCHANGES_RECALLED:] for turn in self._turns(tree)]
        try:
            trace = trace_of(exchange, turns)
        except Unusable as reason:
            return Unreadable(failure_id, str(reason), found.mode)
        except ValidationError as error:
            return Unreadable(failure_id, problems_in(error), found.mode)
        trace.failure_mode, trace.ideal_behavior = found.mode, found.note or None
        trace.span_id, trace.dataset_id = span.id, dataset_id
        if _is_earlier_step(span, exchange):
            self.notices.append(
                f"Span {span.id} is one step of a pipeline. Its test checks the final reply."
            )
        return Failure(failure_id, trace)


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


def problems_in(error: ValidationError) -> str:
    problems = []
    for problem in error.errors():
        message = problem["msg"].removeprefix("Value error, ")
        message = "is blank or missing" if problem["type"] == "missing" else message
        problems.append(f"{'.'.join(map(str, problem['loc']))}: {message}")
    return "; ".join(problems[:3])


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


def nothing_matched(place: str, counts: Counter[str], wanted: Wanted) -> str:
    period = f" since {wanted.since:%Y-%m-%d %H:%M}" if wanted.since else ""
    if not counts:
        return (
            f"No labels in {place}. Annotate a span with the name failure_mode, a label such as "
            "hallucination, and an explanation that gives the right answer."
        )
    listed = ", ".join(f"{label} ({n})" for label, n in counts.most_common(_LABELS_LISTED))
    if len(counts) > _LABELS_LISTED:
        listed += f" and {len(counts) - _LABELS_LISTED} more"
    return (
        f"No failure{period} matched. Labels in {place}: {listed}. Take one with --label LABEL "
        "or --label LABEL=MODE."
    )
