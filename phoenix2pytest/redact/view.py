"""The view of a text in which values are looked for."""

import re
from bisect import bisect_left

from phoenix2pytest.redact.hits import lazy

_ESCAPE = lazy(r"(?<!\\)\\++(?:[nrt]|u([0-9a-fA-F]{4}))")
_TYPOGRAPHY = lazy("([\u00a0\u2009\u202f])|[\u2010-\u2013]")
_IMAGE_DATA = lazy(r"data:image/[\w.+-]{1,40};base64,[A-Za-z0-9+/=]*+")


class View:
    r"""A text with its JSON escapes and typography read, its images blank, and the way back.

    Without it, the address in `"To:\nann@corp.com"` would start at the `n`, and replacing it would
    leave a stray backslash.
    """

    def __init__(self, original: str) -> None:
        self._original = original
        self._escapes: list[int] = []
        self._shifts = [0]
        text = _ESCAPE.sub(self._read, original) if "\\" in original else original
        if not text.isascii():
            text = _TYPOGRAPHY.sub(lambda match: " " if match[1] else "-", text)
        self.text = _IMAGE_DATA.sub(lambda image: " " * len(image[0]), text)

    def written(self, start: int, end: int) -> str:
        """A span of `text`, as the original has it."""
        start, end = (at + self._shifts[bisect_left(self._escapes, at)] for at in (start, end))
        return self._original[start:end]

    def _read(self, escape: re.Match[str]) -> str:
        self._escapes.append(escape.start() - self._shifts[-1])
        self._shifts.append(self._shifts[-1] + len(escape[0]) - 1)
        character = chr(int(escape[1], 16)) if escape[1] else "\t"
        # These would end the JSON string in which they stand.
        return "\t" if character in "\"'\\\n" else character
