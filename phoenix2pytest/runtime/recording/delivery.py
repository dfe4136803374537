"""Bring one plan and its runs to Phoenix, keeping track of exactly what has arrived."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from phoenix2pytest.errors import P2PError
from phoenix2pytest.phoenix.experiments import Experiment, Row, add_spans, sync_dataset
from phoenix2pytest.runtime.recording import wire
from phoenix2pytest.runtime.recording.records import (
    EVALUATORS_PROJECT,
    ExperimentPlan,
    ExperimentRun,
    Receipt,
)
from phoenix2pytest.runtime.recording.request_queue import Job, RequestQueue

RUNS_PER_SPAN_BATCH = 50


@dataclass
class _Progress:
    run: ExperimentRun
    run_id: str | None = None
    stored_scores: int = 0
    spans_sent: bool = False

    @property
    def done(self) -> bool:
        return self.spans_sent and self.stored_scores == len(self.run.evaluations)


@dataclass
class Delivery:
    plan: ExperimentPlan
    is_gone: Callable[[Row], bool] = lambda example: False
    """Says which of the dataset's other examples to prune."""
    on_open: Callable[[Experiment | None], None] = lambda experiment: None
    """Told of the experiment, or that opening it has failed more than once."""
    resumed: bool = False
    """Whether the experiment may exist already."""
    problem: str | None = None

    _queue: RequestQueue | None = None
    _experiment: Experiment | None = None
    _runs: list[_Progress] = field(default_factory=list)
    _without_spans: list[_Progress] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def start(self, queue: RequestQueue) -> None:
        self._queue = queue
        queue.add(Job(partial(self._open, queue), self._not_opened))

    def add(self, run: ExperimentRun) -> None:
        with self._lock:
            self._runs.append(progress := _Progress(run))
            self._enqueue(progress)

    def unsent(self) -> list[ExperimentRun] | None:
        """None if everything has arrived. Empty if only the dataset has not."""
        runs = [progress.run for progress in self._runs if not progress.done]
        return runs if runs or not self._experiment else None

    def receipt(self) -> Receipt:
        scores = [each.result for progress in self._runs for each in progress.run.evaluations]
        silence = "Phoenix stopped answering, or the upload was interrupted."
        return Receipt(
            dataset=self.plan.dataset,
            runs=len(self._runs),
            stored_runs=sum(progress.run_id is not None for progress in self._runs),
            scores=len(scores),
            stored_scores=sum(progress.stored_scores for progress in self._runs),
            evaluator_errors=sum(score.error is not None for score in scores),
            url=self._experiment.url if self._experiment else None,
            problem=None if self.unsent() is None else self.problem or silence,
        )

    def _open(self, queue: RequestQueue) -> None:
        client, plan = queue.client, self.plan
        experiment = Experiment.find(client, plan.dataset, plan.id) if self.resumed else None
        if not experiment:
            examples = [example.model_dump() for example in plan.examples]
            description = plan.dataset_description
            version = sync_dataset(client, plan.dataset, description, examples, self.is_gone)
            self.resumed = True
            experiment = Experiment.create(client, version, plan.id, wire.experiment_body(plan))
        self.on_open(experiment)
        with self._lock:
            self._experiment, self.problem = experiment, None
            for progress in self._runs:
                self._enqueue(progress)

    def _not_opened(self, error: Exception) -> None:
        if self.problem or not getattr(error, "transient", False):
            self.on_open(None)
        self._note(error)

    def _enqueue(self, progress: _Progress) -> None:
        if not (self._queue and self._experiment):
            return
        self._queue.add(Job(partial(self._send_run, self._experiment, progress), self._note))
        self._without_spans.append(progress)
        # Spans wait for the runs, and whichever job gets its turn takes all that have gathered.
        send_spans = partial(self._send_spans, self._queue, self._experiment, [])
        self._queue.add(Job(send_spans, self._note, priority=1))

    def _send_run(self, experiment: Experiment, progress: _Progress) -> None:
        run = progress.run
        if not progress.run_id:
            progress.run_id = experiment.add_run(run.example_id, run.repetition, wire.run_body(run))
        for evaluation in run.evaluations[progress.stored_scores :]:
            experiment.add_evaluation(progress.run_id, wire.evaluation_body(evaluation))
            progress.stored_scores += 1

    def _send_spans(
        self, queue: RequestQueue, experiment: Experiment, batch: list[_Progress]
    ) -> None:
        with self._lock:
            if not batch:  # else this is a second try
                batch += self._without_spans[:RUNS_PER_SPAN_BATCH]
                del self._without_spans[:RUNS_PER_SPAN_BATCH]
        runs = [progress.run for progress in batch]
        tasks = [wire.task_span(run, run.span) for run in runs if run.span]
        evaluators = [wire.evaluator_span(each) for run in runs for each in run.evaluations]
        add_spans(queue.client, experiment.project, tasks)
        add_spans(queue.client, EVALUATORS_PROJECT, evaluators)
        for progress in batch:
            progress.spans_sent = True

    def _note(self, error: Exception) -> None:
        known = isinstance(error, P2PError)
        self.problem = str(error) if known else f"Phoenix gave an unexpected answer ({error!r})."
