"""The review itself: what a person's word does to a failure's case and test."""

import ast
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from phoenix2pytest.candidate import Candidate, Check
from phoenix2pytest.case import Case, GeneratedTest, Source
from phoenix2pytest.engines import Engines
from phoenix2pytest.errors import P2PError, UsageError
from phoenix2pytest.example import Example, standing
from phoenix2pytest.llm.chat import UnusableReply
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.prove import ProvenTest
from phoenix2pytest.prove.guesses import is_guess
from phoenix2pytest.prove.mending import with_checks
from phoenix2pytest.prove.search import NOT_STATED, Search
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.review.demands import Demand, confirmed_test
from phoenix2pytest.review.remarks import keep_remark
from phoenix2pytest.review.word import Word
from phoenix2pytest.schema import Trace
from phoenix2pytest.syntax import parse
from phoenix2pytest.write import Suite

BY_A_PERSON = "review"
"""The engine of a test that was filled in from the fixed forms."""
EDITED = "Its test was edited, moved or deleted, so it stays as it is."


@dataclass(frozen=True)
class Subject:
    """What a review is about: a redacted failure, and its case if it has one."""

    id: str
    """That of its case, or that which its case will get."""
    failure: Failure
    sources: list[Source]
    case: Case | None = None
    test: Candidate | None = None
    """What its test asserts now."""
    replies: Sequence[Example] = ()
    """Those that people have labelled already."""
    is_edited: bool = False
    """Or moved, or deleted. Such a test is never rewritten."""

    @classmethod
    def untested(cls, repeats: Sequence[Occurrence]) -> Self:
        return cls(repeats[0].source.review, repeats[0].failure, [one.source for one in repeats])

    @classmethod
    def tested(cls, case: Case, suite: Suite) -> Self:
        test = case.candidate
        if test and not test.expected:  # format version 1, whose strategies were wider too
            test.expected = _first_paragraph(suite.source_of(case.id))
            test = with_checks(test, test.checks)
        failure, is_edited = Failure(case.id, case.trace), not suite.is_untouched(case)
        return cls(case.id, failure, case.sources, case, test, case.from_people, is_edited)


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
    def new_checks(self) -> list[Check]:
        """All that the test asserts, if that has changed."""
        checks, old = self.test.candidate.checks if self.test else [], self.subject.case
        return [] if old and old.generated and old.generated.checks == checks else checks

    def save(self, suite: Suite, *, known_failing: bool) -> None:
        subject, old = self.subject, self.subject.case
        remark = Word()
        if self.case and self.test:
            project, is_xfail = subject.failure.project, known_failing and not old
            suite.add(self.case, self.test.candidate, project=project, known_failing=is_xfail)
        elif self.case:
            suite.update(self.case)
        elif self.word.no_failure and not self.problem:
            remark = Word(no_failure=True)
            if old:
                suite.withdraw(old)
        else:
            remark = Word(replies=self.word.replies)
        suite.save()
        if remark or self.test:  # a test's case takes the place of a remark
            keep_remark(suite.folder, subject.failure, subject.sources, remark)


