"""Gathers all that is stated about a failure into one candidate."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from phoenix2pytest.candidate import Candidate, Check
from phoenix2pytest.engines.rules import answers, conduct, formats, tools, wording
from phoenix2pytest.engines.rules.details import extracted
from phoenix2pytest.engines.rules.note import Clause, Note
from phoenix2pytest.engines.rules.statement import Statement
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.schema import AssertionStrategy, ExtractorResponse, Trace
from phoenix2pytest.strategies import SAMPLED, strategy_of

Rule = Callable[[Clause, Note, Trace], Statement | None]

# The first that can read a clause has it. So "should be 3 sentences" is a format, not an answer.
_RULES: Sequence[Rule] = (
    conduct.stated_conduct,
    tools.stated_call,
    tools.stated_arguments,
    formats.stated_format,
    wording.stated_wording,
    answers.stated_answer,
    tools.blamed_declaration,
    formats.blamed_demand,
)
# A piece of a clause may be about one step or one part, so it is never read as the answer.
_FOR_A_PIECE: Sequence[Rule] = (conduct.stated_conduct, tools.stated_call, wording.stated_wording)
# What the trace shows is the failure only if the note does not speak of something else.
_WITHOUT_A_NOTE = (tools.broken_declaration, formats.broken_demands)


class RulesEngine:
    """Needs no key and no network, and gives the same test for the same failure every time."""

    name = "rules"

    def candidates(
        self, trace: Trace, details: ExtractorResponse | None = None
    ) -> Iterator[Candidate]:
        if details:
            mode = trace.failure_mode or details.failure_mode
            trace = trace.model_copy(update={"failure_mode": mode})
            if statement := extracted(trace, details):
                yield _candidate(trace, [statement], covers_note=True)
                return
        note = Note.read(trace.ideal_behavior or (details.expected_behavior if details else None))
        readings = [each for clause in note.clauses for each in _readings(clause, note, trace)]
        noted = [statement for statement in readings if statement]
        if _contradict(noted):
            return
        if stated := [*noted, *_shown(trace, note, noted)]:
            is_complete = all(readings) and all(statement.is_complete for statement in stated)
            yield _candidate(trace, stated, covers_note=is_complete)


def _readings(clause: Clause, note: Note, trace: Trace) -> list[Statement | None]:
    """Of the whole clause or, failing that, of each of its pieces."""
    whole, pieces = _reading(_RULES, clause, note, trace), clause.pieces()
    if whole or len(pieces) < 2:
        return [whole]
    note = Note([*note.before(clause), *pieces, *note.after(clause)])
    first = _reading([*_FOR_A_PIECE, formats.stated_format], pieces[0], note, trace)
    return [first, *(_reading(_FOR_A_PIECE, piece, note, trace) for piece in pieces[1:])]


def _reading(rules: Sequence[Rule], clause: Clause, note: Note, trace: Trace) -> Statement | None:
    readings = (rule(clause, note, trace) for rule in rules if clause.is_firm)
    try:
        return next(filter(None, readings), None)
    except CouldNotTell:  # A test that cannot judge the recorded reply would prove nothing.
        return None


def _shown(trace: Trace, note: Note, noted: list[Statement]) -> list[Statement]:
    """What the trace and its label state, beside the note."""
    refusal = conduct.wrong_refusal(trace, note, noted)
    if noted:
        return [refusal] if refusal else []
    found = [refusal]
    for rule in (answers.reference_answer, *(() if note.clauses else _WITHOUT_A_NOTE)):
        with suppress(CouldNotTell):
            found.append(rule(trace))
    return list(filter(None, found if any(found) else [conduct.disagreement(trace)]))


def _contradict(stated: list[Statement]) -> bool:
    """Two different answers, or one check both ways, mean that a clause was misread."""
    asserted = _checks(stated)
    given = {str(check.arguments) for check in asserted if check.function == "answer_is"}
    required = (check for check in asserted if check.expect == "true")
    return len(given) > 1 or any(check.negated() in asserted for check in required)


def _checks(stated: list[Statement]) -> list[Check]:
    asserted = [check for statement in stated for check in statement.checks]
    return [check for index, check in enumerate(asserted) if check not in asserted[:index]]


def _candidate(trace: Trace, stated: list[Statement], *, covers_note: bool) -> Candidate:
    first, asserted = stated[0], _checks(stated)
    mode = trace.failure_mode or first.mode
    own: AssertionStrategy = strategy_of(asserted[0]) or SAMPLED
    return Candidate(
        basis="stated",
        failure_mode=mode,
        strategy=SAMPLED if mode == "temperature_instability" else own,
        checks=asserted,
        expected=" ".join(dict.fromkeys(statement.expected for statement in stated)),
        evidence=next((s.evidence for s in stated if s.evidence in trace.llm_output), ""),
        name=first.name,
        covers_note=covers_note,
    )
