"""Which demand on the form is the test: the note's own, or a broken one that it complains of."""

import re

from phoenix2pytest import checks
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.engines.rules.formats import grammar
from phoenix2pytest.engines.rules.formats.grammar import FormatDemand, syntax_demand
from phoenix2pytest.engines.rules.formats.prompts import fenced, instructions, response_format
from phoenix2pytest.engines.rules.idioms import BOT, QUOTE
from phoenix2pytest.engines.rules.note import Clause
from phoenix2pytest.engines.rules.statement import Statement, holds
from phoenix2pytest.engines.rules.terms import TYPES
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import Trace

# All that a clause may hold beside its demands.
_FILLER = Cue.words(
    rf"should|{BOT}|(?:we |i |they |user |prompt )?(?:needs?|want(?:s|ed)?|expected|asked for)",
    r"requires?|be|have|has|use|used|contain|keep|stay|reply|replied|respond(?:ed)?|answer(?:ed)?",
    r"return(?:ed)?|write|written|do|in|with|to|and|only|just|always|all|an?|long|at all|allowed",
    r"the|every|we|allow|format(?: it)?|give|output|as|for (?:an? |the )?(?:sms|\w+ app)",
)
_DEMANDING = Cue.words(r"should|needs?|needed|want\w*|expected|asked|requires?")
_LIMITING = Cue(
    r"\b(?:max|limit|at (?:most|least)|or (?:less|fewer)|only|just|tops|not allowed)|^no\b"
)
_INVALID = Cue(
    r"(?:(?:not|n'?t|isn'?t)(?: valid)?|invalid|malformed|broken) (?P<syntax>json|yaml|xml)",
    before=rf"(?:(?:{BOT}|this|that)(?: is| was|'?s)? ?)?",
)
_KEY = rf"(?:the )?(?P<keys>{QUOTE}|\w+)"
_LACKS = r"(?:(?:the )?json )?(?:(?:is )?missing|no|left out|needs|should (?:have|include|contain))"
_OF_A_FIELD = [
    Cue(rf"{_KEY}(?: field| key)? should be an? (?P<type>{'|'.join(TYPES)})(?:,? not .+)?"),
    Cue(rf"{_KEY} (?:field|key) (?:is |was )?missing"),
    Cue(rf"{_LACKS} (?:the )?(?:field|key)s?:? (?P<keys>.+)"),
    Cue(rf"{_LACKS} (?:the |an? )?(?P<keys>.+) (?:field|key)s?"),
]
_FAULTY = r"(?:not|n'?t|invalid|malformed|broken|bad|breaks?|broke|instead of|ignor\w+)"
_SYNTAX = r"(?:json|yaml|xml|csv)"
_COUNTED = r"(?:words?|char(?:acter)?s?|sentences?|paragraphs?|lines?)"
_COMPLAINTS = {topic: Cue.words(spelled) for topic, spelled in grammar.FEATURES.items()} | {
    "length": Cue.words(
        r"too (?:long|short|wordy|verbose)|length|over the limit",
        rf"{_COUNTED}[ -](?:count|limit)|(?:number of|too many|too few|not enough|\d+) {_COUNTED}",
    ),
    "syntax": Cue.words(
        rf"{_FAULTY} (?:\w+ ){{0,2}}{_SYNTAX}|{_SYNTAX} (?:is |was )?{_FAULTY}",
        rf"(?:around|before|after|outside) the {_SYNTAX}|(?:un)?pars(?:e|er|es|ing|e?able)",
        r"json\.loads|fence[sd]?|backticks|preamble|schema|response.format",
    ),
    "bullets": Cue.words(r"bullets?|numbered|not a list"),
    "links": Cue.words(r"(?:has|included|added|no) (?:an? )?(?:link|url)s?"),
    "table": Cue.words(r"(?:no|not a|missing) table"),
    "bare": Cue.words(r"(?:just|only)(?: want| need)? (?:the |a )?(?:one )?(?:word|label|number)"),
    "markdown": Cue.words(r"markdown|asterisks|plain ?text"),
    "language": Cue.words(
        r"(?:wrong|another|different) language",
        r"(?:(?:replied|answered|responded|not) in|switched to) \w+(?:ish|an|ese|ch)",
    ),
    "case": Cue.words(r"(?:lower|upper) ?case|caps|capital letters|capitali[sz]\w+"),
    "keywords": Cue.words(r"keywords?|(?:forbidden|banned|required) words?"),
    "starts": Cue.words(r"(?:wrong|missing|no) (?:opening|greeting)|start with"),
    "ends": Cue.words(r"sign[ -]?off|disclaimer|closing (?:line|phrase)|ending|end with"),
}
_MINDS_FENCES = Cue(r"fence|backticks|pars|json\.loads")
_THE_FORMAT = r"(?:the )?(?:output )?(?:format(?:ting)?|instructions?|system prompt)"
_OF_THE_FORMAT = Cue(
    rf"(?:wrong|bad|broken|incorrect|invalid|(?:it )?ignore[sd]|did not follow) {_THE_FORMAT}",
    rf"{_THE_FORMAT} (?:is |was )?(?:wrong|off|broken|ignored|not followed|error|issue)",
)
_APPROVES = Cue(
    r"(?<!not )(?<!n't )\b(?:fine|ok|okay|good|great|correct|right|acceptable|allowed|nice)\b",
    r"\b(?:not (?:the|an?) (?:problem|issue)|(?:do ?n'?t|not) (?:mind|care)|matter|aside)\b",
)


