"""One run, from what was read to its report."""

from collections.abc import Callable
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
from phoenix2pytest.read.census import IgnoredLabel, Seen, option_for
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
    results: dict[Occurrence, CaseResult] = {}
    real: dict[Occurrence, RealValues] = {}
    for done, original in enumerate(reading.failures):
        progress("Redacting", done, len(reading.failures))
        failure, redaction = redacted_failure(original, redactor)
        trace, occurrence, counts = failure.trace, Occurrence.of(failure), redaction.counts
        results[occurrence] = CaseResult(
            failure.id, trace.failure_mode, trace.category, redacted=counts, failure=failure
        )
        if counts:
            real[occurrence] = RealValues(original, redaction)

    leaks = leaks_in(suite.cases.values(), results, redactor)
    if refresh:
        clean(leaks, suite)
    # By their files, since a test's name may be what leaks.
    leaking = [f"{CASES_FOLDER}/{case_id}.json" for case_id in leaks]

    suite.judge = engines.judge_setting
    hearing = Hearing(suite, engines, known_failing=known_failing)
    hearing.hear(list(results))

    guessed = [key for key, case in suite.cases.items() if is_guess(case) and suite.test_of(key)]
    plan = plan_run(
        [occurrence for occurrence in results if occurrence not in hearing.closed],
        suite.cases,
        refresh=refresh,
        guessed=guessed,
        cleaned={case_id: redaction.redacted for case_id, redaction in leaks.items()},
        is_untouched=suite.is_untouched,
    )
    attempts = Attempts(engines, suite, real)
    placement = Placement(plan, suite, guessed, known_failing=known_failing)
    try:
        placement.place_all(attempts, progress)
    finally:
        suite.save()

    placement.reasons |= hearing.reasons
    placement.proofs = hearing.proofs | placement.proofs
    errors, unlabelled = list(hearing.errors | placement.errors), []
    try:
        unseen = not_seen_again(suite.cases.values(), reading)
        unlabelled = withdrawn_among([case for case in unseen if suite.test_of(case.id)])
    except PhoenixError as error:
        errors.append(f"The tests are saved, but withdrawn labels were not looked for. {error}")
    for case in unlabelled:
        if refresh and suite.is_untouched(case):
            suite.withdraw(case)
    suite.save()
    doubles = suite.drop_downloaded_copies()

    still_guessed = {key for key in guessed if key in suite.cases and key not in suite.written}
    for occurrence, result in results.items():
        _describe(result, occurrence, placement, suite, still_guessed)
        if occurrence in hearing.dismissed:
            result.status = "dismissed"
    unreadable = [
        CaseResult(redactor.text(row.id), row.failure_mode, reason=redactor.text(row.reason))
        for row in reading.unreadable
    ]
    return Report(
        [*results.values(), *unreadable],
        engines.description,
        engines.usage,
        notices=[
            *map(redactor.text, reading.notices),
            *(engines.model.notices if engines.model else ()),
            *attempts.notices,
            *suite.layout.notices,
            *map(DOUBLE.format, doubles),
        ],
        errors=errors,
        guessed=[str(suite.test_of(key)) for key in guessed if key in still_guessed],
        withdrawn=suite.withdrawn,
        to_clean=[] if refresh else leaking,
        cleaned=leaking if refresh else [],
        label_withdrawn=[test for case in unlabelled if (test := suite.test_of(case.id))],
        seen=reading.seen and _redacted(reading.seen, redactor),
    )


def _redacted(seen: Seen, redactor: Redactor) -> Seen:
    labels = (
        (redactor.text(one.name), redactor.text(one.label), one.count) for one in seen.ignored
    )
    ignored = [IgnoredLabel(name, label, n, option_for(name, label)) for name, label, n in labels]
    return replace(seen, ignored=ignored)


def _describe(
    result: CaseResult,
    occurrence: Occurrence,
    placement: Placement,
    suite: Suite,
    guessed: set[str],
) -> None:
    result.reason = placement.reasons.get(occurrence)
    result.rejected = placement.rejected.get(occurrence, [])
    if not (case := suite.cases.get(placement.case_ids.get(occurrence, ""))):
        return
    result.case_id, result.test = case.id, suite.test_of(case.id)
    result.failure_mode = case.trace.failure_mode
    if result.test is None:
        result.reason = DELETED.format(case.id)
        return
    result.status = "written" if case.id in suite.written else "kept"
    result.proven = placement.proofs.get(case.id)
    if generated := case.generated:
        result.engine, result.run_on = generated.engine, generated.run_on
        result.basis = None if case.id in guessed else generated.basis or "stated"
        result.judged = bool(generated.criteria)
        result.needs_review = suite.awaits_review(case)
    if case.id in guessed and not result.reason:
        result.reason = GUESSED if suite.is_untouched(case) else GUESSED_AND_EDITED
