"""Split a JSON, JSON Lines or CSV file into records, each with the line that it starts on."""

import csv
import io
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from phoenix2pytest.conversation.values import as_list
from phoenix2pytest.errors import InputError

LARGEST_FILE_MB = 200
DEEPEST_NESTING = 100
_HEADER_WITHIN_LINES = 50
_LIST_KEYS = ("traces", "spans", "annotations", "data", "rows", "failures", "items")
_JSON_LINES = (".jsonl", ".ndjson")
_OPENS_JSON = re.compile(r"\s*(\{|\[\s*[\[{\]])")
_OBJECT_OR_LINE = re.compile(r"^\{\n(?:[ \t].*\n)*+\}|^.*\S", re.MULTILINE)
_BETWEEN_ITEMS = re.compile(r"[\s,]*")


@dataclass(frozen=True)
class Record:
    line: int
    value: Any = None
    problem: str = ""
    """Why the record could not be parsed."""


def records_in(path: Path, name: str, is_header: Callable[[list[str]], bool]) -> Iterator[Record]:
    text = _text(path, name)
    if not text.strip():
        raise InputError(f"{name} is empty.")
    suffix = path.suffix.lower()
    if suffix not in (".json", *_JSON_LINES) and not _OPENS_JSON.match(text):
        return _csv_records(text, name, is_header)
    try:
        return iter(list(_json_records(text, name, suffix in _JSON_LINES)))
    except RecursionError:
        raise InputError(f"{name} is nested more than {DEEPEST_NESTING} levels deep.") from None


def _text(path: Path, name: str) -> str:
    most = LARGEST_FILE_MB * 1024 * 1024
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(most + 1)
        else:
            with path.open("rb") as file:
                data = file.read(most + 1)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None
    if len(data) > most:
        raise InputError(f"{name} is larger than {LARGEST_FILE_MB} MB. Split it, or use --project.")
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding=json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name} is not UTF-8 text (line {line}). Save it as JSON, JSON Lines or CSV in UTF-8; "
            'Excel calls that "CSV UTF-8".'
        ) from None


def _json_records(text: str, name: str, in_lines: bool) -> Iterator[Record]:
    try:
        document = _parse(text)
    except ValueError as error:
        if not in_lines and (text.lstrip().startswith("[") or "\n{" not in text):
            raise InputError(
                f"{name} is not valid JSON: {error}. Look there for a trailing comma, a comment, "
                "a code fence or a missing end."
            ) from None
        line, counted = 1, 0
        for match in _OBJECT_OR_LINE.finditer(text):
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            yield _line(line, match[0])
        return
    if isinstance(document, list):
        yield from _items(text, text.index("[") + 1, document)
        return
    if not isinstance(document, dict):
        yield Record(1, document)
    elif rows := _dataframe_rows(document):
        yield from (Record(1, row) for row in rows)
    elif lists := [key for key in _LIST_KEYS if isinstance(document.get(key), list)]:
        for key in lists:
            opening_bracket = re.search(rf'"{key}"\s*:\s*\[', text)
            yield from _items(text, opening_bracket.end() if opening_bracket else 0, document[key])
    else:
        yield Record(1, document)


def _parse(text: str) -> Any:
    value = json.loads(text, strict=False, parse_constant=lambda _: None)  # NaN is pandas' null
    level = [value]
    for _ in range(DEEPEST_NESTING + 1):
        containers = (item for item in level if isinstance(item, dict | list))
        level = [
            c for item in containers for c in (item.values() if isinstance(item, dict) else item)
        ]
        if not level:
            return value
    raise RecursionError


def _line(number: int, text: str) -> Record:
    try:
        return Record(number, _parse(text.rstrip().removesuffix(",")))
    except json.JSONDecodeError as error:
        return Record(number, problem=f"not valid JSON ({error.msg}, column {error.colno})")
    except (ValueError, RecursionError):
        return Record(
            number, problem=f"nested more than {DEEPEST_NESTING} levels deep, or too long a number"
        )


def _items(text: str, position: int, items: list[Any]) -> Iterator[Record]:
    """Pair a list's items with their lines, by stepping through its text from `position`."""
    decoder = json.JSONDecoder(strict=False)
    line, counted = 1, 0
    for item in items:
        gap = _BETWEEN_ITEMS.match(text, position)
        start = gap.end() if gap else position
        line, counted = line + text.count("\n", counted, start), start
        yield Record(line, item)
        with suppress(ValueError):  # the key that was found belongs to another object
            position = decoder.raw_decode(text, start)[1]


def _dataframe_rows(document: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a table that pandas saved by columns (its default), by index, or split."""
    match document:
        case {"columns": list(names), "data": list(rows)}:
            return [dict(zip(map(str, names), as_list(row), strict=False)) for row in rows]
    columns = list(document.values())
    if not all(isinstance(column, dict) for column in columns) or "trace" in document:
        return []
    if any("context.span_id" in row for row in columns):
        return columns
    return [
        {"": index} | {name: column.get(index) for name, column in document.items()}
        for index in (columns[0] if columns else ())
    ]


def _csv_records(text: str, name: str, is_header: Callable[[list[str]], bool]) -> Iterator[Record]:
    lines = io.StringIO(text).readlines()
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    for index, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        for delimiter in ",;\t|":
            header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if is_header(header):
                return _table(lines, index + 1, header, delimiter)
    raise InputError(
        f"{name} is not JSON, and has no CSV header with the columns user_prompt and llm_output "
        f"or those of a Phoenix export. It starts with {text.strip()[:60]!r}."
    )


def _table(lines: list[str], start: int, header: list[str], delimiter: str) -> Iterator[Record]:
    while start < len(lines):
        rest = (lines[index] for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            yield Record(
                start + 1, problem='a quote is not closed, or not doubled ("") inside a cell'
            )
            start += 1  # so that the stray quote does not swallow the rows below
            continue
        if any(cell.strip() for cell in cells) and cells != header:
            yield _row(start + 1, header, cells, delimiter)
        start += reader.line_num


def _row(line: int, header: list[str], cells: list[str], delimiter: str) -> Record:
    if any(cell.strip() for cell in cells[len(header) :]):
        problem = (
            f"{len(cells)} cells under {len(header)} headings; quote cells that hold {delimiter!r}"
        )
        return Record(line, problem=problem)
    row: dict[str, str] = {}
    for heading, cell in zip(header, cells, strict=False):
        if cell.strip() and row.setdefault(heading.strip(), cell) != cell and heading.strip():
            return Record(line, problem=f"two columns are called {heading!r}, and they differ")
    return Record(line, row)
