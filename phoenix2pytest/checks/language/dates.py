"""Dates and times of day as people write them."""

import re
from collections.abc import Iterator
from typing import Literal

from phoenix2pytest.checks.language.cue import Cue, any_of

# Each month in English, Spanish, French, German, Italian and Portuguese.
_MONTHS = (
    "jan(?:uary|uar|vier|eiro)?|enero|gennaio",
    "feb(?:ruary|ruar|rero|braio)?|fevrier|fevereiro",
    "mar(?:ch|zo|s|z|co)?",
    "apr(?:il|ile)?|abril|avril",
    "may|mayo|mai|maggio|maio",
    "june?|junio?|juin|giugno|junho",
    "july?|julio?|juillet|luglio|julho",
    "aug(?:ust)?|agosto|aout",
    "sep(?:t|tember|tiembre|tembre)?|settembre|setembro",
    "oct(?:ober|ubre|obre)?|oktober|ottobre|outubro",
    "nov(?:ember|iembre|embre|embro)?",
    "dec(?:ember|embre)?|diciembre|dezember|dicembre|dezembro",
)
_MONTH = "|".join(_MONTHS)
_MONTH_NUMBER = Cue(*(f"({names})" for names in _MONTHS))
# A group is named for its part (year, month, day, hour, miNute) and numbered for its layout.
_OPENS_WITH_A_DIGIT = any_of(
    r"(?P<y1>\d{4})[-/](?P<m1>\d\d?)[-/](?P<d1>\d\d?)(?!\d)",  # 2025-03-05
    r"(?P<first>\d\d?)(?P<mark>[./-])(?P<second>\d\d?)(?P=mark)(?P<y2>\d{4})\b",  # 5/3/2025
    rf"(?P<d3>\d\d?)(?:st|nd|rd|th|er|\.)? (?:of |de )?(?P<m3>{_MONTH})\b"  # 5th of March
    r"(?:\.?,? (?:de )?(?P<y3>\d{4})\b)?",
    r"(?<![\d.:])(?P<h5>\d\d?)(?:[:.](?P<n5>[0-5]\d))? ?(?P<half>[ap])\.?m\b",  # 5:30 pm
    r"(?<![\d.:])(?P<h6>[01]?\d|2[0-4])[:h](?P<n6>[0-5]\d)(?::[0-5]\d)?\b",  # 17:30
    r"(?P<h7>[01]?\d|2[0-4]) (?:o'clock|uhr)\b",
)
_OPENS_WITH_A_WORD = any_of(
    rf"(?P<m4>{_MONTH})\.? (?:the )?(?P<d4>\d\d?)(?:st|nd|rd|th)?\b(?![:.]\d)"  # March 5th
    r"(?:,? (?P<y4>\d{4})\b)?",
    r"(?P<named>noon|midday|midnight)\b",
)
# The look-aheads spare most words all the rest.
_DATE_OR_TIME = Cue(
    rf"(?=\d){_OPENS_WITH_A_DIGIT}", f"(?=[adfjmnos]){_OPENS_WITH_A_WORD}", before=r"\b"
)


def find_dates_and_times(
    folded: str,
) -> Iterator[tuple[Literal["date", "time"], int, int, tuple[float, ...]]]:
    """Each one's kind, start, end and readings. "5/3/2025" and "5:30" have two."""
    for match in _DATE_OR_TIME.finditer(folded):
        is_time = match["h5"] or match["h6"] or match["h7"] or match["named"]
        if readings := _time_readings(match) if is_time else _date_readings(match):
            yield "time" if is_time else "date", match.start(), match.end(), readings


def _date_readings(match: re.Match[str]) -> tuple[float, ...]:
    year = int(match["y1"] or match["y2"] or match["y3"] or match["y4"] or 0)
    if match["first"]:
        first, second = int(match["first"]), int(match["second"])
        candidates = [(second, first)] + ([] if match["mark"] == "." else [(first, second)])
    else:
        named = _MONTH_NUMBER.fullmatch(match["m3"] or match["m4"] or "")
        month = named.lastindex if named and named.lastindex else int(match["m1"])
        candidates = [(month, int(match["d1"] or match["d3"] or match["d4"]))]
    return tuple(year * 1e4 + m * 100 + d for m, d in candidates if 0 < m <= 12 and 0 < d <= 31)


def _time_readings(match: re.Match[str]) -> tuple[float, ...]:
    if match["named"]:
        return (0 if match["named"] == "midnight" else 720,)
    written = match["h5"] or match["h6"] or match["h7"]
    hour, minutes = int(written), int(match["n5"] or match["n6"] or 0)
    if match["half"]:
        return ((hour % 12 + 12 * (match["half"] == "p")) * 60 + minutes,)
    may_be_afternoon = len(written) == 1 or hour in (10, 11)
    hours = [hour % 24, hour + 12] if may_be_afternoon else [hour % 24]
    return tuple(each * 60 + minutes for each in hours)
