"""Limits on how many words, sentences or bullets a reply has."""

import re
from collections.abc import Iterator

from phoenix2pytest.candidate import Check, Expectation
from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.checks.language.values import as_value

_UNITS = {
    "words": r"words?",
    "characters": r"char(?:acter)?s?",
    "sentences": r"sentences?",
    "paragraphs": r"paragraphs?",
    "lines": r"lines?(?! of)",
    "bullets": r"bullet(?: ?points?|s)?|items",
}
_NUMBER = any_of(
    r"\d{1,3},\d{3}|\d{1,5}|one|two|three|four|five|six|seven|eight|nine|ten|twelve|fifteen",
    r"twenty|thirty|forty|fifty|a single",
)
_NOT = r"(?:no|not|never|\w+n'?t)(?: (?:be|use|write|have|go|contain))?"
_BEFORE: dict[Expectation, str] = {
    "<=": any_of(
        rf"at most|up to|within|max(?:imum)?(?: of| is|:)?|{_NOT} (?:(?:more|longer) than|over)",
        rf"{_NOT} exceed(?:ing)?|limit(?: is| of|:)|(?:limit(?:ed)?|keep)(?: \w+){{0,2}} to|<=",
    ),
    ">=": rf"at least|min(?:imum)?(?: of| is|:)?|{_NOT} (?:less|fewer|shorter) than|>=",
    "<": r"under|below|(?:less|fewer|shorter) than|<",
    ">": r"over|(?:more|longer) than|>",
    "==": r"exactly|precisely",
}
_AFTER: dict[Expectation, str] = {
    "<=": r"or (?:less|fewer)|max(?:imum)?|at most|tops|limit",
    ">=": r"or more|min(?:imum)?|at least",
    "==": r"exactly",
}
_SPOKEN = {"<=": "at most", ">=": "at least", "<": "under", ">": "over", "==": "exactly"}
_COUNT = Cue(
    rf"(?<![\w.-])(?:(?P<before>{'|'.join(_BEFORE.values())}) ?)?"
    rf"(?:(?:between )?(?P<low>{_NUMBER})(?: ?[-–] ?(?=\d)| to | and | or ))?(?P<number>{_NUMBER})"
    rf"(?P<plus>\+| or more)?[ -](?:(?:short|brief|complete|full) )?"
    rf"(?P<unit>{'|'.join(_UNITS.values())})(?: long)?"
    rf"(?: (?P<after>{'|'.join(_AFTER.values())}))?\b"
)
_ROUGHLY = Cue(r"(?:about|around|roughly|approx\w*\.?|nearly|~|these|those|following|the) ?$")


def limits_in(plain: str) -> Iterator[tuple[tuple[int, int], str, list[Check], str]]:
    """Each one's place, its unit, its checks, and the limit in words."""
    for found in _COUNT.finditer(plain):
        unit = next(unit for unit, spelled in _UNITS.items() if re.match(spelled, found["unit"]))
        bounds = _bounds(found, unit)
        is_rough = not found["after"] and _ROUGHLY.search_before(plain, found.start(), 16)
        if bounds and not is_rough and (found["unit"] != "items" or "bullet" in plain):
            asserted = [Check.that("count", unit).compared(*bound) for bound in bounds]
            spoken = f"{' and '.join(f'{_SPOKEN[sign]} {n}' for sign, n in bounds)} {unit}"
            yield found.span(), unit, asserted, spoken


def _bounds(found: re.Match[str], unit: str) -> list[tuple[Expectation, int]]:
    spelled = (as_value(found[group] or "") for group in ("low", "number"))
    low, number = (int(value.number) if value else 1 for value in spelled)  # "a single" is 1
    signs = [sign for sign, forms in _BEFORE.items() if re.fullmatch(forms, found["before"] or "")]
    signs += [sign for sign, forms in _AFTER.items() if re.fullmatch(forms, found["after"] or "")]
    if found["low"] and signs[:1] != ["<="]:
        return [(">=", low), ("<=", number)] if low < number and not signs else []
    if signs or found["plus"]:
        return [(signs[0] if signs else ">=", number)]
    # Nobody means "a 200-word story" to the word.
    return [] if unit in ("words", "characters") and number > 5 else [("==", number)]
