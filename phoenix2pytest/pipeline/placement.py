"""Carry out a plan: each group of repeats joins a case, becomes one, or is skipped."""

from collections.abc import Container, Iterable, Mapping
from functools import cached_property

from phoenix2pytest.case import Case, GeneratedTest
from phoenix2pytest.digests import digest
from phoenix2pytest.errors import P2PError, Unprovable
from phoenix2pytest.pipeline.attempts import Attempts, Outcome
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.plan.planning import Plan
from phoenix2pytest.plan.repeats import Repeats, leaders, other_outputs
from phoenix2pytest.prove import ProvenTest
from phoenix2pytest.prove.coverage import Coverage
from phoenix2pytest.report import CaseResult, Progress
from phoenix2pytest.schema import UNSTABLE
from phoenix2pytest.write import Suite


class Placement:
    """Each occurrence's row gets its case, or the reason why it has none that fits."""

    def __init__(
        self,
        plan: Plan,
        suite: Suite,
        rows: Mapping[Occurrence, CaseResult],
        guessed: Container[str],
        *,
        known_failing: bool,
    ) -> None:
        for one, match in plan.known.items():
            rows[one].case_id, rows[one].reason = match.case.id, plan.out_of_date.get(one)
        self.proofs: dict[str, ProvenTest] = {}
        self.errors: dict[str, None] = {}
        self._plan, self._suite, self._rows, self._guessed = plan, suite, rows, guessed
        self._known_failing = known_failing
        self._open = set(plan.work)

    def place_all(self, attempts: Attempts, progress: Progress) -> None:
        work, failed = self._plan.work, []

        def take(group: Repeats, outcome: Outcome) -> None:
            self._take(group, outcome)
            if isinstance(outcome, Exception):
                failed.append(group)
            progress("Proving tests", len(work) - len(self._open), len(work))

        attempts.run(leaders(self._uncovered(work)), take)
        # What is still open was expected to join a leader's test, and could not.
        attempts.run(self._uncovered(work), take)
        for group in failed:  # or the next run would find the later test, and change a file
            self._join_if_covered(group)

    @cached_property
    def _coverage(self) -> Coverage:
        """Nothing may join a test that is about to go."""
        going = {group.replaces.id for group in self._plan.work if group.replaces}
        return Coverage(case for case in self._suite.cases.values() if case.id not in going)

    def _take(self, group: Repeats, outcome: Outcome) -> None:
        self._open.discard(group)
        if isinstance(outcome, ProvenTest | Unprovable) and group.occurrences:
            self._rows[group.first].rejected = outcome.rejected
        if isinstance(outcome, Exception):
            self._give_up(group, outcome)
        elif case := self._coverage.case_with(group, outcome):
            self._join(group, case)
        elif not self._join_if_covered(group):
            self._add_case(group, outcome)

    def _give_up(self, group: Repeats, error: Exception) -> None:
        reason = str(error)
        if not isinstance(error, P2PError):
            reason = f"A fault in phoenix2pytest, not in the trace: {error!r}"
        if not isinstance(error, Unprovable):
            self.errors[reason] = None
        if (old := group.replaces) and old.id in self._guessed and isinstance(error, Unprovable):
            self._suite.withdraw(old)
            reason = f"Its test came from a guess, and was withdrawn. {reason}"
        elif old:
            self._coverage.add(old)
            reason = f"Its test could not be made again, so the old one stays. {reason}"
        for one in group.occurrences:
            self._rows[one].reason = reason

    def _add_case(self, group: Repeats, proven: ProvenTest) -> None:
        old, candidate, trace = group.replaces, proven.candidate, proven.trace
        case_id = old.id if old else group.first.source.review
        while not old and case_id in self._suite.cases:  # a case that was refreshed keeps its id
            case_id = digest(case_id)
        if old and not group.changes_mode_of(old) and trace.group != old.trace.group:
            trace = trace.model_copy(update={"category": old.trace.group})  # the test stays put
        self._move(group, case_id)
        case = Case(
            id=case_id,
            trace=trace,
            examples=candidate.examples,
            generated=GeneratedTest.of(candidate, proven.engine, proven.run_on),
            sources=[*(old.sources if old else ()), *group.sources],
        )
        project = group.failure.project
        self._suite.add(case, candidate, project=project, known_failing=self._known_failing)
        self._coverage.add(case)
        self.proofs[case_id] = proven

    def _uncovered(self, groups: Iterable[Repeats]) -> list[Repeats]:
        """Let each open group join a test that guards it, and return the others."""
        return [g for g in groups if g in self._open and not self._join_if_covered(g)]

    def _join_if_covered(self, group: Repeats) -> bool:
        if case := self._coverage.case_for(group):
            self._join(group, case)
        return case is not None

    def _join(self, group: Repeats, case: Case) -> None:
        self._move(group, case.id)
        # In an older case they go on top, where each line ends in a comma and merges easily.
        place = len(case.sources) if case.id in self.proofs else 0
        case.sources[place:place] = group.sources
        if case.trace.failure_mode == UNSTABLE:
            case.trace.other_outputs = other_outputs(case.trace, [group.failure.trace])
        self._suite.update(case)

    def _move(self, group: Repeats, case_id: str) -> None:
        """Take its occurrences out of the cases that listed them under an earlier review."""
        for old_id, sources in self._plan.sources_of(group.occurrences).items():
            if old := self._suite.cases.get(old_id):  # unless it was withdrawn
                old.sources = [source for source in old.sources if source not in sources]
                self._suite.update(old)
        self._open.discard(group)
        for one in group.occurrences:
            self._rows[one].case_id, self._rows[one].reason = case_id, None
