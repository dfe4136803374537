"""A project's failures, each with its state: waiting, reviewed, tested or withdrawn."""

from typing import NamedTuple

from phoenix2pytest.phoenix.annotate import TEST_ANNOTATION
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.plan.planning import not_seen_again
from phoenix2pytest.plan.recognise import recognise
from phoenix2pytest.read.annotations import Annotations
from phoenix2pytest.read.server import open_project, read_project
from phoenix2pytest.read.withdrawn import withdrawn_cases
from phoenix2pytest.review.hearing import is_unheard, redacted_failure
from phoenix2pytest.review.remarks import Remarks
from phoenix2pytest.review.word import word_or_nothing
from phoenix2pytest.schema import Trace
from phoenix2pytest.web.config import Config
from phoenix2pytest.web.sources import DISMISSED
from phoenix2pytest.write import DryRunFolder, Suite

FAILURES_LISTED = 200
_NO_FAILURE = ("withdrawn", "A reviewer said that it is no failure")


class Listed(NamedTuple):
    span_id: str
    trace: Trace
    state: str
    remark: str


class Listing(NamedTuple):
    project: str
    rows: list[Listed]
    """Newest first, and then those that were withdrawn."""
    notices: list[str]
    is_cut_short: bool


def list_project(config: Config, project: str) -> Listing:
    """A test is known from the suite on the server's disk, or from what --annotate left."""
    suite, labels = Suite(DryRunFolder(config.settings.out)), config.settings.labels
    with config.client() as client:
        reading = read_project(client, project, labels=labels, limit=FAILURES_LISTED)
        cleared = read_project(client, project, labels=[DISMISSED], limit=FAILURES_LISTED).failures
        tested = [case for case in suite.cases.values() if suite.test_of(case.id)]
        unlabelled = withdrawn_cases(
            client, project, not_seen_again(tested, reading), labels=labels
        )
        spans = {failure.trace.span_id or "" for failure in reading.failures}
        annotations = Annotations(open_project(client, project)[0].annotations({"span": spans}))
    occurrences = [Occurrence.of(redacted_failure(f, config.redactor)[0]) for f in reading.failures]
    known, remarks = recognise(occurrences, suite.cases.values()), Remarks(suite.folder)

    def listed(one: Occurrence) -> Listed:
        match, span, word = known.get(one), one.source.span_id or "", word_or_nothing(one.failure)
        marks = (a.explanation for a in annotations.on("span", span) if a.name == TEST_ANNOTATION)
        test = suite.test_of(match.case.id) if match else next(marks, None)
        state = ("tested", test) if test else ("waiting", "")
        if not match and remarks.on(one).no_failure:
            state = _NO_FAILURE
        elif is_unheard(one, match) and (match or (not test and (word.demands or word.accepted))):
            state = ("reviewed", "The next run takes the review up")
        elif match and not test:
            state = ("withdrawn", "Its test was deleted")
        return Listed(span, word.applied_to(one.failure.trace), *state)

    rows = list(map(listed, reversed(occurrences)))
    for case in unlabelled:
        remark = f"{suite.test_of(case.id)} is still in the suite"
        rows.append(Listed(case.sources[0].span_id or "", case.trace, "withdrawn", remark))
    spans = {row.span_id for row in rows}
    for failure in reversed(cleared):
        if (span := failure.trace.span_id or "") not in spans:
            rows.append(
                Listed(span, redacted_failure(failure, config.redactor)[0].trace, *_NO_FAILURE)
            )
    unreadable = [f"{row.id}: {row.reason}" for row in reading.unreadable]
    notices = [config.redactor.text(line) for line in (*reading.notices, *unreadable)]
    return Listing(project, rows, notices, len(reading.failures) >= FAILURES_LISTED)
