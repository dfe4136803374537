"""The private values of one case, each with its stand-in and its other spellings."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, quote_plus, unquote

from phoenix2pytest.redact.dates import day_of, find_dates
from phoenix2pytest.redact.hits import JSON_NUMBER, Kind, View
from phoenix2pytest.redact.lexicon import is_english, surnames
from phoenix2pytest.redact.namesakes import is_a_last_four, is_a_namesake
from phoenix2pytest.redact.numbers import DIGIT_RUN, digits_of, national_digits
from phoenix2pytest.redact.stand_ins import STAND_IN, Replacement, stand_in
from phoenix2pytest.redact.words import listed

# Scripts without spaces between words make a token of each character.
_LETTER = "[0-9A-Za-zÀ-ÖØ-öø-ɏͰ-ӿ]"
_TOKEN = re.compile(rf"{_LETTER}+|\S")
_INSIDE_A_WORD = re.compile(rf"(?<={_LETTER}){_LETTER}|(?<=\d)\.\d|(?<=\d\.)\d")
_NOT_A_NAME = re.compile(
    r"the|and|mrs|miss|prof|van|von|der|del|inc|ltd|llc|company|[\0-ӿ]{0,2}|.", re.IGNORECASE
)
_MORE_NAMES = re.compile(r"(?: [A-Z][a-z]+){1,3}")
_NUMBERS = set(Kind) - {Kind.NAME, Kind.EMAIL, Kind.IP}
_JSON_PUNCTUATION = "\"'[]{},: \n\\"
_LONG_FORMS = dict(pair.title().split() for pair in listed("places.abbreviations"))
_SHORT_FORMS = {long: short for short, long in _LONG_FORMS.items()}


class Swap(NamedTuple):
    start: int
    end: int
    stand_in: str


class Ledger:
    def __init__(self) -> None:
        self.replacements: dict[str, Replacement] = {}
        """By their stand-ins. The words of a name and the end of a number are here too."""
        self.counts: Counter[str] = Counter()
        self._taken: set[str] = set()
        self._last_fours: dict[str, Replacement] = {}
        self._first_names: set[str] = set()
        self._streets: dict[str, str] = {}
        self._issued: Counter[Kind] = Counter()
        self._by_identity: dict[str, str] = {}
        self._name_words: dict[str, str] = {}
        self._by_spelling: dict[str, str] = {}
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        """The lengths of the spellings by their first token, so that a word is one look-up."""

    def reserve(self, texts: Iterable[str]) -> None:
        """Never issue a stand-in that these texts hold already."""
        for value in (value for text in texts for value in STAND_IN.findall(text)):
            self._taken.update((value, f"+{value}", *value.split()))

    def enter(self, kind: Kind, written: str) -> str:
        """Record a private value and return its stand-in."""
        value = _unescaped(written)
        identity = identity_of(kind, value)
        if kind is Kind.ADDRESS:  # with or without its town
            first = self._streets.setdefault(street_of(value), identity)
            identity = (
                first if first.startswith(identity) or identity.startswith(first) else identity
            )
        if identity not in self._by_identity:
            self.counts[kind.value] += 1
            self._by_identity[identity] = (
                self._name(value) if kind is Kind.NAME else self._issue(kind, value)
            )
        replacement = self._by_identity[identity]
        self.replacements.setdefault(replacement, Replacement(value, replacement, kind))
        self._remember(value, replacement)
        if kind in (Kind.CARD, Kind.IBAN, Kind.ACCOUNT, Kind.ID, Kind.PHONE):
            real, last = digits_of(value), digits_of(replacement)[-4:]
            if len(real) > 6:
                end = self._last_fours.setdefault(real[-4:], Replacement(real[-4:], last, kind))
                if kind is Kind.CARD:
                    self.replacements.setdefault(last, end)
        if kind is Kind.ADDRESS and re.search(r"\d", street := value.partition(",")[0]):
            for forms in (_LONG_FORMS, _SHORT_FORMS, {}):
                words = (forms.get(word.rstrip(".").title(), word) for word in street.split())
                self._remember(" ".join(words), replacement)
        if kind is Kind.PHONE:
            self._by_identity.setdefault(digits_of(value), replacement)
        return replacement

    def echoes(self, text: str) -> Iterator[Swap]:
        """Each further place where a recorded value stands."""
        for token in _TOKEN.finditer(text):
            start = token.start()
            for length in self._lengths.get(token[0], ()):
                replacement = self._by_spelling.get(text[start : start + length])
                cut = any(_INSIDE_A_WORD.match(text, edge) for edge in (start, start + length))
                fits = not cut and start + length <= len(text)
                if replacement and fits and not self._is_another(text, start, start + length):
                    yield Swap(start, start + length, replacement)
            last = self._last_fours.get(token[0].lstrip("xX"))
            if last and is_a_last_four(text, token.end() - 4, last.kind):
                self.replacements.setdefault(last.stand_in, last)
                yield Swap(token.end() - 4, token.end(), last.stand_in)
        for date in find_dates(text) if self._issued[Kind.BIRTH_DATE] else ():
            if replacement := self._by_identity.get(day_of(date[0]) or ""):
                yield Swap(*date.span(), replacement)
        has_numbers = any(self._issued[kind] for kind in _NUMBERS)
        for run in DIGIT_RUN.finditer(text) if has_numbers else ():
            known = self._by_identity.get
            if replacement := known(digits_of(run[0])) or known(national_digits(run[0])):
                yield Swap(*run.span(), replacement)

    def _is_another(self, text: str, start: int, end: int) -> bool:
        """Whether a spelling means something else here, as in "5 June" or "Stephen King"."""
        if text[start:end] in self._first_names and (more := _MORE_NAMES.match(text, end)):
            words = more[0].casefold().split()
            is_known = any(word in self._name_words for word in words)
            if not is_known and words[0] in surnames():
                return True
        return is_a_namesake(text, start, end)

    def _issue(self, kind: Kind, value: str) -> str:
        while True:
            self._issued[kind] += 1
            candidate = stand_in(kind, self._issued[kind], value)
            if candidate not in self._taken:
                self._taken.add(candidate)
                return candidate

    def _name(self, name: str) -> str:
        """Word for word, so that "Dear Maria" still greets the customer "Maria Lopez"."""
        replacements = []
        words = re.findall(r"[^\s,.]+", name)
        self._first_names.update(words[:-1][:1])
        for word in words:
            if STAND_IN.fullmatch(word):
                self._name_words[word.casefold()] = word
            elif word.casefold() not in self._name_words:
                issued = self._name_words[word.casefold()] = self._issue(Kind.NAME, word)
                self.replacements[issued] = Replacement(word, issued, Kind.NAME)
            replacements.append(self._name_words[word.casefold()])
            if word[0].isalpha() and not _NOT_A_NAME.fullmatch(word):
                self._remember(word, replacements[-1])
        return " ".join(replacements)

    def _remember(self, value: str, replacement: str) -> None:
        value = value.strip(_JSON_PUNCTUATION)
        # A security code of 120 says nothing about a price of 120.
        shortest = 4 if JSON_NUMBER.fullmatch(value) else 2
        if len(value) < shortest or value in ("true", "false", "null"):
            return
        spellings = {value, value.upper(), value.title(), re.escape(value)}
        # The name Mark leaves the verb alone.
        if not value.isalpha() or (len(value) > 3 and not is_english(value.lower())):
            spellings.add(value.lower())
        if not (value.isascii() and value.isalnum()):
            spellings.update(_encoded(value))
        for spelling in (View(spelling).text for spelling in spellings):
            if first := _TOKEN.match(spelling):
                self._by_spelling.setdefault(spelling, replacement)
                self._lengths[first[0]].add(len(spelling))


def _encoded(value: str) -> Iterator[str]:
    """As it stands in a URL, in JSON, and in JSON inside JSON."""
    yield from (encode(value, safe="", errors="replace") for encode in (quote, quote_plus))
    for ascii_only in (True, False):
        once = json.dumps(value, ensure_ascii=ascii_only)[1:-1]
        yield from (once, json.dumps(once, ensure_ascii=ascii_only)[1:-1])


def _unescaped(written: str) -> str:
    with suppress(ValueError):
        while "\\" in written:
            written = json.loads(f'"{written}"')
    return written.strip()


def identity_of(kind: Kind, value: str) -> str:
    """What two spellings of one value have in common."""
    if kind is Kind.PHONE:
        return national_digits(value)
    if kind in (Kind.CARD, Kind.ID, Kind.IBAN, Kind.ACCOUNT):
        return re.sub(r"\W", "", value).upper()
    if kind in (Kind.KEY, Kind.PASSWORD, Kind.CUSTOM):
        return unquote("".join(value.split()))
    if kind is Kind.BIRTH_DATE and (day := day_of(value)):
        return day
    words = unquote(value).replace("\\", "").casefold().split()
    if kind is Kind.ADDRESS:
        bare = (word.strip(".,") for word in words)
        return "".join(f"{_LONG_FORMS.get(word.title(), word).casefold()} " for word in bare)
    return " ".join(words)


def street_of(address: str) -> str:
    return identity_of(Kind.ADDRESS, address.partition(",")[0])
