"""Decides which finds are private, with the whole case in view."""

import re
from collections import defaultdict
from functools import cached_property

from phoenix2pytest.episode import Episode
from phoenix2pytest.redact import company
from phoenix2pytest.redact.guesses import Kin, find_lower_case_names
from phoenix2pytest.redact.hits import Hit, Kind, Voice, lazy
from phoenix2pytest.redact.ledger import identity_of
from phoenix2pytest.redact.search import PassageScan

_LONGEST_MESSAGE = 1500
"""Beyond this, a user has probably pasted someone else's text."""
_LONGEST_SERVICE_REPLY = 300
_OF_CUSTOMERS = {Kind.ACCOUNT, Kind.BIRTH_DATE, Kind.ID, Kind.CARD}
_NEAR = 100
_A_TASK = lazy(r"\bhow (?:many|much)\b|\b(?:calculate|write|rewrite)\b")
_MINE = lazy(r"\b(?:my|our|(?:do|can|will) i)\b")
_ONE_QUESTION = lazy(r"(?:[^.?!]|\.(?! [a-z]{3}))*+\?\W*")
_DONE_FOR_THEM = lazy(r"\b(?:i|we)(?:'ve| have) \w+(?:ed|nt|et|de)\b")
_A_PUZZLE = lazy(r"\b(?:how \w+|what (?:is|was|will be) (?:the|his|her))\b[^?!]{0,200}\?")
_TRIVIA = lazy(r"^\W*(?:name|describe|explain|tell)\b|\b(?:who|what|which|where|when)\b[^.!]*\?")
_FIGURE = lazy(r"(?<![\w#-])\d{1,3}\b(?![:/-])")
_A_SERVICE = lazy(r"you are [^\n]{0,150}\b(?:support|customers?|patients?|bank|clinic)\b")
_PERSONA = lazy(
    r"(?:[Yy]ou are|[Yy]ou're|[Yy]our name is|(?:assistant|bot) (?:called|named))"
    r" \W{0,2}([A-Z]\w++)(?!['’]s)"
)


