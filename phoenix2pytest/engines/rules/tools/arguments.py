"""The arguments that a note says a call should have had."""

import ast
import json
import re
from typing import Any

from phoenix2pytest import checks
from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.words import fold
from phoenix2pytest.engines.rules.idioms import BOT, DID_NOT, MUST, QUOTE, SHOULD
from phoenix2pytest.engines.rules.note import Clause, Note, unquoted
from phoenix2pytest.engines.rules.statement import Statement
from phoenix2pytest.engines.rules.terms import shape
from phoenix2pytest.engines.rules.tools.toolbox import calls_made, spaced, tool_named, toolbox
from phoenix2pytest.episode import ToolCall
from phoenix2pytest.schema import Trace

_KEY = rf"(?:the )?(?P<key>{QUOTE}|[\w. ]{{1,40}}?)(?: (?:arg|argument|param|parameter|field))?"
_VALUE = r"(?P<value>\S.{0,200}?)"
_RIVAL = r"(?:,? (?:and not|not|instead of|rather than) (?P<rival>\S.{0,80}))"
_PASS = r"(?:pass(?:ed)?|set|sen[dt]|used?|be|been|have|had)"
_WANTED = rf"(?:{MUST} (?:{_PASS}|call(?:ed)?)|expected:?|needs|correct call(?: is|:))"
_USER_SAID = r"(?:they|he|she|(?:the )?(?:user|customer)) (?:asked (?:about|for)|wanted|meant)"
_WHOLE_CALL = Cue(rf"(?:{_WANTED} )?(?P<call>[\w.]+\(.+\)|{QUOTE})")
_WITH = Cue(rf"{MUST} call(?:ed)? (?P<tool>\S+) with (?P<pairs>\w+ ?=.+)")
_TOOL = r"(?:\w+_\w+(?:'s| with)? )?"
_BE = rf":? {SHOULD} (?:be|been)(?: set to)? "
_SET = rf"{_VALUE}{_RIVAL}?(?: for [a-z ]+)?"
_ASSIGNED = [
    Cue(rf"{_TOOL}{_WANTED} {_TOOL}{_KEY}(?: ?= ?|: | to | of | (?=\S+$)){_SET}"),
    Cue(rf"(?:wrong )?{_TOOL}{_KEY}(?:{_BE}| ?= ?| is ){_SET}"),
    Cue(rf"{_WANTED} {_VALUE} (?:as|for) {_KEY}"),
]
_EXCHANGED = [
    Cue(rf"(?:{MUST} [a-z]+ |{_USER_SAID} )?{_VALUE}{_RIVAL}"),
    Cue(rf"(?:{BOT} )?(?:passed|used|sent) (?P<rival>\S.{{0,80}}?) instead of {_VALUE}"),
    Cue(rf"{_USER_SAID} (?P<value>\S*\d\S*)(?P<rival>)"),
]
_OMITTED = [
    Cue(rf"(?:{BOT} )?(?:left out|omitted|forgot|missing|{DID_NOT} (?:pass|set|send)) {_KEY}"),
    Cue(rf"{_KEY} (?:is |was )?(?:missing|left out|omitted)"),
]
_SWAPPED = [
    Cue(
        r"(?P<one>[\w ]+?)(?: and | ?/ ?)(?P<other>[\w ]+?) "
        r"(?:(?:are|were|got) )?(?:swapped|reversed)"
    ),
    Cue(r"(?:it )?(?:swapped|reversed) (?P<one>[\w ]+?)(?: and | ?/ ?)(?P<other>[\w ]+)"),
]
_A_TOKEN = Cue(r"[A-Z][\w'-]*(?: [A-Z][\w'-]*){0,3}", r"\S*[\d@_/]\S*")
_NAMES_NOBODY = Cue(r"(?:city|country|currency|language|unit|status|category|type|plan)$")
_TYPES: dict[str, type | tuple[type, ...]] = {
    "string": str,
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "array": list,
    "object": dict,
}
_UNREADABLE = object()


def stated_arguments(clause: Clause, note: Note, trace: Trace) -> Statement | None:
    if not (trace.tools or calls_made(trace) or trace.failure_mode == "tool_use_error"):
        return None
    statement = (
        _whole_call(clause, trace)
        or _assignment(note.completed(clause), trace)
        or _exchange(clause, trace)
        or _omission(clause, trace)
        or _swap(clause, trace)
    )
    # What the bad call did already is the reviewer's account of it.
    return statement if statement and statement.is_broken_in(trace) else None


def _passing(tool: str, arguments: dict[str, Any]) -> Statement:
    shown = ", ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in arguments.items())
    key, value = next(iter(arguments.items()))
    is_nameable = _NAMES_NOBODY.search(key) and str(value).isalpha()
    return Statement(
        [Check.that("calls_tool", tool, arguments)],
        f"It calls {tool} with {shown}.",
        f"calls {tool} with {value if is_nameable else f'the right {key}'}",
        "tool_use_error",
    )


