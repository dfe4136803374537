"""What a number measures or counts, read from the words around it."""

from typing import NamedTuple

from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.checks.language.words import FUNCTION_WORDS, UNSPACED, stem

Details = frozenset[tuple[str, str]]
"""What else is said of a value, as pairs such as ("currency", "euro") and ("per", "month")."""


class Measure(NamedTuple):
    name: str
    dimension: str
    size: float
    zero: float = 0


class Unit(NamedTuple):
    name: str
    """"$" for any money, "%", or the stem of the word that follows the number."""
    end: int
    details: Details = frozenset()
    is_plural: bool = False


# Units that convert into one another. The first spelling is the one that tests use.
# A month has no fixed number of days, so the calendar is a dimension of its own.
_SIZES: dict[str, dict[str, float]] = {
    "time": {
        "ms millisecond 毫秒": 0.001,
        "seconds sec s sekunden segundos secondes 秒 초 วินาที": 1,
        "minutes min minuten minutos minuti 分钟 分鐘 分間 分 분 นาที": 60,
        "hours hr hrs h stunde stunden heures horas 小时 小時 个小时 時間 시간 ชั่วโมง": 3600,
        "days tag tage tagen jours dias giorni dagen 天 日 日間 일 วัน": 86400,
        "weeks wk wks woche wochen semaines semanas settimane weken 周 週 週間 주 สัปดาห์": 604800,
    },
    "calendar": {
        "months mo mos monat monate monaten mois mes meses mesi maanden": 1,
        "个月 個月 ヶ月 か月 カ月 ヵ月 개월 เดือน": 1,
        "years yr yrs jahr jahre jahren ans anos anni jaar 年 년 ปี": 12,
    },
    "money": {"cents cent ¢ pence p": 0.01, "$": 1},
    "percent": {"%": 1},
    "percentage points": {"pp": 1, "bps": 0.01},
    "length": {
        "mm millimetre millimeter 毫米": 0.001,
        "cm centimetre centimeter 厘米 センチ": 0.01,
        "metres meter m 米 メートル 미터 เมตร": 1,
        "km kilometre kilometer kph 公里 千米 キロメートル กิโลเมตร": 1000,
        "inches": 0.0254,
        "feet foot ft": 0.3048,
        "yards yd": 0.9144,
        "miles mi mph": 1609.344,
    },
    "mass": {
        "mcg μg ug microgram 微克": 1e-6,
        "mg milligram 毫克 ミリグラム มิลลิกรัม": 0.001,
        "g gram 克 グラム 그램 กรัม": 1,
        "kg kgs kilo kilogram 公斤 千克 キログラム กิโลกรัม": 1000,
        "tonnes": 1e6,
        "ounces oz": 28.349523125,
        "pounds lb lbs": 453.59237,
    },
    "volume": {"ml millilitre milliliter cc 毫升": 1, "cl": 10, "litres liter l 升 ลิตร": 1000},
    "spoons": {"teaspoons tsp": 1, "tablespoons tbsp": 3},
    "gallons": {"pints": 1, "quarts": 2, "gallons gal": 8},
    "temperature": {"celsius c centigrade ℃": 1},
    "power": {"watts w": 1, "kw kilowatt": 1000},
    "energy": {"wh": 1, "kwh": 1000},
    # These convert in more than one way, or not at all.
    **{
        names.split()[0]: {names: 1}
        for names in (
            *("kb kilobyte", "mb megabyte", "gb gigabyte", "tb terabyte", "mbps", "gbps"),
            *("iu", "mmol", "volts v", "amps ampere", "mah", "hz", "khz", "mhz", "ghz", "psi"),
        )
    },
}
_SPELLINGS = {
    name: Measure(names.split()[0], dimension, size)
    for dimension, sizes in _SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
} | dict.fromkeys(("fahrenheit", "f", "℉"), Measure("fahrenheit", "temperature", 5 / 9, 32))
MEASURES = {stem(name): measure for name, measure in _SPELLINGS.items()}

# A sign or word that several countries share names only the family, and fits each of them.
_CURRENCIES = {
    ("dollar", ""): "$ dollar buck ドル 달러 ดอลลาร์",
    ("dollar", "usd"): "usd us$ 美元",
    ("dollar", "cad"): "cad c$ ca$",
    ("dollar", "aud"): "aud a$ au$",
    ("dollar", "nzd"): "nzd nz$",
    ("dollar", "sgd"): "sgd s$",
    ("dollar", "hkd"): "hkd hk$ 港元 港币",
    ("dollar", "mxn"): "mxn mx$ peso",
    ("euro", ""): "€ eur euro 欧元 ユーロ 유로",
    ("pound", ""): "£ gbp quid 英镑",
    ("yen", ""): "¥",
    ("yen", "jpy"): "jpy yen 円 日元",
    ("yen", "cny"): "cny rmb yuan 元 块",
    ("rupee", ""): "₹ inr rupee",
    ("won", ""): "₩ krw 원",
    ("baht", ""): "฿ thb baht บาท",
    ("franc", ""): "chf franc",
    ("real", ""): "r$ brl reais",
    ("zloty", ""): "pln zł zloty",
    ("krona", "sek"): "sek",
    ("krona", "nok"): "nok",
    ("krona", "dkk"): "dkk",
}
_MONEY: dict[str, Details] = {
    stem(name): frozenset({("currency", family), ("code", code)} - {("code", "")})
    for (family, code), names in _CURRENCIES.items()
    for name in names.split()
}
UNIT_STEMS = frozenset({*_MONEY, *MEASURES, "percent"})
CURRENCY_SIGNS = "$€£¥₹₩฿"
_UNSPACED_NAMES = [name for name in UNIT_STEMS if name[0].isalpha() and name >= UNSPACED[0]]
UNSPACED_UNIT = any_of(*sorted(_UNSPACED_NAMES, key=len, reverse=True))

