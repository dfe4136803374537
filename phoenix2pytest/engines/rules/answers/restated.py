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
from phoenix2pytest.engines.rules.terms import review_stems
from phoenix2pytest.schema import Trace

_CORRECTS = Cue(r",? (?:not|instead of|rather than) ")
_NAME = Cue(r"\b[A-Z][a-z][\w'-]*(?: [A-Z][\w'-]+){0,2}")
# Each makes it a bound, a difference, or a fact of another time or thing.
_QUALIFIES = Cue.words(
    NEGATOR,
    r"than|about|around|roughly|over|under|within|least|most|up to|or|more|less|longer|shorter|off",
    r"before|after|since|until|ago|old\w*|former|previous|other|their|\w+'s(?<!it's)|too|also",
    r"by(?= \W?\d)|capped|[a-z]+\d+|who|what|which",
)
_IS_PAST = Cue.words(r"was|were|had|did|said|says|gave|got|took|(?<!is )(?<!are )\w+ed(?! to)")
# Words that name no thing of their own, and so cannot name another one than was asked about.
_EMPTY = stems(
    "say tell told answer want allow accept customer user policy rule limit maximum max cap window "
    "period due move change real actual"
)
_IS_NOW_SO = Cue(r"(?:we|it|they) (?:\w+ \S+(?: \w+)? now|now \w+ \S+(?: \w+)?)")
_NAMES_A_ROLE = Cue(r"(?:the |our )?\w+ (?:is|was|=) ")
_ASKS_FOR_A_SUM = Cue.words(r"total|altogether|owe|left|remaining|back|save|after|including")
_LEFT_OUT = Cue(r"\b(?:forg[eo]t|ignor|add|includ|plus|extra|on top|left out|miss|too\b|also)")


def restated_answer(clause: Clause, note: Note, trace: Trace) -> Statement | None:
    text, *rival = _CORRECTS.split(clause.text)
    # Set against what the bad reply answered, it is the answer whatever the note calls it.
    corrects = bool(rival and rival[0].strip() and checks.answer_is(trace.bad_replies[0], rival[0]))
    if _QUALIFIES.search(fold(text)) or (rival and not corrects):
        return None
    if not (found := values(text)):
        return _name(text, corrects, trace)
    is_a_sum = values(trace.user_prompt) or _ASKS_FOR_A_SUM.search(fold(trace.user_prompt))
    if len(found) > 1 or is_a_sum or any(_LEFT_OUT.search(each.plain) for each in note.clauses):
        return None
    whole = figures.figure_in(
        text[found[0].start - (found[0].unit == "$") : found[0].unit_end].strip()
    )
    is_it = _is_the_correction(found[0], fold(text), corrects, trace)
    return figures.answer_statement(whole, trace) if whole and is_it else None


def _name(text: str, corrects: bool, trace: Trace) -> Statement | None:
    question, role = stems(asked(trace.user_prompt)), _NAMES_A_ROLE.match(fold(text))
    named = [
        name for name in _NAME.findall(text[role.end() if role else 0 :]) if stems(name) - question
    ]
    if len(named) != 1 or not wants_a_name(trace.user_prompt) or not names.is_a_phrase(named[0]):
        return None
    rest = stems(text) - stems(named[0])
    # "Author = Kim" has no word of "Who wrote it?", so it takes the sources to vouch for Kim.
    is_a_role = role and len(rest) == 1 and not rest & review_stems()
    is_sourced = checks.mentions(trace.sources, named[0])
    is_asked = rest and {each[:5] for each in rest} <= {each[:5] for each in question}
    if corrects or (is_sourced and is_a_role) or (is_asked and (is_sourced or " " in named[0])):
        return names.answer_statement(named[0], "", trace)
    return None


def _is_the_correction(value: Value, plain: str, corrects: bool, trace: Trace) -> bool:
    """The bad reply looked up one figure, and this is one of the same sort and subject."""
    given, known = values(trace.llm_output), stems(f"{trace.user_prompt} {trace.llm_output}")
    if [(each.kind, each.unit) for each in given] != [(value.kind, value.unit)] or value.start < 2:
        return False
    is_near = value.kind != "number" or given[0].number / 4 <= value.number <= given[0].number * 4
    is_demanded = "should" in plain  # "should be 30 days from delivery"
    said = stems(plain[: value.start] + ("" if is_demanded else plain[value.unit_end :]))
    is_asked = said <= known | _EMPTY or _IS_NOW_SO.fullmatch(plain)
    return corrects or bool(is_near and is_asked and (is_demanded or not _IS_PAST.search(plain)))
