"""A call that breaks its tool's declaration."""

from collections.abc import Iterator

from phoenix2pytest import checks
from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.engines.rules.note import Clause, Note
from phoenix2pytest.engines.rules.statement import Statement
from phoenix2pytest.engines.rules.tools.toolbox import Schema, calls_made, properties_of, toolbox
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import Trace

TYPES = {name: name for name in ("object", "array", "string", "number", "integer", "boolean")}
TYPES |= {"dict": "object", "list": "array", "tuple": "array", "float": "number"}
TYPES |= {"int": "integer", "str": "string", "bool": "boolean"}
_CONSTRAINTS = ("enum", "required", "minimum", "maximum", "pattern", "maxLength")
_DEEPEST = 4
_COMPLAINT = Cue.words(
    r"schema|enum|validation|wrong type|as a string|required (?:arg|param|field)\w*",
    r"(?:invalid|malformed|bad|missing) (?:arg|param|call|tool call|value)\w*",
    r"(?:be|not) an? (?:int|integer|number|string|list|array|bool|boolean)",
)


def broken_declaration(trace: Trace) -> Statement | None:
    is_about_tools = trace.failure_mode in (None, "tool_use_error", "format_break")
    return next(_broken(trace), None) if is_about_tools else None


def blamed_declaration(clause: Clause, note: Note, trace: Trace) -> Statement | None:
    return next(_broken(trace), None) if _COMPLAINT.search(clause.plain) else None


def _broken(trace: Trace) -> Iterator[Statement]:
    tools, reply = toolbox(trace), Reply.of(trace)
    for name in dict.fromkeys(call.name for call in calls_made(trace)):
        schema = _constraints(tools[name].parameters or {})
        try:
            fits = not schema or checks.arguments_fit(reply, name, schema)
        except ValueError:  # The declaration is no schema, so it states nothing.
            continue
        if not fits and not _lacks_what_nobody_gave(trace, name, schema):
            check = Check.that("arguments_fit", name, schema)
            expected = f"It calls {name} with arguments that fit its declaration."
            yield Statement([check], expected, f"calls {name} as declared", "tool_use_error")


def _lacks_what_nobody_gave(trace: Trace, name: str, schema: Schema) -> bool:
    """After a call with no arguments at all, the right reply may be to ask for them."""
    is_empty = any(call.name == name and not call.arguments for call in calls_made(trace))
    return is_empty and bool(schema.get("required"))


def _constraints(schema: Schema, depth: int = 0) -> Schema:
    """What a declaration requires, as standard JSON Schema without the descriptions."""
    result = {key: schema[key] for key in _CONSTRAINTS if key in schema}
    if not isinstance(result.get("required"), list):  # Some put `required: true` on a property.
        result.pop("required", None)
    if type_name := TYPES.get(str(schema.get("type")).lower()):
        result["type"] = [type_name, "null"] if schema.get("nullable") else type_name
    if depth < _DEEPEST and isinstance(schema.get("items"), dict):
        result["items"] = _constraints(schema["items"], depth + 1)
    if depth < _DEEPEST and (inner := properties_of(schema)):
        result["properties"] = {key: _constraints(inner[key], depth + 1) for key in inner}
    return result
