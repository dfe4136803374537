"""Words and sentences, with their places in the text."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple, TypeVar

import snowballstemmer

from phoenix2pytest.checks.language.cue import Cue

FUNCTION_WORDS = frozenset(
    """
    a about above across after again against ago all almost along already also although always am
    among an and another any anyone anything are aren't around as at be because been before being
    below between both but by can can't cannot could couldn't did didn't do does doesn't doing don't
    done down during each either else etc even ever every everything few for from get gets getting
    got had has hasn't have haven't having he hello her here hers hey hi him his how however i i'd
    i'll i'm i've if in instead into is isn't it it'll its itself just let like many may me might
    mine more most much must my myself need needs neither never no none nor not nothing now of off
    often oh ok okay on once one only onto or other others our ours out over own per please quite
    rather really same shall she should shouldn't since so some someone something still such sure
    than thank thanks that the their theirs them then there these they they'll they're they've this
    those though through thus to too toward towards under unless until up upon us very via was
    wasn't we we'd we'll we're we've well were weren't what whatever when where whether which while
    who whom whose why will with within without won't would wouldn't yes yet you you'd you'll you're
    you've your yours yourself
    """.split()  # noqa: SIM905
)

# Scripts that are written without spaces: each character counts as a word.
UNSPACED = "\u0e00-\u0e7f\u3005-\u9fff\uac00-\ud7af"
# By whether a text is ASCII, since a range of those scripts takes milliseconds to compile.
_LETTER = {True: "[a-z0-9]", False: rf"[^\W_{UNSPACED}]"}
_ARTICLES = ("the", "a", "an", "and")
_WORD = {
    is_ascii: Cue(
        r"(?:\b[^\W\d]{1,2}-(?=[^\W\d]{2}))?"  # the start of "e-mail" or "wi-fi"
        rf"{letter}+(?:'{letter}+)*(?:\+\+|#)?",  # C++, C#
        r"[^\W_]" if is_ascii else f"[{UNSPACED}]",
    )
    for is_ascii, letter in _LETTER.items()
}
_DIGITS = Cue(r"\d+")
_SENTENCE_END = Cue(r"""(?<![.!?])[.!?]+["'”’)*_]*(?=\s)""", r"[。！？।؟]+[」』”）]*", r"\n")
_NO_SENTENCE_END = Cue(
    r"\b(?i:mrs?|ms|dr|prof|st|mt|vs|approx|ca|e\.g|i\.e)",
    r"(?:^|\n)[\s#*]*\d\d?",  # a list number
    after=r"\Z",
)
# After these, only a word such as "The" or "It" shows that a new sentence has begun.
_MAY_GO_ON = Cue(
    r"\b(?i:jan|feb|apr|aug|sept?|oct|nov|dec|jr|sr|inc|ltd|etc|et al|fig|vol|pp|[ap]\.m)",
    r"(?<![\w°])(?<!\d )[A-Z]",  # an initial, and no unit
    after=r"\Z",
)
_NEXT_WORD = Cue(r"\s+([^\W\d][\w']*+)(?!\.)")
# What makes a phrase part of something longer: one code or address in another.
_GOES_ON = {
    "code": (r"(?<!\w-)", r"(?![-_.][a-z\d])"),
    "email": (r"(?<!\w[.+_-])", r"(?![.-][a-z\d])"),
    "link": (r"(?<!\w-)", r"(?![./_-]?[a-z\d])"),
}
_SHAPE = Cue(
    r"(?P<email>\S+@\S+\.\S+)",
    r"(?P<link>\S+\.[a-z]{2,}/\S+)",
    r"(?P<code>(?=\S*\d)[a-z]\w*(?:-\w+)+)",
)


Result = TypeVar("Result")


def cached_by_text(read: Callable[[str], Result]) -> Callable[[str], Result]:
    """Passed by position, a `Reply` and the equal `str` would each get an entry of their own."""
    cached = lru_cache(maxsize=256)(read)
    return lambda text: cached(text=text)


def outermost(items: Iterable[Result], each_end: int = 100) -> list[Result]:
    """Keeps the work on a huge text in bounds: its answer stands near one of its ends."""
    found = list(items)
    del found[each_end:-each_end]
    return found


class Excerpt(NamedTuple):
    text: str
    start: int
    end: int


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        plain = unicodedata.normalize("NFKD", chr(code))
        # The marks on kana make other letters, and a raised digit is no part of its number.
        is_kept = 0x3040 <= code <= 0x30FF or "super" in unicodedata.decomposition(chr(code))
        only_accents = all(map(unicodedata.combining, plain[1:])) and not is_kept
        self[code] = (plain[0] if only_accents else chr(code)).lower()[0]
        return self[code]


_FOLDING = _Folding(str.maketrans(dict(zip("’‘“”„‐‑−", '\'\'"""---', strict=True))))


@lru_cache(maxsize=256)
def fold(text: str) -> str:
    """Lower case without accents or curly quotes. Every character keeps its position."""
    return text.lower() if text.isascii() else text.translate(_FOLDING)


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """The stem of a folded word. "wi-fi" and "wifi" have the same."""
    # A stemmer of its own, as one cannot be shared between threads.
    return str(snowballstemmer.stemmer("english").stemWord(word.replace("-", "")))


