"""Which argument of a call was wrong, and what it should have been.

Each value in the note is weighed against each argument: by whether it could be that argument's
value at all, then by what the note, the question and the recorded call say of the two.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from phoenix2pytest.checks.language.values import values
from phoenix2pytest.checks.language.words import fold, occurrences, stems
from phoenix2pytest.checks.tools import same_value
from phoenix2pytest.engines.rules.tools.literals import Literal, literals, shape
from phoenix2pytest.engines.rules.tools.toolbox import Schema, Tool, mentions_of, spaced, type_of

_ASSIGNS = re.compile(
    r"[\"'`]?(?: (?:arg\w*|param\w*|field|value))?\s*(?:[=:→]|->|(?:should|must|needs? to|ha[sd] to|ought to)"
    r"(?: have)? (?:be|been|equal|read|say|stay|contain|include|mention)(?: set to| just)?|(?:set )?to|as|of"
    r"|debe\w* ser|doit etre|devrait etre|muss|sollte|deve\w* ser)?\s*[$€£]?"
)
_WANTS = re.compile(
    r"(?:\b(?:should\w*|must|needs?|expect\w*|want\w*|ask\w*|sa(?:id|ys)|mean[st]|correct|right|so"
    r"|i\.e|instead of|rather than|is|it's|that's|use|pass|forgot|missed|missing|dropped|ignored|skipped|never)\b|=|->|→)"
    r"(?: ?[a-z']+){0,3}? ?[$€£]?$"
)
_REJECTS = re.compile(
    r"\b(?:(?:like|such as|e\.g\.?|or|got|sent|passed|used|gave|put|not|never)) [$€£]?$"
)
_CONVINCING = 4
_ABSENT: Any = object()


@dataclass(frozen=True)
class Argument:
    name: str
    schema: Schema
    recorded: Any = _ABSENT

    @property
    def was_passed(self) -> bool:
        return self.recorded is not _ABSENT

    @property
    def type(self) -> str:
        by_shape = shape(self.recorded) if not isinstance(self.recorded, str) else "string"
        declared = type_of(self.schema)
        return "number" if declared == "integer" else declared or by_shape

    @property
    def is_free_text(self) -> bool:
        free = r"query|^q$|search|text|message|body|subject|title|summary|description|note|content"
        return (
            "enum" not in self.schema and self.type == "string" and bool(re.search(free, self.name))
        )


@dataclass
class Review:
    """A recorded call, or a tool that should have been called, in the light of the note."""

    tool: Tool
    recorded: dict[str, Any]
    note: str
    question: str
    other_names: frozenset[str]

    @cached_property
    def arguments(self) -> list[Argument]:
        declared = self.tool.properties
        names = [*declared] or [*self.recorded, *re.findall(r"(\w+)(?: ?=|\": )", self.note)]
        return [
            Argument(name, declared.get(name, {}), self.recorded.get(name, _ABSENT))
            for name in dict.fromkeys(names)
            if name not in ("name", "arguments") or name in declared or name in self.recorded
        ]

    @cached_property
    def noted(self) -> list[Literal]:
        """The note's values, without the words that name a tool or an argument."""
        names = [*self.other_names, *(argument.name for argument in self.arguments), *self.recorded]
        spans = [found.span() for name in names for found in mentions_of(name, self.note)]
        return [
            literal
            for literal in literals(self.note)
            if not any(
                start <= literal.start + literal.is_marked
                and literal.end - literal.is_marked <= end
                for start, end in spans
            )
        ]

    def is_named(self, argument: Argument) -> bool:
        return bool(mentions_of(argument.name, self.note))

    def is_implicated(self, argument: Argument) -> bool:
        """The note speaks of the argument: by its name, a word of its name, or its wrong value."""
        own_words = stems(spaced(argument.name)) - self.tool.name_stems - {"id", "name"}
        return (
            self.is_named(argument) or bool(own_words & stems(self.note)) or self._quotes(argument)
        )

    def is_grounded(self, argument: Argument) -> bool:
        return _is_in(argument.recorded, self.question)

    def corrections(self, *, named_only: bool = False) -> dict[str, Any]:
        """The values that the note gives for arguments that were wrong or missing."""
        pairs = sorted(self._weighed_pairs(), key=lambda pair: (-pair[0], -pair[3].start))
        found: dict[str, Any] = {}
        taken: list[Literal] = []
        for weight, argument, value, literal in pairs:
            is_assigned = self._is_assigned(argument, literal)
            is_taken = any(
                literal.start < other.end and other.start < literal.end for other in taken
            )
            if argument.name in found or is_taken or weight < _CONVINCING:
                continue
            if (
                is_assigned
                or not (found or named_only)
                or (self.is_named(argument) and weight >= 8)
            ):
                found[argument.name] = value
                taken.append(literal)
        return found

    def from_question(self, argument: Argument) -> Any:
        """The one value in the question that fits the argument and that the call left unused."""
        fitting = []
        for literal in literals(self.question[-2000:]):
            value = _as_value_of(argument, literal)
            is_alike = (
                argument.type == "number"
                or "enum" in argument.schema
                or (
                    shape(value) == shape(argument.recorded)
                    and shape(value) not in ("word", "text")
                )
            )
            opens_sentence = shape(value) == "name" and re.search(
                r"(?:^|[.!?] )$", self.question[-2000:][: literal.start]
            )
            if (
                value is not None
                and is_alike
                and not opens_sentence
                and not self._is_used(value)
                and value not in fitting
            ):
                fitting.append(value)
        return fitting[0] if len(fitting) == 1 else None

    def _weighed_pairs(self) -> Iterator[tuple[int, Argument, Any, Literal]]:
        for argument in self.arguments:
            suspicion = self._suspicion(argument)
            for literal in self.noted:
                value = _as_value_of(argument, literal)
                if value is None or self._repeats(argument, value, literal):
                    continue
                if (fit := self._fit(argument, value, literal)) is not None:
                    yield suspicion + fit, argument, value, literal

    def _suspicion(self, argument: Argument) -> int:
        weight = 3 if self.is_named(argument) else 2 * self.is_implicated(argument)
        weight += self._quotes(argument)
        if argument.was_passed:
            return weight + (not self.is_grounded(argument))
        return weight + (argument.name in (self.tool.parameters.get("required") or ()))

    def _fit(self, argument: Argument, value: Any, literal: Literal) -> int | None:
        """How much speaks for this value; None if it is just a word of the note's prose."""
        before = fold(self.note)[max(literal.start - 40, 0) : literal.start]
        is_assigned, is_asked = self._is_assigned(argument, literal), _is_in(value, self.question)
        is_wanted = bool(_WANTS.search(before)) or fold(self.note).startswith(
            (", not", " not "), literal.end
        )
        is_alike = shape(value) == shape(argument.recorded)
        if "enum" in argument.schema:
            weight = 3
        elif not isinstance(value, str):
            weight = 2
        elif shape(value) in ("word", "text") or (
            shape(value) == "name" and re.search(r"(?:^|[.!?] )$", before) and not is_asked
        ):
            is_described = (
                _is_in(value, str(argument.schema.get("description", ""))) and literal.is_marked
            )
            ends_clause = re.match(
                r"\s*(?:$|[,.;)!]|not\b|and\b|instead|since|because)", self.note[literal.end :]
            )
            is_plain_value = ends_clause and (
                is_assigned
                and "=" in before[-3:]
                or (is_wanted and (is_asked or (is_alike and is_assigned)))
            )
            if not (literal.is_marked or is_plain_value) or (
                not literal.is_marked and value.lower() in _ABOUT_VALUES
            ):
                return None
            weight = literal.is_marked + is_alike + is_described
        else:
            is_exact_form = shape(value) not in ("name", "code") or shape(
                argument.recorded
            ) not in ("name", "code", "word", "text")
            if (
                argument.was_passed
                and not is_alike
                and is_exact_form
                and not is_assigned
                and shape(argument.recorded) != "text"
                and not self._quotes(argument)
            ):
                return None
            if value.lower() in _ABOUT_VALUES or (
                shape(value) == "digits" and not is_alike and not is_assigned
            ):
                return None
            weight = 2 if is_alike else 1
        if _REJECTS.search(before) and not re.search(r"\b(?:have|should've|be)\b", before[-22:]):
            weight -= 2
        used_elsewhere = self._is_used(value) and not is_assigned
        return weight + 5 * is_assigned + is_wanted + is_asked - 2 * used_elsewhere

    def _is_assigned(self, argument: Argument, literal: Literal) -> bool:
        return any(
            found.end() <= literal.start
            and _ASSIGNS.fullmatch(found.string, found.end(), literal.start)
            for found in mentions_of(argument.name, self.note)
        )

    def _repeats(self, argument: Argument, value: Any, literal: Literal) -> bool:
        """The note only quotes what was passed, or a part of it."""
        if literal.figure and literal.figure.unit == "%" and literal.value == argument.recorded:
            return True
        if isinstance(value, str) and isinstance(argument.recorded, str):
            is_part = fold(value) in fold(argument.recorded) and not self._is_assigned(
                argument, literal
            )
            return (
                value == argument.recorded
                or is_part
                or (same_value(value, argument.recorded) and "enum" not in argument.schema)
            )
        return argument.was_passed and same_value(argument.recorded, value)

    def _quotes(self, argument: Argument) -> bool:
        return argument.was_passed and _is_in(argument.recorded, self.note)

    def _is_used(self, value: Any) -> bool:
        return any(
            same_value(passed, value) or (isinstance(passed, str) and _is_in(value, passed))
            for passed in self.recorded.values()
        )


