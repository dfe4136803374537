"""Finds street addresses and their postcodes. The town stays, since replies often depend on it.

Each word is reduced to a letter for its sort, and an address is a pattern of those letters:
"Flat 2, 88 Elm Road" reads `UN,NCS`.

    N a number              S a street word that comes last    U a unit, such as "flat"
    C a word in capitals    F one that comes first             B a building, such as "cottage"
    w another word          E one that does either             j a joining word, such as "de"
    Z a postcode            K a street in one word             t "the"
    x anything that ends an address
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from phoenix2pytest.redact.dates import find_dates
from phoenix2pytest.redact.hits import Hit, Kind, Voice
from phoenix2pytest.redact.labels import LINK, labels_in
from phoenix2pytest.redact.lexicon import months
from phoenix2pytest.redact.prose import Prose, is_figure, mentions
from phoenix2pytest.redact.words import any_of, listed, lowered

_LETTERED_POSTCODE = (
    r"(?i:[A-Z]{1,2}\d[A-Z\d]? ?\d(?![ap]m|st|nd|rd|th|[gm]b)[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)"
    r"|[AC-Y]\d\d [AC-Y](?=\w{0,2}\d)[A-Z\d]{3}"
)
_LONG_POSTCODE = (
    rf"{_LETTERED_POSTCODE}|\d{{4}} ?(?![NS][EW]|[AP]M)[A-Z]{{2}}|\d{{4,5}}-\d{{3,4}}"
    r"|\d{3}-\d{4}|\d\d-\d{3}|\d{3} \d\d|[A-Z]\d{4}[A-Z]{3}"
)
POSTCODE = re.compile(
    rf"(?<![0-9A-Za-z$€£#/-])(?:{_LONG_POSTCODE}|\d{{4,6}})(?![0-9A-Za-z/-]| \d{{3}})"
)
_LONE_POSTCODE = re.compile(
    rf"(?<![\w#/-])(?:{_LETTERED_POSTCODE}|(?<=[a-z, ] [A-Z]{{2}} )\d{{4,5}}(?:-\d{{4}})?)"
    r"(?![\w/-]| \d)"
)
_BESIDE_A_TOWN = re.compile(
    r"(?<=[ ,])(?:\d{5}|\d{4} ?[A-Z]{2}|\d\d-\d{3})(?= [A-ZÀ-Þ][a-zà-ÿ])"
    r"|(?:\b(?:in|near|to|at|for)|,) (?:[A-Z][a-z]+,? ){0,3}(\d{5})(?![\w/-]| \d)"
)
_TOKEN = re.compile(
    rf"(?P<Z>{_LONG_POSTCODE})(?![\w/-])|(?P<x>[$€£]\S+|\d+[.,:]\d{{2,}}|\S{1, 64}@\S+)"
    r"|(?P<N>(?:\#\ ?|[A-Z]-?)?\d{1,5}(?:st|nd|rd|th|er|[ºª°]?[A-Za-z]?)(?:[-/]\w{1,4}){0,3})(?!\w)"
    r"|(?i:c/|p\.o\.?)|\w[\w'’\u0900-\u0e7f-]*+(?:(?<!\w{5})[.°]|(?<=[Ss]tr)\.|(?<=\b[DK]):"
    r"|(?<=No):)?|(?P<comma>[,\n])|\S"
)
_SORTS = {
    "never": "x",
    "street_either": "E",
    "street_last": "S",
    "street_first": "F",
    "units": "U",
    "joining": "j",
    "buildings": "B",
}
_PART = "(?:Uj?N|Uj?C(?=,|N)|NU(?!N)|C{1,3}[BU]N?(?=,))"
_STREET = (
    "N,?[CwNUBEFj]{1,4}[SE]{1,2}(?:N(?=,|U))?|Nj?,?[FE]j{0,3}(?:ww?|C)(?:j{0,2}C){0,3}"
    "|[FE]j{0,3}[CN](?:j{0,2}C){0,3},?[jU]?N|Fj{0,2}w{1,2},?[jU]?N|(?:CK|K|C{1,3}[SF]),?[jU]?N|NK"
    f"|{_PART},?(?:[CB]{{1,3}}[SE]|[SE]N|{_PART})"
)
_ANY_LINE = "N,?C(?:j?[CB]){0,3}|C(?:j{0,2}C){0,3}j?N"
_LINES = {
    "sure": _STREET,
    "likely": _ANY_LINE,
    "announced": f"N[Cwjt][Cwj]{{1,3}}|[Cwj]{{1,5}},?N|C{{1,3}}[SEB]|{_PART}",
}
_ADDRESSES = {
    name: re.compile(f"(?:{_PART},?){{0,3}}(?:{line})(?:,?{_PART}|,N(?=,|Z)){{0,4}}")
    for name, line in _LINES.items()
}
_ANNOUNCED = re.compile(rf"{any_of('places.homes', 'labels.address')}(?: \w+)??{LINK.pattern}$")
_NUMBERED_UNIT = re.compile(r",? #\d[\w-]{0,6}")
_AFTER_AT = re.compile(rf"{any_of('places.at')} $")
_NO_TOWN = re.compile(
    r"[a-z]{4}[.!?]\s|[;!?。\"]|\n.*:|\d{3} $|\b(?:and|but|since|is|for|the|my|on|by|from)\b"
)
_HAN = "\u4e00-\u9fff々ヶ"
_WITHOUT_SPACES = re.compile(
    rf"(?:(?![是在到址为寄])[{_HAN}]){{2,16}}(?:[路街道巷段村] ?\d{{1,5}} ?[号號弄巷]"
    rf"(?:[{_HAN} ]{{0,6}}\d{{1,5}} ?[号號栋幢楼樓室元]){{0,4}}"
    rf"|(?:\d{{1,2}}丁目\d{{1,3}}[番-]?|\d{{1,4}}番地?|\d{{1,2}}-(?:\d{{1,3}}-){{0,2}})\d{{0,4}}号?)"
    r"|[가-힣]{1,10}\d{0,3}[로길] ?\d{1,4}(?:번?길 ?\d{1,4})?(?:-\d{1,3})?(?![\d원개일월년시])"
    r"(?:,? \d{1,4}[동호층]){0,2}|\d{1,4}동 \d{1,4}호"
)


def find_addresses(prose: Prose, *, is_personal: bool = False) -> Iterator[Hit]:
    """Those that are said to be a home or a place of delivery, or among customers all of them."""
    is_personal |= Kind.ADDRESS in prose.asked
    if not is_personal and not mentions(prose.lower, "places.homes"):
        return
    for start, end in _lines(prose):
        lead = prose.lead_up(start)
        if is_personal or (mentions(lead, "places.homes") and not lead.startswith("who ")):
            yield Hit(start, end, Kind.ADDRESS)
            postcode = _postcode_after(prose, end) or _postcode_before(prose, start)
            yield from [Hit(*postcode.span(), Kind.ADDRESS)] if postcode else []
    if is_personal:
        yield from (Hit(*code.span(), Kind.ADDRESS) for code in _LONE_POSTCODE.finditer(prose.text))
    for code in _BESIDE_A_TOWN.finditer(prose.text) if is_personal else ():
        start, end = code.span(code.lastindex or 0)
        if prose.voice is Voice.USER and not _is_another_number(prose, start, end):
            yield Hit(start, end, Kind.ADDRESS)


def _lines(prose: Prose) -> Iterator[tuple[int, int]]:
    text = prose.text
    tokens = list(_TOKEN.finditer(text))
    sorts = "".join((token.lastgroup or _sort(token[0])).replace("comma", ",") for token in tokens)
    for certainty, pattern in _ADDRESSES.items():
        left, position = list(sorts), 0
        while line := pattern.search(sorts, position):
            start, end = tokens[line.start()].start(), tokens[line.end() - 1].end()
            position = line.start() + 1
            if certainty == "sure" or _is_borne_out(prose, line, start, end, certainty):
                position = line.end()
                left[slice(*line.span())] = "x" * len(line[0])
                unit = _NUMBERED_UNIT.match(text, end)
                yield start, unit.end() if unit else end - text.endswith(".", 0, end)
        sorts = "".join(left)
    if not text.isascii():
        yield from (line.span() for line in _WITHOUT_SPACES.finditer(text))


def _is_borne_out(prose: Prose, line: re.Match[str], start: int, end: int, certainty: str) -> bool:
    """Whether a line without a street word has another sign of being an address."""
    lead = prose.lead_up(start)[-50:]
    if _ANNOUNCED.search(lead) and not mentions(lead, "labels.not_an_address"):
        is_a_phrase = line[0][0] == "w" and prose.text[start:end].isascii()
        return not is_a_phrase and ("N" in line[0] or certainty == "announced")
    if Kind.ADDRESS in prose.asked and LINK.fullmatch(lead):
        return True
    is_a_line = certainty == "likely" or line[0][-1] in "SEB" or line[0].startswith("Nt")
    postcode = _postcode_after(prose, end) if is_a_line else None
    if postcode and (
        len(postcode[0]) > 4 or re.search("[A-Z]", prose.text[end : postcode.end() + 2])
    ):
        return True
    is_after_at = line[0][0] == "N" and _AFTER_AT.search(lead)
    return certainty == "likely" and bool(is_after_at or "U" in line[0])


@lru_cache(maxsize=20_000)
def _sort(token: str) -> str:
    word = lowered(token).rstrip(".:°")
    if not token[0].isalpha() or word in months():
        return "x"
    if word == "the":
        return "t"
    if (len(word) == 1 and token.isupper() and word not in "id") or token in ("Am", "Im"):
        return "C"
    for name, sort in _SORTS.items():
        if word in listed(f"places.{name}"):
            return sort
    if word.endswith(tuple(listed("places.street_endings"))):
        return "K"
    if word.endswith("ring") and token.istitle() and len(word) > 8:
        return "K"
    return "C" if token[0].isupper() or re.match("[dl]['’][A-ZÉ]", token) else "w"


def _postcode_after(prose: Prose, end: int) -> re.Match[str] | None:
    code = POSTCODE.search(prose.text, end, end + 80)
    if not code or _NO_TOWN.search(prose.lower, end, code.start()):
        return None
    return None if code.end() == end + 80 or _is_another_number(prose, *code.span()) else code


def _postcode_before(prose: Prose, start: int) -> re.Match[str] | None:
    code = POSTCODE.search(prose.text, max(0, start - 25), start)
    gap = prose.text[code.end() : start] if code else ""
    is_close = code and len(code[0]) > 4 and not re.search(r"\b[a-z]|[.\n]", gap)
    return code if code and is_close and not _is_another_number(prose, *code.span()) else None


def _is_another_number(prose: Prose, start: int, end: int) -> bool:
    if any(date.end() == end for date in find_dates(prose.text, max(0, start - 25), end)):
        return True
    kinds = {kind for kind, _ in labels_in(prose.lower, start - 16, start)}
    return is_figure(prose.text, start, end) or bool(kinds - {Kind.ADDRESS, Kind.CODE})
