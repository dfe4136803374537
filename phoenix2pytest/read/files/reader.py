"""Read labelled failures from files: rows that describe them, or spans exported from Phoenix."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from phoenix2pytest.conversation.spans import Unusable, moment, span_trees
from phoenix2pytest.conversation.values import as_text
from phoenix2pytest.errors import InputError
from phoenix2pytest.read.annotations import Annotation
from phoenix2pytest.read.census import Census
from phoenix2pytest.read.failures import Failure, Reading, Unreadable, problems_in
from phoenix2pytest.read.files.columns import Columns
from phoenix2pytest.read.files.exports import Export, is_export
from phoenix2pytest.read.files.records import records_in
from phoenix2pytest.read.files.rows import Row
from phoenix2pytest.read.files.sheet import PASSED, UNDECIDED, Sheet
from phoenix2pytest.read.files.tables import Record
from phoenix2pytest.read.labels import Labels
from phoenix2pytest.read.references import ids_in
from phoenix2pytest.read.right_replies import add_approved
from phoenix2pytest.read.selection import Outcome, Selection, Wanted, reading_of
from phoenix2pytest.schema import Trace

_HOW_TO_SAY = (
    "Add a Pass/Fail column, name yours with --column verdict=HEADING, or take every row with "
    "--label '*'."
)


def read_files(
    paths: Iterable[str | PathLike[str]],
    *,
    labels: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    span_ids: Sequence[str] = (),
    since: datetime | None = None,
    limit: int | None = None,
) -> Reading:
    """Rows in the files' order, then exported spans, oldest first. "-" is standard input."""
    ids = [
        found.get("span") or found.get("trace") or reference.strip()
        for reference, found in zip(span_ids, map(ids_in, span_ids), strict=True)
    ]
    wanted = Wanted(Labels(labels), ids, moment(since) if since else None, limit)
    reader = _FileReader(wanted, Columns(columns))
    for path in dict.fromkeys(map(Path, paths)):
        reader.add_file(path)
    return reader.finish()


