"""Decides which finds are private, with the whole case in view."""

import re
from collections import defaultdict

from phoenix2pytest.episode import Episode
from phoenix2pytest.redact.company import (
    CONTACTS,
    is_a_department,
    is_claimed,
    is_the_companys,
    personas,
)
from phoenix2pytest.redact.hits import Hit, Kind, Voice
from phoenix2pytest.redact.kin import Kin
from phoenix2pytest.redact.ledger import identity_of, street_of
from phoenix2pytest.redact.prose import mentions
from phoenix2pytest.redact.search import PassageScan
from phoenix2pytest.redact.words import phrases

_LONGEST_MESSAGE = 1500
"""Beyond this, a user has probably pasted someone else's text."""
_LONGEST_SERVICE_REPLY = 300
_NEAR = 100
_A_TASK = re.compile(r"\bhow (?:many|much)\b|\b(?:calculate|write|rewrite)\b")
_MINE = re.compile(r"\b(?:my|our|(?:do|can|will) i)\b")
_ONE_QUESTION = re.compile(r"(?:[^.?!]|\.(?! [a-z]{3}))*+\?\W*")
_DONE_FOR_THEM = re.compile(r"\b(?:i|we)(?:['’]ve| have) \w+(?:ed|nt|et|de)\b")
_POLITE = re.compile(r"\b(?:please|pls|thanks)\b")
_A_PUZZLE = re.compile(r"\b(?:how \w+|what (?:is|was|will be) (?:the|his|her))\b[^?!]{0,200}\?")
_TRIVIA = re.compile(
    r"^\W*(?:name|describe|explain|tell)\b|\b(?:who|what|which|where|when)\b[^.!]*\?"
)
_FIGURE = re.compile(r"(?<![\w#-])\d{1,3}\b(?![:/-])")
_A_SERVICE = re.compile(r"you are [^\n]{0,150}\b(?:support|customers?|patients?|bank|clinic)\b")
_WORD = re.compile(r"\w+")


