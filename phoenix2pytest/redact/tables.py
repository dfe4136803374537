"""Finds values in CSV and Markdown tables, by the heading of their column or row."""

import re
from collections.abc import Iterator

from phoenix2pytest.redact.hits import Hit, Kind
from phoenix2pytest.redact.keys import TOP, Place, TellingKeys
from phoenix2pytest.redact.labels import labels_in
from phoenix2pytest.redact.words import lowered

# In a JSON string, the view shows each line break as a tab.
_LINES = {mark: re.compile(r"[^\n\r]+" if mark == "\t" else r"[^\n\r\t]+") for mark in ",;|\t"}
_CELLS = {
    mark: re.compile(
        rf'(?:^|(?<=[{mark}])) *+(?:\\?"([^"\\]*+)\\?" *+(?=[{mark}]|$)|([^{mark}]*+))'
    )
    for mark in _LINES
}
_HEADING = re.compile(r"""[* ]*+([\w .#/-]{0,40}+)[*:]*+""")
_RULE = re.compile(r"[\s|:-]+")
_RULE_AHEAD = re.compile(r"\s{1,9}\|? ?:?-")
_OF_PEOPLE = re.compile(
    r"e-?mail|phone|ssn|dob|birth|member|customer|patient|policy|account|address|salary",
    re.IGNORECASE,
)

Cell = tuple[int, int]


def find_in_tables(text: str, keys: TellingKeys) -> Iterator[Hit]:
    for mark in _LINES if "\n" in text or "\t" in text else ():
        if text.count(mark) < 2:
            continue
        columns: list[Place] = []
        for line in _LINES[mark].finditer(text):
            if _RULE.fullmatch(line[0]):
                continue
            cells = _cells(line, mark) if mark in line[0] else []
            if len(cells) == len(columns):
                for cell, place in zip(cells, columns, strict=True):
                    yield from keys.in_value(text, *cell, place)
                continue
            is_a_row = mark == "|" and not _RULE_AHEAD.match(text, line.end())
            if is_a_row and len(cells) == 4 and line[0].lstrip().startswith("|"):
                # As in `| Date of birth | 17 April 1986 |`.
                yield from keys.in_value(text, *cells[2], keys.below(TOP, text[slice(*cells[1])]))
                columns = []
            else:
                columns = _columns(text, cells, keys)


def _cells(line: re.Match[str], mark: str) -> list[Cell]:
    cells: list[Cell] = []
    for cell in _CELLS[mark].finditer(line[0]):
        group = cell.lastindex or 0
        # A table in a JSON string runs into the start and the end of that string.
        value = cell[group] if cells else cell[group].rpartition('"')[2]
        start = line.start() + cell.end(group) - len(value)
        cells.append((start, start + len(value.partition('"')[0].rstrip(" \\"))))
    return cells


def _columns(text: str, cells: list[Cell], keys: TellingKeys) -> list[Place]:
    """The place of each column, if the row is one of headings and any of them is telling."""
    headings = [_HEADING.fullmatch(text, *cell) for cell in cells]
    names = [heading[1] for heading in headings if heading and heading[1].count(" ") < 4]
    if len(names) < len(cells):
        return []
    table = Place("contact") if _OF_PEOPLE.search(" ".join(names)) else TOP
    places = [_place(keys.below(table, name), name) for name in names]
    for index, name in enumerate(names[1:], 1):
        if (
            name.lower() in ("no", "no.", "id", "#", "number")
            and places[index - 1].kind is Kind.NAME
        ):
            places[index] = Place(name, Kind.ACCOUNT, is_loose=True)
    return places if any(place.kind for place in places) else []


def _place(place: Place, heading: str) -> Place:
    """A heading that is no telling key may be a label in another language."""
    if place.kind or place.is_exempt:
        return place
    kinds = [kind for kind, _ in labels_in(lowered(heading), 0, len(heading))]
    is_telling = kinds and kinds[-1] in (Kind.BIRTH_DATE, Kind.PHONE, Kind.ID, Kind.ACCOUNT)
    is_other = re.search(r"(?i)date|since|type|name|status|plan|count\b", heading)
    if is_telling and (kinds[-1] is Kind.BIRTH_DATE or not is_other):
        return place._replace(kind=kinds[-1], is_loose=True)
    return place
