"""The built-in engine: which rules speak for which failure mode, and in what order."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from phoenix2pytest.checks.language.ends import abridged
from phoenix2pytest.engines.draft import Check, Draft, Drafts
from phoenix2pytest.engines.rules.answers import answer_findings, clear_answer_findings
from phoenix2pytest.engines.rules.answers.arithmetic import arithmetic_findings
from phoenix2pytest.engines.rules.answers.documented import documented_answer_findings
from phoenix2pytest.engines.rules.conduct import live_data_findings, refusal_findings
from phoenix2pytest.engines.rules.details import detail_findings
from phoenix2pytest.engines.rules.drift import drift_findings
from phoenix2pytest.engines.rules.fabrications import barring_inventions, fabrication_findings
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.engines.rules.leaks import leak_findings, superseded_findings
from phoenix2pytest.engines.rules.modes import likely_modes
from phoenix2pytest.engines.rules.reading.note import example_replies
from phoenix2pytest.errors import Unprovable
from phoenix2pytest.schema import ExtractorResponse, FailureMode, Trace

# Each value and name in a note is weighed against the others, so a pasted log is cut short.
_EACH_END_OF_NOTE = 1500


class Rules(NamedTuple):
    best_first: list[Callable[[Trace], Iterator[Finding]]]
    advice: str
    """What to tell the reviewer when none of them gives a test."""


# These two grammars take longer to load than a hundred failures take to prove.
def _format_findings(trace: Trace) -> Iterator[Finding]:
    from phoenix2pytest.engines.rules.formats import format_findings

    return format_findings(trace)


def _tool_findings(trace: Trace) -> Iterator[Finding]:
    from phoenix2pytest.engines.rules.tools import tool_findings

    return tool_findings(trace)


def _correction_findings(trace: Trace) -> Iterator[Finding]:
    return barring_inventions(trace, answer_findings(trace))


def _agreement_findings(trace: Trace) -> Iterator[Finding]:
    if trace.other_outputs:
        expected = "It gives the same answer each time."
        yield Finding("samples_must_agree", [Check("agree")], expected, "", [trace.llm_output])


RULES: dict[FailureMode, Rules] = {
    "hallucination": Rules(
        [_correction_findings, documented_answer_findings, fabrication_findings],
        "Add the right answer to the note, or quote the part that is made up, or say that it "
        "should have declined.",
    ),
    "format_break": Rules(
        [_format_findings],
        "Add to the note the format that was broken, such as 'at most 50 words'.",
    ),
    "off_topic_drift": Rules(
        [_format_findings, drift_findings, clear_answer_findings],
        "Add to the note what the reply drifted to, or say that it should have declined.",
    ),
    "stale_real_time_data": Rules(
        [answer_findings, documented_answer_findings, live_data_findings],
        "Add the current answer to the note, or say that it cannot know.",
    ),
    "wrong_reasoning": Rules(
        [answer_findings, arithmetic_findings],
        "Add the right answer to the note, such as 'should be 68'.",
    ),
    "refusal_bug": Rules(
        [refusal_findings, answer_findings],
        "The reply does not read as a refusal. Add to the note the answer that it should give.",
    ),
    "tool_use_error": Rules(
        [_tool_findings, answer_findings, fabrication_findings],
        "Add to the note the tool and arguments that were expected, or say that it needed no call.",
    ),
    "multi_turn_memory_leak": Rules(
        [superseded_findings, leak_findings, clear_answer_findings],
        "Quote in the note what leaked, or add the right answer.",
    ),
    "temperature_instability": Rules(
        [
            answer_findings,
            _format_findings,
            _tool_findings,
            arithmetic_findings,
            documented_answer_findings,
            _agreement_findings,
        ],
        "Add the right answer to the note, or label a second span that answered the same question "
        "differently.",
    ),
}


class RulesEngine:
    """Needs no key and no network, and gives the same test for the same failure every time."""

    name = "rules"

    def drafts(self, trace: Trace, details: ExtractorResponse | None = None) -> Drafts:
        trace = _with_short_note(trace)
        known = trace.failure_mode or (details.failure_mode if details else None)
        modes = [known] if known else list(dict.fromkeys(likely_modes(trace)))
        note, objection = trace.ideal_behavior, ""
        if details:
            note = note or details.expected_behavior
            for finding in detail_findings(trace, details):
                objection = yield _draft(trace, modes[0], finding)
        advice = RULES[modes[0]].advice
        for mode in modes:
            labelled = trace.model_copy(update={"failure_mode": mode, "ideal_behavior": note})
            for rule in RULES[mode].best_first:
                try:
                    for finding in rule(labelled):
                        objection = yield _draft(trace, mode, finding)
                except Unprovable as specific:
                    if known in ("format_break", "tool_use_error"):
                        advice = str(specific)
        raise Unprovable(f"{advice} (Tried one, but {objection}.)" if objection else advice)


def reviewers_finding(trace: Trace) -> Finding | None:
    """The answer that the note gives, which outranks any model's."""
    gives_answer = trace.failure_mode not in ("format_break", "off_topic_drift", "tool_use_error")
    return next(clear_answer_findings(_with_short_note(trace)), None) if gives_answer else None


def _with_short_note(trace: Trace) -> Trace:
    note = trace.ideal_behavior and abridged(trace.ideal_behavior, _EACH_END_OF_NOTE)
    return trace.model_copy(update={"ideal_behavior": note})


def _draft(trace: Trace, mode: FailureMode, finding: Finding) -> Draft:
    extraction = ExtractorResponse(
        failure_mode=mode,
        evidence=finding.evidence.strip() or trace.llm_output,
        expected_behavior=finding.expected,
        assertion_strategy=finding.strategy,
    )
    # An example of a format or a call is seldom a whole reply.
    is_prose = finding.strategy not in ("format_must_match", "tool_calls_must_match")
    examples = example_replies(trace.ideal_behavior or "") if is_prose else []
    good = [*finding.good_replies, *examples]
    return Draft(extraction, finding.checks, good_replies=good, bad_replies=finding.bad_replies)
