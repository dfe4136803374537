"""A reply that is known to be right or wrong."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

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

    @classmethod
    def from_person(cls, reply: Reply, *, right: bool) -> Self:
        """Without its calls' results, which are the recorded world's to give."""
        calls = [ToolCall(**call.request) for call in reply.tool_calls]
        seen = calls if reply.calls_seen else None
        return cls(right=right, origin="person", text=reply.strip(), tool_calls=seen)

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

    def redacted(self, clean: Callable[[Any], Any]) -> Self:
        calls = self.tool_calls and clean(self.tool_calls)
        return self.model_copy(update={"text": clean(self.text), "tool_calls": calls})

    def is_same_reply(self, other: "Example") -> bool:
        """Whether nothing that is known of the two tells them apart."""
        ours, theirs = (Reply(one.text, one.tool_calls or ()) for one in (self, other))
        if ours.strip() != theirs.strip():
            return False
        pairs = ((self, ours), (other, theirs))
        unseen = any(one.tool_calls is None and not reply.tool_calls for one, reply in pairs)
        return unseen or calls_as_text(ours.tool_calls) == calls_as_text(theirs.tool_calls)


def standing(earlier: Sequence[Example], later: Sequence[Example]) -> list[Example]:
    """Both in order, without each label that a person's later one of the same reply replaces."""
    kept = list(earlier)
    for new in later:
        if new.origin == "person":
            kept = [old for old in kept if not old.is_same_reply(new)]
        kept.append(new)
    return kept
