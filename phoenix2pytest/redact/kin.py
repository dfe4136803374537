"""Finds values by those that are known already, and so have become stand-ins."""

import re
from collections.abc import Iterable, Iterator

from phoenix2pytest.redact.caseless_names import is_a_caseless_name
from phoenix2pytest.redact.dates import find_dates
from phoenix2pytest.redact.hits import Hit, Kind
from phoenix2pytest.redact.lexicon import given_names, is_english, surnames
from phoenix2pytest.redact.logins import is_a_login, stems
from phoenix2pytest.redact.name_reading import Trust, lone_name_at, name_at
from phoenix2pytest.redact.prose import Prose, mentions
from phoenix2pytest.redact.stand_ins import STAND_IN, Replacement
from phoenix2pytest.redact.words import listed, lowered

_FIELD = re.compile(r"""(?:(?! [-/] )[^\n\t,;:|()<>"，、。])++""")
_WORD = re.compile(r"(?<![\w@./-])[^\W\d_][\w.]*(?<!\.)(?![\w@(/]|\\?\"?:)")
_OLD = re.compile(r"19\d\d|200\d")
_REACH = 45


def find_neighbours(prose: Prose) -> Iterator[Hit]:
    """The rest of a name, and the other fields of a record or a signature."""
    text = prose.text
    for known in STAND_IN.finditer(text):
        if known[0].endswith("doe"):
            yield from _rest_of_the_name(prose, *known.span())
    for field in _FIELD.finditer(text):
        value = field[0].strip(" *.-")
        start = text.find(value, field.start())
        end = start + len(value)
        before = text[max(0, start - _REACH) : start]
        is_a_town = re.search(r"(?:Example Street|9999\d+)\W{0,3}$", before)
        is_a_key = text[end : end + 3].lstrip('\\"*').startswith(":")
        is_near = STAND_IN.search(text, max(0, start - _REACH), end + _REACH)
        if is_near and value and not (is_a_town or is_a_key or STAND_IN.search(value)):
            yield from (Hit(start, end, kind) for kind in _kind_of_field(value, before))


def _kind_of_field(value: str, before: str) -> Iterator[Kind]:
    is_labelled = re.search(r"\w\W{0,3}:\W{0,3}$", before)
    is_a_name = name_at(value, 0, Trust.NONE if is_labelled else Trust.LOW) == (0, len(value))
    if re.search(r"(?:^|\W )\w+doe, $", before):  # Okonjo, Adaeze
        is_a_name |= lone_name_at(value, 0, Trust.FAIR) == (0, len(value))
    if is_a_name or (is_a_caseless_name(value, before) and not is_labelled):
        yield Kind.NAME
    elif is_labelled:
        return
    elif re.fullmatch(r"[a-z][\w.]+", value) and _is_a_user_name(value, before):
        yield Kind.USER
    elif _OLD.search(value) and any(date[0] == value for date in find_dates(value)):
        yield Kind.BIRTH_DATE


def _is_a_user_name(value: str, before: str) -> bool:
    follows_a_name = before.endswith("doe (") and not is_english(value)
    return follows_a_name or (not value.isalpha() and is_a_login(value))


def _rest_of_the_name(prose: Prose, start: int, end: int) -> Iterator[Hit]:
    text = prose.text
    ahead, is_in_english = text[end : end + 40], mentions(prose.around(start), "topics.english")
    after = re.match(r" (?:(?:and|&|und|et|y|not) )?([^\W\d]{2,})", ahead)
    if after and not STAND_IN.match(after[1]):
        is_last = after.start(1) == 1 and re.match(r"[,.\n]|$| here", ahead[after.end() :])
        is_a_surname = len(after[1]) > 3 and (is_last or after[1] in surnames())
        if after[1].islower() and is_a_surname and is_in_english and not is_english(after[1]):
            yield Hit(end + after.start(1), end + after.end(1), Kind.NAME)
        elif span := lone_name_at(text, end + after.start(1), Trust.FAIR):
            yield Hit(*span, Kind.NAME)
    before = re.search(r"(\w )?(?<![\w'’-])([^\W\d][\w-]{2,}) $", text[max(0, start - 30) : start])
    # The first word of a sentence has a capital anyway.
    if before and lone_name_at(before[2], 0, Trust.FAIR if before[1] else Trust.LOW):
        yield Hit(start - len(before[2]) - 1, start - 1, Kind.NAME)


class Kin:
    """People build their user names and e-mail addresses from their names: Ann Lee is `alee7`."""

    def __init__(self, known: Iterable[Replacement]) -> None:
        self._names: set[str] = set()
        self._handles: set[str] = set()
        for value in known:
            if value.kind is Kind.NAME:
                self._names.add(lowered(value.real))
            elif value.kind in (Kind.USER, Kind.EMAIL):
                self._handles.update(stems(value.real.partition("@")[0]))

    def find(self, text: str) -> Iterator[Hit]:
        for word in _WORD.finditer(text) if self._names or self._handles else ():
            lower = lowered(word[0])
            is_a_word = is_english(lower) and not (word[0].istitle() and lower in given_names())
            if is_a_word or lower in listed("names.never", "topics.departments"):
                continue
            if lower in self._handles and (word[0].istitle() or lower in given_names()):
                yield Hit(*word.span(), Kind.NAME)
            elif word[0].islower() and not self._names.isdisjoint(stems(lower) - {lower}):
                yield Hit(*word.span(), Kind.USER)
