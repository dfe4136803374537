"""Read labelled failures from a Phoenix server."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from difflib import get_close_matches
from typing import Any

from phoenix2pytest.errors import PhoenixError, UsageError
from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.read.annotations import Annotation
from phoenix2pytest.read.census import Census
from phoenix2pytest.read.conversations import Conversations
from phoenix2pytest.read.failures import Failure, Outcome, Reading, Unreadable
from phoenix2pytest.read.right_replies import add_approved
from phoenix2pytest.read.scan import PAGE_SIZE, Scan, targets_in
from phoenix2pytest.read.search import (
    FILTERS_SINCE,
    FilteredSearch,
    NeedsScan,
    raise_unless_refused,
)
from phoenix2pytest.read.selection import Selection
from phoenix2pytest.read.wanted import Wanted, ids_in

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
    wanted = Wanted(labels, since=since, limit=limit)
    if span_ids:
        return _read_spans(client, span_ids, project, wanted)
    search = open_project(client, project)
    if isinstance(search, FilteredSearch):
        try:
            return _read_labelled(search, wanted)
        except PhoenixError as error:
            raise_unless_refused(error)
        except NeedsScan:
            pass
    return _read_labelled(Scan(client, search.project_id, search.project, search.version), wanted)


def open_project(client: PhoenixClient, project: str | None) -> Scan:
    version, project = client.version(), project or client.connection.project or "default"
    # Listing also finds a name with a slash in it, which the route for one project cannot.
    pages = client.pages("/v1/projects", {"limit": PAGE_SIZE, **_ALL_PROJECTS})
    rows = [row for page in pages for row in page]
    for row in rows:
        if project in (row["name"], row["id"]):
            return _search_in(client, row["id"], row["name"], version)
    names = [row["name"] for row in rows]
    nearest = get_close_matches(project, names, n=_PROJECTS_LISTED, cutoff=0)
    more = f" and {len(names) - len(nearest)} more" if len(names) > len(nearest) else ""
    raise PhoenixError(
        f"Phoenix at {client.connection.base_url} has no project named {project!r}. "
        f"Its projects: {', '.join(nearest)}{more}.",
        status=404,
    )


def select(search: Scan, trace_ids: set[str], wanted: Wanted) -> Selection:
    spans = search.spans("trace", trace_ids)
    targets = targets_in(spans)
    if wanted.ids:  # with one turn at hand, a session's label would always land on that turn
        del targets["session"]
    with ThreadPoolExecutor() as pool:
        annotations = pool.submit(search.annotations, targets)
        conversations = Conversations(
            spans, lambda ids: search.spans("trace", search.session_traces(ids) - trace_ids)
        )
        for tree in conversations.trees:  # while the server looks for the annotations
            conversations.exchange(tree.root)
    return Selection(conversations, annotations.result(), wanted)


def _search_in(client: PhoenixClient, project_id: str, name: str, version: tuple[int, ...]) -> Scan:
    return (FilteredSearch if version >= FILTERS_SINCE else Scan)(client, project_id, name, version)


def _read_labelled(search: Scan, wanted: Wanted) -> Reading:
    survey = search.survey(wanted)
    selection = select(search, survey.traces | search.session_traces(survey.sessions), wanted)
    with ThreadPoolExecutor() as pool:  # the server would otherwise be idle now
        unsearched = pool.submit(search.finish, survey, selection.conversations.spans)
        outcomes = _outcomes(search, selection, survey.approved)
    census, notices = survey.census, [*selection.notices, *unsearched.result()]
    if not outcomes:
        notices.append(census.nothing_matched(f"project {search.project}", wanted.since))
    seen = census.seen(wanted, selection.remarks_heard())
    reading = Reading.of(reversed(outcomes), wanted.limit, notices, seen)
    reading.failures.reverse()
    reading.unreadable.reverse()
    return reading


def _read_spans(
    client: PhoenixClient, references: Sequence[str], project: str | None, wanted: Wanted
) -> Reading:
    parsed = {reference: _most_exact_id(reference) for reference in references}
    version, census = client.version(), Census()
    outcomes: list[Outcome] = []
    projects: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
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
            projects[found["project"]["id"], found["project"]["name"]][ids["id"]] = ids["traceId"]
    notices: list[str] = []
    heard: list[Annotation] = []
    for (project_id, name), trace_of in projects.items():
        search = _search_in(client, project_id, name, version)
        selection = select(search, set(trace_of.values()), replace(wanted, ids=list(trace_of)))
        outcomes += _outcomes(search, selection)
        notices += selection.notices
        heard += selection.remarks_heard()
        census.spans += len(selection.conversations.spans)
        census.count(*selection.annotations)
    if not outcomes:
        notices.append("--label or --since rules out all that --span and --trace name.")
    return Reading.of(outcomes, wanted.limit, notices, census.seen(wanted, heard))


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


def _outcomes(search: Scan, selection: Selection, approved: Collection[str] = ()) -> list[Outcome]:
    """With their links, and the replies to the same conversations that reviewers approved."""
    outcomes = selection.outcomes()
    if failures := [outcome.trace for outcome in outcomes if isinstance(outcome, Failure)]:
        failing = {trace.span_id for trace in failures}
        inputs = {trace.user_prompt for trace in failures} | {
            span.text("input.value")
            for tree in selection.conversations.trees
            if any(span.id in failing for span in tree.spans)
            for span in tree.spans
            if span is tree.root or span.kind == "LLM"
        }
        candidates = {*approved, *search.approved_traces(inputs - {""})}
        others = select(search, candidates, Wanted(selection.wanted.labels))
        add_approved(failures, others.approved(failures))
    links = f"{search.client.connection.base_url}/redirects/spans"
    return [
        replace(outcome, project=search.project, url=f"{links}/{outcome.trace.span_id}")
        if isinstance(outcome, Failure)
        else outcome
        for outcome in outcomes
    ]
