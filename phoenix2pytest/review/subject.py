"""What a review is about: a failure, and its case if it has one."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from phoenix2pytest.candidate import Candidate
from phoenix2pytest.case import Case, Source
from phoenix2pytest.errors import UsageError
from phoenix2pytest.example import Example
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.prove.guesses import is_guess
from phoenix2pytest.prove.mending import with_checks
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.review.calls import typed_reply
from phoenix2pytest.review.word import Word
from phoenix2pytest.syntax import parse
from phoenix2pytest.write import Suite


@dataclass(frozen=True)
class Subject:
    id: str
    """That of its case, or that which its case will get."""
    failure: Failure
    """Redacted."""
    sources: Sequence[Source]
    case: Case | None = None
    test: Candidate | None = None
    """What its test asserts now."""
    replies: Sequence[Example] = ()
    """Those that people have labelled already."""
    is_edited: bool = False
    """Or moved, or deleted. Such a test is never rewritten."""
    is_guess: bool = False

    @classmethod
    def untested(cls, repeats: Sequence[Occurrence]) -> Self:
        return cls(repeats[0].source.review, repeats[0].failure, [one.source for one in repeats])

    @classmethod
    def tested(cls, case: Case, suite: Suite) -> Self:
        test = case.candidate
        if test and not test.expected:  # format version 1, whose strategies were wider too
            test.expected = _first_paragraph(suite.source_of(case.id)) or _AS_NOTED
            test = with_checks(test, test.checks)
        return cls(
            case.id,
            Failure(case.id, case.trace),
            case.sources,
            case,
            test,
            case.from_people,
            is_edited=not suite.is_untouched(case),
            is_guess=is_guess(case),
        )

    def annotated(self, occurrence: Occurrence, earlier: Source | None) -> Self:
        """A span's annotation is its reviewer's whole word, so it takes back the earlier one."""
        taken_back = word_or_nothing(
            replace(occurrence.failure, said=earlier.said if earlier else "")
        )
        # The page made its test from the span and the word. What the rules read needs no keeping.
        stays = self.test and self.test.basis != "stated"
        is_taken_back = taken_back and self.test and self.test.basis == "confirmed"
        return replace(
            self,
            failure=occurrence.failure,
            sources=[occurrence.source, *(one for one in self.sources if one != earlier)],
            test=self.test if stays and not is_taken_back else None,
            replies=[reply for reply in self.replies if reply not in taken_back.replies],
        )


_AS_NOTED = "It does what the reviewer's note asks."


def word_in(failure: Failure) -> Word:
    """What a reviewer saved to the failure's span."""
    return Word.from_text(failure.said, partial(typed_reply, failure.trace))


def word_or_nothing(failure: Failure) -> Word:
    """A run reports an annotation that cannot be read, and the next review replaces it."""
    try:
        return word_in(failure)
    except UsageError:
        return Word()


def _first_paragraph(source: str) -> str:
    match parse(source).body:
        case [ast.FunctionDef() as test]:
            return " ".join((ast.get_docstring(test) or "").partition("\n\n")[0].split())
    return ""
