"""Count the labels that a run saw, and list those that it did not take."""

import shlex
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from phoenix2pytest.phoenix.annotate import TEST_ANNOTATION
from phoenix2pytest.read.annotations import NOTE_ATTRIBUTE, Annotation
from phoenix2pytest.read.wanted import ANY, Wanted

_LABELS_LISTED = 30


@dataclass(frozen=True)
class IgnoredLabel:
    name: str
    label: str
    """Empty for notes and other annotations that are only text."""
    count: int
    option: str
    """The flag that takes it."""


@dataclass(frozen=True)
class Seen:
    spans: int
    rows: int
    labels: int
    ignored: list[IgnoredLabel]
    """Neither taken nor plainly good. The commonest come first."""


@dataclass
class Census:
    spans: int = 0
    rows: int = 0
    labels: Counter[Annotation] = field(default_factory=Counter)
    """Keyed by name and label alone."""

    def count(self, *annotations: Annotation) -> None:
        labels = (one for one in annotations if one.name not in (TEST_ANNOTATION, NOTE_ATTRIBUTE))
        self.labels.update(map(_kind, labels))

    def seen(self, wanted: Wanted, heard: Iterable[Annotation]) -> Seen:
        """`heard` are annotations that were read, though none is a failure's label."""
        ignored = [
            IgnoredLabel(kind.name, kind.label, count, option_for(kind.name, kind.label))
            for kind, count in (self.labels - Counter(map(_kind, heard))).most_common()
            if not (kind.scored or wanted.selects(kind) or wanted.meaning(kind).outcome == "good")
        ]
        return Seen(self.spans, self.rows, self.labels.total(), ignored)

    def nothing_matched(self, place: str, since: datetime | None) -> str:
        if not self.labels:
            return (
                f"No labels in {place}. Annotate a span with the name failure_mode, a label such "
                "as hallucination, and an explanation that gives the right answer."
            )
        listed = ", ".join(
            f"{kind.name}: {kind.label} ({count})" if kind.label else f"{kind.name} ({count})"
            for kind, count in self.labels.most_common(_LABELS_LISTED)
        )
        if len(self.labels) > _LABELS_LISTED:
            listed += f" and {len(self.labels) - _LABELS_LISTED} more"
        period = f" since {since:%Y-%m-%d %H:%M}" if since else ""
        return (
            f"No failure{period} matched. Labels in {place}: {listed}. Take one with --label "
            "LABEL, or all under one name with --label 'NAME:*'."
        )


def option_for(name: str, label: str) -> str:
    label = ANY if "=" in label else label  # or it would read as a mapping
    return f"--label {shlex.quote(f'{name}:{label}' if label else name)}"


def _kind(annotation: Annotation) -> Annotation:
    only_a_score = annotation.scored and not annotation.label
    return Annotation(annotation.name, annotation.label, scored=only_a_score)
