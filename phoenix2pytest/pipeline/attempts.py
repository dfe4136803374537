"""Search for many failures' tests. Calls overlap, and none is paid for twice."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from multiprocessing.pool import AsyncResult, ThreadPool

from phoenix2pytest.case import FORMAT_VERSION
from phoenix2pytest.digests import digest
from phoenix2pytest.engines import Engines
from phoenix2pytest.errors import P2PError, Unprovable
from phoenix2pytest.llm.chat import Json, UnusableReply
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.plan.repeats import Repeats
from phoenix2pytest.prove import ProvenTest
from phoenix2pytest.prove.real_values import RealValues
from phoenix2pytest.prove.search import Search
from phoenix2pytest.write import Suite

Outcome = ProvenTest | Exception
"""`Unprovable` if there is no sound test. Any other error may be gone in the next run."""
_FIRST_AT_ONCE = 6  # at three calls each, they finish on a quota of 20


@dataclass
class _Attempt:
    group: Repeats
    search: Search
    id: str = ""
    answers: dict[str, Json] = field(default_factory=dict)
    error: Exception | None = None
    job: AsyncResult[None] | None = None


class Attempts:
    def __init__(
        self, engines: Engines, suite: Suite, real: Mapping[Occurrence, RealValues]
    ) -> None:
        self._notices: dict[str, None] = {}
        self._engines, self._suite, self._real = engines, suite, real
        self._asked = self._finished = 0
        self._one_finished = threading.Condition()

    @property
    def notices(self) -> list[str]:
        return [*(self._engines.model.notices if self._engines.model else ()), *self._notices]

    def run(self, groups: Iterable[Repeats], take: Callable[[Repeats, Outcome], None]) -> None:
        """Hand each group's outcome to `take`, in order."""
        attempts = map(self._with_rules, groups)
        if not self._engines.model:
            for attempt in attempts:
                take(attempt.group, self._outcome(attempt))
            return
        waiting: deque[_Attempt] = deque()
        # Its threads are daemons, so Ctrl-C need not wait for a slow model.
        with ThreadPool(self._engines.concurrency) as pool:
            try:
                for attempt in attempts:
                    if self._is_for_the_model(attempt):
                        attempt.job = pool.apply_async(self._ask_model, [attempt, self._asked])
                        self._asked += 1
                    waiting.append(attempt)
                while waiting:
                    if (job := waiting[0].job) and not job.ready():
                        self._suite.save()
                        job.wait()
                    attempt = waiting.popleft()
                    take(attempt.group, self._outcome(attempt))
            except KeyboardInterrupt:
                for attempt in waiting:
                    if attempt.job and not attempt.job.ready():
                        self._suite.attempts.keep_answers(attempt.id, dict(attempt.answers))
                    else:
                        take(attempt.group, self._outcome(attempt))
                raise

    def _with_rules(self, group: Repeats) -> _Attempt:
        attempt = _Attempt(group, Search.again(group.failure.trace, group.replaces))
        try:
            if (real := self._real.get(group.first)) and not attempt.search.kept:
                real.require_answerable()
                attempt.search.veto = real.objection_to
            attempt.search.try_rules(group.failure.details)
        except Exception as error:  # noqa: BLE001 - one odd trace must not stop the others
            attempt.error = error
        return attempt

    def _is_for_the_model(self, attempt: _Attempt) -> bool:
        """It first takes over what an earlier run kept of the very same attempt."""
        group, search, files = attempt.group, attempt.search, self._suite.attempts
        if attempt.error or search.is_settled:
            return False
        replies = [*group.failure.trace.other_outputs, *search.from_people]
        engines = self._engines.description
        attempt.id = digest(group.first.source.review, replies, engines, FORMAT_VERSION)
        attempt.answers = files.answers(attempt.id)
        if (reason := files.skip_reason(attempt.id)) and not search.test:
            attempt.error = Unprovable(reason)
        return not reason

    def _ask_model(self, attempt: _Attempt, number: int) -> None:
        # No more start than have finished, or a small quota would go on first steps alone.
        with self._one_finished:
            while number >= self._finished + max(_FIRST_AT_ONCE, self._finished):
                self._one_finished.wait()
        try:
            attempt.search.try_model(self._engines, attempt.answers)
        except Exception as error:  # noqa: BLE001 - as above
            attempt.error = error
        with self._one_finished:
            self._finished += 1
            self._one_finished.notify_all()

    def _outcome(self, attempt: _Attempt) -> Outcome:
        search, error, files = attempt.search, attempt.error, self._suite.attempts
        # What is stated gets its test, whatever became of the model.
        if isinstance(error, UnusableReply) or (search.test and isinstance(error, P2PError)):
            self._notices[str(error)] = None
            search.obstacle, error = str(error), None
        outcome = error or search.outcome(has_model=self._engines.model is not None)
        if attempt.job:
            files.keep_answers(attempt.id, attempt.answers if error else {})
            if isinstance(outcome, Unprovable):
                files.remember_skip(attempt.id, attempt.group.failure.id, str(outcome))
        elif not (error or search.test) and (spec := self._engines.unused_model):
            hint = f"A model can read the skipped failures, and one is set up: add --model {spec}"
            self._notices[hint] = None
        return outcome
