"""Fetch a project's spans and annotations, and find its labels by reading them all."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from typing import Any, TypeVar
from urllib.parse import quote

from phoenix2pytest.conversation.spans import Span
from phoenix2pytest.errors import PhoenixError
from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.read.annotations import LEVELS, Annotation, carried_by, targets_of
from phoenix2pytest.read.census import Census
from phoenix2pytest.read.vocabulary import NOTE
from phoenix2pytest.read.wanted import Wanted

Item = TypeVar("Item")

REQUESTS_AT_ONCE = 4
PAGE_SIZE = 1000
LONGEST_QUERY = 7000  # characters; proxies and servers drop URLs of 8 KB
ALL_ANNOTATIONS_SINCE = (12, 19)
# An older server ignores the parameter, and sends every span.
PARAMETER_SINCE = {"span": (19, 6), "trace": (13, 9)}


@dataclass
class Survey:
    """The project's labels, and where the wanted ones are. It only narrows; selection decides."""

    wanted: Wanted
    census: Census = field(default_factory=Census)
    traces: set[str] = field(default_factory=set)
    sessions: set[str] = field(default_factory=set)
    approved: set[str] = field(default_factory=set)

    def add(self, spans: Sequence[Span], annotations: Iterable[Annotation] = ()) -> None:
        trace_of = {span.id: span.trace_id for span in spans}
        for one in chain(annotations, *map(carried_by, spans)):
            self.census.count(one)
            place = trace_of.get(one.target, "") if one.level == "span" else one.target
            if self.wanted.selects(one) or one.name == NOTE:
                (self.sessions if one.level == "session" else self.traces).add(place)
            elif one.level != "session" and self.wanted.approves(one):
                self.approved.add(place)


@dataclass
class Scan:
    """Works on every server, by streaming the project's spans a page at a time."""

    client: PhoenixClient
    project_id: str
    project: str
    version: tuple[int, ...]
    names: dict[str, list[str]] = field(default_factory=dict)
    """All the annotations' names at each level where they are known, and few enough for a URL."""

    def survey(self, wanted: Wanted) -> Survey:
        survey = Survey(wanted)
        asked: dict[str, set[str]] = {level: set() for level in LEVELS}
        for spans in self._span_pages(time_query(wanted.since)):
            # A trace or a session may go on from the page before, and must be counted once.
            targets = {level: ids - asked[level] for level, ids in targets_in(spans).items()}
            asked["trace"] |= targets["trace"]
            asked["session"] |= targets["session"]
            survey.census.spans += len(spans)
            survey.add(spans, self.annotations(targets))
        return survey

    def finish(self, survey: Survey, read: Sequence[Span]) -> list[str]:
        """Complete the survey, given the spans that were read. Says what was not looked at."""
        return []

    def approved_traces(self, inputs: Collection[str]) -> set[str]:
        """Approved traces that the survey did not name, and that may have one of these inputs."""
        return set()

    def session_traces(self, session_ids: Collection[str]) -> set[str]:
        return {span.trace_id for span in self.spans("session", session_ids)}

    def spans(self, level: str, ids: Collection[str]) -> list[Span]:
        """The spans with these ids, or those of these traces or sessions."""

        def fetch(query: dict[str, Any]) -> Iterator[Span]:
            spans = chain.from_iterable(self._span_pages(query))
            return (span for span in spans if targets_of(span)[level] in ids)

        if level in PARAMETER_SINCE and self.version >= PARAMETER_SINCE[level]:
            return gather(fetch({f"{level}_id": batch}) for batch in batches(ids))
        return list(fetch({})) if ids else []

    def annotations(self, ids_by_level: Mapping[str, Iterable[str]]) -> list[Annotation]:
        """The annotations on these spans, traces and sessions."""
        return gather(
            self._annotations(level, batch)
            for level, ids in ids_by_level.items()
            if self.names.get(level) != []
            for batch in batches(ids)
        )

    def _annotations(self, level: str, ids: list[str]) -> Iterator[Annotation]:
        # With the names, SQLite walks the annotations and not every span of the project.
        query = {f"{level}_ids": ids, "include_annotation_names": self.names.get(level, [])}
        try:
            yield from map(Annotation.from_rest, self._rows(f"{level}_annotations", query))
        except PhoenixError as error:
            unknown_sessions = level == "session" and error.status == 404
            # A server without the route answers with its UI.
            no_route = error.status == 200 and self.version < ALL_ANNOTATIONS_SINCE
            if level == "span" or not (unknown_sessions or no_route):
                raise

    def _span_pages(self, query: dict[str, Any]) -> Iterator[list[Span]]:
        return (list(map(Span.from_rest, page)) for page in self._pages("spans", query))

    def _rows(self, route: str, query: dict[str, Any]) -> Iterator[dict[str, Any]]:
        return chain.from_iterable(self._pages(route, query))

    def _pages(self, route: str, query: dict[str, Any]) -> Iterator[list[Any]]:
        path = f"/v1/projects/{quote(self.project_id, safe='')}/{route}"
        return self.client.pages(path, {**query, "limit": PAGE_SIZE})


def targets_in(spans: Sequence[Span]) -> dict[str, set[str]]:
    targets = list(map(targets_of, spans))
    return {level: {ids[level] for ids in targets} - {""} for level in LEVELS}


def gather(reads: Iterable[Iterator[Item]]) -> list[Item]:
    """Run lazy reads side by side, so that the server works while a reply is being parsed."""
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return list(chain.from_iterable(pool.map(list, reads)))


def time_query(since: datetime | None) -> dict[str, str]:
    return {"start_time": since.isoformat()} if since else {}


def batches(ids: Iterable[str], longest: int = LONGEST_QUERY) -> list[list[str]]:
    """As many in each as a URL can take."""
    found: list[list[str]] = []
    length = longest
    for item in sorted(ids):
        if length >= longest:
            found.append([])
            length = 0
        found[-1].append(item)
        length += len(quote(item)) + len("&span_ids=")
    return found
