"""Split a text into the terms that could name something."""

from collections.abc import Iterable
from functools import lru_cache

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.values import Value
from phoenix2pytest.checks.language.words import (
    EVERYDAY_STEMS,
    FUNCTION_WORDS,
    LIGHT_STEMS,
    Excerpt,
    fold,
    sentence_at,
    stem,
    stems,
    words,
)
from phoenix2pytest.engines.rules.reading.note import FOREIGN_FUNCTION_WORDS, REVIEW_STEMS

COMMON_STEMS = EVERYDAY_STEMS | REVIEW_STEMS | frozenset(map(stem, FOREIGN_FUNCTION_WORDS))
IS_SUBJECT = Cue(
    "is|are|was|were|has|had|does|ist|es|est",
    r"\w+ed|took|wrote|won|wins|became|left|made|leads|runs|holds|owns",
    "now|since|as of|not",
    before=" ",
    after=r"\b",
)
_HAS_AN_OBJECT = Cue(r" (?!(?:every|each|always|all|please|pls|obviously|since|as)\b)[\w\"']")
_PARTICLES = ("van", "von", "de", "da", "del", "bin")
_JOINS_NAMES = Cue(r"\.? |['’/]", f" (?:of|of the|the|&|on|van de[rn]|{'|'.join(_PARTICLES)}) ")
_JOINS_ANY_WORDS = ("-", ".", "_", "::", "@")
# Their parts may be any words.
_SYMBOL = Cue(
    r"\b[A-Za-z_][\w.]{0,40}\((?!s\))[^()]{0,20}\)",  # len(), O(log n), but not "item(s)"
    r"(?<![\w.@-])[A-Za-z]\w{0,40}_\w+(?![\w@-]|\.\w)",  # created_at
    r"(?<![\w-])--[a-z][\w-]+",  # --force
)
_SIGN_OF_CODE = Cue(r"[^\W\d][-_.]?\d", r"\w(?:_|@|::)\w", r"\w\w\.[a-z]{2}", r"\w\(", r"^--\w")
_CALENDAR_WORD = Cue(
    "(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)days?)",
    "(?P<month>january|february|march|april|may|june|july|august|september|october|november"
    "|december)",
)
_INFLECTION = Cue("[a-z]{2}(?:ed|ing)", "[a-z]{4}ly", after=r"\Z")
_POSSESSIVE = Cue(r"['’]s\Z")
_ONLY_MARKUP = Cue("[*_\"' -]*")
_CURRENCY_BEFORE = Cue(r"[$€£¥₹] ?\Z")
_UNIT_AFTER = Cue("[%$€£]", r"°?[^\W\d]+", before="[ -]?")
# Whatever a test needs to name, a text has named by then.
_LONGEST_TEXT = 20_000
_LONGEST_TERM = 300


@lru_cache(maxsize=64)
def terms(text: str) -> tuple[Excerpt, ...]:
    """Symbols, then runs of content words. A run of capitalised words is a term of its own."""
    text = text[:_LONGEST_TEXT]
    symbols = [Excerpt(found[0], *found.span()) for found in _SYMBOL.finditer(text)]
    taken = places_in(symbols)
    runs: list[list[Excerpt]] = []
    for word in words(text):
        last = runs[-1][-1] if runs else None
        if word.start not in taken and _may_be_in_a_term(text, word, last):
            if not last or not _continues(text, last, word):
                runs.append([])
            runs[-1].append(word)
    found = (*symbols, *(_joined(text, run) for run in runs))
    return tuple(term for term in found if len(term.text) <= _LONGEST_TERM)


def names_in(text: str) -> list[Excerpt]:
    return [term for term in terms(text) if is_name(text, term)]


def places_in(spans: Iterable[Excerpt | Value]) -> set[int]:
    """Every position that one of them covers."""
    return {place for span in spans for place in range(span.start, span.end)}


