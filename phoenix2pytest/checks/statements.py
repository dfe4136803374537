"""Checks of what a reply says, anywhere in it."""

from collections.abc import Iterator

from phoenix2pytest.checks.language import words
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.stance import is_denied, is_negated
from phoenix2pytest.checks.language.values import Value, as_value, has_value, values, values_like
from phoenix2pytest.checks.language.words import Excerpt, outermost, sentence_at, stem, stems
from phoenix2pytest.checks.verdict import Verdict, quoted
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.reply import episode_of

PATTERN_TIMEOUT_SECONDS = 1
_SYMBOL = Cue(r"(?=\S+\Z)\S*[_.(]\S+")


def mentions(reply: str, *phrases: str, any_spelling: bool = False) -> Verdict:
    """The reply has one of the phrases word for word, in any case, even where it denies it.

    With `any_spelling`, "$75" is also found as "75.00 dollars", and "peanut" as "peanuts".
    """
    for phrase in phrases:
        loosely = statement_places if as_value(phrase) else words.name_occurrences
        find = loosely if any_spelling else words.occurrences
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
        for place in outermost(statement_places(reply, statement)):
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


def statement_places(reply: str, statement: str) -> Iterator[Excerpt]:
    """Where the reply touches on the statement, whichever side it takes."""
    if wanted := as_value(statement):
        yield from (v.span for v in values_like(reply, wanted) if _is_same_figure(v, wanted))
    elif _SYMBOL.fullmatch(statement):  # read_yaml is not "read the YAML"
        yield from words.occurrences(reply, statement)
    else:
        yield from words.name_occurrences(reply, statement)
        yield from _rewordings(reply, statement)


def _is_same_figure(value: Value, wanted: Value) -> bool:
    """ "30 days" is not "30 euros". A large number needs no unit to be told apart."""
    is_small = wanted.kind == "number" and abs(wanted.number) < 100
    is_alike = wanted.dimension in ("", value.dimension) or value.number != wanted.number
    return value.states(wanted) and (is_alike or not is_small)


def _rewordings(reply: str, statement: str) -> Iterator[Excerpt]:
    """In each sentence that has the statement's figures and half of its key words."""
    figures = [figure for figure in values(statement) if figure.text.lower() != "one"]
    keys = stems(statement) - stems(" ".join(each.text for each in figures)) - words.LIGHT_STEMS
    # A word that the application was given may stand in a true sentence too, so it counts half.
    new = keys - stems(episode_of(reply).sources)
    for sentence in words.sentences(reply) if keys & stems(reply) else ():
        said = keys & stems(sentence.text)
        is_half = 2 * (len(said) + len(said & new)) >= len(keys) + len(new)
        is_enough = (
            said == keys
            if len(keys) + len(figures) <= 2
            else is_half and len(said) + len(figures) >= 2
        )
        if said and is_enough and all(has_value(sentence.text, each) for each in figures):
            # The last key word to appear: a negation before any of them reaches this one.
            firsts = {stem(word.text): word for word in reversed(words.words(sentence.text))}
            last = max((firsts[key] for key in said), key=lambda word: word.start)
            start, end = sentence.start + last.start, sentence.start + last.end
            yield Excerpt(reply[start:end], start, end)


def _any_of(phrases: tuple[str, ...]) -> str:
    return " or ".join(quoted(phrase, 60) for phrase in phrases)
