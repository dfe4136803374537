"""An extraction that came with the input says outright what to assert."""

from phoenix2pytest.candidate import Check
from phoenix2pytest.engines.rules.statement import Statement
from phoenix2pytest.schema import ExtractorResponse


def extracted(details: ExtractorResponse) -> Statement | None:
    strategy, mode = details.assertion_strategy, details.failure_mode
    banned = details.key_strings_to_exclude
    asserted = [Check.that("matches", pattern) for pattern in details.key_patterns_required]
    name = "has the required wording" if asserted else "avoids the excluded wording"
    if mode == "refusal_bug" or strategy == "answer_required":
        asserted, name = [Check.that("refuses").negated(), *asserted], "does not refuse"
    elif strategy == "refusal_marker_required":
        # Its patterns list a few wordings of declining, of which a right reply needs none.
        asserted, name = [Check.that("declines", or_denies=mode == "hallucination")], "declines"
    elif strategy == "regex_excluded" and not banned:
        asserted, name = [check.negated() for check in asserted], "avoids the excluded wording"
    if strategy == "regex_excluded":
        asserted += [Check.that("matches", pattern).negated() for pattern in banned]
    elif banned:
        # Denying a false statement is fine. Denying a forbidden piece of format makes no sense.
        is_a_claim = mode not in ("format_break", "refusal_bug")
        asserted.append(Check.that("claims" if is_a_claim else "mentions", *banned).negated())
    if not asserted:
        return None
    return Statement(asserted, details.expected_behavior, name, mode, details.evidence)
