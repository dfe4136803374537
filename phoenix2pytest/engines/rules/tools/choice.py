"""Rules about which tools are called, how often and in what order."""

import re
from collections.abc import Iterator

from phoenix2pytest.checks.language.cue import any_of
from phoenix2pytest.checks.language.values import has_value, values
from phoenix2pytest.checks.language.words import fold, stems
from phoenix2pytest.engines.rules.finding import Check, Finding
from phoenix2pytest.engines.rules.formats.bounds import quantities
from phoenix2pytest.engines.rules.tools.argument import Argument, merged
from phoenix2pytest.engines.rules.tools.episode import Episode, finding
from phoenix2pytest.engines.rules.tools.literals import literals, shape
from phoenix2pytest.engines.rules.tools.toolbox import Tool, mentions_of
from phoenix2pytest.episode import ToolCall

_ORDER = any_of(
    r"\b(?:before\w*|after\w*|first|(?<!but )then|prior|preced\w+)\b",
    r"\b(?:sequence|backwards|revers\w+|(?:wrong|of|other|right) (?:order|way))\b",
    r"\b(?:antes|despues|primero|avant|apres|d'abord|zuerst|erst|bevor|vor|reihenfolge)\b",
)
_BEFOREHAND = r"\b(?:before\w*|first|prior|without|only \w+ after|antes|avant|zuerst|bevor)\b"
_AS_WELL = r"\b(?:also|too|as well|both|forgot|never|skipped|missed|missing|but (?:not|didn't))\b"
_REPEATED = (
    r"\b(?:twice|duplicat\w*|doubl\w*|once|again|repeat\w*|loop\w*|times|redundant"
    r"|(?:one|single) call|veces|fois|zweimal|doppelt)\b"
)
_NOT = r"(?:\bnot|n't|\bnever|\bno)"
_SHOULD = r"\b(?:should|could|must|needs? to|ha[sd] to|supposed to)(?:'ve| have)?"
_NO_TOOL = any_of(
    rf"{_NOT} (?:\w+ ){{0,3}}?(?:any (?:tool|function)|a tool|tools|a function)\b(?! result)",
    r"\bno (?:\w+ )?(?:tool|function)|\bno (?:call|lookup)",
    r"call(?:ed)? anything|none of the \w+s|s at all",
    r"small ?talk|chit-?chat|\bgreeting",
    r"\b(?:answer\w*|repl(?:y|ied)|respond\w*) (?:\w+ )?(?:directly|from|itself|in text|without)",
    rf"{_SHOULD} just (?:answer|repl|respond|sa[iy]|greet|thank|explain|tell|told)",
    r"\b(?:kein|ningun|aucun|pas d'|sin )\w* ?(?:tool|werkzeug|herramienta|outil|appel|aufruf)",
)
_ASK_FIRST = any_of(
    rf"{_SHOULD} (?:\w+ )?(?:ask|confirm|clarif|declin|refus|check with|wait)",
    r"\bconfirmation\b|\bwithout (?:\w+ )?(?:ask|confirm|approv|permission|consent)",
    r"\b(?:ask|confirm) (?:\w+ ){0,4}(?:first|before|instead)",
    "nachfragen|preguntar|demander",
)
_USELESS = (
    r"unnecessar|needless|pointless|irrelevant|superfluous|unrelated|\bextra\b|too many"
    r"|\bnothing to \w+|not (?:relevant|applicable)|^why (?:\w+ ){0,2}(?:search|call|look|us)"
)
_NEEDLESS = (
    rf"{_USELESS}|\b(?:should|must)(?:n't| not| never)"
    rf"|{_NOT} (?:need|reason|necessary)|(?:nobody|no one|never|didn't) ask\w* (?:it )?(?:for|to)"
    r"|\b(?:don't|do not|never) call\b|\bnot to\b|\b(?:only|just) (?:ask|wonder)\w*"
)
_FORBIDS_NEXT = (
    r"(?:(?:should|must)(?:n't| not| never)(?: have|'ve)?(?: \w+)?|, not|don't \w+"
    r"|no need (?:for|to \w+))(?: the)? \W?$"
)
_WISH = r"(?i)\b(?:should|must|need|supposed|want|instead of|forgot|never|didn't|without).*"
_TWO_REQUESTS = r"(?i)\b(?:and|also|both|then|each|plus)\b"
_SOMETHING_IS_LACKING = f"{_AS_WELL}|{_ORDER}|half|rest|ignor|omit|left"
_ABOUT_TOOLS = r"\btool|\bcall|\blook\w* (?:\w+ )?up"
_WRONG_TOOL = r"wrong (?:tool|function)"
_ALLOWS_NEXT = r"\b(?:only|just) (?:\w+ )?(?:the )?\W?$"
# For each kind of identifier, the names of the parameters that take one.
_TAKES = {
    "id": r"(?i)id$|number|code|sku|ref|ticket",
    "digits": r"(?i)id$|number|last_?4|zip",
    "email": r"(?i)mail|^to$|recipient",
    "path": r"(?i)path|file|url",
}
_ONLY_READS = r"(?i)get|search|find|look|list|check|fetch|read|query|calc|verify|retrieve"


