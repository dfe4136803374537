"""Fetch the failures that a request chose, and save to Phoenix what was said of them."""

from collections.abc import Sequence
from functools import cache, partial

from phoenix2pytest.demo import DemoFailure, load_dataset
from phoenix2pytest.errors import PhoenixError, UsageError
from phoenix2pytest.read import Failure, Reading, Unreadable
from phoenix2pytest.read.annotations import FAILURE, NO_FAILURE, REVIEW_ANNOTATION
from phoenix2pytest.read.server import read_project
from phoenix2pytest.review.word import Word, word_or_nothing
from phoenix2pytest.schema import TraceScenario
from phoenix2pytest.web.config import Config
from phoenix2pytest.web.inputs import Choice, DemoChoice, SpanChoice, invalid

DISMISSED = f"{REVIEW_ANNOTATION}:{NO_FAILURE}"
"""The label that reads the spans which a reviewer called no failure."""


@cache
def demo_failures() -> dict[str, DemoFailure]:
    return {failure.id: failure for failure in load_dataset()}


def read_choices(config: Config, choices: Sequence[Choice]) -> tuple[Reading, dict[int, Word]]:
    """The failures, and the notes and modes that came with them, by their place.

    A span that cannot be read is reported beside the others, or refused if there are none.
    """
    reading, words, labelled = Reading(), {}, cache(partial(_labelled, config))
    for number, choice in enumerate(choices, 1):
        if isinstance(choice, TraceScenario):
            name = choice.dataset_id or choice.span_id or f"trace {number}"
            reading.failures.append(Failure(name, choice))
            continue
        if not isinstance(choice, DemoChoice):
            found = _span(config, choice, labelled(choice.project) if choice.project else [])
        elif demo := demo_failures().get(choice.dataset_id):
            found = Reading([demo])
        else:
            raise invalid("The demo has no failure with this id", "dataset_id")
        for failure in found.failures:
            before = word_or_nothing(failure)
            changes = {"note": choice.ideal_behavior, "mode": choice.failure_mode}
            word = before.model_copy(update={name: new for name, new in changes.items() if new})
            if word.applied_to(failure.trace) != before.applied_to(failure.trace):
                words[len(reading.failures)] = word
            reading.failures.append(failure)
        reading.unreadable += found.unreadable
        reading.notices += found.notices
    if not reading.failures:
        raise invalid("; ".join(row.reason for row in reading.unreadable), "span_id")
    return reading, words


def save_word(config: Config, failure: Failure, word: Word, *, has_test: bool) -> str:
    """Return why it was not saved, if it was not. What is sent is `failure.said`."""
    if (word.demands or word.accepted) and not (has_test or word.no_failure):
        return "It gives no test."
    label = NO_FAILURE if word.no_failure else FAILURE
    annotation = {
        "span_id": failure.trace.span_id,
        "name": REVIEW_ANNOTATION,
        "annotator_kind": "HUMAN",
        "identifier": "phoenix2pytest",  # so the span's next review replaces this one
        "result": {"label": label, "explanation": failure.said},
    }
    try:
        with config.client() as client:
            client.post("/v1/span_annotations", {"data": [annotation]}, {"sync": "true"})
    except PhoenixError as error:
        return config.redactor.text(str(error))
    return ""


def _labelled(config: Config, project: str) -> list[Failure]:
    with config.client() as client:
        return read_project(client, project, labels=config.settings.labels).failures


def _span(config: Config, choice: SpanChoice, labelled: list[Failure]) -> Reading:
    if failures := [failure for failure in labelled if failure.trace.span_id == choice.span_id]:
        return Reading(failures)
    try:
        with config.client() as client:
            read = partial(read_project, client, choice.project, span_ids=[choice.span_id])
            reading = read(labels=config.settings.labels)
            if any(word_or_nothing(failure).no_failure for failure in reading.failures):
                return read(labels=[DISMISSED])  # with the label and note that it overrules
            is_ruled_out = not (reading.failures or reading.unreadable)
            return read() if is_ruled_out else reading
    except UsageError as error:
        return Reading(unreadable=[Unreadable(choice.span_id, str(error))])
