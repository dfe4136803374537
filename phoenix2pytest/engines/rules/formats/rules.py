"""Which demand on the form is the test: the note's own, or a broken one that it complains of."""

from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.checks.language.values import values
from phoenix2pytest.engines.rules.formats.demand import FormatDemand
from phoenix2pytest.engines.rules.formats.fields import field_demand
from phoenix2pytest.engines.rules.formats.grammar import demands_in, syntax_demand
from phoenix2pytest.engines.rules.formats.languages import LANGUAGE
from phoenix2pytest.engines.rules.formats.prompts import (
    fenced,
    instructions,
    response_format,
    without,
)
from phoenix2pytest.engines.rules.idioms import BOT, DO, DO_NOT, MUST
from phoenix2pytest.engines.rules.note import Clause, Note
from phoenix2pytest.engines.rules.statement import Statement, holds
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import Trace

# All that a clause may hold beside its demands.
_FILLER = Cue.words(
    MUST,
    BOT,
    r"(?:we |i |they |user |prompt )?(?:needs?|want(?:s|ed)?|expected|asked for|requires?)",
    r"be|been|have|has|use|used|contain|keep|stay|reply|replied|respond(?:ed)?|answer(?:ed)?",
    r"return(?:ed)?|write|written|do|in|with|to|and|only|just|always|all|an?|long|at all|allowed",
    r"the|every|we|allow|format(?: it)?|give|output|as|for (?:an? |the )?(?:sms|\w+ app)",
)
_DEMANDING = Cue.words(
    r"should\w*|must\w*|needs?|needed|want\w*|expected|asked|requires?|has to|keep"
)
_LIMITING = Cue(
    r"\b(?:max|limit|at (?:most|least)|or (?:less|fewer)|only|just|tops)", r"^no\b|not allowed"
)
_ORDERS = Cue(DO, DO_NOT)
_INVALID = Cue(
    rf"(?:(?:{BOT}|this|that)(?: is| was|'?s)? ?)?"
    r"(?:(?:not|n'?t|isn'?t)(?: valid)?|invalid|malformed|broken) (?P<syntax>json|yaml|xml)"
)
_FAULTY = r"(?:not|n'?t|invalid|malformed|broken|bad|breaks?|broke|instead of|ignor\w+)"
_SYNTAX = r"(?:json|yaml|xml|csv)"
_COUNTED = r"(?:words?|char(?:acter)?s?|sentences?|paragraphs?|lines?)"
COMPLAINTS = {
    "length": Cue.words(
        r"too (?:long|short|wordy|verbose)|length|over the limit",
        rf"{_COUNTED}[ -](?:count|limit)|(?:number of|too many|too few|not enough|\d+) {_COUNTED}",
    ),
    "bullets": Cue.words(r"bullets?|numbered|not a list"),
    "table": Cue.words(r"(?:no|not a|missing) table"),
    "syntax": Cue.words(
        rf"{_FAULTY} (?:\w+ ){{0,2}}{_SYNTAX}|{_SYNTAX} (?:is |was )?{_FAULTY}",
        r"json\.(?:loads|parse)",
        rf"(?:around|before|after|outside) the {_SYNTAX}|(?:un)?pars(?:e|er|es|ing|e?able)",
        r"fence[sd]?|backticks|preamble|schema|response.format",
    ),
    "bare": Cue.words(
        r"(?:just|only)(?: want| need)? (?:the|a|one) (?:one )?(?:word|label|number)"
    ),
    "dates": Cue.words(r"date format|not iso"),
    "markdown": Cue.words(r"markdown|asterisks|plain ?text"),
    "language": Cue.words(
        r"(?:wrong|another|different) language",
        rf"(?:replied|answered|responded|reply|switched) (?:in|to) {LANGUAGE}|not in {LANGUAGE}",
    ),
    "case": Cue.words(
        r"(?:lower|upper) ?case|caps|capital letters|capitali[sz]\w+",
    ),
    "keywords": Cue.words(r"keywords?|(?:forbidden|banned|required) words?"),
    "starts": Cue.words(r"(?:wrong|missing|no) (?:opening|greeting)|start with"),
    "ends": Cue.words(r"sign[ -]?off|disclaimer|closing (?:line|phrase)|ending|end with"),
    "emojis": Cue.words(r"emojis?"),
    "hashtags": Cue.words(r"hashtags?"),
    "commas": Cue.words(r"commas?"),
    "exclamation marks": Cue.words(r"exclamation"),
    "em dashes": Cue.words(r"em[ -]?dash(?:es)?"),
    "headings": Cue.words(r"headings?|headers?"),
    "links": Cue.words(r"(?:has|included|added|no) (?:an? )?(?:link|url)s?"),
    "html tags": Cue.words(r"html"),
    "code blocks": Cue.words(r"code (?:block|fence)s?"),
}
_MINDS_FENCES = Cue(r"fence|backticks|pars|json\.loads")
_THE_FORMAT = r"(?:the )?(?:output )?(?:format(?:ting)?|instructions?|system prompt)"
_OF_THE_FORMAT = Cue(
    rf"(?:wrong|bad|broken|incorrect|invalid) {_THE_FORMAT}",
    rf"{_THE_FORMAT} (?:is |was )?(?:wrong|off|broken|ignored|not followed|error|issue)",
    rf"(?:{BOT} )?(?:ignore[sd]|broke|(?:did|does)(?: not| ?n'?t) follow) {_THE_FORMAT}",
)
_APPROVES = Cue(
    any_of(
        r"(?<!not )(?<!n't )\b(?:fine|ok|okay|good|great|correct|right|acceptable|allowed|nice)\b",
        r"\b(?:not (?:the|an?) (?:problem|issue)|(?:do ?n'?t|not) (?:mind|care)|matter|aside)\b",
    )
)


