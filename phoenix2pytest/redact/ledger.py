"""The private values of one case, each with its stand-in and its other spellings."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote, quote_plus, unquote

from phoenix2pytest.redact.dates import day_of, find_dates
from phoenix2pytest.redact.hits import JSON_NUMBER, Kind, digits_of, lazy
from phoenix2pytest.redact.lexicon import is_a_surname, is_english, months
from phoenix2pytest.redact.prose import View, is_figure
from phoenix2pytest.redact.shapes import DIGIT_RUN, national_digits
from phoenix2pytest.redact.stand_ins import STAND_IN, Replacement, stand_in
from phoenix2pytest.redact.words import listed

# Scripts without spaces between words make a token of each character.
_LETTER = "[0-9A-Za-zÀ-ÖØ-öø-ɏͰ-ӿ]"
_TOKEN = lazy(rf"{_LETTER}+|\S")
_INSIDE_A_WORD = lazy(rf"(?<={_LETTER}){_LETTER}|(?<=\d)\.\d|(?<=\d\.)\d")
_NOT_A_NAME = lazy(r"the|and|mrs|miss|prof|van|von|der|del|inc|ltd|llc|company|[\0-ӿ]{0,2}|.")
_LONG_NUMBERS = (Kind.CARD, Kind.IBAN, Kind.ACCOUNT, Kind.ID, Kind.PHONE)

_BEFORE_A_MONTH = lazy(
    r"(?i)(?:\d(?:st|nd|rd|th|\.)?(?: of| de)?|\b(?:in|until|till|since|during|next|last|early|late"
    r"|mid|every|(?:end|start|beginning|middle|week|month) of))[ -]$"
)
_AFTER_A_MONTH = lazy(r"\.?[ -](?:the )?(?:\d\d?(?:st|nd|rd|th)?|\d{4})\b(?![-/]\d)")
_AFTER_A_VERB = lazy(r" (?:I|you|we|it|they|he|she|the|this|that|my|your|an?|as|me|us)\b")
_BEFORE_A_YEAR = lazy(r"(?:\d[/.-]|\d,? |\b(?:in|since|of|[A-Z][a-z]{2,8}) )$")
_BEFORE_LAST_DIGITS = lazy(
    r"(?i)(?:\b(?:end(?:s|ing|et)|last|digits|termina\w*|finissant)\b[^.\n\d]{0,30}"
    r"|[*•x…#.]{2}[ -]?|last[ _]?(?:4|four)\D{1,20})$"
)

Swap = tuple[int, int, str]
"""A span, and its stand-in."""


class Ledger:
    def __init__(self) -> None:
        self.replacements: dict[str, Replacement] = {}
        """By their stand-ins. The words of a name and the end of a number are here too."""
        self.kinds: list[Kind] = []
        """That of each distinct value."""
        self._taken: set[str] = set()
        self._issued: Counter[Kind] = Counter()
        self._last_fours: dict[str, Replacement] = {}
        self._first_names: set[str] = set()
        self._name_words: dict[str, str] = {}
        self._streets: dict[str, str] = {}
        self._identities: dict[str, str] = {}
        self._by_identity: dict[str, str] = {}
        self._by_spelling: dict[str, str] = {}
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        """The lengths of the spellings by their first token, so that a word is one look-up."""

    def reserve(self, known: str) -> None:
        """Never issue a stand-in that a text holds already."""
        self._taken.update((known, f"+{known}", *known.split()))

    def enter(self, kind: Kind, written: str) -> str:
        """Record a private value and return its stand-in."""
        value = _unescaped(written)
        identity, street = identity_of(kind, value), value.partition(",")[0]
        if kind is Kind.ADDRESS:  # with or without its town
            first = self._streets.setdefault(identity_of(kind, street), identity)
            if first.startswith(identity) or identity.startswith(first):
                identity = first
        # Taken for a code here and for an account there, it is still one value.
        identity = self._identities.setdefault(value, identity)
        if identity not in self._by_identity:
            self.kinds.append(kind)
            issued = self._name(value) if kind is Kind.NAME else self._issue(kind, value)
            self._by_identity[identity] = issued
        replacement = self._by_identity[identity]
        self.replacements.setdefault(replacement, Replacement(value, replacement, kind))
        self._remember(value, replacement)
        if kind is Kind.ADDRESS and re.search(r"\d", street):
            self._remember(street, replacement)
        if kind in (Kind.CODE, Kind.ACCOUNT) and re.fullmatch(r"\d{3}[ -]?\d{3}", value):
            for gap in ("", " ", "-"):  # Longer numbers are known by their digits.
                self._remember(value[:3] + gap + value[-3:], replacement)
        if kind in _LONG_NUMBERS and len(digits := digits_of(value)) > 6:
            end = Replacement(digits[-4:], digits_of(replacement)[-4:], kind)
            end = self._last_fours.setdefault(end.real, end)
            if kind is Kind.CARD:
                self.replacements.setdefault(end.stand_in, end)
            if kind is Kind.PHONE:
                self._by_identity.setdefault(digits, replacement)
        return replacement

    def echoes(self, text: str) -> Iterator[Swap]:
        """Each further place where a recorded value stands."""
        may_hold_one = self._last_fours or not self._lengths.keys().isdisjoint(_TOKEN.findall(text))
        for token in _TOKEN.finditer(text) if may_hold_one else ():
            start = token.start()
            for end in (start + size for size in self._lengths.get(token[0], ())):
                replacement = end <= len(text) and self._by_spelling.get(text[start:end])
                if replacement and not self._is_a_namesake(text, start, end):
                    yield start, end, replacement
            last = self._last_fours and self._last_fours.get(token[0].lstrip("xX"))
            if last and self._is_quoted(text, token.end() - 4, last.kind):
                self.replacements.setdefault(last.stand_in, last)
                yield token.end() - 4, token.end(), last.stand_in
        known = self._by_identity.get
        for date in find_dates(text) if Kind.BIRTH_DATE in self._issued else ():
            if replacement := known(day_of(date[0]) or ""):
                yield *date.span(), replacement
        has_numbers = self._issued.keys() - {Kind.NAME, Kind.EMAIL, Kind.IP}
        for run in DIGIT_RUN.finditer(text) if has_numbers else ():
            if replacement := known(digits_of(run[0])) or known(national_digits(run[0])):
                yield *run.span(), replacement

    def _is_a_namesake(self, text: str, start: int, end: int) -> bool:
        """Whether a spelling means something else here: "5 June", "Stephen King", a price."""
        value, before = text[start:end], text[max(0, start - 20) : start]
        if _INSIDE_A_WORD.match(text, start) or _INSIDE_A_WORD.match(text, end):
            return True
        if value.isdigit():
            is_dated = _BEFORE_A_YEAR.search(before) or text.startswith("-", end)
            is_a_year = is_dated and re.fullmatch(r"(?:19|20)\d\d", value)
            return bool(is_a_year) or is_figure(text, start, end)
        if not value.isalpha():
            return False
        if more := re.match(r"(?: [A-Z][a-z]+){1,3}", text[end : end + 60]):
            words = more[0].casefold().split()
            is_another = value in self._first_names and self._name_words.keys().isdisjoint(words)
            if words[0] in listed("places.street_last") or (is_another and is_a_surname(words[0])):
                return True
        if value.lower() in months():
            return bool(_BEFORE_A_MONTH.search(before) or _AFTER_A_MONTH.match(text, end))
        is_first = re.search(r'(?:^|[.!?:\n\t"] ?)$', before)
        return bool(is_first and _AFTER_A_VERB.match(text, end) and is_english(value.lower()))

    def _is_quoted(self, text: str, start: int, kind: Kind) -> bool:
        """Whether the last four digits of a number are quoted as such. A card's need no cue."""
        if _BEFORE_LAST_DIGITS.search(text, start - 45, start):
            return True
        is_inside = re.search(r"\w[-/.]$", text[max(0, start - 2) : start])
        return kind is Kind.CARD and not (is_inside or self._is_a_namesake(text, start, start + 4))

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
        words = re.findall(r"[^\s,./]+", name)
        self._first_names.update(words[:-1][:1])
        for word in words:
            if STAND_IN.fullmatch(word):
                self._name_words[word.casefold()] = word
            elif word.casefold() not in self._name_words:
                issued = self._name_words[word.casefold()] = self._issue(Kind.NAME, word)
                self.replacements[issued] = Replacement(word, issued, Kind.NAME)
            replacements.append(self._name_words[word.casefold()])
            if word[0].isalpha() and not _NOT_A_NAME.fullmatch(word.lower()):
                self._remember(word, replacements[-1])
        return " ".join(replacements)

    def _remember(self, value: str, replacement: str) -> None:
        value = value.strip("\"'[]{},: \n\\")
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
    if kind in _LONG_NUMBERS or kind is Kind.CODE:
        return re.sub(r"\W", "", value).upper()
    if kind in (Kind.KEY, Kind.PASSWORD, Kind.CUSTOM):
        return unquote("".join(value.split()))
    if kind is Kind.BIRTH_DATE and (day := day_of(value)):
        return day
    words = unquote(value).replace("\\", "").casefold().split()
    if kind is Kind.ADDRESS:  # "12 W Elm St" is "12 West Elm Street".
        bare, shortened = (word.strip(".,") for word in words), listed("places.shortened")
        return "".join(f"{word[0] if word in shortened else word} " for word in bare)
    return " ".join(words)
