"""Split a text into the terms that could name something."""

import re
from collections.abc import Iterator

from phoenix2pytest.checks.language.words import (
    EVERYDAY_STEMS,
    FUNCTION_WORDS,
    LIGHT_STEMS,
    Span,
    sentence_at,
    stem,
    stems,
    words,
)
from phoenix2pytest.engines.rules.note import FOREIGN_FUNCTION_WORDS, REVIEW_STEMS

COMMON_STEMS = EVERYDAY_STEMS | REVIEW_STEMS | frozenset(map(stem, FOREIGN_FUNCTION_WORDS))
_JOINS_NAMES = re.compile(
    r"\.? |[-/.'’]| (?:of|of the|the|&|de|del|da|van|van de[rn]|von|der|la|le|bin|al|on) "
)
_CALL = re.compile(r"\b[A-Za-z_][\w.]{0,40}\((?!s\))[^()]{0,20}\)")  # O(log n), len()
_JOINS_WORDS = (" ", "-", ".", "_", "::", "@")


def terms(text: str) -> Iterator[Span]:
    """Runs of content words. A run of capitalised words is a term of its own."""
    run: list[Span] = []
    calls = [Span(found[0], *found.span()) for found in _CALL.finditer(text)]
    yield from calls
    for word in words(text):
        if any(call.start <= word.start < call.end for call in calls):
            continue
        follows_name = bool(run) and is_capitalised(text, run[-1]) and run[-1].end + 1 == word.start
        if (
            follows_name
            and word.text in ("van", "von", "de", "da", "del", "bin")
            and text[word.end + 1 : word.end + 2].isupper()
        ):
            continue
        is_small = word.text in FUNCTION_WORDS or word.text in FOREIGN_FUNCTION_WORDS
        if is_small or stem(word.text) in REVIEW_STEMS or stem(word.text) in LIGHT_STEMS:
            is_title = text[word.start : word.end].istitle() and word.text != "i"
            is_inside = text[max(word.start - 2, 0) : word.start].rstrip(" ").isalpha()
            if not (is_capitalised(text, word) and follows_name) and not (
                is_title and is_inside and not is_small
            ):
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
    if is_code(term.text):
        return True
    starts_sentence = not text[sentence_at(text, term.start).start : term.start].strip("*_\"' -")
    is_mixed_case = term.text[1:] != term.text[1:].lower() and not term.text.isupper()
    is_rare = is_uncommon(term.text) and not re.search(r"(?:ed|ly|ing)\Z", term.text)
    if term.text.isupper() and len(term.text) > 1:  # or it is only shouted
        return is_rare
    return is_capitalised(text, term) and (not starts_sentence or is_mixed_case or is_rare)


def is_code(term: str) -> bool:
    """v4, SAVE20, db-3.internal, snake_case."""
    return bool(re.search(r"[^\W\d][-_.]?\d|\w(?:_|@|::)\w|\w\w\.[a-z]{2}|\w\(", term))


def is_uncommon(term: str) -> bool:
    return any(len(each) > 1 or term.isupper() for each in stems(term) - COMMON_STEMS)


def _continues(text: str, last: Span, word: Span) -> bool:
    gap = text[last.end : word.start]
    if gap in _JOINS_WORDS[1:]:
        return True
    if is_capitalised(text, last) and is_capitalised(text, word):
        return bool(_JOINS_NAMES.fullmatch(gap)) and not (gap == ". " and len(last.text) > 2)
    if is_code(text[last.start : last.end]) or is_code(text[word.start : word.end]):
        return False
    is_model_number = is_capitalised(text, last) and word.text.isdigit()
    is_lower = text[last.start].islower() and text[word.start].islower()
    return gap == " " and (is_model_number or is_lower)


def _joined(text: str, run: list[Span]) -> Span:
    return Span(re.sub(r"['’]s\Z", "", text[run[0].start : run[-1].end]), run[0].start, run[-1].end)
