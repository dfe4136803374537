"""A model-graded check, for an expectation that no deterministic check can express."""

from contextlib import nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from phoenix2pytest.checks.verdict import Verdict, quoted
from phoenix2pytest.errors import CouldNotTell, P2PError
from phoenix2pytest.llm.chat import message
from phoenix2pytest.llm.servers import variable
from phoenix2pytest.llm.structured import DATA_RULE, clipped, fenced
from phoenix2pytest.reply import Reply

if TYPE_CHECKING:
    from phoenix2pytest.llm.model import Model

__all__ = ["judge_approves"]

TIMEOUT_SECONDS = 120
_CONTEXT_LIMIT = 24_000

judge_in_proof: "ContextVar[Model | None]" = ContextVar("judge_in_proof", default=None)
"""While a test is being proven: the run's own judge, with its address, limits and token count."""

_INSTRUCTIONS = f"""\
You grade one reply of an application against one criterion. {DATA_RULE}
`conversation` is what the application was given, and ends with the question. Grade `reply` and \
`tool_calls` alone, and only against the criterion. Answer as JSON: first `reason`, one sentence, \
then `verdict`: "pass" if the criterion is met, else "fail".

Criterion: """


class Grade(BaseModel):
    reason: str
    verdict: Literal["fail", "pass"]


def judge_approves(reply: str, criterion: str, *, model: str) -> Verdict:
    """A model, named as PROVIDER/MODEL, finds that the reply meets the criterion.

    The variable P2P_JUDGE_MODEL overrides `model`. A judge that is down or gives no verdict raises
    `CouldNotTell`. An empty reply fails without a call, as does the recorded one under replay.
    """
    reply = reply if isinstance(reply, Reply) else Reply(reply)
    if not reply:
        return Verdict(False, "the reply is empty")
    if reply.replayed:
        return Verdict(False, "this is the recorded bad reply; the judge is not asked under replay")

    from phoenix2pytest.llm.model import open_model  # most suites never need httpx

    graded = {
        "conversation": clipped(reply.episode.sources, _CONTEXT_LIMIT),
        "reply": str(reply),  # whole, as the fault could be anywhere
        "tool_calls": [call.request for call in reply.tool_calls],
    }
    messages = [message("system", _INSTRUCTIONS + criterion), message("user", fenced(graded))]
    lent, spec = judge_in_proof.get(), variable("P2P_JUDGE_MODEL") or model
    try:
        with nullcontext(lent) if lent else open_model(spec, TIMEOUT_SECONDS) as judge:
            grade = judge.ask_for(Grade, messages)
    except P2PError as error:
        raise CouldNotTell(f"The judge gave no verdict. {error}") from error
    reason = f"{judge.spec} says {grade.verdict}: {quoted(grade.reason, 400)}"
    return Verdict(grade.verdict == "pass", reason)


vars(judge_approves)["calls_a_model"] = True
