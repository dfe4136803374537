"""A text as the finders of running text see it. Each look is bounded, to keep the time linear."""

import re
from typing import NamedTuple

from phoenix2pytest.redact.hits import Kind, Voice
from phoenix2pytest.redact.words import any_of, phrases

_REACH = 120
_SENTENCE_END = re.compile(r"(?<!\b[a-z])(?<!\b(?:mr|ms|dr|st|no|nr))(?<!mrs)[.!?]\s|[。！？\n\t]")
_CURRENCY_BEFORE = re.compile(r"(?:[$€£¥₹₩]|\b(?:USD|EUR|GBP|CHF|R[sp]\.?)) ?$|\d[,:]$")
_UNIT_AFTER = re.compile(rf",\d{{3}}\b|[.,]\d\d?\b(?![.,/-]\d)| ?{any_of('topics.units')}")
_DECIMAL = re.compile(r"\d+\.\d\d?")


class Prose(NamedTuple):
    text: str
    lower: str
    voice: Voice
    asked: tuple[Kind | None, ...] = ()
    """What the turn before it asked for."""

    def lead_up(self, position: int) -> str:
        """The start of the sentence, up to `position`, in lower case."""
        return _SENTENCE_END.split(self.lower[max(0, position - _REACH) : position])[-1]

    def rest(self, position: int) -> str:
        """The rest of the sentence, in lower case."""
        end = _SENTENCE_END.search(self.lower, position, position + _REACH)
        return self.lower[position : end.start() + 1 if end else position + _REACH]

    def sentence(self, position: int) -> str:
        return self.lead_up(position) + self.rest(position)

    def around(self, position: int) -> str:
        return self.lower[max(0, position - _REACH) : position + _REACH]


def mentions(lower: str, *lists: str) -> bool:
    return any(phrases(name).search(lower) for name in lists)


def is_figure(text: str, start: int, end: int) -> bool:
    """An amount or a measure, whatever it may look like."""
    return bool(
        _CURRENCY_BEFORE.search(text, max(0, start - 5), start)
        or _UNIT_AFTER.match(text[end : end + 12].lower())
        or _DECIMAL.fullmatch(text, start, end)
    )
