"""One parameter of a tool, with the value that the recorded call gave it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

from phoenix2pytest.checks.formats.schemas import schema_violation
from phoenix2pytest.checks.language.values import values
from phoenix2pytest.checks.tools import same_value
from phoenix2pytest.engines.rules.formats.fields import Schema
from phoenix2pytest.engines.rules.tools.literals import Literal, shape
from phoenix2pytest.engines.rules.tools.toolbox import constraints, properties_of, type_of

ABSENT: Any = object()
_FREE_TEXT = r"query|^q$|search|text|message|body|subject|title|summary|description|note|content"


@dataclass(frozen=True, eq=False)
class Argument:
    name: str
    schema: Schema
    recorded: Any = ABSENT
    is_required: bool = False
    parent: "Argument | None" = None
    """The object of which it is a member."""

    def members(self) -> Iterator["Argument"]:
        """Those of an object that was passed, at any depth."""
        if isinstance(self.recorded, dict):
            declared = properties_of(self.schema)
            for name in declared or self.recorded:
                recorded = self.recorded.get(name, ABSENT)
                member = Argument(name, declared.get(name, {}), recorded, parent=self)
                yield from (member, *member.members())

    def passing(self, value: Any) -> dict[str, Any]:
        """A call's arguments, with this one set to the value."""
        return self.parent.passing({self.name: value}) if self.parent else {self.name: value}

    def requiring(self, schema: Schema) -> Schema:
        """The schema of a call's arguments, of which this one is passed and fits the schema."""
        outer: Schema = {"required": [self.name]}
        if schema:
            outer["properties"] = {self.name: schema}
        return self.parent.requiring(outer) if self.parent else outer

    @property
    def was_passed(self) -> bool:
        return self.recorded is not ABSENT

    @property
    def type(self) -> str:
        """As declared, or else as recorded; blank if neither tells."""
        recorded = "string" if isinstance(self.recorded, str) else shape(self.recorded)
        return (type_of(self.schema) or recorded).replace("integer", "number")

    @property
    def options(self) -> list[Any]:
        return options if isinstance(options := self.schema.get("enum"), list) else []

    @property
    def is_free_text(self) -> bool:
        """Right calls word it in many ways."""
        return self.type == "string" and not self.options and bool(re.search(_FREE_TEXT, self.name))

    @property
    def breaks_declaration(self) -> bool:
        if not self.was_passed or self.recorded is None:
            return False
        try:
            return bool(schema_violation(self.recorded, constraints(self.schema)))
        except ValueError:
            return False

    def value_of(self, literal: Literal) -> Any:
        """The literal in this argument's type and notation, or None if it cannot be its value."""
        value, figure = literal.value, literal.figure
        if figure and figure.kind == "date":
            return self._date(int(figure.number))
        if figure and figure.kind == "time":
            return self._time(int(figure.number))
        if self.options:
            return next((option for option in self.options if same_value(option, value)), None)
        if self.type == "array" and shape(value) in ("email", "id"):
            others = self.recorded if isinstance(self.recorded, list) else []
            return None if value in others else [*others, value]
        if isinstance(value, str):
            is_number = shape(value) == "digits" and not literal.is_marked
            return value if self.type == "string" or not (self.type or is_number) else None
        is_whole = self.schema.get("type") == "integer"
        if self.type not in (shape(value), "") or (is_whole and value % 1):
            return None
        # "7%" is 0.07 where 0.05 was passed, but "5%" there says that 5 was wanted.
        is_fraction = isinstance(self.recorded, float) and 0 < self.recorded < 1
        if figure and figure.unit == "%" and is_fraction and round(self.recorded * 100, 9) != value:
            return value / 100
        return value

    def _date(self, yyyymmdd: int) -> str | None:
        iso = re.fullmatch(r"(\d{4})-\d\d-\d\d(.*)", str(self.recorded))
        year = yyyymmdd // 10_000 or (iso and iso[1])
        was_date = any(figure.kind == "date" for figure in values(str(self.recorded)[:40]))
        is_date = was_date or "date" in f"{self.name} {self.schema}".lower()
        if not (year and is_date and self.type == "string"):
            return None
        return f"{year}-{yyyymmdd // 100 % 100:02}-{yyyymmdd % 100:02}{iso[2] if iso else ''}"

    def _time(self, minutes: int) -> str | None:
        clock = f"{minutes // 60:02}:{minutes % 60:02}"
        text, found = re.subn(r"(?<![\d:+])\d\d:\d\d", clock, str(self.recorded), count=1)
        return text if found and isinstance(self.recorded, str) else None


def merged(given: dict[Argument, Any], recorded: dict[str, Any] | None = None) -> dict[str, Any]:
    """A call's arguments: the recorded ones, if given, with these values in their places."""
    return reduce(_overlaid, (a.passing(value) for a, value in given.items()), recorded or {})


def _overlaid(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: _overlaid(old.get(key), value) for key, value in new.items()}
