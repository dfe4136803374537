"""Numbers as people write them: 1,250.50, 1.250,50, 3/4, 2.5 million, sixty-eight."""

import re
import unicodedata
from collections.abc import Iterator

from phoenix2pytest.checks.language.cue import Cue, any_of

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
FOREIGN_NUMBERS = frozenset(_ELSEWHERE.replace("|", " ").split())
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_SCALES |= {"trillion": 1e12, "lakh": 1e5, "crore": 1e7, "k": 1e3, "bn": 1e9}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8}
_PART = "|".join(_PARTS)
_SCALE = "dozen|hundred|thousand|million|billion|trillion|lakh|crore"
_NAME = "|".join(sorted(_NAMED, key=len, reverse=True))
_THIN_SPACE = r"[ \u00a0\u202f\u2009]"

_NUMBER_WORD = rf"(?:{_NAME}|{_SCALE}|(?:{_PART})s?)\b"

_DIGITS = any_of(
    r"\d{1,3}(?:(?:,\d\d){0,6},\d{3}|(?:\{,\}|\\,|')\d{3}){1,6}(?:\.\d+)?(?!\d)",  # 1,250.50
    rf"\d{{1,3}}(?:(?:\.|{_THIN_SPACE})\d{{3}}){{1,6}}(?:,\d+)?(?!\d)",  # 1.250,50
    r"\d{1,30}(?:\.\d+|,\d\d?(?![\d,]))?(?!\d)",  # 1250.5 or 1250,5
    r"\.\d+",
)
_UNSIGNED = any_of(
    # 2 3/4, but not the start of 3/4/2025
    r"(?:(?P<whole>\d{1,9}) )?(?P<numerator>\d{1,3})/(?P<denominator>\d{1,3})(?![\d/]|\.\d)",
    r"(?P<units>\d{1,9})? ?(?P<glyph>[¼-¾⅐-⅞])",  # 2¾
    rf"(?P<digits>{_DIGITS})(?!\.\d)"
    + any_of(
        r"e(?P<exponent>[-+]?\d\d?)\b",  # 1.5e3
        r" ?(?:[x×*]|\\times) ?10(?P<power>\^\{?-?\d\d?\}?|⁻?[⁰¹²³⁴-⁹]{1,2})",
        rf" ?(?P<scale>{_SCALE}|bn|(?<! )k)\b",  # 2.5k
        "",
    ),
)
# Not in "v2", "gpt-4" or "1,2", but in "EUR20".
_STARTS_A_NUMBER = r"(?:(?<![\w.])|(?<=\b(?:usd|eur|gbp|chf)))(?<![^\W\d]-)(?<!\d[,/])"
_MINUS = any_of(
    r"(?<![\d)%] )(?<![)%\0])[-–][$€£]?",  # not in "80 - 12", nor after a masked date
    r"(?:minus|negative) [$€£]?",
)
_JOINS_NUMBER_WORDS = (
    r"(?:(?<=hundred) and|(?<=thousand) and| and a(?= half)"
    r"|(?<=half) a(?= (?:dozen|million|billion)))?[ -]"
)
_SPELLED = (
    rf"(?:a (?=(?:{_SCALE}|{_PART})\b)|(?=(?:{_NAME}|half)\b))"
    rf"(?:{_NUMBER_WORD}(?:{_JOINS_NUMBER_WORDS}(?={_NUMBER_WORD}))?){{1,12}}"
)
_NUMBER = Cue(
    r"\\d?frac\{(?P<top>\d{1,15})\}\{(?P<bottom>\d{1,15})\}",  # LaTeX
    rf"\b(?:one|1) (?:chance )?in (?P<odds>\d{{1,3}}|{_NAME})\b",
    rf"{_STARTS_A_NUMBER}(?P<minus>{_MINUS})??{_UNSIGNED}",
    r"(?<=\d[,/])(?P<listed>\d{1,30}(?:\.\d+)?)",  # the later items of "1,2,3"
    rf"\b(?P<minus_word>(?:minus|negative) )?(?P<spelled>{_SPELLED})",
    before=r"(?![a-z](?<=[a-z]{2}))",  # Spares the inside of each word all of the above.
)
_GROUPING_MARK = Cue(r"\{,\}|\\,|'", _THIN_SPACE)
_BEFORE_A_SIGN = Cue(r"(?:^|[=:.\n]|'s|\b(?:is|was|be|to|at|of|about|equals))[ *]*\Z")
_BELOW_ZERO = Cue(r"(?: degrees?| ?°[cf]?)? below zero")
_READS_TWO_WAYS = Cue(r"[1-9]\d{0,2}\.\d{3}")
_IS_CONTINENTAL = Cue(r"^0,", r",\d\d?$", r"\..*[,.]")  # 0,125  12,5  1.250.000


def find_numbers(folded: str) -> Iterator[tuple[int, int, tuple[float, ...]]]:
    """Each number's start, end and readings. "1.250" has two, the likelier first."""
    for match in _NUMBER.finditer(folded):
        mark = "minus" if match["minus"] else "minus_word" if match["minus_word"] else ""
        is_signed = bool(mark) and _is_sign(match)
        start = match.end(mark) if mark and not is_signed else match.start()
        sign = -1 if is_signed or _BELOW_ZERO.match(folded, match.end()) else 1
        if readings := _readings(match):
            yield start, match.end(), tuple(sign * reading for reading in readings)


def _is_sign(match: re.Match[str]) -> bool:
    """In "80 minus 12" the word is an operator."""
    is_word = match[0].startswith("minus")
    return not is_word or bool(_BEFORE_A_SIGN.search_before(match.string, match.start(), 10))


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
    if power := match["exponent"] or match["power"]:
        exponent = unicodedata.normalize("NFKC", power).strip("^{}").replace("−", "-")
        return [plain[0] * 10.0 ** int(exponent)]
    scale = _SCALES.get(match["scale"])
    return [round(reading * scale, 9) for reading in plain] if scale else plain


def _digit_readings(digits: str) -> list[float]:
    if digits.isdecimal():
        return [float(digits)]
    digits = _GROUPING_MARK.sub("", digits)
    if _READS_TWO_WAYS.fullmatch(digits):
        return [float(digits), float(digits.replace(".", ""))]
    if _IS_CONTINENTAL.search(digits):
        whole, _, decimals = digits.replace(".", "").partition(",")
        return [float(f"{whole}.{decimals.replace(',', '')}")]
    return [float(digits.replace(",", ""))]


def _spelled(text: str) -> float:
    total = current = 0.0
    for word in text.replace("and a half", "+").replace("-", " ").split():
        if word == "+":
            current += 0.5
        elif word in _NAMED:
            current += _NAMED[word]
        elif word.rstrip("s") in _PARTS:
            current = (current or 1) / _PARTS[word.rstrip("s")]
        elif word in ("dozen", "hundred"):
            current = (current or 1) * _SCALES[word]
        elif word in _SCALES:
            total, current = total + (current or 1) * _SCALES[word], 0
    return total + current
