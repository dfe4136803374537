"""A call's arguments, and what the question and the note have to do with each."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from phoenix2pytest.checks.language.values import values
from phoenix2pytest.checks.language.words import fold, stems
from phoenix2pytest.checks.tools import same_value
from phoenix2pytest.engines.rules.tools.argument import ABSENT, Argument
from phoenix2pytest.engines.rules.tools.literals import (
    IDENTIFIERS,
    PROSE,
    literals,
    occurs_in,
    opens_sentence,
    shape,
)
from phoenix2pytest.engines.rules.tools.toolbox import Tool, constraints, mentions_of, spaced

_KIND_WORDS = {"date": r"\b(?:dates?|day|month|year)\b", "time": r"\b(?:time|hour|am/pm|utc)\b"}
# 5% may be passed as 5 or 0.05, and 2 million as 2.
_RESCALABLE = r"{}\s*(?:%|percent|[mb]illion)"


@dataclass
class Call:
    """One that was recorded or, with no arguments, one that should have been made."""

    tool: Tool
    recorded: dict[str, Any]
    peers: list[dict[str, Any]]
    """The arguments of the other calls of the same tool."""
    note: str
    question: str

    @cached_property
    def arguments(self) -> list[Argument]:
        declared = self.tool.properties
        required = constraints(self.tool.parameters).get("required", ())
        assigned = re.findall(r"\b(?!name\"|arguments\")(\w+)(?:=|\": )", self.note)
        outermost = [
            Argument(
                name, declared.get(name, {}), self.recorded.get(name, ABSENT), name in required
            )
            for name in dict.fromkeys(declared or [*self.recorded, *assigned])
        ]
        return [*outermost, *(member for outer in outermost for member in outer.members())]

    def is_named(self, argument: Argument) -> bool:
        # "to" and "from" are words of any note.
        is_a_name = stems(spaced(argument.name)) or re.search(
            rf"[`'\"]{re.escape(argument.name)}\W|\b{re.escape(argument.name)}(?: ?[=:]| should)",
            self.note,
        )
        return bool(is_a_name and mentions_of(argument.name, self.note))

    def is_implicated(self, argument: Argument) -> bool:
        """The note speaks of it: by a word of its name, by its wrong value, or as "the date"."""
        own_words = stems(spaced(argument.name)) - self.tool.name_stems - {"id", "name"}
        kinds = {value.kind for value in values(str(argument.recorded)[:40])}
        return (
            self.is_named(argument)
            or bool(own_words & stems(self.note))
            or occurs_in(argument.recorded, self.note)
            or any(re.search(_KIND_WORDS[kind], fold(self.note)) for kind in kinds - {"number"})
        )

    def is_grounded(self, argument: Argument) -> bool:
        # The question's "Paris" is often passed as "Paris, France".
        value = argument.recorded
        if shape(value) == "path":  # /tmp is not given by /tmp/old.log.
            return any(literal.value == value for literal in literals(self.question))
        return occurs_in(
            value.partition(", ")[0] if isinstance(value, str) else value, self.question
        )

    def is_contradicted(self, argument: Argument) -> bool:
        """The question has another value for it."""
        return not self.is_grounded(argument) and self.from_question(argument) is not None

    def is_used(self, value: Any) -> bool:
        passed = [argument.recorded for argument in self.arguments] + [*self.recorded.values()]
        passed += [item for items in passed if isinstance(items, list) for item in items]
        return any(
            same_value(each, value) or (isinstance(each, str) and occurs_in(value, each[:200]))
            for each in passed
        )

    def settled(self) -> list[Argument]:
        """Those that a right call passes as this one did, or that tell it from its peers."""
        return [
            argument
            for argument in self.arguments
            if self.is_grounded(argument)
            and not (argument.is_free_text or argument.breaks_declaration)
            and (self._has_one_value(argument) or self._differs_in_peers(argument))
        ]

    def from_question(self, argument: Argument) -> Any:
        """The one value in the question that fits the argument and that the call left unused."""
        fitting: list[Any] = []
        for literal in literals(self.question):
            value = argument.value_of(literal)
            is_renotated = literal.figure and shape(value) != shape(argument.recorded)
            if is_renotated and occurs_in(value, str(argument.recorded)[:40]):
                return value  # It was passed, but in another notation: "five", 3/2/2027.
            is_alike = shape(value) == shape(argument.recorded) and shape(value) not in PROSE
            is_telling = argument.options or (
                is_alike and not opens_sentence(self.question, literal)
            )
            if is_telling and value not in (None, *fitting) and not self.is_used(value):
                fitting.append(value)
        return fitting[0] if len(fitting) == 1 else None

    def _has_one_value(self, argument: Argument) -> bool:
        """An id, a choice or a plain number, which right calls cannot write in another way."""
        is_exact = argument.options or shape(argument.recorded) in (*IDENTIFIERS, "number")
        scaled = re.search(_RESCALABLE.format(re.escape(str(argument.recorded))), self.question)
        return (
            argument.is_required and bool(is_exact) and not (scaled or self.is_implicated(argument))
        )

    def _differs_in_peers(self, argument: Argument) -> bool:
        return any(peer.get(argument.name) not in (None, argument.recorded) for peer in self.peers)
