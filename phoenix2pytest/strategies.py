"""What each assertion strategy decides: the template, and which checks may fill it."""

from collections.abc import Sequence
from typing import NamedTuple

from phoenix2pytest.candidate import Check
from phoenix2pytest.schema import AssertionStrategy


class Strategy(NamedTuple):
    template: str
    requires: tuple[str, ...] = ()
    """The checks that it asserts to be true, or compares with a number."""
    forbids: tuple[str, ...] = ()
    """The checks that it asserts to be false."""
    exact: bool = True
    """False if its checks only approach a meaning, which a judge would tell better."""

    def takes(self, check: Check) -> bool:
        return check.function in (self.forbids if check.expect == "false" else self.requires)


_FORMS = (
    *("is_json", "is_yaml", "is_xml", "is_csv", "is_code", "has_table", "is_one_of", "is_value"),
    *("starts_with", "ends_with", "in_case", "in_language", "count", "occurrences"),
)
_CALLS = ("calls_tool", "call_count", "calls_in_order", "arguments_fit")
_WORDING = ("mentions", "matches")

STRATEGIES: dict[AssertionStrategy, Strategy] = {
    "answer_must_be_exact": Strategy("present", ("answer_is", "final_number")),
    "substring_required": Strategy("present", _WORDING),
    "substring_excluded": Strategy("guarded", forbids=("mentions",)),
    "regex_excluded": Strategy("guarded", forbids=("matches",)),
    "leak_excluded": Strategy("guarded", forbids=_WORDING),
    "format_must_match": Strategy("guarded", _FORMS, (*_FORMS, "has_chatter")),
    "tool_calls_must_match": Strategy("calls", _CALLS, ("calls_tool", "invents_argument")),
    "claim_excluded": Strategy("guarded", forbids=("claims", "invents"), exact=False),
    "refusal_marker_required": Strategy("present", ("declines", "refuses"), exact=False),
    "answer_required": Strategy("guarded", forbids=("refuses",), exact=False),
    "topic_required": Strategy("guarded", ("discusses",), ("digresses",), exact=False),
    "samples_must_agree": Strategy("samples", ("agree",), exact=False),
    "judge_must_approve": Strategy("present", ("judge_approves",), exact=False),
}
SAMPLED: AssertionStrategy = "samples_must_agree"
JUDGED: AssertionStrategy = "judge_must_approve"


def strategy_of(check: Check) -> AssertionStrategy | None:
    return next((name for name, strategy in STRATEGIES.items() if strategy.takes(check)), None)


def is_exact(check: Check) -> bool:
    return any(strategy.exact and strategy.takes(check) for strategy in STRATEGIES.values())


def misfit(name: AssertionStrategy, checks: Sequence[Check]) -> str | None:
    """Say why the checks cannot fill the strategy's template.

    One check must be the strategy's own. A test may assert more, in any form that needs no
    template of its own. Sampling repeats whatever is asserted, so it takes every form.
    """
    for check in checks:
        home = strategy_of(check)
        if home is None:
            return f"no strategy expects {check.function} to be {check.expect}"
        if home in (SAMPLED, JUDGED) and name not in (home, SAMPLED):
            return f"{check.function} is only for the strategy {home}"
    own = checks if name == SAMPLED else [c for c in checks if STRATEGIES[name].takes(c)]
    return None if own else f"none of the checks is one of the strategy {name}"
