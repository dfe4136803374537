"""What people and evaluators said about a span, a trace or a session."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from phoenix2pytest.conversation.spans import UNDATED, Span, moment
from phoenix2pytest.conversation.values import as_dict, as_list, as_text, dig, first, structured

MODE_ATTRIBUTE = "phoenix2pytest.failure_mode"
NOTE_ATTRIBUTE = "phoenix2pytest.ideal_behavior"
REVIEW_ANNOTATION = "phoenix2pytest_review"  # what the web page writes, with one of these labels
FAILURE, NO_FAILURE = "failure", "no_failure"
EVALUATION_EVENT = "gen_ai.evaluation.result"
# OpenInference's lists of labels, which the UI's download also uses, and what each is about.
LABEL_LISTS = {
    f"{prefix}{word}": level
    for prefix, level in (("", "span"), ("trace.", "trace"), ("session.", "session"))
    for word in ("annotations", "evaluations")
}
_LIST_PREFIXES = tuple(LABEL_LISTS)


@dataclass(frozen=True)
class Annotation:
    name: str
    label: str = ""
    explanation: str = ""
    scored: bool = False
    annotator: str = "HUMAN"
    """HUMAN, LLM or CODE; ATTRIBUTE for a label that the span itself carries."""
    time: datetime = UNDATED

    @classmethod
    def from_rest(cls, row: Mapping[str, Any]) -> Self:
        result = as_dict(row.get("result")) or row
        return cls(
            name=as_text(first(row, "annotation_name", "name")),
            label=as_text(result.get("label")).strip(),
            explanation=as_text(result.get("explanation")).strip(),
            scored=result.get("score") not in (None, ""),
            annotator=as_text(row.get("annotator_kind")).upper() or "HUMAN",
            time=moment(first(row, "updated_at", "created_at")),
        )


class Annotations:
    """Annotations by the id of the span, trace or session that they are on."""

    def __init__(self, rows: Iterable[Mapping[str, Any]] = ()) -> None:
        self._on: dict[tuple[str, str], list[Annotation]] = defaultdict(list)
        for row in rows:
            self.add(row)

    def add(self, row: Mapping[str, Any]) -> None:
        level = next(level for level in ("span", "trace", "session") if row.get(f"{level}_id"))
        self.put(level, as_text(row[f"{level}_id"]), Annotation.from_rest(row))

    def put(self, level: str, target_id: str, annotation: Annotation) -> None:
        self._on[level, target_id].append(annotation)

    def __iter__(self) -> Iterator[Annotation]:
        return (annotation for listed in self._on.values() for annotation in listed)

    def on(self, level: str, target_id: str) -> list[Annotation]:
        return self._on.get((level, target_id), [])

    def targets(self, level: str) -> set[str]:
        return {target_id for kind, target_id in self._on if kind == level}


def attribute_labels(span: Span) -> list[Annotation]:
    """The labels in the span's `phoenix2pytest.*` attributes, as annotations."""
    note = span.text(NOTE_ATTRIBUTE).strip()
    labels = [as_text(item).strip() for item in as_list(structured(span.get(MODE_ATTRIBUTE)))]
    found = [
        Annotation(MODE_ATTRIBUTE, label, note, annotator="ATTRIBUTE", time=span.start)
        for label in labels
        if label
    ]
    if note and not found:
        return [Annotation(NOTE_ATTRIBUTE, "", note, annotator="ATTRIBUTE", time=span.start)]
    return found


def carried_rows(span: Span) -> Iterator[dict[str, Any]]:
    """The evaluations in a span's attributes and events, as Phoenix would list annotations."""
    targets = {"span": span.id, "trace": span.trace_id, "session": span.session_id}
    unsigned = {"annotator_kind": "CODE"}  # nothing shows that a person gave it
    if any(key.startswith(_LIST_PREFIXES) for key in span.attributes):
        for key, level in LABEL_LISTS.items():
            for item in as_list(structured(span.get(key))):
                row = as_dict(dig(item, "annotation") or dig(item, "evaluation"))
                if row and targets[level]:
                    yield unsigned | row | {f"{level}_id": targets[level]}
    events = (event for event in span.events if event.get("name") == EVALUATION_EVENT)
    for values in (span.attributes, *(as_dict(event.get("attributes")) for event in events)):
        if name := values.get("gen_ai.evaluation.name"):
            yield unsigned | {
                "span_id": span.id,
                "name": name,
                "label": values.get("gen_ai.evaluation.score.label"),
                "score": values.get("gen_ai.evaluation.score.value"),
                "explanation": values.get("gen_ai.evaluation.explanation"),
            }
