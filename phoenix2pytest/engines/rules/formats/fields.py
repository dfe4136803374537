"""What a note demands of one field of a reply that is a JSON object."""

import json
from typing import Any

from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.note import QUOTE, SHOULD, Clause, unquoted
from phoenix2pytest.schema import Trace

_TYPES = {name: name for name in ("number", "integer", "string", "boolean", "array", "object")}
_TYPES |= {"int": "integer", "float": "number", "bool": "boolean", "list": "array"}
_TYPE = f"(?:{'|'.join(_TYPES)})"
_KEY = rf"(?:the )?(?P<key>{QUOTE}|\w+)"
_TYPED = Cue(rf"{_KEY}(?: field| key)? {SHOULD} be an? (?P<type>{_TYPE})(?:,? not (?:an? )?\S+)?")
_MISSING = [
    Cue(rf"{_KEY} (?:field|key) (?:is |was )?missing"),
    Cue(rf"(?:missing|no|left out) {_KEY} (?:field|key)"),
    Cue(rf"missing (?:the )?(?:field|key):? {_KEY}"),
]


def field_demand(clause: Clause, trace: Trace) -> Demand | None:
    forms = (form.fullmatch(clause.plain) for form in (_TYPED, *_MISSING))
    if not (found := next(filter(None, forms), None)):
        return None
    try:
        document = json.loads(trace.llm_output)
    except (ValueError, RecursionError):
        return None
    key, kind = unquoted(clause.part(found, "key")), _TYPES.get(found.groupdict().get("type", ""))
    # In a nested object, the note does not say where a missing field belongs.
    if not isinstance(document, dict) or (key not in document if kind else _is_nested(document)):
        return None
    schema: dict[str, Any] = {"type": "object", "required": [key]}
    if kind:
        schema["properties"] = {key: {"type": kind}}
    expected = f'It is a JSON object with "{key}"{f" as {kind}" if kind else ""}.'
    return Demand("syntax", [Check.that("is_json", schema)], expected, "json has the field")


def _is_nested(document: dict[str, Any]) -> bool:
    return "{" in json.dumps(list(document.values()))
