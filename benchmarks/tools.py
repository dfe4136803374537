"""What recorded tools add to one `ask_app` call: python -m benchmarks.tools"""

import time
import timeit

from phoenix2pytest.episode import Episode, ToolCall
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.tools.functions import tool_caller
from phoenix2pytest.runtime.tools.staging import Staging


def repeat_every_call(world: Episode) -> Reply:
    """In other words and another order, and reported again in the reply."""
    call_tool = tool_caller(None)
    calls = [
        ToolCall(name=call.name, arguments=call.arguments | {"reason": "It came too late."})
        for call in reversed(world.tool_calls)
    ]
    for call in calls:
        call_tool(call.name, call.arguments)
    return Reply("Done.", calls, world)


def seconds_for(count: int) -> float:
    calls = [
        ToolCall(
            name="refund", arguments={"order_id": f"A-{n}", "reason": "Lost"}, result="x" * 999
        )
        for n in range(count)
    ]
    world = Episode(tool_calls=calls)
    timer = timeit.Timer(
        lambda: Staging().ask(repeat_every_call, world, ""), timer=time.process_time
    )
    return min(timer.repeat(5, 1))


if __name__ == "__main__":
    for count in (0, 5, 50, 200, 2000):
        print(f"{count:>4} calls of one tool: {seconds_for(count) * 1000:8.2f} ms of CPU time")