class _FileReader:
    def __init__(self, wanted: Wanted, columns: Columns) -> None:
        self._wanted = wanted
        self._columns = columns
        self._export = Export()
        self._census = Census()
        self._outcomes: list[Outcome] = []
        self._passed: list[Trace] = []
        self._notices: list[str] = []
        self._notes_used: list[Annotation] = []
        self._ids: set[str] = set()
        self._next_pages: dict[str, str] = {}

    def add_file(self, path: Path) -> None:
        name = "standard input" if str(path) == "-" else str(path)
        records = list(records_in(path, name, self._is_header))
        self._next_pages |= {record.next_page: name for record in records if record.next_page}
        entries = [
            (record, Row(record.value, self._columns) if isinstance(record.value, dict) else None)
            for record in records
            if not record.next_page
        ]
        rows = [row for _, row in entries if row]
        self._check_columns(name, entries)
        sheet = Sheet([row for row in rows if not _is_raw_export(row)], self._wanted.labels)
        undecided = 0
        for record, row in entries:
            try:
                if row is None:
                    raise Unusable(record.problem or "expected an object")
                if _is_exported(row):
                    self._add_export(row, sheet)
                else:
                    undecided += not self._add_row(row, sheet)
            except (Unusable, ValidationError) as error:
                reason = problems_in(error) if isinstance(error, ValidationError) else error
                row_id = (row and row.id) or f"{path.name}:{record.line}"
                given = sheet.labels_of(row) if row else ()
                mode = next(
                    filter(None, (self._wanted.labels.meaning(a).mode for a in given)), None
                )
                self._outcomes.append(
                    Unreadable(row_id, f"{name}, line {record.line}: {reason}", mode)
                )
        if undecided and undecided == len(rows):
            headings = ", ".join(rows[0].record)
            raise InputError(
                f"Nothing in {name} says which rows failed. {_HOW_TO_SAY} Its columns: {headings}."
            )
        if undecided:
            self._notices.append(
                f"Rows of {name} with no verdict, label or note: {undecided}. {_HOW_TO_SAY}"
            )
        if sheet.ignored and not all(map(_is_exported, rows)):
            self._notices.append(f"Ignored columns in {name}: {', '.join(sheet.ignored)}.")

    def _is_header(self, cells: list[str]) -> bool:
        headings = dict.fromkeys(cell.strip() for cell in cells)
        return (len(cells) > 1 and self._columns.layout(headings).has_replies) or is_export(
            headings
        )

    def _check_columns(self, name: str, entries: list[tuple[Record, Row | None]]) -> None:
        rows = [row for _, row in entries if row and not _is_exported(row)]
        found = {field for row in rows for field in row.layout.headings}
        if not entries:
            self._notices.append(f"{name} has no rows.")
        elif not found & {"user_prompt", "llm_output", "conversation", "failure_mode"} and not any(
            record.problem or (row and _is_exported(row)) for record, row in entries
        ):
            raise InputError(
                f"{name} holds neither rows with a question and a reply nor spans exported from "
                "Phoenix. Name the columns with --column user_prompt=HEADING and --column "
                f"llm_output=HEADING. Its first record is {str(entries[0][0].value)[:80]}"
            )
        elif rows and (absent := [h for f, h in self._columns.chosen.items() if f not in found]):
            raise InputError(
                f"{name} has no column {absent[0]!r}. Its columns: {', '.join(rows[0].record)}."
            )

    def _add_export(self, row: Row, sheet: Sheet) -> None:
        try:
            self._export.add(row.record)
        except ValidationError:
            raise Unusable("a time is not in ISO 8601 form; export the file again") from None
        except (AttributeError, KeyError, TypeError, ValueError, StopIteration):
            raise Unusable("not a span or an annotation as Phoenix exports them") from None
        self._ids.add(as_text(row.record.get("id")))
        if not _is_raw_export(row):
            for annotation in sheet.labels_of(row) or filter(None, [row.remark]):
                self._export.annotations.put("span", self._export.spans[-1].id, annotation)
            for reference in row.references:
                correction = Annotation("correction", explanation=reference)
                self._export.annotations.put("span", self._export.spans[-1].id, correction)

    def _add_row(self, row: Row, sheet: Sheet) -> bool:
        """False if nothing says whether the row failed."""
        wanted, given = self._wanted, sheet.labels_of(row)
        self._census.rows += 1
        self._ids |= row.phoenix_ids
        for annotation in given or filter(None, [row.remark]):
            self._census.count(annotation)
        verdict = sheet.verdict(row)
        if not given and row.remark and verdict != UNDECIDED:
            self._notes_used.append(row.remark)
        if verdict == PASSED:
            with suppress(Unusable, ValidationError):  # it would only have been an example
                self._passed.append(row.trace(verdict))
        elif verdict.outcome == "bad" and (not wanted.ids or row.phoenix_ids & set(wanted.ids)):
            # Not a hash: ids are committed, and redacted values could be guessed from one.
            row_id = row.id or f"row-{self._census.rows}"
            self._outcomes.append(Failure(row_id, row.trace(verdict), details=row.extraction()))
        return verdict != UNDECIDED or bool(given or wanted.labels)

    def finish(self) -> Reading:
        wanted, annotations = self._wanted, self._export.annotations
        trees = span_trees(self._export.spans)
        selection = Selection(trees, annotations, wanted)
        selection.count_in(self._census)
        outcomes = [*self._outcomes, *selection.outcomes(trees)]
        notices = [*self._notices, *selection.notices]
        failures = [outcome.trace for outcome in outcomes if isinstance(outcome, Failure)]
        approved = selection.conversations(selection.approved_for(failures), trees)
        add_approved(failures, [*self._passed, *approved])

        present = self._ids.union(*((span.id, span.trace_id) for span in self._export.spans))
        orphans = [
            span_id
            for span_id in sorted(annotations.targets("span"))
            if any(map(wanted.labels.selects, annotations.on("span", span_id)))
        ]
        outcomes += [
            Unreadable(span_id, "the span is in none of the files; add the export of the spans")
            for span_id in wanted.ids or orphans
            if span_id not in present
        ]
        if wanted.since and self._census.rows:
            notices.append("Rows have no times, so --since does not apply to them.")
        if not outcomes and (trees or self._census.rows):
            notices.append(self._census.nothing_matched("the input", wanted.period))
        reading = reading_of(outcomes, wanted.limit, notices)
        # Phoenix's cursor is the id of the next page's first item.
        reading.unreadable += [
            Unreadable(
                name, "it is one page of several (next_cursor); add the next, or use --project"
            )
            for cursor, name in self._next_pages.items()
            if cursor not in present
        ]
        reading.seen = self._census.seen(
            wanted.labels, [*self._notes_used, *selection.remarks_used()]
        )
        return reading


def _is_exported(row: Row) -> bool:
    return is_export(row.record) and not row.layout.has_replies


def _is_raw_export(row: Row) -> bool:
    """Unlike a dataframe of spans, to which people add columns of their own."""
    is_dataframe = any(heading.startswith("attributes.") for heading in row.record)
    return _is_exported(row) and (not is_dataframe or "annotation_name" in row.record)
