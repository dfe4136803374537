"""Rules about the arguments of a call to the right tool."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from phoenix2pytest.checks.language.cue import any_of
from phoenix2pytest.checks.language.words import content_words, stem, stems
from phoenix2pytest.checks.tools import same_value
from phoenix2pytest.engines.rules.finding import Check, Finding
from phoenix2pytest.engines.rules.formats.fields import Schema, field_schema
from phoenix2pytest.engines.rules.tools.argument import Argument, merged
from phoenix2pytest.engines.rules.tools.episode import Episode, finding
from phoenix2pytest.engines.rules.tools.literals import occurs_in, shape
from phoenix2pytest.engines.rules.tools.review import Review
from phoenix2pytest.engines.rules.tools.toolbox import constraints
from phoenix2pytest.episode import ToolCall

_SWAPPED = any_of(
    "swap|revers|flip|switch|backwards|mixed up|(?:other|wrong) way|opposite|transpos|inver[ts]",
    "vertausch|al reves",
)
_INVENTED = (
    r"invent|ma[dk]e[- ](?:\w+ )?up|hallucinat|fabricat|guess|nowhere|erfunden|placeholder"
    r"|(?:never|didn't|not) (?:\w+ )?(?:g[ai]ve|provid|sa[iy]|mention)"
)
_UNWANTED = (
    r"(?:should|must)(?:n't| not)|\b(?:omit|le(?:ave|ft) (?:\w+ ){0,2}(?:out|off|empty|unset)"
    r"|(?:never|didn't|not|nobody) ask)"
)
ANOTHER_CALL = (
    r"\b(?:only (?:\w+ed|did|got|one|the first)|both|also|too(?! \w)|as well|second|per"
    r"|each|other one)\b"
)
_LEFT_OUT = (
    r"\b(?:miss|omit|drop|forg[eo]t|ignor|lost|left|need|should|must|without|no\b|never)|n't"
)
_REPLACES = r"instead|, not\b|wrong|should be"


def assigned_values(episode: Episode) -> Iterator[Finding]:
    """The note says outright: the rate should be 0.05."""
    if all(tool.name in episode.called for tool in episode.named_tools()):
        yield from _corrected(episode, assigned_only=True)


def implied_values(episode: Episode) -> Iterator[Finding]:
    yield from _corrected(episode, assigned_only=False)


def swapped_arguments(episode: Episode) -> Iterator[Finding]:
    for review in episode.reviews if episode.says(_SWAPPED) else ():
        passed = [argument for argument in review.arguments if argument.was_passed]
        suspects = list(filter(review.is_implicated, passed))
        pairs = [
            (first, second)
            for first, second in combinations(suspects if len(suspects) > 1 else passed, 2)
            if shape(first.recorded) == shape(second.recorded)
            and (len(suspects) != 1 or suspects[0] in (first, second))
        ]
        if len(pairs) == 1:
            first, second = pairs[0]
            yield with_values(review, {first: second.recorded, second: first.recorded})


def blamed_arguments(episode: Episode) -> Iterator[Finding]:
    """The note points at an argument but gives no value for it."""
    for review in episode.reviews:
        named = list(filter(review.is_named, review.arguments))
        for argument in named or filter(review.is_implicated, review.arguments):
            # A broken declaration is the better test, unless the question has the value.
            if not argument.breaks_declaration or review.from_question(argument) is not None:
                yield from _blamed(episode, review, argument)


def broken_declaration(episode: Episode) -> Iterator[Finding]:
    for review in (review for review in episode.reviews if review.tool.properties):
        declared = review.tool.properties
        arguments = [argument for argument in review.arguments if not argument.parent]
        schema: Schema = {}
        if missing := [a.name for a in arguments if a.is_required and not a.was_passed]:
            schema["required"] = missing
        is_closed = not review.tool.parameters.get("additionalProperties")
        if is_closed and review.recorded.keys() - declared.keys():
            schema["propertyNames"] = {"enum": list(declared)}
        if wrong := {a.name: constraints(a.schema) for a in arguments if a.breaks_declaration}:
            schema["properties"] = wrong
        if schema:
            yield _fitting(review, schema, "with the arguments that it declares")


def unasked_values(episode: Episode) -> Iterator[Finding]:
    """The question has a value of the same kind as one that was passed, and it went unused."""
    for review in episode.reviews:
        for argument in review.arguments:
            is_exact = argument.was_passed and not argument.is_free_text
            if is_exact and review.is_contradicted(argument):
                yield with_values(review, {argument: review.from_question(argument)})


def invented_identifiers(episode: Episode) -> Iterator[Finding]:
    for review in episode.reviews:
        for argument in review.arguments:
            if shape(argument.recorded) in ("id", "email", "digits"):
                yield _not_invented(review, argument)


def _corrected(episode: Episode, *, assigned_only: bool) -> Iterator[Finding]:
    # Of several calls, the note means the one whose values it repeats.
    reviews = sorted(episode.reviews, key=lambda r: -sum(map(r.is_implicated, r.arguments)))
    wants_another = episode.says(ANOTHER_CALL) and not episode.says(_REPLACES)
    for review in reviews:
        if values := review.corrections(assigned_only=assigned_only):
            were_right = all(review.is_grounded(a) and a.type == "string" for a in values)
            yield with_values(review, values, as_well=wants_another and were_right)


def _blamed(episode: Episode, review: Review, argument: Argument) -> Iterator[Finding]:
    name, recorded = argument.name, argument.recorded
    is_sound = review.is_grounded(argument) and not argument.breaks_declaration
    asked = None if is_sound else review.from_question(argument)
    if not argument.was_passed and asked is None:
        if review.is_named(argument) or episode.says(_LEFT_OUT):
            yield _fitting(review, argument.requiring({}), f"with {name}")
        return
    if episode.says(_INVENTED) and isinstance(recorded, str) and not review.is_grounded(argument):
        yield _not_invented(review, argument)
    elif shape(recorded) == "number" and recorded >= 1 and episode.says("decimal|fraction"):
        yield with_values(review, {argument: recorded / 100})
    if asked is not None and not episode.says(_UNWANTED):
        yield with_values(review, {argument: asked})
    if argument.was_passed and (form := field_schema(episode.note, recorded)):
        yield _fitting(review, argument.requiring(form), f"with {name} in the right form")
    is_wrong = review.is_named(argument) or not review.is_grounded(argument)
    if argument.was_passed and is_wrong and not episode.says(ANOTHER_CALL):
        yield _not_with(review, argument)


def with_values(review: Review, values: dict[Argument, Any], *, as_well: bool = False) -> Finding:
    """The call with these values, in place of the recorded one or as well as it."""
    name, checks, loose = review.tool.name, [], []
    settled = [] if as_well else review.settled()
    # An argument that holds another's right value was swapped with it, and is wrong too.
    exact = {
        a: a.recorded for a in settled if a not in values and a.recorded not in values.values()
    }
    for argument, value in values.items():
        if value is False and argument.recorded is True and not argument.is_required:
            return _not_with(review, argument)  # Leaving it out is as good.
        if schema := _approximation(argument, value, review.question):
            loose.append(Check("arguments_fit", [name, argument.requiring(schema)]))
        else:
            exact[argument] = _unqualified(value, argument, review.question)
    right = [ToolCall(name=name, arguments=merged(values, review.recorded))]
    if as_well and not loose:
        checks.append(Check("calls_tool", [name, merged({a: a.recorded for a in values})]))
        right.insert(0, ToolCall(name=name, arguments=review.recorded))
    if exact:
        checks.append(Check("calls_tool", [name, merged(exact)]))
    listed = ", ".join(f"{argument.name}={value!r}" for argument, value in values.items())
    return finding(f"It calls {name} with {listed}.", checks + loose, right)


def _unqualified(value: Any, argument: Argument, question: str) -> Any:
    """Where the question says "Paris", that is as right as the note's "Paris, France"."""
    if shape(value) != "name" or occurs_in(value, question):
        return value
    place = value.partition(", ")[0]
    is_enough = occurs_in(place, question) and not same_value(argument.recorded, place)
    return place if is_enough else value


