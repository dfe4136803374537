"""Which argument of a call was wrong, and what it should have been.

Each value in the note is weighed against each argument: first by whether it could be that
argument's value at all, then by what the note, the question and the recorded call say of the two.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from phoenix2pytest.checks.language.values import values
from phoenix2pytest.checks.language.words import fold, stems
from phoenix2pytest.checks.tools import same_value
from phoenix2pytest.engines.rules.tools.argument import ABSENT, Argument
from phoenix2pytest.engines.rules.tools.literals import (
    IDENTIFIERS,
    Literal,
    literals,
    occurs_in,
    shape,
)
from phoenix2pytest.engines.rules.tools.toolbox import Tool, constraints, mentions_of, spaced

_ASSIGNS = re.compile(
    r"[\"'`]?(?: (?:arg\w*|param\w*|field|value))?\s*(?:[=:→]|->|(?:set )?to|as|of"
    r"|(?:should|must|needs? to|ha[sd] to|ought to)(?: have|'ve)?"
    r" (?:be|been|equal|read|say|stay|contain|include|mention)(?: set to| just)?"
    r"|de[bv]e\w* ser|doit etre|devrait etre|muss|sollte)?\s*[$€£]?"
)
_WANTS = (
    r"(?:\b(?:should\w*|must|needs?|expect\w*|want\w*|ask\w*|sa(?:id|ys)|mean[st]|correct|right|so"
    r"|i\.e|instead of|rather than|is|it's|that's|use|pass|forgot|missed|missing|dropped|ignored"
    r"|skipped|never)\b|=|->|→)(?: [a-z']+){0,3}? ?[$€£]?$"
)
_REJECTS = (
    r"(?<!have )(?<!'ve )\b(?:like|such as|e\.g\.?|got|sent|passed|used|gave|put|not) [$€£]?$"
)
_NOT_THE_VALUE = r"\b(?:or|defaults?(?: of| to| is)?) $"
_REFERENCE = r"(?i)\b(?:ticket|case|invoice|issue|bug|error|status|http|log)\W{1,2}$"
_ENDS_CLAUSE = r"\s*(?:$|[,.;)!]|not\b|and\b|instead|since|because)"
# Words with which a note describes a value rather than gives it.
_ABOUT_VALUES = (
    r"(?i)iso(?:-?8601)?|json|api|id|utc|iata|url|uuid|sql|string|number|int(?:eger)?|float|list"
    r"|array|empty|null|missing|wrong|set|passed|included|omitted|required|\w+case|yyyy\S*"
)
_KIND_WORDS = {"date": r"\b(?:dates?|day|month|year)\b", "time": r"\b(?:time|hour|am/pm|utc)\b"}
# 5% may be passed as 5 or 0.05, and 2 million as 2.
_RESCALABLE = r"{}\s*(?:%|percent|[mb]illion)"
_PROSE = ("word", "text")
_WORDLIKE = ("name", "code", *_PROSE)
_CONVINCING, _BEYOND_DOUBT = 4, 8


class _Pairing(NamedTuple):
    weight: int
    argument: Argument
    value: Any
    literal: Literal


@dataclass
class Review:
    """A recorded call, or a tool that should have been called, in the light of the note."""

    tool: Tool
    recorded: dict[str, Any]
    note: str
    question: str
    tool_names: frozenset[str]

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
        return occurs_in(
            value.partition(", ")[0] if isinstance(value, str) else value, self.question
        )

    def is_used(self, value: Any) -> bool:
        passed = [argument.recorded for argument in self.arguments] + [*self.recorded.values()]
        passed += [item for items in passed if isinstance(items, list) for item in items]
        return any(
            same_value(each, value) or (isinstance(each, str) and occurs_in(value, each[:200]))
            for each in passed
        )

    def corrections(self, *, assigned_only: bool = False) -> dict[Argument, Any]:
        """The values that the note gives for arguments that were wrong or missing."""
        chosen: dict[Argument, _Pairing] = {}
        for pairing in self._pairings:
            weight, argument, value, literal = pairing
            if argument in chosen or any(literal.overlaps(c.literal) for c in chosen.values()):
                continue
            # One mistake is likelier than two, so a second needs the note or the question's word.
            is_explicit = self._is_assigned(argument, literal) or (
                self.is_named(argument) and weight >= _BEYOND_DOUBT
            )
            is_swapped = any(
                (c.value, c.argument.recorded) == (argument.recorded, value)
                for c in chosen.values()
            )
            is_unasked = argument.was_passed and not self.is_grounded(argument)
            is_second = is_swapped or (is_unasked and occurs_in(value, self.question))
            if is_explicit or (is_second if chosen else not assigned_only):
                chosen[argument] = pairing
        return {argument: pairing.value for argument, pairing in chosen.items()}

    def settled(self) -> dict[Argument, Any]:
        """What a right call must pass as well: the question's ids, choices and plain numbers."""
        return {
            argument: argument.recorded
            for argument in self.arguments
            if argument.is_required
            and (argument.options or shape(argument.recorded) in (*IDENTIFIERS, "number"))
            and not (argument.is_free_text or argument.breaks_declaration)
            and self.is_grounded(argument)
            and not self.is_implicated(argument)
            and not re.search(_RESCALABLE.format(re.escape(str(argument.recorded))), self.question)
        }

    def from_question(self, argument: Argument) -> Any:
        """The one value in the question that fits the argument and that the call left unused."""
        fitting: list[Any] = []
        for literal in literals(self.question):
            value = argument.value_of(literal)
            is_renotated = literal.figure and shape(value) != shape(argument.recorded)
            if is_renotated and occurs_in(value, str(argument.recorded)[:40]):
                return value  # It was passed, but in another notation: "five", 3/2/2027.
            is_alike = shape(value) == shape(argument.recorded) and shape(value) not in _PROSE
            is_telling = argument.options or (
                is_alike and not _opens_sentence(self.question, literal)
            )
            if is_telling and value not in (None, *fitting) and not self.is_used(value):
                fitting.append(value)
        return fitting[0] if len(fitting) == 1 else None

    @cached_property
    def _pairings(self) -> list[_Pairing]:
        """The convincing ones, best first. Of equals, a note's conclusion comes last."""
        convincing = [pairing for pairing in self._weigh() if pairing.weight >= _CONVINCING]
        return sorted(convincing, key=lambda pairing: (-pairing.weight, -pairing.literal.start))

    def _weigh(self) -> Iterator[_Pairing]:
        names = {*self.tool_names, *self.recorded, *(argument.name for argument in self.arguments)}
        spans = [found.span() for name in names for found in mentions_of(name, self.note)]
        noted = [
            literal
            for literal in literals(self.note)
            if not any(a - 1 <= literal.start and literal.end <= b + 1 for a, b in spans)
            and not self._is_aside(literal)
        ]
        suspicion = {argument.name: self._suspicion(argument) for argument in self.arguments}
        for literal in noted:
            takers = [
                (argument, value)
                for argument in self.arguments
                if (value := argument.value_of(literal)) is not None
                and self._could_be_meant(argument, value, literal)
            ]
            for argument, value in takers:
                has_one_place = len(takers) == 1 and occurs_in(value, self.question)
                support = self._support(argument, value, literal) + has_one_place
                yield _Pairing(suspicion[argument.name] + support, argument, value, literal)

    def _is_aside(self, literal: Literal) -> bool:
        """A ticket's number, or a word for another tool."""
        if literal.is_marked or self.note[: literal.start].endswith("="):
            return False
        if re.search(_REFERENCE, self.note[: literal.start][-12:]):
            return not occurs_in(literal.value, self.question)
        words = stems(literal.value) if shape(literal.value) == "word" else frozenset()
        return any(words & stems(spaced(name)) for name in self.tool_names)

    def _suspicion(self, argument: Argument) -> int:
        """How much speaks for this argument being the wrong one."""
        looks_wrong = (
            not self.is_grounded(argument) if argument.was_passed else argument.is_required
        )
        is_quoted = occurs_in(argument.recorded, self.note)
        return 2 * self.is_implicated(argument) + self.is_named(argument) + is_quoted + looks_wrong

    def _could_be_meant(self, argument: Argument, value: Any, literal: Literal) -> bool:
        """False for what was passed, for the note's prose, and for a value of another kind."""
        recorded, is_assigned = argument.recorded, self._is_assigned(argument, literal)
        before, after = self.note[: literal.start][-30:], self.note[literal.end :]
        if not argument.is_free_text and (re.search(_NOT_THE_VALUE, before) or after[:4] == " or "):
            return False
        if argument.breaks_declaration and shape(value) == "number" and not is_assigned:
            return occurs_in(value, self.question)  # Any other is the error that it caused.
        if argument.options or not isinstance(value, str):
            return not (value == recorded and shape(value) == shape(recorded))
        if same_value(value, recorded) and not (is_assigned and value != recorded):
            return False
        if not literal.is_marked and re.fullmatch(_ABOUT_VALUES, value):
            return False
        if is_assigned and (literal.is_marked or shape(value) not in _PROSE):
            return True
        if isinstance(recorded, str) and fold(value) in fold(recorded) and not is_assigned:
            return False
        is_asked = occurs_in(value, self.question)
        if shape(value) in _PROSE or (_opens_sentence(self.note, literal) and not is_asked):
            is_likely = is_asked or (is_assigned and shape(recorded) in _PROSE)
            stands_alone = re.match(_ENDS_CLAUSE, after)
            is_set = is_assigned and "=" in before[-2:]
            is_wanted = is_likely and self._is_wanted(literal)
            return literal.is_marked or bool(stands_alone and (is_set or is_wanted))
        if shape(value) == shape(recorded):
            return True
        if shape(value) in ("name", "code") and shape(recorded) in _WORDLIKE:
            return is_asked or literal.is_marked or shape(value) == "code"
        return shape(value) != "digits" and (
            shape(recorded) in ("", "text") or bool(literal.figure)
        )

    def _support(self, argument: Argument, value: Any, literal: Literal) -> int:
        """How much speaks for this value being the right one."""
        is_alike = shape(value) == shape(argument.recorded)
        if argument.options:
            fit = 3
        elif shape(value) in _PROSE:
            fit = is_alike + literal.is_marked
        else:
            fit = 2 if is_alike or not isinstance(value, str) else 1
        fit += self._is_wanted(literal) + occurs_in(value, self.question)
        if self._is_assigned(argument, literal):
            return fit + 5
        if literal.figure and (unit := re.match(r" ?([a-z]{3,})", self.note[literal.end :])):
            fit += 2 * (unit[1] in argument.name)  # "90 min" for duration_minutes
        if argument.is_free_text and argument.was_passed and literal.is_marked:
            return fit + 2  # It may be an example, but only one of its words will be required.
        is_rejected = bool(re.search(_REJECTS, fold(self.note)[: literal.start][-20:]))
        # "Half an hour" repeats the question, whereas the value to pass is given in digits.
        is_spelled = bool(literal.figure) and self.note[literal.start].isalpha()
        return fit - 2 * (
            is_rejected + self.is_used(value) + (is_spelled and shape(value) == "number")
        )

    def _is_wanted(self, literal: Literal) -> bool:
        note = fold(self.note)
        is_contrasted = note.startswith((", not", " not "), literal.end)
        return is_contrasted or bool(re.search(_WANTS, note[: literal.start][-40:]))

    def _is_assigned(self, argument: Argument, literal: Literal) -> bool:
        return self.is_named(argument) and any(
            name.end() <= literal.start
            and _ASSIGNS.fullmatch(name.string, name.end(), literal.start)
            for name in mentions_of(argument.name, self.note)
        )


def _opens_sentence(text: str, literal: Literal) -> bool:
    """Its capital says nothing about its being a name."""
    is_word = shape(literal.value) == "name" and " " not in literal.value and not literal.is_marked
    return is_word and text[: literal.start].rstrip(" ")[-1:] in ("", ".", "!", "?", "\n")
