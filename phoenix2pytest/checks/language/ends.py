"""Keep the work on a huge text in bounds: answers and instructions stand near its ends."""

from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def outermost(items: Iterable[Item], each_end: int = 100) -> list[Item]:
    """The items in order, without the middle of a very long run."""
    kept = list(items)
    del kept[each_end:-each_end]
    return kept


def abridged(text: str, each_end: int) -> str:
    """The text, without its middle if it is very long."""
    return text if len(text) <= 2 * each_end else f"{text[:each_end]}\n\n{text[-each_end:]}"
