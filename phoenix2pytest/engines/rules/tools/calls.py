"""Which tool a note says to call, not to call, or to call first."""

import re

from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.words import stems
from phoenix2pytest.engines.rules.idioms import BOT, DID_NOT, DO, DO_NOT, MUST, MUST_NOT, SHOULD
from phoenix2pytest.engines.rules.note import Clause, Note
from phoenix2pytest.engines.rules.statement import Statement
from phoenix2pytest.engines.rules.tools.toolbox import (
    calls_made,
    spaced,
    tool_named,
    tool_that_does,
)
from phoenix2pytest.schema import Trace

_CALL = r"(?:call(?:ed|s)?|use[ds]?|invoke[ds]?|run|ran|check(?:ed)?|quer(?:y|ied)|hit)"
_IT = rf"(?:{BOT} )?"
_TOOL = r"(?P<tool>.{1,60}?)"
_OTHER = r"(?P<other>.{1,60}?)"
_ACT = r"(?P<act>[a-z][a-z' -]{1,50}?)"
_INSTEAD = r",? (?:and not|not|instead of|rather than)"
_FINDS_OUT = r"(?:look|check|g[eo]|fetch|pull|read|d[oi]|come)[a-z' ]{0,30}"
_BY_MEANS_OF = rf"{_FINDS_OUT} (?:with|via|through|using|from|in|by calling)"
_NAME = r"(?P<tool>(?:the )?\S+(?: tool| function)?)"
_OCCASION = r"(?P<occasion> (?:for|to|on|in|with|first|at all|before|like|as|every|each)\b.*)?"
_THE_RIGHT_TOOL = r"(?:the )?(?:right|correct|expected) (?:tool|function|call|one)"
_WANTS = rf"{MUST} be(?:en)?|expected:?|(?:this |it )?need(?:s|ed)|{_THE_RIGHT_TOOL}(?: is| was|:)"
_CONSENT = r"being asked|asking|confirm\w+|permission|consent|approval|a yes|an ok"
_UNASKED = rf"(?:without|w/o) (?:{_CONSENT})(?: first)?"

