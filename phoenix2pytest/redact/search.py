"""Runs every finder on one passage."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate

from phoenix2pytest.redact.addresses import find_addresses
from phoenix2pytest.redact.answers import find_answers
from phoenix2pytest.redact.company import is_a_business_address
from phoenix2pytest.redact.credentials import find_credentials
from phoenix2pytest.redact.hits import Hit, Kind, View, Voice
from phoenix2pytest.redact.keys import TellingKeys
from phoenix2pytest.redact.labelled import find_labelled
from phoenix2pytest.redact.labels import lowered
from phoenix2pytest.redact.logins import find_bare_logins, find_logins
from phoenix2pytest.redact.names import find_likely_names, find_names
from phoenix2pytest.redact.names_without_capitals import find_names_without_capitals
from phoenix2pytest.redact.network import find_network_traces
from phoenix2pytest.redact.numbers import find_numbers
from phoenix2pytest.redact.patterns import UserPatterns
from phoenix2pytest.redact.stand_ins import STAND_IN
from phoenix2pytest.redact.tables import find_in_tables
from phoenix2pytest.redact.uncued_names import find_uncued_names
from phoenix2pytest.redact.walk import Passage

_IMAGE_DATA = re.compile(r"data:image/[\w.+-]{1,40};base64,[A-Za-z0-9+/=]*+")
_JSON_GOES_ON = re.compile(r"""\\*["']: ?[\\"'\[{\dntf-]|(?<=\de)[+-]\d""")
_WORD_OF_A_STAND_IN = re.compile(r"example-[a-z]{3,8}(?=-\d{3})")
_DIGIT = re.compile(r"\d")


class Search:
    def __init__(self, keys: TellingKeys, patterns: UserPatterns, exempt: UserPatterns) -> None:
        self.keys, self.patterns, self.exempt = keys, patterns, exempt
        # A project's failures share their system prompt, tools and many documents.
        self.scan: Callable[[Passage], Scan] = lru_cache(maxsize=256)(lambda p: Scan(p, self))


class Scan:
    """What a passage holds, from the surest finds to the least sure."""

    def __init__(self, passage: Passage, search: Search) -> None:
        self.passage, self.voice, self._search = passage, passage.voice, search
        self.view = View(passage.text)
        self.text = _IMAGE_DATA.sub(lambda image: " " * len(image[0]), self.view.text)
        # The word "password" in a stand-in is no cue.
        self.lower = _WORD_OF_A_STAND_IN.sub(lambda word: "x" * len(word[0]), lowered(self.text))
        self._has_digits = bool(_DIGIT.search(self.text))
        found = list(self._by_shape_or_key()) if self.text.strip() else []
        self.certain = [hit for hit in found if not hit.is_loose]
        """Found by shape or under a telling key."""
        self.cued = [hit for hit in found if hit.is_loose] + self._usable(self._by_cue())
        """Given away by the words around them."""

    def _by_shape_or_key(self) -> Iterator[Hit]:
        text, keys = self.text, self._search.keys
        yield from find_credentials(text)
        yield from find_numbers(text)
        yield from keys.find(text)
        yield from keys.in_value(text, 0, len(text), self.passage.place)
        yield from (Hit(*span, Kind.CUSTOM) for span in self._search.patterns.spans(text))

    def _by_cue(self) -> Iterator[Hit]:
        text, lower = self.text, self.lower
        if self.voice is Voice.NOBODY or not text.strip():
            return
        yield from find_in_tables(text, self._search.keys)
        yield from find_names(text, lower, self.voice)
        if self.voice is not Voice.COMPANY:
            yield from find_names_without_capitals(text)
        yield from find_logins(text, lower)
        if self._has_digits:
            yield from find_network_traces(text, lower)
            yield from find_labelled(text, lower)
            yield from find_addresses(text, lower)
        if self.passage.asked:
            yield from find_answers(text, lower, self.passage.asked)

    @cached_property
    def likely(self) -> list[Hit]:
        """Private only if someone in the case speaks of their own affairs."""
        text, lower, voice = self.text, self.lower, self.voice
        if voice is Voice.NOBODY:
            return []
        hits = [] if voice is Voice.COMPANY else list(find_likely_names(text, lower, voice))
        if self._has_digits:
            hits += find_network_traces(text, lower, local_too=True)
            addresses = find_addresses(text, lower, any_address=True)
            is_the_companys = voice is Voice.COMPANY  # whose details are told apart later
            hits += [h for h in addresses if is_the_companys or not is_a_business_address(lower, h)]
        if voice is Voice.USER:
            hits += [
                *find_labelled(text, lower, unlabelled_too=True),
                *find_bare_logins(text, lower),
            ]
        return self._usable(iter(hits))

    @cached_property
    def uncued(self) -> list[Hit]:
        """Private only if the case is about a customer's dealings with a business."""
        if self.voice in (Voice.NOBODY, Voice.COMPANY):
            return []
        details = [*self.certain, *self.cued, *self.likely]
        ends = [hit.end for hit in details if hit.kind is Kind.ADDRESS]
        ends += [street.end() for street in re.finditer("Example Street", self.text)]
        towns = {end + len(", ") for end in ends}
        names = find_uncued_names(self.text, self.lower, self.voice, bool(details))
        return self._usable(hit for hit in names if hit.start not in towns)

    def _usable(self, hits: Iterator[Hit]) -> list[Hit]:
        """Without those that stand under an exempt key, are a key, or hold a stand-in."""
        if self.passage.place.is_exempt:
            return []
        return [
            hit
            for hit in hits
            if not self._search.keys.is_exempt_at(self.text, hit.start)
            and not _JSON_GOES_ON.match(self.text, hit.end)
            and (hit.kind is Kind.NAME or not STAND_IN.search(self.text, hit.start, hit.end))
        ]

    def is_kept(self, start: int, end: int) -> bool:
        """Whether a span lies within a stand-in or something exempt."""
        spans, reach = self._kept
        return reach[bisect_right(spans, (start, len(self.text))) - 1] >= end

    @cached_property
    def _kept(self) -> tuple[list[tuple[int, int]], list[int]]:
        stand_ins = (match.span() for match in STAND_IN.finditer(self.text))
        spans = sorted([(0, 0), *stand_ins, *self._search.exempt.spans(self.text)])
        return spans, list(accumulate((end for _, end in spans), max))
