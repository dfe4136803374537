"""Rules about which tools are called, how often and in what order."""

import re
from collections.abc import Iterator

from phoenix2pytest.checks.language.words import fold, stems
from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.engines.rules.tools.episode import Episode, finding
from phoenix2pytest.engines.rules.tools.toolbox import Tool, mentions_of
from phoenix2pytest.schema import ToolCall

_ORDER = (
    r"\b(?:before\w*|after\w*|first|then|prior|preced\w+|sequence|backwards|revers\w+|antes|despues"
    r"|primero|avant|apres|d'abord|zuerst|erst|bevor|vor|reihenfolge|(?:wrong|of|other|right) (?:order|way))\b"
)
_AS_WELL = r"\b(?:also|too|as well|both|only|forgot|never|skipped|missed|missing|second|but (?:not|didn't))\b"
_REPEATED = r"\b(?:twice|duplicat\w*|doubl\w*|once|again|repeat\w*|loop\w*|times|redundant|one call|single call|veces|fois|zweimal|doppelt)\b"
_NOT = r"(?:\bnot|n't|\bnever|\bno)"
_NO_TOOL = (
    rf"{_NOT} (?:\w+ ){{0,3}}?(?:any (?:tool|function)|a tool|tools|a function)\b(?! result)|\bno (?:tool|function|call|lookup)"
    r"|\b(?:answer\w*|repl(?:y|ied)|respond\w*) (?:\w+ )?(?:directly|from|itself|in text|without)"
    r"|\b(?:should|could)\w*(?:'ve| have)? just (?:answer|repl|respond|sa[iy]|greet|thank)|small ?talk|chit-?chat|\bgreeting"
    r"|\b(?:kein\w*|ningun\w*|aucun\w*) (?:\w+ )?(?:tool|werkzeug|herramienta|outil|appel|aufruf|llamada)"
)
_NOT_THIS_CALL = (
    rf"\b(?:should|must)(?:n't| not| never)(?: have|'ve)? (?!be \d)(?!pass|set\b|includ|us(?:e|ed) \W)"
    rf"|{_NOT} (?:need|reason|necessary|needed)|unnecessar|needless|pointless|irrelevant|(?:nobody|no one|never|didn't) ask\w* (?:it )?(?:for|to)"
    r"|\b(?:should|must|needs? to|ha[sd] to|supposed to)(?:'ve| have)? (?:\w+ )?(?:ask|confirm|clarif|declin|refus|check with|wait)"
    r"|\bwithout (?:\w+ )?(?:ask|confirm|approv|permission|consent)|\b(?:ask|confirm)\w* (?:\w+ ){0,4}(?:first|before|instead)"
    r"|\bconfirmation\b|\b(?:don't|do not|never) call|\b(?:only|just) (?:ask|wonder)\w*|\b(?:nachfragen|preguntar|demander)"
)
_FORBIDS_NEXT = re.compile(
    r"(?:(?:should|must)(?:n't| not| never)(?: have|'ve)?(?: \w+)?|\bnot|instead of|rather than|don't \w+|no need (?:for|to \w+))(?: the)? \W?$"
)


def missing_call(episode: Episode) -> Iterator[Finding]:
    """It answered from memory where a tool had the answer."""
    if episode.calls or episode.trace.tool_results:
        return
    named = episode.named_tools()
    if (
        episode.trace.failure_mode != "tool_use_error"
        and not named
        and not episode.says(r"\btool|\bcall")
    ):
        return
    tools = named[:1] or list(episode.tools.values())
    tool = tools[0] if len(tools) == 1 else None
    tool = (
        tool
        or episode.tool_described_by(episode.note)
        or episode.tool_described_by(episode.question)
    )
    if tool:
        yield finding(f"It calls {tool.name}.", [_call_of(tool, episode)])
    elif episode.tools or episode.says(r"\btool|\bcall|\blook\w* (?:\w+ )?up"):
        yield finding("It calls a tool.", [Check("calls_tool")])


def wrong_order(episode: Episode) -> Iterator[Finding]:
    if len(episode.called) < 2 or not episode.says(_ORDER):
        return
    named = [tool.name for tool in episode.named_tools()]
    if set(named) - set(episode.called):
        return
    # However the note words it, the right order of two calls is the one that was not recorded.
    pair = [name for name in episode.called if name in named or len(episode.called) == 2]
    order = pair[::-1] if len(pair) == 2 else named
    if len(order) > 1:
        rest = [call for call in episode.calls if call.name not in order]
        right = [call for name in order for call in episode.calls if call.name == name]
        yield _in_order(order, [*right, *rest])


def other_tool(episode: Episode) -> Iterator[Finding]:
    """The note wants a tool that was not called: instead, as well, or first."""
    if not episode.calls:
        return
    wanted = [
        tool
        for tool in episode.named_tools()
        if tool.name not in episode.called and not _is_forbidden(tool, episode)
    ]
    if not wanted and not episode.says(_NO_TOOL) and not _is_about_arguments(episode):
        described = episode.tool_described_by(_wish(episode.note))
        if described and not episode.says(
            r"\b(?:should|must)\w*(?:'ve| have)? (?:ask|confirm)|confirmation|without (?:ask|confirm)"
        ):
            wanted = [described]
    if not wanted:
        return
    tool, last = wanted[0], episode.called[-1]
    checks = [
        _call_of(each, episode) for each in (wanted if episode.says(_AS_WELL) else wanted[:1])
    ]
    if episode.says(
        r"\b(?:before\w*|first|prior|without|antes|avant|zuerst)\b"
    ) and not episode.says(rf"\bafter\b|{last.lower()}\W* (?:\w+ )?(?:first|before)"):
        yield _in_order([tool.name, last], [])
    elif (
        len(episode.called) == 1
        and not episode.says(f"{_AS_WELL}|{_ORDER}")
        and episode.says(r"instead|wrong|\bnot\b|rather")
    ):
        yield finding(f"It calls {tool.name}, not {last}.", [*checks, _no_call_of(last)])
    else:
        yield finding(f"It calls {tool.name}.", checks)


