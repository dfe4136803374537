"""Redact, recognise, prove, write: what the command, `generate` and the web page all run."""

from collections import deque
from collections.abc import Iterable, Sequence
from multiprocessing.pool import ThreadPool

from phoenix2pytest.case import Case
from phoenix2pytest.engines import Engines
from phoenix2pytest.errors import P2PError, Unprovable
from phoenix2pytest.prove import ProvenTest, proven_test
from phoenix2pytest.read.failures import Reading
from phoenix2pytest.redact import Redactor
from phoenix2pytest.report import CaseResult, Progress, Report
from phoenix2pytest.write import Suite
from phoenix2pytest.write.identity import Sighting, digest
from phoenix2pytest.write.recognise import recognise, sources_by_case
from phoenix2pytest.write.repeats import (
    UNSTABLE,
    Coverage,
    Repeats,
    grouped,
    other_outputs,
    record_of,
    with_followers,
)

CHANGED = "Its label or note changed. Run with --refresh to regenerate the test."
EDITED = (
    "Its label or note changed, but the test was edited or moved, so it stays. "
    "Delete the test and its case file to regenerate it."
)
DELETED = (
    "Its test was deleted, or moved out of this folder. "
    "If it was deleted and you want it back, delete cases/{}.json too."
)

# How many new tests a kill may cost. A count, unlike a clock, gives the same files on every run.
_SAVE_EVERY = 2000


def run_pipeline(
    reading: Reading,
    suite: Suite,
    engines: Engines,
    redactor: Redactor,
    *,
    refresh: bool = False,
    known_failing: bool = False,
    progress: Progress = lambda step, done, total: None,
) -> Report:
    """Give every failure a proven test in `suite`, or a reason why it has none."""
    results: dict[Sighting, CaseResult] = {}
    for done, original in enumerate(reading.failures):
        progress("Redacting", done, len(reading.failures))
        failure, counts = redactor.redact(original)
        results[Sighting.of(failure)] = CaseResult(
            failure.id, failure.trace.failure_mode, redacted=counts, failure=failure
        )

    run = _Run(results, suite, engines, known_failing, progress)
    try:
        run.make_tests(run.new_work(refresh))
    finally:
        suite.save()
    run.describe_tests()

    unreadable = [
        CaseResult(redactor.text(row.id), row.failure_mode, reason=redactor.text(row.reason))
        for row in reading.unreadable
    ]
    return Report(
        [*results.values(), *unreadable],
        engines.description,
        engines.usage,
        notices=[*map(redactor.text, reading.notices), *engines.notices, *suite.layout.notices],
        errors=list(dict.fromkeys(run.errors)),
    )


