"""Nest an instrumented application's OpenTelemetry spans under the span that we record."""

import json
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any

from phoenix2pytest.runtime.recording.records import Json, SpanIds

POLL_SECONDS = 0.02
POLLS = 200
"""For the whole run. They are counted, not timed, since a test may have frozen the clock."""

Project = Callable[[], str | None]
"""Gives the name of a Phoenix project. Lazy, since the server names an experiment's project."""

_projects: dict[int, Project] = {}


class Destinations:
    """Tells the processes that run tests where their traces go, which only the sender learns.

    xdist has no way to address a running worker, so the news is left in a temporary folder.
    """

    def __init__(self, session_id: str) -> None:
        self._folder = Path(tempfile.gettempdir(), f"phoenix2pytest-{session_id}")
        self._polls_left = POLLS

    def publish(self, plan_id: str, project: str | None, base_url: str) -> None:
        """Without a project, the server could not be asked."""
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, exist_ok=True)
            (self._folder / plan_id).write_text(json.dumps({"project": project, "url": base_url}))

    def wait_for(self, plan_id: str) -> Json:
        """Empty if the server is too slow to say."""
        while True:
            with suppress(OSError, ValueError):
                return Json(json.loads((self._folder / plan_id).read_bytes()))
            if self._polls_left <= 0:
                return {}
            self._polls_left -= 1
            time.sleep(POLL_SECONDS)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def current_span(ids: SpanIds, project: Project | None) -> AbstractContextManager[object]:
    """Does nothing without a project."""
    if not (project and watch_spans()):
        return nullcontext()
    from opentelemetry import trace

    trace_id, sampled = int(ids["trace_id"], 16), trace.TraceFlags(trace.TraceFlags.SAMPLED)
    context = trace.SpanContext(trace_id, int(ids["span_id"], 16), False, sampled)
    _projects[trace_id] = project  # for good: another sample of the test may still be running
    return trace.use_span(trace.NonRecordingSpan(context))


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
        project = _projects.get(context.trace_id) if context else None
        if resource and project and (name := project()):
            options["resource"] = resource.merge(Resource({"openinference.project.name": name}))
        construct(span, *args, **options)

    ReadableSpan.__init__ = construct_in_project  # type: ignore[method-assign,assignment]
    return True
