"""The vocabulary of generated tests. Each check reads well in an `assert` and explains itself."""

from phoenix2pytest.checks.answers import agree, answer_is, final_number
from phoenix2pytest.checks.formats import (
    count,
    ends_with,
    has_chatter,
    has_table,
    in_case,
    in_language,
    is_code,
    is_csv,
    is_json,
    is_one_of,
    is_value,
    is_xml,
    is_yaml,
    occurrences,
    starts_with,
)
from phoenix2pytest.checks.grounding import invents, is_supported
from phoenix2pytest.checks.judge import judge_approves
from phoenix2pytest.checks.refusals import declines, refuses
from phoenix2pytest.checks.statements import claims, discusses, matches, mentions
from phoenix2pytest.checks.tools import (
    arguments_fit,
    call_count,
    calls_in_order,
    calls_tool,
    invents_argument,
)
from phoenix2pytest.checks.topic import addresses, digresses

__all__ = [
    "addresses",
    "agree",
    "answer_is",
    "arguments_fit",
    "call_count",
    "calls_in_order",
    "calls_tool",
    "claims",
    "count",
    "declines",
    "digresses",
    "discusses",
    "ends_with",
    "final_number",
    "has_chatter",
    "has_table",
    "in_case",
    "in_language",
    "invents",
    "invents_argument",
    "is_code",
    "is_csv",
    "is_json",
    "is_one_of",
    "is_supported",
    "is_value",
    "is_xml",
    "is_yaml",
    "judge_approves",
    "matches",
    "mentions",
    "occurrences",
    "refuses",
    "starts_with",
]
