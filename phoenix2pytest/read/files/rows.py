"""Rows that describe a failure: TraceScenario's fields, the demo's, or `trace` and `details`."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from phoenix2pytest.conversation.spans import Unusable
from phoenix2pytest.conversation.values import as_text, first, plain_name, storable, structured
from phoenix2pytest.episode import ToolCall, calls_as_text
from phoenix2pytest.read.annotations import Annotation
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.read.labels import MODE_NAMES, MODES, Labels
from phoenix2pytest.schema import FAILURE_MODE_VALUES, ExtractorResponse, Trace

# Used only where the row has no column with the field's own name.
_ALIASES = {
    "user_prompt": ("prompt", "question", "input"),
    "llm_output": ("output", "response", "reply", "answer"),
    "failure_mode": ("label",),
    "ideal_behavior": ("ideal_behaviour", "note", "notes", "explanation"),
}
_DEMO_COLUMNS = ("source", "demo_featured", "origin")
_TEXT_LISTS = ("documents", "tool_results", "images", "other_outputs", "good_outputs")
_STRUCTURES = (
    *("history", "tools", "tool_calls"),
    *("response_format", "invocation_parameters", "model_messages"),
)
_GROUPED_DIGITS = re.compile(r"\d{1,3}([,.'’ ]\d{3})+")


def names_a_failure(headings: Iterable[str]) -> bool:
    names = set(map(plain_name, headings))
    return all(names & {field, *_ALIASES[field]} for field in ("user_prompt", "llm_output"))


class Row:
    def __init__(self, record: dict[str, Any]) -> None:
        self._details = None
        if isinstance(record.get("trace"), dict):
            self._details = record.get("details")
            outer = {key: value for key, value in record.items() if key not in ("trace", "details")}
            record = outer | record["trace"]
        headings = {plain_name(heading): heading for heading in record}
        self._is_real = record.get(headings.get("source", "")) == "real"
        # Beside a span id, a column called `id` is more likely a row number than a dataset id.
        own_id = ("id",) if "span_id" not in headings or "source" in headings else ()
        self._values: dict[str, Any] = {}
        for field in Trace.model_fields:
            names = (field, *_ALIASES.get(field, own_id if field == "dataset_id" else ()))
            if name := next((name for name in names if name in headings), None):
                self._values[field] = record[headings.pop(name)]
        self.ignored = [h for name, h in headings.items() if name and name not in _DEMO_COLUMNS]

    @property
    def has_fields(self) -> bool:
        return bool(self._values.keys() & {"user_prompt", "llm_output", "failure_mode"})

    @property
    def id(self) -> str:
        return as_text(first(self._values, "dataset_id", "span_id")).strip()

    @property
    def span_id(self) -> str:
        return as_text(self._values.get("span_id")).strip()

    @property
    def label(self) -> Annotation:
        details = self._details if isinstance(self._details, dict) else {}
        label = self._values.get("failure_mode") or details.get("failure_mode")
        return Annotation(MODE_NAMES[0], as_text(label).strip())

    def failure(self, labels: Labels, number: int) -> Failure:
        """Raises Unusable or ValidationError for a bad row."""
        values = {
            field: _typed(field, value)
            for field, value in self._values.items()
            if value is not None and value != ""
        }
        if "llm_output" not in values and self._is_real:
            raise Unusable("a `real` row has no output until it is ingested with a live model")
        if "llm_output" not in values and isinstance(values.get("tool_calls"), list):
            calls = [ToolCall.model_validate(call) for call in values["tool_calls"]]
            values["llm_output"] = calls_as_text(calls) if calls else ""
        label = self.label
        mode = labels.meaning(label).mode
        if label.label and not mode and not labels.knows(label.label):
            raise Unusable(
                f"unknown failure_mode {label.label!r}; use one of "
                f"{', '.join(FAILURE_MODE_VALUES)}, or map it with --label LABEL=MODE"
            )
        trace = storable(Trace.model_validate(values | {"failure_mode": mode}))
        # Not a hash of the text: ids are committed, and redacted values could be guessed from one.
        return Failure(self.id or f"row-{number}", trace, details=self._extraction())

    def _extraction(self) -> ExtractorResponse | None:
        if not self._details:
            return None
        details = self._details
        if isinstance(details, dict):
            details = {k: v for k, v in details.items() if k in ExtractorResponse.model_fields}
            written = as_text(details.get("failure_mode")) or self.label.label
            details["failure_mode"] = MODES.get(plain_name(written), written)
        return storable(ExtractorResponse.model_validate(details))


def _typed(field: str, value: Any) -> Any:
    """Undo what a spreadsheet or a dataframe does to a value's type."""
    if field in _TEXT_LISTS and isinstance(value, str):
        listed = structured(value)
        return listed if isinstance(listed, list) else [value]
    if field in _TEXT_LISTS or field in _STRUCTURES:
        return structured(value)
    if field != "tokens_total":
        return as_text(value)
    count = unicodedata.normalize("NFKC", as_text(value)).strip()
    if count.lower().strip("#") in ("", "-", "n/a", "na", "nan", "null", "none"):
        return 0
    try:
        return float(re.sub(r"\D", "", count) if _GROUPED_DIGITS.fullmatch(count) else count)
    except ValueError:
        return value
