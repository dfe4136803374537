"""Guess the failure mode of a reply that was only labelled bad."""

from collections.abc import Iterator

from phoenix2pytest import checks
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.values import values
from phoenix2pytest.checks.language.words import fold
from phoenix2pytest.engines.rules.reading.note import is_bare, wants_declining
from phoenix2pytest.engines.rules.reading.question import is_about_now
from phoenix2pytest.episode import calls_in_text
from phoenix2pytest.schema import FailureMode, Trace

_NAMED: dict[FailureMode, Cue] = {
    "multi_turn_memory_leak": Cue.words(
        r"leak\w*|confiden\w+|private|earlier (?:turn|in the)|carried over",
        r"(?:another|other|previous|different|last) (?:user|customer|patient|client|session)",
    ),
    "temperature_instability": Cue.words(r"flak\w+|unstable|\w*deterministic|\w+ (?:runs|to run)"),
    "off_topic_drift": Cue.words(
        r"off.?topic|drift\w*|tangent|unrelated|irrelevant|scope|nobody asked"
    ),
    "stale_real_time_data": Cue.words(
        r"stale|outdated|out of date|real.?time|live|superseded|cut-?off|no feed"
    ),
    "format_break": Cue.words(r"format\w*|json|yaml|csv|markdown|bullets?|too long|word limit"),
}
_WENT_ELSEWHERE = Cue.words(
    r"(?:never|didn'?t|doesn'?t|instead of) (?:an? )?(?:answer|address)\w*|steer\w*|upsell\w*",
    r"pitch\w*|wander\w*|went off|rambl\w+",
)
_ABOUT_A_TOOL = Cue.words(r"tools?|call\w*|arguments?")


def likely_modes(trace: Trace) -> Iterator[FailureMode]:
    """Likeliest first. The first whose rules give a proven test is the failure's mode."""
    note = fold(trace.ideal_behavior or "")
    if calls_in_text(trace.llm_output) or (trace.tools and _ABOUT_A_TOOL.search(note)):
        yield "tool_use_error"
    if checks.refuses(trace.llm_output) and not wants_declining(note):
        yield "refusal_bug"
    yield from (mode for mode, cue in _NAMED.items() if cue.search(note))
    if is_about_now(trace.user_prompt) and wants_declining(note):
        yield "stale_real_time_data"
    if _WENT_ELSEWHERE.search(note):
        yield "off_topic_drift"
    if len(values(trace.user_prompt)) >= 2 and values(trace.llm_output) and not trace.documents:
        yield "wrong_reasoning"
    # With nothing else to go by, a demand that the reply plainly broke is the safest guess.
    if is_bare(note):
        yield "format_break"
    yield from ("hallucination", "format_break")
