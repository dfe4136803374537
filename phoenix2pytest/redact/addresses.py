"""Finds street addresses and their postcodes. The town stays, since replies often depend on it."""

import re
from collections.abc import Iterator

from phoenix2pytest.redact.hits import Hit, Kind
from phoenix2pytest.redact.lexicon import months
from phoenix2pytest.redact.name_reading import LETTERS
from phoenix2pytest.redact.sentences import lead_up

STREET_TYPE = (
    "street|st|road|rd|avenue|ave|drive|dr|lane|ln|boulevard|blvd|court|ct|place|pl|square|sq|way"
    "|terrace|crescent|close|circle|cir|parkway|pkwy|highway|hwy|trail|gardens|grove|mews|row|walk"
    "|rise|pde|cres|tce|parade|loop|alley|plaza|quay|marg|nagar"
)
_WORD = rf"[{LETTERS}][{LETTERS}'’.-]{{0,30}}+"
_CAPITAL = rf"(?![a-zà-ÿа-я]){_WORD}"
_NUMBER = r"\d{1,5}[A-Za-z]?(?:[-/]\d{1,4}[A-Za-z]?){0,2}(?![0-9A-Za-z])"
_UNIT_TYPE = "apt|apartment|unit|suite|ste|flat|floor|apto|piso|кв|m"
_UNIT = rf"(?:(?i:{_UNIT_TYPE})\.?[ ]?[#]?|[#])(?:\d[\w-]{{0,5}}|[A-Z]\b)"
_FUNCTION_WORD = (
    r"(?:the|a|an|of|on|in|to|by|at|and|or|is|my|your|per|for|from|this|that|each|one|days?|hours?"
    r"|min\w*|miles?|km|weeks?|months?|years?|times|[ap]m|[gt]b|people|items?|hard|with|see|free)\b"
)
_TYPE_FIRST = (
    r"rue|avenue|av|avda|boulevard|bd|chemin|allée|impasse|quai|place|calle|c/|avenida|paseo|plaza"
    r"|carrer|carrera|camino|via|viale|piazza|corso|vicolo|rua|travessa|alameda|praça|ul|ulica"
    r"|ulicy|aleja|ул|улиц[аеу]|проспект|пр|jl|jalan|đường|strada"
)
_TYPE_LAST = (
    r"stra(?:ß|ss)e|str\.?|weg|platz|allee|gasse|ring|damm|ufer|straat|laan|gracht|plein|kade"
    r"|singel|gatan|vägen|gade|vej|veien|gata|katu|tie|utca|sokak|sok\.|caddesi|cad\."
)
_NAME = rf"(?:(?:{_CAPITAL}|d[aeiou]s?|del|della|la|las|los|le|[dl]['’]{_WORD})[ ]){{0,4}}"
_STREET = re.compile(
    rf"""(?<![0-9{LETTERS}])(?<!\d[.,:])(?:
        (?:{_UNIT},?\ (?:(?:{_CAPITAL},?\ ){{1,3}})?)?(?<![$€£]){_NUMBER},?\ (?:
            (?:(?!{_FUNCTION_WORD})(?:{_WORD}|\d{{1,3}}(?:st|nd|rd|th))\ ){{1,4}}
            (?i:{STREET_TYPE})\b(?:\ [NS]?[EW]?\b(?<!\ )|\ \d\d?(?=,|\ \#))?
            | (?:rue|avenue|chemin|allée|impasse)\ (?:d[eu]s?\ |la\ ){{0,2}}[a-zà-ÿ-]{{3,30}}
            | (?:bis\ )?(?i:{_TYPE_FIRST})\.?\ {_NAME}(?:[dl]['’])?{_CAPITAL}(?<!\.)
        )
        | (?i:{_TYPE_FIRST})\.?\ {_NAME}{_CAPITAL},?\ (?:(?i:n[º°o]?|д|дом)\.?\ ?|\#)?{_NUMBER}
        | (?:{_CAPITAL}(?<=er)\ )?(?=[{LETTERS}-]{{2}})[{LETTERS}-]{{2,30}}?\ ?(?i:{_TYPE_LAST})
          (?<![a-z]ring)(?<!\ tie)\ (?:No:\ ?)?{_NUMBER}
        | {_CAPITAL}\ ул\.?,?\ (?:д\.\ ?)?{_NUMBER}
        | (?i:p\.?o\.?\ box|postfach)\ \d{{1,6}}
    )(?:,?\ {_UNIT})?""",
    re.VERBOSE,
)
_HAS_A_STREET_WORD = re.compile(
    rf"\b(?:{STREET_TYPE}|{_TYPE_FIRST}|box|postfach)\b|(?:{_TYPE_LAST}) (?:no|\d)"
)
_ANY_STREET = re.compile(
    rf"(?:{_UNIT},? )?(?:{_NUMBER},?(?: {_CAPITAL}){{1,4}}(?<!\.)|(?:{_CAPITAL} ){{1,4}}{_NUMBER}"
    rf"|{_NUMBER}(?: (?!{_FUNCTION_WORD})[a-z]{{3,20}}\b){{2}})"
)
_LINE_BEFORE_A_POSTCODE = re.compile(
    rf"(?<![\w$€£.,:/-])(?:{_UNIT},"
    rf"|\d{{1,4}}[A-Za-z]?) {_CAPITAL}(?: {_WORD}){{1,3}}(?<!\.)(?=[,\n]\s?[A-Z])"
)
_LINE_WITH_ITS_NUMBER_LAST = re.compile(
    rf"(?<!\S){_CAPITAL}(?: (?:de[rmnl]? )?{_CAPITAL}){{0,2}} {_NUMBER}"
    r"(?=,? (?:\d{4,5}|\d{3} \d\d|\d\d-\d{3}|\d{4} ?[A-Z]{2}) [A-ZÀ-Þ][a-zà-ÿ])"
)
_LINE_AFTER_AT = re.compile(
    r"(?<=\b(?:at|to) )\d{1,5}[a-dA-D]?(?: [A-Z][a-z]{2,20}\b){1,3}(?! \d\d?\b)"
)
_NO_STREET = re.compile(
    r"(?:day|Pro|Max|Plus|Mini|Ultra|Eastern|Pacific|Central|Time|[MG]bps|Euros?|Dollars|Pounds"
    r"|Stars?|Points|Days|Months|Users|Seats)\b"
)
_HOUSE = re.compile(r"\b(?:H\.? ?No|House No|Plot(?: No)?|Blk)\.? ?\d[\w/-]{0,6}(?:, Sector \d+)?")
_AFTER_A_LABEL = re.compile(
    r"(?:(?<!mail )(?<!ip )(?<!mac )\b(?:add?ress?e?|dirección|indirizzo|endereço|alamat|osoite"
    r"|адрес|địa chỉ)(?::| is| ist| est| es| è| é)|地址[是:：]|住所[は:：]|주소[는:]) ?"
    r"((?:(?![a-z]{4}\. | (?:and|but|tel|phone)\b)[^\n\t!?。;\"@]){0,60}\d[a-z号호室]?)(?!\d)"
)
_LINE_BEFORE_A_UNIT = re.compile(
    rf"(?<![\w$€£.,:/-]){_NUMBER}(?: [A-Z\d]\w{{0,20}}){{1,4}},? (?![#mM]){_UNIT}"
)
_ADDRESS_FOLLOWS = re.compile(
    r"(?:\b(?:my|new|home|ma|meine|neue|mijn|mi|mio|meu) (?:\w+ )?(?:add?ress?e?|dirección"
    r"|indirizzo|endereço)(?: is| to| ist| lautet| est| es| è| é)?:?|(?<!who )\blives? (?:at|on)"
    r"|\b(?:moved|package|parcel|delivered) to(?= \d)) "
)
_HAN = "\u4e00-\u9fff"
_IN_OTHER_SCRIPTS = re.compile(
    rf"(?:(?![是在到址为寄])[{_HAN}]){{2,16}}(?:[路街道巷段] ?\d{{1,5}} ?[号號弄]"
    rf"(?:[{_HAN} ]{{0,6}}\d{{1,5}} ?[号號栋幢楼樓室元]){{0,4}}"
    rf"|(?:\d{{1,2}}丁目\d{{1,3}}[番-]|\d{{1,2}}-\d{{1,3}}-)\d{{1,3}}(?!\d)号?)"
    r"|[가-힣]{1,10}\d{0,3}[로길] ?\d{1,4}(?:번?길 ?\d{1,4})?(?:-\d{1,3})?(?![\d원개일월년시])"
)
_DISTINCT_POSTCODE = r"[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d"
POSTCODE = re.compile(
    rf"(?<![\w$€£#-])(?:(?i:{_DISTINCT_POSTCODE})|\d{{4}} ?[A-Z]{{2}}|\d{{4,5}}-\d{{3,4}}"
    rf"|\d{{3}}-\d{{4}}"
    r"|\d\d-\d{3}|\d{3} \d\d|[A-Z]\d\d [A-Z\d]{4}|\d{4,6})(?![\w-])"
)
_TOWN_THEN_POSTCODE = re.compile(
    rf"\.?(?:[,\s]{{1,3}}(?:- |in |à |[A-Z] \d\d?\b|\d\d?(?:,|\. \w\w\b)|[A-Z]:\d+"
    rf"|\d[ºª°]\w? ?\w?\b)?(?:(?!(?:{_FUNCTION_WORD}"
    rf"|since|order)){_WORD}(?<![a-z]{{3}}\.))?){{1,6}}?({POSTCODE.pattern})"
)
_LONE_POSTCODE = re.compile(
    rf"\b({_DISTINCT_POSTCODE})\b|, [A-Z]{{2}} (\d{{5}}(?:-\d{{4}})?)\b"
    r"|\b([a-z]{1,2}\d\d? \d(?![ap]m|st|nd|rd|th|[gmt]b)[a-z]{2})\b"
)
_A_HOME = re.compile(
    r"\b(?:i live|i'm at|we live|(?<!who )lives at|moved?|moving|(?:my|new|old|home|billing"
    r"|your) (?:\w+ )?addr|my (?:house|home|flat|apartment)|(?:ship|deliver|sen[dt]"
    r"|mail)\w* (?:\w+ ){0,3}to|wohne|habite|vivo|abito|moro|woon|mieszkam|живу|meine (?:neue )?a"
    r"|mon adresse|mi dirección|mio indirizzo|meu endereço|mijn adres)|地址|住所|住在|寄到|주소"
)


