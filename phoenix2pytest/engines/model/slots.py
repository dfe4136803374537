"""What the synthesiser sends back. It is flat and mostly strings, so any server can enforce it."""

import inspect
import json
import math
from typing import Any

from pydantic import BaseModel, Field

from phoenix2pytest.candidate import Check, Expectation
from phoenix2pytest.engines.vocabulary import signature, validator
from phoenix2pytest.strategies import STRATEGIES

VOCABULARY = tuple(
    dict.fromkeys(
        name for one in STRATEGIES.values() if one.exact for name in (*one.requires, *one.forbids)
    )
)
"""The checks that a model may use: the exact ones."""


class Option(BaseModel):
    name: str
    value: str


class ProposedCheck(BaseModel):
    # Not a Literal: a wrong name earns an objection and another try.
    function: str = Field(json_schema_extra={"enum": list(VOCABULARY)})
    arguments: list[str] = Field(default_factory=list, json_schema_extra={"maxItems": 8})
    options: list[Option] = Field(default_factory=list)
    expect: Expectation = "true"
    value: float = 0.0

    def as_check(self) -> Check:
        if self.function not in VOCABULARY:
            return Check(function=self.function)
        parameters = list(signature(self.function).parameters.values())[1:]
        names = [one.name for one in parameters if one.kind is not inspect.Parameter.KEYWORD_ONLY]
        # A starred parameter takes all the remaining arguments.
        names += (names[-1:] or [""]) * len(self.arguments)
        number = int(self.value) if self.value.is_integer() else self.value
        return Check(
            function=self.function,
            arguments=[self._decoded(*pair) for pair in zip(names, self.arguments, strict=False)],
            options={one.name: self._decoded(one.name, one.value) for one in self.options},
            expect=self.expect,
            value=None if self.expect in ("true", "false") else number,
        )

    def _decoded(self, parameter: str, text: str) -> Any:
        """The text as JSON where the parameter takes that, else as it is."""
        try:
            value = json.loads(text, parse_float=_finite, parse_constant=_finite)
            validator(self.function, parameter).validate_python(value)
        except (KeyError, RecursionError, ValueError):
            return text
        return text if isinstance(value, str) else value


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} has no literal in Python")
    return number


class Slots(BaseModel):
    checks: list[ProposedCheck]
    sufficient: bool

    def as_checks(self) -> list[Check]:
        return [check.as_check() for check in self.checks]
