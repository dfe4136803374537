"""A scripted stand-in for an application. No model runs: every reply is in script.json.

`buggy` repeats each labelled mistake in other words, and `mended` answers well. The generator
sees neither.
"""

import json
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

from phoenix2pytest.demo import agent
from phoenix2pytest.demo.dataset import load_dataset

SCRIPT = Path(__file__).with_name("script.json")


def _scripted(version: str) -> Callable[..., object]:
    script = json.loads(SCRIPT.read_bytes())
    replies = {}
    for failure in load_dataset():
        lines = script[failure.id][version]
        # Several lines play a model that answers differently each time it is asked.
        replies[failure.trace.user_prompt] = cycle(lines if isinstance(lines, list) else [lines])

    def answer(
        question: str, history: object = None, call_tool: agent.CallTool = agent.run_tool
    ) -> object:
        if question in agent.QUESTIONS:
            return getattr(agent, version)(question, call_tool)
        if question not in replies:
            raise LookupError(
                "The demo bot is scripted and has no reply to this question. "
                "Pass --p2p-target to test your own application."
            )
        return next(replies[question])

    return answer


buggy = _scripted("buggy")
mended = _scripted("mended")
