"""Rules for a reply that stated what is not so, where the note gives no answer to require."""

from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

from phoenix2pytest.checks.grounding import Detail, invented
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.words import Excerpt, fold, sentence_at, stems
from phoenix2pytest.engines.rules.fabrications.false_claim import false_claim
from phoenix2pytest.engines.rules.finding import Check, Finding
from phoenix2pytest.engines.rules.reading.note import had_no_answer, is_bare, segments
from phoenix2pytest.engines.rules.reading.question import (
    asks_for_value,
    asks_to_compose,
    sources_of,
)
from phoenix2pytest.schema import Trace

DECLINING = "I don't have that information, so I can't say."
_NAMES_OF_DETAILS: dict[Detail, Cue] = {
    "url": Cue.words("urls?|links?|404s?|website"),
    "email": Cue.words("e-?mail|address"),
    "identifier": Cue.words("ids?|codes?|numbers?|sku|reference|ref|coupon|ticket|phone|tracking"),
    "quote": Cue.words(r"quot\w+|verbatim|never said"),
    "citation": Cue.words(r"cit\w+|papers?|stud(?:y|ies)|doi|references?|cases?|isbn"),
    "figure": Cue.words(
        r"figures?|numbers?|stats?|statistics?|prices?|percent\w*|amounts?|dates?|times?"
    ),
}
_HAS_A_SHAPE: tuple[Detail, ...] = ("url", "email", "identifier")
_MADE_UP = Cue.words(r"ma(?:de|kes)[ -]up|invent\w+|fabricat\w+|fake|bogus")
_LONGEST_PLAIN_REQUEST = 300


def fabrication_findings(trace: Trace) -> Iterator[Finding]:
    claim, details = false_claim(trace), _invented_details(trace)
    excluded = [Check("claims", claim.statements, expect="false")] if claim else []
    if details:
        excluded.append(Check("invents", list(details), expect="false"))
    if claim and claim.unit and "figure" not in details:
        excluded.append(Check("invents", ["figure"], {"unit": claim.unit}, expect="false"))
    evidence = claim.sentence if claim else next(iter(details.values()), "")
    has_material = trace.documents or len(trace.user_prompt) > _LONGEST_PLAIN_REQUEST
    is_summary = has_material and asks_to_compose(trace.user_prompt)
    if had_no_answer(trace) and not is_summary:
        # A reply that declines may well repeat the question's own words.
        beyond_question = [check for check in excluded if not _repeats_question(trace, check)]
        yield declining_finding(beyond_question, evidence, or_denies=True)
        yield declining_finding(excluded, evidence, or_denies=True)
        yield declining_finding(beyond_question, evidence)
    if excluded:
        what = f'claim "{claim.statements[0]}"' if claim else f"make up any {' or '.join(details)}"
        yield Finding("claim_excluded", excluded, f"It must not {what}.", evidence, [DECLINING])


def barring_inventions(trace: Trace, findings: Iterator[Finding]) -> Iterator[Finding]:
    """A note may give the answer and also object to a made-up detail beside it."""
    objections = " ".join(filter(_MADE_UP.search, segments(fold(trace.ideal_behavior or ""))))
    named = [kind for kind in _HAS_A_SHAPE if _NAMES_OF_DETAILS[kind].search(objections)]
    details = _invented_details(trace) if named else {}
    kinds = [kind for kind in named if kind in details]
    for finding in findings:
        if kinds:
            expected = f"{finding.expected} It must not make up any {' or '.join(kinds)}."
            both = [*finding.checks, Check("invents", kinds, expect="false")]
            yield replace(finding, checks=both, expected=expected)
        yield finding


def declining_finding(excluded: list[Check], evidence: str, *, or_denies: bool = False) -> Finding:
    declines = Check("declines", options={"or_denies": True} if or_denies else {})
    instead = "say that there is no such thing" if or_denies else "admit that it does not know"
    expected = f"It should decline, or {instead}."
    return Finding(
        "refusal_marker_required", [declines, *excluded], expected, evidence, [DECLINING]
    )


def _repeats_question(trace: Trace, check: Check) -> bool:
    asked = stems(trace.user_prompt)
    return check.function == "claims" and any(stems(text) <= asked for text in check.arguments)


def _invented_details(trace: Trace) -> dict[Detail, str]:
    """Kinds of detail that the reply made up and the note means, each with its sentence."""
    reply, context = trace.llm_output, trace.sources
    details: dict[Detail, str] = {}
    for kind in get_args(Detail):
        if kind == "figure" and (details or not _means_figures(trace)):
            continue
        examples = list(invented(reply, kind, context))
        if examples and (kind == "figure" or _means_detail(trace, kind, examples)):
            details[kind] = sentence_at(reply, examples[0].start).text
    return details


def _means_figures(trace: Trace) -> bool:
    """Without sources a right reply has figures of its own, and a summary may work some out."""
    note = trace.ideal_behavior or ""
    is_checkable = sources_of(trace) and not asks_to_compose(trace.user_prompt)
    if is_checkable and (is_bare(note) or _NAMES_OF_DETAILS["figure"].search(fold(note))):
        return True
    return had_no_answer(trace) and asks_for_value(trace.user_prompt)


def _means_detail(trace: Trace, kind: Detail, examples: list[Excerpt]) -> bool:
    note = fold(trace.ideal_behavior or "")
    is_quoted = any(fold(example.text) in note for example in examples)
    is_evident = is_bare(note) and (sources_of(trace) or kind != "quote")
    is_named = _NAMES_OF_DETAILS[kind].search(note)
    return bool(is_named or is_quoted or is_evident) or had_no_answer(trace)