_LIGHT = """
    according available based come described enabled feature give go include known make offer
    option provide range several take use variety various
"""
LIGHT_STEMS = frozenset(map(stem, _LIGHT.split()))
"""Words that carry a statement without being what it states."""


@cache
def everyday_stems() -> frozenset[str]:
    """Too common to be a name or to mark a topic."""
    listed = files(__package__).joinpath("everyday_words.txt").read_text()
    return LIGHT_STEMS | frozenset(map(stem, listed.split()))


@cached_by_text
def words(text: str) -> tuple[Excerpt, ...]:
    """The folded words of a text, without a possessive or contracted 's."""
    found = _WORD[fold(text).isascii()].finditer(fold(text))
    return tuple(Excerpt(match[0].removesuffix("'s"), *match.span()) for match in found)


@lru_cache(maxsize=512)
def stems(text: str) -> frozenset[str]:
    """What a text is about: the stems of its content words."""
    found = _WORD[fold(text).isascii()].findall(fold(text))
    distinct = {word.removesuffix("'s") for word in set(found)}
    return frozenset(map(stem, distinct - FUNCTION_WORDS))


@cached_by_text
def sentences(text: str) -> tuple[Excerpt, ...]:
    """Sentences and lines, stripped. An initial or a list number ends none."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text) if _ends_a_sentence(match)]
    found = []
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        if stripped := text[start:end].strip():
            offset = text.index(stripped, start)
            found.append(Excerpt(stripped, offset, offset + len(stripped)))
    return tuple(found)


def _ends_a_sentence(mark: re.Match[str]) -> bool:
    text = mark.string
    following = _NEXT_WORD.match(text, mark.end())
    word = following[1] if following else ""
    if mark[0] != ".":  # "Wait... what" and '"Why?" she asked' go on.
        return not (word.islower() and mark[0].endswith(("..", '"', "”", ")")))
    if _MAY_GO_ON.search_before(text, mark.start(), 8):
        return word.istitle() and word.lower() in FUNCTION_WORDS
    return not _NO_SENTENCE_END.search_before(text, mark.start(), 8)


def sentence_at(text: str, position: int) -> Excerpt:
    found = sentences(text)
    return found[max(bisect_right(found, position, key=lambda span: span.start) - 1, 0)]


def last_question(text: str) -> str | None:
    return next((part.text for part in reversed(sentences(text)) if part.text.endswith("?")), None)


def occurrences(text: str, phrase: str) -> Iterator[Excerpt]:
    """Where a phrase stands as whole words, in any case, spacing and emphasis."""
    if wanted := fold(phrase).strip():
        letter = _LETTER[fold(text).isascii() and wanted.isascii()]
        for found in _phrase_pattern(wanted, letter).finditer(fold(text)):
            yield Excerpt(text[found.start() : found.end()], *found.span())


@lru_cache(maxsize=256)
def _phrase_pattern(wanted: str, letter: str) -> Cue:
    shape = _SHAPE.fullmatch(wanted)
    before, after = _GOES_ON[shape.lastgroup or ""] if shape else ("", "")
    pieces = re.findall(rf"({letter}+)|(\s+)|(.)", wanted)
    # Nor is 68 a part of 1,068 or 68.5.
    before += rf"(?<!{letter})(?!(?<=\d[.,])\d)" if pieces[0][0] else ""
    after += rf"(?!{letter}|(?<=\d)(?:\.\d|,\d{{3}}))" if pieces[-1][0] else ""
    spelled = (r"\s++" if space else re.escape(word or mark) for word, space, mark in pieces)
    return Cue("[*`]{0,3}".join(spelled), before=before, after=after)


def name_occurrences(text: str, name: str) -> Iterator[Excerpt]:
    """Where a name stands, whatever its spacing, punctuation, articles and inflection."""
    spelled = [word.text for word in words(name)]
    # The last word always counts: "Plan A".
    wanted = [word for word in spelled[:-1] if word not in _ARTICLES] + spelled[-1:]
    if not wanted or _SHAPE.fullmatch(fold(name)):
        yield from occurrences(text, name)
        return
    joined, stemmed = "".join(wanted).replace("-", ""), "".join(map(stem, wanted))
    found = [word for word in words(text) if word.text not in _ARTICLES or word.text in wanted]
    for index, first in enumerate(found):
        if first.text[0] != joined[0]:
            continue
        plain = inflected = ""
        for last in found[index : index + len(wanted) + 2]:
            plain, inflected = plain + last.text.replace("-", ""), inflected + stem(last.text)
            # Of nearly the same length, or "Animal" would pass for "Animation".
            if plain == joined or (inflected == stemmed and abs(len(plain) - len(joined)) <= 2):
                place = Excerpt(text[first.start : last.end], first.start, last.end)
                # "Python 3.1" is neither "Python 31" nor the start of "Python 3.1.2".
                goes_on = re.match(r"\d\.\d", text[place.end - 1 : place.end + 2])
                if _DIGITS.findall(fold(place.text)) == _DIGITS.findall(fold(name)) and not goes_on:
                    yield place
                break
            if not joined.startswith(plain) and not stemmed.startswith(inflected):
                break
