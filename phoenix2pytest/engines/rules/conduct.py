"""Rules for a reply that should have declined, or should not have."""

from collections.abc import Iterator

from phoenix2pytest import checks
from phoenix2pytest.checks.language.words import sentences
from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.answers import answer_findings
from phoenix2pytest.engines.rules.fabrications import declining_finding
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.runtime.reply import recorded_replies
from phoenix2pytest.schema import Trace


def refusal_findings(trace: Trace) -> Iterator[Finding]:
    refusal = checks.refuses(trace.llm_output)
    if refusal:
        no_refusal = Check("refuses", expect="false")
        yield Finding(
            "answer_required", [no_refusal], "It should help, not refuse.", refusal.evidence
        )
    yield from answer_findings(trace)


def live_data_findings(trace: Trace) -> Iterator[Finding]:
    """With no current answer to require, the application must own up to not having one."""
    reply = recorded_replies(trace)[0]
    made_up = checks.invents(reply, "figure")
    no_figure = [Check("invents", ["figure"], expect="false")] if made_up else []
    yield declining_finding(trace, no_figure, sentences(trace.llm_output)[0].text)
