"""The built-in engine: which rules speak for which failure mode, and in what order."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from phoenix2pytest import candidate
from phoenix2pytest.checks.language.ends import abridged
from phoenix2pytest.engines.rules.answers import answer_findings, clear_answer_findings
from phoenix2pytest.engines.rules.answers.arithmetic import arithmetic_findings
from phoenix2pytest.engines.rules.answers.documented import documented_answer_findings
from phoenix2pytest.engines.rules.conduct import live_data_findings, refusal_findings
from phoenix2pytest.engines.rules.details import detail_findings
from phoenix2pytest.engines.rules.drift import drift_findings
from phoenix2pytest.engines.rules.fabrications import barring_inventions, fabrication_findings
from phoenix2pytest.engines.rules.finding import Check, Finding
from phoenix2pytest.engines.rules.leaks import leak_findings, superseded_findings
from phoenix2pytest.engines.rules.modes import likely_modes
from phoenix2pytest.schema import ExtractorResponse, FailureMode, Trace
from phoenix2pytest.strategies import SAMPLED, strategy_of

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
    name = "rules"

    def candidates(
        self, trace: Trace, details: ExtractorResponse | None = None
    ) -> Iterator[candidate.Candidate]:
        note = trace.ideal_behavior and abridged(trace.ideal_behavior, _EACH_END_OF_NOTE)
        known = trace.failure_mode or (details.failure_mode if details else None)
        for mode in [known] if known else list(dict.fromkeys(likely_modes(trace))):
            labelled = trace.model_copy(update={"failure_mode": mode, "ideal_behavior": note})
            findings = [detail_findings(trace, details)] if details else []
            rules = RULES.get(mode, RULES["wrong_reasoning"]).best_first
            for finding in chain(
                chain.from_iterable(findings), chain.from_iterable(rule(labelled) for rule in rules)
            ):
                asserted = [candidate.Check.model_validate(vars(check)) for check in finding.checks]
                strategy = (
                    SAMPLED if mode == "temperature_instability" else strategy_of(asserted[0])
                )
                yield candidate.Candidate(
                    basis="stated",
                    failure_mode=mode,
                    strategy=strategy or finding.strategy,
                    checks=asserted,
                    expected=finding.expected,
                    evidence=finding.evidence.strip(),
                    name=finding.expected,
                    covers_note=len((note or "").split()) in range(1, 5),
                )
