"""What people and evaluators said about a span, a trace or a session."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from phoenix2pytest.conversation.spans import UNDATED, Span, moment
from phoenix2pytest.conversation.values import as_dict, as_list, as_text, dig, first, structured

LEVELS = ("span", "trace", "session")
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
_GEN_AI_FIELDS = {
    "name": "gen_ai.evaluation.name",
    "label": "gen_ai.evaluation.score.label",
    "score": "gen_ai.evaluation.score.value",
    "explanation": "gen_ai.evaluation.explanation",
}


@dataclass(frozen=True)
class Annotation:
    name: str
    label: str = ""
    explanation: str = ""
    scored: bool = False
    annotator: str = "HUMAN"
    """HUMAN, LLM or CODE; ATTRIBUTE for a label that the span itself carries."""
    time: datetime = UNDATED
    level: str = "span"
    target: str = ""
    """The id of the span, trace or session that it is on."""

    @classmethod
    def from_rest(cls, row: Mapping[str, Any]) -> Self:
        result = as_dict(row.get("result")) or row
        level, *_ = (level for level in LEVELS if row.get(f"{level}_id"))
        return cls(
            name=as_text(first(row, "annotation_name", "name")),
            label=as_text(result.get("label")).strip(),
            explanation=as_text(result.get("explanation")).strip(),
            scored=result.get("score") not in (None, ""),
            annotator=as_text(row.get("annotator_kind")).upper() or "HUMAN",
            time=moment(first(row, "updated_at", "created_at")),
            level=level,
            target=as_text(row[f"{level}_id"]),
        )


def targets_of(span: Span) -> dict[str, str]:
    return {"span": span.id, "trace": span.trace_id, "session": span.session_id}


def carried_by(span: Span) -> Iterator[Annotation]:
    """The labels in a span's own attributes and events."""
    note = span.text(NOTE_ATTRIBUTE).strip()
    modes = (as_text(item).strip() for item in as_list(structured(span.get(MODE_ATTRIBUTE))))
    for mode in list(filter(None, modes)) or ([""] if note else []):
        name = MODE_ATTRIBUTE if mode else NOTE_ATTRIBUTE
        yield Annotation(name, mode, note, annotator="ATTRIBUTE", time=span.start, target=span.id)
    for level, row in _evaluations(span):
        if target := targets_of(span)[level]:
            unsigned = {"annotator_kind": "CODE"}  # nothing shows that a person gave it
            yield Annotation.from_rest(unsigned | row | {f"{level}_id": target})


def _evaluations(span: Span) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, level in LABEL_LISTS.items():
        for item in as_list(structured(span.get(key))):
            if row := as_dict(dig(item, "annotation") or dig(item, "evaluation")):
                yield level, row
    for values in (span.attributes, *span.events_named(EVALUATION_EVENT)):
        if values.get(_GEN_AI_FIELDS["name"]):
            yield "span", {field: values.get(key) for field, key in _GEN_AI_FIELDS.items()}