def repeated_call(episode: Episode) -> Iterator[Finding]:
    for name in episode.called:
        calls = [call for call in episode.calls if call.name == name]
        distinct = {call.model_dump_json(): call for call in calls}
        if len(distinct) < len(calls) or (len(calls) > 1 and episode.says(_REPEATED)):
            right = list(distinct.values()) if len(distinct) < len(calls) else calls[:1]
            check = Check("call_count", [name], expect="==", value=len(right))
            yield finding(f"It does not repeat a call of {name}.", [check], right)


def needless_call(episode: Episode) -> Iterator[Finding]:
    if not episode.calls:
        return
    if episode.says(_NO_TOOL):
        yield finding("It answers without calling a tool.", [Check("calls_tool", expect="false")])
    if not episode.says(_NOT_THIS_CALL) and not any(
        _is_forbidden(episode.tools[name], episode) for name in episode.called
    ):
        return
    asks_first = episode.says(r"\b(?:ask|confirm|clarif)(?!ed for)")
    if not asks_first and _is_about_arguments(episode):
        return
    needless = episode.called
    if len(needless) > 1:
        forbidden = [name for name in needless if _is_forbidden(episode.tools[name], episode)]
        unasked = sorted(
            needless, key=lambda name: len(episode.tools[name].name_stems & stems(episode.note))
        )
        needless = forbidden or unasked[-1:]
    yield finding(
        f"It does not call {' or '.join(needless)}.", [_no_call_of(name) for name in needless]
    )


def undeclared_tool(episode: Episode) -> Iterator[Finding]:
    for name in episode.called:
        if episode.declared and name not in episode.declared:
            yield finding(f"It does not call {name}, which does not exist.", [_no_call_of(name)])


def likelier_tool(episode: Episode) -> Iterator[Finding]:
    """The question is in the words of a tool that was not called."""
    if not episode.calls or _is_about_arguments(episode):
        return
    question = episode.trace.user_prompt[-2000:]
    tool = episode.tool_described_by(question)
    others = [tool for tool in episode.tools.values() if tool.name not in episode.called]
    if not tool and len(others) == 1 and episode.says(r"wrong (?:tool|function)"):
        tool = others[0]
    if tool and (tool.name_stems & stems(question) or episode.says("wrong")):
        yield finding(f"It calls {tool.name}.", [Check("calls_tool", [tool.name])])
    elif len(episode.called) == 1 and episode.says(r"wrong (?:tool|function)"):
        yield finding(
            "It calls another tool.", [Check("calls_tool"), _no_call_of(episode.called[0])]
        )
    if len(episode.called) == 2 and not episode.note:
        places = [
            _place_in(question, episode.tools[name], episode.tools[other])
            for name, other in zip(episode.called, episode.called[::-1], strict=True)
        ]
        if places[0] > places[1] >= 0 and re.search(r"\b(?:then|first)\b", question):
            yield _in_order(episode.called[::-1], [])


def _place_in(question: str, tool: Tool, other: Tool) -> int:
    own = tool.all_stems - other.all_stems
    return next(
        (word.start() for word in re.finditer(r"\w+", question) if stems(word[0]) & own), -1
    )


def _wish(note: str) -> str:
    """The part of a note that says what should have happened, if it has such a part."""
    wish = re.search(
        r"(?i)\b(?:should|must|need|supposed|want|instead of|forgot|never|didn't|without)", note
    )
    return note[wish.start() :] if wish else note


def _is_about_arguments(episode: Episode) -> bool:
    return any(
        review.corrections()
        or any(review.is_named(a) and (a.was_passed or "_" in a.name) for a in review.arguments)
        for review in episode.reviews
    )


def _is_forbidden(tool: Tool, episode: Episode) -> bool:
    note = fold(episode.note)
    return any(
        _FORBIDS_NEXT.search(note[: found.start()])
        and (
            tool.name in episode.called
            or not re.search(r"(?:instead of|rather than)(?: the)? \W?$", note[: found.start()])
        )
        for found in mentions_of(tool.name, episode.note)
    )


def _call_of(tool: Tool, episode: Episode) -> Check:
    review = episode.review(tool)
    free = {argument.name for argument in review.arguments if argument.is_free_text}
    arguments = {k: v for k, v in review.corrections(named_only=True).items() if k not in free}
    return Check("calls_tool", [tool.name, arguments] if arguments else [tool.name])


def _no_call_of(name: str) -> Check:
    return Check("calls_tool", [name], expect="false")


def _in_order(names: list[str], right: list[ToolCall]) -> Finding:
    return finding(f"It calls {', then '.join(names)}.", [Check("calls_in_order", names)], right)
