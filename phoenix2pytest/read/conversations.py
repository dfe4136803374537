"""The conversation behind any span of some traces, with the history that its session holds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from pydantic import ValidationError

from phoenix2pytest.conversation.exchange import Exchange, Exchanges
from phoenix2pytest.conversation.parts import Turn
from phoenix2pytest.conversation.spans import Span, SpanTree, Unusable, span_trees
from phoenix2pytest.conversation.texts import words
from phoenix2pytest.conversation.trace import may_lack_history, trace_of
from phoenix2pytest.fields import problem_in
from phoenix2pytest.schema import Trace

_EXCHANGES_RECALLED = 50


class Conversations:
    """`rest_of` fetches the other traces of some sessions."""

    def __init__(
        self, spans: Iterable[Span], rest_of: Callable[[set[str]], list[Span]] = lambda _: []
    ) -> None:
        self.trees = span_trees(spans)
        self.spans = [span for tree in self.trees for span in tree.spans]
        self._trees = {tree.id: tree for tree in self.trees}
        self._rest_of = rest_of
        self._exchanges = cache(Exchanges)
        self.exchange = cache(self._find_exchange)

    def tree_of(self, span: Span) -> SpanTree:
        return self._trees[span.trace_id]

    def sessions(self) -> dict[str, list[SpanTree]]:
        """The traces of each session, oldest first."""
        sessions = defaultdict(list)
        for tree in sorted(self._trees.values(), key=lambda tree: (tree.root.start, tree.id)):
            if tree.session_id:
                sessions[tree.session_id].append(tree)
        return sessions

    def turns(self, tree: SpanTree) -> list[Turn]:
        exchange = self.exchange(tree.root)
        if isinstance(exchange, Unusable) or not exchange.request or not exchange.text:
            return []
        return [exchange.request.question, Turn("assistant", exchange.text)]

    def traces(self, spans: Sequence[Span]) -> list[Trace | str]:
        """For each span its conversation, or the reason why that cannot be read."""
        needed = {span: self._session_needed(span) for span in spans}
        more = span_trees(self._rest_of(set(needed.values()) - {""}))
        self._trees |= {tree.id: tree for tree in more}
        sessions = self.sessions()
        return [self._trace(span, sessions.get(needed[span], [])) for span in spans]

    def _find_exchange(self, span: Span) -> Exchange | Unusable:
        try:
            return self._exchanges(self.tree_of(span)).of(span)
        except Unusable as reason:
            return reason

    def _session_needed(self, span: Span) -> str:
        session_id, exchange = self.tree_of(span).session_id, self.exchange(span)
        is_needed = session_id and isinstance(exchange, Exchange) and may_lack_history(exchange)
        return session_id if is_needed else ""

    def _trace(self, span: Span, session: list[SpanTree]) -> Trace | str:
        exchange = self.exchange(span)
        if isinstance(exchange, Unusable):
            return str(exchange)
        earlier = [tree for tree in session if tree.root.start < self.tree_of(span).root.start]
        turns = [turn for tree in earlier[-_EXCHANGES_RECALLED:] for turn in self.turns(tree)]
        try:
            return trace_of(exchange, turns)
        except (Unusable, ValidationError) as error:
            return problem_in(error)


def turn_meant(note: str, turns: Sequence[Sequence[Turn]]) -> int:
    """The index of the turn whose own words the note mentions most, else of the last."""
    said = [{word for message in turn for word in words(message.text)} for turn in turns]
    common = Counter(word for used in said for word in used)
    telling = {word for word in words(note) if common[word] == 1}
    telling = {word for word in telling if len(word) > 3 or word.isdigit()}
    return max(reversed(range(len(turns))), key=lambda index: len(said[index] & telling))
