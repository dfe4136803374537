"""Runs the finders on one passage."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache

from phoenix2pytest.redact import guesses
from phoenix2pytest.redact.addresses import find_addresses
from phoenix2pytest.redact.company import is_a_business_address
from phoenix2pytest.redact.hits import Hit, Kind, Span, Voice, lazy
from phoenix2pytest.redact.identifiers import find_labelled, find_unlabelled
from phoenix2pytest.redact.keys import TOP, TellingKeys
from phoenix2pytest.redact.logins import find_bare_logins, find_logins
from phoenix2pytest.redact.names import find_likely_names, find_names
from phoenix2pytest.redact.prose import Prose, View
from phoenix2pytest.redact.records import find_in_tables, find_in_value, find_under_keys
from phoenix2pytest.redact.redactor import UserPatterns
from phoenix2pytest.redact.shapes import find_credentials, find_ips, find_link_tokens, find_numbers
from phoenix2pytest.redact.stand_ins import STAND_IN
from phoenix2pytest.redact.walk import Passage

_JSON_GOES_ON = lazy(r"""\\*["']: ?[\\"'\[{\dntf-]|(?<=\de)[+-]\d""")
_KEY_BEFORE = lazy(r"""([\w -]{1,60}+)\\*["']?[:=] ?\\*["']?[^"\n:=]*$""")
_WORD_OF_A_STAND_IN = lazy(r"example-[a-z]{3,8}(?=-\d{3})")
_DIGIT = lazy(r"\d")


class Finders:
    def __init__(self, keys: TellingKeys, patterns: UserPatterns, exempt: UserPatterns) -> None:
        self.keys, self.patterns, self.exempt = keys, patterns, exempt
        # A project's failures share their system prompt, tools and many documents.
        self.scan = lru_cache(maxsize=256)(lambda passage: PassageScan(passage, self))


class PassageScan(Prose):
    """What a passage holds, from the surest finds to the least sure."""

    def __init__(self, passage: Passage, finders: Finders) -> None:
        self._place, self._finders, self.view = passage.place, finders, View(passage.text)
        text, keys = self.view.text, finders.keys
        self.stand_ins = [match.span() for match in STAND_IN.finditer(text)]
        if self.stand_ins:  # The word "password" in a stand-in is no cue.
            text = _WORD_OF_A_STAND_IN.sub(lambda word: "x" * len(word[0]), text)
        super().__init__(text, passage.voice, passage.asked)
        self.text = text = self.view.text
        self._has_digits = bool(_DIGIT.search(STAND_IN.sub("", text) if self.stand_ins else text))
        self.certain = [
            *find_credentials(self),
            *(find_numbers(self) if self._has_digits else ()),
            *find_under_keys(text, keys),
            *find_in_value(text, (0, len(text)), passage.place, keys),
            *(Hit(*span, Kind.CUSTOM) for span in finders.patterns.spans(text)),
        ]
        """Found by shape or under a telling key."""
        self.cued = self._by_cue() if self.voice is not Voice.NOBODY else []
        """Given away by the words around them."""

    def _by_cue(self) -> list[Hit]:
        hits = [*find_in_tables(self.text, self._finders.keys), *find_names(self)]
        hits += find_logins(self)
        if self._has_digits:
            hits += [*find_ips(self), *find_link_tokens(self), *find_addresses(self)]
            hits += [*find_labelled(self), *(find_unlabelled(self) if self.asked else ())]
        return self.usable(hits)

    @cached_property
    def likely(self) -> list[Hit]:
        """Private only if someone in the case speaks of their own affairs."""
        hits = [*find_likely_names(self)] if self.voice is not Voice.COMPANY else []
        if self._has_digits:
            hits += [*find_ips(self, local=True), *find_addresses(self, is_personal=True)]
        if self._has_digits and self.voice is Voice.USER:
            hits += find_link_tokens(self, in_any_link=True)
            hits += find_unlabelled(self, is_personal=True)
        return self.usable([hit for hit in hits if not is_a_business_address(self, hit)])

    @cached_property
    def uncued(self) -> list[Hit]:
        """Private only if the case is about a customer's dealings with a business."""
        if self.voice is Voice.COMPANY:
            return []
        return self._without_towns([*guesses.find_uncued_names(self), *find_bare_logins(self)])

    def related(self, kin: guesses.Kin) -> list[Hit]:
        """In such a case too: beside a known value, built from one, or what the user is called."""
        neighbours = filter(None, guesses.find_neighbours(self, self.stand_ins))
        called = guesses.find_addressed_names(self)
        return self._without_towns([*neighbours, *kin.find(self), *called])

    def _without_towns(self, hits: list[Hit]) -> list[Hit]:
        """What comes straight after a street or a postcode is no person."""
        if not hits:
            return []
        ends = {hit.end for hit in self.certain + self.likely if hit.kind is Kind.ADDRESS}
        ends.update(line.end() for line in re.finditer(r"Example Street|9999\d+", self.text))
        towns = {end + (2 if self.text.startswith(", ", end) else 1) for end in ends}
        return self.usable([hit for hit in hits if hit.start not in towns])

    def usable(self, hits: list[Hit]) -> list[Hit]:
        """Without those that are a key, are under an exempt one, or overlap what is known."""
        if not hits or self._place.is_exempt:
            return []
        known = self._marked([*self.stand_ins, *(hit[:2] for hit in self.certain)])
        return [
            hit
            for hit in hits
            if not any(known[hit.start : hit.end])
            and not _JSON_GOES_ON.match(self.text, hit.end)
            and not self._is_under_an_exempt_key(hit.start)
        ]

    def _is_under_an_exempt_key(self, position: int) -> bool:
        keys = self._finders.keys
        key = keys.exempt and _KEY_BEFORE.search(self.text, position - 200, position)
        return bool(key and keys.below(TOP, key[1]).is_exempt)

    def is_kept(self, start: int, end: int) -> bool:
        """Whether a span lies within a stand-in or something exempt."""
        return all(self._kept[start:end])

    @cached_property
    def _kept(self) -> bytearray:
        return self._marked([*self.stand_ins, *self._finders.exempt.spans(self.text)])

    def _marked(self, spans: Iterable[Span]) -> bytearray:
        marks = bytearray(len(self.text))
        for start, end in spans:
            marks[start:end] = b"\1" * (end - start)
        return marks