class Sieve:
    def __init__(self, scans: list[PassageScan], episode: Episode | None) -> None:
        self._scans = scans
        self._is_personal = any(_is_personal(scan, bool(episode)) for scan in scans)
        self._is_business = self._is_personal and any(
            _is_business(scan, is_personal=True) for scan in scans
        )
        # Now and then a span id is all digits, and passes for a card number.
        self._span_id = getattr(episode, "span_id", None) or ""

    def private(self, scan: PassageScan, kin: Kin) -> list[Hit]:
        hits = scan.cued + self._likely(scan)
        if self._is_business and scan.voice is not Voice.NOBODY:
            hits += scan.related(kin)
        if self._is_personal and scan.voice is Voice.USER:
            hits += scan.usable([*find_lower_case_names(scan, self._scans)])
        hits = [hit for hit in hits if scan.text[hit.start : hit.end] not in self._personas]
        return [hit for hit in scan.certain + hits if not self._is_public(scan, hit)]

    def _likely(self, scan: PassageScan) -> list[Hit]:
        if not self._is_personal or scan.voice is Voice.NOBODY:
            return []
        hits = [hit for hit in scan.likely if not self._is_judged(scan, hit, Voice.COMPANY)]
        if self._is_business:
            voices = {Voice.COMPANY, Voice.USER} - {scan.voice}
            return hits + [hit for hit in scan.uncued if not self._is_judged(scan, hit, *voices)]
        # Elsewhere, the people of a reply are those whom the question was about.
        return [hit for hit in hits if hit.kind is not Kind.NAME or scan.voice is Voice.USER]

    def _is_judged(self, scan: PassageScan, hit: Hit, *voices: Voice) -> bool:
        """A name that these voices use too, as of a tool. If it is private, it is found there."""
        words = set(re.findall(r"\w+", name := scan.text[hit.start : hit.end]))
        users = {Kind.NAME: voices, Kind.USER: (Voice.COMPANY,)}.get(hit.kind, ())
        # A document may be in any case, and unlike "Bill", a full name is no other word then.
        if len(words) > 1 and Voice.COMPANY in users and name.lower() in self._company_text:
            return True
        return any(words <= self._words[voice] for voice in users)

    @cached_property
    def _company_text(self) -> str:
        return "\n".join(scan.lower for scan in self._scans if scan.voice is Voice.COMPANY)

    @cached_property
    def _words(self) -> dict[Voice, set[str]]:
        words: dict[Voice, set[str]] = defaultdict(set)
        for scan in self._scans:
            if scan.voice in (Voice.COMPANY, Voice.USER):
                words[scan.voice].update(re.findall(r"\w+", scan.text))
        return words

    @cached_property
    def _personas(self) -> list[str]:
        """The names that a system prompt gives to the assistant."""
        prompts = (scan.text[:500] for scan in self._scans if scan.voice is Voice.COMPANY)
        return [name for prompt in prompts for name in _PERSONA.findall(prompt)]

    def _is_public(self, scan: PassageScan, hit: Hit) -> bool:
        key = _key(scan, hit)
        if scan.is_kept(hit.start, hit.end) or (hit.kind is Kind.CARD and key == self._span_id):
            return True
        # A department at the company's domain is public even if a reply made it up.
        key = key[key.index("@") :] if company.is_a_department(key) else key
        return hit.kind in company.CONTACTS and key in self._company_details

    @cached_property
    def _company_details(self) -> set[str]:
        details, claimed = set(), set()
        for scan in self._scans:
            hits = [*scan.certain, *scan.cued, *self._likely(scan)]
            kinds_by_stretch = defaultdict(set)
            for hit in hits:
                kinds_by_stretch[hit.start // _NEAR].add(hit.kind)
            for hit in (hit for hit in hits if hit.kind in company.CONTACTS):
                stretches = (kinds_by_stretch[hit.start // _NEAR + step] for step in (-1, 0, 1))
                if company.is_claimed(scan, hit):
                    claimed.add(_key(scan, hit))
                elif company.is_the_companys(scan, hit, set().union(*stretches)):
                    details.update([_key(scan, hit), _key(scan, hit, by_its_end=True)])
        details -= claimed
        return details | {value[value.index("@") :] for value in details if "@" in value}


def _is_personal(scan: PassageScan, is_in_a_case: bool) -> bool:
    """Whether someone speaks of their own affairs, as a user does who asks for no knowledge."""
    if scan.voice in (Voice.USER, Voice.ASSISTANT) and len(scan.text) < _LONGEST_MESSAGE:
        if scan.cued or scan.asked:
            return True
        if scan.voice is Voice.USER and not _is_an_exercise(scan):
            is_trivia = _TRIVIA.search(scan.lower) or scan.lower.has(
                "topics.subjects", "topics.things"
            )
            if scan.lower.has("topics.first_person") or (is_in_a_case and not is_trivia):
                return True
    return _is_business(scan)


def _is_business(scan: PassageScan, *, is_personal: bool = False) -> bool:
    """Whether a passage shows that the case is about a customer's dealings with a business."""
    lower, voice, is_short = scan.lower, scan.voice, len(scan.text) < _LONGEST_MESSAGE
    kinds = {hit.kind for hit in scan.certain + scan.cued}
    if kinds & _OF_CUSTOMERS or (scan.stand_ins and is_short and voice is not Voice.REVIEWER):
        return True
    if voice is Voice.TOOL:
        return bool(kinds or (is_short and (scan.likely or lower.has("topics.service"))))
    if voice is Voice.COMPANY:
        return bool(_A_SERVICE.match(lower)) or (is_short and Kind.NAME in kinds)
    if voice is Voice.ASSISTANT and is_personal and len(lower) < _LONGEST_SERVICE_REPLY:
        return lower.has("topics.service") or bool(_DONE_FOR_THEM.search(lower))
    if voice is not Voice.USER or not is_short:
        return False
    if kinds.union(hit.kind for hit in (scan.likely if is_personal else ())) - {Kind.NAME}:
        return True
    return lower.has("topics.service", "labels.signing_in") and not (
        _is_an_exercise(scan)
        or (_ONE_QUESTION.fullmatch(lower) and not lower.has("topics.first_person"))
    )


def _is_an_exercise(scan: PassageScan) -> bool:
    """A word problem or a writing task, whose people are made up."""
    is_a_puzzle = _A_PUZZLE.search(scan.lower) and _FIGURE.search(scan.text)
    return bool(is_a_puzzle or _A_TASK.search(scan.lower)) and not _MINE.search(scan.lower)


def _key(scan: PassageScan, hit: Hit, *, by_its_end: bool = False) -> str:
    """An address is known by its street, and by the postcode that ends it."""
    value = scan.text[hit.start : hit.end]
    if hit.kind is Kind.ADDRESS:
        postcode = by_its_end and re.search(r"(?:[A-Z]{1,2}\d\w? )?\w*\d\w*$", value)
        value = postcode[0] if postcode else value.partition(",")[0]
    return identity_of(hit.kind, value)