def review(subject: Subject, word: Word, engines: Engines) -> Revision:
    """Make the subject's test agree with a redacted word. A model is the last resort."""
    if word.no_failure:
        return Revision(subject, word, problem=EDITED if subject.is_edited else None)
    old, present, trace = subject.case, subject.test, word.applied_to(subject.failure.trace)
    require_sense(word, trace)
    loses_a_comment = present and present.needs_review and not subject.is_edited
    if old and present and word == Word(accepted=present) and not loses_a_comment:
        return Revision(subject, word, _accepted_as_it_is(old, present, subject.sources))
    new = [reply for reply in word.replies if not reply.is_same_reply(trace.examples[0])]
    replies = standing(subject.replies, new)
    unmended = old and _with_replies(old, replies)
    if subject.is_edited:
        return Revision(subject, word, unmended, problem=EDITED)

    kept = present if trace == subject.failure.trace else None
    if word.demands or word.accepted:
        kept = confirmed_test(trace, word.demands, word.accepted)
        kept.examples = kept.examples or (present.examples if present else [])
    engine = old.generated.engine if old and old.generated and not word.demands else BY_A_PERSON
    search, failed = Search(trace, replies, kept, engine), False
    search.try_rules(subject.failure.details)
    if not (search.test or kept):
        search = next((one for one in _by_calls(trace, replies) if one.test), search)
    try:
        if not search.is_settled:
            search.try_model(engines, {})
    except P2PError as error:
        search.obstacle, failed = str(error), not isinstance(error, UnusableReply)
    if not (test := search.test):
        is_unread = word.replies and search.obstacle == NOT_STATED
        problem = "That reply alone does not say what to check." if is_unread else search.obstacle
        return Revision(subject, word, unmended, problem=problem, model_failed=failed)
    if not kept and (word.note or word.replies) and test.candidate.basis == "stated":
        test = replace(test, candidate=test.candidate.model_copy(update={"basis": "confirmed"}))
    return Revision(subject, word, _case_of(subject, test), test)


def require_sense(word: Word, trace: Trace) -> None:
    if not all(reply.as_reply(trace) for reply in word.replies):
        raise UsageError("The reply is empty, and every test fails on that.")
    if any(reply.right and reply.is_same_reply(trace.examples[0]) for reply in word.replies):
        raise UsageError("That is the recorded bad reply. If it was right, say it is no failure.")
    if word.demands:
        confirmed_test(trace, word.demands, None)


def context_of(trace: Trace) -> list[tuple[str, str]]:
    """What a reviewer is shown beside the question, each text with its heading."""
    return [
        *([("System", trace.system_prompt)] if trace.system_prompt else []),
        *((turn.role.capitalize(), turn.content) for turn in trace.history),
        *(("Document", text) for text in trace.documents),
        *(("Tool result", text) for text in trace.results),
    ]


def _by_calls(trace: Trace, replies: list[Example]) -> Iterator[Search]:
    """A right reply that calls tools says which it must call, and if need be with what."""
    for calls in (reply.tool_calls for reply in replies if reply.right and reply.tool_calls):
        in_full = [f"{call.name}({json.dumps(call.arguments)})" for call in calls]
        for texts in ([call.name for call in calls], in_full):
            demands = [Demand(form="must call", text=text) for text in texts]
            search = Search(trace, replies, confirmed_test(trace, demands, None), BY_A_PERSON)
            search.try_rules(None)
            yield search


def _case_of(subject: Subject, test: ProvenTest) -> Case:
    generated = GeneratedTest.of(test.candidate, test.engine, test.run_on)
    trace, examples, old = test.trace, test.candidate.examples, subject.case
    if old and is_guess(old) and generated.basis == "stated":  # mending makes it no surer
        generated.basis = None
    if old and trace.failure_mode == old.trace.failure_mode and trace.group != old.trace.group:
        trace = trace.model_copy(update={"category": old.trace.group})  # the test stays put
    return Case(
        id=subject.id, trace=trace, examples=examples, generated=generated, sources=subject.sources
    )


def _with_replies(case: Case, replies: list[Example]) -> Case:
    others = [example for example in case.examples if example.origin != "person"]
    return case.model_copy(update={"examples": standing(others, replies)}, deep=True)


def _accepted_as_it_is(case: Case, test: Candidate, sources: list[Source]) -> Case:
    changes = {"basis": "confirmed", "needs_review": False}
    changes |= {"expected": test.expected, "strategy": test.strategy}
    generated = case.generated and case.generated.model_copy(update=changes)
    return case.model_copy(update={"generated": generated, "sources": list(sources)})


def _first_paragraph(source: str) -> str:
    tests = (node for node in parse(source).body if isinstance(node, ast.FunctionDef))
    docstring = next(map(ast.get_docstring, tests), "") or "It does what the reviewer's note asks."
    return " ".join(docstring.partition("\n\n")[0].split())
