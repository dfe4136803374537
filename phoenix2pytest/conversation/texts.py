"""Compare texts by their words, and tell prose from what Python prints for an object."""

import re
from functools import lru_cache

_WORD = re.compile(r"[^\W_]+")
_OBJECT_REPR = re.compile(
    r"<[\w.<> ]{1,200} (object|at 0x).{0,200}>|[A-Z]\w+\(\s*\w+=.*\)|None|null", re.DOTALL
)
_FIELD_VALUE = r"""(?:['"\[{(<]|None\b|True\b|False\b|[A-Z]\w+\()"""
_FIELDS_REPR = re.compile(rf"[a-z_]{{2,}}={_FIELD_VALUE}[^\n]*? [a-z_]{{2,}}={_FIELD_VALUE}[^\n]*")


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def contains(text: str, part: str) -> bool:
    """Whether `text` has the words of `part` in a row, whatever their case and punctuation."""
    wanted = _spaced(part)
    if not wanted.isascii():  # some scripts put no spaces between words
        wanted = wanted.strip()
    return bool(wanted.strip()) and wanted in _spaced(text)


@lru_cache(maxsize=256)
def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "


def same_reply(shown: str, generated: str) -> bool:
    """Whether one text is the other, give or take what an application adds or cuts."""
    if contains(shown, generated) or contains(generated, shown):
        return True
    shown_words, generated_words = set(words(shown)), set(words(generated))
    return len(shown_words & generated_words) > 0.7 * len(shown_words | generated_words)


def is_object_repr(text: str) -> bool:
    return bool(_OBJECT_REPR.fullmatch(text.strip()))


def is_fields_repr(text: str) -> bool:
    """What `str()` makes of a pydantic object: `content='Hi' id=None`."""
    return bool(_FIELDS_REPR.fullmatch(text))
