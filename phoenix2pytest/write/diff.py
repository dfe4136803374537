"""The diff that a dry run shows."""

from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher


class _Matcher(SequenceMatcher[str]):
    """Halves a module at its tests' markers. difflib alone is quadratic in the changed tests."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new)
        self._old = old
        self._markers = {line: n for n, line in enumerate(new) if "mark.p2p(" in line}

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        if ahi and bhi:
            for n in range((alo + ahi) // 2, ahi):
                if blo <= (place := self._markers.get(self._old[n], -1)) < bhi:
                    return Match(n, place, 1)
        return super().find_longest_match(alo, ahi, blo, bhi)


def unified_diff(path: str, before: bytes | None, after: bytes | None) -> Iterator[str]:
    """None stands for a file that does not exist."""
    old, new = _lines(before), _lines(after)
    if old == new:
        return
    yield f"--- {'/dev/null' if before is None else path}"
    yield f"+++ {'/dev/null' if after is None else path}"
    for hunk in _Matcher(old, new).get_grouped_opcodes():
        first, last = hunk[0], hunk[-1]
        yield f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@"
        for tag, old_start, old_end, new_start, new_end in hunk:
            yield from ((" " if tag == "equal" else "-") + line for line in old[old_start:old_end])
            if tag != "equal":
                yield from (f"+{line}" for line in new[new_start:new_end])


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _lines(data: bytes | None) -> list[str]:
    return [line.decode(errors="replace") for line in (data or b"").splitlines()]