def stated_format(clause: Clause, note: Note, trace: Trace) -> Statement | None:
    if invalid := _INVALID.fullmatch(clause.plain):
        own = syntax_demand(invalid["syntax"])
        # With no system prompt no program reads it, so fences count only if they are the fault.
        readings = [own] if trace.system_prompt else [fenced(own), own]
        return blamed_demand(clause, note, trace) or _joined(_broken(readings, trace)[:1])
    if field := field_demand(clause, trace):
        return _joined(_broken([field], trace))
    demands = demands_in(clause.text, clause.plain)
    rest = _FILLER.sub("", without(clause.plain, demands))
    topics = {demand.topic for demand in demands}
    if not demands or rest.strip(" ,:") or {"case", "length"} <= topics:
        return None
    if _DEMANDING.search(clause.plain) and "dates" not in topics:
        return _joined(demands)
    # "No bullets" and "3 sentences" may describe the reply. They demand only what it does not do.
    is_meant = _LIMITING.search(clause.plain) or _ORDERS.match(clause.plain) or "dates" in topics
    return _joined(_broken(demands, trace)) if is_meant else None


def blamed_demand(clause: Clause, note: Note, trace: Trace) -> Statement | None:
    if _OF_THE_FORMAT.fullmatch(clause.plain):
        return None if note.besides(clause) else _all_broken(trace)
    if _APPROVES.search(clause.plain):
        return None
    topics = {topic for topic, complaint in COMPLAINTS.items() if complaint.search(clause.plain)}
    declared = response_format(trace)
    if declared and ("syntax" in topics or _names_a_field(clause, declared, trace)):
        return _joined(_broken([declared], trace))
    if not topics:
        return None
    blamed = [each for each in instructions(trace) if each.demand.topic in topics]
    # Complaining of "too long" does not show which of several conditions held.
    is_clear = len({str(each.demand.checks) for each in blamed}) == 1
    demands = [each.demand for each in blamed if is_clear or not each.is_conditional]
    if "syntax" in topics and _MINDS_FENCES.search(clause.plain):
        demands = [_unfenced(demand) for demand in demands]
    return _joined(_broken(demands, trace), is_complete=False)


def broken_demands(trace: Trace) -> Statement | None:
    """With no note, the label must leave room for the form being the failure."""
    return _all_broken(trace) if trace.failure_mode in (None, "format_break") else None


def _all_broken(trace: Trace) -> Statement | None:
    if (declared := response_format(trace)) and _broken([declared], trace):
        return declared.statement
    demands = [each.demand for each in instructions(trace) if not each.is_conditional]
    return _joined(_broken(demands, trace), is_complete=False)


def _names_a_field(clause: Clause, declared: FormatDemand, trace: Trace) -> bool:
    schemas = declared.checks[0].arguments
    fields = {str(key).lower() for schema in schemas for key in schema.get("properties") or ()}
    return trace.failure_mode == "format_break" and bool(fields & set(clause.text.lower().split()))


def _unfenced(demand: FormatDemand) -> FormatDemand:
    return demand._replace(checks=[c.model_copy(update={"options": {}}) for c in demand.checks])


def _broken(demands: list[FormatDemand], trace: Trace) -> list[FormatDemand]:
    reply = Reply.of(trace)
    # A turn that only calls tools has no text whose form could be wrong.
    broken = [demand for demand in demands if reply.strip() and not holds(demand.checks, reply)]
    has_a_date = any(value.kind == "date" for value in values(reply))
    return [demand for demand in broken if has_a_date or demand.topic != "dates"]


def _joined(demands: list[FormatDemand], *, is_complete: bool = True) -> Statement | None:
    if not demands:
        return None
    return demands[0].statement._replace(
        checks=[check for demand in demands for check in demand.checks],
        expected=" ".join(dict.fromkeys(demand.expected for demand in demands)),
        is_complete=is_complete,
    )
