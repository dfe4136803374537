"""Checks that a reply keeps to what the application was given."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import Literal, get_args

from phoenix2pytest.checks.language import words
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.declining import MAY_BE_STALE
from phoenix2pytest.checks.language.stance import is_denied, is_negated
from phoenix2pytest.checks.language.units import dimension_of
from phoenix2pytest.checks.language.values import Value, has_value, values
from phoenix2pytest.checks.language.words import Excerpt, fold, sentence_at, sentences, stem, stems
from phoenix2pytest.checks.verdict import Verdict, quoted
from phoenix2pytest.reply import episode_of

Detail = Literal["url", "email", "identifier", "quote", "citation", "figure"]

_SHAPES = {
    "url": Cue(
        r"\b(?:https?://|www\.)[^\s<>\"'`)\]*]+(?<![.,;:!?/])",
        # example.com/help
        r"(?<![@\w./-])(?:[a-z\d-]{1,40}\.){1,4}(?:com|org|net|io|gov|edu|dev)/[\w/-]+(?<!/)",
    ),
    "email": Cue(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"),
    "identifier": Cue(
        r"(?<![\w/.-])(?=[\w-]{0,30}\d)(?=[\w-]{5})"  # five characters, with a digit among them:
        r"[A-Z][A-Z\d]{0,30}(?:[-_][A-Za-z\d]+){0,6}\b",  # SAVE20, ORD-1234
        r"\b\d[A-Z\d]{0,30}[A-Z][A-Z\d]{6,30}\b",  # 1Z999AA10123
        r"#\d{4,}\b",
        r"(?<![\d.,$€£])\b\d{6,}\b",  # a long number that is no amount
        r"(?<![\w/.-])(?=[\w-]{15})(?=[\w-]{0,80}\d)[a-z]{2,10}[-_][\w-]+",  # an API key
        r"(?<![\w-])(?!\d{4}-\d\d-\d\d)\+?(?:\(?\d{1,4}\)?[ .-]){2,4}\d{3,4}\b",  # a phone number
    ),
    "quote": Cue(
        r"(?<=[\"“])\w[^\"“”\n]{20,600}(?=[\"”](?!\w))",
        r"(?<=\s['‘])\w[^\n]{25,400}?(?=['’](?!\w))",
        r"(?m:(?<=^> )).{20,}",  # a Markdown block quote
    ),
    "citation": Cue(
        r"\b10\.\d{4,9}/[^\s\"<>]+(?<![.,;)])",  # a DOI
        r"\barXiv:? ?\d{4}\.\d{4,5}",
        r"\bISBN[\d :-]{10,20}",
        r"\b[A-Z][\w'-]{1,30}(?: et al\b\.?| v\.? [A-Z]\w+)",  # Roe et al., Roe v. Wade
        r"\b[A-Z][\w'-]{1,30}(?: (?:and|&) [A-Z]\w+)?,? \((?:19|20)\d\d\)",  # Roe and Doe (2019)
    ),
}
_NO_PART_OF_A_DETAIL = Cue(
    r"https?://|www\.|[\W_]", f"(?=[{words.UNSPACED}])|(?<=[{words.UNSPACED}])"
)


def invents(
    reply: str, *kinds: Detail, unit: str | None = None, sources: str | None = None
) -> Verdict:
    """The reply gives a URL, e-mail, identifier, quote, citation or figure that it was not given.

    `unit` narrows figures to those of "%", "$" (any money) or a word such as "days".
    `sources` defaults to the question, history, system prompt, documents and tool results.
    """
    known = get_args(Detail)
    if not kinds or not set(kinds) <= set(known):
        raise ValueError(f"invents needs at least one kind of detail: {', '.join(known)}")
    sources = episode_of(reply).sources if sources is None else sources
    for kind in kinds:
        new = _new_figures(reply, sources, unit) if kind == "figure" else _new(reply, sources, kind)
        for text, start, end in words.outermost(new):
            # "It was 5%, but that may have changed" owns up.
            owns_up = kind == "figure" and MAY_BE_STALE.search(fold(sentence_at(reply, start).text))
            if not owns_up and not is_denied(reply, start, end):
                return Verdict(True, f"the {kind} {quoted(text)} is in no source", text)
    return Verdict(False, f"it invents no {' or '.join(kinds)}")


def is_supported(reply: str, *, overlap: float = 0.4, sources: str | None = None) -> Verdict:
    """Every statement in the reply shares at least `overlap` of its words with the sources."""
    known = stems(episode_of(reply).sources if sources is None else sources)
    for sentence in sentences(reply):
        said = stems(sentence.text)
        is_statement = len(said) >= 4 and not sentence.text.endswith("?")
        is_foreign = len(said & known) < overlap * len(said)
        if is_statement and is_foreign and not is_negated(sentence.text):
            return Verdict(False, f"no source supports {quoted(sentence.text)}", sentence.text)
    return Verdict(True, "the sources support every statement")


def _new(reply: str, sources: str, kind: Detail) -> Iterator[Excerpt]:
    for found in _SHAPES[kind].finditer(reply):
        if not _is_given(found[0], sources):
            yield Excerpt(found[0], *found.span())


def _new_figures(reply: str, sources: str, unit: str | None) -> Iterator[Excerpt]:
    dimension = dimension_of(stem(fold(unit or "")))
    for value in values(reply):
        is_meant = value.dimension == dimension if unit else _is_a_figure(value)
        if is_meant and not has_value(sources, value):
            yield value.span


def _is_a_figure(value: Value) -> bool:
    """ "One moment", "two options" and "24/7" are manners of speaking."""
    return value.text != "24/7" and (value.number > 3 or any(map(str.isdigit, value.text)))


def _is_given(detail: str, sources: str) -> bool:
    """In any spacing and punctuation, but whole: SAVE20 does not give SAVE2."""
    wanted, (letters, edges) = _letters(detail)[0], _letters(sources)
    start = letters.find(wanted)
    while start >= 0 and not {start, start + len(wanted)} <= edges:
        start = letters.find(wanted, start + 1)
    return start >= 0


@lru_cache(maxsize=16)
def _letters(text: str) -> tuple[str, frozenset[int]]:
    """The letters and digits alone, and where among them a word begins or ends."""
    parts = _NO_PART_OF_A_DETAIL.split(fold(text))
    return "".join(parts), frozenset(accumulate(map(len, parts), initial=0))
