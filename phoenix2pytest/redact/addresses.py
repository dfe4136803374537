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
from phoenix2pytest.redact.hits import Hit, Kind, Span, Voice, lazy
from phoenix2pytest.redact.lexicon import months
from phoenix2pytest.redact.prose import Prose, ends_with, is_a_link, is_figure, stretches
from phoenix2pytest.redact.words import Wording, listed, lowered

_LETTERED_POSTCODE = (
    r"(?i:[A-Z]{1,2}\d[A-Z\d]? ?\d(?![ap]m|st|nd|rd|th|[gm]b)[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)"
    r"|[AC-Y]\d\d [AC-Y](?=\w{0,2}\d)[A-Z\d]{3}"
)
_LONG_POSTCODE = (
    rf"{_LETTERED_POSTCODE}|\d{{4}} ?(?![NS][EW]|[AP]M)[A-Z]{{2}}|\d{{4,5}}-\d{{3,4}}"
    r"|\d{3}-\d{4}|\d\d-\d{3}|\d{3} \d\d|[A-Z]\d{4}[A-Z]{3}"
)
POSTCODE = lazy(
    rf"(?<![0-9A-Za-z$€£#/-])(?=\w?\w?\d)(?:{_LONG_POSTCODE}|\d{{4,6}})(?![0-9A-Za-z/-]| \d{{3}})"
)
# Without its space, only a real British or Canadian postcode differs from a product's model code.
_UNSPACED_POSTCODE = (
    r"(?i:(?:A[BL]|B[ABDHLNRST]?|C[ABFHMORTVW]|D[ADEGHLNTY]|E[CHNX]?|F[KY]|G[LUY]?|H[ADGPRSUX]"
    r"|I[GMPV]|JE|K[ATWY]|L[ADELNSU]?|M[EKL]?|N[EGNPRW]?|O[LX]|P[AEHLOR]|R[GHM]|S[AEGK-PRSTWY]?"
    r"|T[ADFNQRSW]|UB|W[ACDFNRSV]?|YO|ZE)\d\w?\d[ABD-HJLNP-UW-Z]{2}|(?:[A-Z]\d){3})"
)
_LONE_POSTCODE = lazy(
    rf"(?=\w{{2,4}} |{_UNSPACED_POSTCODE})(?:{_LETTERED_POSTCODE})"
    r"|(?<=[a-z, ] [A-Z]{2} )\d{4,5}|\d{3}-\d{4} ?[^\0-ӿ]"
)
_BESIDE_A_TOWN = lazy(
    r"(?:\b(?:in|near|to|at|for)|,) (?:[A-Z][a-z]+,? ){0,3}\d{5}\D{0,3}$"
    r"|\D(?:\d{5}|\d\d-\d{3}) [A-ZÀ-Þ][a-zà-ÿ]$|\d{4} ?[A-Z]{2} [A-Z][a-z]$"
)
_NUMBER_AND_CAPITAL = lazy(r"[A-ZÀ-ÞА-Я](?:(?<=\d .)|(?<=\d[a-z,] .)|\w+ (?:\w{1,3} )?\d)")
_TOKEN = lazy(
    rf"(?P<Z>(?=\w?\w?\d)(?:{_LONG_POSTCODE}))(?![\w/-])|(?P<x>[$€£]\S+|\d+[.,:]\d{{2,}})"
    r"|(?P<N>(?:\#\ ?|[A-Z]-?)?\d{1,5}(?:st|nd|rd|th|er|[ºª°]?[A-Za-z]?)(?:[-/]\w{1,4}){0,3})(?!\w)"
    r"|(?i:c/|p\.o\.?)|\w[\w'’\u0900-\u0e7f-]*+(?:(?<!\w{5})[.°]|(?<=[Ss]tr)\.|(?<=\b[DK]):"
    r"|(?<=No):)?|\S|\n"
)
_SORTS = {
    "places.never": "x",
    "places.street_either": "E",
    "places.street_last": "S",
    "places.street_first": "F",
    "places.units": "U",
    "places.joining": "j",
    "places.buildings": "B",
}
_PART = "(?:Uj?N|Uj?C(?=,|N)|NU(?!N)|C{1,3}[BU]N?(?=,))"
_LINES = {
    "sure": "N,?[CwNUBEFj]{1,4}[SE]{1,2}(?:N(?=,|U))?|Nj?,?[FE]j{0,3}(?:ww?|C)(?:j{0,2}C){0,3}"
    "|[FE]j{0,3}[CN](?:j{0,2}C){0,3},?[jU]?N|Fj{0,2}w{1,2},?[jU]?N|(?:CK|K|C{1,3}[SF]),?[jU]?N|NK"
    f"|{_PART},?(?:[CB]{{1,3}}[SE]|[SE]N|{_PART})",
    "likely": "N,?C(?:j?[CB]){0,3}|C(?:j{0,2}C){0,3}j?N|C{1,3}[SEB]|Nt[Cw]{1,2}",
    "announced": f"N[Cwjt][Cwj]{{1,3}}|[Cwj]{{1,5}},?N|{_PART}",
}
_ADDRESSES = {
    name: lazy(f"(?:{_PART},?){{0,3}}(?:{line})(?:,?{_PART}|,N(?=,|Z)){{0,4}}")
    for name, line in _LINES.items()
}
_STREET_WORDS = ("places.street_last", "places.street_first", "places.one_word", "places.units")
_ANNOUNCING = ("labels.homes", "labels.address")
_TOWN = lazy(", [A-Z]")
_NO_TOWN = lazy(
    r"[a-z]{4}[.!?]\s|[;!?。\"]|\n.*:|\d{3} $|\b(?:and|but|since|is|for|the|my|on|by|from)\b"
)
_HAN = "\u4e00-\u9fff々ヶ"
_WITHOUT_SPACES = lazy(
    rf"(?:(?![是在到址为寄])[{_HAN}]){{2,16}}(?:[路街道巷段村] ?\d{{1,5}} ?[号號弄巷]"
    rf"(?:[{_HAN} ]{{0,6}}\d{{1,5}} ?[号號栋幢楼樓室元]){{0,4}}"
    rf"|(?:\d{{1,2}}丁目\d{{1,3}}[番-]?|\d{{1,4}}番地?|\d{{1,2}}-(?:\d{{1,3}}-){{0,2}})\d{{0,4}}号?)"
    r"|[가-힣]{1,10}\d{0,3}[로길] ?\d{1,4}(?:번?길 ?\d{1,4})?(?:-\d{1,3})?(?![\d원개일월년시])"
    r"(?:,? \d{1,4}[동호층]){0,2}|\d{1,4}동 \d{1,4}호"
)


