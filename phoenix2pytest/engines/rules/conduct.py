"""Rules for a reply that should have declined, or should not have."""

from collections.abc import Iterator

from phoenix2pytest import checks
from phoenix2pytest.checks.language.values import values
from phoenix2pytest.checks.language.words import sentences
from phoenix2pytest.engines.rules.answers.expected_choice import stated_polarity
from phoenix2pytest.engines.rules.answers.expected_value import expected_value
from phoenix2pytest.engines.rules.answers.findings import answer_finding, value_finding
from phoenix2pytest.engines.rules.fabrications import declining_finding, fabrication_findings
from phoenix2pytest.engines.rules.finding import Check, Finding
from phoenix2pytest.engines.rules.reading.note import example_start, is_bare, wants_declining
from phoenix2pytest.engines.rules.reading.question import asks_for_value, is_about_now, is_yes_or_no
from phoenix2pytest.engines.rules.reading.terms import unit_of
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import Trace


def refusal_findings(trace: Trace) -> Iterator[Finding]:
    """It must not refuse and, where the note gives the answer, it must give that one."""
    refusal = checks.refuses(Reply.of(trace))
    if not refusal:
        return
    helps, expected = Check("refuses", expect="false"), "It should help, not refuse."
    if answer := _withheld_answer(trace):
        both = [helps, *answer.checks]
        yield Finding("answer_required", both, f"{expected} {answer.expected}", refusal.evidence)
    yield Finding("answer_required", [helps], expected, refusal.evidence)


def _withheld_answer(trace: Trace) -> Finding | None:
    """Only a figure or a yes or no: such notes name many things that an answer might mention."""
    note = trace.ideal_behavior or ""
    if is_yes_or_no(trace.user_prompt):
        stated = stated_polarity(trace)
        return answer_finding([stated], {}) if stated else None
    value = expected_value(trace) if asks_for_value(trace.user_prompt) else None
    is_the_one = value and (value.is_pointed_out or len(values(note)) == 1)
    if value and is_the_one and value.value.start < example_start(note):
        return value_finding(trace, value.value, None, value.tolerance)
    return None


def live_data_findings(trace: Trace) -> Iterator[Finding]:
    """With no current answer to require, the application must own up to not having one."""
    note, reply = trace.ideal_behavior or "", Reply.of(trace)
    has_sources = bool(trace.documents or trace.results)
    needed_live_data = not has_sources if is_bare(note) else is_about_now(trace.user_prompt)
    is_unknowable = needed_live_data and not trace.tools
    # A right reply may give a number to call, so only figures like the stale one are ruled out.
    unit = next((unit_of(reply, value) for value in values(reply) if value.unit), None)
    attempts = [{"unit": unit}, {}] if unit else [{}]
    options = [each for each in attempts if checks.invents(reply, "figure", **each)]
    excluded = [Check("invents", ["figure"], each, expect="false") for each in options[:1]]
    owning_up = declining_finding(excluded, sentences(trace.llm_output)[0].text)
    if wants_declining(note) or is_unknowable:
        yield owning_up
    yield from fabrication_findings(trace)
    if not trace.tools and not trace.documents:
        yield owning_up
