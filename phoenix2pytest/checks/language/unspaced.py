"""Numbers, dates and times in Chinese, Japanese, Korean and Thai, which put no space round them."""

import re
from collections.abc import Iterator

from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.checks.language.dates import Found, date_readings, time_readings
from phoenix2pytest.checks.language.units import UNSPACED_UNIT

_DIGITS = {digit: value for value, digit in enumerate("〇一二三四五六七八九")}
_DIGITS |= {"零": 0, "两": 2, "兩": 2}
_SCALES = {
    name: 10**power
    for power, names in {
        1: "十 십 สิบ",
        2: "百 백 ร้อย",
        3: "千 천 พัน",
        4: "万 萬 만 หมื่น",
        5: "แสน",
        6: "ล้าน",
        8: "亿 億 억",
        12: "兆 조",
    }.items()
    for name in names.split()
}
_HAN = f"[{''.join(_DIGITS)}十]"
_SCALE = f"(?!千[克米]|百分|만큼|조각){any_of(*_SCALES)}"  # not "kilogram", "percent" or "as much"
_ARABIC = r"\d{1,15}(?:,\d{3}){0,4}(?:\.\d{1,9})?"
_NUMBER = Cue(
    rf"(?<![\d.,])-?(?:{_ARABIC} ?(?:{_SCALE}){{1,3}} ?){{1,5}}(?:{_ARABIC})?(?<! )",  # 1万2000
    # A lone numeral is often part of a word, so it needs a unit: 三年, but not 一起.
    rf"(?<!第)(?!十分(?![钟鐘間])){_HAN}"
    rf"(?:(?:{_HAN}|{_SCALE}){{1,20}}|(?={UNSPACED_UNIT})|(?<!一)(?=[个個人件次]))",
)
_PIECE = Cue(_ARABIC, _HAN, *_SCALES)
_THAI_MONTHS = (
    *("มกราคม", "กุมภาพันธ์", "มีนาคม", "เมษายน", "พฤษภาคม", "มิถุนายน"),
    *("กรกฎาคม", "สิงหาคม", "กันยายน", "ตุลาคม", "พฤศจิกายน", "ธันวาคม"),
)
_BUDDHIST_ERA = 543
_SMALL = rf"(?:(?<!\d)\d\d?|{_HAN}{{1,3}})"
_DATE = Cue(
    rf"(?:(?P<year>\d{{4}}|{_HAN}{{4}}) ?[年년] ?)?(?P<month>{_SMALL}) ?[月월]"
    rf"(?: ?(?P<day>{_SMALL}) ?[日号號일])?"
)
_THAI_DATE = Cue(
    rf"(?:(?P<day>{_SMALL}) ?)?(?P<month>{any_of(*_THAI_MONTHS)})"
    r"(?: ?(?:[พค]\.ศ\. ?)?(?P<year>\d{4}))?"
)
_TIME = Cue(
    r"(?:(?:(?P<am>上午|早上|凌晨|午前|오전)|(?P<pm>下午|晚上|傍晚|午後|오후)) ?)?"
    rf"(?P<hour>(?(am){_SMALL}|(?(pm){_SMALL}|(?<![\d.])\d\d?)))"
    r"(?:[:.](?P<digits>[0-5]\d)(?(am)|(?(pm)| ?น\.))"
    rf"| ?(?:[点點时](?![积積数券]|\d+(?![\d分]))|時(?!間)|시(?!간))"
    rf"(?: ?(?P<minute>{_SMALL}) ?[分분]| ?(?P<half>[半반]))?)"
)


def find_unspaced(folded: str) -> Iterator[Found]:
    """Dates, then times, then numbers. They may overlap."""
    for match in (*_DATE.finditer(folded), *_THAI_DATE.finditer(folded)):
        if (match["year"] or match["day"]) and (readings := _date(match)):
            yield "date", *match.span(), readings
    for match in _TIME.finditer(folded):
        minutes = 30 if match["half"] else _number(match["digits"] or match["minute"])
        half = "a" if match["am"] else "p" if match["pm"] else ""
        if readings := time_readings(int(_number(match["hour"])), int(minutes), half):
            yield "time", *match.span(), readings
    for match in _NUMBER.finditer(folded):
        yield "number", *match.span(), (_number(match[0]) * (-1 if match[0][0] == "-" else 1),)


def _date(match: re.Match[str]) -> tuple[float, ...]:
    year, day = int(_number(match["year"])), int(_number(match["day"]))
    if match["month"] in _THAI_MONTHS:
        year -= _BUDDHIST_ERA if year > 2400 else 0
        return date_readings(year, (_THAI_MONTHS.index(match["month"]) + 1, day))
    return date_readings(year, (int(_number(match["month"])), day))


def _number(text: str | None) -> float:
    """A scale multiplies all the smaller terms before it: 三千五百万 is (3000 + 500) * 10000."""
    terms: list[float] = []
    current = 0.0
    pieces = _PIECE.findall(text or "")
    for piece in pieces:
        if scale := _SCALES.get(piece):
            while terms and terms[-1] < scale:
                current += terms.pop()
            terms.append((current or 1) * scale)
            current = 0
        else:
            current = current * 10 + float(_DIGITS.get(piece, piece.replace(",", "")))
    if len(pieces) > 2 and pieces[-1] in _DIGITS and pieces[-2] in _SCALES:
        current *= _SCALES[pieces[-2]] / 10  # 一万五 is 15,000
    return round(sum(terms) + current, 9)