def find_addresses(text: str, lower: str, *, any_address: bool = False) -> Iterator[Hit]:
    """Those that are said to be a home or a place of delivery, or else all of them."""
    streets = list(_streets(text, lower))
    for start, end in streets:
        if any_address or _A_HOME.search(lead_up(lower, start)):
            yield from _with_postcode(text, start, end)
    for cue in _ADDRESS_FOLLOWS.finditer(lower):
        if street := _ANY_STREET.match(text, cue.end()):
            yield from _with_postcode(text, *street.span())
    if any_address:
        yield from _without_a_street_word(text, lower, {start for start, _ in streets})


def _without_a_street_word(text: str, lower: str, streets: set[int]) -> Iterator[Hit]:
    for line in _AFTER_A_LABEL.finditer(lower):
        if streets.isdisjoint(range(*line.span(1))) and re.search(r"[^\W\d]{2}", line[1]):
            yield Hit(*line.span(1), Kind.ADDRESS)
    for line in _LINE_AFTER_AT.finditer(text):
        is_other = _NO_STREET.search(line[0]) or line[0].split()[1].lower() in months()
        if line.start() not in streets and not is_other:
            yield from _with_postcode(text, *line.span())
    for line in _LINE_BEFORE_A_POSTCODE.finditer(text):
        if _TOWN_THEN_POSTCODE.match(text, line.end(), line.end() + 70):
            yield from _with_postcode(text, *line.span())
    for pattern in (_LINE_BEFORE_A_UNIT, _LINE_WITH_ITS_NUMBER_LAST, _HOUSE):
        for line in pattern.finditer(text):
            yield from _with_postcode(text, *line.span())
    for postcode in _LONE_POSTCODE.finditer(text):
        yield Hit(*postcode.span(postcode.lastindex or 0), Kind.ADDRESS)


def _streets(text: str, lower: str) -> Iterator[tuple[int, int]]:
    position = 0
    for word in _HAS_A_STREET_WORD.finditer(lower):
        if word.start() >= position:
            street = _STREET.search(text, max(position, word.start() - 70), word.end() + 90)
            if street and street.start() <= word.end():
                position = street.end()
                yield street.span()
    if not text.isascii():
        yield from (street.span() for street in _IN_OTHER_SCRIPTS.finditer(text))


def _with_postcode(text: str, start: int, end: int) -> Iterator[Hit]:
    yield Hit(start, end, Kind.ADDRESS)
    if postcode := _TOWN_THEN_POSTCODE.match(text, end, end + 70):
        yield Hit(*postcode.span(1), Kind.ADDRESS)
