"""Carry out a plan: each group of repeats joins a case, becomes one, or is skipped."""

from collections.abc import Container, Iterable
from functools import partial

from phoenix2pytest.case import Case, GeneratedTest
from phoenix2pytest.digests import digest
from phoenix2pytest.errors import P2PError, Unprovable
from phoenix2pytest.pipeline.attempts import Attempts, Outcome
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.plan.planning import Plan
from phoenix2pytest.plan.recognise import sources_by_case
from phoenix2pytest.plan.repeats import Repeats, other_outputs, with_followers
from phoenix2pytest.prove import ProvenTest
from phoenix2pytest.prove.coverage import Coverage
from phoenix2pytest.report import Progress
from phoenix2pytest.schema import UNSTABLE
from phoenix2pytest.write import Suite

# How many new tests a kill may cost. A count, unlike a clock, gives the same files on every run.
_SAVE_EVERY = 2000


class Placement:
    def __init__(
        self,
        plan: Plan,
        suite: Suite,
        guessed: Container[str],
        *,
        known_failing: bool,
        progress: Progress,
    ) -> None:
        self.case_ids = {one: match.case.id for one, match in plan.known.items()}
        self.reasons = dict(plan.out_of_date)
        """Why an occurrence has no test, or one that no longer fits."""
        self.rejected: dict[Occurrence, list[tuple[str, str]]] = {}
        self.proofs: dict[str, ProvenTest] = {}
        self.errors: dict[str, None] = {}
        self._plan, self._suite, self._guessed = plan, suite, guessed
        self._known_failing, self._progress = known_failing, progress
        # Nothing may join a test that is about to go.
        going = {group.replaces.id for group in plan.work if group.replaces}
        self._coverage = Coverage(case for case in suite.cases.values() if case.id not in going)
        self._open = set(plan.work)
        self._failed: list[Repeats] = []

    def place_all(self, attempts: Attempts) -> None:
        followers = with_followers(self._uncovered(self._plan.work))
        attempts.run(followers, partial(self._take, followers))
        # What is still open was expected to join a test, and could not.
        attempts.run(self._uncovered(self._plan.work), partial(self._take, {}))
        for group in self._failed:  # or the next run would find the later test, and change a file
            self._join_if_covered(group)

    def _take(
        self, followers: dict[Repeats, list[Repeats]], group: Repeats, outcome: Outcome
    ) -> None:
        self._open.discard(group)
        if isinstance(outcome, Exception):
            self._give_up(group, outcome)
        elif case := self._coverage.case_with(group, outcome):
            self._join(group, case)
        elif not self._join_if_covered(group):
            self._add_case(group, outcome)
        if isinstance(outcome, ProvenTest | Unprovable):
            self.rejected[group.first] = outcome.rejected
        self._uncovered(followers.get(group, ()))
        if self._suite.unsaved >= _SAVE_EVERY:
            self._suite.save()
        total = len(self._plan.work)
        self._progress("Proving tests", total - len(self._open), total)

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
        self.reasons |= dict.fromkeys(group.occurrences, reason)
        self._failed.append(group)

    def _add_case(self, group: Repeats, proven: ProvenTest) -> None:
        old, candidate = group.replaces, proven.candidate
        case_id = old.id if old else group.first.source.review
        while not old and case_id in self._suite.cases:  # a case that was refreshed keeps its id
            case_id = digest(case_id)
        trace = proven.trace
        if old and not group.changes_mode_of(old) and trace.group != old.trace.group:
            trace = trace.model_copy(update={"category": old.trace.group})  # the test stays put
        case = Case(
            id=case_id,
            trace=trace,
            examples=candidate.examples,
            generated=GeneratedTest.of(candidate, proven.engine, proven.run_on),
            sources=old.sources if old else [],
        )
        project = group.failure.project
        self._suite.add(case, candidate, project=project, known_failing=self._known_failing)
        self._coverage.add(case)
        self.proofs[case.id] = proven
        self._join(group, case)

    def _uncovered(self, groups: Iterable[Repeats]) -> list[Repeats]:
        """Let each open group join a test that guards it, and return the others."""
        return [g for g in groups if g in self._open and not self._join_if_covered(g)]

    def _join_if_covered(self, group: Repeats) -> bool:
        if case := self._coverage.case_for(group):
            self._join(group, case)
        return case is not None

    def _join(self, group: Repeats, case: Case) -> None:
        known = self._plan.known
        refreshed = (known[one] for one in group.occurrences if one in known)
        for case_id, sources in sources_by_case(refreshed).items():
            self._suite.remove_sources(case_id, sources)
        self._suite.add_sources(case, [one.source for one in group.occurrences])
        if case.trace.failure_mode == UNSTABLE:
            case.trace.other_outputs = other_outputs(case.trace, [group.failure.trace])
        self._open.discard(group)
        for one in group.occurrences:
            self.case_ids[one] = case.id
            self.reasons.pop(one, None)
