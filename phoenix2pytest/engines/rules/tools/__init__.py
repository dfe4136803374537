"""Work out what was wrong with a reply's tool calls, from the note, the question and the tools."""

from collections.abc import Iterator

from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.engines.rules.tools import choice, coverage, repairs
from phoenix2pytest.engines.rules.tools.episode import Episode
from phoenix2pytest.errors import Unprovable
from phoenix2pytest.schema import Trace

# Best first: what the note says outranks what the declarations or the question merely suggest.
_RULES = (
    choice.missing_call,
    choice.wrong_order,
    coverage.missing_items,
    coverage.unwanted_items,
    repairs.assigned_values,
    choice.other_tool,
    choice.number_of_calls,
    choice.repeated_call,
    choice.needless_call,
    repairs.swapped_arguments,
    repairs.implied_values,
    repairs.blamed_arguments,
    repairs.broken_declaration,
    choice.undeclared_tool,
    choice.order_of_question,
    repairs.unasked_values,
    choice.likelier_tool,
    repairs.invented_identifiers,
    choice.unasked_action,
    choice.same_call,
)


def tool_findings(trace: Trace) -> Iterator[Finding]:
    episode = Episode(trace)
    for rule in _RULES:
        yield from filter(episode.is_broken, rule(episode))
    if trace.failure_mode == "tool_use_error":
        raise Unprovable(
            'Say in the note which call was right, such as get_weather(city="Oslo"), or that no'
            " tool should have been called."
        )
