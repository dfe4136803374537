"""What a reviewer says, and its form as the text of an annotation."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, Literal, Self, get_args

from pydantic import Field, ValidationError

from phoenix2pytest.candidate import Candidate
from phoenix2pytest.episode import calls_as_text
from phoenix2pytest.errors import UsageError
from phoenix2pytest.example import Example, standing
from phoenix2pytest.fields import StrictModel
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.redact import Redactor
from phoenix2pytest.schema import FailureMode, Trace

Form = Literal[
    "the answer is",
    "must say",
    "must not say",
    "must call",
    "must not call",
    "must decline",
    "must help",
]
FORMS: tuple[Form, ...] = get_args(Form)
WITHOUT_TEXT: tuple[Form, ...] = ("must decline", "must help")

_REPLIES = {True: "right reply", False: "wrong reply"}
_NOTHING = "as labelled"
_NOTE, _MODE, _ACCEPTED, _NO_FAILURE = "note", "failure mode", "accepted test", "no failure"


class Demand(StrictModel):
    """One thing that a right reply does."""

    form: Form
    text: str = ""


class Word(StrictModel):
    demands: list[Demand] = Field(default_factory=list)
    """They replace what the test asserts, or add to it if it is `accepted`."""
    accepted: Candidate | None = None
    replies: list[Example] = Field(default_factory=list)
    note: str | None = None
    """Replaces the failure's note. Blank removes it."""
    mode: FailureMode | None = None
    no_failure: bool = False

    def __bool__(self) -> bool:
        return self != Word()

    def after(self, earlier: "Word") -> Self:
        """With the replies, note and mode that were given before, where this one has no others."""
        replies = standing(earlier.replies, self.replies)
        note = earlier.note if self.note is None else self.note
        carried = {"note": note, "mode": self.mode or earlier.mode}
        return self.model_copy(update={"replies": replies, **carried})

    def applied_to(self, trace: Trace) -> Trace:
        """The reviewer's note and mode outrank those that the failure came with."""
        note = trace.ideal_behavior if self.note is None else self.note or None
        changes = {"ideal_behavior": note, "failure_mode": self.mode or trace.failure_mode}
        return trace.model_copy(update=changes)

    def redacted(self, redactor: Redactor, beside: Failure) -> Self:
        """With the stand-ins of the failure. An accepted test was made from redacted text."""
        clean = redactor.redaction_of(replace(beside, said="")).data
        changes = {
            "demands": [one.model_copy(update={"text": clean(one.text)}) for one in self.demands],
            "replies": [reply.redacted(clean) for reply in self.replies],
            "note": self.note and clean(self.note),
        }
        return self.model_copy(update=changes)

    def as_text(self) -> str:
        """A statement a line, as `form: text`. The further lines of a text are indented."""
        lines = (f"{form}: {text}" if text else form for form, text in self._statements())
        return "\n".join(line.replace("\n", "\n  ") for line in lines) or _NOTHING

    @classmethod
    def from_text(cls, text: str, read_reply: Callable[[str, bool], Example]) -> Self:
        fields: dict[str, Any] = {"demands": [], "replies": []}
        try:
            for form, said in _statements_in(text):
                if form in _REPLIES.values():
                    fields["replies"].append(read_reply(said, form == _REPLIES[True]))
                elif form == _ACCEPTED:
                    fields["accepted"] = Candidate.model_validate_json(said)
                elif form == _NO_FAILURE:
                    fields["no_failure"] = True
                elif form in (_NOTE, _MODE):
                    fields["note" if form == _NOTE else "mode"] = said
                elif form != _NOTHING:
                    fields["demands"].append(Demand.model_validate({"form": form, "text": said}))
            return cls(**fields)
        except ValidationError:
            raise UsageError(
                "Its review in Phoenix is not in the form that the web page writes. "
                "Review it there again, or delete that annotation."
            ) from None

    def _statements(self) -> Iterator[tuple[str, str]]:
        if self.no_failure:
            yield _NO_FAILURE, ""
        yield from ((demand.form, demand.text) for demand in self.demands)
        yield from ((_REPLIES[reply.right], as_typed(reply)) for reply in self.replies)
        if self.note is not None:
            yield _NOTE, self.note
        if self.mode:
            yield _MODE, self.mode
        if self.accepted:
            yield _ACCEPTED, self.accepted.model_dump_json(exclude_defaults=True)


def as_typed(reply: Example) -> str:
    """Its calls on a line of their own, and then its text."""
    calls = calls_as_text(reply.tool_calls) if reply.tool_calls else ""
    return "\n".join(filter(None, [calls, reply.text]))


def _statements_in(text: str) -> Iterator[tuple[str, str]]:
    for statement in filter(str.strip, re.split(r"\n(?!  )", text.replace("\r\n", "\n"))):
        form, _, said = statement.partition(":")
        yield form.strip().lower(), said.replace("\n  ", "\n").strip()
