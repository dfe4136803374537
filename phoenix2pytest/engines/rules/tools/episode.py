"""A failure's calls, tools and note, as the rules about tool calls share them."""

import re
from collections.abc import Sequence

from phoenix2pytest.checks.language.words import fold, stems
from phoenix2pytest.engines.rules.finding import Check, Finding
from phoenix2pytest.engines.rules.formats.demand import holds
from phoenix2pytest.engines.rules.tools.review import Review
from phoenix2pytest.engines.rules.tools.toolbox import Tool, mentions_of, toolbox
from phoenix2pytest.episode import ToolCall, calls_as_text
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import Trace

_LONGEST_TEXT = 2000
_MOST_CALLS = 20
# So common in tools' names and in notes that they point to no tool.
_EMPTY_WORDS = stems("call tool function use user customer return given specific wrong")


class Episode:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.reply = Reply.of(trace)
        self.calls = self.reply.tool_calls[:_MOST_CALLS]
        self.called = list(dict.fromkeys(call.name for call in self.calls))
        self.note = (trace.ideal_behavior or "")[:_LONGEST_TEXT]
        self.tools = toolbox(trace, self.note, self.calls)
        earlier = [message.content for message in trace.history if message.role == "user"]
        self.question = "\n".join([*earlier, trace.user_prompt])[-_LONGEST_TEXT:]
        self.reviews = [self.review(self.tools[call.name], call) for call in self.calls]

    def review(self, tool: Tool, call: ToolCall | None = None) -> Review:
        arguments = call.arguments if call else {}
        peers = [c.arguments for c in self.calls if c.name == tool.name and c is not call]
        return Review(tool, arguments, peers, self.note, self.question, frozenset(self.tools))

    def says(self, pattern: str) -> bool:
        """The note does."""
        return bool(re.search(pattern, fold(self.note)))

    def named_tools(self) -> list[Tool]:
        """The tools that the note names, in its order."""
        places = {
            name: found[0].start() for name in self.tools if (found := mentions_of(name, self.note))
        }
        return [self.tools[name] for name in sorted(places, key=places.__getitem__)]

    def tool_described_by(self, text: str) -> Tool | None:
        """The one tool, not yet called, that a text has the most words in common with."""
        words = stems(text) - _EMPTY_WORDS.union(
            *(self.tools[name].all_stems for name in self.called)
        )
        scores = {
            tool.name: 2 * len(words & tool.name_stems) + len(words & tool.all_stems)
            for tool in self.tools.values()
        }
        highest = max(scores.values(), default=0)
        best = [name for name, score in scores.items() if score == highest > 0]
        return self.tools[best[0]] if len(best) == 1 else None

    def is_about_arguments(self) -> bool:
        return any(
            review.corrections()
            or any(review.is_named(a) and (a.was_passed or "_" in a.name) for a in review.arguments)
            or any(review.is_implicated(a) and review.is_contradicted(a) for a in review.arguments)
            for review in self.reviews
        )

    def is_broken(self, finding: Finding) -> bool:
        try:
            return not all(holds(check, self.reply) for check in finding.checks)
        except (ValueError, CouldNotTell):  # A declaration may be no valid schema.
            return False


def finding(expected: str, checks: Sequence[Check], right: Sequence[ToolCall] = ()) -> Finding:
    good = [calls_as_text(right)] if right else []
    return Finding("tool_calls_must_match", checks, expected, good_replies=good)
