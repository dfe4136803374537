"""Hear the application's spans, whichever tracer provider it gave its instrumentation."""

from functools import wraps
from typing import Any

from phoenix2pytest.runtime.tools.active import candidates


def adapt(module: Any) -> None:
    end = module.Span.end

    @wraps(end)
    def end_and_keep(span: Any, *args: Any, **kwargs: Any) -> None:
        end(span, *args, **kwargs)
        for playback in (found := candidates()):
            playback.spans.append(span)
            playback.spans_lost |= len(found) > 1

    module.Span.end = end_and_keep
