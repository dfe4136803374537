"""The hooks around each marked test. They gather records and leave them on the test's reports."""

import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from functools import partial

import pytest

from phoenix2pytest.runtime.options import is_ours
from phoenix2pytest.runtime.privacy import privacy_of
from phoenix2pytest.runtime.recording import live, marker
from phoenix2pytest.runtime.recording.destinations import Destinations
from phoenix2pytest.runtime.recording.evaluators import check_signature
from phoenix2pytest.runtime.recording.plans import inputs_of, place_tests
from phoenix2pytest.runtime.recording.records import Evaluation, ExperimentRun, Notice
from phoenix2pytest.runtime.recording.tracing import current_span, watch_spans
from phoenix2pytest.runtime.recording.verdicts import Phase, verdict_of

_RUN = pytest.StashKey[live.LiveRun]()
_PHASES = pytest.StashKey[list[Phase]]()

Wrapper = Generator[None, None, None]


class Rehearsal:
    """Lets the recording functions work, and keeps nothing."""

    traced = False

    def __init__(self, items: Sequence[pytest.Item]) -> None:
        self._items = set(items)
        self._early: dict[pytest.Item, live.LiveRun] = {}
        self._current: pytest.Item | None = None
        _warn_of_unusable_evaluators(items)

    def on_behalf_of(self, item: pytest.Item) -> Callable[[], AbstractContextManager[None]]:
        if item not in self._items:
            return nullcontext
        if item is self._current:
            return partial(self._aside, item, item.stash[_RUN])
        run = self._early[item] = live.LiveRun(traced=self.traced)
        return partial(self._aside, item, run)

    @contextmanager
    def _aside(self, item: pytest.Item, run: live.LiveRun) -> Iterator[None]:
        with live.running_here(run), self._span(item, run):
            yield

    def _span(self, item: pytest.Item, run: live.LiveRun) -> AbstractContextManager[None]:
        return nullcontext()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Wrapper:
        self._current = item
        if item in self._items:
            # Afresh each time, since a plugin may run a test again.
            item.stash[_RUN] = self._early.pop(item, live.LiveRun(traced=self.traced))
            item.stash[_PHASES], item.stash[live.REPLIES] = [], []
        return (yield from self._phase(item))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Wrapper:
        return (yield from self._phase(item))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Wrapper:
        return (yield from self._phase(item))

    def _phase(self, item: pytest.Item) -> Wrapper:
        with live.running(item.stash[_RUN]) if _RUN in item.stash else nullcontext():
            return (yield)