class _Run:
    """Sightings are grouped into repeats. Each group joins a case, becomes one, or is skipped."""

    def __init__(
        self,
        results: dict[Sighting, CaseResult],
        suite: Suite,
        engines: Engines,
        known_failing: bool,
        progress: Progress,
    ) -> None:
        self.errors: list[str] = []
        self._results = results
        self._suite = suite
        self._engines = engines
        self._known_failing = known_failing
        self._progress = progress
        self._uses_a_model = any(engine.name != "rules" for engine in engines.engines)
        self._matches = recognise(list(results), suite.cases.values())
        self._coverage = Coverage(suite.cases.values())
        self._proofs: dict[str, ProvenTest] = {}
        self._failed: list[Repeats] = []
        self._open: set[Repeats] = set()
        self._total = 0

    def new_work(self, refresh: bool) -> list[Repeats]:
        """Settle the failures that the suite knows, and return the others."""
        for sighting, match in self._matches.items():
            self._results[sighting].case_id = match.case.id
            self._results[sighting].reason = CHANGED if match.changed else None
        changed = {s for s, match in self._matches.items() if refresh and match.changed}
        leaving = sources_by_case(self._matches[sighting] for sighting in changed)

        work, replaced = [], set()
        for group in grouped(s for s in self._results if s in changed or s not in self._matches):
            case = next((self._matches[s].case for s in group.sightings if s in changed), None)
            if case and case.id not in replaced and group.supersedes(case, leaving[case.id]):
                if not self._suite.is_untouched(case):
                    self._explain(group, EDITED, case)
                    continue
                group.replaces = case
                replaced.add(case.id)
                self._coverage.remove(case)  # nothing may join a test that is about to go
            work.append(group)
        return work

    def make_tests(self, groups: Sequence[Repeats]) -> None:
        self._open, self._total = set(groups), len(groups)
        followers = with_followers(self._uncovered(groups))
        self._prove_all(followers)
        # What is still open was expected to join a test, and could not.
        self._prove_all({group: [] for group in self._uncovered(groups)})
        for group in self._failed:  # or the next run would find the later test, and change a file
            self._join_if_covered(group)

    def describe_tests(self) -> None:
        for result in self._results.values():
            if result.case_id is None:
                continue
            case = self._suite.cases[result.case_id]
            result.failure_mode = case.trace.failure_mode
            result.test = self._suite.test_of(case.id)
            if result.test is None:
                result.reason = DELETED.format(case.id)
                continue
            result.status = "written" if case.id in self._suite.written else "kept"
            result.proven = self._proofs.get(case.id)
            if case.generated:
                result.engine = case.generated.engine
                result.needs_review = self._suite.awaits_review(case)

    def _prove_all(self, followers: dict[Repeats, list[Repeats]]) -> None:
        """Proofs overlap, and their results are taken in order."""
        if not self._uses_a_model or len(followers) < 2:
            for group, its_followers in followers.items():
                self._take(group, self._attempt(group), its_followers)
            return
        # Its threads are daemons, so Ctrl-C need not wait for a slow model.
        with ThreadPool(min(self._engines.concurrency, len(followers))) as pool:
            waiting = deque((g, pool.apply_async(self._attempt, [g])) for g in followers)
            try:
                while waiting:
                    group, job = waiting.popleft()
                    if not job.ready():
                        self._suite.save()  # what was paid for is safe while we wait
                    self._take(group, job.get(), followers[group])
            except KeyboardInterrupt:
                for group, job in [(group, job) for group, job in waiting if job.ready()]:
                    self._take(group, job.get(), [])
                raise

    def _attempt(self, group: Repeats) -> ProvenTest | Exception:
        try:
            if self._uses_a_model and (reason := self._suite.skip_reason(self._attempt_id(group))):
                return Unprovable(reason)
            return proven_test(group.failure.trace, self._engines.engines, group.failure.details)
        except Exception as error:  # noqa: BLE001 - one odd trace must not stop the others
            return error

    def _attempt_id(self, group: Repeats) -> str:
        trace = group.failure.trace
        return digest(group.first.source.review, trace.other_outputs, self._engines.description)

    def _take(
        self, group: Repeats, outcome: ProvenTest | Exception, followers: list[Repeats]
    ) -> None:
        self._open.discard(group)
        if isinstance(outcome, Exception):
            self._give_up(group, outcome)
        elif case := self._coverage.case_with(group, outcome):
            self._join(group, case)
        elif not self._join_if_covered(group):
            self._add_case(group, outcome)
        if isinstance(outcome, ProvenTest | Unprovable):
            self._results[group.first].rejected = outcome.rejected
        for follower in followers:
            self._join_if_covered(follower)
        if self._suite.unsaved >= _SAVE_EVERY:
            self._suite.save()
        self._progress("Proving tests", self._total - len(self._open), self._total)

    def _give_up(self, group: Repeats, error: Exception) -> None:
        reason = str(error)
        if not isinstance(error, P2PError):
            reason = f"A fault in phoenix2pytest, not in the trace: {error!r}"
        if not isinstance(error, Unprovable):
            self.errors.append(reason)
        elif self._uses_a_model:  # the rules cost nothing to try again, and may have improved
            self._suite.remember_skip(self._attempt_id(group), group.failure.id, reason)
        if group.replaces:
            reason = f"Its label or note changed, but the old test stays. {reason}"
            self._coverage.add(group.replaces)
        self._explain(group, reason)
        self._failed.append(group)

    def _add_case(self, group: Repeats, proven: ProvenTest) -> None:
        old = group.replaces
        case_id = old.id if old else group.first.source.review
        while not old and case_id in self._suite.cases:  # a case that was refreshed keeps its id
            case_id = digest(case_id)
        case = Case(
            id=case_id,
            trace=proven.trace,
            good_replies=proven.passed_on,
            generated=record_of(proven),
            sources=old.sources if old else [],
        )
        dataset = f"{group.failure.project or 'phoenix2pytest'}/{proven.trace.failure_mode}"
        self._suite.add(case, proven, dataset=dataset, known_failing=self._known_failing)
        self._coverage.add(case)
        self._proofs[case.id] = proven
        self._join(group, case)

    def _uncovered(self, groups: Iterable[Repeats]) -> list[Repeats]:
        return [g for g in groups if g in self._open and not self._join_if_covered(g)]

    def _join_if_covered(self, group: Repeats) -> bool:
        if case := self._coverage.case_for(group):
            self._join(group, case)
        return case is not None

    def _join(self, group: Repeats, case: Case) -> None:
        refreshed = (self._matches[s] for s in group.sightings if s in self._matches)
        for case_id, sources in sources_by_case(refreshed).items():
            self._suite.remove_sources(case_id, sources)
        self._suite.add_sources(case, [sighting.source for sighting in group.sightings])
        if case.trace.failure_mode == UNSTABLE:
            case.trace.other_outputs = other_outputs(case.trace, [group.failure.trace])
        self._open.discard(group)
        self._explain(group, None, case)

    def _explain(self, group: Repeats, reason: str | None, case: Case | None = None) -> None:
        for sighting in group.sightings:
            result = self._results[sighting]
            result.reason = reason
            result.case_id = case.id if case else result.case_id
