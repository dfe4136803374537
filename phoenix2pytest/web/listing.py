"""A project's failures, each with its state: waiting, reviewed, tested or withdrawn."""

from typing import Any, NamedTuple

from phoenix2pytest.phoenix.annotate import TEST_ANNOTATION
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.plan.planning import not_seen_again
from phoenix2pytest.plan.recognise import recognise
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


def list_project(config: Config, project: str) -> dict[str, Any]:
    """The values of its page. The suite on this disk, or what --annotate left, tells of tests."""
    suite, labels = Suite(DryRunFolder(config.settings.out)), config.settings.labels
    with config.client() as client:
        reading = read_project(client, project, labels=labels, limit=FAILURES_LISTED)
        cleared = read_project(client, project, labels=[DISMISSED], limit=FAILURES_LISTED).failures
        unseen = not_seen_again([c for c in suite.cases.values() if suite.test_of(c.id)], reading)
        unlabelled = withdrawn_cases(client, project, unseen, labels=labels)
        spans = {failure.trace.span_id or "" for failure in reading.failures}
        annotations = open_project(client, project).annotations({"span": spans})
    marked = {one.target: one.explanation for one in annotations if one.name == TEST_ANNOTATION}
    occurrences = [Occurrence.of(redacted_failure(f, config.redactor)[0]) for f in reading.failures]
    known, remarks = recognise(occurrences, suite.cases.values()), Remarks(suite.folder)

    def listed(one: Occurrence) -> Listed:
        match, span, word = known.get(one), one.source.span_id or "", word_or_nothing(one.failure)
        test = suite.test_of(match.case.id) if match else marked.get(span)
        state = ("tested", test) if test else ("waiting", "")
        if not match and remarks.on(one).no_failure:
            state = _NO_FAILURE
        elif is_unheard(one, match) and (match or (not test and (word.demands or word.accepted))):
            state = ("reviewed", "The next run takes the review up")
        elif match and not test:
            state = ("withdrawn", "Its test was deleted")
        return Listed(span, word.applied_to(one.failure.trace), *state)

    rows = list(map(listed, reversed(occurrences)))  # the newest first
    for case in unlabelled:
        remark = f"{suite.test_of(case.id)} is still in the suite"
        rows.append(Listed(case.sources[0].span_id or "", case.trace, "withdrawn", remark))
    spans = {row.span_id for row in rows}
    for trace in (redacted_failure(one, config.redactor)[0].trace for one in reversed(cleared)):
        if trace.span_id not in spans:
            rows.append(Listed(trace.span_id or "", trace, *_NO_FAILURE))
    unreadable = [f"{row.id}: {row.reason}" for row in reading.unreadable]
    notices = [config.redactor.text(line) for line in (*reading.notices, *unreadable)]
    return {"rows": rows, "notices": notices, "is_cut_short": len(occurrences) >= FAILURES_LISTED}
