"""A reply that is known to be right or wrong."""

from typing import Literal

from phoenix2pytest.episode import Episode, ToolCall, calls_as_text
from phoenix2pytest.fields import StrictModel
from phoenix2pytest.reply import Reply

Origin = Literal["recorded", "person", "model", "made_up"]
"""The labelled failure itself, a person's word, or a model that had seen no check.

Format version 1 also made replies up from the check. They prove nothing.
"""


class Example(StrictModel):
    right: bool
    origin: Origin
    text: str = ""
    tool_calls: list[ToolCall] | None = None
    """None if nobody noted which tools it called."""

    @property
    def is_vouched_for(self) -> bool:
        return self.origin in ("recorded", "person")

    @property
    def shown(self) -> str:
        return self.text or calls_as_text(self.tool_calls or ())

    def as_reply(self, world: Episode) -> Reply:
        reply = Reply(self.text, self.tool_calls or (), world)
        has_tools = bool(world.tools or world.tool_calls)
        reply.calls_seen = self.tool_calls is not None or bool(reply.tool_calls) or not has_tools
        return reply
