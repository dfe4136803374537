"""Read labelled failures from a Phoenix server."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from phoenix2pytest.conversation.spans import SpanTree, moment, span_trees
from phoenix2pytest.errors import PhoenixError, UsageError
from phoenix2pytest.read.annotations import Annotation, Annotations
from phoenix2pytest.read.census import Census
from phoenix2pytest.read.failures import Failure, Reading, Unreadable
from phoenix2pytest.read.labels import Labels
from phoenix2pytest.read.references import ids_in
from phoenix2pytest.read.right_replies import add_approved
from phoenix2pytest.read.scan import PAGE_SIZE, Scan, annotation_targets
from phoenix2pytest.read.search import search_for
from phoenix2pytest.read.selection import Labelled, Outcome, Selection, Wanted, reading_of

if TYPE_CHECKING:  # reading a file should not wait for httpx to load
    from phoenix2pytest.phoenix.client import PhoenixClient

_PROJECTS_LISTED = 30
_ALL_PROJECTS = {"include_experiment_projects": True, "include_dataset_evaluator_projects": True}
_PROJECT = "project { id name }"
_SPAN = f"context {{ id: spanId traceId }} {_PROJECT}"
_LOOKUPS = {
    "node": f"query($id: ID!) {{ found: node(id: $id) {{ ... on Span {{ {_SPAN} }} }} }}",
    "span": f"query($id: String!) {{ found: getSpanByOtelId(spanId: $id) {{ {_SPAN} }} }}",
    "trace": f"query($id: String!) {{ found: getTraceByOtelId(traceId: $id) {{ {_PROJECT} }} }}",
}


def read_project(
    client: PhoenixClient,
    project: str | None,
    *,
    labels: Sequence[str] = (),
    span_ids: Sequence[str] = (),
    since: datetime | None = None,
    limit: int | None = None,
) -> Reading:
    """The project's failures, oldest first. `limit` keeps the newest.

    `span_ids` are ids of, or links to, the only spans and traces to read.
    """
    wanted = Wanted(Labels(labels), since=moment(since) if since else None, limit=limit)
    if span_ids:
        return _read_spans(client, span_ids, project, wanted)
    search, name = open_project(client, project)
    survey = search.survey(wanted.labels, wanted.since)
    trace_ids = survey.traces | set(search.session_traces(survey.sessions))
    selection = select(search, trace_ids, wanted)
    outcomes = _outcomes(client, search, name, selection, survey.approved)
    if not outcomes:
        selection.notices.append(survey.census.nothing_matched(f"project {name}", wanted.period))
    reading = reading_of(reversed(outcomes), limit, selection.notices)
    reading.seen = survey.census.seen(wanted.labels, selection.remarks_used())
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


def open_project(client: PhoenixClient, project: str | None) -> tuple[Scan, str]:
    """A way to search the project, and its name."""
    version, project = client.version(), project or client.connection.project or "default"
    # Listing also finds a name with a slash in it, which the route for one project cannot.
    pages = client.pages("/v1/projects", {"limit": PAGE_SIZE, **_ALL_PROJECTS})
    rows = [row for page in pages for row in page]
    for row in rows:
        if project in (row["name"], row["id"]):
            return search_for(client, row["id"], version), row["name"]
    names = [row["name"] for row in rows]
    nearest = get_close_matches(project, names, n=_PROJECTS_LISTED, cutoff=0)
    more = f" and {len(names) - len(nearest)} more" if len(names) > len(nearest) else ""
    raise PhoenixError(
        f"Phoenix at {client.connection.base_url} has no project named {project!r}. "
        f"Its projects: {', '.join(nearest)}{more}.",
        status=404,
    )


def select(search: Scan, trace_ids: Collection[str], wanted: Wanted) -> Selection:
    spans = search.spans(trace_ids)
    targets = annotation_targets(spans)
    if wanted.ids:  # with one turn at hand, a session's label would always land on that turn
        del targets["session"]
    return Selection(span_trees(spans), Annotations(search.annotations(targets)), wanted)


def _read_spans(
    client: PhoenixClient, references: Sequence[str], project: str | None, wanted: Wanted
) -> Reading:
    parsed = {reference: _most_exact_id(reference) for reference in references}
    version, census = client.version(), Census()
    outcomes: list[Outcome] = []
    notices: list[str] = []
    projects: dict[tuple[str, str], dict[str, str]] = {}
    for reference, (kind, key) in parsed.items():
        found = _look_up(client, kind, key)
        if not found:
            what = "trace" if kind == "trace" else "span"
            outcomes.append(Unreadable(reference, f"Phoenix has no {what} with this id"))
        elif project and project not in found["project"].values():
            reason = f"it is in the project {found['project']['name']!r}, not in {project!r}"
            outcomes.append(Unreadable(reference, reason))
        else:
            ids = found.get("context") or {"id": key, "traceId": key}
            trace_of = projects.setdefault((found["project"]["id"], found["project"]["name"]), {})
            trace_of[ids["id"]] = ids["traceId"]
    used: list[Annotation] = []
    for (project_id, name), trace_of in projects.items():
        search = search_for(client, project_id, version)
        selection = select(search, set(trace_of.values()), replace(wanted, ids=list(trace_of)))
        outcomes += _outcomes(client, search, name, selection)
        notices += selection.notices
        used += selection.remarks_used()
        selection.count_in(census)
    if not outcomes:
        notices.append("--label or --since rules out all that --span and --trace name.")
    reading = reading_of(outcomes, wanted.limit, notices)
    reading.seen = census.seen(wanted.labels, used)
    return reading


def _look_up(client: PhoenixClient, kind: str, key: str) -> Any:
    try:
        return client.graphql(_LOOKUPS[kind], {"id": key})["found"]
    except PhoenixError as error:
        if kind == "node" and error.status == 400:  # how Phoenix says that there is no such node
            return None
        raise


def _most_exact_id(reference: str) -> tuple[str, str]:
    if not (ids := ids_in(reference)):
        raise UsageError(
            f"{reference[:100]!r} is neither a span id (16 hex digits), a trace id (32) nor a "
            "link to one."
        )
    return next(iter(ids.items()))


def _outcomes(
    client: PhoenixClient,
    search: Scan,
    project: str,
    selection: Selection,
    approved: Collection[str] = (),
) -> list[Outcome]:
    outcomes = selection.outcomes(_with_sessions(search, selection, selection.labelled))
    if failures := [outcome.trace for outcome in outcomes if isinstance(outcome, Failure)]:
        inputs = {trace.user_prompt for trace in failures} | selection.recorded_inputs()
        candidates = {*approved, *search.approved_traces(inputs)}
        others = select(search, candidates, Wanted(selection.wanted.labels))
        replies = others.approved_for(failures)
        add_approved(
            failures, others.conversations(replies, _with_sessions(search, others, replies))
        )
    links = f"{client.connection.base_url}/redirects/spans"
    return [
        replace(outcome, project=project, url=f"{links}/{outcome.trace.span_id}")
        if isinstance(outcome, Failure)
        else outcome
        for outcome in outcomes
    ]


def _with_sessions(search: Scan, selection: Selection, replies: list[Labelled]) -> list[SpanTree]:
    """The selection's traces, and those of the sessions that may hold a reply's history."""
    more = set(search.session_traces({one.tree.session_id for one in replies if one.needs_session}))
    more -= {tree.id for tree in selection.trees}
    known = [span for tree in selection.trees for span in tree.spans]
    return span_trees([*known, *search.spans(more)]) if more else selection.trees
