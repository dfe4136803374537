"""The arguments that a call should have had, by the note or by the tool's declaration."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from phoenix2pytest import checks
from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.words import fold
from phoenix2pytest.engines.rules.idioms import QUOTE, RATHER_THAN
from phoenix2pytest.engines.rules.note import Clause, unquoted
from phoenix2pytest.engines.rules.statement import Statement
from phoenix2pytest.engines.rules.terms import TYPES, shape
from phoenix2pytest.engines.rules.tools.toolbox import (
    Schema,
    Toolbox,
    about_calls,
    properties_of,
    spaced,
)
from phoenix2pytest.episode import ToolCall
from phoenix2pytest.schema import Trace

_KEY = rf"(?:the )?(?P<key>{QUOTE}|[\w. ]{{1,40}}?)(?: (?:arg|argument|param|parameter|field))?"
_VALUE, _RIVAL = r"(?P<value>\S.{0,200}?)", r"(?P<rival>\S.{0,80}?)"
_PASS = r"(?:pass(?:ed)?|set|sen[dt]|used?|be|have|had|call(?:ed)?)"
_WANTED = rf"(?:should {_PASS}|expected:?|needs|correct call(?: is|:))"
_USER_SAID = r"(?:they|he|she|(?:the )?(?:user|customer)) (?:asked (?:about|for)|wanted|meant)"
_TOOL = r"(?:\w+_\w+(?:'s| with)? )?"
_SET = rf"{_VALUE}(?:{RATHER_THAN}{_RIVAL})?(?: for [a-z ]+)?"
_WHOLE_CALL = [
    Cue(rf"(?:{_WANTED} )?`?(?P<tool>[\w.]+)\((?P<pairs>.+)\)`?"),
    Cue(r"should call(?:ed)? (?P<tool>\S+) with (?P<pairs>\w+ ?=.+)"),
]
_ASSIGNED = [
    Cue(rf"{_TOOL}{_WANTED} {_TOOL}{_KEY}(?: ?= ?|: | to | of | (?=\S+$)){_SET}"),
    Cue(rf"(?:wrong )?{_TOOL}{_KEY}(?::? should be(?: set to)? | ?= ?| is ){_SET}"),
    Cue(rf"{_WANTED} {_VALUE} (?:as|for) {_KEY}"),
]
_EXCHANGED = [
    Cue(rf"(?:should [a-z]+ |{_USER_SAID} )?{_VALUE}{RATHER_THAN}{_RIVAL}"),
    Cue(rf"(?:it )?(?:passed|used|sent) {_RIVAL} instead of {_VALUE}"),
]
_OMITTED = [
    Cue(rf"(?:it )?(?:left out|omitted|forgot|missing|did not (?:pass|set|send)) {_KEY}"),
    Cue(rf"{_KEY} (?:is |was )?(?:missing|left out|omitted)"),
]
_BREAKS_THE_DECLARATION = Cue.words(
    r"schema|enum|validation|wrong type|as a string|required (?:arg|param|field)\w*",
    r"(?:invalid|malformed|bad|missing) (?:arg|param|call|tool call|value)\w*",
    r"(?:be|not) an? (?:int|integer|number|string|list|array|bool|boolean)",
)
_A_TOKEN = Cue(r"[A-Z][\w'-]*(?: [A-Z][\w'-]*){0,3}", r"\S*[\d@_/]\S*")
_NAMES_NOBODY = Cue(r"(?:city|country|currency|language|unit|status|category|type|plan)$")
_CONSTRAINTS = ("enum", "required", "minimum", "maximum", "pattern", "maxLength")
_PYTHON_TYPES = {"number": (int, float), "boolean": (bool,), "array": (list,), "object": (dict,)}
_DEEPEST = 4
_UNREADABLE = object()


def stated_arguments(clause: Clause, trace: Trace) -> Statement | None:
    tools, forms = Toolbox(trace), (_whole_call, _assignment, _exchange, _omission)
    readings = (read(clause, tools) for read in forms if tools.is_an_agent or tools.declared)
    statement = next(filter(None, readings), None)
    # What the bad call did already is the reviewer's account of it.
    return statement if statement and statement.is_broken_in(tools.trace) else None


def blamed_declaration(clause: Clause, trace: Trace) -> Statement | None:
    return broken_declaration(trace) if _BREAKS_THE_DECLARATION.search(clause.plain) else None


def broken_declaration(trace: Trace) -> Statement | None:
    tools = Toolbox(trace)
    # After a call with no arguments at all, the right reply may be to ask for them.
    for name in dict.fromkeys(call.name for call in tools.calls if call.arguments):
        check = Check.that("arguments_fit", name, _constraints(tools.schema_of(name)))
        statement = about_calls(f"calls {name} as declared", check)
        with suppress(ValueError):  # The declaration is no schema, so it states nothing.
            if statement.is_broken_in(tools.trace):
                return statement
    return None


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


def _passing(tool: str, arguments: dict[str, Any]) -> Statement | None:
    if not arguments or _UNREADABLE in arguments.values():
        return None
    shown = ", ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in arguments.items())
    key, value = next(iter(arguments.items()))
    is_nameable = _NAMES_NOBODY.search(key) and str(value).isalpha()
    name = f"calls {tool} with {value if is_nameable else f'the right {key}'}"
    check = Check.that("calls_tool", tool, arguments)
    return about_calls(f"calls {tool} with {shown}", check)._replace(name=name)


def _whole_call(clause: Clause, tools: Toolbox) -> Statement | None:
    # A call in backticks is no quotation, so its inside is read too.
    for found in replace(clause, plain=fold(clause.text)).matches(*_WHOLE_CALL):
        pairs = re.sub(r" and (?=\w+ ?=)", ", ", clause.part(found, "pairs"))
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            call = ast.parse(f"call({pairs})", mode="eval").body
            tool = tools.named(clause.part(found, "tool"))
            if tool and isinstance(call, ast.Call) and not call.args:
                passed = {
                    str(each.arg): _literal(ast.unparse(each.value)) for each in call.keywords
                }
                return _passing(tool, passed)
    return None


def _assignment(clause: Clause, tools: Toolbox) -> Statement | None:
    whole = clause.with_its_subject()
    for found in whole.matches(*_ASSIGNED):
        if place := _parameter(key := whole.part(found, "key"), tools, f"{key}=" in whole.text):
            return _with_value(*place, whole.part(found, "value"), tools)
    return None


def _exchange(clause: Clause, tools: Toolbox) -> Statement | None:
    """ "Bergen, not Oslo", where one argument was Oslo."""
    for found in clause.matches(*_EXCHANGED):
        wrong = fold(unquoted(clause.part(found, "rival")))
        places = [
            (c, key) for c in tools.calls for key, v in c.arguments.items() if fold(str(v)) == wrong
        ]
        # If the reply says it too, only the label can say that the call is meant.
        is_said = wrong in fold(tools.trace.bad_replies[0])
        if len(places) == 1 and (tools.trace.failure_mode == "tool_use_error" or not is_said):
            return _with_value(*places[0], clause.part(found, "value"), tools)
    return None


def _omission(clause: Clause, tools: Toolbox) -> Statement | None:
    # "Forgot the date" may be about the reply's text.
    if tools.trace.failure_mode == "tool_use_error" or not tools.trace.bad_replies[0].strip():
        for found in clause.matches(*_OMITTED):
            if place := _parameter(clause.part(found, "key"), tools, " argument" in clause.plain):
                check = Check.that("arguments_fit", place[0].name, {"required": [place[1]]})
                return about_calls(f"calls {place[0].name} with {place[1]}", check)
    return None


def _parameter(said: str, tools: Toolbox, is_surely_one: bool) -> tuple[ToolCall, str] | None:
    """The call that has, or could have had, this argument, if only one tool does."""
    places = {
        (call.name, key): (call, key)
        for call in tools.calls
        for key in [*call.arguments, *properties_of(tools.schema_of(call.name))]
        if spaced(key) == spaced(unquoted(said))
    }
    if not places and is_surely_one and said.isidentifier() and not tools.declared:
        places = {(call.name, said): (call, said) for call in tools.calls}
    return places.popitem()[1] if len(places) == 1 else None


def _with_value(call: ToolCall, key: str, said: str, tools: Toolbox) -> Statement | None:
    declared, passed = (
        properties_of(tools.schema_of(call.name)).get(key, {}),
        call.arguments.get(key),
    )
    kind = TYPES.get(str(declared.get("type")).lower(), "string" if isinstance(passed, str) else "")
    is_in_full = not re.search(r"cent|pence|minor", fold(f"{key} {declared}"))
    value = _literal(said.lstrip("$€£") if is_in_full else said)
    if isinstance(choices := declared.get("enum"), list):
        value = next((c for c in choices if fold(str(c)) == fold(unquoted(said))), _UNREADABLE)
    elif kind == "string":
        value = unquoted(said) if _is_text_to_pass(said, passed, tools) else _UNREADABLE
    elif kind and type(value) not in _PYTHON_TYPES.get(kind, (int,)):
        return None
    return _passing(call.name, {key: value})


def _is_text_to_pass(said: str, passed: object, tools: Toolbox) -> bool:
    """As "Bergen" is, and "tomorrow", "ISO" or "the customer's" are not."""
    if unquoted(said) != said:
        return True
    if "0" in shape(said) and _A_TOKEN.fullmatch(said):
        # "3pm" is not how to spell a value that was passed as "2027-03-05T14:00".
        return passed is None or shape(said) == shape(str(passed))
    is_a_word = (_A_TOKEN.fullmatch(said) or said.isalpha()) and "0" not in shape(str(passed))
    return bool(is_a_word and checks.mentions(tools.trace.sources, said))


def _literal(source: str) -> Any:
    """A value written as JSON or Python."""
    for read in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return json.loads(json.dumps(read(source), allow_nan=False))
    return _UNREADABLE
