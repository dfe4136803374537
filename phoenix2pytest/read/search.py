"""Find the traces that may hold a failure. A search only narrows; selection decides."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from phoenix2pytest.errors import PhoenixError
from phoenix2pytest.read.labels import GOOD, Labels, SearchTerm
from phoenix2pytest.read.spans import Annotation, Span
from phoenix2pytest.read.verdicts import attribute_labels

if TYPE_CHECKING:  # reading a file should not wait for httpx to load
    from phoenix2pytest.phoenix.client import PhoenixClient

PAGE_SIZE = 1000
LONGEST_ID_LIST = 6000  # characters; proxies and servers drop longer URLs
FILTERS_SINCE = (20, 12)
TRACE_ID_PARAMETER_SINCE = (13, 9)

# Spelled as one dotted key, this attribute silently matches nothing.
_HAS_MODE_ATTRIBUTE = "attributes['phoenix2pytest']['failure_mode'] is not None"
_SPANS_QUERY = """query($project: ID!, $filter: String, $after: String) {
  node(id: $project) { ... on Project {
    spans(first: 1000, after: $after, filterCondition: $filter) {
      edges { node { context { traceId } } }
      pageInfo { hasNextPage endCursor }
} } } }"""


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
            targets = {
                "span": {span.id: span.trace_id for span in spans},
                "trace": {span.trace_id: span.trace_id for span in spans},
                "session": {span.session_id: "" for span in spans if span.session_id},
            }
            for level, trace_of in targets.items():
                for row in self.annotations(level, trace_of):
                    if not wanted(Annotation.from_rest(row)):
                        continue
                    if level == "session":
                        sessions.add(row["session_id"])
                    else:
                        yield trace_of[row[f"{level}_id"]]
        yield from self.session_traces(sessions)

    def session_traces(self, session_ids: Collection[str]) -> Iterator[str]:
        for spans in self._span_pages({}) if session_ids else ():
            yield from (span.trace_id for span in spans if span.session_id in session_ids)

    def spans(self, trace_ids: Collection[str]) -> Iterator[Span]:
        """Every span of these traces."""
        queries: list[dict[str, Any]] = [{"trace_id": ids} for ids in _batches(trace_ids)]
        if queries and self._version < TRACE_ID_PARAMETER_SINCE:
            queries = [{}]  # the server would ignore the ids, and send everything for each batch
        for query in queries:
            for spans in self._span_pages(query):
                yield from (span for span in spans if span.trace_id in trace_ids)

    def annotations(self, level: str, ids: Iterable[str]) -> Iterator[dict[str, Any]]:
        for batch in _batches(ids):
            try:
                yield from self._rows(f"{level}_annotations", {f"{level}_ids": batch})
            except PhoenixError as error:
                # 404: none of the ids is known. 200: the UI's page, from a server without the route.
                if level == "span" or error.status not in (200, 404):
                    raise

    def _span_pages(self, query: dict[str, Any]) -> Iterator[list[Span]]:
        for page in self._pages("spans", query):
            yield [Span.from_rest(row) for row in page]

    def _rows(self, route: str, query: dict[str, Any]) -> Iterator[dict[str, Any]]:
        for page in self._pages(route, query):
            yield from page

    def _pages(self, route: str, query: dict[str, Any]) -> Iterator[list[Any]]:
        path = f"/v1/projects/{quote(self._project_id, safe='')}/{route}"
        return self._client.pages(path, {**query, "limit": PAGE_SIZE})


class FilteredSearch(Scan):
    """Lets the server find the labels, so the cost follows the failures and not the project."""

    def labelled_traces(self, labels: Labels | None, since: datetime | None) -> Iterator[str]:
        condition = "a.name is not None" if labels is None else _condition(labels)
        try:
            yield from self._traces_with_attribute()
            for level in ("span", "trace"):
                query = {"filter": f"any({condition} for a in {level}_annotations)"}
                yield from (row["trace_id"] for row in self._rows("traces", query | _from(since)))
            query = {"filter": f"any({condition} for a in session_annotations)"}
            for session in self._rows("sessions", query):
                yield from (trace["trace_id"] for trace in session["traces"])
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


def _condition(labels: Labels) -> str:
    terms = " or ".join(map(_term, labels.search_terms()))
    # Most labels are good ones. Ruling them out first is quick, and "non-toxic" contains "toxic".
    good = [label for label in GOOD if not any(own.endswith(label) for own in labels.own)]
    spellings = sorted({*good, *(label.replace("_", "-") for label in good)})
    return f"(a.label is None or a.label not in {_literal(spellings)}) and ({terms})"


def _term(term: SearchTerm) -> str:
    names, labels = term
    tests = [_contains_any("a.name", names)] if names else []
    if labels is None:
        tests.append("a.label is None and a.score is None")
    elif labels:
        tests.append(_contains_any("a.label", labels))
    return f"({' and '.join(tests)})"


def _contains_any(column: str, texts: Sequence[str]) -> str:
    """`in` is the one test that ignores case. Any spelling of a label has its longest word."""
    longest = {max(text.split("_"), key=len) for text in texts}
    needed = [word for word in longest if not any(w != word and w in word for w in longest)]
    return f"({' or '.join(f'{_literal(word)} in {column}' for word in sorted(needed))})"


def _literal(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
