"""Before a run plans its work, it takes in what people said on the page and in the terminal."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from phoenix2pytest.case import FORMAT_VERSION, Case
from phoenix2pytest.digests import digest
from phoenix2pytest.engines import Engines
from phoenix2pytest.errors import UsageError
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.plan.recognise import Match, recognise
from phoenix2pytest.prove import ProvenTest
from phoenix2pytest.prove.search import remedy
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.redact import Redaction, Redactor
from phoenix2pytest.review.remarks import Remarks
from phoenix2pytest.review.revision import Revision, Subject, review
from phoenix2pytest.review.word import Word, word_in, word_or_nothing
from phoenix2pytest.write import Suite


def redacted_failure(original: Failure, redactor: Redactor) -> tuple[Failure, Redaction[Failure]]:
    """A review was typed beside the stand-ins, so it has no say in which ones are issued."""
    redaction = redactor.redaction_of(replace(original, said=""))
    if not original.said:
        return redaction.redacted, redaction
    word = word_or_nothing(original)
    said = word.redacted(redactor, original).as_text() if word else redactor.text(original.said)
    return replace(redaction.redacted, said=said), redaction


class Hearing:
    def __init__(self, suite: Suite, engines: Engines, *, known_failing: bool) -> None:
        self.closed: set[Occurrence] = set()
        """Those that a word left without a case. The run does nothing more about them."""
        self.dismissed: set[Occurrence] = set()
        self.reasons: dict[Occurrence, str] = {}
        self.proofs: dict[str, ProvenTest] = {}
        self.errors: dict[str, None] = {}
        self._suite, self._engines, self._known_failing = suite, engines, known_failing

    def hear(self, occurrences: Sequence[Occurrence]) -> None:
        remarks, stored = Remarks(self._suite.folder), self._suite.cases
        if not (remarks or any(one.source.said for one in occurrences)):
            return
        known = recognise(occurrences, stored.values())
        cases = {s.review: case.id for case in stored.values() for s in case.sources}
        silent_repeats = defaultdict(list)
        for one in occurrences:
            if not (one in known or one.source.said):
                silent_repeats[one.source.review].append(one)
        heard: set[Occurrence] = set()
        for one in sorted(occurrences, key=lambda one: not one.source.said):
            match = known.get(one)
            case = stored.get(match.case.id if match else cases.get(one.source.review, ""))
            remark = Word() if case else remarks.on(one)
            if one not in heard and (remark or is_unheard(one, match)):
                repeats = [] if case else silent_repeats.pop(one.source.review, [])
                group = list(dict.fromkeys([one, *repeats]))
                heard.update(group)
                if revised := self._take(group, case, match, remark):
                    cases[one.source.review] = revised.id

    def _take(
        self, group: list[Occurrence], case: Case | None, match: Match | None, remark: Word
    ) -> Case | None:
        first, suite = group[0], self._suite
        subject = Subject.untested(group)
        while not case and subject.id in suite.cases:  # a case that was refreshed keeps its id
            subject = replace(subject, id=digest(subject.id))
        if case:
            subject = _annotated(Subject.tested(case, suite), first, match)
        try:
            word = word_in(first.failure)
            revision = self._reviewed(subject, remark.after(word) if remark else word)
        except UsageError as error:
            revision = Revision(subject, Word(), problem=str(error))
        if revision.case:
            revision.save(suite, known_failing=self._known_failing)
        if revision.test:
            self.proofs[subject.id] = revision.test
        elif not case:
            self.closed.update(group)
        if revision.problem and case:
            self.reasons[first] = f"Its review in Phoenix is not in its test. {revision.problem}"
        elif revision.problem:
            advice = remedy(has_model=self._engines.model is not None)
            self.reasons |= dict.fromkeys(group, f"{revision.problem} {advice}")
        elif revision.word.no_failure and not case:
            self.dismissed.update(group)
        if revision.model_failed:
            self.errors[str(revision.problem)] = None
        return revision.case

    def _reviewed(self, subject: Subject, word: Word) -> Revision:
        """A model that made nothing of a word is not paid to read it again."""
        files, engines = self._suite.attempts, self._engines
        attempt = digest(subject.id, word.as_text(), engines.description, FORMAT_VERSION)
        if engines.model and (reason := files.skip_reason(attempt)):
            revision = review(subject, word, Engines())
            return replace(revision, problem=revision.problem and reason)
        calls = engines.usage.calls
        revision = review(subject, word, engines)
        if revision.problem and engines.usage.calls > calls and not revision.model_failed:
            files.remember_skip(attempt, subject.failure.id, revision.problem)
        return revision


def is_unheard(occurrence: Occurrence, match: Match | None) -> bool:
    """Whether its span has a review that no case has taken in."""
    said = occurrence.source.said
    return bool(said) and not (match and match.source and match.source.said == said)


def _annotated(subject: Subject, occurrence: Occurrence, match: Match | None) -> Subject:
    """A span's annotation is its reviewer's whole word, so it takes back the earlier one."""
    earlier = match.source if match else None
    taken_back = word_or_nothing(replace(occurrence.failure, said=earlier.said if earlier else ""))
    # The page made its test from the span and the word. What the rules read needs no keeping.
    lapsed = ("stated", "confirmed") if taken_back else ("stated",)
    return replace(
        subject,
        failure=occurrence.failure,
        sources=[occurrence.source, *(one for one in subject.sources if one != earlier)],
        test=subject.test if subject.test and subject.test.basis not in lapsed else None,
        replies=[reply for reply in subject.replies if reply not in taken_back.replies],
    )