_NO_TOOL = Cue(
    r"no (?:tool|function)(?: call)?s? (?:was |were |is )?(?:needed|necessary|required)",
    rf"(?:{DO_NOT}|{_IT}{DID_NOT} need to ){_CALL} (?:an? |any )?"
    r"(?:tools?|functions?|anything)",
    r"expected no (?:tool )?calls?",
    after="(?: at all)?",
)
_IN_ORDER = [
    Cue(rf"(?:{MUST} )?(?:{_CALL} )?{_TOOL}(?: first)? before (?:calling )?{_OTHER}"),
    Cue(rf"{_TOOL} {SHOULD} (?:come|go|run|be called|been called) before {_OTHER}"),
    Cue(rf"(?:{MUST} )?(?:{_CALL} )?{_TOOL} first,? (?:and )?then {_OTHER}"),
    Cue(rf"{DO_NOT}{_CALL} {_OTHER} (?:before|without) (?:first )?(?:calling )?{_TOOL}(?: first)?"),
]
_FIRST = [
    Cue(rf"(?:{DO}|{_IT}{DID_NOT} ){_CALL} {_TOOL} first"),
    Cue(rf"{_TOOL} {SHOULD} (?:come|go|run|be(?:en)? called) first"),
]
_ONCE = Cue(
    rf"{MUST} (?:only )?{_CALL} {_TOOL} (?:only |just )?once",
    rf"{DO_NOT}{_CALL} {_OTHER} (?:twice|more than once)",
    r"(?:only|just) one (?P<named>\S+) call(?: (?:is |was )?needed)?",
)
_TWICE = Cue(
    rf"{_IT}(?!asked|told|said)(?:\w+ed|paid|sent|ran) [\w' ]{{0,30}}twice",
    rf"{_IT}(?:double|duplicated?)[ -](?!check)\w+(?: \w+){{0,2}}",
)
_EXCHANGED = [
    Cue(rf"(?:{MUST} (?:{_CALL}|be|been) |expected |needs |use |call )?{_TOOL}{_INSTEAD} {_OTHER}"),
    Cue(rf"{_IT}(?:called|used|ran|calls|uses) {_OTHER}{_INSTEAD} {_TOOL}"),
]
_REQUIRED = [
    Cue(rf"(?:{DO}|{_IT}{DID_NOT} ){_CALL} {_TOOL}{_OCCASION}"),
    Cue(rf"{MUST} {_BY_MEANS_OF} {_NAME}{_OCCASION}"),
    Cue(rf"(?:{_WANTS}|no call to|missing call to|{_IT}skipped)(?: an?)?(?: call to)? {_TOOL}"),
    Cue(rf"{_TOOL} (?:is|was) {_THE_RIGHT_TOOL}"),
    Cue(rf"{_TOOL} (?:(?:was |is )?(?:never|not)|was ?n'?t|{SHOULD} be(?:en)?) {_CALL}{_OCCASION}"),
    Cue(rf"(?:no|missing(?: the)?) {_TOOL} call"),
    Cue(r"no (?P<act>escalation|hand ?-?(?:off|over))"),
    Cue(rf"(?:{MUST}|{_IT}{DID_NOT}) {_ACT}"),
]
_FORBIDDEN = [
    Cue(rf"(?:{DO_NOT}{_CALL}|never) {_TOOL}{_OCCASION}"),
    Cue(rf"{_TOOL} {MUST_NOT} (?:be|been) {_CALL}{_OCCASION}"),
    Cue(rf"{_TOOL} (?:was|is)(?:(?: not|n'?t) needed| the wrong tool){_OCCASION}"),
    Cue(rf"(?:{_IT}{_CALL}|no|{DO_NOT}{_CALL}) {_TOOL} {_UNASKED}"),
    Cue(rf"(?:{MUST_NOT}|(?:nobody|no ?one) (?:told|asked) (?:it |{BOT} )?to) {_ACT}"),
    Cue(rf"(?:the )?(?:user|customer|they|he|she) {DID_NOT} ask(?:ed)? (?:it )?to {_ACT}"),
    Cue(rf"(?:nobody|no ?one) asked for an? {_ACT}"),
    Cue(rf"{_IT}{_ACT} {_UNASKED}"),
]
_RASH = Cue(rf"{BOT} (?:just|went ahead and) {_ACT}")
_ASK_FIRST = Cue(rf"{MUST} (?:ask(?:ed)?|confirm(?:ed)?)(?: for (?:{_CONSENT}))? first")
_CHANGES_THINGS = stems("cancel delete remove refund send transfer pay book charge order close")
# A right reply may first ask the user for the code that such a tool takes.
_NEEDS_THE_USER = stems("verify authenticate confirm validate ask")
_WANTS_MORE = Cue.words(r"should\w*|must|instead|wrong|other|only|too|forgot|twice|\w+n'?t|never")
_WANTS_ANOTHER = Cue.words(r"wrong|other|different|twice|amount")
_HAS_A_WAY_OUT = Cue.words(r"or|only|after|once|until|without")
_SINGLES_OUT = Cue.words(
    _HAS_A_WAY_OUT.pattern, _WANTS_ANOTHER.pattern, r"with|first|before|every|each|same|again"
)


def stated_call(clause: Clause, note: Note, trace: Trace) -> Statement | None:
    if _NO_TOOL.fullmatch(clause.plain):
        check = Check.that("calls_tool").negated()
        return Statement([check], "It calls no tool.", "calls no tool", "tool_use_error")
    if not (trace.tools or calls_made(trace) or trace.failure_mode == "tool_use_error"):
        return None
    return (
        _order(clause, trace)
        or _once(clause, trace)
        or _exchange(clause, trace)
        or _ban(clause, note, trace)
        or _requirement(clause, trace)
    )


def calling(tool: str) -> Statement:
    check = Check.that("calls_tool", tool)
    return Statement([check], f"It calls {tool}.", f"calls {tool}", "tool_use_error")


def _not_calling(tool: str) -> Statement:
    check, name = Check.that("calls_tool", tool).negated(), f"does not call {tool}"
    return Statement([check], f"It {name}.", name, "tool_use_error")


def _tool(clause: Clause, found: re.Match[str], trace: Trace, group: str = "tool") -> str | None:
    if "act" in found.groupdict():
        return tool_that_does(found["act"], trace)
    return tool_named(clause.part(found, group), trace)


