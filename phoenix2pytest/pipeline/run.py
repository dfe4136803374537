"""One run, from what was read to its report."""

from collections.abc import Callable, Container
from dataclasses import replace

from phoenix2pytest.case import CASES_FOLDER, Case
from phoenix2pytest.engines import Engines
from phoenix2pytest.errors import PhoenixError
from phoenix2pytest.pipeline.attempts import Attempts
from phoenix2pytest.pipeline.cleaning import clean, leaks_in
from phoenix2pytest.pipeline.placement import Placement
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.plan.planning import not_seen_again, plan_run
from phoenix2pytest.prove.guesses import is_guess
from phoenix2pytest.prove.real_values import RealValues
from phoenix2pytest.read.census import IgnoredLabel, option_for
from phoenix2pytest.read.failures import Reading
from phoenix2pytest.redact import Redactor
from phoenix2pytest.report import CaseResult, Progress, Report
from phoenix2pytest.review.hearing import Hearing, redacted_failure
from phoenix2pytest.write import Suite

DELETED = (
    "Its test was deleted, or moved out of this folder. "
    "If it was deleted and you want it back, delete cases/{}.json too."
)
DOUBLE = "{} came from the web page, and the suite has another test of that failure. Keep one."
GUESSED = "Its test came from a guess. Run with --refresh to replace or withdraw it."
GUESSED_AND_EDITED = "Its test came from a guess, but was edited or moved, so it stays. Check it."


def run_pipeline(
    reading: Reading,
    suite: Suite,
    engines: Engines,
    redactor: Redactor,
    *,
    refresh: bool = False,
    known_failing: bool = False,
    progress: Progress = lambda step, done, total: None,
    withdrawn_among: Callable[[list[Case]], list[Case]] = lambda cases: [],
) -> Report:
    """Give every failure a test in `suite`, or a reason why it has none.

    `withdrawn_among` picks the cases whose labels people have taken back.
    """
    rows: dict[Occurrence, CaseResult] = {}
    real: dict[Occurrence, RealValues] = {}
    for done, original in enumerate(reading.failures):
        progress("Redacting", done, len(reading.failures))
        failure, redaction = redacted_failure(original, redactor)
        trace, occurrence, counts = failure.trace, Occurrence.of(failure), redaction.counts
        rows[occurrence] = CaseResult(
            failure.id, trace.failure_mode, trace.category, redacted=counts, failure=failure
        )
        if counts:
            real[occurrence] = RealValues(original, redaction)
    report = Report(list(rows.values()), engines.description, engines.usage)
    _add_what_was_read(report, reading, redactor)

    leaks = leaks_in(suite.cases.values(), rows, redactor)
    # By their files, since a test's name may be what leaks.
    report.to_clean = [f"{CASES_FOLDER}/{case_id}.json" for case_id in leaks]
    if refresh:
        clean(leaks, suite)
        report.cleaned, report.to_clean = report.to_clean, []

    suite.judge = engines.judge_setting
    hearing = Hearing(suite, engines, known_failing=known_failing)
    hearing.hear(list(rows))

    guessed = [key for key, case in suite.cases.items() if is_guess(case) and suite.test_of(key)]
    plan = plan_run(
        [occurrence for occurrence in rows if occurrence not in hearing.closed],
        suite.cases,
        refresh=refresh,
        guessed=guessed,
        cleaned={case_id: redaction.redacted for case_id, redaction in leaks.items()},
        is_untouched=suite.is_untouched,
    )
    attempts = Attempts(engines, suite, real)
    placement = Placement(plan, suite, rows, guessed, known_failing=known_failing)
    try:
        placement.place_all(attempts, progress)
    finally:
        suite.save()
    report.errors += hearing.errors | placement.errors

    unseen = [c for c in not_seen_again(suite.cases.values(), reading) if suite.test_of(c.id)]
    try:
        for case in withdrawn_among(unseen):
            if refresh and suite.is_untouched(case):
                suite.withdraw(case)
            else:
                report.label_withdrawn.append(str(suite.test_of(case.id)))
    except PhoenixError as error:
        problem = f"The tests are saved, but withdrawn labels were not looked for. {error}"
        report.errors.append(problem)
    suite.save()
    doubles = map(DOUBLE.format, suite.drop_downloaded_copies())

    guesses = {k: suite.test_of(k) for k in guessed if k in suite.cases and k not in suite.written}
    report.guessed, report.withdrawn = list(map(str, guesses.values())), suite.withdrawn
    report.notices += [*attempts.notices, *suite.layout.notices, *doubles]
    proofs = hearing.proofs | placement.proofs
    for occurrence, row in rows.items():
        row.reason = hearing.reasons.get(occurrence, row.reason)
        if stored := suite.cases.get(row.case_id or ""):
            row.proven = proofs.get(stored.id)
            _describe(row, stored, suite, guesses)
        else:
            row.case_id = None
        if occurrence in hearing.dismissed:
            row.status = "dismissed"
    return report


def _add_what_was_read(report: Report, reading: Reading, redactor: Redactor) -> None:
    hide = redactor.text
    # As data, since a lone text is read as a customer's message, where any long id is an account.
    report.notices += redactor.redaction_of(reading.notices).redacted
    for row in reading.unreadable:
        report.cases.append(CaseResult(hide(row.id), row.failure_mode, reason=hide(row.reason)))
    if seen := reading.seen:
        labels = ((hide(one.name), hide(one.label), one.count) for one in seen.ignored)
        ignored = [IgnoredLabel(name, text, n, option_for(name, text)) for name, text, n in labels]
        report.seen = replace(seen, ignored=ignored)


def _describe(row: CaseResult, case: Case, suite: Suite, guesses: Container[str]) -> None:
    row.test, row.failure_mode = suite.test_of(case.id), case.trace.failure_mode
    if row.test is None:
        row.reason, row.proven = DELETED.format(case.id), None
        return
    row.status = "written" if case.id in suite.written else "kept"
    if generated := case.generated:
        row.engine, row.run_on = generated.engine, generated.run_on
        row.basis = None if case.id in guesses else generated.basis or "stated"
        row.judged, row.needs_review = bool(generated.criteria), suite.awaits_review(case)
    if case.id in guesses and not row.reason:
        row.reason = GUESSED if suite.is_untouched(case) else GUESSED_AND_EDITED