def _whole_call(clause: Clause, trace: Trace) -> Statement | None:
    if found := _WITH.fullmatch(clause.plain):
        pairs = clause.part(found, "pairs").replace(" and ", ", ")
        source = f"{unquoted(clause.part(found, 'tool'))}({pairs})"
    elif found := _WHOLE_CALL.fullmatch(clause.plain):
        source = unquoted(clause.part(found, "call"))
    else:
        return None
    name, _, rest = source.partition("(")
    tool = tool_named(name, trace)
    try:
        call = ast.parse(f"call({rest}", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    if not tool or not isinstance(call, ast.Call) or call.args or not call.keywords:
        return None
    arguments = {str(each.arg): _literal(ast.unparse(each.value)) for each in call.keywords}
    return None if _UNREADABLE in arguments.values() else _passing(tool, arguments)


def _assignment(clause: Clause, trace: Trace) -> Statement | None:
    for found in clause.matches(*_ASSIGNED):
        key = clause.part(found, "key")
        if place := _parameter(key, trace, is_surely_one=f"{key}=" in clause.text):
            return _with_value(*place, clause.part(found, "value"), trace)
    return None


def _exchange(clause: Clause, trace: Trace) -> Statement | None:
    """ "Bergen, not Oslo", where one argument was Oslo."""
    for found in clause.matches(*_EXCHANGED):
        wrong = fold(unquoted(clause.part(found, "rival")))
        right = clause.part(found, "value")
        places = [
            (call, key)
            for call in calls_made(trace)
            for key, value in call.arguments.items()
            if fold(str(value)) == wrong or (not wrong and _is_a_slip(str(value), right, trace))
        ]
        # If the reply says it too, only the label can say that the call is meant.
        is_said = wrong and wrong in fold(trace.bad_replies[0])
        if len(places) == 1 and (trace.failure_mode == "tool_use_error" or not is_said):
            return _with_value(*places[0], right, trace)
    return None


def _is_a_slip(passed: str, wanted: str, trace: Trace) -> bool:
    """It has the shape of what the user gave, but the user did not give it."""
    given = [bool(checks.mentions(trace.user_prompt, each)) for each in (passed, wanted)]
    return shape(passed) == shape(wanted) and given == [False, True]


def _omission(clause: Clause, trace: Trace) -> Statement | None:
    for found in clause.matches(*_OMITTED):
        is_surely_one = clause.plain.endswith((" argument", " parameter"))
        place = _parameter(clause.part(found, "key"), trace, is_surely_one=is_surely_one)
        # "Forgot the date" may be about the reply's text.
        if place and (trace.failure_mode == "tool_use_error" or not trace.bad_replies[0].strip()):
            tool, key = place[0].name, place[1]
            check = Check.that("arguments_fit", tool, {"required": [key]})
            name = f"calls {tool} with {key}"
            return Statement([check], f"It {name}.", name, "tool_use_error")
    return None


def _swap(clause: Clause, trace: Trace) -> Statement | None:
    for found in clause.matches(*_SWAPPED):
        one, other = (_parameter(found[g].removeprefix("the "), trace) for g in ("one", "other"))
        if one and other and one[0] == other[0] and {one[1], other[1]} <= set(one[0].arguments):
            call = one[0]
            swapped = {one[1]: call.arguments[other[1]], other[1]: call.arguments[one[1]]}
            return _passing(call.name, swapped)
    return None


def _parameter(
    said: str, trace: Trace, *, is_surely_one: bool = False
) -> tuple[ToolCall, str] | None:
    """The call that has, or could have had, this argument, if only one tool does."""
    tools = toolbox(trace)
    places = {
        (call.name, key): call
        for call in calls_made(trace)
        for key in [*call.arguments, *tools[call.name].properties]
        if spaced(key) == spaced(unquoted(said))
    }
    if not places and is_surely_one and said.isidentifier() and not trace.tools:
        places = {(call.name, said): call for call in calls_made(trace)}
    if len(places) != 1:
        return None
    (((_, key), call),) = places.items()
    return call, key


def _with_value(call: ToolCall, key: str, said: str, trace: Trace) -> Statement | None:
    declared = toolbox(trace)[call.name].properties.get(key, {})
    wanted = _TYPES.get(str(declared.get("type")).lower())
    is_text = wanted is str or (not wanted and isinstance(call.arguments.get(key), str))
    is_in_full = not re.search(r"cent|pence|minor", fold(f"{key} {declared}"))
    value, choices = _literal(said.lstrip("$€£") if is_in_full else said), declared.get("enum")
    if isinstance(choices, list):
        value = next((c for c in choices if fold(str(c)) == fold(unquoted(said))), _UNREADABLE)
    elif is_text:
        value = (
            unquoted(said)
            if _is_text_to_pass(said, call.arguments.get(key), trace)
            else _UNREADABLE
        )
    if value is _UNREADABLE or (wanted and not isinstance(value, wanted)):
        return None
    return _passing(call.name, {key: value})


def _is_text_to_pass(said: str, passed: object, trace: Trace) -> bool:
    """As "Bergen" is, and "tomorrow", "ISO" or "the customer's" are not."""
    if unquoted(said) != said:
        return True
    has_digits = any(map(str.isdigit, said))
    if has_digits and _A_TOKEN.fullmatch(said):
        # "3pm" is not how to spell a value that was passed as "2027-03-05T14:00".
        return passed is None or shape(said) == shape(str(passed))
    is_a_word = _A_TOKEN.fullmatch(said) or said.isalpha()
    is_alike = not any(map(str.isdigit, str(passed or "")))
    return bool(is_a_word and is_alike and checks.mentions(trace.sources, said))


def _literal(source: str) -> Any:
    """A value written as JSON or Python."""
    for read in (json.loads, ast.literal_eval):
        try:
            return json.loads(json.dumps(read(source), allow_nan=False))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return _UNREADABLE
