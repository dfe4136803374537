"""Spans and annotations in the shapes in which Phoenix exports them."""

from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from phoenix2pytest.conversation.spans import Span
from phoenix2pytest.conversation.values import as_dict, as_list, dig, first, flattened, structured
from phoenix2pytest.read.annotations import Annotations

_ANNOTATION_KEYS = {"annotation_name", "annotator_kind", "result.label", "result"}
_FREE_TEXT = ("input.value", "output.value", "phoenix2pytest.ideal_behavior")
# Tempo says `batches`, and keeps the older name of the scopes.
_OTLP_KEYS = ("resource_spans", "resourceSpans", "batches")
_SCOPE_KEYS = ("scope_spans", "scopeSpans", "instrumentationLibrarySpans")
_OTLP_ERROR = (2, "STATUS_CODE_ERROR")


def is_export(row: dict[str, Any]) -> bool:
    return bool(
        row.keys() & {"context.span_id", *_OTLP_KEYS}
        or dig(row, "trace", "resourceSpans")
        or dig(row, "context", "span_id")
        or (
            row.keys() & _ANNOTATION_KEYS and row.keys() & {"span_id", "trace_id", "session_id", ""}
        )
    )


class Export:
    """Collects the exported rows of all files, since spans and their labels may come apart."""

    def __init__(self) -> None:
        self.spans: list[Span] = []
        self.annotations = Annotations()

    def add(self, row: dict[str, Any]) -> None:
        if resources := first(row, *_OTLP_KEYS) or dig(row, "trace", "resourceSpans"):
            for span in _otlp_spans(resources):
                self.spans.append(Span.from_rest(span))
        elif dig(row, "context", "span_id"):
            self.spans.append(Span.from_rest(row))
        elif any(column.startswith("attributes") for column in row):
            self.spans.append(Span.from_rest(_dataframe_span(row)))
            if row.get("annotation_name"):  # joined with the annotations' dataframe
                self._add_annotation(row)
        elif row.keys() & _ANNOTATION_KEYS:
            self._add_annotation(row)
        elif "context.span_id" in row:
            self.spans.append(Span.from_rest(_dataframe_span(row)))

    def _add_annotation(self, row: dict[str, Any]) -> None:
        columns = {name.removeprefix("result."): value for name, value in row.items()}
        index = None if first(row, "trace_id", "session_id") else row.get("")
        span_id = first(row, "span_id", "context.span_id") or index
        self.annotations.add(columns | {"span_id": span_id})


def _dataframe_span(row: dict[str, Any]) -> dict[str, Any]:
    attributes = as_dict(row.get("attributes"))
    for column, value in row.items():
        if column.startswith("attributes."):
            key = column.removeprefix("attributes.")
            # In CSV, lists and dicts are Python reprs. JSON in a cell was a string in the span.
            if key not in _FREE_TEXT and str(value).startswith(("{'", "[{'", "['")):
                value = structured(value)
            attributes.update(flattened(value, key))
    context = {
        "span_id": first(row, "context.span_id", ""),
        "trace_id": row.get("context.trace_id"),
    }
    return row | {"context": context, "attributes": attributes}


def _otlp_spans(resources: Any) -> Iterator[dict[str, Any]]:
    for resource in resources:
        for scope in as_list(first(resource, *_SCOPE_KEYS)):
            for span in as_list(scope.get("spans")):
                start = first(span, "start_time_unix_nano", "startTimeUnixNano")
                end = first(span, "end_time_unix_nano", "endTimeUnixNano")
                yield {
                    "context": {
                        "span_id": _hex(first(span, "span_id", "spanId")),
                        "trace_id": _hex(first(span, "trace_id", "traceId")),
                    },
                    "name": span.get("name"),
                    "parent_id": _hex(first(span, "parent_span_id", "parentSpanId")),
                    "start_time": int(start or 0) / 1e9,
                    "end_time": int(end or 0) / 1e9,
                    "status_code": "ERROR" if dig(span, "status", "code") in _OTLP_ERROR else "OK",
                    "attributes": _otlp_map(span.get("attributes")),
                    "events": [
                        {
                            "name": event.get("name"),
                            "attributes": _otlp_map(event.get("attributes")),
                        }
                        for event in as_list(span.get("events"))
                    ],
                }


def _hex(otlp_id: str | None) -> str | None:
    """Protobuf's own JSON, which Tempo writes, spells ids in Base64."""
    return b64decode(otlp_id).hex() if otlp_id and otlp_id.endswith("=") else otlp_id


def _otlp_map(pairs: Any) -> dict[str, Any]:
    return {pair["key"]: _otlp_value(pair.get("value")) for pair in as_list(pairs)}


def _otlp_value(typed: Any) -> Any:
    """Phoenix writes every `*_value` key, with the unused ones null."""
    for kind, value in as_dict(typed).items():
        if value is None:
            continue
        if kind.startswith("array"):
            return [_otlp_value(item) for item in as_list(value.get("values"))]
        if kind.startswith("kvlist"):
            return _otlp_map(value.get("values"))
        return int(value) if kind.startswith("int") else value
    return None
