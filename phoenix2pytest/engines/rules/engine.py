"""Gathers all that is stated about a failure into one candidate."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from phoenix2pytest.candidate import Candidate, Check
from phoenix2pytest.engines.rules import conduct, wording
from phoenix2pytest.engines.rules.answers import clauses as answers
from phoenix2pytest.engines.rules.details import extracted
from phoenix2pytest.engines.rules.formats import rules as formats
from phoenix2pytest.engines.rules.note import Clause, clauses_of
from phoenix2pytest.engines.rules.statement import Statement
from phoenix2pytest.engines.rules.tools import arguments, calls
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.schema import UNSTABLE, ExtractorResponse, Trace
from phoenix2pytest.strategies import SAMPLED, strategy_of

Rule = Callable[[Clause, Trace], Statement | None]

# The first that can read a clause has it. So "should be 3 sentences" is a format, not an answer.
_RULES: Sequence[Rule] = (
    conduct.stated_conduct,
    calls.stated_call,
    arguments.stated_arguments,
    formats.stated_format,
    wording.stated_wording,
    answers.stated_answer,
    arguments.blamed_declaration,
    formats.blamed_demand,
)
# A piece of a clause may be about one step or one part, so it is never read as the answer.
_FOR_A_PIECE: Sequence[Rule] = (conduct.stated_conduct, calls.stated_call, wording.stated_wording)


class RulesEngine:
    """Needs no key and no network, and gives the same test for the same failure every time."""

    name = "rules"

    def candidates(
        self, trace: Trace, details: ExtractorResponse | None = None
    ) -> Iterator[Candidate]:
        if details:
            mode = trace.failure_mode or details.failure_mode
            trace = trace.model_copy(update={"failure_mode": mode})
            if statement := extracted(details):
                yield _candidate(trace, [statement], covers_note=True)
                return
        note = clauses_of(trace.ideal_behavior or (details.expected_behavior if details else ""))
        readings = [each for clause in note for each in _readings(clause, trace)]
        noted = list(filter(None, readings))
        stated = [*noted, *filter(None, [conduct.wrong_refusal(trace, note, noted)])]
        with suppress(CouldNotTell):
            stated += [] if noted else filter(None, _shown(trace, has_a_note=bool(note)))
            stated = stated or list(filter(None, [conduct.disagreement(trace)]))
        if stated and not _contradict(_checks(noted)):
            is_complete = all(readings) and all(statement.is_complete for statement in stated)
            yield _candidate(trace, stated, covers_note=is_complete)


def _readings(clause: Clause, trace: Trace) -> list[Statement | None]:
    """Of the whole clause or, failing that, of each of its pieces."""
    if (whole := _reading(_RULES, clause, trace)) or len(pieces := clause.pieces()) < 2:
        return [whole]
    first = _reading([*_FOR_A_PIECE, formats.stated_format], pieces[0], trace)
    return [first, *(_reading(_FOR_A_PIECE, piece, trace) for piece in pieces[1:])]


def _reading(rules: Sequence[Rule], clause: Clause, trace: Trace) -> Statement | None:
    with suppress(CouldNotTell):  # A test that cannot judge the recorded reply would prove nothing.
        return next(filter(None, (rule(clause, trace) for rule in rules if clause.is_firm)), None)
    return None


def _shown(trace: Trace, *, has_a_note: bool) -> Iterator[Statement | None]:
    """A broken demand is the failure only if neither note nor label speaks of something else."""
    if not has_a_note and trace.failure_mode in (None, "format_break", "tool_use_error"):
        yield arguments.broken_declaration(trace)
    if not has_a_note and trace.failure_mode in (None, "format_break"):
        yield formats.broken_demands(trace)
    yield answers.reference_answer(trace)


def _contradict(asserted: list[Check]) -> bool:
    """Two different answers, or one check both ways, mean that a clause was misread."""
    given = {str(check.arguments) for check in asserted if check.function == "answer_is"}
    required = (check for check in asserted if check.expect == "true")
    return len(given) > 1 or any(check.negated() in asserted for check in required)


def _checks(stated: list[Statement]) -> list[Check]:
    asserted = [check for statement in stated for check in statement.checks]
    return [check for index, check in enumerate(asserted) if check not in asserted[:index]]


def _candidate(trace: Trace, stated: list[Statement], *, covers_note: bool) -> Candidate:
    mode, asserted = trace.failure_mode or stated[0].mode, _checks(stated)
    return Candidate(
        basis="stated",
        failure_mode=mode,
        strategy=SAMPLED if mode == UNSTABLE else strategy_of(asserted[0]) or SAMPLED,
        checks=asserted,
        expected=" ".join(dict.fromkeys(statement.expected for statement in stated)),
        evidence=next((s.evidence for s in stated if s.evidence in trace.llm_output), ""),
        name=stated[0].name,
        covers_note=covers_note,
    )
