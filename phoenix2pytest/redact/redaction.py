"""One case, redacted: first every private value is found, then each is replaced everywhere."""

import re
from collections import Counter
from collections.abc import Container
from threading import Lock
from typing import Generic, NoReturn, TypeVar

from phoenix2pytest.episode import Episode
from phoenix2pytest.redact.addresses import POSTCODE
from phoenix2pytest.redact.guesses import Kin
from phoenix2pytest.redact.hits import JSON_NUMBER, Hit, Kind, Voice, digits_of, lazy, outermost
from phoenix2pytest.redact.ledger import Ledger, Swap
from phoenix2pytest.redact.search import Finders, PassageScan
from phoenix2pytest.redact.sifting import Sieve
from phoenix2pytest.redact.stand_ins import STAND_IN, Replacement
from phoenix2pytest.redact.walk import Passage, Walk
from phoenix2pytest.redact.words import Wording

_BEFORE_JSON_NUMBER = lazy(r"""(?:["']\s?:|[\[,])\s*-?$""")
_AFTER_JSON_NUMBER = lazy(r"\s*+[,\]}]")
_STAND_IN_OR_ITS_END = lazy(rf"{STAND_IN.pattern}|(?<![\d.])\d{{4}}(?!\d)", re.VERBOSE)
_GAP = lazy(r" +")
_AGE_LIMIT = lazy(r"\b(?:turns? \d|(?:under|over)[ -]\d\d)\b")
_OF_POSTCODES = lazy(r"(?:post(?:al)? ?code|zip)[^.\n]{0,80}", re.IGNORECASE)

_MOST_ROUNDS = 6
"""It keeps the time linear, however long a chain of neighbours is."""

Subject = TypeVar("Subject")
T = TypeVar("T")


class Redaction(Generic[Subject]):
    """A redacted copy, and the way between its stand-ins and the real values.

    It holds the real values, so it lives in memory only.
    """

    def __init__(self, subject: Subject, finders: Finders) -> None:
        self._finders, self._ledger, self._lock = finders, Ledger(), Lock()
        episode = getattr(subject, "trace", subject)
        self._episode = episode if isinstance(episode, Episode) else None
        voice = Voice.USER if isinstance(subject, str) else Voice.ASSISTANT
        self.redacted: Subject = self._in_rounds(subject, voice, is_subject=True)
        self.counts: Counter[str] = Counter(kind.value for kind in self._ledger.kinds)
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
        return [item for item in self.replacements if episode and _decides(item, episode)]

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

    def _in_rounds(self, data: T, voice: Voice, is_subject: bool = False) -> T:
        """Each round may find more beside the stand-ins of the one before."""
        for round_number in range(_MOST_ROUNDS):
            scans, data = self._scan(data, voice)
            if is_subject:
                self._sieve = Sieve(list(scans.values()), self._episode)
            kin = Kin(self.replacements)
            found = {scan: self._sieve.private(scan, kin) for scan in scans.values()}
            may_hold_echoes = round_number == 0 and self._ledger.kinds
            if not may_hold_echoes and not any(found.values()):
                break
            texts = self._replaced(found)
            changes = {passage: texts[scan] for passage, scan in scans.items()}
            data = Walk(self._finders.keys, changes.__getitem__).changed(data, voice)
        return data

    def _scan(self, data: T, voice: Voice) -> tuple[dict[Passage, PassageScan], T]:
        scans: dict[Passage, PassageScan] = {}

        def look(passage: Passage) -> str:
            scan = scans[passage] = scans.get(passage) or self._finders.scan(passage)
            for start, end in scan.stand_ins:
                self._ledger.reserve(scan.text[start:end])
            return passage.text

        return scans, Walk(self._finders.keys, look).changed(data, voice)

    def _replaced(self, found: dict[PassageScan, list[Hit]]) -> dict[PassageScan, str]:
        swaps: dict[PassageScan, list[Swap]] = {scan: [] for scan in found}
        # A key says more surely what a value is than the words around it do.
        keyed = {scan.text[start:end]: kind for scan in found for start, end, kind in scan.certain}
        for scan, hits in found.items():
            parts = (part for hit in outermost(hits) for part in _parts(hit, scan.text, keyed))
            for start, end, kind in parts:
                kind = keyed.get(scan.text[start:end], kind)
                stand_in = self._ledger.enter(kind, scan.view.written(start, end))
                swaps[scan].append((start, end, stand_in))
        for scan in found:
            echoes = self._ledger.echoes(scan.text)
            swaps[scan] += [echo for echo in echoes if not scan.is_kept(*echo[:2])]
        return {scan: _swapped(scan, swaps[scan]) for scan in found}


def _parts(hit: Hit, text: str, values: Container[str]) -> list[Hit]:
    """Two numbers side by side read as one, unless the case has one of them by itself."""
    for gap in _GAP.finditer(text, hit.start, hit.end) if hit.kind is Kind.ACCOUNT else ():
        halves = [hit._replace(end=gap.start()), hit._replace(start=gap.end())]
        if any(text[start:end] in values and end - start > 4 for start, end, _ in halves):
            return halves
    return [hit]


def _swapped(scan: PassageScan, swaps: list[Swap]) -> str:
    text, pieces, position = scan.text, [], 0
    for start, end, replacement in outermost(swaps):
        if (
            JSON_NUMBER.fullmatch(text, start, end)
            and _AFTER_JSON_NUMBER.match(text, end)
            and _BEFORE_JSON_NUMBER.search(text, start - 40, start)
        ):
            replacement = digits_of(replacement).lstrip("0") or "0"
        between = scan.view.written(position, start) if start >= position else " "  # they overlap
        pieces += [between, replacement]
        position = end
    return "".join([*pieces, scan.view.written(position, len(text))])


def _decides(value: Replacement, episode: Episode) -> bool:
    if value.kind not in (Kind.BIRTH_DATE, Kind.ADDRESS):
        return False
    note = getattr(episode, "ideal_behavior", None) or ""
    exchange = Wording.of(f"{episode.user_prompt}\n{episode.llm_output}\n{note}")
    if value.kind is Kind.BIRTH_DATE:
        return exchange.has("topics.age") or bool(_AGE_LIMIT.search(exchange))
    # A rule that names the start of the postcode, as in "postcodes starting with 995".
    rules = " ".join(_OF_POSTCODES.findall("\n".join([*episode.background, note])))
    named = set(re.findall(r"\b[A-Z\d]{2,4}(?![A-Z\d])", rules))
    starts = (code[:n] for code in POSTCODE.findall(value.real) for n in (2, 3, 4) if code[n:])
    return exchange.has("topics.area") or not named.isdisjoint(starts)
