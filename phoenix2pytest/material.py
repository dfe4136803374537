"""Show an episode to a model: whole if it fits, and else with the longest texts cut."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel

from phoenix2pytest.episode import Episode
from phoenix2pytest.llm.chat import Json, TooLong
from phoenix2pytest.llm.structured import clipped
from phoenix2pytest.reply import Reply

Shape = TypeVar("Shape", bound=BaseModel)

# Characters: some 100,000 tokens, which hosted models take, and two sizes for smaller ones.
BUDGETS = (400_000, 60_000, 12_000)
_SHORTEST_CUT = 40


class Asker(Protocol):
    @property
    def spec(self) -> str: ...

    def ask_for(self, shape: type[Shape], messages: Sequence[Json]) -> Shape: ...


def ask_what_fits(model: Asker, shape: type[Shape], messages: Callable[[int], list[Json]]) -> Shape:
    """`messages` makes the request for a budget. Only the model knows how much it takes."""
    request = messages(BUDGETS[0])
    for budget in BUDGETS[1:]:
        if (shorter := messages(budget)) != request:
            try:
                return model.ask_for(shape, request)
            except TooLong:
                request = shorter
    return model.ask_for(shape, request)


def given_to(episode: Episode) -> Json:
    """Images are never sent."""
    return {
        "system_prompt": episode.system_prompt,
        "history": [f"{turn.role}: {turn.content}" for turn in episode.history],
        "documents": episode.documents,
        "tools": episode.tools,
        "response_format": episode.response_format,
        "asked_at": episode.time and episode.time.isoformat(timespec="minutes"),
        "question": episode.user_prompt,
    }


def done_by(reply: Reply) -> Json:
    """The steps come first, as they did."""
    steps = [call.model_dump(exclude_defaults=True) for call in reply.tool_calls]
    if not reply.calls_seen:
        return {"tool_calls": "not visible", "text": str(reply)}
    shown = {"tool_calls": steps} if steps or reply.episode.tools else {}
    return shown | {"text": str(reply)}


def within(budget: int, data: Json) -> Json:
    """All texts are cut to one length, the greatest that fits, so short ones stay whole."""
    lengths = sorted(map(len, _texts(data)))
    for done, length in enumerate(lengths):
        if (limit := budget // (len(lengths) - done)) < length:
            return dict(_cut(data, max(limit, _SHORTEST_CUT)))
        budget -= length
    return data


def _texts(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _texts(item)


def _cut(data: Any, limit: int) -> Any:
    if isinstance(data, dict):
        return {key: _cut(value, limit) for key, value in data.items()}
    if isinstance(data, list):
        return [_cut(item, limit) for item in data]
    return clipped(data, limit) if isinstance(data, str) else data
