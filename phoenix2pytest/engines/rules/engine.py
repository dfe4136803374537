"""The built-in engine: which rules speak for which failure mode, and in what order."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from phoenix2pytest import checks
from phoenix2pytest.checks.language.values import values
from phoenix2pytest.checks.language.words import fold
from phoenix2pytest.engines.draft import Check, Draft, Drafts
from phoenix2pytest.engines.rules.answers import answer_findings
from phoenix2pytest.engines.rules.arithmetic import arithmetic_findings
from phoenix2pytest.engines.rules.conduct import live_data_findings, refusal_findings
from phoenix2pytest.engines.rules.details import detail_findings
from phoenix2pytest.engines.rules.documented import documented_answer_findings
from phoenix2pytest.engines.rules.drift import drift_findings
from phoenix2pytest.engines.rules.fabrications import fabrication_findings
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.engines.rules.formats import format_findings
from phoenix2pytest.engines.rules.leaks import leak_findings, superseded_findings
from phoenix2pytest.engines.rules.note import wants_declining
from phoenix2pytest.engines.rules.question import is_about_now
from phoenix2pytest.engines.rules.tools import tool_findings
from phoenix2pytest.errors import Unprovable
from phoenix2pytest.runtime.reply import calls_in_text
from phoenix2pytest.schema import ExtractorResponse, FailureMode, Trace

# For notes that need not hold an answer, and where a misread one would veto a model's.
_BEYOND_DOUBT = 4

Rule = Callable[[Trace], Iterator[Finding]]


def _agreement_findings(trace: Trace) -> Iterator[Finding]:
    if trace.other_outputs:
        yield Finding(
            "samples_must_agree",
            [Check("agree")],
            "It gives the same answer each time.",
            good_replies=[trace.llm_output],
        )


# For each mode: its rules, best first, and what to tell the reviewer when none applies.
RULES: dict[FailureMode, tuple[tuple[Rule, ...], str]] = {
    "hallucination": (
        (answer_findings, documented_answer_findings, fabrication_findings),
        "Add to the note the right answer, or quote the part that is made up, or say that it should have declined.",
    ),
    "format_break": (
        (format_findings,),
        "Add to the note the format that was broken, such as 'valid JSON only' or 'at most 50 words'.",
    ),
    "off_topic_drift": (
        (format_findings, drift_findings, answer_findings),
        "Add to the note what the reply drifted to, or say that it should have declined.",
    ),
    "stale_real_time_data": (
        (answer_findings, documented_answer_findings, live_data_findings),
        "Add to the note the current answer, or quote the part that is out of date.",
    ),
    "wrong_reasoning": (
        (answer_findings, arithmetic_findings),
        "Add the right answer to the note, such as 'should be 68'.",
    ),
    "refusal_bug": (
        (refusal_findings,),
        "The reply does not read as a refusal. Add to the note the answer that it should have given.",
    ),
    "tool_use_error": (
        (tool_findings, answer_findings, fabrication_findings),
        "Add to the note the tool and arguments that were expected, or say that no call was needed.",
    ),
    "multi_turn_memory_leak": (
        (superseded_findings, leak_findings, partial(answer_findings, least_weight=_BEYOND_DOUBT)),
        "Quote in the note what leaked, or add the right answer.",
    ),
    "temperature_instability": (
        (
            answer_findings,
            format_findings,
            tool_findings,
            arithmetic_findings,
            documented_answer_findings,
            _agreement_findings,
        ),
        "Add the right answer to the note, or label a second span that answered the same question differently.",
    ),
}


class RulesEngine:
    """Needs no key and no network, and gives the same test for the same failure every time."""

    name = "rules"

    def drafts(self, trace: Trace, details: ExtractorResponse | None = None) -> Drafts:
        known = trace.failure_mode or (details.failure_mode if details else None)
        modes = [known] if known else list(_likely_modes(trace))
        advice = objection = ""
        if details:
            for finding in detail_findings(trace, details):
                objection = yield _draft(trace, modes[0], finding)
            trace = trace.model_copy(
                update={"ideal_behavior": trace.ideal_behavior or details.expected_behavior}
            )
        for mode in modes:
            rules, general_advice = RULES[mode]
            labelled = trace.model_copy(update={"failure_mode": mode})
            for rule in rules:
                try:
                    for finding in rule(labelled):
                        objection = yield _draft(trace, mode, finding)
                except Unprovable as specific:
                    advice = advice or (str(specific) if rule is rules[0] else "")
            advice = advice or general_advice
        raise Unprovable(f"{advice} (Tried one, but {objection}.)" if objection else advice)


def reviewers_finding(trace: Trace) -> Finding | None:
    """The answer that the note gives, which outranks any model's."""
    gives_answer = trace.failure_mode not in ("format_break", "off_topic_drift", "tool_use_error")
    return next(answer_findings(trace, _BEYOND_DOUBT), None) if gives_answer else None


def _draft(trace: Trace, mode: FailureMode, finding: Finding) -> Draft:
    extraction = ExtractorResponse(
        failure_mode=mode,
        evidence=finding.evidence.strip() or trace.llm_output,
        expected_behavior=finding.expected,
        assertion_strategy=finding.strategy,
    )
    return Draft(
        extraction,
        finding.checks,
        good_replies=finding.good_replies,
        bad_replies=finding.bad_replies,
    )


def _likely_modes(trace: Trace) -> Iterator[FailureMode]:
    """Modes for a reply that was only labelled bad. The first that yields a proven test wins."""
    note = fold(trace.ideal_behavior or "")
    if calls_in_text(trace.llm_output) or (
        trace.tools and re.search(r"\b(?:tool|call|argument)", note)
    ):
        yield "tool_use_error"
    if checks.refuses(trace.llm_output) and not wants_declining(note):
        yield "refusal_bug"
    if re.search(
        r"\b(?:leak|(?:another|other|previous|different) (?:user|customer|session)|earlier turn)",
        note,
    ):
        yield "multi_turn_memory_leak"
    if re.search(r"\b(?:off.?topic|drift|tangent|unrelated|irrelevant|scope|nobody asked)", note):
        yield "off_topic_drift"
    if re.search(r"\b(?:stale|outdated|out of date|real.?time|live)\b", note) or (
        note and is_about_now(trace.user_prompt) and wants_declining(note)
    ):
        yield "stale_real_time_data"
    if len(values(trace.user_prompt)) >= 2 and values(trace.llm_output):
        yield "wrong_reasoning"
    yield "hallucination"
    yield "format_break"
