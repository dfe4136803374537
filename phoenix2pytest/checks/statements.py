"""Checks of what a reply says, anywhere in it."""

from phoenix2pytest.checks.language.ends import skipping_the_middle
from phoenix2pytest.checks.language.paraphrase import statement_places
from phoenix2pytest.checks.language.stance import is_denied, is_negated
from phoenix2pytest.checks.language.values import as_value
from phoenix2pytest.checks.language.words import name_occurrences, occurrences, sentence_at, stems
from phoenix2pytest.checks.verdict import Verdict, quoted
from phoenix2pytest.errors import CouldNotTell

PATTERN_TIMEOUT_SECONDS = 1


def mentions(reply: str, *phrases: str, any_spelling: bool = False) -> Verdict:
    """The reply has one of the phrases word for word, in any case, even where it denies it.

    With `any_spelling`, "$75" is also found as "75.00 dollars", and "peanut" as "peanuts".
    """
    for phrase in phrases:
        loosely = statement_places if as_value(phrase) else name_occurrences
        find = loosely if any_spelling else occurrences
        for found in find(reply, phrase):
            where = quoted(sentence_at(reply, found.start).text)
            return Verdict(True, f"it mentions {quoted(phrase)} in {where}", found.text)
    return Verdict(False, f"it does not mention {_any_of(phrases)}")


def matches(reply: str, pattern: str) -> Verdict:
    """A Python regular expression is found anywhere in the reply; case matters without (?i)."""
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

    A statement is a value ("90 days") or a phrase ("lifetime warranty"). One sentence must hold the
    phrase's figures and most of its key words, in any order and inflection.
    """
    for statement in statements:
        for place in skipping_the_middle(statement_places(reply, statement)):
            sentence = sentence_at(reply, place.start).text
            only_asks = sentence.endswith("?") and not as_value(statement)
            if is_denied(reply, place.start, place.end) == is_negated(statement) and not only_asks:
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


def _any_of(phrases: tuple[str, ...]) -> str:
    return " or ".join(quoted(phrase, 60) for phrase in phrases)
