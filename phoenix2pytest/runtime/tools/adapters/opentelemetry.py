"""Hear the application's spans, whichever tracer provider it gave its instrumentation."""

from typing import Any

from phoenix2pytest.runtime.tools.intercepting import follow
from phoenix2pytest.runtime.tools.playback import candidates


def adapt(module: Any) -> None:
    follow(module.Span, "end", _keep)


def _keep(span: object, _returned: None) -> None:
    for playback in (found := candidates()):
        playback.spans.append(span if len(found) == 1 else None)