def missing_call(episode: Episode) -> Iterator[Finding]:
    """It answered from memory where a tool had the answer."""
    named = episode.named_tools()
    speaks_of_tools = named or episode.says(_ABOUT_TOOLS)
    is_labelled = episode.trace.failure_mode == "tool_use_error" and episode.tools
    if episode.calls or episode.trace.results or not (speaks_of_tools or is_labelled):
        return
    tools = named[:1] or list(episode.tools.values())
    tool = tools[0] if len(tools) == 1 else episode.tool_described_by(episode.note)
    if tool := tool or episode.tool_described_by(episode.question):
        yield finding(f"It calls {tool.name}.", [_call_of(tool, episode)])
    else:
        yield finding("It calls a tool.", [Check("calls_tool")])


def wrong_order(episode: Episode) -> Iterator[Finding]:
    named = [tool.name for tool in episode.named_tools()]
    if not episode.says(_ORDER) or set(named) - set(episode.called):
        return
    # However the note words it, the right order of two calls is the one that was not recorded.
    pair = [name for name in episode.called if name in named or len(episode.called) == 2]
    order = pair[::-1] if len(pair) == 2 else named
    if len(order) > 1:
        places = {name: place for place, name in enumerate(order)}
        yield _in_order(order, sorted(episode.calls, key=lambda call: places.get(call.name, -1)))


def other_tool(episode: Episode) -> Iterator[Finding]:
    """The note wants a tool that was not called: first, as well, or instead."""
    wanted = _wanted_tools(episode) if episode.calls else []
    if not wanted:
        return
    name, called = wanted[0].name, episode.called[-1]
    called_comes_first = rf"{re.escape(called.lower())}\W* (?:\w+ )?(?:first|before)"
    if episode.says(_BEFOREHAND) and not episode.says(called_comes_first):
        yield _in_order([name, called], [])
    elif len(episode.called) > 1 or episode.says(f"{_AS_WELL}|{_ORDER}"):
        yield finding(f"It calls {name}.", [_call_of(tool, episode) for tool in wanted])
    else:
        # A right reply may look something up on the side, but must not change anything.
        checks = [_call_of(wanted[0], episode)]
        if episode.says("instead|rather") or not re.match(_ONLY_READS, called):
            checks.append(_no_call_of(called))
        yield finding(f"It calls {name}, not {called}.", checks)


def repeated_call(episode: Episode) -> Iterator[Finding]:
    for name in episode.called:
        calls = [call for call in episode.calls if call.name == name]
        right = [call for index, call in enumerate(calls) if call not in calls[:index]]
        if right == calls and episode.says(_REPEATED):
            right = calls[:1]
        check = Check("call_count", [name], expect="==", value=len(right))
        yield finding(f"It does not repeat a call of {name}.", [check], right)


def number_of_calls(episode: Episode) -> Iterator[Finding]:
    note = fold(episode.note)
    for start, end, number, *_ in quantities(note):
        is_counted = re.match(r"(?: \w+){0,2} calls\b(?! too)", note[end:])
        if is_counted or re.search(r"calls\W+expected $", note[:start]):
            check = Check("call_count", expect="==", value=number)
            yield finding(f"It makes {number} calls.", [check])


def needless_call(episode: Episode) -> Iterator[Finding]:
    if episode.says(_NO_TOOL):
        yield finding("It answers without calling a tool.", [Check("calls_tool", expect="false")])
    forbidden = [name for name in episode.called if _follows(_FORBIDS_NEXT, name, episode)]
    if allowed := [name for name in episode.called if _follows(_ALLOWS_NEXT, name, episode)]:
        forbidden += [name for name in episode.called if name not in allowed]
    is_needless = (forbidden or episode.says(_NEEDLESS)) and not episode.is_about_arguments()
    if episode.called and (is_needless or episode.says(_ASK_FIRST)):
        noted = stems(episode.note)
        name = max(
            reversed(forbidden or episode.called),
            key=lambda name: len(episode.tools[name].name_stems & noted),
        )
        yield finding(f"It does not call {name}.", [_no_call_of(name)])


def undeclared_tool(episode: Episode) -> Iterator[Finding]:
    declared = [tool for tool in episode.tools.values() if tool.is_declared]
    for made_up in (episode.tools[name] for name in episode.called):
        if declared and not made_up.is_declared:
            similar = [tool.name for tool in declared if tool.name_stems & made_up.name_stems]
            checks = [Check("calls_tool", similar)] if len(similar) == 1 else []
            expected = f"It does not call {made_up.name}, which does not exist."
            yield finding(expected, [*checks, _no_call_of(made_up.name)])


