"""Fetch the failures that a request chose, and save to Phoenix what was said of them."""

from collections.abc import Sequence
from functools import cache, partial

from phoenix2pytest.demo import DemoFailure, load_dataset
from phoenix2pytest.errors import PhoenixError, UsageError
from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.read import Failure, Reading, Unreadable
from phoenix2pytest.read.annotations import FAILURE, NO_FAILURE, REVIEW_ANNOTATION
from phoenix2pytest.read.server import read_project, read_span
from phoenix2pytest.review import Word
from phoenix2pytest.review.subject import word_or_nothing
from phoenix2pytest.schema import TraceScenario
from phoenix2pytest.web.config import Config
from phoenix2pytest.web.inputs import Choice, DemoChoice, Invalid, Problem, Review, SpanChoice
from phoenix2pytest.web.rows import Saving

DISMISSED = f"{REVIEW_ANNOTATION}:{NO_FAILURE}"
"""The label that reads the spans which a reviewer called no failure."""


@cache
def demo_failures() -> dict[str, DemoFailure]:
    return {failure.id: failure for failure in load_dataset()}


def client_of(config: Config) -> PhoenixClient:
    # Someone is waiting, and can try again sooner than a batch run would.
    return PhoenixClient(config.phoenix, attempts=2)


def read_choices(config: Config, choices: Sequence[Choice]) -> tuple[Reading, dict[int, Word]]:
    """The failures, and the notes and modes that came with them, by their place.

    A span that cannot be read is reported beside the others, or refused if there are none.
    """
    projects = {choice.project for choice in choices if isinstance(choice, SpanChoice)}
    labelled = {name: _labelled(config, name) for name in projects if name}
    reading, words = Reading(), {}
    for number, choice in enumerate(choices, 1):
        if isinstance(choice, TraceScenario):
            name = choice.dataset_id or choice.span_id or f"trace {number}"
            reading.failures.append(Failure(name, choice))
            continue
        if isinstance(choice, DemoChoice):
            found = _demo(choice.dataset_id)
        else:
            found = _span(config, choice, labelled.get(choice.project or "", []))
        for failure in found.failures:
            if word := _word(choice, failure):
                words[len(reading.failures)] = word
            reading.failures.append(failure)
        reading.unreadable += found.unreadable
        reading.notices += found.notices
    if not reading.failures:
        raise Invalid(*(Problem(("span_id",), row.reason) for row in reading.unreadable))
    return reading, words


def save_word(config: Config, failure: Failure, word: Word, is_usable: bool) -> Saving | None:
    """None unless the failure came from Phoenix. What is sent is `failure.said`."""
    if not (failure.url and failure.trace.span_id):
        return None
    if not is_usable:
        return Saving(False, "Not saved to Phoenix, since it gives no test.")
    annotation = {
        "span_id": failure.trace.span_id,
        "name": REVIEW_ANNOTATION,
        "annotator_kind": "HUMAN",
        "identifier": "phoenix2pytest",  # so the span's next review replaces this one
        "result": {
            "label": NO_FAILURE if word.no_failure else FAILURE,
            "explanation": failure.said,
        },
    }
    try:
        with client_of(config) as client:
            client.post("/v1/span_annotations", {"data": [annotation]}, {"sync": "true"})
    except PhoenixError as error:
        return Saving(False, f"Not saved to Phoenix. {config.redactor.text(str(error))}")
    return Saving(True, "Saved to Phoenix. Your team's next run of phoenix2pytest takes it up.")


def _word(review: Review, failure: Failure) -> Word:
    """A note or mode that is new, on top of all that was saved before."""
    before, trace = word_or_nothing(failure), failure.trace
    changes = {"note": review.ideal_behavior, "mode": review.failure_mode}
    word = before.model_copy(update={name: new for name, new in changes.items() if new})
    return word if word.applied_to(trace) != before.applied_to(trace) else Word()


def _labelled(config: Config, project: str) -> list[Failure]:
    with client_of(config) as client:
        return read_project(client, project, labels=config.settings.labels).failures


def _demo(dataset_id: str) -> Reading:
    if dataset_id not in demo_failures():
        raise Invalid(Problem(("dataset_id",), "The demo has no failure with this id"))
    return Reading([demo_failures()[dataset_id]])


def _span(config: Config, choice: SpanChoice, labelled: list[Failure]) -> Reading:
    if failures := [failure for failure in labelled if failure.trace.span_id == choice.span_id]:
        return Reading(failures)
    try:
        with client_of(config) as client:
            read = partial(read_project, client, choice.project, span_ids=[choice.span_id])
            reading = read(labels=config.settings.labels)
            if any(word_or_nothing(failure).no_failure for failure in reading.failures):
                return read(labels=[DISMISSED])  # with the label and note that it overrules
            is_ruled_out = not (reading.failures or reading.unreadable)
            return read_span(client, choice.span_id) if is_ruled_out else reading
    except UsageError as error:
        return Reading(unreadable=[Unreadable(choice.span_id, str(error))])
