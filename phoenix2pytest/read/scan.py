"""Fetch a project's spans and annotations, and find its labels by reading them all."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

from phoenix2pytest.conversation.spans import Span
from phoenix2pytest.errors import PhoenixError
from phoenix2pytest.read.annotations import Annotation, attribute_labels, carried_rows
from phoenix2pytest.read.census import Census
from phoenix2pytest.read.labels import Labels
from phoenix2pytest.read.verdicts import is_approval

if TYPE_CHECKING:  # reading a file should not wait for httpx to load
    from phoenix2pytest.phoenix.client import PhoenixClient

Item = TypeVar("Item")

REQUESTS_AT_ONCE = 4
PAGE_SIZE = 1000
LONGEST_QUERY = 6000  # characters; proxies and servers drop longer URLs
SPAN_ID_PARAMETER_SINCE = (19, 6)
TRACE_ID_PARAMETER_SINCE = (13, 9)
ALL_ANNOTATIONS_SINCE = (12, 19)


@dataclass
class Survey:
    """The project's labels, and where the wanted ones are. It only narrows; selection decides."""

    labels: Labels
    census: Census = field(default_factory=Census)
    traces: set[str] = field(default_factory=set)
    sessions: set[str] = field(default_factory=set)
    approved: set[str] = field(default_factory=set)

    def add_span(self, span: Span) -> None:
        for annotation in attribute_labels(span):
            self._add(annotation, span.trace_id)
        for row in carried_rows(span):
            self.add_row(row, span.trace_id)

    def add_row(self, row: Mapping[str, Any], trace_id: str) -> None:
        self._add(Annotation.from_rest(row), trace_id, row.get("session_id"))

    def _add(self, annotation: Annotation, trace_id: str, session_id: str | None = None) -> None:
        self.census.count(annotation)
        if self.labels.selects(annotation):
            (self.sessions if session_id else self.traces).add(session_id or trace_id)
        elif not session_id and is_approval(annotation, self.labels.meaning(annotation)):
            self.approved.add(trace_id)


class Scan:
    """Works on every server, by streaming the project's spans a page at a time."""

    def __init__(self, client: PhoenixClient, project_id: str, version: tuple[int, ...]) -> None:
        self._client = client
        self._project_id = project_id
        self._version = version

    def survey(self, labels: Labels, since: datetime | None) -> Survey:
        survey = Survey(labels)
        asked: dict[str, set[str]] = {"span": set(), "trace": set(), "session": set()}
        for spans in self._span_pages(time_query(since)):
            survey.census.spans += len(spans)
            for span in spans:
                survey.add_span(span)
            # A trace or a session may go on from the page before, and must be counted once.
            targets = {
                level: ids - asked[level] for level, ids in annotation_targets(spans).items()
            }
            asked["trace"] |= targets["trace"]
            asked["session"] |= targets["session"]
            trace_of = {span.id: span.trace_id for span in spans}
            for row in self.annotations(targets):
                survey.add_row(row, row.get("trace_id") or trace_of.get(row.get("span_id", ""), ""))
        return survey

    def approved_traces(self, inputs: Collection[str]) -> set[str]:
        """Approved traces that the survey did not name, and that may have one of these inputs."""
        return set()

    def traces_of(self, span_ids: Collection[str]) -> set[str]:
        """The traces of those of the spans that the project still has."""
        queries: list[dict[str, Any]] = [{"span_id": batch} for batch in batches(span_ids)]
        if queries and self._version < SPAN_ID_PARAMETER_SINCE:
            queries = [{}]
        pages = (page for query in queries for page in self._span_pages(query))
        return {span.trace_id for page in pages for span in page if span.id in span_ids}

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
        return gather(fetch({"trace_id": batch}) for batch in batches(trace_ids))

    def annotations(self, ids_by_level: Mapping[str, Iterable[str]]) -> list[dict[str, Any]]:
        """The annotations on these spans, traces and sessions."""
        return gather(
            self._annotations(level, batch)
            for level, ids in ids_by_level.items()
            for batch in batches(ids)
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


def annotation_targets(spans: Sequence[Span]) -> dict[str, set[str]]:
    return {
        "span": {span.id for span in spans},
        "trace": {span.trace_id for span in spans},
        "session": {span.session_id for span in spans} - {""},
    }


def gather(reads: Iterable[Iterator[Item]]) -> list[Item]:
    """Run lazy reads side by side, so that the server works while a reply is being parsed."""
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return list(chain.from_iterable(pool.map(list, reads)))


def time_query(since: datetime | None) -> dict[str, str]:
    return {"start_time": since.isoformat()} if since else {}


def batches(ids: Iterable[str], longest: int = LONGEST_QUERY) -> Iterator[list[str]]:
    batch: list[str] = []
    length = 0
    for item in sorted(ids):
        batch.append(item)
        length += len(quote(item)) + len("&trace_ids=")
        if length >= longest:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch
