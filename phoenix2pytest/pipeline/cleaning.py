"""Find the stored cases that today's redaction would change, and clean them in place."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from phoenix2pytest.case import Case
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.prove.search import Search
from phoenix2pytest.redact import Redaction, Redactor
from phoenix2pytest.schema import TraceScenario
from phoenix2pytest.write import Suite
from phoenix2pytest.write.cleaning import cleaned_source


@dataclass(frozen=True)
class Leak:
    case: Case
    redaction: Redaction[TraceScenario]

    @property
    def cleaned(self) -> Case:
        case, redact = self.case, self.redaction.data
        generated = case.generated and case.generated.model_copy()
        if generated:
            generated.checks = redact(generated.checks)
            generated.expected, generated.evidence = redact(
                [generated.expected, generated.evidence]
            )
        changes = {"examples": redact(case.examples), "generated": generated}
        return case.model_copy(update=changes | {"trace": self.redaction.redacted})


def leaks_in(
    cases: Iterable[Case], read: Iterable[Occurrence], redactor: Redactor
) -> Iterator[Leak]:
    # A case made of what the redactor has just given again is clean, which spares most of the work.
    current = {occurrence.source.review for occurrence in read}
    for case in cases:
        if not (case.sources and all(source.review in current for source in case.sources)):
            leak = Leak(case, redactor.redaction_of(case.trace))
            if leak.redaction.counts:
                yield leak


def clean(leaks: Iterable[Leak], suite: Suite) -> None:
    """A test that would no longer be sound is withdrawn, unless someone has edited it."""
    unsound = []
    for leak in leaks:
        case, redaction = leak.cleaned, leak.redaction
        if suite.is_untouched(leak.case) and (
            redaction.relied_on or not _still_holds(leak.case, case)
        ):
            unsound.append(case)
        if source := suite.source_of(case.id):
            private = [one.real for one in redaction.replacements]
            suite.rewrite(case, *cleaned_source(source, redaction.text, private))
        else:
            suite.update(case)
    suite.save()
    for case in unsound:
        suite.withdraw(case)
    suite.save()


def _still_holds(old: Case, new: Case) -> bool:
    before, after = old.candidate, new.candidate
    if not (before and after) or after.judged or before.checks == after.checks:
        return True
    search = Search(new.trace, kept=after)
    search.try_rules(None)
    return search.test is not None
