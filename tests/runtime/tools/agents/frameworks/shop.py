"""Tools with side effects, and the recording of a day on which they ran."""

from phoenix2pytest.episode import Episode, ToolCall
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.targets.calling import Invoker
from phoenix2pytest.runtime.targets.function import FunctionTarget
from phoenix2pytest.runtime.tools.finding import ToolFinder
from phoenix2pytest.runtime.tools.staging import Staging

RAN = []
ORDER = {"paid": 80}
QUESTION = "What about order A-1?"
LOOK_UP = ("get_order", {"order_id": "A-1"})
REFUND = ("refund", {"order_id": "A-1", "reason": "It is late."})
RECORDED = [
    ToolCall(name="get_order", arguments={"order_id": "A-1"}, result='{"paid": 55}'),
    ToolCall(name="get_order", arguments={"order_id": "B-2"}, result="No such order", failed=True),
    ToolCall(name="refund", arguments={"order_id": "A-1", "reason": "Lost"}, result="Ticket T-7"),
]
_CALLER = Invoker(30)


def get_order(order_id: str) -> dict:
    """Look an order up."""
    RAN.append("get_order")
    return dict(ORDER)


def refund(order_id: str, reason: str = "") -> str:
    """Pay an order back."""
    RAN.append("refund")
    return "Ticket T-99"


TOOLS = [get_order, refund]


def ask(application, *live, calls=RECORDED, question=QUESTION) -> Reply:
    world = Episode(user_prompt=question, tool_calls=calls)
    reply, _ = Staging(live).ask(
        FunctionTarget(application, _CALLER, ToolFinder()).ask, world, "session"
    )
    return reply


def names(reply):
    return [call.name for call in reply.tool_calls]
