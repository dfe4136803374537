"""The rows of a CSV file, a workbook or a Parquet file."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from phoenix2pytest.errors import InputError

IsHeader = Callable[[list[str]], bool]

_HEADER_WITHIN_LINES = 50
_DELIMITERS = ",;\t|"
_FIRST_GROUP = re.compile(r"(?P<currency>[$€£¥₹] ?)?(?<![\d.])\d{1,3}\Z")
_NEXT_GROUP = re.compile(r"\d{3}(?!\d)")


@dataclass(frozen=True)
class Record:
    line: int
    value: Any = None
    problem: str = ""
    """Why the record could not be parsed."""
    next_page: str = ""
    """Set instead of a value at the end of a page of an API that has more."""


def csv_records(text: str, name: str, is_header: IsHeader) -> Iterator[Record]:
    lines = io.StringIO(text).readlines()
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    for index in range(min(len(lines), _HEADER_WITHIN_LINES)):
        for delimiter in _DELIMITERS:
            rest = lines[index : index + _HEADER_WITHIN_LINES]  # a heading may have line breaks
            reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True)
            if is_header(header := next(reader, [])):
                return _table(lines, index + reader.line_num, header, delimiter)
    raise InputError(
        f"{name} is not JSON, and has no CSV header {_wanted(text.strip().splitlines()[0])}"
    )


def workbook_records(data: bytes, name: str, is_header: IsHeader) -> Iterator[Record]:
    """The rows of every sheet that has a header."""
    from python_calamine import CalamineError, load_workbook

    try:
        book = load_workbook(io.BytesIO(data))
        sheets = [book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names]
        grids = [sheet.to_python(skip_empty_area=False) for sheet in sheets]
    except CalamineError as error:
        raise InputError(f"Cannot read {name} as a workbook: {error}.") from None
    records, tables = [], [[list(map(_cell_text, row)) for row in grid] for grid in grids]
    headed = False
    for rows in tables:
        header: list[str] = []
        for line, cells in enumerate(rows, 1):
            if header and _has_data(cells, header):
                records.append(_row(line, header, cells))
            elif line <= _HEADER_WITHIN_LINES and is_header(cells):
                header, headed = cells, True
    if not headed:
        opening = next((", ".join(row) for rows in tables for row in rows if any(row)), "")
        raise InputError(f"No sheet of {name} has a header {_wanted(opening)}")
    return iter(records)


def parquet_records(data: bytes, name: str) -> Iterator[Record]:
    from arro3.io import read_parquet

    if not data.endswith(b"PAR1"):  # the library would panic
        raise InputError(f"Cannot read {name} as Parquet: it is cut short, or of another format.")
    try:
        batches = [batch.to_struct_array().to_pylist() for batch in read_parquet(io.BytesIO(data))]
    except Exception as error:  # noqa: BLE001 - the library raises nothing narrower
        raise InputError(f"Cannot read {name} as Parquet: {error}.") from None
    # Through JSON, so that times and NaN arrive as they do from the other formats.
    text = json.dumps([row for batch in batches for row in batch], default=str)
    rows = json.loads(text, parse_constant=lambda _: None)
    return (Record(number, row) for number, row in enumerate(rows, 1))


def _wanted(opening: str) -> str:
    return (
        "that names a question and a reply. Name them with --column user_prompt=HEADING and "
        f"--column llm_output=HEADING. It starts with {opening[:200]!r}."
    )


def _cell_text(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _has_data(cells: list[str], header: list[str]) -> bool:
    return any(cell.strip() for cell in cells) and cells != header


def _table(lines: list[str], start: int, header: list[str], delimiter: str) -> Iterator[Record]:
    while start < len(lines):
        rest = (lines[index] for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            cells = None
        written = lines[start : start + reader.line_num]
        if cells is None or _swallows_rows(written, len(header), delimiter):
            problem = 'a quote is not closed, or not doubled ("") inside a cell'
            yield Record(start + 1, problem=problem)
            start += 1  # so that the stray quote does not swallow the rows below
            continue
        if problem := _spill(cells, header, "".join(written), delimiter):
            yield Record(start + 1, problem=f"{problem}; quote cells that hold {delimiter!r}")
        elif _has_data(cells, header):
            yield _row(start + 1, header, cells)
        start += reader.line_num


def _swallows_rows(written: list[str], width: int, delimiter: str) -> bool:
    """Whether a record's first and last lines are each a whole row, which two stray quotes join."""
    if len(written) < 2 or width < 3 or '""' in "".join(written):
        return False
    between_cells = re.compile(rf"{re.escape(delimiter)}(?! )")  # in prose, a space follows
    first, last = (len(between_cells.findall(line)) + 1 for line in (written[0], written[-1]))
    return first >= width == last


def _spill(cells: list[str], header: list[str], written: str, delimiter: str) -> str:
    """The sign, if there is one, that a delimiter without quotes has split a cell."""
    headed = max(at for at, heading in enumerate(header, 1) if heading.strip())
    filled = max((at for at, cell in enumerate(cells, 1) if cell.strip()), default=0)
    if filled > headed:
        return f"{filled} cells under {headed} headings"
    for left, right in pairwise(cells) if delimiter == "," else ():
        if _is_one_figure(left, right, len(cells) > len(header)) and f"{left},{right}" in written:
            return f"{left[-20:]},{right[:20]} looks like one figure"
        if left and right and len(cells) > len(header) and f"{left}, {right}" in written:
            return f"{len(cells)} cells under {len(header)} headings"
    return ""


def _is_one_figure(left: str, right: str, row_is_too_long: bool) -> bool:
    opening = _FIRST_GROUP.search(left[-8:])
    return bool(opening and _NEXT_GROUP.match(right) and (opening["currency"] or row_is_too_long))


def _row(line: int, header: list[str], cells: list[str]) -> Record:
    row = dict.fromkeys((heading.strip() for heading in header), "")
    for heading, cell in zip(map(str.strip, header), cells, strict=False):
        if not cell.strip():
            continue
        if heading and row[heading] not in ("", cell):
            return Record(line, problem=f"two columns are called {heading!r}, and they differ")
        row[heading] = row[heading] or cell
    return Record(line, row)