def find_addresses(prose: Prose, *, is_personal: bool = False) -> Iterator[Hit]:
    """Those that are said to be a home or a place of delivery, or among customers all of them."""
    text = prose.text
    is_personal |= Kind.ADDRESS in prose.asked
    for start, end in _lines(prose) if is_personal or prose.lower.has("labels.homes") else ():
        lead = prose.lead_up(start)
        if is_personal or (lead.has("labels.homes") and not lead.startswith("who ")):
            yield Hit(start, end, Kind.ADDRESS)
            if postcode := _postcode_after(prose, end):
                yield Hit(*postcode.span(), Kind.ADDRESS)
    for code in POSTCODE.finditer(text) if is_personal else ():
        is_the_users = prose.voice is Voice.USER and len(code[0]) > 4
        is_in_a_town = is_the_users and _BESIDE_A_TOWN.search(
            text, code.start() - 50, code.end() + 3
        )
        if _LONE_POSTCODE.match(text, code.start()) or (is_in_a_town and _is_plain(prose, code)):
            yield Hit(*code.span(), Kind.ADDRESS)


def _lines(prose: Prose) -> Iterator[Span]:
    text, lower = prose.text, prose.lower
    if not text.isascii():
        yield from (line.span() for line in _WITHOUT_SPACES.finditer(text))
    cues = [0] if Kind.ADDRESS in prose.asked else []
    is_announced = bool(cues) or lower.has(*_ANNOUNCING)
    cues += [start for name in (*_ANNOUNCING, *_STREET_WORDS) for start, _ in lower.spans(name)]
    cues += [pair.start() for pair in _NUMBER_AND_CAPITAL.finditer(text)]
    if not (
        tokens := [token for at in stretches(cues, 120) for token in _TOKEN.finditer(text, *at)]
    ):
        return
    sorts = "".join([token.lastgroup or _sort(token[0]) for token in tokens])
    for certainty in ("sure", "likely", "announced")[: 3 if is_announced else 2]:
        left, position = list(sorts), 0
        while line := _ADDRESSES[certainty].search(sorts, position):
            start, end = tokens[line.start()].start(), tokens[line.end() - 1].end()
            position = line.start() + 1
            if certainty == "sure" or _is_borne_out(prose, line[0], start, end, certainty):
                position = line.end()
                left[slice(*line.span())] = "x" * len(line[0])
                unit = re.match(r",? #\d[\w-]{0,6}", text[end : end + 10])
                yield start, end + unit.end() if unit else end - text.endswith(".", 0, end)
        sorts = "".join(left)


