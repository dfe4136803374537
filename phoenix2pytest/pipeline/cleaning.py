"""Find the stored cases that today's redaction would change, and clean them in place."""

from collections.abc import Iterable, Mapping

from phoenix2pytest.case import Case
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.prove.search import Search
from phoenix2pytest.redact import Redaction, Redactor
from phoenix2pytest.schema import TraceScenario
from phoenix2pytest.write import Suite
from phoenix2pytest.write.cleaning import cleaned_source

Leaks = Mapping[str, Redaction[TraceScenario]]
"""By case id, the redaction of each stored trace that holds private data."""


def leaks_in(cases: Iterable[Case], read: Iterable[Occurrence], redactor: Redactor) -> Leaks:
    # A case made of what the redactor has just given again is clean, which spares most of the work.
    current = {occurrence.source.review for occurrence in read}
    redactions = (
        (case.id, redactor.redaction_of(case.trace))
        for case in cases
        if not (case.sources and all(source.review in current for source in case.sources))
    )
    return {case_id: redaction for case_id, redaction in redactions if redaction.counts}


def clean(leaks: Leaks, suite: Suite) -> None:
    """A test that would no longer be sound is withdrawn, unless someone has edited it."""
    unsound = []
    for case_id, redaction in leaks.items():
        old = suite.cases[case_id]
        case = old.model_copy(update={"trace": redaction.redacted}, deep=True)
        case.examples = redaction.data(case.examples)
        if test := case.generated:
            test.checks = redaction.data(test.checks)
            test.expected, test.evidence = redaction.data([test.expected, test.evidence])
        if suite.is_untouched(old) and (redaction.relied_on or not _still_holds(old, case)):
            unsound.append(case)
        if source := suite.source_of(case_id):
            private = [one.real for one in redaction.replacements]
            suite.rewrite(case, *cleaned_source(source, redaction.text, private))
        else:
            suite.update(case)
    suite.save()  # first, since the report names a withdrawn test, and a name may be what leaks
    for case in unsound:
        suite.withdraw(case)
    suite.save()


def _still_holds(old: Case, new: Case) -> bool:
    before, after = old.candidate, new.candidate
    if not (before and after) or after.judged or before.checks == after.checks:
        return True
    return Search(new.trace, kept=after).try_rules(None) is not None