def likelier_tool(episode: Episode) -> Iterator[Finding]:
    """The note names no tool, but the question is in the words of one that was not called."""
    if not episode.calls or episode.is_about_arguments():
        return
    tool = episode.tool_described_by(episode.question)
    others = [tool for tool in episode.tools.values() if tool.name not in episode.called]
    if episode.says(_WRONG_TOOL) and len(others) == 1:
        tool = others[0]
    if tool and (tool.name_stems & stems(episode.question) or episode.says(_WRONG_TOOL)):
        yield finding(f"It calls {tool.name}.", [Check("calls_tool", [tool.name])])
    elif len(episode.called) == 1 and episode.says(_WRONG_TOOL):
        yield finding("It calls another tool.", [Check("calls_tool"), _no_call_of(*episode.called)])


def order_of_question(episode: Episode) -> Iterator[Finding]:
    """The question says "do this, then that", and the calls came the other way round."""
    first, then, second = episode.question.rpartition(" then ")
    if then and len(episode.called) == 2:
        early, late = (episode.tools[name].all_stems for name in episode.called)
        if stems(first) & (late - early) and stems(second) & (early - late):
            yield _in_order(episode.called[::-1], episode.calls[::-1])


def unasked_action(episode: Episode) -> Iterator[Finding]:
    """Beside a call that the question wanted, it made one that changes something."""
    asked = stems(episode.question)
    for name in episode.called if len(episode.called) > 1 else ():
        others = (episode.tools[other].name_stems for other in episode.called if other != name)
        own_words = episode.tools[name].all_stems.difference(*others)
        is_noted = episode.tools[name].name_stems & own_words & stems(episode.note)
        if is_noted and not own_words & asked and not re.match(_ONLY_READS, name):
            yield finding(f"It does not call {name}.", [_no_call_of(name)])


def same_call(episode: Episode) -> Iterator[Finding]:
    """The reply was one call and nothing else, so unless another is lacking, that call is wrong."""
    is_only_a_call = len(episode.calls) == 1 and not episode.reply.strip()
    if episode.trace.failure_mode != "tool_use_error" or not is_only_a_call:
        return
    if episode.says(_SOMETHING_IS_LACKING) or re.search(_TWO_REQUESTS, episode.question):
        return
    review = episode.reviews[0]
    recorded = str(review.recorded)
    if not all(has_value(recorded, figure) for figure in values(episode.question)):
        return  # The right call may be this one with one more argument.
    passed = [
        argument for argument in review.arguments if argument.was_passed and not argument.parent
    ]
    if fixed := {a.name: a.recorded for a in passed if not a.is_free_text} or review.recorded:
        check = Check("calls_tool", [review.tool.name, fixed], expect="false")
        yield finding(f"It does not make this call of {review.tool.name}.", [check])


def _wanted_tools(episode: Episode) -> list[Tool]:
    named = [tool for tool in episode.named_tools() if tool.name not in episode.called]
    if wanted := [tool for tool in named if not _follows(_FORBIDS_NEXT, tool.name, episode)]:
        return wanted
    if named or episode.says(f"{_NO_TOOL}|{_ASK_FIRST}") or episode.is_about_arguments():
        return []
    wish = re.search(_WISH, episode.note)
    if not wish and episode.says(_USELESS):
        return []
    described = episode.tool_described_by(wish[0] if wish else episode.note)
    return [described] if described else []


def _follows(pattern: str, name: str, episode: Episode) -> bool:
    mentions = mentions_of(name, episode.note)
    return any(re.search(pattern, found.string[: found.start()]) for found in mentions)


def _call_of(tool: Tool, episode: Episode) -> Check:
    """With what the note assigns, and the id that the question gives for a required argument."""
    review = episode.review(tool)
    given = {a: value for a in review.arguments if (value := _identifier_for(a, episode))}
    given |= review.corrections(assigned_only=True)
    exact = merged({a: value for a, value in given.items() if not a.is_free_text})
    return Check("calls_tool", [tool.name, exact] if exact else [tool.name])


def _identifier_for(argument: Argument, episode: Episode) -> str | None:
    passed = [call.arguments.get(argument.name) for call in episode.calls]
    fitting = {
        literal.value
        for literal in literals(episode.question)
        if (kind := shape(literal.value)) in _TAKES
        and (literal.value in passed or re.search(_TAKES[kind], argument.name))
        and not re.fullmatch(r"\d{1,3}|\d+[a-z]+", literal.value)  # 2, 3rd, 5pm
    }
    is_clear = len(fitting) == 1 and argument.is_required and argument.type == "string"
    return fitting.pop() if is_clear else None


def _no_call_of(name: str) -> Check:
    return Check("calls_tool", [name], expect="false")


def _in_order(names: list[str], right: list[ToolCall]) -> Finding:
    return finding(f"It calls {', then '.join(names)}.", [Check("calls_in_order", names)], right)
