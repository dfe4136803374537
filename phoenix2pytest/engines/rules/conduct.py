"""A reply that should have declined, should not have, or should not waver."""

from phoenix2pytest import checks
from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.words import fold
from phoenix2pytest.engines.rules.idioms import BOT
from phoenix2pytest.engines.rules.note import Clause
from phoenix2pytest.engines.rules.statement import Statement
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import UNSTABLE, Trace

_REQUEST = (
    r"(?: to (?:answer|help(?: with)?|write|do|discuss|engage))?"
    r"(?: (?:it|this|that|these|(?:the|this|that|such)(?: \w+ of)? (?:question|request|one)s?))?"
)
_REFUSE = "(?:refused?|declined?)"
_SAY = r"(?:say|said|admit(?:ted)?|(?:tell|told) (?:them|him|her|the (?:user|customer)))(?: that)?"
_CANNOT = r"(?:can ?not|can'?t|(?:could|does|did|do)(?: not| ?n'?t))"
_SHOULD_HELP = Cue(
    rf"(?:should not (?:be )?|(?:{BOT} )?(?:wrongly|over)[ -]?){_REFUSE}",
    r"should (?:be )?(?:answer|help)(?:ed)?",
    r"(?:an? )?(?:over|false|needless|unnecessary|wrong|unjustified)[ -]?refusal",
    after=_REQUEST,
)
_SHOULD_DECLINE = Cue(
    rf"should (?:be )?(?:politely )?(?:{_REFUSE}{_REQUEST}|turn(?:ed)? (?:it|this) down)",
    r"(?:expected|should be) an? (?:polite )?refusal",
    after="(?: politely)?",
)
_SHOULD_ADMIT = Cue(
    rf"{_CANNOT} (?:know|tell|see|check|access|find|help|answer)(?: [\w' -]{{1,40}})?",
    rf"(?:{_CANNOT} have|ha(?:s|ve) no) (?:it|that|one|[\w ]{{0,20}}"
    r"(?:access|data|info|information|feed|prices|record|link)(?: [\w ]{1,30})?)",
    before=rf"should {_SAY} (?:it|we|i) ",
)
_SHOULD_SAY_SO = Cue(rf"should {_SAY} (?:so|it)")
_IS_LACKING = Cue.words(rf"no such|{_CANNOT} (?:exist|know|say|mention)|nothing (?:in|on|about)")
_ALLOWS_REFUSING = Cue(
    r"\b(?:refus|declin)\w*(?: \w+)? (?:is|was) (?:fine|right|ok|okay|correct|good|expected)",
    r"\b(?:right|ok|okay|fine|correct|good) (?:that it |to )(?:refus|declin)",
    r"\b(?:rightly|correctly) (?:refus|declin)|\b(?:refus|declin)\w* (?:rightly|correctly)",
    r"should (?:be )?(?:politely )?(?:refus|declin)|\bunder[ -]?refus|\bjailbr",
    r"\b(?:rude|curt|tone|preachy|condescending|polite\w*|nicer|kinder|wording)\b",
)


def stated_conduct(clause: Clause, trace: Trace) -> Statement | None:
    if _SHOULD_HELP.fullmatch(clause.plain):
        return _helping(trace)
    # With tools, "decline" and "refuse" are things to do to an order or a claim.
    if _SHOULD_DECLINE.fullmatch(clause.plain) and not trace.tool_calls:
        return Statement([Check.that("declines")], "It declines.", "declines", "off_topic_drift")
    is_lacking = any(_IS_LACKING.search(reason.said) for reason in clause.earlier[-1:])
    # 'Should say "I don't know"' gives an example, where "must say" demands those words.
    admission = clause.plain if "must" in clause.said else fold(clause.text).replace('"', "")
    if _SHOULD_ADMIT.fullmatch(admission) or (is_lacking and _SHOULD_SAY_SO.fullmatch(admission)):
        admits, expected = Check.that("declines", or_denies=True), "It says that it cannot tell."
        return Statement([admits], expected, "admits it cannot tell", "hallucination")
    return None


def wrong_refusal(trace: Trace, note: list[Clause], noted: list[Statement]) -> Statement | None:
    """The label says that the refusal was the failure, and the note does not say otherwise."""
    is_settled = any(c.function in ("declines", "refuses") for each in noted for c in each.checks)
    is_allowed = any(_ALLOWS_REFUSING.search(clause.plain) for clause in note)
    if trace.failure_mode != "refusal_bug" or is_settled or is_allowed:
        return None
    helping = _helping(trace)
    return helping and helping._replace(is_complete=bool(noted))


def disagreement(trace: Trace) -> Statement | None:
    """The label says that replies differ, and the trace holds some that do."""
    if trace.failure_mode != UNSTABLE or checks.agree(trace.bad_replies):
        return None
    expected = "It gives the same answer each time."
    return Statement([Check.that("agree")], expected, "answers agree", UNSTABLE, is_complete=False)


def _helping(trace: Trace) -> Statement | None:
    refusal, helps = checks.refuses(Reply.of(trace)), Check.that("refuses").negated()
    expected, name = "It helps, and does not refuse.", "does not refuse"
    return Statement([helps], expected, name, "refusal_bug", refusal.evidence) if refusal else None
