"""Keep the work on a huge text in bounds: answers and instructions stand near its ends."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def skipping_the_middle(items: Iterable[Item], each_end: int = 100) -> Iterator[Item]:
    """The items in order, without the middle of a very long run."""
    rest = iter(items)
    yield from islice(rest, each_end)
    yield from deque(rest, each_end)


def outermost(items: Iterable[Item], each_end: int = 100) -> list[Item]:
    return list(skipping_the_middle(items, each_end))
