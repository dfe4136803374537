"""Find the traces that may hold a failure. A search only narrows; selection decides."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

from phoenix2pytest.conversation.spans import Span
from phoenix2pytest.conversation.values import plain_name
from phoenix2pytest.errors import PhoenixError
from phoenix2pytest.read.annotations import Annotation
from phoenix2pytest.read.labels import GOOD, Labels, SearchTerm
from phoenix2pytest.read.verdicts import attribute_labels

if TYPE_CHECKING:  # reading a file should not wait for httpx to load
    from phoenix2pytest.phoenix.client import PhoenixClient

Item = TypeVar("Item")

REQUESTS_AT_ONCE = 4
PAGE_SIZE = 1000
LONGEST_ID_LIST = 6000  # characters; proxies and servers drop longer URLs
FILTERS_SINCE = (20, 12)
TRACE_ID_PARAMETER_SINCE = (13, 9)
ALL_ANNOTATIONS_SINCE = (12, 19)

# Spelled as one dotted key, this attribute silently matches nothing.
_HAS_MODE_ATTRIBUTE = "attributes['phoenix2pytest']['failure_mode'] is not None"
_SPANS_QUERY = """query($project: ID!, $filter: String, $after: String) {
  node(id: $project) { ... on Project {
    spans(first: 1000, after: $after, filterCondition: $filter) {
      edges { node { context { traceId } } }
      pageInfo { hasNextPage endCursor }
} } } }"""
_NAMES_QUERY = """query($project: ID!) {
  node(id: $project) { ... on Project {
    span: spanAnnotationNames trace: traceAnnotationNames session: sessionAnnotationNames
} } }"""


class Scan:
    """Works on every server, by streaming the project's spans a page at a time."""

    def __init__(self, client: PhoenixClient, project_id: str, version: tuple[int, ...]) -> None:
        self._client = client
        self._project_id = project_id
        self._version = version

    def labelled_traces(self, labels: Labels | None, since: datetime | None) -> Iterator[str]:
        """Ids of the traces with a wanted label, on them or their session. None is any label."""

        def wanted(annotation: Annotation) -> bool:
            return labels is None or labels.selects(annotation)

        sessions: set[str] = set()
        for spans in self._span_pages(_from(since)):
            yield from (s.trace_id for s in spans if any(map(wanted, attribute_labels(s))))
            trace_of = {span.id: span.trace_id for span in spans}
            for row in self.annotations(annotation_targets(spans)):
                if not wanted(Annotation.from_rest(row)):
                    continue
                if session_id := row.get("session_id"):
                    sessions.add(session_id)
                else:
                    yield row.get("trace_id") or trace_of[row["span_id"]]
        yield from self.session_traces(sessions)

    def session_traces(self, session_ids: Collection[str]) -> Iterator[str]:
        for spans in self._span_pages({}) if session_ids else ():
            yield from (span.trace_id for span in spans if span.session_id in session_ids)

    def spans(self, trace_ids: Collection[str]) -> list[Span]:
        """Every span of these traces."""

        def fetch(query: dict[str, Any]) -> Iterator[Span]:
            spans = chain.from_iterable(self._span_pages(query))
            return (span for span in spans if span.trace_id in trace_ids)

        if trace_ids and self._version < TRACE_ID_PARAMETER_SINCE:
            return list(fetch({}))  # the server would ignore the ids, and send all for each batch
        return _gather(fetch({"trace_id": batch}) for batch in _batches(trace_ids))

    def annotations(self, ids_by_level: Mapping[str, Iterable[str]]) -> list[dict[str, Any]]:
        """The annotations on these spans, traces and sessions."""
        return _gather(
            self._annotations(level, batch)
            for level, ids in ids_by_level.items()
            for batch in _batches(ids)
        )

    def _annotations(self, level: str, ids: list[str]) -> Iterator[dict[str, Any]]:
        try:
            yield from self._rows(f"{level}_annotations", {f"{level}_ids": ids})
        except PhoenixError as error:
            unknown_sessions = level == "session" and error.status == 404
            # A server without the route answers with its UI.
            no_route = error.status == 200 and self._version < ALL_ANNOTATIONS_SINCE
            if level == "span" or not (unknown_sessions or no_route):
                raise

    def _span_pages(self, query: dict[str, Any]) -> Iterator[list[Span]]:
        for page in self._pages("spans", query):
            yield [Span.from_rest(row) for row in page]

    def _rows(self, route: str, query: dict[str, Any]) -> Iterator[dict[str, Any]]:
        return chain.from_iterable(self._pages(route, query))

    def _pages(self, route: str, query: dict[str, Any]) -> Iterator[list[Any]]:
        path = f"/v1/projects/{quote(self._project_id, safe='')}/{route}"
        return self._client.pages(path, {**query, "limit": PAGE_SIZE})


