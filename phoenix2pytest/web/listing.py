"""A project's failures, each with its state."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, get_args

from phoenix2pytest.engines import Engines
from phoenix2pytest.errors import UsageError
from phoenix2pytest.phoenix.annotate import TEST_ANNOTATION
from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.plan.planning import not_seen_again
from phoenix2pytest.plan.recognise import recognise
from phoenix2pytest.read import Failure
from phoenix2pytest.read.annotations import (
    Annotations,
)
from phoenix2pytest.read.server import open_project, read_project
from phoenix2pytest.read.withdrawn import withdrawn_cases
from phoenix2pytest.review import Subject, review
from phoenix2pytest.review.hearing import is_unheard, redacted_failure
from phoenix2pytest.review.remarks import Remarks
from phoenix2pytest.review.subject import word_in, word_or_nothing
from phoenix2pytest.schema import Trace
from phoenix2pytest.web.config import Config
from phoenix2pytest.web.sources import DISMISSED, client_of
from phoenix2pytest.write import DryRunFolder, Suite

FAILURES_LISTED = 200
_NO_FAILURE = "A reviewer said that it is no failure"
State = Literal["waiting", "reviewed", "tested", "withdrawn"]


@dataclass(frozen=True)
class Listed:
    span_id: str
    trace: Trace
    state: State
    remark: str = ""


@dataclass(frozen=True)
class Listing:
    project: str
    rows: list[Listed]
    """Newest first, and then those that were withdrawn."""
    notices: list[str]
    is_cut_short: bool

    @property
    def counts(self) -> dict[State, int]:
        return {state: sum(row.state == state for row in self.rows) for state in get_args(State)}


def list_project(config: Config, project: str) -> Listing:
    """A test is known from the suite on the server's disk, or from what --annotate left."""
    suite, labels = Suite(DryRunFolder(config.settings.out)), config.settings.labels
    with client_of(config) as client:
        reading = read_project(client, project, labels=labels, limit=FAILURES_LISTED)
        cleared = read_project(client, project, labels=[DISMISSED], limit=FAILURES_LISTED)
        tested = [case for case in suite.cases.values() if suite.test_of(case.id)]
        unseen = not_seen_again(tested, reading)
        unlabelled = withdrawn_cases(client, project, unseen, labels=labels)
        annotated = _annotated(client, project, [_span(one) for one in reading.failures])

    def occurrence(failure: Failure) -> Occurrence:
        return Occurrence.of(redacted_failure(failure, config.redactor)[0])

    rows = _with_states(list(map(occurrence, reversed(reading.failures))), suite, annotated)
    for case in unlabelled:
        remark = f"{suite.test_of(case.id)} is still in the suite"
        rows.append(Listed(case.sources[0].span_id or "", case.trace, "withdrawn", remark))
    listed = {row.span_id for row in rows}
    for one in map(occurrence, reversed(cleared.failures)):
        if _span(one.failure) not in listed:
            rows.append(Listed(_span(one.failure), one.failure.trace, "withdrawn", _NO_FAILURE))
    unreadable = [f"{row.id}: {row.reason}" for row in reading.unreadable]
    notices = [config.redactor.text(line) for line in (*reading.notices, *unreadable)]
    return Listing(project, rows, notices, len(reading.failures) >= FAILURES_LISTED)


def _with_states(
    occurrences: list[Occurrence], suite: Suite, annotated: dict[str, str]
) -> list[Listed]:
    known, remarks = recognise(occurrences, suite.cases.values()), Remarks(suite.folder)

    def state(one: Occurrence) -> tuple[State, str]:
        match = known.get(one)
        test = suite.test_of(match.case.id) if match else annotated.get(_span(one.failure))
        if not match and remarks.on(one).no_failure:
            return "withdrawn", _NO_FAILURE
        if is_unheard(one, match) and (match or (not test and _gives_a_test(one))):
            return "reviewed", "The next run takes the review up"
        if match and not test:
            return "withdrawn", "Its test was deleted"
        return ("tested", test) if test else ("waiting", "")

    return [
        Listed(_span(one.failure), _as_reviewed(one.failure), *state(one)) for one in occurrences
    ]


def _annotated(client: PhoenixClient, project: str, span_ids: Collection[str]) -> dict[str, str]:
    annotations = Annotations(open_project(client, project)[0].annotations({"span": set(span_ids)}))
    return {
        span_id: annotation.explanation
        for span_id in span_ids
        for annotation in annotations.on("span", span_id)
        if annotation.name == TEST_ANNOTATION
    }


def _gives_a_test(one: Occurrence) -> bool:
    """With no model."""
    try:
        return bool(review(Subject.untested([one]), word_in(one.failure), Engines()).test)
    except UsageError:
        return False


def _as_reviewed(failure: Failure) -> Trace:
    return word_or_nothing(failure).applied_to(failure.trace)


def _span(failure: Failure) -> str:
    return failure.trace.span_id or ""
