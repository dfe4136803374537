"""Nest an instrumented application's OpenTelemetry spans under the span that we record."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any

from phoenix2pytest.runtime.recording.records import SpanIds

Project = Callable[[], str | None]
"""Gives the name of a Phoenix project. Lazy, since the server names an experiment's project."""

_projects: dict[int, Project] = {}


@contextmanager
def current_span(ids: SpanIds, project: Project) -> Iterator[None]:
    if not watch_spans():
        yield
        return
    from opentelemetry import trace

    trace_id, sampled = int(ids.trace_id, 16), trace.TraceFlags(trace.TraceFlags.SAMPLED)
    context = trace.SpanContext(trace_id, int(ids.span_id, 16), False, sampled)
    _projects[trace_id] = project  # for good: another sample of the test may still be running
    with trace.use_span(trace.NonRecordingSpan(context)):
        yield


@cache
def watch_spans() -> bool:
    """Give spans of our traces our project. False if there is no SDK to make spans with.

    Phoenix files a trace under the project of the first span to arrive. That is usually the
    application's, which would mix test traffic into its production project. The SDK has no hook
    for a span's resource, so its constructor is wrapped; other traces pass through untouched.
    """
    try:
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import ReadableSpan
    except ImportError:
        return False
    construct = ReadableSpan.__init__

    @wraps(construct)
    def construct_in_project(span: ReadableSpan, *args: Any, **options: Any) -> None:
        context, resource = options.get("context"), options.get("resource")
        if resource and context and (project := _projects.get(context.trace_id)):
            name = project()
            if name:
                options["resource"] = resource.merge(Resource({"openinference.project.name": name}))
        construct(span, *args, **options)

    ReadableSpan.__init__ = construct_in_project  # type: ignore[method-assign,assignment]
    return True
