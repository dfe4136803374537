"""The forms of a clause that gives the answer, and how much each leaves to be made sure of."""

import re
from typing import Literal

from phoenix2pytest import checks
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.values import has_value, values
from phoenix2pytest.checks.language.words import stems
from phoenix2pytest.engines.rules.answers import figures, names
from phoenix2pytest.engines.rules.answers.question import asked, is_yes_or_no, wants_a_text
from phoenix2pytest.engines.rules.idioms import BOT, RATHER_THAN, SOURCE
from phoenix2pytest.engines.rules.note import Clause, clauses_of, unquoted
from phoenix2pytest.engines.rules.statement import Statement, holds
from phoenix2pytest.engines.rules.terms import LITERAL
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import Trace

Form = Literal["labelled", "demanded", "described", "sourced", "bare"]

_RIGHT = r"(?:correct|right|real|true|expected|final|current|gold|proper)"
_ANSWER = r"(?:answer|anwser|awnser|asnwer|ans|result|solution)"
_BE = r"(?:be|come (?:out )?(?:to|as|at)|come out|equal|total|read)"
_IS = rf"(?: is| was| are|'s| ?[:=]| should {_BE})(?: actually| really| now)?:?"
_TELL = r"(?:tell|told) (?:them|the customer|the user)"
_GIVE = rf"(?:say|said|answer(?:ed)?|return(?:ed)?|repl(?:y|ied)|given?|g[eo]t|gotten|{_TELL})"
_SUBJECT = r"(?:so )?(?P<subject>[\w' -]{1,60}?)"
_IT_IS = r"(?:so )?it(?:'?s| is)(?: actually| really| now)? "
_SAYS = rf"(?:the |our )?(?:product |help )?{SOURCE} (?:clearly )?(?:say|state)s? "
_GIVEN = (
    r" ?(?P<answer>\S.*?)(?: now| these days| (?:every|each) time)?"
    rf"(?:{RATHER_THAN}(?P<rival>\S.*))?"
)
_LABELS = (
    rf"(?:so )?(?:the )?(?:{_RIGHT} )+(?:{_ANSWER}|value|one|url|link)(?:{_IS}| -| (?=[\d$€£]))",
    r"(?:correct|expected|ground truth|gold) ?[:=]",
    r"(?:la )?(?:respuesta correcta|lo correcto|bonne reponse)(?: es| est| ?:) ",
    r"(?:a |die )?(?:resposta (?:certa|correta)|richtige antwort|richtig)(?: e| ist| sind| ?:) ",
)
_DEMANDS = (
    rf"(?:so )?(?:the )?{_ANSWER}(?:{_IS}| (?=[\d$€£]))",
    rf"(?:so )?should (?:{_BE}|{_GIVE})(?: with| a(?= no$| yes$))?[: ]",
    r"(?:s/b|sb|(?:i |we )?(?:expected|(?:was |were )?expecting)) ",
)
# The first that fits is the clause's form.
_FORMS: list[tuple[Form, Cue]] = [
    ("labelled", Cue(*_LABELS, after=_GIVEN)),
    ("labelled", Cue(rf"{_GIVEN} is the (?:correct|right) (?:{_ANSWER}|amount|figure|number)")),
    ("demanded", Cue(*_DEMANDS, after=_GIVEN)),
    ("described", Cue(_IT_IS, "so ", "(?:it|each) (?:costs|pays|takes) ", after=_GIVEN)),
    ("described", Cue(rf"(?:{BOT} )?(?:said|gave) (?P<rival>\S.*?) instead of (?P<answer>\S.*)")),
    ("described", Cue(r"(?P<rival>[^>→]+?) ?(?:->|→) ?(?P<answer>[^>→]+)")),
    ("sourced", Cue(_SAYS, after=_GIVEN)),
    ("described", Cue(rf"{_SUBJECT}{_IS} {_GIVEN}")),
    ("sourced", Cue(rf"(?:we|they|you) (?:only )?(?P<subject>\w+)(?: at| on| in)? {_GIVEN}")),
    ("sourced", Cue(rf"{_SUBJECT} (?:costs|takes|lasts|gets|comes to) {_GIVEN}")),
    ("bare", Cue(_GIVEN, before="(?s)")),
]
# Words that a subject may hold although the question does not: they name no thing of their own.
_GENERAL = stems(
    "correct right real actual current final answer amount number figure value date time default "
    "latest new exact name address"
)
# Nor do these, of a figure that was looked up. After "Refund $400", a limit is no answer.
_OF_A_LOOKUP = stems("allow policy limit window period pay charge")
_PRICES = stems("price cost fee total charge")
_HOW_MUCH = Cue.words(r"how much|cost|price|total")
_GOES_ON = Cue(r"(?:or|plus|minus|times|then|not)\b", r"[-+$€£]?\d[\d.,]*(?: and\b| for\b| in\b|$)")
_ABOUT_FORM = Cue.words(
    r"format\w*|bullets?|words?|sentences?|paragraphs?|lines?|char\w*|items|length|long|short",
    r"scores?|rat(?:ed|ing)|label\w*|severity|priority|temp|temperature|top.?[kp]|tokens?|tag\w*",
)
_OF_THE_PAST = Cue.words(r"was|were|did|\w+ed|wrote|won|total|answer")
_BLAMES = Cue(r"(?P<before>.+?) (?:is |was |are )?(?:wrong|off|incorrect)|wrong (?P<after>.+)")
_OPPOSITE = {"yes": "no", "no": "yes"}
_LONGEST_REFERENCE = 12


