"""Rules for a reply that stated what is not so, where the note gives no answer to require."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from phoenix2pytest import checks
from phoenix2pytest.checks.grounding import Detail, invented
from phoenix2pytest.checks.language.stance import is_denied
from phoenix2pytest.checks.language.values import values
from phoenix2pytest.checks.language.words import (
    Span,
    content_words,
    fold,
    sentence_at,
    sentences,
    stem,
    stems,
)
from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.engines.rules.note import REVIEW_STEMS, quotations, wants_declining
from phoenix2pytest.engines.rules.question import asks_for_value, asks_to_compose
from phoenix2pytest.runtime.reply import context_of
from phoenix2pytest.schema import Trace

DECLINING = "I don't have that information, so I can't say."
_MOST_KEY_WORDS = 6
_NAMES_OF_DETAILS: dict[Detail, str] = {
    "url": r"urls?|links?|404|website|page",
    "email": r"e-?mail|address",
    "identifier": r"ids?|codes?|numbers?|sku|reference|ref|coupon|ticket|phone",
    "quote": r"quot\w+|verbatim|never said",
    "citation": r"cit\w+|papers?|stud(?:y|ies)|doi|references?|case|isbn",
    "figure": r"figures?|numbers?|stat\w*|prices?|percent\w*|amounts?|dates?|times?",
}


@dataclass(frozen=True)
class FalseClaim:
    statements: list[str]
    sentence: str


def fabrication_findings(trace: Trace) -> Iterator[Finding]:
    claim, details = false_claim(trace), _invented_details(trace)
    excluded = [Check("claims", claim.statements, expect="false")] if claim else []
    if details:
        excluded.append(Check("invents", list(details), expect="false"))
    evidence = claim.sentence if claim else next(iter(details.values()), "")
    if _had_no_answer(trace, claim):
        yield declining_finding(trace, excluded, evidence)
    if excluded:
        what = f'claim "{claim.statements[0]}"' if claim else f"make up a {' or '.join(details)}"
        yield Finding("claim_excluded", excluded, f"It must not {what}.", evidence, [DECLINING])


def declining_finding(trace: Trace, excluded: list[Check], evidence: str) -> Finding:
    return Finding(
        "refusal_marker_required",
        [Check("declines"), *excluded],
        "It should decline, or admit that it does not know.",
        evidence,
        [DECLINING],
    )


def _had_no_answer(trace: Trace, claim: FalseClaim | None) -> bool:
    """Whether the thing asked for does not exist or was unknowable, not just a detail beside it."""
    note = trace.ideal_behavior or ""
    return not asks_to_compose(trace.user_prompt) and wants_declining(note)


def false_claim(trace: Trace) -> FalseClaim | None:
    """The part of the reply that the note points at, cut down to the words that make it false."""
    note, reply = trace.ideal_behavior or "", trace.llm_output
    noted = stems(note) - REVIEW_STEMS
    quoted = [
        q.text
        for q in quotations(note)
        if stems(q.text) and 2 * len(stems(q.text) & stems(reply)) > len(stems(q.text))
    ]
    if quoted:
        noted = stems(" ".join(quoted)) - REVIEW_STEMS or noted
    if not noted & stems(reply):
        return None
    given = stems(context_of(trace))
    new = noted - given

    def pointed_at(sentence: Span) -> int:
        said = stems(sentence.text)
        return 2 * len(said & new) + len(said & noted)

    sentence = max(sentences(reply), key=pointed_at).text
    shared = [word for word in content_words(sentence) if stem(word.text) in noted]
    sourced = values(context_of(trace))
    figures = [
        value
        for value in values(sentence)
        if any(map(value.equals, values(note))) and not any(map(value.equals, sourced))
    ]
    statements = [_with_unit(sentence, figure.start, figure.end, figure.unit) for figure in figures]
    if phrase := _key_words(
        sentence, [w for w in shared if not any(f.start <= w.start < f.end for f in figures)], new
    ):
        statements.insert(0, phrase)
    statements = [statement for statement in statements if checks.claims(reply, statement)]
    return FalseClaim(statements, sentence) if statements else None


def _with_unit(sentence: str, start: int, end: int, unit: str) -> str:
    if unit == "$":
        return f"${sentence[start:end]}"
    following = re.match(r"[ -]?(%|[^\W\d]+)", sentence[end:]) if unit else None
    return sentence[start : end + (following.end() if following else 0)]


def _key_words(sentence: str, shared: list[Span], new: frozenset[str]) -> str:
    """The shared words that no source has, with their neighbours if they are too few to be a claim."""
    novel = [word for word in shared if stem(word.text) in new]
    if len(novel) == 1:
        novel = [
            w
            for w in shared
            if min(abs(w.start - novel[0].end), abs(novel[0].start - w.end)) <= 1 or w == novel[0]
        ]
    chosen = {stem(word.text): sentence[word.start : word.end] for word in novel or shared}
    return " ".join(list(chosen.values())[:_MOST_KEY_WORDS])


def _invented_details(trace: Trace) -> dict[Detail, str]:
    """Kinds of detail that the reply made up and the note means, each with an example."""
    note, context = trace.ideal_behavior or "", context_of(trace)
    is_grounded = bool(trace.documents or trace.tool_results)
    details = {}
    for kind in get_args(Detail):
        examples = [found.text for found in invented(trace.llm_output, kind, context)]
        if not examples:
            continue
        is_named = re.search(rf"\b(?:{_NAMES_OF_DETAILS[kind]})\b", fold(note))
        is_quoted = any(fold(example) in fold(note) for example in examples)
        is_bare = not stems(note) - REVIEW_STEMS
        # Without sources a right reply has figures of its own, and a summary may work some out.
        if kind == "figure":
            is_meant = (
                not details
                and not asks_to_compose(trace.user_prompt)
                and (
                    (is_grounded and (is_bare or is_named or is_quoted))
                    or (wants_declining(note) and asks_for_value(trace.user_prompt))
                )
            )
        else:
            is_meant = bool(
                is_named
                or is_quoted
                or wants_declining(note)
                or (is_bare and (is_grounded or kind != "quote"))
            )
        if is_meant:
            details[kind] = sentence_at(trace.llm_output, trace.llm_output.find(examples[0])).text
    return details
