"""What a note demands of one field of a reply that is a JSON object."""

import json
from typing import Any

from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.engines.rules.formats.demand import FormatDemand
from phoenix2pytest.engines.rules.formats.grammar import listed
from phoenix2pytest.engines.rules.idioms import BOT, QUOTE, SHOULD
from phoenix2pytest.engines.rules.note import Clause
from phoenix2pytest.engines.rules.tools.declarations import TYPES
from phoenix2pytest.schema import Trace

_TYPE = f"(?:{'|'.join(TYPES)})"
_KEY = rf"(?:the )?(?P<key>{QUOTE}|\w+)"
_TYPED = Cue(rf"{_KEY}(?: field| key)? {SHOULD} be an? (?P<type>{_TYPE})(?:,? not (?:an? )?\S+)?")
_LACKS = rf"(?:is )?missing|no|left out|needs|{SHOULD} (?:have|include|contain|use)"
_MISSING = [
    Cue(rf"{_KEY} (?:field|key) (?:is |was )?missing"),
    Cue(rf"(?:(?:the )?json |{BOT} )?(?:{_LACKS}) (?:the )?(?:field|key)s?:? (?P<key>.+)"),
    Cue(rf"(?:(?:the )?json |{BOT} )?(?:{_LACKS}) (?:the |an? )?(?P<key>.+) (?:field|key)s?"),
]


def field_demand(clause: Clause, trace: Trace) -> FormatDemand | None:
    if not (found := next(clause.matches(_TYPED, *_MISSING), None)):
        return None
    try:
        document = json.loads(trace.llm_output)
    except (ValueError, RecursionError):
        return None
    keys, kind = listed(clause.text, found, "key"), TYPES.get(found.groupdict().get("type", ""))
    key = keys[0] if keys and " " not in "".join(keys) else None
    # In a nested object, the note does not say where a missing field belongs.
    is_nested = trace.llm_output.count("{") > 1
    if not key or not isinstance(document, dict) or (key not in document if kind else is_nested):
        return None
    schema: dict[str, Any] = {"type": "object", "required": keys}
    if kind:
        schema["properties"] = {key: {"type": kind}}
    expected = f"It is a JSON object with {', '.join(keys)}{f' as {kind}' if kind else ''}."
    return FormatDemand("syntax", [Check.that("is_json", schema)], expected, "json has the field")