def stated_format(clause: Clause, trace: Trace) -> Statement | None:
    if invalid := _INVALID.fullmatch(clause.plain):
        own = syntax_demand(invalid["syntax"])
        # With no system prompt no program reads it, so fences count only if they are the fault.
        readings = [own] if trace.system_prompt else [fenced(own), own]
        return blamed_demand(clause, trace) or _joined(_broken(readings, trace)[:1])
    if field := _field_demand(clause, trace):
        return _joined(_broken([field], trace))
    demands = grammar.demands_in(clause.text, clause.plain)
    if not demands or _FILLER.sub("", grammar.without(clause.plain, demands)).strip(" ,:"):
        return None
    if _DEMANDING.search(clause.plain):
        return _joined(demands)
    # "No bullets" and "3 sentences" may describe the reply. They demand only what it does not do.
    return _joined(_broken(demands, trace)) if _LIMITING.search(clause.plain) else None


def blamed_demand(clause: Clause, trace: Trace) -> Statement | None:
    if _OF_THE_FORMAT.fullmatch(clause.plain):
        return None if clause.others else broken_demands(trace)
    if _APPROVES.search(clause.said):
        return None
    topics = {topic for topic, complaint in _COMPLAINTS.items() if complaint.search(clause.said)}
    if declared := response_format(trace):
        fields = {
            key for schema in declared.checks[0].arguments for key in schema.get("properties") or ()
        }
        names_a_field = trace.failure_mode == "format_break" and fields & set(clause.text.split())
        if "syntax" in topics or names_a_field:
            return _joined(_broken([declared], trace))
    minds_fences = bool(_MINDS_FENCES.search(clause.said))
    blamed = (
        [each for each in instructions(trace, minds_fences) if each.topic in topics]
        if topics
        else []
    )
    # Complaining of "too long" does not show which of several conditions held.
    is_clear = len({str(each.checks) for each in blamed}) == 1
    demands = [each for each in blamed if is_clear or not each.is_conditional]
    return _joined(_broken(demands, trace), is_complete=False)


def broken_demands(trace: Trace) -> Statement | None:
    if (declared := response_format(trace)) and _broken([declared], trace):
        return _joined([declared])
    demands = [each for each in instructions(trace) if not each.is_conditional]
    return _joined(_broken(demands, trace), is_complete=False)


def _field_demand(clause: Clause, trace: Trace) -> FormatDemand | None:
    """Of a flat JSON object. In a nested one, the note does not say where a field belongs."""
    is_flat = trace.llm_output.count("{") == 1 and checks.is_json(trace.llm_output)
    if not is_flat or not (found := next(clause.matches(*_OF_A_FIELD), None)):
        return None
    keys, kind = grammar.listed(clause.part(found, "keys")), found.groupdict().get("type")
    if not re.fullmatch(r"\S+", "".join(keys)) or (kind and f'"{keys[0]}"' not in trace.llm_output):
        return None
    typed = {"properties": {keys[0]: {"type": TYPES[kind]}}} if kind else {}
    does = f"is a JSON object with {', '.join(keys)}{f' as {TYPES[kind]}' if kind else ''}"
    demand = syntax_demand("json", {"type": "object", "required": keys, **typed})
    return demand._replace(does=does, name="json has the field")


def _broken(demands: list[FormatDemand], trace: Trace) -> list[FormatDemand]:
    reply = Reply.of(trace)
    # A turn that only calls tools has no text whose form could be wrong.
    return [demand for demand in demands if reply.strip() and not holds(demand.checks, reply)]


def _joined(demands: list[FormatDemand], *, is_complete: bool = True) -> Statement | None:
    if not demands:
        return None
    asserted = [check for demand in demands for check in demand.checks]
    expected = " ".join(dict.fromkeys(f"It {demand.does}." for demand in demands))
    name = demands[0].name or demands[0].does
    return Statement(asserted, expected, name, "format_break", is_complete=is_complete)
