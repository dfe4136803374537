"""Cut a reply into words, sentences, bullets and the like, and count them."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Literal

from phoenix2pytest.checks.language import words
from phoenix2pytest.checks.language.cue import any_of

_TextUnit = Literal["characters", "digits", "words", "word parts", "all-caps words", "emojis"]
_BlockUnit = Literal["sentences", "questions", "lines", "paragraphs", "headings", "code blocks"]
_ListUnit = Literal["bullets", "numbered items", "list items"]
_MarkupUnit = Literal["highlights", "markdown", "html tags", "links", "placeholders", "hashtags"]
Unit = Literal[_TextUnit, _BlockUnit, _ListUnit, _MarkupUnit]

# Scripts that are written without spaces count by the character, as word processors do.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]"
_WORD = rf"https?://\S++|[{_UNSPACED}]|{_LETTER}++(?:['’.,:/@_-]{_LETTER}++)*+"

_DIVIDER = r"^[ \t]*+(?:[-*_=][ \t]*+){3,}+\r?$"
_BULLET = rf"(?!{_DIVIDER})^[ \t]*+(?:[-*+–][ \t]|[•◦▪●])[ \t]*+"
_NUMBER = r"^[ \t]*+(?:#{1,6} )?\**+(?:Step )?\d{1,3}[.):]\**+[ \t]++"
_HEADING = r"^ {0,3}#{1,6}[ \t]++\S.*"
_HIGHLIGHT = any_of(
    r"\*\*[^\n*]++\*\*",
    r"\*[^\s*][^\n*]*+(?<!\s)\*",  # not "2 * 3 * 4"
    r"(?<!\w)__?[^\s_][^\n_]*+__?(?!\w)",  # not snake_case_name
)
_CODE_BLOCK = r"````(?s:.*?)````|```(?s:.*?)```|^~~~(?s:.*?)^~~~"
TABLE_RULE = r"^(?=.*\|)[ \t|:]*+-[- \t|:]*+\r?$"
_MARKDOWN = rf"{_HEADING}|{_HIGHLIGHT}|```|`[^`\n]++`|\[[^\[\]\n]++\]\([^()\s]++\)|{TABLE_RULE}"


def _finder(pattern: str) -> Callable[[str], list[str]]:
    def find(text: str) -> list[str]:
        if text.isascii() and r"\p" not in pattern:
            return re.findall(pattern, text, re.MULTILINE)
        import regex  # slow to load, but it knows scripts, marks and emojis

        return regex.findall(pattern, text, regex.MULTILINE | regex.V1)

    return find


def _filled(parts: list[str]) -> list[str]:
    return [part.strip() for part in parts if any(map(str.isalnum, part))]


def _splitter(pattern: str) -> Callable[[str], list[str]]:
    return lambda text: _filled(re.split(pattern, text, flags=re.MULTILINE))


def _words(text: str) -> list[str]:
    return _finder(_WORD)(re.sub(_NUMBER, "", text, flags=re.MULTILINE))


def _sentences(text: str) -> list[str]:
    blocks = _splitter(any_of(_BULLET, _NUMBER, _HEADING))(text)
    # A line break inside a block only wraps its sentence.
    found = (part for block in blocks for part in words.sentences(block.replace("\n", " ")))
    return _filled([sentence.text for sentence in found])


_PIECES: dict[Unit, Callable[[str], list[str]]] = {
    "characters": lambda text: list(text.strip()),
    "words": _words,
    "word parts": _finder(r"\w++"),
    "all-caps words": lambda text: [word for word in _words(text) if word.isupper()],
    "sentences": _sentences,
    "questions": _finder(r"[?？؟]++(?![\w=])"),
    "lines": lambda text: [line for line in text.splitlines() if line.strip()],
    "paragraphs": _splitter(rf"\n[ \t\r]*+\n|{_DIVIDER}|{_HEADING}"),
    "bullets": _finder(rf"{_BULLET}(\S.*)"),
    "numbered items": _finder(rf"{_NUMBER}(\S.*)"),
    "list items": _finder(rf"(?:{_BULLET}|{_NUMBER})(\S.*)"),
    "headings": _finder(_HEADING),
    "highlights": _finder(_HIGHLIGHT),
    "code blocks": _finder(_CODE_BLOCK),
    "markdown": _finder(_MARKDOWN),
    "html tags": _finder(r"</?[a-zA-Z][a-zA-Z0-9]*+(?:\s[^<>]*+)?/?>"),
    "links": _finder(r"(?:https?://|www\.)[^\s<>)\]]++"),
    "placeholders": _finder(r"\[[^\[\]\n]++\](?!\()"),
    "digits": _finder(r"\d"),
    "emojis": _finder(r"(?=\p{Emoji_Presentation}|.\uFE0F)\X"),
    "hashtags": _finder(r"(?<![\w#&/])#\p{L}\w*+"),
}


@lru_cache(maxsize=32)
def pieces(text: str, unit: Unit, separator: str | None = None) -> list[str]:
    if unit not in _PIECES:
        raise ValueError(f"cannot count {unit!r}; the units are {', '.join(_PIECES)}")
    if not separator:
        return _PIECES[unit](text)
    first, *others = text.split(separator)
    if separator.isspace():
        return _filled([first, *others])
    # A doubled separator encloses an empty part, whereas one at either end encloses nothing.
    return [*_filled([first]), *map(str.strip, others[:-1]), *_filled(others[-1:])]


def count(reply: str, unit: Unit, *, per: Unit | None = None, separator: str | None = None) -> int:
    """How many words, sentences, bullets or other units the reply has; with `per`, the most in one.

    `count(reply, "words", per="bullets")` is the length of the longest bullet. With a
    `separator`, the units are the parts between it: `count(reply, "paragraphs", separator="***")`.
    "markdown" is headings, emphasis, code, links and tables, but not plain lists.
    """
    parts = pieces(reply, per) if per else [reply]
    return max((len(pieces(part, unit, separator)) for part in parts), default=0)


def occurrences(reply: str, text: str, *, whole_words: bool = True) -> int:
    """How often a word, phrase or punctuation mark occurs, in any case; whole words by default.

    `whole_words=False` also counts it inside longer words, which is how to count a letter.
    """
    if not text:
        raise ValueError("occurrences needs a text to count")
    if whole_words and text.strip():
        return sum(1 for _ in words.occurrences(reply, text))
    return reply.casefold().count(text.casefold())