# Words with which a note describes a value rather than gives it.
_ABOUT_VALUES = frozenset(
    "iso json api id utc iata url uuid sql crm string number integer int float list array empty null"  # noqa: SIM905
    " missing wrong set passed included omitted required lowercase uppercase yyyy-mm-dd iso-8601".split()
)


def _is_in(value: Any, text: str) -> bool:
    if isinstance(value, list):
        return bool(value) and all(_is_in(item, text) for item in value)
    if shape(value) == "number":
        return any(figure.number == value for figure in values(text))
    return isinstance(value, str | bool) and next(occurrences(text, str(value)), None) is not None


def _as_value_of(argument: Argument, literal: Literal) -> Any:
    """The literal in the argument's type and notation, or None if it cannot be its value."""
    value, figure = literal.value, literal.figure
    if figure and figure.kind != "number":
        return _date_or_time(argument, figure.kind, int(figure.number))
    if isinstance(options := argument.schema.get("enum"), list):
        return next((option for option in options if same_value(option, value)), None)
    if figure:
        if argument.type not in ("number", ""):
            return None
        is_fraction = isinstance(argument.recorded, float) and 0 < argument.recorded < 1
        is_hundredfold = is_fraction and abs(argument.recorded * 100 - value) < 1e-9
        return value / 100 if figure.unit == "%" and is_fraction and not is_hundredfold else value
    if isinstance(value, str):
        is_number = shape(value) == "digits" and not literal.is_marked
        return value if argument.type == "string" or (not argument.type and not is_number) else None
    return value if argument.type in (shape(value), "") else None


def _date_or_time(argument: Argument, kind: str, number: int) -> Any:
    recorded = argument.recorded if isinstance(argument.recorded, str) else ""
    hint = f"{argument.name} {argument.schema.get('description', '')} {argument.schema.get('format', '')}"
    day = re.match(r"(\d{4})-\d\d-\d\d", recorded)
    if kind == "date" and (day or ("date" in hint.lower() and argument.type == "string")):
        year = number // 10_000 or (day and day[1])
        return (
            f"{year}-{number // 100 % 100:02}-{number % 100:02}{recorded[10:] if day else ''}"
            if year
            else None
        )
    clock = re.search(r"(?<![\d:+])\d\d:\d\d", recorded)
    if kind == "time" and clock:
        return f"{recorded[: clock.start()]}{number // 60:02}:{number % 60:02}{recorded[clock.end() :]}"
    return None