class FilteredSearch(Scan):
    """Lets the server find the labels, so the cost follows the failures and not the project."""

    def labelled_traces(self, labels: Labels | None, since: datetime | None) -> Iterator[str]:
        try:
            in_use = self._client.graphql(_NAMES_QUERY, {"project": self._project_id})["node"]
            reads = [self._traces_with_attribute()]
            for level, names in in_use.items():
                if names:
                    condition = (
                        "a.name is not None" if labels is None else _condition(labels, names)
                    )
                    reads.append(self._annotated_traces(level, condition, since))
            # Any label at all may be on every trace, and the caller takes only a sample.
            yield from chain(*reads) if labels is None else _gather(reads)
        except PhoenixError as error:
            if error.transient or error.status in (None, 401):
                raise
            # A gateway may block GraphQL or long URLs, and a later server may change the syntax.
            yield from super().labelled_traces(labels, since)

    def session_traces(self, session_ids: Collection[str]) -> Iterator[str]:
        for batch in _batches(session_ids):
            yield from (
                row["trace_id"] for row in self._rows("traces", {"session_identifier": batch})
            )

    def _annotated_traces(
        self, level: str, condition: str, since: datetime | None
    ) -> Iterator[str]:
        query = {"filter": f"any({condition} for a in {level}_annotations)"}
        if level == "session":
            for session in self._rows("sessions", query):
                yield from (trace["trace_id"] for trace in session["traces"])
        else:
            yield from (trace["trace_id"] for trace in self._rows("traces", query | _from(since)))

    def _traces_with_attribute(self) -> Iterator[str]:
        variables = {"project": self._project_id, "filter": _HAS_MODE_ATTRIBUTE}
        while True:
            page = self._client.graphql(_SPANS_QUERY, variables)["node"]["spans"]
            yield from (edge["node"]["context"]["traceId"] for edge in page["edges"])
            if not page["pageInfo"]["hasNextPage"]:
                return
            variables["after"] = page["pageInfo"]["endCursor"]


def search_for(client: PhoenixClient, project_id: str) -> Scan:
    # An older server ignores a filter without a word, so ask for its version first.
    version = client.version()
    return (FilteredSearch if version >= FILTERS_SINCE else Scan)(client, project_id, version)


def annotation_targets(spans: Sequence[Span]) -> dict[str, set[str]]:
    return {
        "span": {span.id for span in spans},
        "trace": {span.trace_id for span in spans},
        "session": {span.session_id for span in spans} - {""},
    }


def _gather(reads: Iterable[Iterator[Item]]) -> list[Item]:
    """Run lazy reads side by side, so that the server works while a reply is being parsed."""
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return list(chain.from_iterable(pool.map(list, reads)))


def _from(since: datetime | None) -> dict[str, str]:
    return {"start_time": since.isoformat()} if since else {}


def _batches(ids: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    length = 0
    for item in sorted(ids):
        batch.append(item)
        length += len(quote(item)) + len("&trace_ids=")
        if length >= LONGEST_ID_LIST:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch


def _condition(labels: Labels, names_in_use: list[str]) -> str:
    terms = " or ".join(filter(None, (_term(t, names_in_use) for t in labels.search_terms())))
    # Most labels are good ones. Ruling them out first is quick, and "non-toxic" contains "toxic".
    good = [label for label in GOOD if not any(own.endswith(label) for own in labels.own)]
    spellings = sorted({*good, *(label.replace("_", "-") for label in good)})
    return f"(a.label is None or a.label not in {_literal(spellings)}) and ({terms})"


def _term(term: SearchTerm, names_in_use: list[str]) -> str | None:
    """None if no annotation of the project has such a name. The server pays for each test."""
    names, labels = term
    tests = []
    if names:
        matching = [n for n in names_in_use if any(name in plain_name(n) for name in names)]
        if not matching:
            return None
        tests.append(f"a.name in {_literal(matching)}")
    if labels:
        tests.append(f"({' or '.join(_label_tests(labels))})")
    return f"({' and '.join(tests)})"


def _label_tests(labels: Sequence[str]) -> Iterator[str]:
    if "" in labels:
        yield "(a.label is None and a.score is None)"
    # `in` is the one test that ignores case, and any spelling of a label has its longest word.
    words = {max(label.split("_"), key=len) for label in labels if label}
    for word in sorted(words):
        if not any(other in word for other in words - {word}):
            yield f"{_literal(word)} in a.label"


def _literal(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
