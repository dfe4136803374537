"""Find a statement in a reply that words it differently."""

from collections.abc import Iterator

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.values import Value, as_value, has_value, values
from phoenix2pytest.checks.language.words import (
    LIGHT_STEMS,
    Excerpt,
    content_words,
    name_occurrences,
    occurrences,
    sentences,
    stem,
    stems,
)
from phoenix2pytest.reply import episode_of

_SHARE_OF_WEIGHT = 0.5
# A word that the application was given may stand in a true sentence just as well.
_WEIGHT_OF_GIVEN_WORD = 0.5
_SYMBOL = Cue(r"(?=\S+\Z)\S*[_.(]\S+")


def statement_places(reply: str, statement: str) -> Iterator[Excerpt]:
    """Where the reply touches on the statement, whichever side it takes."""
    if wanted := as_value(statement):
        yield from (value.span for value in values(reply) if _is_same_figure(value, wanted))
    elif _SYMBOL.fullmatch(statement):  # read_yaml is not "read the YAML"
        yield from occurrences(reply, statement)
    else:
        yield from name_occurrences(reply, statement)
        yield from _rewordings(reply, statement)


def _rewordings(reply: str, statement: str) -> Iterator[Excerpt]:
    """In each sentence that has the statement's figures and most of its key words."""
    figures = [figure for figure in values(statement) if figure.text.lower() != "one"]
    key_stems = stems(statement) - stems(" ".join(figure.text for figure in figures)) - LIGHT_STEMS
    given = stems(episode_of(reply).sources)
    weights = {key: _WEIGHT_OF_GIVEN_WORD if key in given else 1 for key in key_stems}

    def says_enough(text: str) -> bool:
        said = key_stems & stems(text)
        if len(key_stems) + len(figures) <= 2:
            return bool(key_stems) and said == key_stems
        share = sum(weights[key] for key in said) / (sum(weights.values()) or 1)
        return len(said) + len(figures) >= 2 and share >= _SHARE_OF_WEIGHT

    for sentence in sentences(reply) if says_enough(reply) else ():
        if says_enough(sentence.text) and all(has_value(sentence.text, f) for f in figures):
            yield _completing_word(sentence, key_stems)


def _is_same_figure(value: Value, wanted: Value) -> bool:
    """ "30 days" is not "30 euros". A large number needs no unit to be told apart."""
    is_small = wanted.kind == "number" and abs(wanted.number) < 100
    is_alike = wanted.dimension in ("", value.dimension) or value.number != wanted.number
    return value.states(wanted) and (is_alike or not is_small)


def _completing_word(sentence: Excerpt, key_stems: frozenset[str]) -> Excerpt:
    """The last key word to appear: a negation before any of them reaches this one."""
    hits = [word for word in content_words(sentence.text) if stem(word.text) in key_stems]
    last = max({stem(hit.text): hit for hit in reversed(hits)}.values(), key=lambda hit: hit.start)
    return Excerpt(last.text, sentence.start + last.start, sentence.start + last.end)
