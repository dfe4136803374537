"""Checks of what a reply says, anywhere in it."""

import math
from collections.abc import Iterator

from phoenix2pytest.checks.language.stance import is_denied, is_negated
from phoenix2pytest.checks.language.values import as_value, values
from phoenix2pytest.checks.language.words import (
    Span,
    content_words,
    name_occurrences,
    occurrences,
    sentence_at,
    sentences,
    stem,
    stems,
)
from phoenix2pytest.checks.verdict import Verdict, quoted
from phoenix2pytest.errors import CouldNotTell

PATTERN_TIMEOUT_SECONDS = 1
_SHARE_OF_CLAIM = 0.6


def mentions(reply: str, *phrases: str) -> Verdict:
    """The reply contains one of the phrases as whole words, in any case, even if it denies it."""
    for phrase in phrases:
        for found in occurrences(reply, phrase):
            where = quoted(sentence_at(reply, found.start).text)
            return Verdict(True, f"it mentions {quoted(phrase)} in {where}", found.text)
    return Verdict(False, f"it does not mention {_any_of(phrases)}")


def matches(reply: str, pattern: str) -> Verdict:
    """A regular expression is found in the reply. Use ^ and $ to match all of it."""
    import regex  # unlike `re`, it can time out

    try:
        found = regex.search(pattern, reply, timeout=PATTERN_TIMEOUT_SECONDS)
    except TimeoutError as error:
        raise CouldNotTell(f"The pattern {quoted(pattern)} backtracks; simplify it.") from error
    except regex.error as error:
        raise ValueError(f"{quoted(pattern)} is not a regular expression: {error}") from error
    if not found:
        return Verdict(False, f"nothing matches {quoted(pattern)}")
    return Verdict(True, f"{quoted(found[0])} matches {quoted(pattern)}", found[0])


def claims(reply: str, *statements: str) -> Verdict:
    """The reply asserts one of the statements. Denying or correcting it does not count.

    A statement is its few key words ("lifetime warranty") or a value ("90 days"). One sentence must
    hold all of its figures and its words in any order and inflection; most of them, if over three.
    """
    for statement in statements:
        for place in _places(reply, statement):
            sentence = sentence_at(reply, place.start).text
            is_offer = sentence.endswith("?") and not as_value(statement)
            if is_denied(reply, place.start, place.end) == is_negated(statement) and not is_offer:
                return Verdict(True, f"it claims {quoted(statement)}: {quoted(sentence)}", sentence)
    return Verdict(False, f"it does not claim {_any_of(statements)}")


def discusses(reply: str, *keywords: str, at_least: int = 1) -> Verdict:
    """The reply uses at least so many of a topic's keywords, in any inflection."""
    said = stems(reply)
    used = [keyword for keyword in keywords if stems(keyword) and stems(keyword) <= said]
    reason = (
        f"it speaks of {', '.join(used)}" if used else f"it does not mention {_any_of(keywords)}"
    )
    return Verdict(len(used) >= at_least, reason)


def _places(reply: str, statement: str) -> Iterator[Span]:
    """Where the reply touches on the statement, whichever side it takes."""
    if wanted := as_value(statement):
        for value in values(reply):
            units_clash = (
                wanted.unit and value.unit != wanted.unit and value.number == wanted.number
            )
            if value.equals(wanted) and not units_clash:
                yield Span(value.text, value.start, value.end)
        return
    yield from name_occurrences(reply, statement)
    figures = values(statement)
    wanted_stems = stems(statement) - stems(" ".join(figure.text for figure in figures))
    needed = len(wanted_stems)
    if needed > 3:
        needed = math.ceil(needed * _SHARE_OF_CLAIM)
    if len(wanted_stems & stems(reply)) < needed or needed + len(figures) < 2:
        return
    for sentence in sentences(reply):
        if len(wanted_stems & stems(sentence.text)) < needed:
            continue
        stated = values(sentence.text)
        if all(any(figure.equals(value) for value in stated) for figure in figures):
            hits = [w for w in content_words(sentence.text) if stem(w.text) in wanted_stems]
            hits += [Span(v.text, v.start, v.end) for v in stated if any(map(v.equals, figures))]
            yield _tightest(hits, sentence)


def _tightest(hits: list[Span], sentence: Span) -> Span:
    """The hit that completes the statement: a negation before any of its words reaches this one."""
    first_of_each = {stem(hit.text): hit for hit in reversed(hits)}
    last = max(first_of_each.values(), key=lambda hit: hit.start)
    return Span(last.text, sentence.start + last.start, sentence.start + last.end)


def _any_of(phrases: tuple[str, ...]) -> str:
    return " or ".join(quoted(phrase, 60) for phrase in phrases)
