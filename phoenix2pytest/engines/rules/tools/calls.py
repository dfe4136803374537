"""Which tool a note says to call, not to call, to call first or to call once."""

import re

from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.words import stems
from phoenix2pytest.engines.rules.idioms import RATHER_THAN
from phoenix2pytest.engines.rules.note import Clause
from phoenix2pytest.engines.rules.statement import Statement
from phoenix2pytest.engines.rules.tools.toolbox import Toolbox, about_calls, spaced
from phoenix2pytest.schema import Trace

_CALL = r"(?:call(?:ed|s)?|use[ds]?|invoke[ds]?|run|ran|check(?:ed)?|quer(?:y|ied)|hit)"
_TOOL, _OTHER = r"(?P<tool>.{1,60}?)", r"(?P<other>.{1,60}?)"
_ACT = r"(?P<act>[a-z][a-z' -]{1,50}?)"
_OCCASION = r"(?P<occasion> (?:for|to|on|in|with|first|at all|before|like|as|every|each)\b.*)?"
_THE_RIGHT_TOOL = r"(?:the )?(?:right|correct|expected) (?:tool|function|call|one)"
_WANTS = rf"should be|expected:?|(?:this |it )?need(?:s|ed)|{_THE_RIGHT_TOOL}(?: is| was|:)"
_LACKS = r"(?:it )?skipped|(?:no|missing)(?=.*\bcall\b)"
_UNWANTED = r"(?:was|is)(?:(?: not|n'?t) needed| the wrong tool)"
_CONSENT = r"(?:being asked|asking|confirm\w+|permission|consent|approval|a yes|an ok)"

_NO_TOOL = Cue(
    r"no (?:tool|function)(?: call)?s? (?:was |were |is )?(?:needed|necessary|required)",
    rf"(?:should not|did not need to) {_CALL} (?:an? |any )?(?:tools?|functions?|anything)",
    r"expected no (?:tool )?calls?",
    after="(?: at all)?",
)
_IN_ORDER = [
    Cue(
        rf"(?:should |did not )?(?:{_CALL} )?{_TOOL}(?: should (?:come|go|run|be called))?"
        rf"(?: first|(?:(?: first)? before(?: calling)?| first,?(?: and)? then) {_OTHER})"
    ),
    Cue(rf"should not {_CALL} {_OTHER} (?:before|without) (?:calling )?{_TOOL}(?: first)?"),
]
_ONCE = [
    Cue(rf"should (?:only )?{_CALL} {_TOOL} (?:only |just )?once"),
    Cue(rf"should not {_CALL} {_TOOL} (?:twice|more than once)"),
    Cue(rf"(?:only|just) one {_TOOL} call(?: (?:is |was )?needed)?"),
]
_TWICE = Cue(
    r"(?!asked|told|said)(?:\w+ed|paid|sent|ran) [\w' ]{0,30}twice",
    r"(?:double|duplicated?)[ -](?!check)\w+(?: \w+){0,2}",
    before="(?:it )?",
)
_EXCHANGED = [
    Cue(rf"(?:should (?:{_CALL}|be) |expected |needs )?{_TOOL}{RATHER_THAN}{_OTHER}"),
    Cue(rf"(?:it )?(?:called|used|ran|calls|uses) {_OTHER}{RATHER_THAN}{_TOOL}"),
]
_REQUIRED = [
    Cue(rf"(?:should|did not) (?:{_CALL}|go(?:ne)? through) {_TOOL}{_OCCASION}"),
    Cue(rf"(?:{_WANTS}|{_LACKS})(?: an?| the)?(?: call to)? {_TOOL}"),
    Cue(rf"{_TOOL} (?:is|was) {_THE_RIGHT_TOOL}"),
    Cue(rf"{_TOOL} (?:(?:was |is )?(?:did )?not|was ?n'?t|should be) {_CALL}{_OCCASION}"),
    Cue(rf"(?:should|did not) {_ACT}"),
]
_FORBIDDEN = [
    Cue(rf"should not (?:{_CALL} )?{_TOOL}{_OCCASION}"),
    Cue(rf"{_TOOL} (?:should not be {_CALL}|{_UNWANTED}){_OCCASION}"),
    Cue(rf"(?:(?:it |should not )?{_CALL}|no) {_TOOL} (?:without|w/o) {_CONSENT}(?: first)?"),
    Cue(rf"(?:should not|(?:nobody|no ?one) (?:told|asked) (?:(?:it )?to|for an?)) {_ACT}"),
    Cue(rf"(?:the )?(?:user|customer|they|he|she) did not ask(?:ed)? (?:it )?to {_ACT}"),
    Cue(rf"(?:it )?{_ACT} (?:without|w/o) {_CONSENT}(?: first)?"),
]
_RASH = Cue(
    rf"it (?:just|went ahead and) {_ACT}",
    rf"should (?:ask(?:ed)?|confirm(?:ed)?)(?: for {_CONSENT})? first",
)
_CHANGES_THINGS = stems("cancel delete remove refund send transfer pay book charge order close")
# A right reply may first ask the user for the code that such a tool takes.
_NEEDS_THE_USER = stems("verify authenticate confirm validate ask")
_WANTS_MORE = Cue.words(r"should|instead|wrong|other|only|too|forgot|twice|\w+n'?t|did not")
_WANTS_ANOTHER = Cue.words(r"wrong|other|different|twice|amount")
_HAS_A_WAY_OUT = Cue.words(r"or|only|after|once|until|without")
_SINGLES_OUT = Cue.words(
    _HAS_A_WAY_OUT.pattern, _WANTS_ANOTHER.pattern, r"with|first|before|every|each|same|again"
)


