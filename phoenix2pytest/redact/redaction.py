"""One case, redacted: first every private value is found, then each is replaced everywhere."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from threading import Lock
from typing import Generic, NoReturn, TypeVar

from phoenix2pytest.episode import Episode
from phoenix2pytest.redact.hits import JSON_NUMBER, Hit, Kind, View, Voice
from phoenix2pytest.redact.kin import Kin
from phoenix2pytest.redact.ledger import Ledger, Swap
from phoenix2pytest.redact.numbers import digits_of
from phoenix2pytest.redact.reliance import is_relied_on
from phoenix2pytest.redact.search import Finders, PassageScan
from phoenix2pytest.redact.sifting import Sieve
from phoenix2pytest.redact.stand_ins import STAND_IN, Replacement
from phoenix2pytest.redact.walk import Passage, Walk

_BEFORE_JSON_NUMBER = re.compile(r"""(?:["']\s?:|[\[,])\s*-?$""")
_STAND_IN_OR_ITS_END = re.compile(rf"{STAND_IN.pattern}|(?<![\d.])\d{{4}}(?!\d)", re.VERBOSE)
_AFTER_JSON_NUMBER = re.compile(r"\s*+[,\]}]")

_MOST_ROUNDS = 6
"""It keeps the time linear, however long a chain of neighbours is."""

Finds = dict[Passage, tuple[list[Hit], list[Hit]]]
Subject = TypeVar("Subject")
T = TypeVar("T")
Span = TypeVar("Span", Hit, Swap)


class Redaction(Generic[Subject]):
    """A redacted copy, and the way between its stand-ins and the real values.

    It holds the real values, so it lives in memory only.
    """

    def __init__(self, subject: Subject, search: Finders) -> None:
        self._search, self._ledger, self._lock = search, Ledger(), Lock()
        episode = getattr(subject, "trace", subject)
        self._episode = episode if isinstance(episode, Episode) else None
        voice = Voice.USER if isinstance(subject, str) else Voice.ASSISTANT
        self._subject_scans: list[PassageScan] = []
        self.redacted: Subject = self._in_rounds(subject, voice, is_subject=True)
        self.counts: Counter[str] = self._ledger.counts.copy()
        """How many distinct values of each kind the subject held."""

    @property
    def replacements(self) -> list[Replacement]:
        """Every stand-in so far, with those of single words of names and of last four digits."""
        return list(self._ledger.replacements.values())

    @property
    def relied_on(self) -> list[Replacement]:
        """The replaced values from which the right reply seems to be worked out, such as an age.

        An application that is sent their stand-ins would rightly answer something else.
        """
        episode = self._episode
        return [item for item in self.replacements if episode and is_relied_on(item, episode)]

    def text(self, text: str) -> str:
        """Redact a further reply or note, with the same stand-ins. New values get new ones."""
        return self.data(text)

    def data(self, data: T) -> T:
        """Like `text`, for tool calls, an episode or any other nested data."""
        with self._lock:
            return self._in_rounds(data, Voice.ASSISTANT)

    def restore(self, text: str) -> str:
        """Put the real values back, each as it was first written."""
        real = {stand_in: item.real for stand_in, item in self._ledger.replacements.items()}
        # In JSON, a stand-in for a number is reduced to its digits.
        for item in self.replacements:
            if item.kind in (Kind.PHONE, Kind.ID):
                real.setdefault(digits_of(item.stand_in), digits_of(item.real))

        def restored(match: re.Match[str]) -> str:
            words = (real.get(word, word) for word in match[0].split(" "))
            return real.get(match[0]) or " ".join(words)

        return _STAND_IN_OR_ITS_END.sub(restored, text)

    def __reduce__(self) -> NoReturn:
        raise TypeError("A Redaction holds private values, and cannot be stored or copied.")

    def _scan(self, data: T, voice: Voice) -> tuple[dict[Passage, PassageScan], T]:
        scans: dict[Passage, PassageScan] = {}

        def look(passage: Passage) -> str:
            if passage not in scans:
                scans[passage] = self._search.scan(passage)
            return passage.text

        return scans, Walk(self._search.keys, look).copy(data, Passage("", voice))

    def _in_rounds(self, data: T, voice: Voice, is_subject: bool = False) -> T:
        """Each round may find more beside the stand-ins of the one before."""
        for round_number in range(_MOST_ROUNDS):
            scans, data = self._scan(data, voice)
            if is_subject:
                self._subject_scans = list(scans.values())
                self._sieve = Sieve(self._subject_scans, self._episode)
            kin = Kin(self.replacements)
            found = {passage: self._sieve.private(scan, kin) for passage, scan in scans.items()}
            may_hold_echoes = round_number == 0 and self._ledger.counts
            if not may_hold_echoes and not any(any(tiers) for tiers in found.values()):
                break
            data = self._replaced(data, voice, scans, found)
        return data

    def _replaced(
        self, data: T, voice: Voice, scans: dict[Passage, PassageScan], found: Finds
    ) -> T:
        self._ledger.reserve(scan.text for scan in {*self._subject_scans, *scans.values()})
        self._subject_scans = []

        # The certain finds are numbered first. So a stored case that holds stand-ins only for
        # those, redacted again, equals its original redacted.
        swaps: dict[Passage, list[Swap]] = {passage: [] for passage in scans}
        for tier in (0, 1):
            for passage, scan in scans.items():
                hits = found[passage][tier]
                for hit in _beside(swaps[passage], hits) if tier else _outermost(hits):
                    stand_in = self._ledger.enter(hit.kind, scan.view.written(hit.start, hit.end))
                    swaps[passage].append(Swap(hit.start, hit.end, stand_in))

        def replace(passage: Passage) -> str:
            scan = scans[passage]
            echoes = self._ledger.echoes(scan.text)
            more = [echo for echo in echoes if not scan.is_kept(echo.start, echo.end)]
            return _swapped(scan.view, [*swaps[passage], *more])

        changed: T = Walk(self._search.keys, replace).copy(data, Passage("", voice))
        return changed


def _beside(swaps: list[Swap], hits: list[Hit]) -> Iterator[Hit]:
    """The outermost hits that overlap none of the swaps."""
    taken = {position for swap in swaps for position in range(swap.start, swap.end)}
    return _outermost([hit for hit in hits if taken.isdisjoint(range(hit.start, hit.end))])


def _outermost(parts: Iterable[Span]) -> Iterator[Span]:
    """In order, without those that lie inside another. Of two equal spans the first wins."""
    reach = 0
    for part in sorted(parts, key=lambda part: (part.start, -part.end)):
        if part.end > reach:
            reach = part.end
            yield part


def _swapped(view: View, swaps: list[Swap]) -> str:
    pieces, position = [], 0
    for start, end, replacement in _outermost(swaps):
        if _is_json_number(view.text, start, end):
            replacement = digits_of(replacement).lstrip("0") or "0"
        between = view.written(position, start) if start >= position else " "  # they overlap
        pieces += [between, replacement]
        position = end
    return "".join([*pieces, view.written(position, len(view.text))])


def _is_json_number(text: str, start: int, end: int) -> bool:
    return bool(
        JSON_NUMBER.fullmatch(text, start, end)
        and _AFTER_JSON_NUMBER.match(text, end)
        and _BEFORE_JSON_NUMBER.search(text, max(0, start - 40), start)
    )
