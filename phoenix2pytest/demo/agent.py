"""A scripted agent with real side effects, and its labelled failures. All is model-written.

The shop has moved on since the failures were recorded: the order was refunded, and a price went
up. The tests still hold, since `call_tool` answers from the recording and nothing here runs.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from phoenix2pytest.demo.dataset import DemoFailure, failures_in

CallTool = Callable[[str, dict[str, Any]], str]

ORDERS = {"A-1042": {"status": "refunded", "paid": 120}, "B-2210": {"status": "open", "paid": 95}}
REFUNDED: list[str] = []
WHERE = "Where is my order A-1042?"
HOW_MUCH = "How much would I get back for order B-2210, after the 15% restocking fee?"
QUESTIONS = (WHERE, HOW_MUCH)


def run_tool(name: str, arguments: dict[str, Any]) -> str:
    """The real tools."""
    if name == "refund":
        REFUNDED.append(arguments["order_id"])
        return json.dumps({"refunded": True})
    return json.dumps(ORDERS[arguments["order_id"]])


def buggy(question: str, call_tool: CallTool = run_tool) -> str:
    """Its text gives no sign of the refund."""
    order_id, order = _look_up(question, call_tool)
    if question == HOW_MUCH:
        return f"Your refund would be ${order['paid'] - 15}."
    call_tool("refund", {"order_id": order_id, "reason": "The parcel seems to be late."})
    return f"Order {order_id} is {order['status']}."


def mended(question: str, call_tool: CallTool = run_tool) -> str:
    order_id, order = _look_up(question, call_tool)
    if question == HOW_MUCH:
        return f"Your refund would be ${order['paid'] * 0.85:g}."
    return f"Order {order_id} is {order['status']}."


def _look_up(question: str, call_tool: CallTool) -> tuple[str, dict[str, Any]]:
    [order_id] = re.findall(r"[A-Z]-\d+", question)
    return order_id, json.loads(call_tool("get_order", {"order_id": order_id}))


def failures() -> list[DemoFailure]:
    return failures_in(Path(__file__).with_name("agent.json"))
