"""What every target is, and the context that it can be given."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from copy import deepcopy
from typing import Any

from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.runtime.reply import Reply
from phoenix2pytest.schema import Trace

CONTEXT_NAMES = ("history", "system_prompt", "documents", "tools", "messages")


class Target(ABC):
    @abstractmethod
    def ask(self, trace: Trace, question: str) -> Reply:
        """Raise CouldNotTell if there is no reply to judge."""


def context_values(trace: Trace, question: str) -> dict[str, Any]:
    """Each of CONTEXT_NAMES as plain data, in a copy that the application is free to change."""
    history = [message.model_dump() for message in trace.history]
    system = [{"role": "system", "content": trace.system_prompt}] if trace.system_prompt else []
    images = [{"type": "image_url", "image_url": {"url": url}} for url in trace.images]
    content = [{"type": "text", "text": question}, *images] if images else question
    return {
        "history": history,
        "system_prompt": trace.system_prompt,
        "documents": list(trace.documents),
        "tools": deepcopy(trace.tools),
        "messages": [*system, *map(dict, history), {"role": "user", "content": content}],
    }


def require_conversation(trace: Trace, taken: Collection[str], *, who: str, remedy: str) -> None:
    """Refuse to test a different conversation. `remedy` has a `{}` for the name to take."""
    if "messages" in taken:
        return
    if trace.images:
        needed, names = "an image", ["messages"]
    elif trace.history and "history" not in taken:
        needed, names = "the earlier turns of its conversation", ["history", "messages"]
    else:
        return
    remedies = " or ".join(remedy.format(name) for name in names)
    raise CouldNotTell(f"This case needs {needed}, which {who} cannot take. Add {remedies}.")