def with_unit(text: str, figure: Value) -> str:
    """A figure as the text wrote it, with its currency or the word that it counts."""
    if currency := _CURRENCY_BEFORE.search_before(text, figure.start, 2):
        return currency[0] + figure.text
    unit = _UNIT_AFTER.match(text, figure.end)
    return figure.text + unit[0] if figure.unit and unit else figure.text


def unit_of(text: str, figure: Value) -> str:
    """A figure's unit, as `checks.invents` takes it."""
    if figure.unit in ("$", "%"):
        return figure.unit
    return with_unit(text, figure)[len(figure.text) :].strip(" -°")


def is_capitalised(text: str, span: Excerpt) -> bool:
    return text[span.start].isupper()


def is_name(text: str, term: Excerpt) -> bool:
    """Capitalised for a better reason than that it starts a sentence, or shaped like a code."""
    if is_code(term.text) or calendar_kind(term.text):
        return True
    if term.text.isupper() and len(term.text) > 1:  # unless it is only shouted
        return is_uncommon(term.text)
    if not is_capitalised(text, term):
        return False
    if not _starts_sentence(text, term) or term.text[1:] != term.text[1:].lower():
        return True
    stands_apart = IS_SUBJECT.match(text, term.end) or not _HAS_AN_OBJECT.match(text, term.end)
    is_verb = _is_inflected(term.text) and text.startswith((" ", ","), term.end)
    return bool(stands_apart) and is_uncommon(term.text) and not is_verb


def is_code(term: str) -> bool:
    """v4, SAVE20, db-3.internal, snake_case."""
    return bool(_SIGN_OF_CODE.search(term))


def is_uncommon(term: str) -> bool:
    return any(len(each) > 1 or term.isupper() for each in stems(term) - COMMON_STEMS)


def calendar_kind(term: str) -> str | None:
    found = _CALENDAR_WORD.fullmatch(fold(term))
    return found.lastgroup if found else None


def _may_be_in_a_term(text: str, word: Excerpt, last: Excerpt | None) -> bool:
    is_small = word.text in FUNCTION_WORDS or word.text in FOREIGN_FUNCTION_WORDS
    if not is_small and stem(word.text) not in REVIEW_STEMS and stem(word.text) not in LIGHT_STEMS:
        return word.text not in _PARTICLES
    if not is_capitalised(text, word) or word.text == "i":
        return False
    ends_a_name = last and is_capitalised(text, last) and last.end + 1 == word.start  # "Plan A"
    is_title = text[word.start : word.end].istitle() and not _starts_sentence(text, word)
    return bool(ends_a_name or (is_title and not is_small))


def _continues(text: str, last: Excerpt, word: Excerpt) -> bool:
    gap, before, after = text[last.end : word.start], _written(text, last), _written(text, word)
    if gap in _JOINS_ANY_WORDS:
        return True
    if is_code(before) or is_code(after) or calendar_kind(after):
        return False
    if before[0].isupper() and after[0].isupper():
        is_opening_verb = _starts_sentence(text, last) and _is_inflected(before)
        ends_sentence = gap == ". " and len(before) > 2
        return bool(_JOINS_NAMES.fullmatch(gap)) and not is_opening_verb and not ends_sentence
    is_model_number = before[0].isupper() and after.isdigit() and not _starts_sentence(text, last)
    return gap == " " and (is_model_number or (before[0].islower() and after[0].islower()))


def _starts_sentence(text: str, span: Excerpt) -> bool:
    return bool(_ONLY_MARKUP.fullmatch(text, sentence_at(text, span.start).start, span.start))


def _is_inflected(word: str) -> bool:
    return bool(_INFLECTION.search(word))


def _written(text: str, word: Excerpt) -> str:
    return text[word.start : word.end]


def _joined(text: str, run: list[Excerpt]) -> Excerpt:
    start, end = run[0].start, run[-1].end
    return Excerpt(_POSSESSIVE.removed_from(text[start:end]), start, end)
