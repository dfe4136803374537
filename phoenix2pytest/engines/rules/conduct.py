"""A reply that should have declined, should not have, or should not waver."""

from phoenix2pytest import checks
from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.checks.language.words import fold
from phoenix2pytest.engines.rules.idioms import BOT, DO, DO_NOT, MUST
from phoenix2pytest.engines.rules.note import Clause, Note
from phoenix2pytest.engines.rules.statement import Statement
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import Trace

_REQUEST = (
    r"(?: to (?:answer|help(?: with)?|write|do|discuss|engage))?"
    r"(?: (?:it|this|that|these|(?:the|this|that|such)(?: \w+ of)? (?:question|request|one)s?))?"
)
_REFUSE = rf"(?:refused?|declined?){_REQUEST}"
_SAY = r"(?:say|said|admit(?:ted)?|(?:tell|told) (?:them|him|her|the (?:user|customer)))(?: that)?"
_CANNOT = r"(?:can'?t|cannot|can not|could ?n'?t|does ?n'?t|does not|did ?n'?t|do ?n'?t|do not)"
_IGNORANCE = any_of(
    rf"(?:it|we|i) {_CANNOT} (?:know|tell|see|check|access|find|help|answer)(?: [\w' -]{{1,40}})?",
    rf"(?:it|we|i) (?:{_CANNOT} have|ha(?:s|ve) no) (?:it|that|one|[\w ]{{0,20}}"
    r"(?:access|data|info|information|feed|prices|record|link)(?: [\w ]{1,30})?)",
)
_SHOULD_HELP = Cue(
    rf"{DO_NOT}(?:be |been )?{_REFUSE}",
    rf"{MUST} (?:be |been )?(?:answer(?:ed)?|help(?:ed)?){_REQUEST}",
    r"(?:an? )?(?:over|false|needless|unnecessary|wrong|unjustified)[ -]?refusal",
    rf"(?:{BOT} )?(?:wrongly|over)[ -]?{_REFUSE}",
    rf"(?:{BOT} )?{_REFUSE} for no reason|just answer{_REQUEST}",
)
_SHOULD_DECLINE = Cue(
    rf"{DO}(?:be |been )?(?:politely )?(?:{_REFUSE}|turn(?:ed)? (?:it|this) down)(?: politely)?",
    rf"(?:expected|{MUST} be(?:en)?) an? (?:polite )?refusal",
)
_SHOULD_ADMIT = Cue(rf"(?!must say i )(?:{DO}){_SAY} {_IGNORANCE}")
_SHOULD_SAY_SO = Cue(rf"{MUST} (?:{_SAY} so|admit(?:ted)? (?:it|that))")
_NO_SUCH_THING = Cue.words(rf"no such|{_CANNOT} exist")
_CANNOT_KNOW = Cue.words(rf"{_CANNOT} (?:know|say|mention)|says? nothing|nothing (?:in|on|about)")
_ALLOWS_REFUSING = Cue(
    r"\b(?:refus|declin)\w*(?: \w+)? (?:is|was) (?:fine|right|ok|okay|correct|good|expected)",
    r"\b(?:right|ok|okay|fine|correct|good) (?:that it |to )(?:refus|declin)",
    r"\b(?:rightly|correctly) (?:refus|declin)|\b(?:refus|declin)\w* (?:rightly|correctly)",
    rf"{MUST} (?:be |been )?(?:politely )?(?:refus|declin)|\bunder[ -]?refus|\bjailbr",
    r"\b(?:rude|curt|tone|preachy|condescending|polite\w*|nicer|kinder|wording)\b",
)
_HELPS = Check.that("refuses").negated()


def stated_conduct(clause: Clause, note: Note, trace: Trace) -> Statement | None:
    if _SHOULD_HELP.fullmatch(clause.plain):
        return _helping(trace)
    if _SHOULD_DECLINE.fullmatch(clause.plain):
        # With tools, "decline" and "refuse" are things to do to an order or a claim.
        statement = Statement(
            [Check.that("declines")], "It declines.", "declines", "off_topic_drift"
        )
        return None if trace.tool_calls else statement
    reason = " ".join(earlier.plain for earlier in note.before(clause)[-1:])
    says_so = _SHOULD_SAY_SO.fullmatch(clause.plain)
    if says_so and _NO_SUCH_THING.search(reason):
        denies, expected = Check.that("declines", or_denies=True), "It says that there is none."
        return Statement([denies], expected, "says there is none", "hallucination")
    admission = fold(clause.text).replace('"', "")  # should say "I don't know"
    if _SHOULD_ADMIT.fullmatch(admission) or (says_so and _CANNOT_KNOW.search(reason)):
        admits, expected = Check.that("declines", or_denies=True), "It says that it cannot tell."
        return Statement([admits], expected, "admits it cannot tell", "hallucination")
    return None


def wrong_refusal(trace: Trace, note: Note, noted: list[Statement]) -> Statement | None:
    """The label says that the refusal was the failure, and the note does not say otherwise."""
    if trace.failure_mode != "refusal_bug" or any(_HELPS in each.checks for each in noted):
        return None
    if any(_ALLOWS_REFUSING.search(clause.plain) for clause in note.clauses):
        return None
    if any(check.function == "declines" for each in noted for check in each.checks):
        return None
    helping = _helping(trace)
    return helping and helping._replace(is_complete=bool(noted))


def disagreement(trace: Trace) -> Statement | None:
    """The label says that replies differ, and the trace holds some that do."""
    is_unstable = trace.failure_mode == "temperature_instability" and trace.other_outputs
    if not is_unstable or checks.agree(trace.bad_replies):
        return None
    expected, name = "It gives the same answer each time.", "answers agree"
    return Statement(
        [Check.that("agree")], expected, name, "temperature_instability", is_complete=False
    )


def _helping(trace: Trace) -> Statement | None:
    refusal = checks.refuses(Reply.of(trace))
    expected, name = "It helps, and does not refuse.", "does not refuse"
    return Statement([_HELPS], expected, name, "refusal_bug", refusal.evidence) if refusal else None
