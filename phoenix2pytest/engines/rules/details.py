"""The rule for an extraction that came with the input."""

from collections.abc import Iterator

from phoenix2pytest.engines.rules.finding import Check, Finding
from phoenix2pytest.schema import ExtractorResponse, Trace


def detail_findings(trace: Trace, details: ExtractorResponse) -> Iterator[Finding]:
    strategy, banned = details.assertion_strategy, details.key_strings_to_exclude
    patterns = details.key_patterns_required
    found = []
    if strategy == "refusal_marker_required" and details.failure_mode != "refusal_bug":
        # Its patterns list a few wordings of declining, of which a right reply needs none.
        found.append(
            Check("declines", options={"or_denies": details.failure_mode == "hallucination"})
        )
    elif details.failure_mode == "refusal_bug":
        strategy = "answer_required"
        found += [Check("refuses", expect="false"), *(Check("matches", [p]) for p in patterns)]
    elif strategy == "regex_excluded" and not banned:
        found += [Check("matches", [pattern], expect="false") for pattern in patterns]
    else:
        found += [Check("matches", [pattern]) for pattern in patterns]
    if strategy == "regex_excluded":
        found += [Check("matches", [pattern], expect="false") for pattern in banned]
    elif banned:
        # Denying a false statement is fine. Denying a forbidden piece of format makes no sense.
        is_statement = details.failure_mode not in ("format_break", "refusal_bug")
        found.append(Check("claims" if is_statement else "mentions", banned, expect="false"))
    if found:
        evidence = details.evidence if details.evidence in trace.llm_output else ""
        yield Finding(strategy, found, details.expected_behavior, evidence)
