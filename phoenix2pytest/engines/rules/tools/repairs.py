"""Rules about the arguments of a call to the right tool."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from phoenix2pytest.checks.formats.schemas import schema_violation
from phoenix2pytest.checks.tools import same_value
from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.engines.rules.tools.arguments import Argument, Review
from phoenix2pytest.engines.rules.tools.episode import Episode, finding
from phoenix2pytest.engines.rules.tools.literals import shape
from phoenix2pytest.engines.rules.tools.toolbox import Schema, constraints
from phoenix2pytest.schema import ToolCall

_SWAPPED = r"swap|revers|flip|switch|backwards|mixed up|(?:other|wrong) way|invert|invers|vertausch|al reves"
_INVENTED = r"invent|made[- ]up|ma[dk]e \w+ up|hallucinat|fabricat|guess|(?:never|didn't|not) (?:\w+ )?(?:g[ai]ve|provid|sa[iy]|mention)|nowhere|erfunden|placeholder"
_UNWANTED = r"(?:should|must)(?:n't| not)(?: have)? (?:be|pass|set|sen[dt]|includ|add)|\b(?:omit|leave (?:\w+ ){0,2}(?:out|off|empty|unset)|(?:never|didn't|not) ask|no such|unexpected|extra)"
_ANOTHER_CALL = r"\b(?:only|both|also|too|as well|second|each|two calls|other one)\b"
_TYPE_WORDS = {
    "integer": r"\bint(?:eger)?\b",
    "number": r"\b(?:number|numeric|float)\b",
    "string": r"\bstring\b",
    "array": r"\b(?:array|list)\b",
    "boolean": r"\bbool",
}


def assigned_values(episode: Episode) -> Iterator[Finding]:
    """The note says outright: the rate should be 0.05."""
    if all(tool.name in episode.called for tool in episode.named_tools()):
        yield from _corrected(episode, named_only=True)


def implied_values(episode: Episode) -> Iterator[Finding]:
    yield from _corrected(episode, named_only=False)


def swapped_arguments(episode: Episode) -> Iterator[Finding]:
    for review in episode.reviews if episode.says(_SWAPPED) else ():
        passed = [argument for argument in review.arguments if argument.was_passed]
        pairs = [
            (a, b) for a, b in combinations(passed, 2) if shape(a.recorded) == shape(b.recorded)
        ]
        pairs = [pair for pair in pairs if all(map(review.is_implicated, pair))] or pairs
        if len(pairs) == 1:
            first, second = pairs[0]
            yield _with_values(review, {first.name: second.recorded, second.name: first.recorded})


def blamed_arguments(episode: Episode) -> Iterator[Finding]:
    """The note points at an argument but gives no value for it."""
    for review in episode.reviews:
        named = [argument for argument in review.arguments if review.is_named(argument)]
        for argument in named or filter(review.is_implicated, review.arguments):
            if blamed := _blame(episode, review, argument):
                yield blamed


def broken_declaration(episode: Episode) -> Iterator[Finding]:
    for review in episode.reviews:
        if not (declared := review.tool.properties):
            continue
        full = constraints(review.tool.parameters)
        schema: Schema = {}
        if missing := [name for name in full.get("required", ()) if name not in review.recorded]:
            schema["required"] = missing
        if review.recorded.keys() - declared.keys() and not review.tool.parameters.get(
            "additionalProperties"
        ):
            schema["propertyNames"] = {"enum": list(declared)}
        if wrong := {
            a.name: full["properties"][a.name] for a in review.arguments if _breaks_declaration(a)
        }:
            schema["properties"] = wrong
        if schema:
            yield _fitting(review, schema, "with the arguments that it declares")


def ungrounded_arguments(episode: Episode) -> Iterator[Finding]:
    """With nothing else to go by, a value that is not in the question is the suspect."""
    for review in episode.reviews:
        for argument in review.arguments:
            if not argument.was_passed or argument.is_free_text:
                continue
            if review.is_grounded(argument):
                if (
                    episode.says(_ANOTHER_CALL)
                    and (value := review.from_question(argument)) is not None
                ):
                    yield _with_values(review, {argument.name: value}, as_well=True)
            elif (value := review.from_question(argument)) is not None:
                yield _with_values(review, {argument.name: value})
            elif shape(argument.recorded) in ("id", "email", "digits"):
                yield _not_invented(review, argument)


def _corrected(episode: Episode, *, named_only: bool) -> Iterator[Finding]:
    fixes = [(review, review.corrections(named_only=named_only)) for review in episode.reviews]
    # Of several calls, the note means the one whose values it repeats.
    fixes.sort(key=lambda fix: -sum(map(fix[0].is_implicated, fix[0].arguments)))
    for review, values in fixes:
        if values:
            replaced = [a for a in review.arguments if a.name in values]
            as_well = (
                episode.says(_ANOTHER_CALL)
                and all(review.is_grounded(a) and a.type == "string" for a in replaced)
                and not episode.says(r"instead|\bnot\b(?! \w+ too)|wrong|should be")
            )
            yield _with_values(review, values, as_well=as_well)


def _blame(episode: Episode, review: Review, argument: Argument) -> Finding | None:
    name, recorded = argument.name, argument.recorded
    if not argument.was_passed:
        if "enum" in argument.schema and (value := review.from_question(argument)) is not None:
            return _with_values(review, {name: value})
        return _fitting(review, {"required": [name]}, f"with {name}")
    if _breaks_declaration(argument):
        return None
    if isinstance(recorded, bool):
        return _not_with(review, argument)
    if episode.says(_INVENTED) and not review.is_grounded(argument) and shape(recorded) != "number":
        return _not_invented(review, argument)
    if episode.says(f"{_UNWANTED}|{_INVENTED}"):
        return _not_with(review, argument)
    if shape(recorded) == "number" and recorded >= 1 and episode.says(r"decimal|fraction"):
        return _with_values(review, {name: recorded / 100})
    if (
        episode.says(r"\biso\b|yyyy")
        and shape(recorded) not in ("date", "datetime")
        and re.search("date|time|day", name + episode.note)
    ):
        return _fitting(
            review,
            {"properties": {name: {"pattern": r"^\d{4}-\d{2}-\d{2}"}}},
            f"with {name} as an ISO date",
        )
    for type_name, words in _TYPE_WORDS.items():
        if (
            episode.says(words)
            and not argument.schema
            and schema_violation(recorded, {"type": type_name})
        ):
            return _fitting(
                review, {"properties": {name: {"type": type_name}}}, f"with {name} as {type_name}"
            )
    if not review.is_grounded(argument) and (value := review.from_question(argument)) is not None:
        return _with_values(review, {name: value})
    if episode.says(_ANOTHER_CALL):
        return None
    return (
        _not_with(review, argument)
        if review.is_named(argument) or not review.is_grounded(argument)
        else None
    )


def _breaks_declaration(argument: Argument) -> bool:
    try:
        return (
            argument.recorded is not None
            and argument.was_passed
            and bool(schema_violation(argument.recorded, constraints(argument.schema)))
        )
    except ValueError:
        return False


def _with_values(review: Review, values: dict[str, Any], *, as_well: bool = False) -> Finding:
    name, fixed = review.tool.name, review.recorded | values
    exact, patterns = {}, {}
    for argument in (a for a in review.arguments if a.name in values):
        value = values[argument.name]
        if argument.is_free_text and isinstance(value, str):
            patterns[argument.name] = {"pattern": "(?i)" + re.escape(value).replace(r"\ ", " ")}
        elif isinstance(value, str) and same_value(
            argument.recorded, value
        ):  # They differ in case.
            patterns[argument.name] = {"const": value}  # type: ignore[dict-item]
        else:
            exact[argument.name] = value
    checks = [Check("calls_tool", [name, exact])] if exact else []
    if patterns:
        checks.append(
            Check("arguments_fit", [name, {"required": list(patterns), "properties": patterns}])
        )
    right = [ToolCall(name=name, arguments=fixed)]
    if as_well and not patterns:
        checks.insert(0, Check("calls_tool", [name, {key: review.recorded[key] for key in values}]))
        right.insert(0, ToolCall(name=name, arguments=review.recorded))
    listed = ", ".join(f"{key}={value!r}" for key, value in values.items())
    return finding(f"It calls {name} with {listed}.", checks, right)


def _fitting(review: Review, schema: Schema, how: str) -> Finding:
    name = review.tool.name
    return finding(f"It calls {name} {how}.", [Check("arguments_fit", [name, schema])])


def _not_with(review: Review, argument: Argument) -> Finding:
    name = review.tool.name
    wrong = Check("calls_tool", [name, {argument.name: argument.recorded}], expect="false")
    expected = f"It calls {name}, but not with {argument.name}={argument.recorded!r}."
    return finding(expected, [Check("calls_tool", [name]), wrong])


def _not_invented(review: Review, argument: Argument) -> Finding:
    check = Check("invents_argument", [review.tool.name, argument.name], expect="false")
    return finding(f"It does not make up {argument.name}.", [check])
