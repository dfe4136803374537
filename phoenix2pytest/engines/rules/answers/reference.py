"""A right reply that is so short that it is the answer itself."""

from phoenix2pytest.checks.language.values import has_value, values
from phoenix2pytest.engines.rules.answers import figures, names
from phoenix2pytest.engines.rules.answers.clauses import stated_answer
from phoenix2pytest.engines.rules.answers.question import is_yes_or_no, wants_a_name, wants_a_text
from phoenix2pytest.engines.rules.note import Note
from phoenix2pytest.engines.rules.statement import Statement, holds
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import Trace

_MOST_WORDS = 12


def reference_answer(trace: Trace) -> Statement | None:
    if wants_a_text(trace.user_prompt) or not Reply.of(trace).strip():
        return None
    right = [Reply(text, world=trace) for text in trace.good_outputs]
    for text in trace.good_outputs:
        answer = _answer(text.strip().rstrip(".!"), trace)
        if answer and answer.is_broken_in(trace) and all(holds(answer.checks, r) for r in right):
            return answer._replace(is_complete=False)
    return None


def _answer(text: str, trace: Trace) -> Statement | None:
    if len(text.split()) > _MOST_WORDS:
        return None
    if is_yes_or_no(trace.user_prompt):
        word = text.partition(",")[0].lower()
        return names.yes_or_no_statement(word) if word in ("yes", "no") else None
    if value := figures.figure_in(text):
        return figures.answer_statement(value, trace)
    is_a_label = len(trace.llm_output.split()) == len(text.split()) == 1
    if names.is_a_phrase(text) and (is_a_label or wants_a_name(trace.user_prompt)):
        is_a_name = is_a_label or len(text.split()) == 1 or text.istitle()
        if is_a_name:
            return names.answer_statement(text, "", trace)
    note = Note.read(text)
    if len(note.clauses) != 1:
        return None
    if answer := stated_answer(note.clauses[0], note, trace):
        return answer
    # "You get $68 back": its one new figure, if a bare number says all of it.
    new = [value for value in values(text) if not has_value(trace.user_prompt, value)]
    if len(new) == 1 and (new[0].unit in ("", "$")) and values(trace.llm_output):
        return figures.answer_statement(new[0], trace)
    return None
