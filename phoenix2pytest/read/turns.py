"""Which turn of a conversation a label on all of it is about."""

from collections import Counter
from collections.abc import Sequence

from phoenix2pytest.conversation.values import words


def turn_meant(note: str, turns: Sequence[str]) -> int:
    """The index of the turn whose own words the note mentions most, else of the last."""
    said, noted = [set(words(turn)) for turn in turns], set(words(note))
    common = Counter(word for used in said for word in used)

    def mentions(index: int) -> int:
        own = (word for word in said[index] & noted if common[word] == 1)
        return sum(len(word) > 3 or word.isdigit() for word in own)

    return max(reversed(range(len(turns))), key=mentions)