def _is_borne_out(prose: Prose, sorts: str, start: int, end: int, certainty: str) -> bool:
    """Whether a line without a street word has another sign of being an address."""
    lead = prose.lead_up(start)
    gaps = [re.sub(r"^ \w+", "", lead[at:]) for name in _ANNOUNCING for _, at in lead.spans(name)]
    if any(map(is_a_link, [*gaps, lead] if Kind.ADDRESS in prose.asked else gaps)):
        is_a_phrase = sorts[0] == "w" and prose.text[start:end].isascii()
        return not is_a_phrase and not lead.has("labels.not_an_address")
    if certainty == "announced":
        return False
    code = _postcode_after(prose, end)
    # German gives every noun a capital, and puts a house number last.
    is_a_noun = prose.around(start).has("topics.german") and not _TOWN.match(prose.text, end)
    is_a_count = is_a_noun or is_figure(prose.text, start, end)
    is_after_at = sorts[0] == "N" and ends_with(lead, "places.at") and not is_a_count
    return bool(code and code[0][4:]) or ("N" in sorts and (is_after_at or "U" in sorts))


@lru_cache(maxsize=20_000)
def _sort(token: str) -> str:
    word = lowered(token).rstrip(".:°")
    if not token[0].isalpha() or word in months():
        return "," if token in ",\n" else "x"
    if word == "the":
        return "t"
    if (len(word) == 1 and token.isupper() and word not in "id") or token in ("Am", "Im"):
        return "C"
    if sort := next((sort for name, sort in _SORTS.items() if word in listed(name)), None):
        return sort
    if Wording.of(word).has("places.one_word") or re.fullmatch(r"[A-Z]\w{4,}ring", token):
        return "K"
    return "C" if token[0].isupper() or re.match("[dl]['’][A-ZÉ]", token) else "w"


def _postcode_after(prose: Prose, end: int) -> re.Match[str] | None:
    code = POSTCODE.search(prose.text, end, end + 90)
    is_near = (
        code and code.start() < end + 75 and not _NO_TOWN.search(prose.lower, end, code.start())
    )
    return code if code and is_near and _is_plain(prose, code) else None


def _is_plain(prose: Prose, code: re.Match[str]) -> bool:
    """Neither the year of a date, nor an amount, nor labelled as something else."""
    start, end = code.span()
    kinds = {label.kind for label in prose.labels_between(start - 16, start)}
    is_a_year = any(date.end() == end for date in find_dates(prose.text, start - 25, end))
    return kinds <= {Kind.ADDRESS, Kind.CODE} and not (
        is_a_year or is_figure(prose.text, start, end)
    )