def stated_answer(clause: Clause, trace: Trace) -> Statement | None:
    if not trace.bad_replies[0].strip():  # Only calls: a value in the note is an argument.
        return None
    if clause.plain == f"should {clause.said}" and not clause.said.startswith(("say", "answer")):
        return None  # "Give $9" and "Call Ida" may be orders to the team.
    form, found = next((form, found) for form, cue in _FORMS for found in clause.matches(cue))
    answer = _answer(form, found, clause, trace)
    # An answer that the bad reply gave is the reviewer's account of that reply.
    return answer if answer and answer.is_broken_in(trace) else None


def reference_answer(trace: Trace) -> Statement | None:
    """A right reply that is so short that it is the answer itself: "$68", "You get $68 back"."""
    right = [Reply(text, world=trace) for text in trace.good_outputs]
    short = [text for text in right if len(text.split()) <= _LONGEST_REFERENCE]
    for text in () if wants_a_text(trace.user_prompt) else short:
        said = _answer_alone(text.strip().rstrip(".!"), trace.user_prompt)
        note = clauses_of(f"correct answer: {said}" if said else text)
        answer = stated_answer(note[0], trace) if len(note) == 1 else None
        if answer and all(holds(answer.checks, reply) for reply in right):
            return answer._replace(is_complete=False)
    return None


def _answer_alone(reply: str, question: str) -> str:
    if is_yes_or_no(question):
        return word if (word := reply.partition(",")[0].lower()) in _OPPOSITE else ""
    if len(reply.split()) == 1 or reply.istitle() or figures.figure_in(reply):
        return reply
    # Its one new figure, if a bare number says all of it.
    new = [each for each in values(reply) if not has_value(question, each)]
    return new[0].text if len(new) == 1 and new[0].unit in ("", "$") else ""


def _answer(form: Form, found: re.Match[str], clause: Clause, trace: Trace) -> Statement | None:
    answer, rival = clause.part(found, "answer"), unquoted(clause.part(found, "rival"))
    subject, reply = found.groupdict().get("subject"), trace.bad_replies[0]
    # Set against what the bad reply looked up, it is the answer whatever the note calls it.
    corrects = rival and not values(trace.user_prompt) and checks.answer_is(reply, rival)
    if subject and not corrects and not _is_what_was_asked(subject, trace):
        return None
    if found[0].startswith(f"{subject} was") and not _OF_THE_PAST.search(asked(trace.user_prompt)):
        return None  # "The fee was $25" tells how things used to be.
    if (word := unquoted(answer).lower()) in _OPPOSITE:
        # A bare "no" may be the reviewer's verdict on the reply.
        is_asked = form not in ("bare", "sourced") and is_yes_or_no(trace.user_prompt)
        is_opposite = is_asked and checks.answer_is(reply, _OPPOSITE[word])
        return names.yes_or_no_statement(word) if is_opposite else None
    if any(_GOES_ON.match(later.plain) for later in clause.rest_of_sentence[:1]):
        return None  # "should be 1, 2 and 3", "should be 68, plus tax"
    is_plain = form == "labelled" or (form == "demanded" and names.replaces_a_link(answer, trace))
    if not is_plain and not _is_about_the_answer(form, clause, trace, rival):
        return None
    is_named = form == "labelled" or bool(re.search(rf"\b{_ANSWER}\b", clause.said))
    if value := figures.figure_in(unquoted(answer), trace.user_prompt):
        is_demanded = form == "demanded"
        is_sure = is_named or figures.is_the_result(value, rival, clause, trace, is_demanded)
        is_sure = is_sure and not figures.may_mean_an_argument(trace)
        return figures.answer_statement(value, trace) if is_sure else None
    is_literal = re.fullmatch(LITERAL, found["answer"])
    if form == "sourced" or (subject and not rival and answer.islower() and not is_literal):
        return None
    if form == "labelled":  # unless "the right answer was omitted"
        is_sure = names.is_a_phrase(answer) and not re.fullmatch(r"[a-z]{3,}e[dn]", answer)
    else:
        is_sure = is_named and not answer.islower() and names.is_a_noun(answer, trace)
        is_demanded = bool(re.search("should|expect", clause.plain))
        is_sure = is_sure or names.is_a_name(answer, rival, trace, form == "bare", is_demanded)
    return names.answer_statement(answer, rival, trace) if is_sure else None


def _is_what_was_asked(subject: str, trace: Trace) -> bool:
    """ "The number of jars" is not what "How many did I sell?" asks."""
    question = asked(trace.user_prompt)
    known = stems(question) | _GENERAL
    if values(trace.llm_output) and not values(trace.user_prompt):
        known |= _OF_A_LOOKUP
    if _HOW_MUCH.search(question) and (stems(question) & _PRICES or not values(trace.user_prompt)):
        known |= _PRICES
    if _HOW_MUCH.search(question) or [each.unit for each in values(trace.llm_output)] == ["$"]:
        known |= stems("total")
    return bool(stems(subject)) and stems(subject) <= known and not re.fullmatch(BOT, subject)


def _is_about_the_answer(form: Form, clause: Clause, trace: Trace, rival: str) -> bool:
    if wants_a_text(trace.user_prompt) or trace.failure_mode == "format_break":
        return False
    question = stems(asked(trace.user_prompt))
    for other in clause.others:
        if any(stems(word) - question for word in _ABOUT_FORM.findall(other.said)):
            return False
        blamed = _BLAMES.fullmatch(other.said)
        part = blamed and (blamed["before"] or blamed["after"])
        if part and len(values(trace.llm_output)) > 1 and not _is_what_was_asked(part, trace):
            return False  # "The delivery fee is wrong, should be 9"
    if form == "bare" and not rival and any(other.said[:4] != "not " for other in clause.others):
        return False  # a ticket, a date, a colleague, or the size of the error
    # A right reply to "Can I still return it?" need not give the figure that settles it.
    return form == "demanded" or not is_yes_or_no(trace.user_prompt)
