"""Bring one plan and its runs to Phoenix, keeping track of exactly what has arrived."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from phoenix2pytest.phoenix import experiments
from phoenix2pytest.runtime.recording import records, wire
from phoenix2pytest.runtime.recording.request_queue import RequestQueue

RUNS_PER_SPAN_BATCH = 100


@dataclass
class _Progress:
    run: records.ExperimentRun
    stored: list[str] = field(default_factory=list)
    """A word for each part that the server has acknowledged."""

    @property
    def is_whole(self) -> bool:
        # The run, each score, and its spans in each of two projects.
        return len(self.stored) == 1 + len(self.run["evaluations"]) + 2


@dataclass
class Delivery:
    plan: records.ExperimentPlan
    queue: RequestQueue
    may_exist: bool = False
    """Whether an earlier attempt may have created the experiment."""
    is_gone: Callable[[experiments.Row], bool] = lambda example: False
    """Says which of the dataset's other examples to prune."""
    on_open: Callable[[str | None], None] = lambda project: None
    """Told of the experiment's project, or that opening it has failed for more than a moment."""

    _experiment: experiments.Experiment | None = None
    _has_failed: bool = False
    _runs: list[_Progress] = field(default_factory=list)
    _without_spans: list[_Progress] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def add(self, run: records.ExperimentRun) -> None:
        with self._lock:
            self._runs.append(progress := _Progress(run))
            if self._experiment:
                self.queue.add(partial(self._send_run, self._experiment, progress))

    def open(self) -> None:
        """The job that starts the delivery."""
        try:
            experiment = self._find_or_create()
        except Exception as error:
            if self._has_failed or not getattr(error, "transient", False):
                self.on_open(None)
            self._has_failed = True
            raise
        self.on_open(experiment.project)
        with self._lock:
            self._experiment = experiment
            for progress in self._runs:
                self.queue.add(partial(self._send_run, experiment, progress))

    def unsent(self) -> list[records.ExperimentRun] | None:
        """None if everything has arrived. Empty if only the dataset has not."""
        runs = [progress.run for progress in self._runs if not progress.is_whole]
        return runs if runs or not self._experiment else None

    def counts(self) -> str:
        def count(noun: str, total: int) -> str:
            stored = sum(progress.stored.count(noun) for progress in self._runs)
            number = stored if self.unsent() is None else f"{stored} of {total}"
            return f"{number} {noun}{'' if total == 1 else 's'}"

        scores = [each["result"] for progress in self._runs for each in progress.run["evaluations"]]
        text = f"{count('run', len(self._runs))} and {count('score', len(scores))}"
        if errors := sum(score["error"] is not None for score in scores):
            text += f" ({errors} errored)"
        link = f": {self._experiment.url}" if self._experiment else "."
        return f"Phoenix: recorded {text} in {self.plan['dataset']}{link}"

    def _find_or_create(self) -> experiments.Experiment:
        client, plan, name = self.queue.client, self.plan, self.plan["dataset"]
        if self.may_exist and (found := experiments.find_experiment(client, name, plan["id"])):
            return found
        dataset = {"name": name, "description": plan["dataset_description"]}
        version = experiments.sync_dataset(client, dataset, plan["examples"], self.is_gone)
        self.may_exist, body = True, wire.experiment_body(plan)
        return experiments.create_experiment(client, version, plan["id"], body)

    def _send_run(self, experiment: experiments.Experiment, progress: _Progress) -> None:
        run_id = experiment.add_run(progress.run["example_id"], wire.run_body(progress.run))
        progress.stored.append("run")
        for evaluation in progress.run["evaluations"]:
            body = wire.evaluation_body(evaluation, run_id)
            self.queue.add(partial(self._send_score, body, progress))
        # Spans go last: while Phoenix stores them, it is slow to take runs and scores.
        with self._lock:
            if not self._without_spans:
                self.queue.defer(partial(self._batch_spans, experiment.project))
            self._without_spans.append(progress)

    def _send_score(self, body: records.Json, progress: _Progress) -> None:
        self.queue.client.post("/v1/experiment_evaluations", body)
        progress.stored.append("score")

    def _batch_spans(self, project: str) -> None:
        with self._lock:
            waiting, self._without_spans = self._without_spans, []
        for start in range(0, len(waiting), RUNS_PER_SPAN_BATCH):
            batch = waiting[start : start + RUNS_PER_SPAN_BATCH]
            tasks = [wire.task_span(each.run) for each in batch if each.run["span"]]
            scores = [wire.evaluator_span(one) for each in batch for one in each.run["evaluations"]]
            self.queue.add(partial(self._send_spans, project, tasks, batch))
            self.queue.add(partial(self._send_spans, records.EVALUATORS_PROJECT, scores, batch))

    def _send_spans(self, project: str, spans: list[records.Json], batch: list[_Progress]) -> None:
        experiments.add_spans(self.queue.client, project, spans)
        for progress in batch:
            progress.stored.append("spans")
