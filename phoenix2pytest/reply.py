"""What the application said, as a test sees it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

from phoenix2pytest.episode import Episode, ToolCall, calls_in_text

_UNKNOWN = Episode()


class Ruling(NamedTuple):
    approved: bool
    reason: str


Judge = Callable[["Reply", str, str | None], Ruling]
"""Is given a reply, a criterion, and the model that the test names, if any."""


class Reply(str):
    """The answer of an episode. False when it holds neither text nor a tool call."""

    episode: Episode
    calls_seen: bool = True
    """False if the application may have called tools where nobody could see it."""
    judge: Judge | None = None
    """The judge that knows the failure which this reply could repeat."""

    def __new__(
        cls, text: str, tool_calls: Iterable[ToolCall] = (), world: Episode = _UNKNOWN
    ) -> Self:
        """`world` is the episode whose question it answers. Calls may be given as their JSON."""
        only_calls = calls_in_text(text)
        text = "" if only_calls else text
        reply = super().__new__(cls, text)
        reply.episode = world.rerun(text, list(tool_calls) or only_calls)
        return reply

    @classmethod
    def of(cls, episode: Episode) -> Self:
        reply = cls(episode.llm_output, episode.tool_calls, episode)
        reply.episode.tool_results = episode.tool_results
        return reply

    @property
    def tool_calls(self) -> list[ToolCall]:
        return self.episode.tool_calls

    def __bool__(self) -> bool:
        return bool(self.strip() or self.tool_calls)


def episode_of(reply: str) -> Episode:
    """Checks also take a plain string, of which nothing else is known."""
    return reply.episode if isinstance(reply, Reply) else _UNKNOWN


def question_of(reply: str) -> str:
    return episode_of(reply).user_prompt
