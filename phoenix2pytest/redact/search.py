"""Runs every finder on one passage."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate, chain

from phoenix2pytest.redact.addresses import find_addresses
from phoenix2pytest.redact.caseless_names import find_caseless_names
from phoenix2pytest.redact.company import is_a_business_address
from phoenix2pytest.redact.credentials import find_credentials
from phoenix2pytest.redact.hits import Hit, Kind, View, Voice
from phoenix2pytest.redact.identifiers import find_identifiers
from phoenix2pytest.redact.keys import TellingKeys
from phoenix2pytest.redact.kin import Kin, find_neighbours
from phoenix2pytest.redact.logins import find_bare_logins, find_logins
from phoenix2pytest.redact.names import (
    find_addressed_names,
    find_likely_names,
    find_names,
    find_uncued_names,
)
from phoenix2pytest.redact.network import find_network_traces
from phoenix2pytest.redact.numbers import find_numbers
from phoenix2pytest.redact.patterns import UserPatterns
from phoenix2pytest.redact.prose import Prose
from phoenix2pytest.redact.stand_ins import STAND_IN
from phoenix2pytest.redact.tables import find_in_tables
from phoenix2pytest.redact.walk import Passage
from phoenix2pytest.redact.words import lowered

_IMAGE_DATA = re.compile(r"data:image/[\w.+-]{1,40};base64,[A-Za-z0-9+/=]*+")
_JSON_GOES_ON = re.compile(r"""\\*["']: ?[\\"'\[{\dntf-]|(?<=\de)[+-]\d""")
_WORD_OF_A_STAND_IN = re.compile(r"example-[a-z]{3,8}(?=-\d{3})")
_DIGIT = re.compile(r"\d")


class Finders:
    def __init__(self, keys: TellingKeys, patterns: UserPatterns, exempt: UserPatterns) -> None:
        self.keys, self.patterns, self.exempt = keys, patterns, exempt
        # A project's failures share their system prompt, tools and many documents.
        self.scan: Callable[[Passage], PassageScan] = lru_cache(maxsize=256)(
            lambda p: PassageScan(p, self)
        )


class PassageScan:
    """What a passage holds, from the surest finds to the least sure."""

    def __init__(self, passage: Passage, search: Finders) -> None:
        self.passage, self.voice, self._search = passage, passage.voice, search
        self.view = View(passage.text)
        self.text = _IMAGE_DATA.sub(lambda image: " " * len(image[0]), self.view.text)
        # The word "password" in a stand-in is no cue.
        self.lower = _WORD_OF_A_STAND_IN.sub(lambda word: "x" * len(word[0]), lowered(self.text))
        self.prose = Prose(self.text, self.lower, self.voice, passage.asked)
        rest, stand_ins = STAND_IN.subn("", self.text)
        self.has_stand_ins, self._has_digits = stand_ins > 0, bool(_DIGIT.search(rest))
        found = list(self._by_shape_or_key()) if self.text.strip() else []
        self.certain = [hit for hit in found if not hit.is_loose]
        """Found by shape or under a telling key."""
        self.cued = [hit for hit in found if hit.is_loose] + self._usable(self._by_cue())
        """Given away by the words around them."""

    def _by_shape_or_key(self) -> Iterator[Hit]:
        text, keys = self.text, self._search.keys
        yield from find_credentials(text)
        yield from find_numbers(text) if self._has_digits else ()
        yield from keys.find(text)
        yield from keys.in_value(text, 0, len(text), self.passage.place)
        yield from (Hit(*span, Kind.CUSTOM) for span in self._search.patterns.spans(text))

    def _by_cue(self) -> Iterator[Hit]:
        if self.voice is Voice.NOBODY or not self.text.strip():
            return
        yield from find_in_tables(self.text, self._search.keys)
        yield from find_names(self.prose)
        yield from find_caseless_names(self.prose)
        yield from find_logins(self.prose)
        yield from self._with_digits(is_personal=False)

    def _with_digits(self, is_personal: bool) -> Iterator[Hit]:
        finders = (find_network_traces, find_addresses, find_identifiers)
        for find in finders if self._has_digits else ():
            yield from find(self.prose, is_personal=is_personal)

    @cached_property
    def likely(self) -> list[Hit]:
        """Private only if someone in the case speaks of their own affairs."""
        if self.voice is Voice.NOBODY:
            return []
        hits = self._with_digits(is_personal=True)
        if self.voice is Voice.COMPANY:  # whose details are told apart later
            return self._usable(hits)
        details = (hit for hit in hits if not is_a_business_address(self.prose, hit))
        return self._usable(chain(details, find_likely_names(self.prose)))

    @cached_property
    def uncued(self) -> list[Hit]:
        """Private only if the case is about a customer's dealings with a business."""
        if self.voice in (Voice.NOBODY, Voice.COMPANY):
            return []
        ends = [hit.end for hit in self.certain + self.likely if hit.kind is Kind.ADDRESS]
        ends += [line.end() for line in re.finditer(r"Example Street|9999\d+", self.text)]
        towns = {end + (2 if self.text.startswith(", ", end) else 1) for end in ends}
        names = (hit for hit in find_uncued_names(self.prose) if hit.start not in towns)
        return self._usable(chain(names, find_bare_logins(self.prose)))

    def related(self, kin: Kin) -> list[Hit]:
        """In such a case too: beside a known value, built from one, or what the user is called."""
        if self.voice is Voice.NOBODY:
            return []
        neighbours = find_neighbours(self.prose) if self.has_stand_ins else ()
        called = find_addressed_names(self.prose) if self.voice is Voice.ASSISTANT else ()
        return self._usable(chain(neighbours, kin.find(self.text), called))

    def _usable(self, hits: Iterable[Hit]) -> list[Hit]:
        """Without those that stand under an exempt key, are a key, or hold a stand-in."""
        if self.passage.place.is_exempt:
            return []
        return [
            hit
            for hit in hits
            if not self._search.keys.is_exempt_at(self.text, hit.start)
            and not _JSON_GOES_ON.match(self.text, hit.end)
            and not self._touches_a_stand_in(hit)
        ]

    def _touches_a_stand_in(self, hit: Hit) -> bool:
        near = STAND_IN.finditer(self.text, max(0, hit.start - 30), hit.end + 30)
        return self.has_stand_ins and any(
            known.start() < hit.end and hit.start < known.end() for known in near
        )

    def is_kept(self, start: int, end: int) -> bool:
        """Whether a span lies within a stand-in or something exempt."""
        spans, reach = self._kept
        return reach[bisect_right(spans, (start, len(self.text))) - 1] >= end

    @cached_property
    def _kept(self) -> tuple[list[tuple[int, int]], list[int]]:
        stand_ins = (match.span() for match in STAND_IN.finditer(self.text))
        spans = sorted([(0, 0), *stand_ins, *self._search.exempt.spans(self.text)])
        return spans, list(accumulate((end for _, end in spans), max))
