"""A text as the finders see it. Each look is bounded, to keep the time linear."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from phoenix2pytest.redact.hits import Kind, Span, Voice, lazy, outermost
from phoenix2pytest.redact.words import LETTERS, Wording, listed

LABELS = {
    "labels.harmless": None,
    "labels.birth_date": Kind.BIRTH_DATE,
    "labels.password": Kind.PASSWORD,
    "labels.postcode": Kind.ADDRESS,
    "labels.phone": Kind.PHONE,
    "labels.id": Kind.ID,
    "labels.code": Kind.CODE,
    "labels.user": Kind.USER,
    "labels.account": Kind.ACCOUNT,
}
_REACH = 120
_SENTENCE_END = lazy(r"[.!?](?<!\b[a-z].)(?<!\b(?:mr|ms|dr|st|no|nr).)(?<!mrs.)\s|[。！？\n\t]")
_CURRENCY_BEFORE = lazy(r"(?:[$€£¥₹₩]|\b(?:USD|EUR|GBP|CHF|R[sp]\.?)) ?$|\d[,:]$")
_UNIT_AFTER = lazy(r",\d{3}\b|[.,]\d\d?\b(?![.,/-]\d)| ?[%€$£円元원]")
_WORD = lazy(rf"[{LETTERS}]+|\d")

_ESCAPE = lazy(r"(?<!\\)\\++(?:[nrt]|u([0-9a-fA-F]{4}))")
_TYPOGRAPHY = lazy("([\u00a0\u2009\u202f])|[\u2010-\u2013]")
_IMAGE_DATA = lazy(r"data:image/[\w.+-]{1,40};base64,[A-Za-z0-9+/=]*+")

Asked = tuple[Kind | None, ...]
"""The kinds of value that the turn before a text asked for."""


class Label(NamedTuple):
    """Words that say what a value is."""

    start: int
    end: int
    kind: Kind | None
    """None for a harmless number, such as an order's."""


class View:
    r"""A text with its JSON escapes and typography read, its images blank, and the way back.

    Without it, the address in `"To:\nann@corp.com"` would start at the `n`, and replacing it would
    leave a stray backslash.
    """

    def __init__(self, original: str) -> None:
        self._original = original
        self._escapes: list[int] = []
        self._shifts = [0]
        text = _ESCAPE.sub(self._read, original) if "\\" in original else original
        if not text.isascii():
            text = _TYPOGRAPHY.sub(lambda match: " " if match[1] else "-", text)
        self.text = _IMAGE_DATA.sub(lambda image: " " * len(image[0]), text)

    def written(self, start: int, end: int) -> str:
        """A span of `text`, as the original has it."""
        start, end = (at + self._shifts[bisect_left(self._escapes, at)] for at in (start, end))
        return self._original[start:end]

    def _read(self, escape: re.Match[str]) -> str:
        self._escapes.append(escape.start() - self._shifts[-1])
        self._shifts.append(self._shifts[-1] + len(escape[0]) - 1)
        character = chr(int(escape[1], 16)) if escape[1] else "\t"
        # These would end the JSON string in which they stand.
        return "\t" if character in "\"'\\\n" else character


class Prose:
    def __init__(self, text: str, voice: Voice, asked: Asked = ()) -> None:
        self.text, self.lower, self.voice, self.asked = text, Wording.of(text), voice, asked

    def lead_up(self, position: int) -> Wording:
        """The start of the sentence, up to `position`."""
        lead = _SENTENCE_END.split(self.lower[max(0, position - _REACH) : position])[-1]
        return self.lower.part(position - len(lead), position)

    def rest(self, position: int) -> Wording:
        """The rest of the sentence."""
        end = _SENTENCE_END.search(self.lower, position, position + _REACH)
        return self.lower.part(position, end.start() + 1 if end else position + _REACH)

    def around(self, position: int) -> Wording:
        return self.lower.part(position - _REACH, position + _REACH)

    @cached_property
    def labels(self) -> list[Label]:
        """In order. One within another is left out, as "code" is in "error code"."""
        found = (Label(*at, kind) for name, kind in LABELS.items() for at in self.lower.spans(name))
        return list(outermost(found))

    @cached_property
    def in_english(self) -> bool:
        return self.lower.has("topics.english")

    def labels_between(self, start: int, end: int) -> list[Label]:
        return self.labels[bisect_left(self.labels, (start,)) : bisect_left(self.labels, (end,))]


def stretches(positions: Iterable[int], reach: int) -> list[Span]:
    """What lies within reach of some cues, so that the rest of a long text need not be read."""
    spans: list[Span] = []
    for position in sorted(positions):
        start = spans.pop()[0] if spans and spans[-1][1] >= position - reach else position - reach
        spans.append((max(0, start), position + reach))
    return spans


def is_a_link(gap: str) -> bool:
    """Whether it may stand between a label and its value without changing the subject."""
    return len(gap) < 45 and listed("labels.links").issuperset(_WORD.findall(gap))


def ends_with(lead: str, name: str) -> bool:
    """Whether the last word, or the last two, are in a list."""
    words = _WORD.findall(lead[-30:])
    return not listed(name).isdisjoint([*words[-1:], " ".join(words[-2:])])


def is_figure(text: str, start: int, end: int) -> bool:
    """An amount or a measure, whatever it may look like."""
    unit = re.match(r" ?(\w+)", text[end : end + 12].lower())
    return bool(
        _CURRENCY_BEFORE.search(text, start - 5, start)
        or _UNIT_AFTER.match(text, end)
        or (unit and unit[1] in listed("topics.units"))
        or re.fullmatch(r"\d+\.\d\d?", text[start:end])
    )


@lru_cache(maxsize=1024)
def asked_for(turn: str) -> Asked:
    """The kinds of value that the end of an assistant's turn asks for."""
    question = Prose(turn[-300:], Voice.ASSISTANT)
    lower = question.lower
    if not (re.search(r"[?？؟]|:\s*$", lower) or lower.has("labels.requests")):
        return ()
    kinds = [label.kind for label in question.labels]
    if lower.has("names.fields"):
        kinds.append(Kind.NAME)
    if len(lower.spans("labels.address")) > len(lower.spans("labels.not_an_address")):
        kinds.append(Kind.ADDRESS)
    # In "the number of the order on your account", the order is what is asked for.
    if re.search(r"\b(?:order|booking|tracking|invoice|ticket) (?:number|id|ref|code)", lower):
        kinds = [kind for kind in kinds if kind not in (Kind.ACCOUNT, Kind.CODE)]
    return tuple(dict.fromkeys(kinds))
