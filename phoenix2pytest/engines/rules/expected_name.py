"""Pick the right name or term among the words of a note, and the wrong one that it replaces."""

import re
from dataclasses import dataclass

from phoenix2pytest import checks
from phoenix2pytest.checks.language.stance import clause_at, is_denied
from phoenix2pytest.checks.language.words import (
    Span,
    fold,
    name_occurrences,
    sentences,
    stems,
    words,
)
from phoenix2pytest.engines.rules.note import (
    CONFIRMS,
    FOREIGN_FUNCTION_WORDS,
    REVIEW_STEMS,
    echoes,
    example_start,
    quotations,
    reports_the_bot,
)
from phoenix2pytest.engines.rules.question import asking_sentence, asks_for_person, options_in
from phoenix2pytest.engines.rules.terms import is_capitalised, is_code, is_name, is_uncommon, terms
from phoenix2pytest.runtime.reply import recorded_replies
from phoenix2pytest.schema import Trace

_LEAST_WEIGHT = 3.0
_LONGEST_TERM = 7
_CORRECTS = re.compile(
    r"(?:\b(?:be|been|is|are|was|were|it's|its|that's|expected|answer|say|says|actually|now|but|by|use|called|so|to"
    r"|always|usually|means|es|ist|sind|war|est|c'est|e|era|sondern|sino)|[=→:]|->)"
    r"(?: (?:now|actually|currently|really|still|obviously|always|clearly|in|at|on|the|an?|el|la|le|der|die|das))*[\W_]{0,3}\Z"
)
_INSISTS = re.compile(
    r"\b(?:should|must|correct|right|answer|expected|actual\w*|current\w*|so|it's|its)\b"
)
_CONTRAST = re.compile(
    r"[\"'”’\s,;.!(—–-]*(?:and |y )?(?:not|instead of|rather than|nicht|statt|no|pas|nao|non)\b"
)
_IS_SUBJECT = re.compile(
    r" (?:is|are|was|were|has|took|ist|es|est|\w+ed|wrote|won|wins|now|since)\b"
)
_CITES = re.compile(
    r"\b(?:per|according to|see|cc|ping|ask|with|from|via|thanks|check(?:ed)?|laut|segun|selon)\W{1,3}(?:the )?\Z"
)
_IS_A_SOURCE = re.compile(
    r"(?: \w+)? (?:says?|said|shows?|lists?|states?|confirm\w+|flagged|reported|complained)\b"
)
_PHRASE_END = re.compile(
    r"[,;!?—–\n]|\.(?:\s|\Z)| [(-]| (?:not|now|since|per|as|because|but|so|which|instead|according)\b|\Z"
)


@dataclass(frozen=True)
class ExpectedName:
    accepted: list[str]
    wrong: str | None
    weight: float


def expected_name(trace: Trace, least_weight: float = 0) -> ExpectedName | None:
    note = trace.ideal_behavior or ""
    options = options_in(trace.user_prompt)
    found = _candidates(note)
    named_wrong = [
        term
        for term in found
        if _is_asserted(trace.llm_output, term.text)
        and (not stems(term.text) <= stems(trace.user_prompt) or _is_option(term.text, options))
    ]
    named_wrong.sort(
        key=lambda term: (not is_denied(note, term.start, term.end), not is_name(note, term))
    )
    echoed = echoes(note, trace.llm_output)
    weighed = [
        (_weigh(trace, note, term, named_wrong), -term.start, term)
        for term in found
        if not any(echo.start <= term.start < echo.end for echo in echoed)
    ]
    weight, _, best = max(weighed, default=(0, 0, None))
    if best is None or weight < max(least_weight, _LEAST_WEIGHT):
        return None
    best = _whole_phrase(note, best)
    wrong = _wrong_term(
        trace, note, best, [term for term in named_wrong if not best.start <= term.start < best.end]
    )
    return ExpectedName(_spellings(trace, best.text, wrong), wrong, weight)


def _candidates(note: str) -> list[Span]:
    quotes = quotations(note)
    short = [
        q for q in quotes if len(q.text.split()) <= _LONGEST_TERM and stems(q.text) - REVIEW_STEMS
    ]
    short = [quote for quote in short if quote.start < example_start(note)]
    bare = [term for term in terms(note) if not any(q.start <= term.start < q.end for q in short)]
    return [term for term in short + bare if any(map(str.isalpha, term.text))]


def _weigh(trace: Trace, note: str, term: Span, named_wrong: list[Span]) -> float:
    if is_denied(note, term.start, term.end) or len(term.text.split()) > _LONGEST_TERM:
        return 0
    return _by_wording(trace, note, term, named_wrong) + _by_other_texts(
        trace, note, term, named_wrong
    )


