"""Checks of a reply's form: its syntax, length, case and language, and how it opens and ends."""

from phoenix2pytest.checks.formats.counts import count, occurrences
from phoenix2pytest.checks.formats.style import (
    ends_with,
    has_chatter,
    in_case,
    in_language,
    is_one_of,
    is_value,
    starts_with,
)
from phoenix2pytest.checks.formats.syntax import (
    has_table,
    is_code,
    is_csv,
    is_json,
    is_xml,
    is_yaml,
)

__all__ = [
    "count",
    "ends_with",
    "has_chatter",
    "has_table",
    "in_case",
    "in_language",
    "is_code",
    "is_csv",
    "is_json",
    "is_one_of",
    "is_value",
    "is_xml",
    "is_yaml",
    "occurrences",
    "starts_with",
]
