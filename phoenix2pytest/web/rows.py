"""One failure of a preview: its test, and the form in which a reviewer speaks of it."""

import re
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from phoenix2pytest.case import Case
from phoenix2pytest.errors import CouldNotTell, UsageError
from phoenix2pytest.prove.search import NEEDS_A_WORD
from phoenix2pytest.read import Failure
from phoenix2pytest.redact import Redactor
from phoenix2pytest.reply import Judge, Reply
from phoenix2pytest.report import CaseResult
from phoenix2pytest.review import Word
from phoenix2pytest.review.calls import tool_names, typed_reply
from phoenix2pytest.review.subject import word_or_nothing
from phoenix2pytest.review.word import as_typed
from phoenix2pytest.schema import Trace
from phoenix2pytest.strategies import SAMPLED
from phoenix2pytest.web.inputs import RowReview
from phoenix2pytest.write import Suite

if TYPE_CHECKING:
    from phoenix2pytest.redact import Redaction

_BETWEEN_REPLIES = re.compile(r"^-{3,}\s*$", re.MULTILINE)


class TryVerdict(NamedTuple):
    passes: bool | None
    """None if the test gives no verdict on that."""
    objection: str | None


class Saving(NamedTuple):
    is_saved: bool
    message: str


@dataclass(frozen=True)
class PageRow:
    result: CaseResult
    suite: Suite
    original: Failure | None = None
    """Never shown. With it, a private value that is typed later gets its case's stand-in."""
    saving: Saving | None = None
    """Whether the reviewer's word reached Phoenix."""
    draft: dict[str, Any] = field(default_factory=dict)
    """What was typed into its form, and has not been applied."""

    @property
    def case(self) -> Case | None:
        return self.suite.cases.get(self.result.case_id or "") if self.result.test else None

    @property
    def word(self) -> Word:
        return word_or_nothing(self.result.failure) if self.result.failure else Word()

    @property
    def trace(self) -> Trace:
        """Redacted, and as it was read."""
        if not self.result.failure:
            raise LookupError(self.result.id)
        return self.result.failure.trace

    @property
    def is_from_phoenix(self) -> bool:
        return bool(self.original and self.original.url)

    @property
    def review(self) -> RowReview:
        """What its form says before anyone types. Right replies from Phoenix are changed there."""
        word, pasted = self.word, [] if self.is_from_phoenix else self.trace.good_outputs
        trace = word.applied_to(self.trace)
        return RowReview(
            failure_mode=trace.failure_mode,
            ideal_behavior=trace.ideal_behavior,
            demands=word.demands,
            good_outputs=[*pasted, *(as_typed(one) for one in word.replies if one.right)],
            bad_outputs=[as_typed(one) for one in word.replies if not one.right],
            accept=word.accepted is not None,
        )

    @property
    def form(self) -> dict[str, Any]:
        return self.review.model_dump() | self.draft

    @property
    def has_unapplied_changes(self) -> bool:
        applied = self.review.model_dump()
        return any(
            _typed(self.draft[name]) != _typed(applied[name])
            for name in applied.keys() & self.draft.keys()
        )

    @property
    def obstacle(self) -> str:
        """Why it has no test, without the advice that is meant for a terminal."""
        return (self.result.reason or "").partition(NEEDS_A_WORD)[0].strip()

    @property
    def tools(self) -> list[str]:
        checks = self.result.proven.candidate.checks if self.result.proven else []
        called = (c.arguments[0] for c in checks if c.function == "calls_tool" and c.arguments)
        return list(dict.fromkeys([*tool_names(self.trace), *filter(None, called)]))

    @property
    def takes_several(self) -> bool:
        return bool(self.result.proven and self.result.proven.candidate.strategy == SAMPLED)

    def with_draft(self, typed: dict[str, Any], redactor: Redactor) -> "PageRow":
        """A preview's link may be passed on, so even a draft holds no private value."""
        if not (typed and self.original):
            return self
        return replace(self, draft=self._redaction(redactor).data(typed))

    def told(self, given: RowReview, original: Failure) -> tuple[Failure, Word]:
        """The failure without the right replies that were taken back, and the word on it."""
        review = self.review.model_copy(
            update={n: getattr(given, n) for n in given.model_fields_set}
        )
        trace, note = self.trace, review.ideal_behavior
        if not self.is_from_phoenix:
            shown = zip(original.trace.good_outputs, trace.good_outputs, strict=True)
            kept = [real for real, redacted in shown if redacted in review.good_outputs]
            original = replace(
                original, trace=original.trace.model_copy(update={"good_outputs": kept})
            )
        texts = [(text, True) for text in review.good_outputs if text not in trace.good_outputs]
        texts += [(text, False) for text in review.bad_outputs]
        offered = self.case.candidate if self.case else None
        return original, Word(
            demands=review.demands,
            accepted=(self.word.accepted or offered) if review.accept else None,
            replies=[typed_reply(trace, text, right, self.tools) for text, right in texts],
            note=None if note == trace.ideal_behavior else note or "",
            mode=None if review.failure_mode == trace.failure_mode else review.failure_mode,
            no_failure=review.no_failure,
        )

    def verdict_on(self, text: str, redactor: Redactor, judge: Judge | None) -> TryVerdict:
        """The text is only ever data for the test that the server made."""
        if not (proven := self.result.proven):
            raise LookupError(self.result.id)
        text = self._redaction(redactor).text(text)
        parts = list(filter(str.strip, _BETWEEN_REPLIES.split(text))) if self.takes_several else []
        try:
            typed = [typed_reply(proven.trace, part, True, self.tools) for part in parts or [text]]
            replies = [Reply(one.text, one.tool_calls or (), proven.trace) for one in typed]
            objection = proven.objection_to(*replies, judge=judge)
        except (CouldNotTell, UsageError) as error:
            return TryVerdict(None, str(error))
        return TryVerdict(objection is None, objection)

    def _redaction(self, redactor: Redactor) -> "Redaction[Failure | None]":
        return redactor.redaction_of(self.original and replace(self.original, said=""))


def _typed(value: Any) -> Any:
    """Without the blanks that a form adds."""
    if isinstance(value, list):
        return list(filter(None, map(_typed, value)))
    if value in ("true", "false"):
        return value == "true" or None
    return (value.strip() if isinstance(value, str) else value) or None
