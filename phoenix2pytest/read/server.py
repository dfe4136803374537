"""Read labelled failures from a Phoenix server."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from difflib import get_close_matches
from itertools import islice
from typing import TYPE_CHECKING
from urllib.parse import unquote

from phoenix2pytest.conversation.spans import moment, span_trees
from phoenix2pytest.errors import PhoenixError, UsageError
from phoenix2pytest.read.annotations import Annotations
from phoenix2pytest.read.failures import Failure, Reading, Unreadable
from phoenix2pytest.read.labels import Labels
from phoenix2pytest.read.search import PAGE_SIZE, Scan, annotation_targets, search_for
from phoenix2pytest.read.selection import Outcome, Selection, Wanted, nothing_matched, reading_of

if TYPE_CHECKING:  # reading a file should not wait for httpx to load
    from phoenix2pytest.phoenix.client import PhoenixClient

_PROJECTS_LISTED = 30
_TRACES_SAMPLED = 1000
_SPAN_ID = re.compile(r"(?:^(?:0x)?|/spans/)([0-9a-f]{16})(?:$|[/?#])", re.IGNORECASE)
_SPAN_NODE_ID = re.compile(r"[?&]selectedSpanNodeId=([\w%=-]+)")
_SPAN_FIELDS = "context { spanId traceId } project { id name }"


def read_project(
    client: PhoenixClient,
    project: str | None,
    *,
    labels: Sequence[str] = (),
    span_ids: Sequence[str] = (),
    since: datetime | None = None,
    limit: int | None = None,
) -> Reading:
    """The project's failures, oldest first. `limit` keeps the newest."""
    wanted = Wanted(Labels(labels), since=moment(since) if since else None, limit=limit)
    if span_ids:
        return _read_spans(client, span_ids, project, wanted)
    project_id, name = _find_project(client, project or client.connection.project or "default")
    search = search_for(client, project_id)
    trace_ids = set(search.labelled_traces(wanted.labels, wanted.since))
    outcomes, notices = _read_traces(client, search, name, trace_ids, wanted)
    if not outcomes:
        notices.append(_labels_in_use(search, name, wanted))
    reading = reading_of(reversed(outcomes), limit, notices)
    reading.failures.reverse()
    reading.unreadable.reverse()
    return reading


def read_span(
    client: PhoenixClient, span_id_or_link: str, failure_mode: str | None = None
) -> Reading:
    """One span of any project, labelled or not. `failure_mode` outranks its labels."""
    mode = Wanted(Labels([f"span={failure_mode}"] if failure_mode else [])).only_mode
    reading = _read_spans(client, [span_id_or_link], None, Wanted(Labels()))
    for failure in reading.failures:
        failure.trace.failure_mode = mode or failure.trace.failure_mode
    return reading


def _find_project(client: PhoenixClient, project: str) -> tuple[str, str]:
    # Listing also finds a name with a slash in it, which the route for one project cannot.
    rows = [row for page in client.pages("/v1/projects", {"limit": PAGE_SIZE}) for row in page]
    for row in rows:
        if project in (row["name"], row["id"]):
            return row["id"], row["name"]
    names = [row["name"] for row in rows]
    nearest = get_close_matches(project, names, n=_PROJECTS_LISTED, cutoff=0)
    more = f" and {len(names) - len(nearest)} more" if len(names) > len(nearest) else ""
    raise PhoenixError(
        f"Phoenix at {client.connection.base_url} has no project named {project!r}. "
        f"Its projects: {', '.join(nearest)}{more}.",
        status=404,
    )


def _read_spans(
    client: PhoenixClient, references: Sequence[str], project: str | None, wanted: Wanted
) -> Reading:
    outcomes: list[Outcome] = []
    notices: list[str] = []
    projects: dict[tuple[str, str], dict[str, str]] = {}
    for reference in dict.fromkeys(references):
        span = _locate(client, reference.strip())
        if not span:
            outcomes.append(Unreadable(reference, "Phoenix has no span with this id"))
        elif project and project not in span["project"].values():
            reason = f"it is in the project {span['project']['name']!r}, not in {project!r}"
            outcomes.append(Unreadable(reference, reason))
        else:
            trace_of = projects.setdefault((span["project"]["id"], span["project"]["name"]), {})
            trace_of[span["context"]["spanId"]] = span["context"]["traceId"]
    for (project_id, name), trace_of in projects.items():
        search, only = search_for(client, project_id), replace(wanted, span_ids=list(trace_of))
        found, remarks = _read_traces(client, search, name, set(trace_of.values()), only)
        outcomes += found
        notices += remarks
    if not outcomes:
        notices.append("--label or --since rules out every span that --span names.")
    return reading_of(outcomes, wanted.limit, notices)


def _locate(client: PhoenixClient, reference: str) -> dict[str, dict[str, str]] | None:
    if match := _SPAN_NODE_ID.search(reference):
        query = f"query($id: ID!) {{ span: node(id: $id) {{ ... on Span {{ {_SPAN_FIELDS} }} }} }}"
        key = unquote(match[1])
    elif match := _SPAN_ID.search(reference):
        query = f"query($id: String!) {{ span: getSpanByOtelId(spanId: $id) {{ {_SPAN_FIELDS} }} }}"
        key = match[1].lower()
    else:
        raise UsageError(
            f"{reference[:100]!r} is neither a span id (16 hex digits) nor a link to a span."
        )
    span: dict[str, dict[str, str]] | None = client.graphql(query, {"id": key})["span"]
    return span


def _read_traces(
    client: PhoenixClient, search: Scan, project: str, trace_ids: Collection[str], wanted: Wanted
) -> tuple[list[Outcome], list[str]]:
    selection = _select(search, trace_ids, wanted)
    more = set(search.session_traces(selection.sessions_needed())) - set(trace_ids)
    known = [span for tree in selection.trees for span in tree.spans]
    trees = span_trees([*known, *search.spans(more)]) if more else selection.trees
    links = f"{client.connection.base_url}/redirects/spans"
    outcomes = [
        replace(outcome, project=project, url=f"{links}/{outcome.trace.span_id}")
        if isinstance(outcome, Failure)
        else outcome
        for outcome in selection.outcomes(trees)
    ]
    return outcomes, selection.notices


def _select(search: Scan, trace_ids: Collection[str], wanted: Wanted) -> Selection:
    spans = search.spans(trace_ids)
    targets = annotation_targets(spans)
    if wanted.span_ids:  # with one turn at hand, a session's label would always land on that turn
        del targets["session"]
    return Selection(span_trees(spans), Annotations(search.annotations(targets)), wanted)


def _labels_in_use(search: Scan, project: str, wanted: Wanted) -> str:
    found = list(islice(search.labelled_traces(None, None), _TRACES_SAMPLED))
    place = f"project {project}"
    if len(found) == _TRACES_SAMPLED:
        place = f"a sample of {len(set(found))} traces of {place}"
    return nothing_matched(place, _select(search, set(found), wanted).labels_in_use(), wanted)
