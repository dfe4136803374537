"""Dates and times of day as people write them."""

import re
from collections.abc import Iterator
from typing import Literal

from phoenix2pytest.checks.language.cue import Cue, any_of

Kind = Literal["number", "date", "time"]
Found = tuple[Kind, int, int, tuple[float, ...]]
"""A value's kind, start, end and readings."""

# Each month in English, Spanish, French, German, Italian and Portuguese.
_MONTHS = (
    "jan(?:uary|uar|vier|eiro)?|enero|gennaio",
    "feb(?:ruary|ruar|rero|braio)?|fevrier|fevereiro",
    "mar(?:ch|zo|s|z|co)?",
    "apr(?:il|ile)?|abril|avril",
    "may(?! (?:be|have|not|also|apply|seem|vary|take|need|still)\\b)|mayo|mai|maggio|maio",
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
_PART_OF_DAY = r"(?: in the (?:morning|afternoon|evening)| at night| tonight)"
_OPENS_WITH_A_DIGIT = any_of(
    r"(?P<y1>\d{4})[-/.](?P<m1>\d\d?)[-/.](?P<d1>\d\d?)(?!\d)",  # 2025-03-05
    r"(?P<first>\d\d?)(?P<mark>[./-])(?P<second>\d\d?)(?P=mark)"  # 5/3/2025
    r"(?P<y2>\d{4}|(?<=/)\d\d)\b",
    rf"(?P<d3>\d\d?)(?:st|nd|rd|th|er|\.)?[ -](?:of |de )?(?P<m3>{_MONTH})\b"  # 5th of March
    r"(?:\.?,?[ -](?:de |of )?(?P<y3>\d{4})\b)?",
    r"(?<![\d.:])(?P<h5>\d\d?)(?:[:.](?P<n5>[0-5]\d)(?::00)?| o'clock)?"  # 5:30 pm
    rf"(?P<half> ?[ap]\.?m|{_PART_OF_DAY})\b",
    r"(?<![\d.:])(?P<h6>[01]?\d|2[0-4])[:h](?P<n6>[0-5]\d)(?::[0-5]\d)?z?\b",  # 17:30
    r"(?P<h7>[01]?\d|2[0-4]) (?:o'clock|uhr)\b",
)
_OPENS_WITH_A_WORD = any_of(
    rf"(?P<m4>{_MONTH})\.? (?:the )?(?P<d4>\d\d?)(?:st|nd|rd|th)?\b(?![:.]\d)"  # March 5th
    r"(?:,? (?:of )?(?P<y4>\d{4})\b)?",
    rf"(?P<m5>{_MONTH})\.?,? (?:of |de )?(?P<y5>(?:1[5-9]|20)\d\d)\b",  # March 2025
    r"(?P<named>noon|midday|midnight)\b",
)
# The look-aheads spare most words all the rest.
_DATE_OR_TIME = Cue(
    rf"(?=\d){_OPENS_WITH_A_DIGIT}",
    f"(?=[adefgjlmnos]){_OPENS_WITH_A_WORD}",
    before=r"(?:\b|(?<=\dt))",
)
_USES_24_HOURS = Cue(r"\b(?:1[3-9]|2[0-3])[:h][0-5]\d")
_MORNING = Cue(r"a\.?m|morning")


def find_dates_and_times(folded: str) -> Iterator[Found]:
    """ "5/3/2025" and "5:30" have two readings."""
    uses_24_hours = bool(_USES_24_HOURS.search(folded))
    for match in _DATE_OR_TIME.finditer(folded):
        is_time = match["h5"] or match["h6"] or match["h7"] or match["named"]
        if readings := _time(match, uses_24_hours) if is_time else _date(match):
            yield "time" if is_time else "date", match.start(), match.end(), readings


def date_readings(year: int, *months_and_days: tuple[int, int]) -> tuple[float, ...]:
    """YYYYMMDD for each that can be a date, with zeros for a missing year or day."""
    possible = ((m, d) for m, d in dict.fromkeys(months_and_days) if 0 < m <= 12 and d <= 31)
    return tuple(year * 1e4 + month * 100 + day for month, day in possible)


def time_readings(hour: int, minutes: int, half: str) -> tuple[float, ...]:
    """Minutes since midnight. `half` is "a", "p", "24", or blank if the text does not say."""
    if hour > 24:
        return ()
    if half in ("a", "p") and hour <= 12:
        return ((hour % 12 + 12 * (half == "p")) * 60 + minutes,)
    hours = [hour, hour + 12] if not half and 0 < hour < 12 else [hour % 24]
    return tuple(each * 60 + minutes for each in hours)


def _date(match: re.Match[str]) -> tuple[float, ...]:
    year = int(match["y1"] or match["y2"] or match["y3"] or match["y4"] or match["y5"] or 0)
    if match["first"]:
        first, second = int(match["first"]), int(match["second"])
        orders = [(second, first)] + ([] if match["mark"] == "." else [(first, second)])
        return date_readings(year + 2000 * (year < 100), *orders)
    named = _MONTH_NUMBER.fullmatch(match["m3"] or match["m4"] or match["m5"] or "")
    month = named.lastindex if named and named.lastindex else int(match["m1"])
    return date_readings(year, (month, int(match["d1"] or match["d3"] or match["d4"] or 0)))


def _time(match: re.Match[str], uses_24_hours: bool) -> tuple[float, ...]:
    if match["named"]:
        return (0 if match["named"] == "midnight" else 720,)
    hour = match["h5"] or match["h6"] or match["h7"]
    if match["half"]:
        half = "a" if _MORNING.search(match["half"]) else "p"
    else:
        half = "24" if uses_24_hours or hour.startswith("0") else ""
    return time_readings(int(hour), int(match["n5"] or match["n6"] or 0), half)
