"""A model-graded check, for an expectation that is about meaning."""

from contextlib import ExitStack

from phoenix2pytest.checks.verdict import Verdict
from phoenix2pytest.reply import Reply, Ruling

_LONGEST_REASON = 500


def judge_approves(reply: str, criterion: str, *, model: str | None = None) -> Verdict:
    """A model that has seen the recorded failure finds that the reply meets the criterion.

    `model`, as PROVIDER/MODEL, replaces the suite's judge. A judge that is down, or is wrong about
    a known reply, raises `CouldNotTell`. An empty reply fails without a call.
    """
    reply = reply if isinstance(reply, Reply) else Reply(reply)
    if not reply:
        return Verdict(False, "the reply is empty")
    ruling = (reply.judge or _without_a_case)(reply, criterion, model)
    return Verdict(ruling.approved, " ".join(ruling.reason.split())[:_LONGEST_REASON])


vars(judge_approves)["calls_a_model"] = True


def _without_a_case(reply: Reply, criterion: str, model: str | None) -> Ruling:
    """For a string that did not come from `ask_app`. Most suites never need these imports."""
    from phoenix2pytest.judge.live import LiveJudge, VerdictsInMemory
    from phoenix2pytest.judge.setting import JudgeSetting

    with ExitStack() as opened:
        judge = LiveJudge(
            lambda named: opened.enter_context(JudgeSetting.choose(named, None).open()),
            VerdictsInMemory(),
        )
        return judge(reply, criterion, model)
