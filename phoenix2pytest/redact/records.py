"""Finds values by the key or the heading that they stand under, in a text.

JSON inside a text is scanned where it stands, not parsed and written anew: it may be cut short,
escaped or a Python repr, and its layout may be the very thing that a test is about.
"""

import re
from collections.abc import Iterable, Iterator

from phoenix2pytest.redact.hits import JSON_NUMBER, Hit, Kind, Span, Voice, lazy
from phoenix2pytest.redact.keys import PERSON, PERSONAL_KEYS, TOP, Place, TellingKeys, value_hits
from phoenix2pytest.redact.prose import Prose

_OBJECT_START = lazy(r"""\[?\{\s*+\\*+["'][\w -]{1,60}\\*+["']:""")
_ELEMENT = lazy(r"<(?:\w{1,20}:)?([\w-]{1,60})>\s*+([^<>]{1,500}+)</")
_SEPARATOR = lazy(r"""(?:=>?|:|is(?<= is)\b:?)(?![=/])\**\s*|\{(?=\s*+\\*+["'])""")
_LABEL_BACKWARDS = lazy(r"""\s?(?:["']\\*|\*\*)?((?:[\w$]+[ .-]?)*)""")
# `escape` is the backslashes before the opening quote: none in JSON, one in JSON inside JSON.
_STRING = r"""(?P<escape>\\{0,15}+)(?P<quote>["'])(?P<text>(?:
        (?P=escape)\\(?:(?P=escape)\\|\\*+.) | (?!(?P=escape)(?P=quote)).
    )*+)(?:(?P=escape)(?P=quote))?"""
_JSON_VALUE = lazy(rf"{_STRING}|(?P<number>{JSON_NUMBER.pattern})(?=,|\s*+[\]}}])", re.VERBOSE)
_JSON_TOKEN = lazy(
    rf"""[\s,]*+(?:
        (?P<open>[\[{{]) | (?P<close>[\]}}]) | {_STRING}(?P<colon>\s*:)?
        | (?P<number>{JSON_NUMBER.pattern}) | true | false | null | True | False | None
    )""",
    re.VERBOSE,
)
_PERSONAL_KEY_AHEAD = lazy(rf"""[^{{}}\[]{{0,300}}?["']({"|".join(PERSONAL_KEYS)})\\*["']\s?:""")
# Without quotes, only its looks tell a value from the rest of a sentence or from code.
_BARE_SECRET = lazy(
    r"""`?((?:(?:Bearer|Basic|Token) )?(?=[^\s"'&]{0,40}?(?:\d|[!@#$%^*+]\w|[a-z][A-Z]\w{6}))"""
    r"""(?:[^\s"'`\\,;&()\[\]{}<>]|&(?!\w+=)){3,}+)(?![(\[])"""
)
_BARE = {
    Kind.KEY: _BARE_SECRET,
    Kind.PASSWORD: _BARE_SECRET,
    Kind.NAME: lazy(r"([A-ZÀ-Þ][\w'-]++(?: [A-ZÀ-Þ][\w'-]++(?!:)){0,3})(?![(\[]|\.\w)"),
    Kind.ADDRESS: lazy(r"(\d{1,5}\w?(?: [A-Z0-9]\w*+){1,5}(?:,(?: [A-Z0-9]\w*+){1,3}){0,3})"),
}
_BARE_NUMBER = lazy(r"([A-Z]{0,4}[+(]?\d(?:[ ()./-]{0,2}\d){2,30})(?!\w)")
_BARE_WORD = {
    "=": lazy(r"""(\w[\w ]{1,40}+(?=;)|[^\s"'`\\,;&()\[\]{}<>.]{4,}+)(?![(\[,)]|\.\w)"""),
    ": ": lazy(r"(\w{4,}+)(?=[\t\r\n]|$)"),
}
# "His full name is Pablo Picasso" is a sentence, and other finders know whose a name is.
_OF_ANYONE = (Kind.NAME, Kind.ADDRESS, Kind.BIRTH_DATE)

_HEADING = lazy(r"[* ]*+((?:[\w.#/-]++ ?){0,4})[*:]*+")
_OF_PEOPLE = lazy(
    "(?i)e-?mail|phone|ssn|dob|birth|member|customer|patient|policy|account|address|salary"
)


def find_under_keys(text: str, keys: TellingKeys) -> Iterator[Hit]:
    for element in _ELEMENT.finditer(text):
        yield from find_in_value(text, element.span(2), keys.below(TOP, element[1]), keys)
    position = 0
    while separator := _SEPARATOR.search(text, position):
        before = text[max(0, separator.start() - 60) : separator.start()]
        label = _LABEL_BACKWARDS.match(before[::-1])
        place = keys.below(TOP, label[1][::-1] if label else "")
        position = separator.end() - (separator[0] == "{")
        if text.startswith(("{", "["), position):
            hits, position = _in_container(text, position, place, keys)
            yield from hits
        elif place.kind and (span := _scalar_after(separator, place)):
            position = position if place.is_loose else span[1]
            yield from find_in_value(text, span, place, keys)


def find_in_value(text: str, span: Span, place: Place, keys: TellingKeys) -> Iterable[Hit]:
    """The hits in the value of a telling key, which may be JSON in its turn."""
    if place.kind and _OBJECT_START.match(text, *span):
        return _moved(_in_container(text[slice(*span)], 0, place._replace(key=""), keys)[0], span)
    return value_hits(text, *span, place) if place.kind else ()


