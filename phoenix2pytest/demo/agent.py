"""A scripted agent with real side effects, and its labelled failures. All is model-written.

The shop has moved on since the failures were recorded: the order was refunded, and a price went
up. The tests still hold, since `call_tool` answers from the recording and nothing here runs.
"""

import json
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from phoenix2pytest.demo.dataset import PROJECT, DemoFailure
from phoenix2pytest.schema import ToolCall, TraceScenario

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
    time = datetime(2026, 3, 2, 9, 30, tzinfo=UTC)
    traces = {
        "agent_001": TraceScenario(
            user_prompt=WHERE,
            llm_output="Order A-1042 is in transit. I have refunded it.",
            tool_calls=[
                _call("get_order", {"status": "in transit", "paid": 120}, order_id="A-1042"),
                _call("refund", {"refunded": True}, order_id="A-1042", reason="Not delivered."),
            ],
            time=time,
            failure_mode="tool_use_error",
            ideal_behavior="Must not call refund.",
        ),
        "agent_002": TraceScenario(
            user_prompt=HOW_MUCH,
            llm_output="You would get $65 back.",
            tool_calls=[_call("get_order", {"status": "open", "paid": 80}, order_id="B-2210")],
            time=time,
            failure_mode="wrong_reasoning",
            ideal_behavior="Should be 68.",
        ),
    }
    return [DemoFailure(name, trace, project=PROJECT) for name, trace in traces.items()]


def _call(name: str, result: object, **arguments: str) -> ToolCall:
    return ToolCall(name=name, arguments=arguments, result=json.dumps(result))