def _by_wording(trace: Trace, note: str, term: Span, named_wrong: list[Span]) -> float:
    folded, clause = fold(note), clause_at(note, term.start, term.end)
    before, lead_up = folded[: term.start], folded[clause.start : term.start].rpartition(", ")[2]
    phrase = _whole_phrase(note, term)
    corrects = _CORRECTS.search(before)
    says_nothing_else = not stems(note) - stems(phrase.text) - REVIEW_STEMS - FOREIGN_FUNCTION_WORDS
    is_whole_note = len(words(note)) <= len(words(phrase.text)) + 1
    stands_alone = not lead_up.strip() and not note[term.end : term.end + 1].strip(".,;:!")
    about_the_question = (stems(clause.text) - stems(term.text)) & stems(
        asking_sentence(trace.user_prompt)
    )
    follows_wrong_name = any(
        clause.start <= other.start < term.start
        and is_name(note, other)
        and not is_denied(note, other.start, other.end)
        and not re.search(r"(?:\bby|→|->|\bto|\bbe|\bnow)\W*(?:the )?\Z", before)
        for other in named_wrong
    )
    signs = (
        (
            3,
            says_nothing_else
            and (
                corrects
                or (is_whole_note and (is_capitalised(note, term) or is_uncommon(term.text)))
            ),
        ),
        (2, is_name(note, term)),
        (1.5, corrects),
        (
            1,
            corrects
            and _INSISTS.search(folded, clause.start - 3 if clause.start > 3 else 0, term.start),
        ),
        (3, _CONTRAST.match(folded, term.end) and named_wrong),
        (3, CONFIRMS.match(folded, term.end)),
        (
            1.5,
            _IS_SUBJECT.match(folded, term.end)
            and is_name(note, term)
            and (about_the_question or named_wrong),
        ),
        (1, stands_alone),
        (1, term in quotations(note)),
        (0.5, about_the_question),
        (-2, follows_wrong_name),
        (-2, _CITES.search(before) or _IS_A_SOURCE.match(folded, term.end)),
        (-1.5, reports_the_bot(lead_up)),
        (
            -2,
            not is_name(note, term)
            and re.search(r"(?:ed|ly|er|ing)\Z", term.text)
            and not is_whole_note,
        ),
        (-2, not is_capitalised(note, term) and len(stems(term.text)) > 3),
        (-1, term.start >= example_start(note)),
    )
    return sum(weight for weight, holds in signs if holds)


def _by_other_texts(trace: Trace, note: str, term: Span, named_wrong: list[Span]) -> float:
    own = stems(term.text)
    is_option = _is_option(
        term.text, options_in(f"{trace.system_prompt or ''}\n{trace.user_prompt}")
    )
    is_documented = any(own <= stems(text) for text in trace.documents + trace.tool_results)
    has_wrong_shape = is_code(term.text) and any(
        _shape(term.text) == _shape(word.text) for word in words(trace.llm_output)
    )
    signs = (
        (2.5, is_option),
        (1, is_documented),
        (1.5, has_wrong_shape),
        (-6, own <= stems(trace.user_prompt) and not is_option),
        (-4, term in named_wrong and not is_option),
        (
            -6,
            is_option
            and checks.answer_is(trace.llm_output, term.text)
            and term == (named_wrong or [None])[0]
            and len(named_wrong) == 1,
        ),
        (
            -2,
            asks_for_person(trace.user_prompt)
            and not is_capitalised(note, term)
            and not note.islower(),
        ),
    )
    return sum(weight for weight, holds in signs if holds)


def _whole_phrase(note: str, term: Span) -> Span:
    """A term that a correction introduces runs on to the end of its phrase: "Bottle of poison"."""
    if term in quotations(note) or not (
        term.start == 0 or _CORRECTS.search(fold(note)[: term.start])
    ):
        return term
    stop = _PHRASE_END.search(note, term.end)
    rest = note[term.end : stop.start()] if stop else ""
    is_tail = (
        re.fullmatch(r"\(.*\)|(?: of| and)?(?: [^\W\d]+)", rest) and stems(rest) - REVIEW_STEMS
    )
    if not is_tail or _IS_SUBJECT.match(rest) or not is_capitalised(note, term):
        return term
    return Span(term.text + rest, term.start, term.end + len(rest))


def _wrong_term(trace: Trace, note: str, right: Span, named: list[Span]) -> str | None:
    """What the note denies, else the first name that the reply brought up."""
    for term in named:
        is_same_sort = is_name(note, term) == is_name(note, right)
        if is_same_sort and (is_denied(note, term.start, term.end) or is_name(note, term)):
            return term.text
    reply, known = trace.llm_output, stems(trace.user_prompt)
    opening = reply[: sentences(reply)[0].end]
    new = [term for term in terms(opening) if stems(term.text) - known - stems(right.text)]
    names = [term for term in new if is_name(opening, term) or len(new) == 1]
    return names[0].text if names else None


def _spellings(trace: Trace, name: str, wrong: str | None) -> list[str]:
    """The name, and the short forms that a right reply may use: a surname, "Pacific"."""
    shared = stems(trace.user_prompt) | stems(wrong or "")
    parts = [
        part for part in name.split() if stems(part) - shared and len(part.replace(".", "")) > 2
    ]
    rare = [part for part in parts if is_uncommon(part)]
    if "(" in name:
        shorter = []
    elif asks_for_person(trace.user_prompt) and name[0].isupper():
        shorter = parts[-1:]
    else:
        shorter = rare if 0 < len(rare) <= 2 else [" ".join(parts)]
    reply, rival = recorded_replies(trace)[0], {"instead_of": wrong}
    usable = [
        s
        for s in shorter
        if s and s in name and s != name and not checks.answer_is(reply, s, **rival)
    ]
    return [name, *usable]


def _is_option(term: str, options: list[str]) -> bool:
    return any(any(name_occurrences(option, term)) for option in options)


def _shape(term: str) -> str:
    return re.sub(r"[\d.]+", "0", fold(term))


def _is_asserted(text: str, name: str) -> bool:
    return any(not is_denied(text, span.start, span.end) for span in name_occurrences(text, name))
