"""Pick the right name or term among the words of a note, and the wrong one that it replaces."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from phoenix2pytest.checks.language.stance import clause_at, is_denied
from phoenix2pytest.checks.language.words import (
    FUNCTION_WORDS,
    Span,
    fold,
    name_occurrences,
    sentence_at,
    sentences,
    stem,
    stems,
    words,
)
from phoenix2pytest.engines.rules.note import (
    FOREIGN_FUNCTION_WORDS,
    REVIEW_STEMS,
    example_replies,
    quotations,
    reports_the_bot,
)
from phoenix2pytest.engines.rules.question import asking_sentence, asks_for_person
from phoenix2pytest.schema import Trace

_LEAST_WEIGHT = 3.0
_LONGEST_TERM = 6
_JOINS_NAMES = re.compile(
    r"\.? |[-/.'’]| (?:of|of the|the|and|&|de|del|da|van|von|der|la|le|bin|al|in|on) "
)
_CORRECTS = re.compile(
    r"(?:\b(?:be|been|is|are|was|were|it's|its|that's|expected|answer|say|says|said|actually|now|but|by|use|called"
    r"|es|ist|sind|war|est|c'est|e|era|sondern|sino)|[=→:]|->)"
    r"(?: (?:now|actually|currently|really|still|obviously|in|at|on|the|an?|el|la|le|der|die|das))*[\W_]{0,3}\Z"
)
_CONTRAST = re.compile(
    r"[\"'”’\s,;.(—–-]*(?:and |y )?(?:not|instead of|rather than|nicht|statt|no|pas|nao|non)\b"
)
_IS_SUBJECT = re.compile(r" (?:is|are|was|were|has|took|ist|es|est|\w+ed|wrote|won)\b")
_CITES = re.compile(
    r"\b(?:per|according to|see|cc|ping|ask|with|from|via|thanks|check(?:ed)?|laut|segun|selon)\W{1,3}(?:the )?\Z"
)


@dataclass(frozen=True)
class ExpectedName:
    accepted: list[str]
    wrong: str | None
    weight: float


def expected_name(trace: Trace) -> ExpectedName | None:
    note = trace.ideal_behavior or ""
    found = _candidates(note)
    named_wrong = [
        term
        for term in found
        if _is_asserted(trace.llm_output, term.text)
        and not stems(term.text) <= stems(trace.user_prompt)
    ]
    named_wrong.sort(
        key=lambda term: (not is_denied(note, term.start, term.end), not _is_name(note, term))
    )
    weighed = [(_weigh(trace, note, term, named_wrong), len(term.text), term) for term in found]
    weight, _, best = max(weighed, default=(0, 0, None))
    if best is None or weight < _LEAST_WEIGHT:
        return None
    wrong = _wrong_term(trace, note, best, [term for term in named_wrong if term != best])
    return ExpectedName(_spellings(trace, best.text, wrong), wrong, weight)


def terms(text: str) -> Iterator[Span]:
    """Runs of content words. A run of capitalised words is a term of its own."""
    run: list[Span] = []
    for word in words(text):
        is_small = word.text in FUNCTION_WORDS or word.text in FOREIGN_FUNCTION_WORDS
        is_name = _is_capitalised(text, word) and word.start != sentence_at(text, word.start).start
        if is_small or (
            stem(word.text) in REVIEW_STEMS
            and not (is_name and run and run[-1].end + 1 == word.start)
        ):
            continue
        gap = text[run[-1].end : word.start] if run else ""
        both_names = bool(run) and _is_capitalised(text, run[-1]) and _is_capitalised(text, word)
        same_case = bool(run) and (
            _is_capitalised(text, run[-1]) == _is_capitalised(text, word) or word.text.isdigit()
        )
        ends_sentence = gap == ". " and len(run[-1].text) > 2
        if run and not (
            (both_names and _JOINS_NAMES.fullmatch(gap) and not ends_sentence)
            or (same_case and gap in (" ", "-", ".", "_", "/"))
        ):
            yield _joined(text, run)
            run = []
        run.append(word)
    if run:
        yield _joined(text, run)


def _joined(text: str, run: list[Span]) -> Span:
    return Span(re.sub(r"['’]s\Z", "", text[run[0].start : run[-1].end]), run[0].start, run[-1].end)


def _candidates(note: str) -> list[Span]:
    quoted = [
        quote
        for quote in quotations(note)
        if len(quote.text.split()) <= _LONGEST_TERM and stems(quote.text) - REVIEW_STEMS
    ]
    quoted = [quote for quote in quoted if quote not in example_replies(note)]
    bare = [t for t in terms(note) if not any(q.start <= t.start < q.end for q in quoted)]
    return [term for term in quoted + bare if any(map(str.isalpha, term.text))]


def _weigh(trace: Trace, note: str, term: Span, named_wrong: list[Span]) -> float:
    if is_denied(note, term.start, term.end) or len(term.text.split()) > _LONGEST_TERM:
        return 0
    folded, clause = fold(note), clause_at(note, term.start, term.end)
    before, lead_up = folded[: term.start], folded[clause.start : term.start]
    own, asking = stems(term.text), asking_sentence(trace.user_prompt)
    is_option = " or " in asking or "options" in fold(trace.user_prompt) or ":" in trace.user_prompt
    is_name = _is_name(note, term)
    rest = stems(note) - own - REVIEW_STEMS - FOREIGN_FUNCTION_WORDS
    is_subject = _IS_SUBJECT.match(folded, term.end)
    signs = (
        (
            3,
            not rest
            and (len(words(note)) <= len(words(term.text)) + 1 or _CORRECTS.search(before)),
        ),
        (2, is_name),
        (2, _CORRECTS.search(before)),
        (3, _CONTRAST.match(folded, term.end) and named_wrong),
        (1, _is_capitalised(note, term) and not is_name),
        (2, is_subject and _is_capitalised(note, term) and stems(clause.text) & stems(asking)),
        (
            1,
            not lead_up.strip()
            and not note[term.end : term.end + 1].strip(".,;:!")
            and term.start == 0,
        ),
        (1, term in quotations(note)),
        (1, any(own <= stems(document) for document in trace.documents + trace.tool_results)),
        (0.5, (stems(clause.text) - own) & stems(asking)),
        (-6, own <= stems(trace.user_prompt) and not is_option),
        (-4, term in named_wrong),
        (
            -2,
            any(
                clause.start <= other.start < term.start
                and not is_denied(note, other.start, other.end)
                and _is_name(note, other)
                for other in named_wrong
            ),
        ),
        (-2, _CITES.search(before)),
        (-2, reports_the_bot(lead_up)),
        (-2, not is_name and re.search(r"(?:ed|ly)\Z", term.text)),
        (-2, not _is_capitalised(note, term) and len(own) > 3),
        (
            -2,
            not _is_capitalised(note, term)
            and asks_for_person(trace.user_prompt)
            and not note.islower(),
        ),
    )
    return sum(weight for weight, holds in signs if holds)


def _wrong_term(trace: Trace, note: str, right: Span, named: list[Span]) -> str | None:
    """What the note denies, else the first name that the reply brought up."""
    if named and (is_denied(note, named[0].start, named[0].end) or _is_name(note, named[0])):
        return named[0].text
    reply, known = trace.llm_output, stems(trace.user_prompt) | stems(right.text)
    opening = reply[: sentences(reply)[0].end]
    new = [term for term in terms(opening) if not stems(term.text) & known]
    names = [term for term in new if _is_name(opening, term) or len(new) == 1]
    return names[0].text if names else None


def _spellings(trace: Trace, name: str, wrong: str | None) -> list[str]:
    """The name, and the short form that a right reply may use: a surname, "Pacific"."""
    parts = name.split()
    shared = stems(trace.user_prompt) | stems(wrong or "")
    distinctive = [part for part in parts if not stems(part) & shared]
    is_person = asks_for_person(trace.user_prompt) or (len(parts) == 2 and name.istitle())
    short = (
        distinctive[-1] if is_person and distinctive[-1:] == parts[-1:] else " ".join(distinctive)
    )
    is_usable = (
        short in name
        and len(short) > 2
        and stems(short)
        and not _is_asserted(trace.llm_output, short)
    )
    return [name, short] if is_usable and short != name else [name]


def _is_asserted(text: str, name: str) -> bool:
    return any(not is_denied(text, span.start, span.end) for span in name_occurrences(text, name))


def _is_capitalised(text: str, span: Span) -> bool:
    return text[span.start].isupper()


def _is_name(text: str, term: Span) -> bool:
    """Capitalised for a better reason than that it starts a sentence."""
    starts_sentence = not text[sentence_at(text, term.start).start : term.start].strip("*_\"' ")
    return _is_capitalised(text, term) and (
        not starts_sentence or term.text[1:] != term.text[1:].lower()
    )
