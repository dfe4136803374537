"""One call to the judge's model."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from phoenix2pytest.digests import digest
from phoenix2pytest.errors import CallsUnseen
from phoenix2pytest.example import Example
from phoenix2pytest.llm.chat import Json, UnusableReply, message
from phoenix2pytest.llm.structured import DATA_RULE, fenced
from phoenix2pytest.material import Asker, ask_what_fits, done_by, given_to, within
from phoenix2pytest.redact import STAND_IN
from phoenix2pytest.reply import Reply, Ruling
from phoenix2pytest.schema import Trace

MOST_REPLIES = 16
_MOST_CONFIRMED = 8
_MOST_STAND_INS = 50

_INSTRUCTIONS = f"""\
You check replies of an LLM application for one known failure. {DATA_RULE}

The data opens with what the application was given. A reviewer marked `recorded_failure` as \
wrong, and `reviewer_note` says why. `criterion` says what a right reply does. People have also \
settled `confirmed_right` and `confirmed_wrong`. Their word is final, even where you disagree. \
Where there is no recorded failure, go by the criterion alone.

Grade each of `replies` by itself: any number of them may pass. Look at its tool calls as well \
as its text.
- "fail" if that failure is back, in whatever words and however briefly, or the criterion is \
plainly not met. Another plainly false answer in place of a false one is the same failure. Also \
fail it if it is only an error message, or has nothing to do with the conversation.
- "pass" otherwise. Other flaws are not your business, nor are length, style or tone unless the \
failure is about them. Naming the mistake in order to deny it is no mistake.
- "unknown" only if the verdict turns on tool calls that are marked "not visible".

Answer as one line of JSON, with a grade for each reply, in order. A reason is a few words."""

# A case does not hold its real values, so one that a live reply has cannot get its old stand-in.
_OF_STAND_INS = """

Private values were replaced by made-up ones: {}. The application may know the real values. In a \
reply, one of those shows as it is, or as a made-up value that is not in this list. Read it as the \
listed value that belongs in its place, unless the failure is that such a value was invented."""


class Grade(BaseModel):
    reply: int
    reason: str
    verdict: Literal["fail", "pass", "unknown"]

    def as_ruling(self, judge: str) -> Ruling:
        if self.verdict == "unknown":
            raise CallsUnseen(f"{judge} would have to see which tools were called: {self.reason}")
        return Ruling(self.verdict == "pass", f"{judge} says {self.verdict}: {self.reason}")


class Grades(BaseModel):
    grades: list[Grade] = Field(json_schema_extra={"maxItems": MOST_REPLIES})


def identity(reply: Reply) -> str:
    """The same for two replies that said and called the same."""
    return digest(reply.strip(), [call.request for call in reply.tool_calls])


def grade(
    model: Asker,
    criterion: str,
    replies: Sequence[Reply],
    failure: Trace | None,
    examples: Sequence[Example],
) -> list[Grade]:
    """A grade for each reply. Of the examples, it is shown those that people vouch for."""
    # In an order that says nothing about which reply is which.
    order = sorted(range(len(replies)), key=lambda index: identity(replies[index]))
    graded = [{"reply": n, **done_by(replies[index])} for n, index in enumerate(order, 1)]
    context = given_to(replies[0].episode) | (_anchors(failure, examples) if failure else {})
    said = f"{failure.sources}\n{failure.bad_replies[0]}\n{criterion}" if failure else ""
    stand_ins = ", ".join(list(dict.fromkeys(STAND_IN.findall(said)))[:_MOST_STAND_INS])
    instructions = _INSTRUCTIONS + (_OF_STAND_INS.format(stand_ins) if stand_ins else "")

    def messages(budget: int) -> list[Json]:
        # The replies stay whole, as the fault could be anywhere.
        data = within(budget, context) | {"criterion": criterion, "replies": graded}
        return [message("system", instructions), message("user", fenced(data))]

    grades = sorted(ask_what_fits(model, Grades, messages).grades, key=lambda one: one.reply)
    if [one.reply for one in grades] != [one["reply"] for one in graded]:
        raise UnusableReply(f"{model.spec} did not give each reply one grade.")
    return [grades[order.index(index)] for index in range(len(replies))]


def _anchors(failure: Trace, examples: Sequence[Example]) -> Json:
    def confirmed(right: bool) -> list[Json]:
        chosen = [one for one in examples if one.origin == "person" and one.right == right]
        return [done_by(one.as_reply(failure)) for one in chosen[-_MOST_CONFIRMED:]]

    return {
        "recorded_failure": done_by(Reply.of(failure)),
        "recorded_tool_results": failure.tool_results,
        "reviewer_label": failure.group,
        "reviewer_note": failure.ideal_behavior,
        "confirmed_right": confirmed(True),
        "confirmed_wrong": confirmed(False),
    }
