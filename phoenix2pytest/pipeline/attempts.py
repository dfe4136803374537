"""Search for many failures' tests. Calls overlap, and none is paid for twice."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from multiprocessing.pool import AsyncResult, ThreadPool

from phoenix2pytest.case import FORMAT_VERSION
from phoenix2pytest.digests import digest
from phoenix2pytest.engines import Engines
from phoenix2pytest.engines.model.memory import Answers
from phoenix2pytest.errors import P2PError, Unprovable
from phoenix2pytest.llm.chat import UnusableReply
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.plan.repeats import Repeats
from phoenix2pytest.prove import ProvenTest
from phoenix2pytest.prove.real_values import RealValues
from phoenix2pytest.prove.search import Search
from phoenix2pytest.write.attempts import AttemptFiles

Outcome = ProvenTest | Exception
"""`Unprovable` if there is no sound test. Any other error may be gone in the next run."""
FIRST_AT_ONCE = 6  # at three calls each, they finish on a quota of 20


@dataclass
class _Attempt:
    group: Repeats
    search: Search
    id: str = ""
    answers: Answers = field(default_factory=dict)
    error: Exception | None = None
    job: AsyncResult[None] | None = None

    @property
    def is_done(self) -> bool:
        return self.job is None or self.job.ready()


class _SlowStart:
    """Lets failures start in order, and no more at once than have finished.

    Starting all at once would spend a small quota on first steps, and finish none.
    """

    def __init__(self) -> None:
        self._finished = 0
        self._changed = threading.Condition()

    @contextmanager
    def turn(self, number: int) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(
                lambda: number < self._finished + max(FIRST_AT_ONCE, self._finished)
            )
        try:
            yield
        finally:
            with self._changed:
                self._finished += 1
                self._changed.notify_all()


class Attempts:
    def __init__(
        self,
        engines: Engines,
        files: AttemptFiles,
        real: Mapping[Occurrence, RealValues],
        on_wait: Callable[[], None],
    ) -> None:
        """`on_wait` is called before each wait for a model, to save what is finished."""
        self._engines, self._files, self._on_wait = engines, files, on_wait
        self._real = real
        self._notices: dict[str, None] = {}
        self._start = _SlowStart()
        self._asked = 0

    @property
    def notices(self) -> list[str]:
        model = self._engines.model
        return [*(model.notices if model else ()), *self._notices]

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
                waiting.extend(self._started(attempt, pool) for attempt in attempts)
                while waiting:
                    if (job := waiting[0].job) and not job.ready():
                        self._on_wait()
                        job.wait()
                    attempt = waiting.popleft()
                    take(attempt.group, self._outcome(attempt))
            except KeyboardInterrupt:
                for attempt in waiting:
                    if attempt.is_done:
                        take(attempt.group, self._outcome(attempt))
                    else:
                        self._files.keep_answers(attempt.id, dict(attempt.answers))
                raise

    def _with_rules(self, group: Repeats) -> _Attempt:
        attempt = _Attempt(group, Search.again(group.failure.trace, group.replaces))
        try:
            if (real := self._real.get(group.first)) and not attempt.search.kept:
                real.require_answerable()
            attempt.search.try_rules(group.failure.details)
        except Exception as error:  # noqa: BLE001 - one odd trace must not stop the others
            attempt.error = error
        return attempt

    def _started(self, attempt: _Attempt, pool: ThreadPool) -> _Attempt:
        if attempt.error or attempt.search.is_settled:
            return attempt
        group, engines = attempt.group, self._engines.description
        replies = [*group.failure.trace.other_outputs, *attempt.search.from_people]
        attempt.id = digest(group.first.source.review, replies, engines, FORMAT_VERSION)
        if reason := self._files.skip_reason(attempt.id):
            attempt.error = None if attempt.search.test else Unprovable(reason)
            return attempt
        attempt.answers = self._files.answers(attempt.id)
        attempt.job = pool.apply_async(self._ask_model, [attempt, self._asked])
        self._asked += 1
        return attempt

    def _ask_model(self, attempt: _Attempt, number: int) -> None:
        with self._start.turn(number):
            try:
                attempt.search.try_model(self._engines, attempt.answers)
            except Exception as error:  # noqa: BLE001 - as above
                attempt.error = error

    def _outcome(self, attempt: _Attempt) -> Outcome:
        search, error = attempt.search, attempt.error
        # What is stated gets its test, whatever became of the model.
        if isinstance(error, UnusableReply) or (search.test and isinstance(error, P2PError)):
            self._notices[str(error)] = None
            search.obstacle, error = str(error), None
        outcome = error or search.outcome(has_model=self._engines.model is not None)
        if isinstance(outcome, ProvenTest) and (real := self._real.get(attempt.group.first)):
            outcome = real.objection_to(outcome) or outcome
        if attempt.job:
            self._files.keep_answers(attempt.id, attempt.answers if error else {})
            if isinstance(outcome, Unprovable):
                self._files.remember_skip(attempt.id, attempt.group.failure.id, str(outcome))
        elif not (error or search.test) and (spec := self._engines.unused_model):
            hint = f"A model can read the skipped failures, and one is set up: add --model {spec}"
            self._notices[hint] = None
        return outcome