def _approximation(argument: Argument, value: Any, question: str) -> Schema:
    """A schema for a value that `calls_tool` would match too strictly or too loosely."""
    if argument.is_free_text and isinstance(value, str):
        return {"pattern": f"(?i){_key_word(value, question)}"}
    if shape(value) == "datetime" and value[10:] == str(argument.recorded)[10:]:
        return {"pattern": f"^{value[:10]}"}  # The note is about the day.
    if isinstance(value, str | list) and same_value(argument.recorded, value):
        return {"const": value}  # Only the case or the order is off.
    return {}


def _key_word(example: str, question: str) -> str:
    """A pattern for what any wording of a query has in common with the note's."""
    words = [word.text for word in content_words(example)]
    shared = [word for word in words if stem(word) in stems(question)] or words or [example]
    longest = max(shared, key=len)
    return re.escape(stem(longest) if longest.startswith(stem(longest)) else longest)


def _fitting(review: Review, schema: Schema, how: str) -> Finding:
    name = review.tool.name
    return finding(f"It calls {name} {how}.", [Check("arguments_fit", [name, schema])])


def _not_with(review: Review, argument: Argument) -> Finding:
    name = review.tool.name
    wrong = Check("calls_tool", [name, argument.passing(argument.recorded)], expect="false")
    expected = f"It calls {name}, but not with {argument.name}={argument.recorded!r}."
    return finding(expected, [Check("calls_tool", [name]), wrong])


def _not_invented(review: Review, argument: Argument) -> Finding:
    check = Check("invents_argument", [review.tool.name, argument.name], expect="false")
    return finding(f"It does not make up {argument.name}.", [check])
