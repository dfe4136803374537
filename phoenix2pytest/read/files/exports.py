"""Spans and annotations in the shapes in which Phoenix exports them."""

from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from phoenix2pytest.conversation.spans import Span, Unusable, flattened
from phoenix2pytest.conversation.values import as_dict, as_list, dig, first, plain_name, structured
from phoenix2pytest.read.annotations import Annotation

_ANNOTATION_KEYS = {"annotation_name", "annotator_kind", "result.label", "result"}
_FREE_TEXT = ("input.value", "output.value", "phoenix2pytest.ideal_behavior")
# Tempo says `batches`, and keeps the older name of the scopes.
_OTLP_KEYS = ("resource_spans", "resourceSpans", "batches")
_SCOPE_KEYS = ("scope_spans", "scopeSpans", "instrumentationLibrarySpans")
_OTLP_ERROR = (2, "STATUS_CODE_ERROR")


def is_export(row: dict[str, Any]) -> bool:
    has_target = row.keys() & {"span_id", "trace_id", "session_id", ""}
    is_span = row.keys() & {"context.span_id", *_OTLP_KEYS} or dig(row, "context", "span_id")
    return bool(is_span or (has_target and row.keys() & _ANNOTATION_KEYS))


def exported_in(row: dict[str, Any]) -> tuple[list[Span], list[Annotation]]:
    try:
        if row.keys() & _OTLP_KEYS:
            return list(map(Span.from_rest, _otlp_spans(first(row, *_OTLP_KEYS) or []))), []
        if dig(row, "context", "span_id"):
            return [Span.from_rest(row)], []
        if row.keys() & _ANNOTATION_KEYS and not any(key.startswith("attributes") for key in row):
            return [], [_annotation(row)]
        # The spans' dataframe may have been joined with the annotations'.
        joined = [_annotation(row)] if row.get("annotation_name") else []
        return [Span.from_rest(_dataframe_span(row))], joined
    except ValidationError:
        raise Unusable("a time is not in ISO 8601 form; export the file again") from None
    except (AttributeError, KeyError, TypeError, ValueError):
        raise Unusable("not a span or an annotation as Phoenix exports them") from None


def _annotation(row: dict[str, Any]) -> Annotation:
    columns = {name.removeprefix("result."): value for name, value in row.items()}
    index = None if first(row, "trace_id", "session_id") else row.get("")
    span_id = first(row, "span_id", "context.span_id") or index
    return Annotation.from_rest(columns | {"span_id": span_id})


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
    scopes = (scope for resource in resources for scope in as_list(first(resource, *_SCOPE_KEYS)))
    for written in (span for scope in scopes for span in as_list(scope.get("spans"))):
        span = {plain_name(key): value for key, value in written.items()}  # it may be in camelCase
        yield {
            "context": {key: _hex(span.get(key)) for key in ("span_id", "trace_id")},
            "name": span.get("name"),
            "parent_id": _hex(span.get("parent_span_id")),
            "start_time": int(span.get("start_time_unix_nano") or 0) / 1e9,
            "end_time": int(span.get("end_time_unix_nano") or 0) / 1e9,
            "status_code": "ERROR" if dig(span, "status", "code") in _OTLP_ERROR else "OK",
            "attributes": _otlp_map(span.get("attributes")),
            "events": [
                event | {"attributes": _otlp_map(event.get("attributes"))}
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
