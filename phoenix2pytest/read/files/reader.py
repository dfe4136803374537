"""Read labelled failures from files: rows that describe them, or spans exported from Phoenix."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from phoenix2pytest.conversation.spans import Unusable, moment, span_trees
from phoenix2pytest.errors import InputError
from phoenix2pytest.read.failures import Reading, Unreadable
from phoenix2pytest.read.files.exports import Export, is_export
from phoenix2pytest.read.files.records import records_in
from phoenix2pytest.read.files.rows import Row, names_a_failure
from phoenix2pytest.read.labels import Labels
from phoenix2pytest.read.selection import (
    Outcome,
    Selection,
    Wanted,
    nothing_matched,
    problems_in,
    reading_of,
)


def read_files(
    paths: Iterable[str | PathLike[str]],
    *,
    labels: Sequence[str] = (),
    span_ids: Sequence[str] = (),
    since: datetime | None = None,
    limit: int | None = None,
) -> Reading:
    """Rows in the files' order, then exported spans, oldest first. "-" is standard input."""
    span_ids = [span_id.strip() for span_id in span_ids]
    reader = _FileReader(Wanted(Labels(labels), span_ids, moment(since) if since else None, limit))
    for path in dict.fromkeys(map(Path, paths)):
        reader.add_file(path)
    return reader.finish()


def _is_header(cells: list[str]) -> bool:
    return names_a_failure(cells) or is_export(dict.fromkeys(cell.strip() for cell in cells))


class _FileReader:
    def __init__(self, wanted: Wanted) -> None:
        self._wanted = wanted
        self._export = Export()
        self._outcomes: list[Outcome] = []
        self._notices: list[str] = []
        self._row_labels: Counter[str] = Counter()
        self._row_span_ids: set[str] = set()

    def add_file(self, path: Path) -> None:
        name = "standard input" if str(path) == "-" else str(path)
        ignored: dict[str, None] = {}
        records = list(records_in(path, name, _is_header))
        if not records:
            self._notices.append(f"{name} has no rows.")
        elif not any(r.problem or _is_recognised(r.value) for r in records):
            raise InputError(
                f"{name} holds neither rows with user_prompt and llm_output nor spans exported "
                f"from Phoenix. Its first record is {str(records[0].value)[:80]}"
            )
        for record in records:
            place, row = f"{name}, line {record.line}", None
            try:
                if record.problem or not isinstance(record.value, dict):
                    raise Unusable(record.problem or "expected an object")
                if _is_exported(record.value):
                    self._add_export(record.value)
                else:
                    row = Row(record.value)
                    ignored.update(dict.fromkeys(row.ignored))
                    self._add_row(row)
            except (Unusable, ValidationError) as error:
                reason = problems_in(error) if isinstance(error, ValidationError) else error
                row_id = (row and row.id) or f"{path.name}:{record.line}"
                mode = self._wanted.labels.meaning(row.label).mode if row else None
                self._outcomes.append(Unreadable(row_id, f"{place}: {reason}", mode))
        if ignored:
            self._notices.append(f"Ignored columns in {name}: {', '.join(ignored)}.")

    def _add_export(self, row: dict[str, Any]) -> None:
        try:
            self._export.add(row)
        except ValidationError:
            raise Unusable("a time is not in ISO 8601 form; export the file again") from None
        except (AttributeError, KeyError, TypeError, ValueError, StopIteration):
            raise Unusable("not a span or an annotation as Phoenix exports them") from None

    def _add_row(self, row: Row) -> None:
        labels, span_ids = self._wanted.labels, self._wanted.span_ids
        self._row_labels[row.label.label or "(no label)"] += 1
        self._row_span_ids.add(row.span_id)
        if span_ids and row.span_id not in span_ids:
            return
        if labels and not labels.selects(row.label):
            return
        if labels.meaning(row.label).outcome == "good":
            raise Unusable(f"it is labelled {row.label.label!r}, which is no failure")
        self._outcomes.append(row.failure(labels, number=self._row_labels.total()))

    def finish(self) -> Reading:
        wanted, annotations = self._wanted, self._export.annotations
        trees = span_trees(self._export.spans)
        selection = Selection(trees, annotations, wanted)
        outcomes = [*self._outcomes, *selection.outcomes(trees)]
        notices = [*self._notices, *selection.notices]

        present = {span.id for span in self._export.spans} | self._row_span_ids
        orphans = [
            span_id
            for span_id in sorted(annotations.targets("span"))
            if any(map(wanted.labels.selects, annotations.on("span", span_id)))
        ]
        outcomes += [
            Unreadable(span_id, "the span is in none of the files; add the export of the spans")
            for span_id in wanted.span_ids or orphans
            if span_id not in present
        ]
        if wanted.since and self._row_labels:
            notices.append("Rows have no times, so --since does not apply to them.")
        if not outcomes and (trees or self._row_labels):
            counts = self._row_labels + selection.labels_in_use()
            notices.append(nothing_matched("the input", counts, wanted))
        return reading_of(outcomes, wanted.limit, notices)


def _is_exported(value: dict[str, Any]) -> bool:
    return is_export(value) and not names_a_failure(value)


def _is_recognised(value: Any) -> bool:
    return isinstance(value, dict) and (is_export(value) or Row(value).has_fields)
