"""Read labelled failures from files: rows that describe them, or spans exported from Phoenix."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from phoenix2pytest.conversation.spans import Span, Unusable
from phoenix2pytest.conversation.values import as_text
from phoenix2pytest.errors import InputError
from phoenix2pytest.fields import problem_in
from phoenix2pytest.read.annotations import Annotation
from phoenix2pytest.read.census import Census
from phoenix2pytest.read.conversations import Conversations
from phoenix2pytest.read.failures import Failure, Outcome, Reading, Unreadable
from phoenix2pytest.read.files.columns import Columns
from phoenix2pytest.read.files.exports import exported_in
from phoenix2pytest.read.files.records import records_in
from phoenix2pytest.read.files.rows import Row
from phoenix2pytest.read.files.sheet import PASSED, UNDECIDED, Sheet
from phoenix2pytest.read.right_replies import add_approved
from phoenix2pytest.read.selection import Selection
from phoenix2pytest.read.wanted import Wanted, ids_in
from phoenix2pytest.schema import Trace

_HOW_TO_SAY = (
    "Add a Pass/Fail column, name yours with --column verdict=HEADING, or take every row with "
    "--label '*'."
)
_MORE_PAGES = "it is one page of several (next_cursor); add the next, or use --project"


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
    ids = [ids_in(one).get("span") or ids_in(one).get("trace") or one.strip() for one in span_ids]
    reader = _FileReader(Wanted(labels, ids, since, limit), Columns(columns))
    for path in dict.fromkeys(map(Path, paths)):
        reader.add_file(path)
    return reader.finish()


class _FileReader:
    """Collects from all the files, since spans and their labels may come apart."""

    def __init__(self, wanted: Wanted, columns: Columns) -> None:
        self._wanted, self._columns = wanted, columns
        self._spans: list[Span] = []
        self._annotations: list[Annotation] = []
        self._census = Census()
        self._outcomes: list[Outcome] = []
        self._passed: list[Trace] = []
        self._notices: list[str] = []
        self._notes_heard: list[Annotation] = []
        self._ids: set[str] = set()
        self._next_pages: dict[str, str] = {}

    def add_file(self, path: Path) -> None:
        name = "standard input" if str(path) == "-" else str(path)
        records = list(records_in(path, name, self._columns.is_header))
        self._next_pages |= {record.next_page: name for record in records if record.next_page}
        rows = [Row(record, self._columns) for record in records if not record.next_page]
        if not rows:
            self._notices.append(f"{name} has no rows.")
            return
        self._check_columns(name, rows)
        sheet, undecided = Sheet(rows, self._wanted), 0
        for row in rows:
            try:
                if row.problem:
                    raise Unusable(row.problem)
                if row.is_exported:
                    self._add_export(row, sheet)
                else:
                    undecided += not self._add_row(row, sheet)
            except (Unusable, ValidationError) as error:
                line = row.source.line
                reason = f"{name}, line {line}: {problem_in(error)}"
                modes = (self._wanted.meaning(label).mode for label in sheet.labels_of(row))
                mode = next(filter(None, modes), None)
                self._outcomes.append(Unreadable(row.id or f"{path.name}:{line}", reason, mode))
        rows = [row for row in rows if not row.problem]
        if undecided and undecided == len(rows):
            headings = ", ".join(rows[0].record)
            raise InputError(
                f"Nothing in {name} says which rows failed. {_HOW_TO_SAY} Its columns: {headings}."
            )
        if undecided:
            self._notices.append(
                f"Rows of {name} with no verdict, label or note: {undecided}. {_HOW_TO_SAY}"
            )
        if sheet.ignored and not all(row.is_exported for row in rows):
            self._notices.append(f"Ignored columns in {name}: {', '.join(sheet.ignored)}.")

    def _check_columns(self, name: str, rows: list[Row]) -> None:
        written = [row for row in rows if not (row.problem or row.is_exported)]
        found = {field for row in written for field in row.layout.headings}
        is_known = found & {"user_prompt", "llm_output", "conversation", "failure_mode"}
        if not is_known and not any(row.source.problem or row.is_exported for row in rows):
            raise InputError(
                f"{name} holds neither rows with a question and a reply nor spans exported from "
                "Phoenix. Name the columns with --column user_prompt=HEADING and --column "
                f"llm_output=HEADING. Its first record is {str(rows[0].source.value)[:80]}"
            )
        if written and (absent := [h for f, h in self._columns.chosen.items() if f not in found]):
            raise InputError(
                f"{name} has no column {absent[0]!r}. Its columns: {', '.join(written[0].record)}."
            )

    def _add_export(self, row: Row, sheet: Sheet) -> None:
        spans, annotations = exported_in(row.record)
        if row.is_written:
            corrections = (Annotation("correction", explanation=text) for text in row.references)
            added = [*(sheet.labels_of(row) or row.remarks), *corrections]
            annotations += [replace(one, target=spans[0].id) for one in added]
        self._spans += spans
        self._annotations += annotations
        self._ids.add(as_text(row.record.get("id")))

    def _add_row(self, row: Row, sheet: Sheet) -> bool:
        """False if nothing says whether the row failed."""
        wanted, given = self._wanted, sheet.labels_of(row)
        self._census.rows += 1
        self._census.count(*(given or row.remarks))
        self._ids |= row.phoenix_ids
        for note in [] if given else row.remarks:
            if not wanted.labels or wanted.selects(note) or wanted.meaning(note).outcome == "good":
                self._notes_heard.append(note)
        verdict = sheet.verdict(row, given)
        if verdict == PASSED:
            with suppress(Unusable, ValidationError):  # it would only have been an example
                self._passed.append(row.trace(verdict))
        elif verdict.outcome == "bad" and (not wanted.ids or row.phoenix_ids & set(wanted.ids)):
            # Not a hash: ids are committed, and redacted values could be guessed from one.
            row_id = row.id or f"row-{self._census.rows}"
            self._outcomes.append(Failure(row_id, row.trace(verdict), details=row.extraction()))
        return verdict != UNDECIDED or bool(given or wanted.labels)

    def finish(self) -> Reading:
        wanted, census = self._wanted, self._census
        selection = Selection(Conversations(self._spans), self._annotations, wanted)
        census.spans = len(selection.conversations.spans)
        census.count(*selection.annotations)
        outcomes = [*self._outcomes, *selection.outcomes()]
        notices = [*self._notices, *selection.notices]
        failures = [outcome.trace for outcome in outcomes if isinstance(outcome, Failure)]
        add_approved(failures, [*self._passed, *selection.approved(failures)])

        present = self._ids.union(*((span.id, span.trace_id) for span in self._spans))
        labelled = {a.target for a in self._annotations if a.level == "span" and wanted.selects(a)}
        outcomes += [
            Unreadable(span_id, "the span is in none of the files; add the export of the spans")
            for span_id in wanted.ids or sorted(labelled)
            if span_id not in present
        ]
        if wanted.since and census.rows:
            notices.append("Rows have no times, so --since does not apply to them.")
        if not outcomes and (census.spans or census.rows):
            notices.append(census.nothing_matched("the input", wanted.since))
        seen = census.seen(wanted, [*self._notes_heard, *selection.remarks_heard()])
        reading = Reading.of(outcomes, wanted.limit, notices, seen)
        # Phoenix's cursor is the id of the next page's first item.
        unfinished = (name for cursor, name in self._next_pages.items() if cursor not in present)
        reading.unreadable += [Unreadable(name, _MORE_PAGES) for name in unfinished]
        return reading
