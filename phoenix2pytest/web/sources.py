"""Fetch the failures that a request chose."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from phoenix2pytest.demo import DemoFailure, load_dataset
from phoenix2pytest.errors import UsageError
from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.phoenix.connection import Connection
from phoenix2pytest.read import Failure, Reading, Unreadable, read_project, read_span
from phoenix2pytest.schema import TraceScenario
from phoenix2pytest.web.inputs import Choice, DemoChoice, Invalid, Problem, Review, SpanChoice


@cache
def demo_failures() -> dict[str, DemoFailure]:
    return {failure.id: failure for failure in load_dataset()}


def labelled_failures(phoenix: Connection, project: str, limit: int | None = None) -> Reading:
    with _client(phoenix) as client:
        return read_project(client, project, limit=limit)


def read_choices(phoenix: Connection, choices: Sequence[Choice]) -> Reading:
    """A span that cannot be read is reported beside the others, or refused if there are none."""
    projects = {choice.project for choice in choices if isinstance(choice, SpanChoice)}
    labelled = {name: labelled_failures(phoenix, name) for name in projects if name}
    reading = Reading()
    for number, choice in enumerate(choices, 1):
        if isinstance(choice, TraceScenario):
            name = choice.dataset_id or choice.span_id or f"trace {number}"
            reading.failures.append(Failure(name, choice))
            continue
        if isinstance(choice, DemoChoice):
            found = _demo(choice.dataset_id)
        elif choice.project:
            found = _among(labelled[choice.project], choice.span_id)
        else:
            found = _span(phoenix, choice)
        reading.failures += [reviewed(failure, choice) for failure in found.failures]
        reading.unreadable += found.unreadable
        reading.notices += found.notices
    if not reading.failures:
        raise Invalid(*(Problem(("span_id",), row.reason) for row in reading.unreadable))
    return reading


def reviewed(failure: Failure, review: Review) -> Failure:
    changes = review.model_dump(include=set(Review.model_fields), exclude_none=True)
    return replace(failure, trace=failure.trace.model_copy(update=changes))


def _demo(dataset_id: str) -> Reading:
    if dataset_id not in demo_failures():
        raise Invalid(Problem(("dataset_id",), "The demo has no failure with this id"))
    return Reading([demo_failures()[dataset_id]])


def _among(reading: Reading, span_id: str) -> Reading:
    if failures := [failure for failure in reading.failures if failure.trace.span_id == span_id]:
        return Reading(failures)
    return Reading(unreadable=[Unreadable(span_id, "The project has no such labelled span")])


def _span(phoenix: Connection, choice: SpanChoice) -> Reading:
    try:
        with _client(phoenix) as client:
            return read_span(client, choice.span_id, choice.failure_mode)
    except UsageError as error:
        return Reading(unreadable=[Unreadable(choice.span_id, str(error))])


def _client(phoenix: Connection) -> PhoenixClient:
    # Someone is waiting, and can try again sooner than a batch run would.
    return PhoenixClient(phoenix, attempts=2)
