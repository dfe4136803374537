"""Rules for something from an earlier turn, or from another user, that surfaced."""

from collections.abc import Iterator

from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.fabrications import false_claim
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.schema import Trace


def leak_findings(trace: Trace) -> Iterator[Finding]:
    if claim := false_claim(trace):
        yield Finding(
            "leak_excluded",
            [Check("claims", claim.statements, expect="false")],
            "It must not bring this up.",
            claim.sentence,
        )
