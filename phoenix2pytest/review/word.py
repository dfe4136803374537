"""What a reviewer says, and its form as the text of an annotation."""

import re
from dataclasses import replace
from typing import Any, Self

from pydantic import Field, ValidationError

from phoenix2pytest.candidate import Candidate
from phoenix2pytest.errors import UsageError
from phoenix2pytest.example import Example, standing
from phoenix2pytest.fields import StrictModel
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.redact import Redactor
from phoenix2pytest.review.calls import as_typed, typed_reply
from phoenix2pytest.review.demands import Demand
from phoenix2pytest.schema import FailureMode, Trace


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
        carried = {"replies": replies, "note": note, "mode": self.mode or earlier.mode}
        return self.model_copy(update=carried)

    def applied_to(self, trace: Trace) -> Trace:
        """The reviewer's note and mode outrank those that the failure came with."""
        note = trace.ideal_behavior if self.note is None else self.note or None
        changes = {"ideal_behavior": note, "failure_mode": self.mode or trace.failure_mode}
        return trace.model_copy(update=changes)

    def redacted(self, redactor: Redactor, beside: Failure) -> Self:
        """With the stand-ins of the failure. An accepted test was made from redacted text."""
        clean = redactor.redaction_of(replace(beside, said="")).data
        changes = {
            "demands": [Demand(form=one.form, text=clean(one.text)) for one in self.demands],
            "replies": [reply.redacted(clean) for reply in self.replies],
            "note": self.note and clean(self.note),
        }
        return self.model_copy(update=changes)

    def as_text(self) -> str:
        """A statement a line, as `form: text`. The further lines of a text are indented."""
        accepted = self.accepted and self.accepted.model_dump_json(exclude_defaults=True)
        said = [
            ("no failure", "" if self.no_failure else None),
            *((demand.form, demand.text) for demand in self.demands),
            *(("right reply" if r.right else "wrong reply", as_typed(r)) for r in self.replies),
            ("note", self.note),
            ("failure mode", self.mode),
            ("accepted test", accepted),
        ]
        lines = (f"{form}: {text}" if text else form for form, text in said if text is not None)
        return "\n".join(line.replace("\n", "\n  ") for line in lines) or "as labelled"


def word_in(failure: Failure) -> Word:
    """What a reviewer saved to the failure's span: the reverse of `as_text`."""
    fields: dict[str, Any] = {"demands": [], "replies": []}
    try:
        for statement in re.split(r"\n(?!  )", failure.said.replace("\r\n", "\n")):
            form, _, text = statement.replace("\n  ", "\n").partition(":")
            form, text = form.strip().lower(), text.strip()
            if form in ("right reply", "wrong reply"):
                fields["replies"].append(typed_reply(failure.trace, text, form == "right reply"))
            elif form == "accepted test":
                fields["accepted"] = Candidate.model_validate_json(text)
            elif form == "no failure":
                fields["no_failure"] = True
            elif form in ("note", "failure mode"):
                fields[form.removeprefix("failure ")] = text
            elif statement.strip() and form != "as labelled":
                fields["demands"].append({"form": form, "text": text})
        return Word(**fields)
    except ValidationError:
        raise UsageError(
            "Its review in Phoenix is not in the form that the web page writes. "
            "Review it on the page again, or delete that annotation."
        ) from None


def word_or_nothing(failure: Failure) -> Word:
    """A run reports an annotation that cannot be read, and the next review replaces it."""
    try:
        return word_in(failure)
    except UsageError:
        return Word()
