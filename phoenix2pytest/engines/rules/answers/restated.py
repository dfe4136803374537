"""A clause that answers the question itself: "returns are open for 30 days", "Kim runs it"."""

from phoenix2pytest import checks
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.stance import NEGATOR
from phoenix2pytest.checks.language.values import Value, values
from phoenix2pytest.checks.language.words import fold, stems
from phoenix2pytest.engines.rules.answers import figures, names
from phoenix2pytest.engines.rules.answers.question import asked, wants_a_name
from phoenix2pytest.engines.rules.note import Clause, Note
from phoenix2pytest.engines.rules.statement import Statement
from phoenix2pytest.schema import Trace

_CORRECTS = Cue(r",? (?:not|instead of|rather than) (\S.*)")
_NAME = Cue(r"\b[A-Z][a-z][\w'-]*(?: [A-Z][\w'-]+){0,2}")
# Each makes it a bound, a difference, or a fact of another time or thing.
_QUALIFIES = Cue.words(
    NEGATOR,
    r"than|about|around|roughly|over|under|within|least|most|up to|or|more|less|longer|shorter|off",
    r"before|after|since|until|ago|old\w*|former|previous|other|their|\w+'s(?<!it's)|too|also",
    r"[a-z]+\d+",
)
_IS_PAST = Cue.words(r"was|were|had|did|said|says|gave|got|took|(?<!is )(?<!are )\w+ed(?! to)")
# Words that name no thing of their own, and so cannot name another one than was asked about.
_EMPTY = stems(
    "say tell told answer want allow give customer user policy rule limit maximum max cap window "
    "period due move change real actual"
)
_NAMES_A_ROLE = Cue(r"\w (?:is|was|=) +$")
_ASKS_FOR_A_SUM = Cue.words(r"total|altogether|owe|left|remaining|back|save|after|including")
_LEFT_OUT = Cue(r"\b(?:forg[eo]t|ignor|add|includ|plus|extra|on top|left out|miss|too\b|also)")


def restated_answer(clause: Clause, note: Note, trace: Trace) -> Statement | None:
    rival = _CORRECTS.search(clause.plain)
    if rival and checks.mentions(trace.llm_output, rival[1], any_spelling=True):
        clause = clause._replace(
            text=clause.text[: rival.start()], plain=rival.string[: rival.start()]
        )
    if len(found := values(clause.text)) == 1:
        return _figure(found[0], clause, note, trace)
    question = stems(asked(trace.user_prompt))
    named = [name for name in _NAME.findall(clause.text) if stems(name) - question]
    named = named[len(named) == 2 and " " not in named[0] and clause.text.startswith(named[0]) :]
    if found or len(named) != 1 or not wants_a_name(trace.user_prompt):
        return None
    rest = fold(clause.text.replace(named[0], " "))
    is_sourced = bool(checks.mentions(trace.sources, named[0]))
    # "Author = Kim" has no word of "Who wrote it?", so it takes the sources to vouch for Kim.
    is_a_role = is_sourced and "who" in asked(trace.user_prompt) and len(stems(rest)) == 1
    is_a_role = is_a_role and bool(_NAMES_A_ROLE.search(rest))
    is_asked = stems(rest) and stems(rest) <= question and (" " in named[0] or is_sourced)
    if (is_a_role or is_asked) and names.is_a_phrase(named[0]) and not _QUALIFIES.search(rest):
        return names.answer_statement(named[0], "", trace)
    return None


def _figure(value: Value, clause: Clause, note: Note, trace: Trace) -> Statement | None:
    """Only if the bad reply looked up one figure, of which this is plainly the correction."""
    given, rest = (
        values(trace.llm_output),
        clause.plain[: value.start] + clause.plain[value.unit_end :],
    )
    is_a_sum = values(trace.user_prompt) or _ASKS_FOR_A_SUM.search(fold(trace.user_prompt))
    if len(given) != 1 or is_a_sum or any(_LEFT_OUT.search(each.plain) for each in note.clauses):
        return None
    is_near = value.kind != "number" or given[0].number / 4 <= value.number <= given[0].number * 4
    is_alike = (value.kind, value.unit) == (given[0].kind, given[0].unit) and is_near
    subject = stems(clause.plain[: value.start]) - _EMPTY
    is_asked = subject & stems(trace.user_prompt) if subject else stems(rest) or "should" in rest
    is_past = _IS_PAST.search(rest) and "should" not in rest
    if not is_alike or not is_asked or is_past or _QUALIFIES.search(rest):
        return None
    whole = figures.figure_in(
        clause.text[value.start - (value.unit == "$") : value.unit_end].strip()
    )
    return figures.answer_statement(whole, trace) if whole and value.start > 1 else None
