"""What people and evaluators said about a span, a trace or a session."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from phoenix2pytest.conversation.spans import UNDATED, moment
from phoenix2pytest.conversation.values import as_dict, as_text, first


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
        self._on[level, as_text(row[f"{level}_id"])].append(Annotation.from_rest(row))

    def on(self, level: str, target_id: str) -> list[Annotation]:
        return self._on.get((level, target_id), [])

    def targets(self, level: str) -> set[str]:
        return {target_id for kind, target_id in self._on if kind == level}
