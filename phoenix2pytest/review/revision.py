"""The review itself: what a person's word does to a case and its test."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from phoenix2pytest.candidate import Candidate
from phoenix2pytest.case import Case, GeneratedTest, Source
from phoenix2pytest.engines import Engines
from phoenix2pytest.errors import P2PError, UsageError
from phoenix2pytest.example import Example, standing
from phoenix2pytest.llm.chat import UnusableReply
from phoenix2pytest.prove import ProvenTest
from phoenix2pytest.prove.search import NOT_STATED, Search
from phoenix2pytest.render.source import assertion
from phoenix2pytest.review.demands import calls_demanded, confirmed_test
from phoenix2pytest.review.remarks import Remarks
from phoenix2pytest.review.subject import Subject
from phoenix2pytest.review.word import Word
from phoenix2pytest.schema import Trace
from phoenix2pytest.write import Suite

BY_A_PERSON = "review"
"""The engine of a test that was filled in from the fixed forms."""
EDITED = "Its test was edited, moved or deleted, so it stays as it is."
NOT_READ = "No assertion follows from a reply like that alone."
IS_THE_FAILURE = "That is the recorded bad reply. If it was right after all, it is no failure."


@dataclass(frozen=True)
class Revision:
    """What a review comes to. Nothing is written until `save`."""

    subject: Subject
    word: Word
    case: Case | None = None
    """As it is to be stored. It holds the word's replies even if no test agrees with them."""
    test: ProvenTest | None = None
    problem: str | None = None
    """Why the word could not be put into a test."""
    model_failed: bool = False

    @property
    def assertions(self) -> list[str]:
        return [assertion(check) for check in self.test.candidate.checks] if self.test else []

    @property
    def changes_checks(self) -> bool:
        old = self.subject.case and self.subject.case.generated
        return self.test is not None and (not old or old.checks != self.test.candidate.checks)

    def save(self, suite: Suite, *, known_failing: bool = False) -> None:
        subject, remarks = self.subject, Remarks(suite.folder)
        if self.case and self.test:
            project, is_new = subject.failure.project, subject.case is None
            candidate = self.test.candidate
            suite.add(self.case, candidate, project=project, known_failing=known_failing and is_new)
        elif self.case:
            suite.update(self.case)
        elif self.word.no_failure and not self.problem:
            remarks.keep(subject, Word(no_failure=True))
            if subject.case:
                suite.withdraw(subject.case)
        elif self.word.replies:
            remarks.keep(subject, Word(replies=self.word.replies))
        suite.save()
        if self.test:
            remarks.drop(subject)


def review(subject: Subject, word: Word, engines: Engines) -> Revision:
    """Make the subject's test agree with a redacted word. A model is the last resort.

    Raises `UsageError` for a word that makes no sense.
    """
    if word.no_failure:
        return Revision(subject, word, problem=EDITED if subject.is_edited else None)
    trace = word.applied_to(subject.failure.trace)
    require_sense(word, trace)
    new = [reply for reply in word.replies if not reply.is_same_reply(trace.examples[0])]
    replies = standing(subject.replies, new)
    kept = subject.test if trace == subject.failure.trace else None
    if word.demands or word.accepted:
        kept = confirmed_test(trace, word.demands, word.accepted)
        kept.examples = kept.examples or (subject.test.examples if subject.test else [])
    old, present = subject.case, subject.test
    loses_a_comment = present and present.needs_review and not subject.is_edited
    if old and present and word == Word(accepted=present) and not loses_a_comment:
        return Revision(subject, word, _accepted_as_it_is(old, present, subject.sources))
    if old and subject.is_edited:
        return Revision(subject, word, _with_replies(old, replies), problem=EDITED)

    search = Search(trace, replies, kept, _engine(subject, word))
    search.try_rules(subject.failure.details)
    if not (search.test or kept):
        search = next((one for one in _by_calls(trace, replies) if one.test), search)
    failed = False
    try:
        if not search.is_settled:
            search.try_model(engines, {})
    except P2PError as error:
        search.obstacle, failed = str(error), not isinstance(error, UnusableReply)
    if test := search.test:
        if not kept and (word.note or word.replies) and test.candidate.basis == "stated":
            test = replace(test, candidate=test.candidate.model_copy(update={"basis": "confirmed"}))
        return Revision(subject, word, _case_of(subject, test), test)
    is_unread = word.replies and search.obstacle == NOT_STATED
    problem = NOT_READ if is_unread else search.obstacle
    case = subject.case and _with_replies(subject.case, replies)
    return Revision(subject, word, case, problem=problem, model_failed=failed)


def require_sense(word: Word, trace: Trace) -> None:
    if not all(reply.as_reply(trace) for reply in word.replies):
        raise UsageError("The reply is empty, and every test fails on that.")
    if any(reply.right and reply.is_same_reply(trace.examples[0]) for reply in word.replies):
        raise UsageError(IS_THE_FAILURE)
    if word.demands:
        confirmed_test(trace, word.demands, None)


def _engine(subject: Subject, word: Word) -> str:
    generated = subject.case and subject.case.generated
    return generated.engine if generated and not word.demands else BY_A_PERSON


def _by_calls(trace: Trace, replies: list[Example]) -> Iterator[Search]:
    """A right reply that calls tools says by itself which it must call."""
    for demands in calls_demanded(replies):
        search = Search(trace, replies, confirmed_test(trace, demands, None), BY_A_PERSON)
        search.try_rules(None)
        yield search


def _case_of(subject: Subject, test: ProvenTest) -> Case:
    generated = GeneratedTest.of(test.candidate, test.engine, test.run_on)
    if subject.is_guess and generated.basis == "stated":  # mending a guess makes it no surer
        generated.basis = None
    trace, old = test.trace, subject.case
    if old and trace.failure_mode == old.trace.failure_mode and trace.group != old.trace.group:
        trace = trace.model_copy(update={"category": old.trace.group})  # the test stays put
    return Case(
        id=subject.id,
        trace=trace,
        examples=test.candidate.examples,
        generated=generated,
        sources=list(subject.sources),
    )


def _with_replies(case: Case, replies: list[Example]) -> Case:
    others = [example for example in case.examples if example.origin != "person"]
    return case.model_copy(update={"examples": standing(others, replies)}, deep=True)


def _accepted_as_it_is(case: Case, test: Candidate, sources: Sequence[Source]) -> Case:
    changes = {"basis": "confirmed", "needs_review": False, "expected": test.expected}
    changes["strategy"] = test.strategy
    generated = case.generated and case.generated.model_copy(update=changes)
    return case.model_copy(update={"generated": generated, "sources": list(sources)})
