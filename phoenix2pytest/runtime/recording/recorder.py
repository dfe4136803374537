"""The hooks around each marked test. They gather records and leave them on the test's reports."""

import json
import warnings
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime

import pytest

from phoenix2pytest.runtime.options import is_ours
from phoenix2pytest.runtime.recording import evaluators, marker, records, tracing
from phoenix2pytest.runtime.recording.live import LiveRun
from phoenix2pytest.runtime.recording.plans import inputs_of, place_tests
from phoenix2pytest.runtime.recording.scores import new_score
from phoenix2pytest.runtime.recording.values import to_json
from phoenix2pytest.runtime.recording.verdicts import REPLIES, Phase, verdict_of

SPARE_PROJECT = "phoenix2pytest"
"""Keeps a test's traces out of production's project while Phoenix has yet to name their own."""

Wrapper = Generator[None, None, None]


class Rehearsal:
    """Lets the recording functions work, and keeps nothing."""

    def __init__(self, items: Sequence[pytest.Item]) -> None:
        self._items = set(items)
        self._runs: dict[pytest.Item, LiveRun] = {}
        _warn_of_unusable_evaluators(items)

    def run_of(self, item: pytest.Item) -> LiveRun | None:
        """It begins at the test's setup, or before that if the test runs ahead."""
        if item in self._items and item not in self._runs:
            self._runs[item] = self._begin(item)
        return self._runs.get(item)

    def _begin(self, item: pytest.Item) -> LiveRun:
        return LiveRun()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Wrapper:
        with run.running() if (run := self.run_of(item)) else nullcontext():
            return (yield)

    pytest_runtest_teardown = pytest_runtest_setup

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Wrapper:
        if not (run := self.run_of(item)):
            return (yield)
        with run.running(), tracing.current_span(run.span, run.project):
            return (yield)


class Recorder(Rehearsal):
    def __init__(
        self,
        items: Sequence[pytest.Item],
        session_id: str,
        whole_suite: list[str] | None,
        send: Callable[[str], None] | None,
    ) -> None:
        """`send` reaches the sender at once. An xdist worker has only its reports for that."""
        super().__init__(items)
        self._places, self._whole_suite = place_tests(items, session_id), whole_suite
        self._destinations = tracing.Destinations(session_id)
        self._phases: dict[pytest.Item, list[Phase]] = defaultdict(list)
        self._announced: set[str] = set()
        self._outbox: list[str] = []
        self._send = send or self._outbox.append

    def _begin(self, item: pytest.Item) -> LiveRun:
        plan, _ = self._places[item]
        if plan["id"] not in self._announced:
            self._announced.add(plan["id"])
            self._send(_line(plan=plan, whole_suite=self._whole_suite))
        tracing.watch_spans()  # now, so that its imports do not count towards the test's latency
        wait_for = self._destinations.wait_for
        return LiveRun(lambda: wait_for(plan["id"]).get("project", SPARE_PROJECT))

    # Outermost, to see the outcome as xfail and other plugins leave it.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if item not in self._runs:
            return report
        self._phases[item].append((report, call.excinfo.value if call.excinfo else None))
        if call.when == "setup":
            setattr(report, marker.MESSAGE, "\n".join(self._outbox))
            self._outbox.clear()
        elif call.when == "call" and report.failed:
            self._add_trace_section(item, report)
        elif call.when == "teardown":
            # Forget this attempt, since a plugin may run the test again.
            if run := self._finish(item, self._runs.pop(item), self._phases.pop(item)):
                setattr(report, marker.MESSAGE, _line(run=run))
            item.stash[REPLIES] = []
        return report

    def _add_trace_section(self, item: pytest.Item, report: pytest.TestReport) -> None:
        trace_id = self._runs[item].span["trace_id"]
        text = f"trace_id: {trace_id}"
        if destination := self._destinations.wait_for(self._places[item][0]["id"]):
            if not (project := destination["project"]):
                return
            text += f"\nproject: {project}\n{destination['url']}/redirects/traces/{trace_id}"
        report.sections.append(("phoenix trace", text))

    def _finish(
        self, item: pytest.Item, live: LiveRun, phases: list[Phase]
    ) -> records.ExperimentRun | None:
        if not (verdict := verdict_of(item, phases)):
            return None
        (plan, example), (main, _) = self._places[item], phases[-2]
        if body_ran := main.when == "call":
            inputs = inputs_of(item)
            fields = {**inputs, "output": live.output, "trace_id": live.span["trace_id"]}
            for evaluator in marker.evaluators_of(item):
                live.evaluate_from_marker(evaluator, {"input": inputs} | fields)
        start, end = (datetime.fromtimestamp(at, UTC).isoformat() for at in (main.start, main.stop))
        score, span = new_score(records.VERDICT, verdict[0], "CODE"), records.new_span()
        passed = records.Evaluation(result=score, input=None, start=end, end=end, span=span)
        run = records.ExperimentRun(
            plan_id=plan["id"],
            example_id=example["id"],
            repetition=1 + (marker.repetition_of(item) or 0),
            test=item.nodeid,
            input=example["input"],
            output=live.stored_output if body_ran else None,
            failure=verdict[1],
            start=start,
            end=end,
            span=live.span if body_ran else None,
            evaluations=[passed, *live.evaluations.values()],
        )
        if is_ours(item):
            from phoenix2pytest.runtime.recording import replies

            replies.redact(item, run)
        return run


def _line(**notice: object) -> str:
    return json.dumps(to_json(notice))


def _warn_of_unusable_evaluators(items: Sequence[pytest.Item]) -> None:
    """Said at collection, since with tracking off they never run."""
    users = {id(each): (each, item) for item in items for each in marker.evaluators_of(item)}
    for evaluator, item in users.values():
        try:
            evaluators.prepared(evaluator, {}, on_marker=True)
        except (TypeError, ValueError) as error:
            with warnings.catch_warnings(action="always"):  # `-W error` would change the exit code
                item.warn(pytest.PytestWarning(f"Unusable phoenix evaluator: {error}"))