class Recorder(Rehearsal):
    traced = True

    def __init__(
        self,
        items: Sequence[pytest.Item],
        session_id: str,
        collected_files: list[str] | None,
        send: Callable[[str], None] | None,
    ) -> None:
        """`send` reaches the sender at once. An xdist worker has only its reports for that."""
        super().__init__(items)
        self._send = send
        self._places = place_tests(items, session_id)
        self._collected_files = collected_files
        self._destinations = Destinations(session_id)
        self._announced: set[str] = set()
        watch_spans()  # now, so that its imports do not count towards the first test's latency

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Wrapper:
        if _RUN not in item.stash:
            return (yield)
        with self._span(item, item.stash[_RUN]):
            return (yield from self._phase(item))

    # Outermost, to see the outcome as xfail and other plugins leave it.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if _RUN not in item.stash:
            return report
        item.stash[_PHASES].append(Phase(report, call.excinfo.value if call.excinfo else None))
        message = None
        if call.when == "setup":
            message = self._announce(item)
        elif call.when == "call" and report.failed:
            self._add_trace_section(item, report)
        elif call.when == "teardown":
            message = Notice(run=self._finished_run(item))
            del item.stash[_RUN], item.stash[_PHASES]
        if message:
            setattr(report, marker.MESSAGE, message.model_dump_json())
        return report

    def _announce(self, item: pytest.Item) -> Notice | None:
        """Tell the sender of the test's plan. Returns the message if a report has to carry it."""
        plan, _ = self._places[item]
        if plan.id in self._announced:
            return None
        message = Notice(plan=plan, collected_files=self._collected_files)
        if self._send:
            self._send(message.model_dump_json())
        self._announced.add(plan.id)
        return None if self._send else message

    def _span(self, item: pytest.Item, run: live.LiveRun) -> AbstractContextManager[None]:
        return current_span(run.span, partial(self._project, item))

    def _project(self, item: pytest.Item) -> str | None:
        self._announce(item)  # a test that runs early may be the first of its dataset
        destination = self._destinations.wait_for(self._places[item][0].id)
        return destination.project if destination else None

    def _add_trace_section(self, item: pytest.Item, report: pytest.TestReport) -> None:
        trace_id = item.stash[_RUN].span.trace_id
        text = f"trace_id: {trace_id}"
        if destination := self._destinations.wait_for(self._places[item][0].id):
            if not destination.project:
                return
            text += f"\nproject: {destination.project}"
            text += f"\n{destination.base_url}/redirects/traces/{trace_id}"
        report.sections.append(("phoenix trace", text))

    def _finished_run(self, item: pytest.Item) -> ExperimentRun | None:
        run, phases = item.stash[_RUN], item.stash[_PHASES]
        if not (verdict := verdict_of(phases, item.stash[live.REPLIES])):
            return None
        score, failure = verdict
        main = phases[-2].report
        body_ran = main.when == "call"
        if body_ran:
            _run_marker_evaluators(item, run)
        plan, example = self._places[item]
        start, end = (datetime.fromtimestamp(time, UTC) for time in (main.start, main.stop))
        finished = ExperimentRun(
            plan_id=plan.id,
            example_id=example.id,
            repetition=1 + (marker.repetition_of(item) or 0),
            test=item.nodeid,
            input=example.input,
            output=run.stored_output if body_ran else None,
            failure=failure,
            start=start,
            end=end,
            span=run.span if body_ran else None,
            evaluations=[Evaluation(result=score, start=end, end=end), *run.evaluations.values()],
        )
        return _redacted(item, finished) if is_ours(item) else finished


def _redacted(item: pytest.Item, run: ExperimentRun) -> ExperimentRun:
    privacy = privacy_of(item)
    run.output = privacy.data(run.output)
    if failure := run.failure:
        failure.message, failure.summary = privacy.data([failure.message, failure.summary])
    for evaluation in run.evaluations:
        score = evaluation.result
        evaluation.input, score.metadata = privacy.data((evaluation.input, score.metadata))
        score.explanation, score.error = privacy.data([score.explanation, score.error])
    return run


def _run_marker_evaluators(item: pytest.Item, run: live.LiveRun) -> None:
    inputs = inputs_of(item)
    fields = {"input": inputs, **inputs, "output": run.output, "trace_id": run.span.trace_id}
    with live.running(run):
        for evaluator in marker.evaluators_of(item):
            run.evaluate_from_marker(evaluator, fields)


def _warn_of_unusable_evaluators(items: Sequence[pytest.Item]) -> None:
    """Said at collection, since with tracking off they never run."""
    users = {id(each): (each, item) for item in items for each in marker.evaluators_of(item)}
    for evaluator, item in users.values():
        try:
            check_signature(evaluator)
        except (TypeError, ValueError) as error:
            warning = pytest.PytestWarning(f"Unusable phoenix evaluator: {error}")
            line = (item.location[1] or 0) + 1
            message = warnings.WarningMessage(warning, type(warning), str(item.path), line)
            # Not `warnings.warn`: under `-W error` that would change the exit code.
            item.config.hook.pytest_warning_recorded.call_historic(
                kwargs={
                    "warning_message": message,
                    "when": "collect",
                    "nodeid": "",
                    "location": None,
                }
            )