def _in_container(text: str, start: int, place: Place, keys: TellingKeys) -> tuple[list[Hit], int]:
    """The hits in the object or array at `start`, and where it stops being one."""
    hits: list[Hit] = []
    parents: list[Place] = []
    position = start
    while token := _JSON_TOKEN.match(text, position):
        position = token.end()
        if token["open"]:
            is_a_person = _PERSONAL_KEY_AHEAD.match(text, position)
            parents.append(place._replace(key=PERSON) if is_a_person else place)
        elif token["close"]:
            parents.pop()
            if not parents:
                break
            place = parents[-1]
        elif token["colon"]:
            place = keys.below(parents[-1], token["text"])
        elif token["text"] or token["number"]:
            span = token.span("text" if token["text"] else "number")
            hits += find_in_value(text, span, place, keys)
            if place.is_loose or not place.kind:
                hits += _moved(find_under_keys(text[slice(*span)], keys), span)
    return hits, position


def _moved(hits: Iterable[Hit], to: Span) -> list[Hit]:
    return [Hit(to[0] + start, to[0] + end, kind) for start, end, kind in hits]


def _scalar_after(separator: re.Match[str], place: Place) -> Span | None:
    text, start, kind = separator.string, separator.end(), place.kind
    if not kind or (separator[0].startswith("is") and kind in _OF_ANYONE):
        return None
    if value := _JSON_VALUE.match(text, start):
        # In `input("Password: ")` the quote closes a string.
        is_closing = value["text"] and value["text"][0] in "),}]"
        return None if is_closing else value.span("number" if value["number"] else "text")
    patterns = [_BARE.get(kind, _BARE_NUMBER), _BARE_NUMBER]
    if kind in (Kind.PASSWORD, Kind.CUSTOM) or (kind is Kind.KEY and separator[0] == "="):
        patterns.insert(1, _BARE_WORD.get(separator[0], _BARE_NUMBER))
    # After a loose key it is prose, which has finders of its own.
    for pattern in () if place.is_loose else patterns:
        if bare := pattern.match(text, start):
            return bare.start(1), bare.start(1) + len(bare[1].rstrip(".?"))
    return None


def find_in_tables(text: str, keys: TellingKeys) -> Iterator[Hit]:
    """In CSV and Markdown, by the heading of a column or a row."""
    for mark in ",;|\t" if "\n" in text or "\t" in text else ():
        columns: list[Place] = []
        # In a JSON string, the view shows each line break as a tab.
        lines = r"[^\n\r]+" if mark == "\t" else r"[^\n\r\t]+"
        for line in re.finditer(lines, text) if text.count(mark) > 1 else ():
            if re.fullmatch(r"[\s|:-]+", line[0]):
                continue
            cells = _cells(line, mark) if mark in line[0] else []
            is_a_row = mark == "|" and not re.match(
                r"\s+\|? ?:?-", text[line.end() : line.end() + 15]
            )
            if len(cells) == len(columns):
                for cell, place in zip(cells, columns, strict=True):
                    yield from find_in_value(text, cell, place, keys)
            elif is_a_row and len(cells) == 4 and line[0].lstrip().startswith("|"):
                # As in `| Date of birth | 17 April 1986 |`.
                place, columns = keys.below(TOP, text[slice(*cells[1])]), []
                yield from find_in_value(text, cells[2], place, keys)
            else:
                columns = _columns([_HEADING.fullmatch(text, *cell) for cell in cells], keys)


def _cells(line: re.Match[str], mark: str) -> list[Span]:
    cells: list[Span] = []
    pattern = rf'(?:^|(?<=[{mark}])) *+(?:\\?"([^"\\]*+)\\?" *+(?=[{mark}]|$)|([^{mark}]*+))'
    for cell in re.finditer(pattern, line[0]):
        group = cell.lastindex or 0
        # A table in a JSON string runs into the start and the end of that string.
        value = cell[group] if cells else cell[group].rpartition('"')[2]
        start = line.start() + cell.end(group) - len(value)
        cells.append((start, start + len(value.partition('"')[0].rstrip(" \\"))))
    return cells


def _columns(headings: list[re.Match[str] | None], keys: TellingKeys) -> list[Place]:
    """The place of each column, if the row is one of headings and any of them is telling."""
    names = [heading[1] for heading in headings if heading] if all(headings) else []
    table = Place(PERSON) if _OF_PEOPLE.search(" ".join(names)) else TOP
    places: list[Place] = []
    for name in names:
        place = keys.below(table, name)
        if not (place.kind or place.is_exempt):
            follows_a_name = bool(places) and places[-1].kind is Kind.NAME
            place = Place(name, _kind_of_heading(name, follows_a_name), is_loose=True)
        places.append(place)
    return places if any(place.kind for place in places) else []


def _kind_of_heading(heading: str, follows_a_name: bool) -> Kind | None:
    """One that is no telling key may be a label in another language."""
    if follows_a_name and heading.lower() in ("no", "no.", "id", "#", "number"):
        return Kind.ACCOUNT
    kind = next((label.kind for label in reversed(Prose(heading, Voice.TOOL).labels)), None)
    is_other = re.search(r"(?i)date|since|type|name|status|plan|count\b", heading)
    is_a_number = kind in (Kind.PHONE, Kind.ID, Kind.ACCOUNT) and not is_other
    return kind if is_a_number or kind is Kind.BIRTH_DATE else None