class Sieve:
    def __init__(self, scans: list[PassageScan], episode: Episode | None) -> None:
        self._scans = scans
        # Now and then a span id is all digits, and passes for a card number.
        self._public = set(filter(str.isdigit, [getattr(episode, "span_id", None) or ""]))
        self._is_personal = any(_is_personal(scan, bool(episode)) for scan in scans)
        self._is_business = self._is_personal and any(
            _is_business(scan, scan.likely) or _serves(scan) for scan in scans
        )
        self._words: dict[Voice, set[str]] = {}
        self._personas: set[str] = set()
        claimed = set()
        for scan in scans:
            hits = [*scan.certain, *scan.cued, *self._likely(scan)]
            near = _kinds_by_stretch(hits)
            for hit in (hit for hit in hits if hit.kind in CONTACTS):
                kinds = set().union(*(near[hit.start // _NEAR + step] for step in (-1, 0, 1)))
                if is_claimed(scan.prose, hit):
                    claimed.add(_key(scan, hit))
                elif is_the_companys(scan.prose, hit, kinds):
                    self._public.update(_key(scan, hit, part) for part in (0, -1))
            if scan.voice is Voice.COMPANY:
                self._personas.update(personas(scan.text))
        self._public -= claimed
        self._domains = {value.rpartition("@")[2] for value in self._public if "@" in value}

    def private(self, scan: PassageScan, kin: Kin) -> tuple[list[Hit], list[Hit]]:
        """The certain finds, and the others."""
        others = scan.cued + self._likely(scan)
        others += scan.related(kin) if self._is_business else []
        others = [hit for hit in others if scan.text[hit.start : hit.end] not in self._personas]
        return self._unless_public(scan, scan.certain), self._unless_public(scan, others)

    def _likely(self, scan: PassageScan) -> list[Hit]:
        if not self._is_personal:
            return []
        likely = [hit for hit in scan.likely if not self._is_judged(scan, hit, Voice.COMPANY)]
        if self._is_business:
            voices = {Voice.COMPANY, Voice.USER} - {scan.voice}
            return likely + [hit for hit in scan.uncued if not self._is_judged(scan, hit, *voices)]
        # Elsewhere, the people of a reply are those whom the question was about.
        return [hit for hit in likely if hit.kind is not Kind.NAME or scan.voice is Voice.USER]

    def _unless_public(self, scan: PassageScan, hits: list[Hit]) -> list[Hit]:
        def is_public(hit: Hit) -> bool:
            if hit.kind not in (*CONTACTS, Kind.CARD):
                return False
            key = _key(scan, hit)
            return key in self._public or is_a_department(key, self._domains)

        return [hit for hit in hits if not scan.is_kept(hit.start, hit.end) and not is_public(hit)]

    def _is_judged(self, scan: PassageScan, hit: Hit, *voices: Voice) -> bool:
        """A name that these voices use too, as of a tool. If it is private, it is found there."""
        words = set(_WORD.findall(scan.text, hit.start, hit.end))
        is_a_name = hit.kind in (Kind.NAME, Kind.USER)
        voices = voices if hit.kind is Kind.NAME else (Voice.COMPANY,)
        return is_a_name and any(words <= self._words_of(voice) for voice in voices)

    def _words_of(self, voice: Voice) -> set[str]:
        if voice not in self._words:
            texts = (scan.text for scan in self._scans if scan.voice is voice)
            self._words[voice] = {word for text in texts for word in _WORD.findall(text)}
        return self._words[voice]


def _is_personal(scan: PassageScan, is_in_a_case: bool) -> bool:
    """Whether someone speaks of their own affairs, as a user does who asks for no knowledge."""
    is_a_message = scan.voice in (Voice.USER, Voice.ASSISTANT) and len(scan.text) < _LONGEST_MESSAGE
    if is_a_message and (scan.cued or scan.passage.asked):
        return True
    if is_a_message and scan.voice is Voice.USER and not _is_an_exercise(scan):
        is_trivia = _TRIVIA.search(scan.lower) or mentions(scan.lower, "topics.subjects")
        if _is_their_own(scan) or (is_in_a_case and not is_trivia):
            return True
    return _is_business(scan, [])


def _is_business(scan: PassageScan, likely: list[Hit]) -> bool:
    """Whether a passage shows that the case is about a customer's dealings with a business."""
    is_short = len(scan.text) < _LONGEST_MESSAGE
    kinds = {hit.kind for hit in (*scan.certain, *scan.cued)}
    if scan.has_stand_ins and is_short and scan.voice is not Voice.REVIEWER:
        return True
    if scan.voice is Voice.TOOL:
        return bool(kinds or (is_short and (scan.likely or mentions(scan.lower, "topics.service"))))
    if scan.voice is Voice.USER and is_short:
        if kinds.union(hit.kind for hit in likely) - {Kind.NAME}:
            return True
        is_a_quiz = _ONE_QUESTION.fullmatch(scan.lower) and not _is_their_own(scan)
        is_service = mentions(scan.lower, "topics.service", "labels.signing_in")
        return is_service and not is_a_quiz and not _is_an_exercise(scan)
    is_a_service = _A_SERVICE.match(scan.lower) or (is_short and Kind.NAME in kinds)
    if scan.voice is Voice.COMPANY and is_a_service:
        return True
    return not kinds.isdisjoint((Kind.ACCOUNT, Kind.BIRTH_DATE, Kind.ID, Kind.CARD))


def _is_their_own(scan: PassageScan) -> bool:
    speakers = phrases("topics.speakers").finditer(scan.lower)
    is_first_person = any(word[0] not in ("you", "your") for word in speakers)
    return is_first_person or bool(_POLITE.search(scan.lower))


def _serves(scan: PassageScan) -> bool:
    """Whether it is a short reply of the sort that a business gives."""
    if scan.voice is not Voice.ASSISTANT or len(scan.text) > _LONGEST_SERVICE_REPLY:
        return False
    return mentions(scan.lower, "topics.service") or bool(_DONE_FOR_THEM.search(scan.lower))


def _is_an_exercise(scan: PassageScan) -> bool:
    """A word problem or a writing task, whose people are made up."""
    is_a_puzzle = _FIGURE.search(scan.text) and _A_PUZZLE.search(scan.lower)
    return bool(is_a_puzzle or _A_TASK.search(scan.lower)) and not _MINE.search(scan.lower)


def _kinds_by_stretch(hits: list[Hit]) -> defaultdict[int, set[Kind]]:
    kinds = defaultdict(set)
    for hit in hits:
        kinds[hit.start // _NEAR].add(hit.kind)
    return kinds


def _key(scan: PassageScan, hit: Hit, part: int = 0) -> str:
    """An address is known by its street, or with `part` -1 by the postcode that ends it."""
    value = scan.text[hit.start : hit.end]
    if hit.kind is Kind.ADDRESS:
        postcode = re.search(r"(?:[A-Z]{1,2}\d\w? )?\w*\d\w*$", value) if part else None
        return street_of(postcode[0] if postcode else value)
    return identity_of(hit.kind, value)
