"""Decides which finds are private, with the whole case in view."""

import re
from collections import defaultdict
from collections.abc import Iterable

from phoenix2pytest.redact.company import (
    CONTACTS,
    is_a_department,
    is_claimed,
    is_the_companys,
    personas,
)
from phoenix2pytest.redact.hits import Hit, Kind, Voice
from phoenix2pytest.redact.ledger import identity_of, street_of
from phoenix2pytest.redact.search import Scan
from phoenix2pytest.redact.sentences import FIRST_OR_SECOND_PERSON, SERVICE
from phoenix2pytest.redact.stand_ins import STAND_IN

_LONGEST_MESSAGE = 1500
"""Beyond this, a user has probably pasted someone else's text."""
_NEAR = 100
_CAPITALISED = re.compile(r"\b(?![a-z])[^\W\d]+")


class Sieve:
    def __init__(self, scans: list[Scan], span_ids: Iterable[str] = ()) -> None:
        self._scans = scans
        # Now and then a span id is all digits, and passes for a card number.
        self._public = set(span_ids)
        self._is_personal = any(map(_is_with_a_customer, scans))
        self._words: dict[Voice, set[str]] = {}
        claimed = set()
        for scan in scans:
            hits = self._found(scan)
            near = _kinds_by_stretch(hits)
            for hit in (hit for hit in hits if hit.kind in CONTACTS):
                kinds = set().union(*(near[hit.start // _NEAR + step] for step in (-1, 0, 1)))
                if is_claimed(scan.lower, hit, scan.voice):
                    claimed.add(_key(scan, hit))
                elif is_the_companys(scan.text, scan.lower, hit, scan.voice, kinds):
                    self._public.update(_key(scan, hit, part) for part in (0, -1))
            if scan.voice is Voice.COMPANY:
                self._public.update(name.casefold() for name in personas(scan.text))
        self._public -= claimed
        self._domains = {value.rpartition("@")[2] for value in self._public if "@" in value}

    def private(self, scan: Scan) -> tuple[list[Hit], list[Hit]]:
        """The certain finds, and the others."""
        others = scan.cued + [hit for hit in self._likely(scan) if not self._is_a_subject(scan, hit)]
        return self._unless_public(scan, scan.certain), self._unless_public(scan, others)

    def _found(self, scan: Scan) -> list[Hit]:
        return [*scan.certain, *scan.cued, *self._likely(scan)]

    def _likely(self, scan: Scan) -> list[Hit]:
        return scan.likely if self._is_personal else []

    def _unless_public(self, scan: Scan, hits: list[Hit]) -> list[Hit]:
        def is_public(hit: Hit) -> bool:
            if hit.kind not in (*CONTACTS, Kind.NAME, Kind.CARD, Kind.ACCOUNT):
                return False
            key = _key(scan, hit)
            return key in self._public or is_a_department(key, self._domains)

        return [hit for hit in hits if not scan.is_kept(hit.start, hit.end) and not is_public(hit)]

    def _is_a_subject(self, scan: Scan, hit: Hit) -> bool:
        """A name that the company's texts or the question hold, where it was judged already."""
        if hit.kind is not Kind.NAME:
            return False
        words = set(_CAPITALISED.findall(scan.text, hit.start, hit.end))
        voices = {Voice.COMPANY, Voice.USER} - {scan.voice}
        return bool(words) and any(words <= self._words_of(voice) for voice in voices)

    def _words_of(self, voice: Voice) -> set[str]:
        if voice not in self._words:
            texts = (scan.text for scan in self._scans if scan.voice is voice)
            self._words[voice] = {word for text in texts for word in _CAPITALISED.findall(text)}
        return self._words[voice]


def _is_with_a_customer(scan: Scan) -> bool:
    if scan.voice in (Voice.USER, Voice.TOOL) and len(scan.text) < _LONGEST_MESSAGE:
        if scan.certain or scan.cued or STAND_IN.search(scan.text):
            return True
        is_own = scan.voice is Voice.TOOL or FIRST_OR_SECOND_PERSON.search(scan.lower)
        return bool(is_own and SERVICE.search(scan.lower))
    if scan.voice is Voice.COMPANY:
        return bool(re.match(r"you are [^\n]{0,150}\b(?:support|customers?|patients?)\b", scan.lower))
    hits = (*scan.certain, *scan.cued)
    return any(hit.kind in (Kind.ACCOUNT, Kind.BIRTH_DATE, Kind.ID, Kind.CARD) for hit in hits)


def _kinds_by_stretch(hits: list[Hit]) -> defaultdict[int, set[Kind]]:
    kinds = defaultdict(set)
    for hit in hits:
        kinds[hit.start // _NEAR].add(hit.kind)
    return kinds


def _key(scan: Scan, hit: Hit, part: int = 0) -> str:
    """An address is known by its street, or with `part` -1 by the postcode that ends it."""
    value = scan.text[hit.start : hit.end]
    if hit.kind is Kind.ADDRESS:
        postcode = re.search(r"(?:[A-Z]{1,2}\d\w? )?\w*\d\w*$", value) if part else None
        return street_of(postcode[0] if postcode else value)
    return identity_of(hit.kind, value)
