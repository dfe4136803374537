"""Hear the application's spans, whichever tracer provider it gave its instrumentation."""

from functools import wraps
from typing import Any

from phoenix2pytest.runtime.tools.active import observer


def adapt(module: Any) -> None:
    end = module.Span.end

    @wraps(end)
    def end_and_keep(span: Any, *args: Any, **kwargs: Any) -> None:
        end(span, *args, **kwargs)
        if playback := observer():
            playback.spans.append(span)

    module.Span.end = end_and_keep