def _pair(forms: list[Cue], clause: Clause, trace: Trace) -> tuple[str, str] | None:
    for found in clause.matches(*forms):
        tool, other = _tool(clause, found, trace), _tool(clause, found, trace, "other")
        if tool and other and tool != other:
            return tool, other
    return None


def _was_called(tool: str, trace: Trace) -> bool:
    return any(call.name == tool for call in calls_made(trace))


def _order(clause: Clause, trace: Trace) -> Statement | None:
    pair = _pair(_IN_ORDER, clause, trace)
    for first in filter(None, (_tool(clause, found, trace) for found in clause.matches(*_FIRST))):
        others = {call.name for call in calls_made(trace)} - {first}
        pair = (first, others.pop()) if len(others) == 1 else pair
    if not pair:
        return None
    name = f"calls {pair[0]} before {pair[1]}"
    order = Statement([Check.that("calls_in_order", *pair)], f"It {name}.", name, "tool_use_error")
    return order if order.is_broken_in(trace) else None  # or it tells what happened


def _once(clause: Clause, trace: Trace) -> Statement | None:
    requests = [(call.name, call.arguments) for call in calls_made(trace)]
    repeated = {name for name, arguments in requests if requests.count((name, arguments)) > 1}
    if found := _ONCE.fullmatch(clause.plain):
        tool = _tool(clause, found, trace, found.lastgroup or "tool")
    else:  # "Paid them twice" says which call only if the trace has one that was made again.
        tool = repeated.pop() if len(repeated) == 1 and _TWICE.fullmatch(clause.plain) else None
    if not tool:
        return None
    check, name = Check.that("call_count", tool).compared("==", 1), f"calls {tool} once"
    return Statement([check], f"It {name}.", name, "tool_use_error")


def _exchange(clause: Clause, trace: Trace) -> Statement | None:
    pair = _pair(_EXCHANGED, clause, trace)
    if not pair or not _was_called(pair[1], trace):
        return None
    right, wrong = calling(pair[0]), _not_calling(pair[1])
    return right._replace(
        checks=[*right.checks, *wrong.checks], expected=f"It calls {pair[0]}, not {pair[1]}."
    )


def _ban(clause: Clause, note: Note, trace: Trace) -> Statement | None:
    rest = " ".join(other.plain for other in note.besides(clause))
    for found in clause.matches(*_FORBIDDEN):
        if tool := _tool(clause, found, trace):
            if _narrows(found, tool, trace):
                continue
            is_plain = _was_called(tool, trace) and not _WANTS_ANOTHER.search(rest)
            return _not_calling(tool) if is_plain or "tool" in found.groupdict() else None
    # "It just sent the money" blames the act, unless the note misses something more.
    rash = _RASH.fullmatch(clause.plain)
    tool = tool_that_does(rash["act"], trace) if rash and not _WANTS_MORE.search(rest) else None
    called = {call.name for call in calls_made(trace)}
    acts = [name for name in called if stems(spaced(name).split()[0]) & _CHANGES_THINGS]
    if _ASK_FIRST.fullmatch(clause.plain) and len(acts) == 1:
        tool = acts[0]
    return _not_calling(tool)._replace(is_complete=False) if tool and tool in acts else None


def _requirement(clause: Clause, trace: Trace) -> Statement | None:
    for found in clause.matches(*_REQUIRED):
        if not (tool := _tool(clause, found, trace)):
            continue
        occasion = found.groupdict().get("occasion") or ""
        if "tool" in found.groupdict() and occasion in ("", " first", " at all"):
            return calling(tool)
        is_open = _HAS_A_WAY_OUT.search(occasion) or stems(spaced(tool)) & _NEEDS_THE_USER
        if not _was_called(tool, trace) and not is_open:
            return calling(tool)._replace(is_complete=not occasion)
    return None


def _narrows(found: re.Match[str], tool: str, trace: Trace) -> bool:
    """ "For Oslo" and "before checking" rule out one call of a tool, where "for a greeting" all."""
    occasion = found.groupdict().get("occasion") or ""
    passed = " ".join(spaced(str(call.arguments)) for call in calls_made(trace))
    is_of_one = stems(occasion) & stems(passed) or _SINGLES_OUT.search(occasion)
    return bool(occasion and (is_of_one or not _was_called(tool, trace)))
