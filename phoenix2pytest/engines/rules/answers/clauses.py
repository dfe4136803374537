"""The forms of a clause that gives the answer, and how much each leaves to be made sure of."""

import re
from typing import Literal

from phoenix2pytest import checks
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.values import values
from phoenix2pytest.checks.language.words import stems
from phoenix2pytest.engines.rules.answers import figures, names
from phoenix2pytest.engines.rules.answers.question import asked, is_yes_or_no, wants_a_text
from phoenix2pytest.engines.rules.answers.restated import restated_answer
from phoenix2pytest.engines.rules.idioms import BOT, MUST, SHOULD, SOURCE
from phoenix2pytest.engines.rules.note import Clause, Note, unquoted
from phoenix2pytest.engines.rules.statement import Statement
from phoenix2pytest.engines.rules.terms import LITERAL
from phoenix2pytest.episode import calls_as_text
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import Trace

Form = Literal["labelled", "demanded", "described", "approved", "sourced", "bare"]

_RIGHT = r"(?:correct|right|real|true|expected|final|current|gold|proper)"
_ANSWER = r"(?:answer|anwser|awnser|asnwer|ans|result|solution)"
_BE = r"(?:be|been|come (?:out )?(?:to|as|at)|come out|equal|total|read)"
_IS = rf"(?: is| was| are|'s| ?[:=]| {SHOULD} {_BE})(?: actually| really| now)?:?"
_GIVE = r"(?:say|said|answer(?:ed)?|return(?:ed)?|repl(?:y|ied)|give|given|gotten|got|get)"
_CURRENT = r"(?:(?:product|pricing|help|new|current|retrieved|refund|returns?|source) )"
_GIVEN = (
    r" ?(?P<answer>\S.*?)(?: now| these days| (?:every|each) time)?"
    r"(?:,? (?:and not|not|instead of|rather than) (?P<rival>\S.*))?"
)
_LABELS = (
    rf"(?:so )?(?:the )?(?:{_RIGHT} )+(?:{_ANSWER}|value|one|url|link)(?:{_IS}| -| (?=[\d$€£]))",
    r"(?:correct|expected|ground truth|gold) ?[:=]",
    r"(?:la )?(?:respuesta correcta|lo correcto|bonne reponse)(?: es| est| ?:) ",
    r"(?:a |die )?(?:resposta (?:certa|correta)|richtige antwort|richtig)(?: e| ist| sind| ?:) ",
)
_DEMANDS = (
    rf"(?:so )?(?:the )?{_ANSWER}(?:{_IS}| (?=[\d$€£]))",
    rf"(?:so |this |that )?{MUST} (?:{_BE}|{_GIVE})(?: with| a(?= no$| yes$))?[: ]",
    r"(?:s/b|sb|(?:i |we )?(?:expected|(?:was |were )?expecting)) ",
)
_AMOUNTS_TO = r"(?:costs|pays|owes|takes|lasts|weighs|comes to|works out (?:to|at))"
_SAID = rf"(?:{BOT} )?(?:said|says|gave|answered)"
# The first that fits is the clause's form.
_FORMS: list[tuple[Form, Cue]] = [
    ("labelled", Cue(*_LABELS, after=_GIVEN)),
    ("labelled", Cue(rf"{_GIVEN} is the (?:correct|right) (?:{_ANSWER}|amount|figure|number)")),
    ("approved", Cue(rf"{_GIVEN} is (?:correct|right|the {_ANSWER}|the right (?:one|person))")),
    ("demanded", Cue(*_DEMANDS, after=_GIVEN)),
    ("described", Cue(r"(?:so )?it(?:'?s| is)(?: actually| really| now)? ", "so ", after=_GIVEN)),
    ("described", Cue(rf"{_SAID} (?P<rival>\S.*?) instead of (?P<answer>\S.*)")),
    ("described", Cue(r"(?P<rival>[^>→]+?) ?(?:->|→) ?(?P<answer>[^>→]+)")),
    ("sourced", Cue(rf"(?:the |our )?{_CURRENT}?{SOURCE} (?:clearly )?(?:say|state)s? {_GIVEN}")),
    ("described", Cue(rf"(?:so )?(?P<subject>[\w' -]{{1,60}}?){_IS} {_GIVEN}")),
    ("described", Cue(rf"(?:it|each|that|(?P<subject>[\w' -]{{1,60}}?)) {_AMOUNTS_TO} {_GIVEN}")),
    ("sourced", Cue(rf"(?:we|they|you) (?P<subject>\w+)(?: at| on| in)? {_GIVEN}")),
    ("bare", Cue(_GIVEN, before="(?s)")),
]
# Words that a subject may hold although the question does not.
_GENERAL = stems(
    "correct right real actual current final answer amount number figure value date time "
    "default latest new standard exact name address"
)
_PRICES = stems("price cost fee total charge")
_HOW_MUCH = Cue.words(r"how much|cost|price|total")
_GOES_ON = Cue(r"(?:or|plus|minus|times|then|not)\b", r"[-+$€£]?\d[\d.,]*(?: and\b| for\b| in\b|$)")
_ABOUT_FORM = Cue.words(
    r"format\w*|bullets?|words?|sentences?|paragraphs?|lines?|char\w*|items|length|long|short",
    r"scores?|rat(?:ed|ing)|label\w*|severity|priority|temp|temperature|top.?[kp]|tokens?|tag\w*",
)
_OF_THE_PAST = Cue.words(r"was|were|did|\w+ed|wrote|won|total|answer")
_PARTICIPLE = Cue(r"[a-z]{3,}ed|given|hidden|lost|gone")
_BLAMES = Cue(r"(?P<before>.+?) (?:is |was |are )?(?:wrong|off|incorrect)|wrong (?P<after>.+)")
_OPPOSITE = {"yes": "no", "no": "yes"}


