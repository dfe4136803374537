"""Split a file into records, each with the line that it starts on."""

import io
import json
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from phoenix2pytest.conversation.values import as_list, without_halves
from phoenix2pytest.errors import InputError
from phoenix2pytest.read.files import tables
from phoenix2pytest.read.files.tables import IsHeader, Record

LARGEST_FILE_MB = 200
DEEPEST_NESTING = 100
_LIST_KEYS = (
    *("traces", "spans", "annotations", "data"),  # the demo dataset's and Phoenix's
    *("rows", "failures", "items", "examples", "runs", "test_cases", "testCases"),
)
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_JSON_LINES = (".jsonl", ".ndjson")
_OPENS_JSON = re.compile(r"\s*(\{|\[\s*[\[{\]])")
_OBJECT_OR_LINE = re.compile(r"^\{\n(?:[ \t].*\n)*+\}|^.*\S", re.MULTILINE)
_BETWEEN_ITEMS = re.compile(r"[\s,]*")


def records_in(path: Path, name: str, is_header: IsHeader) -> Iterator[Record]:
    data, suffix = _bytes(path, name), path.suffix.lower()
    if suffix in _WORKBOOKS:
        return tables.workbook_records(data, name, is_header)
    if suffix == ".parquet":
        return tables.parquet_records(data, name)
    text = _text(data, name)
    if not text.strip():
        raise InputError(f"{name} is empty.")
    if suffix not in (".json", *_JSON_LINES) and not _OPENS_JSON.match(text):
        return tables.csv_records(text, name, is_header)
    try:
        return iter(list(_json_records(without_halves(text), name, suffix in _JSON_LINES)))
    except RecursionError:
        raise InputError(f"{name} is nested more than {DEEPEST_NESTING} levels deep.") from None


def _bytes(path: Path, name: str) -> bytes:
    most = LARGEST_FILE_MB * 1024 * 1024
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None
    if len(data) > most:
        raise InputError(f"{name} is larger than {LARGEST_FILE_MB} MB. Split it, or use --project.")
    return data


def _text(data: bytes, name: str) -> str:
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
    elif not isinstance(document, dict):
        yield Record(1, document)
    elif rows := _dataframe_rows(document):
        yield from (Record(1, row) for row in rows)
    elif lists := [key for key in _LIST_KEYS if isinstance(document.get(key), list)]:
        for key in lists:
            opening_bracket = re.search(rf'"{key}"\s*:\s*\[', text)
            yield from _items(text, opening_bracket.end() if opening_bracket else 0, document[key])
        if cursor := document.get("next_cursor"):
            yield Record(1, next_page=str(cursor))
    else:
        yield Record(1, document)


def _parse(text: str) -> Any:
    value = json.loads(text, strict=False, parse_constant=lambda _: None)  # NaN is pandas' null
    level = [value]
    for _ in range(DEEPEST_NESTING + 1):
        inside = (list(item.values()) if isinstance(item, dict) else item for item in level)
        level = [child for each in inside if isinstance(each, list) for child in each]
        if not level:
            return value
    raise RecursionError


def _line(number: int, text: str) -> Record:
    try:
        return Record(number, _parse(text.rstrip().removesuffix(",")))
    except json.JSONDecodeError as error:
        return Record(number, problem=f"not valid JSON ({error.msg}, column {error.colno})")
    except (ValueError, RecursionError):
        problem = f"nested more than {DEEPEST_NESTING} levels deep, or too long a number"
        return Record(number, problem=problem)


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