_SIGN = rf"(?:(?<![a-z])(?:us|ca?|au?|nz|s|hk|mx|r))?\$|[{CURRENCY_SIGNS}]"
CURRENCY = any_of(_SIGN, r"(?<![a-z])(?:usd|eur|gbp|cad|aud|nzd|chf|jpy|cny|inr|rmb)")
_MONEY_BEFORE = Cue(rf"(?:([a-z]{{3}}) )?({CURRENCY})[ *]{{0,2}}\Z")
_MONEY_INSIDE = Cue(rf"-([{CURRENCY_SIGNS}])")
_WORD = rf"{UNSPACED_UNIT}|[%¢℃℉{CURRENCY_SIGNS}]|[^\W\d_²³{UNSPACED}]+"
_UNIT = Cue(
    r"[*_]*+(?:\\text\{|\\(?=%))?\+?[ -]?"
    r"(?:(?P<days>business|working|calendar|个?工作|営業)[ -]?"
    r"|(?P<power>square|sq\.?|cubic) "
    r"|(?P<country>us|canadian|australian) (?=dollar)"
    r"|(?:full|more|extra|whole) |degrees? (?=[cf]\b|cel|cent|fahr)|° ?)?"
    rf"(?P<word>per ?cent\b|(?:percentage|basis) points?|{_WORD})(?P<raised>[²³]|\^?[23]\b)?"
)
_SYNONYMS = {"percent": "%", "per cent": "%", "prozent": "%"}
_SYNONYMS |= {"percentage point": "pp", "basis point": "bps"}
_COUNTRIES = {"us": "usd", "canadian": "cad", "australian": "aud"}
_PER = Cue(
    r"\**(?: ?/ ?| (?:per|an?|each|every) )(?P<unit>[a-z]+)",
    r"\** (?P<adverb>hourly|daily|weekly|monthly|yearly|annually)",
)
_PERIODS = {"daily": "day", "annually": "year", "annum": "year"}
_PLURAL = Cue(r"(?!degrees)[a-z]{2,}[^\Wsui]s|people|children")
_IS_VERB = Cue(
    "applies|remains|goes|comes|gives|leaves|covers|includes|means|seems|equals|makes|stays"
)


def dimension_of(unit: str) -> str:
    """What a unit measures: "time" for both days and hours. Any other is its own dimension."""
    return MEASURES[unit].dimension if unit in MEASURES else unit


def unit_at(folded: str, start: int, end: int) -> Unit:
    """The unit of the number that stands at this place."""
    match = _UNIT.match(folded, end)
    word = match["word"] if match else ""
    name = _SYNONYMS.get(word.removesuffix("s")) or stem(word)
    money = _MONEY.get(name, frozenset()) | _money_before(folded, start)
    if match and (name in _MONEY or (name in MEASURES and not money)):
        end = match.end()
    details = {*money, *_per(folded, end, word), *(_details(match.groupdict()) if match else ())}
    if money:
        return Unit("$", end, frozenset(details))
    if word in FUNCTION_WORDS or _IS_VERB.fullmatch(word):
        return Unit("", end, frozenset(details))
    return Unit(name, end, frozenset(details), bool(_PLURAL.fullmatch(word)))


def _money_before(folded: str, start: int) -> Details:
    if signed := _MONEY_INSIDE.match(folded, start):  # -$5
        return _MONEY[signed[1]]
    found = _MONEY_BEFORE.search_before(folded, start, 9)
    return _MONEY[stem(found[2])] | _MONEY.get(found[1], frozenset()) if found else frozenset()


def _details(said: dict[str, str | None]) -> list[tuple[str, str]]:
    details = []
    if days := said["days"]:
        details.append(("days", "calendar" if days == "calendar" else "business"))
    if country := said["country"]:
        details.append(("code", _COUNTRIES[country]))
    if dimension_of(stem(said["word"] or "")) == "length":
        power = (said["power"] or "")[:1] or (said["raised"] or "")[-1:]
        details.append(("power", "1" if not power else "2" if power in "s²2" else "3"))
    return details


def _per(folded: str, end: int, word: str) -> list[tuple[str, str]]:
    found = _PER.match(folded, end)
    said = "hour" if word in ("mph", "kph") else found and (found["unit"] or found["adverb"])
    measure = said and MEASURES.get(stem(_PERIODS.get(said, said.removesuffix("ly"))))
    return [("per", measure.name)] if measure else []