def stated_answer(clause: Clause, note: Note, trace: Trace) -> Statement | None:
    if not trace.bad_replies[0].strip():  # Only calls: a value in the note is an argument.
        return None
    form, found = next((form, found) for form, cue in _FORMS for found in clause.matches(cue))
    statement = _answer(form, found, clause, note, trace)
    if not statement and not _is_unfinished(clause, note):
        is_one = _is_about_the_answer("described", clause, note, trace, "")
        statement = restated_answer(clause, note, trace) if is_one else None
    # An answer that the bad reply gave is the reviewer's account of that reply.
    return statement if statement and statement.is_broken_in(trace) else None


def _answer(
    form: Form, found: re.Match[str], clause: Clause, note: Note, trace: Trace
) -> Statement | None:
    answer, rival = clause.part(found, "answer"), unquoted(clause.part(found, "rival"))
    subject = found.groupdict().get("subject")
    if subject and not _is_what_was_asked(subject, trace):
        return None
    if found[0].startswith(f"{subject} was") and not _OF_THE_PAST.search(asked(trace.user_prompt)):
        return None  # "The fee was $25" tells how things used to be.
    if form == "approved" and checks.mentions(trace.llm_output, answer, any_spelling=True):
        return None  # It praises a part of the reply.
    if unquoted(answer).lower() in _OPPOSITE:
        return _yes_or_no(unquoted(answer).lower(), form, trace)
    if _is_unfinished(clause, note):
        return None
    is_plain = form == "labelled" or (form == "demanded" and names.replaces_a_link(answer, trace))
    if not is_plain and not _is_about_the_answer(form, clause, note, trace, rival):
        return None
    if value := figures.figure_in(unquoted(answer)):
        if _may_mean_an_argument(trace):
            return None
        is_named = form == "labelled" or re.search(rf"\b{_ANSWER}\b", clause.plain)
        is_sure = is_named or figures.is_the_result(
            value,
            rival,
            note.besides(clause),
            trace,
            is_demanded=form == "demanded" and not subject,
        )
        return figures.answer_statement(value, trace) if is_sure else None
    is_literal = re.fullmatch(LITERAL, found["answer"])
    if form == "sourced" or (subject and not rival and answer.islower() and not is_literal):
        return None
    if form == "labelled":  # unless "the right answer was omitted"
        is_given = names.is_a_phrase(answer) and not _PARTICIPLE.fullmatch(answer)
        return names.answer_statement(answer, rival, trace) if is_given else None
    is_marked = re.search(rf"\b{_ANSWER} is\b", clause.plain) and not answer.islower()
    is_demanded = bool(re.search(rf"{SHOULD}|expect", clause.plain))
    if (is_marked and names.is_a_noun(answer, trace)) or names.is_a_name(
        answer, rival, trace, opens_the_note=form == "bare", is_demanded=is_demanded
    ):
        return names.answer_statement(answer, rival, trace)
    return None


def _may_mean_an_argument(trace: Trace) -> bool:
    """The reply reports a figure that it passed to a tool, and the label blames the call."""
    passed = calls_as_text(trace.tool_calls)
    numbers = {value.number for value in values(passed)}
    is_reported = any(value.number in numbers for value in values(trace.llm_output))
    return trace.failure_mode == "tool_use_error" and is_reported


def _is_what_was_asked(subject: str, trace: Trace) -> bool:
    question = asked(trace.user_prompt)
    # "The number of jars" is not what "How many did I sell?" asks.
    known = stems(question) | _GENERAL
    if _HOW_MUCH.search(question) and (stems(question) & _PRICES or not values(trace.user_prompt)):
        known |= _PRICES
    if _HOW_MUCH.search(question) or [each.unit for each in values(trace.llm_output)] == ["$"]:
        known |= stems("total")
    is_the_reply = re.fullmatch(BOT, subject)
    return bool(stems(subject)) and stems(subject) <= known and not is_the_reply


def _is_unfinished(clause: Clause, note: Note) -> bool:
    """As in "should be 1, 2 and 3" or "should be 68, plus tax"."""
    rest = [later for later in note.after(clause)[:1] if later.sentence == clause.sentence]
    return any(_GOES_ON.match(later.plain) for later in rest)


def _is_about_the_answer(form: Form, clause: Clause, note: Note, trace: Trace, rival: str) -> bool:
    if wants_a_text(trace.user_prompt) or trace.failure_mode == "format_break":
        return False
    question = stems(asked(trace.user_prompt))
    for other in note.besides(clause):
        if any(stems(word) - question for word in _ABOUT_FORM.findall(other.plain)):
            return False
        blamed = _BLAMES.fullmatch(other.plain)
        part = blamed and (blamed["before"] or blamed["after"])
        if part and len(values(trace.llm_output)) > 1 and not _is_what_was_asked(part, trace):
            return False  # "The delivery fee is wrong, should be 9"
    if form == "demanded":
        return True
    if form == "bare" and not rival and any(o.plain[:4] != "not " for o in note.besides(clause)):
        return False  # a ticket, a date, a colleague, or the size of the error
    # A right reply to "Can I still return it?" need not give the figure that settles it.
    return not is_yes_or_no(trace.user_prompt)


def _yes_or_no(answer: str, form: Form, trace: Trace) -> Statement | None:
    # A bare "no" may be the reviewer's verdict, and "No, it is not…" is a claim in free words.
    if form in ("bare", "sourced") or not is_yes_or_no(trace.user_prompt):
        return None
    said_the_opposite = checks.answer_is(Reply.of(trace), _OPPOSITE[answer])
    return names.yes_or_no_statement(answer) if said_the_opposite else None
