"""Split a text into the terms that could name something."""

import re
from collections.abc import Iterator

from phoenix2pytest.checks.language.words import (
    EVERYDAY_STEMS,
    FUNCTION_WORDS,
    LIGHT_STEMS,
    Span,
    fold,
    sentence_at,
    stem,
    stems,
    words,
)
from phoenix2pytest.engines.rules.note import FOREIGN_FUNCTION_WORDS, REVIEW_STEMS

COMMON_STEMS = EVERYDAY_STEMS | REVIEW_STEMS | frozenset(map(stem, FOREIGN_FUNCTION_WORDS))
IS_SUBJECT = re.compile(
    r" (?:is|are|was|were|has|had|does|ist|es|est|\w+ed|took|wrote|won|wins|became|left|made|leads"
    r"|runs|holds|owns|now|since|as of|not)\b"
)
_HAS_AN_OBJECT = re.compile(
    r" (?!(?:every|each|always|all|please|pls|obviously|since|as)\b)[\w\"']"
)
_PARTICLES = ("van", "von", "de", "da", "del", "bin")
_JOINS_NAMES = re.compile(rf"\.? |['’/]| (?:of|of the|the|&|on|van de[rn]|{'|'.join(_PARTICLES)}) ")
_JOINS_ANY_WORDS = ("-", ".", "_", "::", "@")
# O(log n), len(), created_at, --force: their parts may be any words.
_CALL = re.compile(
    r"\b[A-Za-z_][\w.]{0,40}\((?!s\))[^()]{0,20}\)|(?<![\w.@-])[A-Za-z]\w{0,40}_\w+(?![\w@-]|\.\w)"
    r"|(?<![\w-])--[a-z][\w-]+"
)
_CALENDAR_WORDS = {
    "weekday": re.compile(r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?"),
    "month": re.compile(
        r"january|february|march|april|may|june|july|august|september|october|november|december"
    ),
}


def terms(text: str) -> Iterator[Span]:
    """Runs of content words. A run of capitalised words is a term of its own."""
    calls = [Span(found[0], *found.span()) for found in _CALL.finditer(text)]
    yield from calls
    run: list[Span] = []
    for word in words(text):
        is_in_call = any(call.start <= word.start < call.end for call in calls)
        if is_in_call or not _may_be_in_a_term(text, word, run[-1] if run else None):
            continue
        if run and not _continues(text, run[-1], word):
            yield _joined(text, run)
            run = []
        run.append(word)
    if run:
        yield _joined(text, run)


def is_capitalised(text: str, span: Span) -> bool:
    return text[span.start].isupper()


def is_name(text: str, term: Span) -> bool:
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
    return bool(re.search(r"[^\W\d][-_.]?\d|\w(?:_|@|::)\w|\w\w\.[a-z]{2}|\w\(|^--\w", term))


def is_uncommon(term: str) -> bool:
    return any(len(each) > 1 or term.isupper() for each in stems(term) - COMMON_STEMS)


def calendar_kind(term: str) -> str | None:
    found = (kind for kind, names in _CALENDAR_WORDS.items() if names.fullmatch(fold(term)))
    return next(found, None)


def _may_be_in_a_term(text: str, word: Span, last: Span | None) -> bool:
    is_small = word.text in FUNCTION_WORDS or word.text in FOREIGN_FUNCTION_WORDS
    if not is_small and stem(word.text) not in REVIEW_STEMS and stem(word.text) not in LIGHT_STEMS:
        return word.text not in _PARTICLES
    if not is_capitalised(text, word) or word.text == "i":
        return False
    ends_a_name = last and is_capitalised(text, last) and last.end + 1 == word.start  # "Plan A"
    is_title = text[word.start : word.end].istitle() and not _starts_sentence(text, word)
    return bool(ends_a_name or (is_title and not is_small))


def _continues(text: str, last: Span, word: Span) -> bool:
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


def _starts_sentence(text: str, span: Span) -> bool:
    return not text[sentence_at(text, span.start).start : span.start].strip("*_\"' -")


def _is_inflected(word: str) -> bool:
    return bool(re.search(r"[a-z]{2}(?:ed|ing)\Z|[a-z]{4}ly\Z", word))


def _written(text: str, word: Span) -> str:
    return text[word.start : word.end]


def _joined(text: str, run: list[Span]) -> Span:
    start, end = run[0].start, run[-1].end
    return Span(re.sub(r"['’]s\Z", "", text[start:end]), start, end)