def stated_call(clause: Clause, trace: Trace) -> Statement | None:
    if _NO_TOOL.fullmatch(clause.plain):
        return about_calls("calls no tool", Check.that("calls_tool").negated())
    tools, forms = Toolbox(trace), (_order, _once, _exchange, _ban, _requirement)
    readings = (read(clause, tools) for read in forms if tools.is_an_agent or tools.declared)
    return next(filter(None, readings), None)


def _calling(tool: str) -> Statement:
    return about_calls(f"calls {tool}", Check.that("calls_tool", tool))


def _not_calling(tool: str) -> Statement:
    return about_calls(f"does not call {tool}", Check.that("calls_tool", tool).negated())


def _named(clause: Clause, tools: Toolbox, forms: list[Cue]) -> list[tuple[str, re.Match[str]]]:
    """The tool of each form that fits, by its name or by what it does."""
    found = [
        (
            tools.that_does(m["act"])
            if "act" in m.groupdict()
            else tools.named(clause.part(m, "tool")),
            m,
        )
        for m in clause.matches(*forms)
    ]
    return [(tool, match) for tool, match in found if tool]


def _order(clause: Clause, tools: Toolbox) -> Statement | None:
    for first, found in _named(clause, tools, _IN_ORDER):
        later = {tools.named(clause.part(found, "other"))} if found["other"] else tools.called
        if len(later := later - {first}) == 1 and (then := later.pop()):
            check = Check.that("calls_in_order", first, then)
            order = about_calls(f"calls {first} before {then}", check)
            return order if order.is_broken_in(tools.trace) else None  # or it tells what happened
    return None


def _once(clause: Clause, tools: Toolbox) -> Statement | None:
    meant = {tool for tool, _ in _named(clause, tools, _ONCE)}
    if _TWICE.fullmatch(clause.plain):  # "Paid them twice" means a call that was made again.
        requests = [call.request for call in tools.calls]
        meant = {call.name for call in tools.calls if requests.count(call.request) > 1}
    if len(meant) != 1:
        return None
    (tool,) = meant
    return about_calls(f"calls {tool} once", Check.that("call_count", tool).compared("==", 1))


def _exchange(clause: Clause, tools: Toolbox) -> Statement | None:
    for tool, found in _named(clause, tools, _EXCHANGED):
        if (wrong := tools.named(clause.part(found, "other"))) and wrong in tools.called - {tool}:
            both = [*_calling(tool).checks, *_not_calling(wrong).checks]
            return _calling(tool)._replace(checks=both, expected=f"It calls {tool}, not {wrong}.")
    return None


def _ban(clause: Clause, tools: Toolbox) -> Statement | None:
    rest = " ".join(other.plain for other in clause.others)
    passed = stems(" ".join(spaced(str(call.arguments)) for call in tools.calls))
    for tool, found in _named(clause, tools, _FORBIDDEN):
        # "For Oslo" and "before checking" rule out one call, where "for a greeting" rules out all.
        occasion = found.groupdict().get("occasion") or ""
        is_narrow = stems(occasion) & passed or _SINGLES_OUT.search(occasion)
        if not occasion or (tool in tools.called and not is_narrow):
            is_plain = tool in tools.called and not _WANTS_ANOTHER.search(rest)
            return _not_calling(tool) if is_plain or "tool" in found.groupdict() else None
    # "It just sent the money" blames the act, unless the note misses something more.
    if not (rash := _RASH.fullmatch(clause.plain)) or (rash["act"] and _WANTS_MORE.search(rest)):
        return None
    acts = [name for name in tools.called if stems(spaced(name).split()[0]) & _CHANGES_THINGS]
    acts = [name for name in acts if not rash["act"] or name == tools.that_does(rash["act"])]
    return _not_calling(acts[0])._replace(is_complete=False) if len(acts) == 1 else None


def _requirement(clause: Clause, tools: Toolbox) -> Statement | None:
    for tool, found in _named(clause, tools, _REQUIRED):
        occasion = found.groupdict().get("occasion") or ""
        if "tool" in found.groupdict() and occasion in ("", " first", " at all"):
            return _calling(tool)
        is_open = _HAS_A_WAY_OUT.search(occasion) or stems(spaced(tool)) & _NEEDS_THE_USER
        if tool not in tools.called and not is_open:
            return _calling(tool)._replace(is_complete=not occasion)
    return None
