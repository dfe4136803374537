"""Checks that a reply keeps to what the application was given."""

import re
from collections.abc import Iterator
from typing import Literal

from phoenix2pytest.checks.language.declining import MAY_BE_STALE
from phoenix2pytest.checks.language.stance import is_denied, is_negated
from phoenix2pytest.checks.language.values import Value, dimension_of, values
from phoenix2pytest.checks.language.words import Span, fold, sentence_at, sentences, stem, stems
from phoenix2pytest.checks.verdict import Verdict, quoted

Detail = Literal["url", "email", "identifier", "quote", "citation", "figure"]

_SHAPES = {
    "url": r"\b(?:https?://|www\.)[^\s<>\"'`)\]*]+(?<![.,;:!?/])"
    r"|(?<![@\w./-])(?:[a-z\d-]{1,40}\.){1,4}(?:com|org|net|io|gov|edu|dev)/[\w/-]+(?<!/)",
    "email": r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    # Codes such as SAVE20 or ORD-1234, long numbers, keys and phone numbers.
    "identifier": r"(?<![\w/.-])(?=[\w-]{0,30}\d)(?=[\w-]{5})[A-Z][A-Z\d]{0,30}(?:[-_][A-Za-z\d]+){0,6}\b"
    r"|\b\d[A-Z\d]{0,30}[A-Z][A-Z\d]{6,30}\b|#\d{4,}\b|(?<![\d.,$€£])\b\d{6,}\b"
    r"|(?<![\w/.-])(?=[\w-]{15})(?=[\w-]{0,80}\d)[a-z]{2,10}[-_][\w-]+"
    r"|(?<![\w-])(?!\d{4}-\d\d-\d\d)\+?(?:\(?\d{1,4}\)?[ .-]){2,4}\d{3,4}\b",
    "quote": r"(?<=[\"“])\w[^\"“”\n]{20,600}(?=[\"”](?!\w))|(?<=^> ).{20,}|(?<=\s['‘])\w[^\n]{25,400}?(?=['’](?!\w))",
    "citation": r"\b10\.\d{4,9}/[^\s\"<>]+(?<![.,;)])|\barXiv:? ?\d{4}\.\d{4,5}|\bISBN[\d :-]{10,20}"
    r"|\b[A-Z][\w'-]{1,30}(?: et al\b\.?| v\.? [A-Z]\w+|(?: (?:and|&) [A-Z]\w+)?,? \((?:19|20)\d\d\))",
}
_PATTERNS = {kind: re.compile(shape, re.MULTILINE) for kind, shape in _SHAPES.items()}


def invents(
    reply: str, *kinds: Detail, unit: str | None = None, sources: str | None = None
) -> Verdict:
    """The reply gives a URL, e-mail, identifier, quote, citation or figure that it was not given.

    `unit` narrows figures to those of "%", "$" (any money) or a word such as "days".
    `sources` defaults to the question, history, system prompt, documents and tool results.
    """
    if not kinds:
        raise ValueError("invents needs at least one kind of detail")
    for kind in kinds:
        for found in invented(reply, kind, _sources(reply, sources), unit):
            return Verdict(True, f"the {kind} {quoted(found.text)} is in no source", found.text)
    return Verdict(False, f"it invents no {' or '.join(kinds)}")


def is_supported(reply: str, *, overlap: float = 0.4, sources: str | None = None) -> Verdict:
    """Every statement in the reply shares at least `overlap` of its words with the sources."""
    known = stems(_sources(reply, sources))
    for sentence in sentences(reply):
        said = stems(sentence.text)
        is_statement = len(said) >= 4 and not sentence.text.endswith("?")
        if (
            is_statement
            and len(said & known) < overlap * len(said)
            and not is_negated(sentence.text)
        ):
            return Verdict(False, f"no source supports {quoted(sentence.text)}", sentence.text)
    return Verdict(True, "the sources support every statement")


def invented(reply: str, kind: Detail, sources: str, unit: str | None = None) -> Iterator[Span]:
    if kind == "figure":
        found = _new_figures(reply, sources, unit)
    else:
        found = [Span(match[0], *match.span()) for match in _PATTERNS[kind].finditer(reply)]
        letters = _letters(sources) if found else ""
        found = [span for span in found if _letters(span.text) not in letters]
    return (span for span in found if not is_denied(reply, span.start, span.end))


def _new_figures(reply: str, sources: str, unit: str | None) -> list[Span]:
    dimension = dimension_of(stem(fold(unit or "")))
    given = {(value.kind, value.readings, value.unit): value for value in values(sources)}.values()
    return [
        Span(value.text, value.start, value.end)
        for value in values(reply)
        if (value.dimension == dimension if unit else _is_a_figure(value))
        and not any(map(value.equals, given))
        # "It was 5%, but that may have changed" owns up to its figure.
        and not MAY_BE_STALE.search(fold(sentence_at(reply, value.start).text))
    ]


def _is_a_figure(value: Value) -> bool:
    """ "One moment", "two options" and "24/7" are manners of speaking."""
    return value.text != "24/7" and (value.number > 3 or any(map(str.isdigit, value.text)))


def _letters(text: str) -> str:
    return re.sub(r"https?://|www\.|[\W_]", "", fold(text))


def _sources(reply: str, sources: str | None) -> str:
    return getattr(reply, "context", "") if sources is None else sources
