"""One row of a sheet: its conversation, and what its labels say of the reply."""

import re
from collections.abc import Collection
from functools import cached_property
from typing import Any

from phoenix2pytest.conversation.spans import Unusable
from phoenix2pytest.conversation.values import as_list, as_text, first, structured
from phoenix2pytest.episode import ToolCall, calls_as_text
from phoenix2pytest.read.annotations import Annotation
from phoenix2pytest.read.files import cells
from phoenix2pytest.read.files.columns import Columns
from phoenix2pytest.read.files.exports import is_export
from phoenix2pytest.read.files.tables import Record
from phoenix2pytest.read.right_replies import add_corrections
from phoenix2pytest.read.vocabulary import MODE_NAMES, MODES, NOTE, Meaning, spelling
from phoenix2pytest.schema import ExtractorResponse, Trace

_BY_A_MODEL = re.compile(r"(^|_)(judge|llm|model|ai|auto|gpt\w*|pred\w*|evaluator|success)(_|$)")
_FIGURE = re.compile(r"\d+(?:\.\d+)?")


class Row:
    def __init__(self, source: Record, columns: Columns) -> None:
        is_object = isinstance(source.value, dict)
        record, self._details = source.value if is_object else {}, None
        if isinstance(record.get("trace"), dict):
            self._details = record.get("details")
            outer = {key: value for key, value in record.items() if key not in ("trace", "details")}
            record = outer | record["trace"]
        self.source, self.record = source, record
        self.problem = source.problem or ("" if is_object else "expected an object")
        self.layout = columns.layout(tuple(record))
        self.is_exported = is_export(record) and not self.layout.has_replies
        given = ((field, record[heading]) for field, heading in self.layout.headings.items())
        self._values = {field: value for field, value in given if value not in (None, "")}
        self.id = as_text(first(self._values, "dataset_id", "span_id")).strip()
        self.phoenix_ids = {self._text("span_id").lower(), self._text("trace_id").lower()} - {""}
        self.note = self._text("ideal_behavior")
        self.remarks = (
            [] if cells.is_missing(self.note) else [Annotation(NOTE, explanation=self.note)]
        )

    @property
    def is_written(self) -> bool:
        """Whether people may have filled it in. They also add columns to a dataframe of spans."""
        is_dataframe = any(heading.startswith("attributes.") for heading in self.record)
        return not self.is_exported or (is_dataframe and "annotation_name" not in self.record)

    @property
    def is_declared_bad(self) -> bool:
        """`llm_output` is our own name for a bad reply, so such a row needs no label."""
        fields = self.layout.headings
        ours = self.layout.is_own("llm_output" if "llm_output" in fields else "user_prompt")
        return ours and "verdict" not in fields

    def annotations(self, more_columns: Collection[str]) -> list[Annotation]:
        """The row's labels, each under its column's heading. The verdict is the first."""
        details = self._details if isinstance(self._details, dict) else {}
        modes = self._values.get("failure_mode") or details.get("failure_mode")
        headings = self.layout.headings
        labelled = [
            *((headings[f], self._values[f]) for f in ("verdict", "label") if f in self._values),
            *((MODE_NAMES[0], mode) for mode in as_list(structured(modes))),
            *((name, self.record[name]) for name in self.layout.others if name in more_columns),
        ]
        # Phoenix's evaluators add this column to the labels that they give.
        evaluated = "execution_status" in self.record
        return [
            Annotation(
                name,
                as_text(label).strip(),
                self.note,
                annotator="LLM" if evaluated or _BY_A_MODEL.search(spelling(name)) else "HUMAN",
            )
            for name, label in labelled
            if as_text(label).strip().lower() not in ("", "nan", "null")
        ]

    def misses_its_figure(self) -> bool:
        """Whether the reference is a bare figure, and the reply gives only other ones."""
        if len(self.references) != 1 or not _FIGURE.fullmatch(self.references[0]):
            return False
        reply = cells.reply_text(self._values.get("llm_output"))
        given = _FIGURE.findall(f"{reply} {reply.replace(',', '')} {reply.replace(',', '.')}")
        return bool(given) and float(self.references[0]) not in map(float, given)

    def trace(self, kind: Meaning) -> Trace:
        """Raises Unusable or ValidationError for a bad row."""
        values = {
            field: cells.typed(field, value)
            for field, value in self._values.items()
            if field in Trace.model_fields
        }
        inside = self._unwrapped()
        exchange = {f: inside[f] for f in ("user_prompt", "llm_output") if f in inside}
        values = inside | values | exchange
        if "llm_output" not in values and self.record.get("source") == "real":
            raise Unusable("a `real` row has no output until it is ingested with a live model")
        if "llm_output" not in values and isinstance(values.get("tool_calls"), list):
            calls = [ToolCall.model_validate(call) for call in values["tool_calls"]]
            values["llm_output"] = calls_as_text(calls) if calls else ""
        trace = Trace.model_validate(values | {"failure_mode": kind.mode})
        trace.category = kind.category or trace.category
        add_corrections(trace, self.references)
        return trace

    def extraction(self) -> ExtractorResponse | None:
        if not self._details:
            return None
        details = self._details
        if isinstance(details, dict):
            details = {k: v for k, v in details.items() if k in ExtractorResponse.model_fields}
            written = as_text(details.get("failure_mode")) or self._text("failure_mode")
            details["failure_mode"] = MODES.get(spelling(written), written)
        return ExtractorResponse.model_validate(details)

    def _text(self, field: str) -> str:
        return as_text(self._values.get(field)).strip()

    @cached_property
    def references(self) -> list[str]:
        cell = self._values.get("reference")
        is_list = spelling(self.layout.headings.get("reference", "")) == "ground_truths"
        listed = as_list(structured(cell)) if is_list else [cell]
        texts = (cells.reply_text(item) for item in listed if not isinstance(item, bool))
        return [text.strip() for text in texts if not cells.is_missing(text)]

    def _unwrapped(self) -> dict[str, Any]:
        question, reply = (self._values.get(field) for field in ("user_prompt", "llm_output"))
        conversation = self._values.get("conversation")
        if conversation and reply is None:
            return cells.conversation_fields(conversation, self.note)
        question = conversation if question is None else question
        if question is None or reply is None:
            return {}
        # Under our own headings, text is just what was said, though it be JSON.
        own = self.layout.is_own("user_prompt") and self.layout.is_own("llm_output")
        return {} if own and isinstance(question, str) else cells.exchange_fields(question, reply)
