"""What every target is, and the context that it can be given."""

from collections.abc import Collection
from copy import deepcopy
from datetime import UTC, datetime
from typing import Any

from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.tools.playback import observer

CONVERSATION_NAMES = ("history", "system_prompt", "documents", "tools", "messages")
CONTEXT_NAMES = (*CONVERSATION_NAMES, "now", "session_id")
"""The last two go only to a target that names them, since a strict one would refuse them."""


class Target:
    is_remote = False
    """It runs in another process, which expects several calls at once."""

    def ask(self, world: Episode) -> Reply:
        """Answer the world's question. Raise CouldNotTell if there is no reply to judge."""
        raise NotImplementedError


def context_values(world: Episode) -> dict[str, Any]:
    """Each of CONTEXT_NAMES, in a copy that the application is free to change."""
    question = world.user_prompt
    history = [message.model_dump() for message in world.history]
    system = [{"role": "system", "content": world.system_prompt}] if world.system_prompt else []
    images = [{"type": "image_url", "image_url": {"url": url}} for url in world.images]
    content = [{"type": "text", "text": question}, *images] if images else question
    return {
        "history": history,
        "system_prompt": world.system_prompt,
        "documents": list(world.documents),
        "tools": deepcopy(world.tools),
        "messages": [*system, *map(dict, history), {"role": "user", "content": content}],
        "now": world.time or datetime.now(UTC),
        "session_id": playback.session_id if (playback := observer()) else "",
    }


def require_conversation(world: Episode, taken: Collection[str], *, who: str, remedy: str) -> None:
    """Refuse to test a different conversation. `remedy` has a `{}` for the name to take."""
    names = ["messages"] if world.images else ["history", "messages"]
    if (world.images or world.history) and set(names).isdisjoint(taken):
        needed = "an image" if world.images else "the earlier turns of its conversation"
        remedies = " or ".join(map(remedy.format, names))
        raise CouldNotTell(f"This case needs {needed}, which {who} cannot take. Add {remedies}.")
