"""The rule for a failure whose answer is in the retrieved documents, and not in the note."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from phoenix2pytest.checks.language.conclusion import final_value
from phoenix2pytest.checks.language.values import MEASURES, Value, has_value, values
from phoenix2pytest.checks.language.words import Excerpt, sentence_at, sentences, stems
from phoenix2pytest.engines.rules.answers.expected_name import spellings
from phoenix2pytest.engines.rules.answers.findings import name_finding, value_finding
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.engines.rules.reading.note import had_no_answer, segment_at
from phoenix2pytest.engines.rules.reading.question import (
    asks_how_or_why,
    asks_to_compose,
    is_yes_or_no,
    sources_of,
)
from phoenix2pytest.engines.rules.reading.terms import is_uncommon, names_in
from phoenix2pytest.schema import Trace

Answer = TypeVar("Answer", Value, Excerpt)
_LONGEST_SHORT_ANSWER = 300
_LONG_DOCUMENT = 2000
# Among more, the one with the most words of the question beside it is so by chance.
_MOST_CANDIDATES = 500


def documented_answer_findings(trace: Trace) -> Iterator[Finding]:
    """The one figure or name that the documents give for what was asked."""
    prompt, reply = trace.user_prompt, trace.llm_output
    is_open = asks_to_compose(prompt) or asks_how_or_why(prompt) or is_yes_or_no(prompt)
    if is_open or len(reply) > _LONGEST_SHORT_ANSWER or had_no_answer(trace):
        return
    if not (sources := [_about(text, stems(prompt)) for text in sources_of(trace)]):
        return
    said = (final_value(reply, kind, prompt) for kind in ("date", "time", "number"))
    if (wrong := next(filter(None, said), None)) and not has_value(prompt, wrong):
        figures = [
            (text, value)
            for text in sources
            for value in values(text)
            if _is_same_sort(value, wrong) and not has_value(prompt, value)
        ]
        if figure := _closest(figures, prompt):
            yield value_finding(trace, figure, wrong)
    elif len(rivals := _new_names(reply, prompt)) == 1:
        names = [(text, name) for text in sources for name in _new_names(text, prompt)]
        if (name := _closest(names, prompt)) and not stems(name.text) <= stems(rivals[0].text):
            yield name_finding(reply, spellings(trace, name.text, rivals[0].text), rivals[0].text)


def _about(document: str, asked: frozenset[str]) -> str:
    """A long document, cut down to the sentences that touch on the question."""
    if len(document) <= _LONG_DOCUMENT:
        return document
    return "\n".join(part.text for part in sentences(document) if stems(part.text) & asked)


def _is_same_sort(value: Value, other: Value) -> bool:
    may_omit_unit = other.unit != "%" and other.unit not in MEASURES
    is_alike = value.dimension == other.dimension or (may_omit_unit and not value.unit)
    return value.kind == other.kind and is_alike


def _new_names(text: str, prompt: str) -> list[Excerpt]:
    names = (name for name in names_in(text) if is_uncommon(name.text))
    answers = (name for name in names if not text.startswith(":", name.end))  # not "Buyer:"
    return [name for name in answers if not stems(name.text) <= stems(prompt)]


def _closest(candidates: Sequence[tuple[str, Answer]], prompt: str) -> Answer | None:
    """The candidate that stands among the question's words, if just one does."""
    if len(candidates) > _MOST_CANDIDATES:
        return None
    scored = [(_closeness(text, found, stems(prompt)), found) for text, found in candidates]
    top = max((score for score, _ in scored), default=0)
    best = [found for score, found in scored if score == top]
    return best[0] if top and len({found.text for found in best}) == 1 else None


def _closeness(document: str, found: Value | Excerpt, asked: frozenset[str]) -> int:
    """Words beside an answer say more about what it is than the rest of its sentence does."""
    sentence = sentence_at(document, found.start)
    offset = found.start - sentence.start
    beside = segment_at(sentence.text, offset, offset + len(found.text)).text
    return 2 * len(stems(beside) & asked) + len(stems(sentence.text) & asked)
