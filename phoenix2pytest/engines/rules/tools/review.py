"""Which argument of a call was wrong, and what it should have been.

Each value in the note is weighed against each argument: first by whether it could be that
argument's value at all, then by what the note, the question and the recorded call say of the two.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from phoenix2pytest.checks.language.words import fold, stems
from phoenix2pytest.checks.tools import same_value
from phoenix2pytest.engines.rules.tools.argument import Argument
from phoenix2pytest.engines.rules.tools.call import Call
from phoenix2pytest.engines.rules.tools.literals import (
    PROSE,
    Literal,
    literals,
    occurs_in,
    opens_sentence,
    shape,
)
from phoenix2pytest.engines.rules.tools.toolbox import mentions_of, spaced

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
_WORDLIKE = ("name", "code", *PROSE)
_CONVINCING, _BEYOND_DOUBT = 4, 8


class _Pairing(NamedTuple):
    weight: int
    argument: Argument
    value: Any
    literal: Literal


@dataclass
class Review(Call):
    """A call, with the values that the note gives for its arguments."""

    tool_names: frozenset[str]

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

    @cached_property
    def _pairings(self) -> list[_Pairing]:
        """The convincing ones, best first. Of equals, a note's conclusion comes last."""
        convincing = [pairing for pairing in self._weigh() if pairing.weight >= _CONVINCING]
        return sorted(convincing, key=lambda pairing: (-pairing.weight, -pairing.literal.start))

    def _weigh(self) -> Iterator[_Pairing]:
        names = {*self.tool_names, *self.recorded, *(argument.name for argument in self.arguments)}
        spans = [found.span() for name in names for found in mentions_of(name, self.note)]
        noted = [
            self._in_full(literal)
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
                is_backed = occurs_in(value, self.question) or self._is_contrasted(literal)
                has_one_place = len(takers) == 1 and is_backed
                support = self._support(argument, value, literal) + has_one_place
                yield _Pairing(suspicion[argument.name] + support, argument, value, literal)

    def _in_full(self, literal: Literal) -> Literal:
        """A note calls the question's /tmp/old.log just old.log."""
        paths = (asked.value for asked in literals(self.question) if shape(asked.value) == "path")
        full = (path for path in paths if path.endswith(f"/{literal.value}"))
        is_file = shape(literal.value) == "path" and not literal.is_marked
        return literal._replace(value=next(full, literal.value)) if is_file else literal

    def _is_aside(self, literal: Literal) -> bool:
        """A ticket's number, the size of the error, or a word for another tool."""
        if literal.is_marked or self.note[: literal.start].endswith("="):
            return False
        if self.note.startswith(" times too", literal.end):
            return True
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
        if not argument.is_free_text and self._is_one_of_several(literal):
            return False
        if isinstance(value, list) and value != literal.value and self.is_used(literal.value):
            return False
        if argument.breaks_declaration and shape(value) == "number" and not is_assigned:
            return occurs_in(value, self.question)  # Any other is the error that it caused.
        if argument.options or not isinstance(value, str):
            return not (value == recorded and shape(value) == shape(recorded))
        if same_value(value, recorded) and not (is_assigned and value != recorded):
            return False
        if not literal.is_marked and re.fullmatch(_ABOUT_VALUES, value):
            return False
        if is_assigned and (literal.is_marked or shape(value) not in PROSE):
            return True
        if isinstance(recorded, str) and fold(value) in fold(recorded) and not is_assigned:
            return False
        return self._text_could_be_meant(argument, value, literal)

    def _is_one_of_several(self, literal: Literal) -> bool:
        """As in "a or b", and "the default of 10"."""
        before = self.note[: literal.start][-30:]
        return self.note.startswith(" or ", literal.end) or bool(re.search(_NOT_THE_VALUE, before))

    def _text_could_be_meant(self, argument: Argument, value: str, literal: Literal) -> bool:
        ours, passed = shape(value), shape(argument.recorded)
        is_asked = occurs_in(value, self.question)
        if ours in PROSE or (opens_sentence(self.note, literal) and not is_asked):
            is_assigned = self._is_assigned(argument, literal)
            is_set = is_assigned and "=" in self.note[: literal.start][-2:]
            is_wanted = (is_asked or (is_assigned and passed in PROSE)) and self._is_wanted(literal)
            stands_alone = re.match(_ENDS_CLAUSE, self.note[literal.end :])
            return literal.is_marked or bool(stands_alone and (is_set or is_wanted))
        if ours == passed:
            return True
        if ours in ("name", "code") and passed in _WORDLIKE:
            return is_asked or literal.is_marked or ours == "code"
        return ours != "digits" and (passed in ("", "text") or bool(literal.figure))

    def _support(self, argument: Argument, value: Any, literal: Literal) -> int:
        """How much speaks for this value being the right one."""
        is_alike = shape(value) == shape(argument.recorded)
        if argument.options:
            fit = 3
        elif shape(value) in PROSE:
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
        doubts = (is_rejected, self.is_used(value), is_spelled and shape(value) == "number")
        return fit - 2 * sum(doubts)

    def _is_wanted(self, literal: Literal) -> bool:
        lead = fold(self.note)[: literal.start][-40:]
        return self._is_contrasted(literal) or bool(re.search(_WANTS, lead))

    def _is_contrasted(self, literal: Literal) -> bool:
        return fold(self.note).startswith((", not", " not "), literal.end)

    def _is_assigned(self, argument: Argument, literal: Literal) -> bool:
        return self.is_named(argument) and any(
            name.end() <= literal.start
            and _ASSIGNS.fullmatch(name.string, name.end(), literal.start)
            for name in mentions_of(argument.name, self.note)
        )
