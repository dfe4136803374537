"""Numbers as people write them: 1,250.50, 1.250,50, 3/4, 2.5 million, sixty-eight."""

import re
import unicodedata
from collections.abc import Iterator

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NAMED = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), 2)
}
# Two to twelve in German, French, Spanish and Portuguese, but for those that are English words.
_ELSEWHERE = (
    "zwei deux dois duas|drei trois tres|vier quatre cuatro quatro|funf cinq cinco|sechs seis"
    "|sieben siete sete|acht huit ocho oito|neun nueve nove|zehn dix diez dez|onze|zwolf douze doce"
)
_NAMED |= {w: value for value, words in enumerate(_ELSEWHERE.split("|"), 2) for w in words.split()}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_SCALES |= {"trillion": 1e12, "k": 1e3, "m": 1e6, "bn": 1e9, "b": 1e9}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8}
_PART = "|".join(_PARTS)
_SCALE = "dozen|hundred|thousand|million|billion|trillion"
_NAME = "|".join(sorted(_NAMED, key=len, reverse=True))
_THIN_SPACE = r"[ \u00a0\u202f\u2009]"

_NUMBER = re.compile(
    rf"""
      \\d?frac\{{(?P<top>\d{{1,15}})\}}\{{(?P<bottom>\d{{1,15}})\}}
    | \b(?:one|1)\ (?:chance\ )?in\ (?P<odds>\d{{1,3}}|{_NAME})\b
    | (?<![\w.])(?<![^\W\d]-)(?<!\d[,/])
      (?P<minus>(?<![\d)%]\ )(?<![)%\0])-[$€£]?|(?:minus|negative)\ (?=\d))??
      (?: (?:(?P<whole>\d{{1,9}})\ )?(?P<numerator>\d{{1,3}})/(?P<denominator>\d{{1,3}})(?![\d/]|\.\d)
        | (?P<units>\d{{1,9}})?\ ?(?P<glyph>[¼-¾⅐-⅞])
        | (?P<digits>
              \d{{1,3}}(?:(?:,\d\d)*,\d{{3}}|(?:\{{,\}}|\\,|')\d{{3}}){{1,6}}(?:\.\d+)?(?!\d)
            | \d{{1,3}}(?:(?:\.|{_THIN_SPACE})\d{{3}}){{1,6}}(?:,\d+)?(?!\d)
            | \d{{1,30}}(?:\.\d+|,\d\d?(?![\d,]))?(?!\d)
            | \.\d+ )
          (?!\.\d)
          (?:\ ?(?P<scale>{_SCALE}|bn)\b|(?P<suffix>[kmb])\b)? )
    | (?<=\d[,/])(?P<listed>\d{{1,30}}(?:\.\d+)?)
    | \b(?P<spelled>
          (?:a\ (?=(?:{_SCALE}|{_PART})\b)|(?=(?:{_NAME}|half)\b))
          (?:(?:{_NAME}|{_SCALE}|(?:{_PART})s?)\b
             (?:(?:(?<=hundred)\ and|(?<=thousand)\ and|\ and\ a(?=\ half))?[\ -]
                (?=(?:{_NAME}|{_SCALE}|(?:{_PART})s?)\b))?){{1,12}} )
    """,
    re.VERBOSE,
)


def find_numbers(folded: str) -> Iterator[tuple[int, int, tuple[float, ...]]]:
    """Each number's start, end and readings. "1.250" has two, the likelier first."""
    for match in _NUMBER.finditer(folded):
        sign = -1 if match["minus"] and _is_sign(match) else 1
        start = match.start() if sign < 0 or not match["minus"] else match.end("minus")
        if readings := _readings(match):
            yield start, match.end(), tuple(sign * reading for reading in readings)


def _is_sign(match: re.Match[str]) -> bool:
    """In "80 minus 12" the word is an operator."""
    before = match.string[max(match.start() - 8, 0) : match.start()]
    return match["minus"].startswith("-") or before.endswith((" is ", "= ", ": ", " be ", "'s "))


def _readings(match: re.Match[str]) -> list[float]:
    if top := match["top"] or match["numerator"]:
        if match[0] == "50/50":
            return [0.5]
        bottom = int(match["bottom"] or match["denominator"])
        return [int(match["whole"] or 0) + int(top) / bottom] if bottom else []
    if odds := match["odds"]:
        return [1 / count] if (count := _NAMED[odds] if odds in _NAMED else int(odds)) else []
    if match["glyph"]:
        return [int(match["units"] or 0) + unicodedata.numeric(match["glyph"])]
    if match["spelled"]:
        return [_spelled(match["spelled"])]
    plain = _digit_readings(match["digits"] or match["listed"])
    scale = _SCALES.get(match["scale"] or match["suffix"], 1)
    scaled = [round(reading * scale, 9) for reading in plain] if scale > 1 else plain
    if match["suffix"] in ("m", "b"):  # "5m" is metres or minutes, unless it is money
        is_money = match.string[max(match.start() - 1, 0)] in "$€£"
        return scaled if is_money else plain + scaled
    return scaled


def _digit_readings(digits: str) -> list[float]:
    digits = re.sub(rf"\{{,\}}|\\,|'|{_THIN_SPACE}", "", digits)
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", digits):
        return [float(digits), float(digits.replace(".", ""))]
    if re.search(r"^0,|,\d\d?$|\..*,|\..*\.", digits):
        whole, _, decimals = digits.replace(".", "").partition(",")
        return [float(f"{whole}.{decimals.replace(',', '')}")]
    return [float(digits.replace(",", ""))]


def _spelled(text: str) -> float:
    whole, has_half, _ = text.partition(" and a half")
    total = current = 0.0
    for word in re.findall(r"[a-z]+", whole):
        if word in _NAMED:
            current += _NAMED[word]
        elif word.rstrip("s") in _PARTS:
            current = (current or 1) / _PARTS[word.rstrip("s")]
        elif word in ("dozen", "hundred"):
            current = (current or 1) * _SCALES[word]
        elif word in _SCALES:
            total, current = total + (current or 1) * _SCALES[word], 0
    return total + current + (0.5 if has_half else 0)
