"""Spans, and the tree that the spans of a trace form."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self

from pydantic import TypeAdapter

from phoenix2pytest.conversation.texts import is_object_repr
from phoenix2pytest.conversation.values import (
    as_dict,
    as_list,
    as_text,
    first,
    structured,
    unquoted,
)

UNDATED = datetime.min.replace(tzinfo=UTC)
_TIME = TypeAdapter(datetime)
_DEEPEST_KEY = 30
_KIND_OF_OPERATION = {
    "chat": "LLM",
    "text_completion": "LLM",
    "generate_content": "LLM",
    "embeddings": "EMBEDDING",
    "retrieval": "RETRIEVER",
    "execute_tool": "TOOL",
    "invoke_agent": "AGENT",
}
# What OpenLLMetry and the Vercel AI SDK call the attributes of the two conventions.
_STANDARD_NAMES = {
    "traceloop.entity.input": "input.value",
    "traceloop.entity.output": "output.value",
    "ai.prompt": "input.value",
    "ai.prompt.messages": "gen_ai.input.messages",
    "ai.prompt.tools": "gen_ai.tool.definitions",
    "ai.response.text": "output.value",
    "ai.response.object": "output.value",
    "ai.response.toolCalls": "gen_ai.completion.0.tool_calls",
}
# Instrumentation may keep the messages out of the span's attributes, in one of these.
_CONTENT_EVENTS = (
    "gen_ai.client.inference.operation.details",
    "gen_ai.content.prompt",
    "gen_ai.content.completion",
)


class Unusable(Exception):
    """What was recorded is not enough for a test. The message is the reason."""


@dataclass(eq=False)
class Span:
    id: str
    trace_id: str
    attributes: dict[str, Any]
    kind: str
    parent_id: str | None = None
    name: str = ""
    start: datetime = UNDATED
    end: datetime = UNDATED
    events: list[dict[str, Any]] = field(default_factory=list)
    failed: bool = False
    status: str = ""

    @classmethod
    def from_rest(cls, row: Mapping[str, Any]) -> Self:
        attributes = dict(flattened(as_dict(row.get("attributes")), ""))
        events = [event for event in as_list(row.get("events")) if isinstance(event, dict)]
        for name in _STANDARD_NAMES.keys() & attributes.keys():
            attributes.setdefault(_STANDARD_NAMES[name], attributes[name])
        for event in events:
            if event.get("name") in _CONTENT_EVENTS:
                attributes = as_dict(event.get("attributes")) | attributes
        kinds = (
            row.get("span_kind"),
            attributes.get("openinference.span.kind"),
            _KIND_OF_OPERATION.get(as_text(attributes.get("gen_ai.operation.name"))),
            "TOOL" if "ai.toolCall.name" in attributes else None,
        )
        span_id = as_text(row["context"]["span_id"])
        return cls(
            id=span_id,
            trace_id=as_text(row["context"].get("trace_id")) or span_id,
            parent_id=as_text(row.get("parent_id")) or None,
            name=as_text(row.get("name")),
            kind=next((str(k).upper() for k in kinds if k and k != "UNKNOWN"), "UNKNOWN"),
            start=moment(row.get("start_time")),
            end=moment(first(row, "end_time", "start_time")),
            attributes=attributes,
            events=events,
            failed=row.get("status_code") == "ERROR",
            status=as_text(row.get("status_message")),
        )

    def text(self, *keys: str) -> str:
        return as_text(first(self.attributes, *keys))

    def value(self, side: str) -> Any:
        """The "input" or "output", as data where it spells some. None if it says nothing."""
        raw = self.text(f"{side}.value").strip()
        value = structured(unquoted(raw) if "json" in self.text(f"{side}.mime_type") else raw)
        return None if isinstance(value, str) and (not value or is_object_repr(value)) else value

    def get(self, key: str) -> Any:
        """An attribute, or all those below it put back together. A lost list item is None."""
        if key in self.attributes:
            return self.attributes[key]
        node: Any = self._tree
        for step in key.split("."):
            if not isinstance(node := node.get(step), dict):
                return None
        return _with_lists(node)

    @cached_property
    def _tree(self) -> dict[str, Any]:
        tree: dict[str, Any] = {}
        for name, value in self.attributes.items():
            node, (*path, last) = tree, name.split(".", _DEEPEST_KEY)
            for step in path:
                if not isinstance(node.get(step), dict):
                    node[step] = {}
                node = node[step]
            node.setdefault(last, value)
        return tree

    def events_named(self, name: str) -> list[dict[str, Any]]:
        """The attributes of each."""
        return [as_dict(e.get("attributes")) for e in self.events if e.get("name") == name]

    @property
    def session_id(self) -> str:
        return self.text("session.id", "gen_ai.conversation.id")


def flattened(value: Any, key: str) -> Iterator[tuple[str, Any]]:
    """Spell a value as OpenTelemetry's dotted attributes."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, item in value.items():
            yield from flattened(item, f"{key}.{name}" if key else name)
    elif value is not None:
        yield key, value


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if node and all(key.isdecimal() and len(key) < 5 for key in node):
        return [_with_lists(node.get(str(index))) for index in range(max(map(int, node)) + 1)]
    return {key: _with_lists(value) for key, value in node.items()}


def moment(value: Any) -> datetime:
    """A time in ISO form, or in seconds or milliseconds since 1970. UTC unless it says."""
    if not value:
        return UNDATED
    time = _TIME.validate_python(value)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


class SpanTree:
    """The spans of one trace, in the order in which they started."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._by_id = {span.id: span for span in spans}
        self._lineages = {span: self._climb(span) for span in self._by_id.values()}
        self.spans = sorted(self._lineages, key=lambda s: (s.start, len(self.lineage(s)), s.id))
        self.root = min(self.spans, key=lambda s: (len(self.lineage(s)), bool(s.parent_id)))
        self.id = self.root.trace_id
        self.session_id = next((span.session_id for span in self.spans if span.session_id), "")

    def lineage(self, span: Span) -> list[Span]:
        """The span's ancestors, outermost first, then the span."""
        return self._lineages[span]

    def within(self, top: Span) -> list[Span]:
        """`top` and all below it. Spans whose parent was never stored count as the root's."""
        return [span for span in self.spans if top is self.root or top in self.lineage(span)]

    def _climb(self, span: Span) -> list[Span]:
        path = {span: None}
        while (parent := self._by_id.get(span.parent_id or "")) and parent not in path:
            path[span := parent] = None
        return list(reversed(path))


def span_trees(spans: Iterable[Span]) -> list[SpanTree]:
    """Group spans into traces, oldest first."""
    by_trace = defaultdict(list)
    for span in spans:
        by_trace[span.trace_id].append(span)
    return sorted(map(SpanTree, by_trace.values()), key=lambda tree: (tree.root.start, tree.id))
