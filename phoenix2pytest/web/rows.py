"""One failure of a preview: its test, and the form in which a reviewer speaks of it."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from fastapi import HTTPException

from phoenix2pytest.engines import choose_engines
from phoenix2pytest.errors import CouldNotTell, UsageError
from phoenix2pytest.judge.live import LiveJudge, VerdictsInMemory
from phoenix2pytest.prove.search import NEEDS_A_WORD
from phoenix2pytest.read import Failure
from phoenix2pytest.reply import Reply
from phoenix2pytest.report import CaseResult
from phoenix2pytest.review.calls import as_typed, typed_reply
from phoenix2pytest.review.word import Word, word_or_nothing
from phoenix2pytest.strategies import SAMPLED
from phoenix2pytest.web.config import Config
from phoenix2pytest.web.inputs import RowForm
from phoenix2pytest.write import Suite

_BETWEEN_REPLIES = re.compile(r"^-{3,}\s*$", re.MULTILINE)


@dataclass
class PageRow:
    config: Config
    suite: Suite
    result: CaseResult
    failure: Failure
    """Redacted, and as it was read."""
    original: Failure
    """Never shown. With it, a private value that is typed later gets its case's stand-in."""
    is_saved: bool = False
    not_saved: str = ""
    """Why the reviewer's word did not reach Phoenix."""
    draft: dict[str, Any] = field(default_factory=dict)
    """What was typed into its form, and has not been applied."""
    verdicts: VerdictsInMemory = field(default_factory=VerdictsInMemory)

    @cached_property
    def word(self) -> Word:
        return word_or_nothing(self.failure)

    @cached_property
    def applied(self) -> RowForm:
        """What its form says before anyone types. Right replies from Phoenix are changed there."""
        word, trace = self.word, self.word.applied_to(self.failure.trace)
        pasted = [] if self.original.url else trace.good_outputs
        return RowForm(
            failure_mode=trace.failure_mode,
            ideal_behavior=trace.ideal_behavior,
            demands=word.demands,
            good_outputs=[*pasted, *(as_typed(one) for one in word.replies if one.right)],
            bad_outputs=[as_typed(one) for one in word.replies if not one.right],
            accept=word.accepted is not None,
        )

    @property
    def form(self) -> dict[str, Any]:
        return self.applied.model_dump() | self.draft

    @property
    def has_unapplied_changes(self) -> bool:
        return self.form | {"reply": None} != self.applied.model_dump()

    @property
    def obstacle(self) -> str:
        """Why it has no test, without the advice that is meant for a terminal."""
        return (self.result.reason or "").partition(NEEDS_A_WORD)[0].strip()

    @property
    def tools(self) -> list[str]:
        checks = self.result.proven.candidate.checks if self.result.proven else []
        called = (c.arguments[0] for c in checks if c.function == "calls_tool" and c.arguments)
        return list(dict.fromkeys([*self.failure.trace.tool_parameters, *filter(None, called)]))

    @property
    def takes_several(self) -> bool:
        return bool(self.result.proven and self.result.proven.candidate.strategy == SAMPLED)

    def redacted(self, typed: Any) -> Any:
        return self.config.redactor.redaction_of(replace(self.original, said="")).data(typed)

    def told(self, given: RowForm) -> tuple[Failure, Word]:
        """The failure without the right replies that were taken back, and the word on it."""
        form = RowForm(**self.applied.model_dump() | given.model_dump(exclude_unset=True))
        trace, real, note = self.failure.trace, self.original.trace, form.ideal_behavior
        if not self.original.url:
            pairs = zip(real.good_outputs, trace.good_outputs, strict=True)
            kept = [text for text, shown in pairs if shown in form.good_outputs]
            real = real.model_copy(update={"good_outputs": kept})
        texts = [(text, True) for text in form.good_outputs if text not in trace.good_outputs]
        texts += [(text, False) for text in form.bad_outputs]
        case = self.suite.cases.get(self.result.case_id or "")
        offered = self.word.accepted or (case.candidate if case else None)
        return replace(self.original, trace=real), Word(
            demands=form.demands,
            accepted=offered if form.accept else None,
            replies=[typed_reply(trace, text, right, self.tools) for text, right in texts],
            note=None if note == trace.ideal_behavior else note or "",
            mode=None if form.failure_mode == trace.failure_mode else form.failure_mode,
            no_failure=form.no_failure,
        )

    def verdict_on(self, text: str) -> dict[str, Any]:
        """`passes` is None for no verdict. The text is only ever data for the server's own test."""
        if not (proven := self.result.proven):
            raise HTTPException(404, "This failure has no test to try a reply on.")
        text, settings, trace = self.redacted(text), self.config.settings, proven.trace
        parts = list(filter(str.strip, _BETWEEN_REPLIES.split(text))) if self.takes_several else []
        with choose_engines(settings.engine, settings.for_engines) as engines:
            judge = None
            if model := engines.judge:
                judge = LiveJudge(lambda _: model, self.verdicts, trace, proven.run_on)
            try:
                typed = [typed_reply(trace, part, True, self.tools) for part in parts or [text]]
                replies = [Reply(one.text, one.tool_calls or (), trace) for one in typed]
                objection = proven.objection_to(*replies, judge=judge)
            except (CouldNotTell, UsageError) as error:
                return {"passes": None, "objection": str(error)}
        return {"passes": objection is None, "objection": objection}
