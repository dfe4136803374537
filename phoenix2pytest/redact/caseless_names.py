"""Finds names in scripts without capitals, by the phrase before or after them."""

import re
from collections.abc import Iterator
from functools import cache

from phoenix2pytest.redact.hits import Hit, Kind, Voice
from phoenix2pytest.redact.lexicon import given_names, surnames
from phoenix2pytest.redact.prose import Prose
from phoenix2pytest.redact.words import any_of

_HAN = "[\u4e00-\u9fff々]"
_UNSPACED = (
    rf"{_HAN}{{1,4}}[ 　]{_HAN}{{1,3}}|{_HAN}{{2,5}}?|{_HAN}|[ァ-ー・]{{2,16}}|[가-힣]{{2,4}}?"
)
_SPACED_WORD = "(?![وו]|है|ค่ะ|ครับ)[א-ת\u0621-\u0652\u0900-\u0963\u0e01-\u0e4e]{2,20}"
_NAME = rf"({_UNSPACED}|{_SPACED_WORD}(?: {_SPACED_WORD})?)"
_WHOLE_FIELD = re.compile(rf"{_HAN}{{1,4}}[ 　]?{_HAN}{{1,3}}|[가-힣]{{3}}")
_OTHER_SCRIPT = re.compile("[\u05d0-\u0e7f\u3040-\ud7af]")


@cache
def _phrases() -> dict[str, re.Pattern[str]]:
    end = rf"(?=\W|$|{any_of('caseless_names.ends')})"
    start = rf"(?:(?<!{_HAN})(?<![가-힣0-9])|(?<=的))"
    with_kana = rf"({_HAN}{{1,4}}[ 　]?[ぁ-ん]{{2,3}}|{_UNSPACED})"
    patterns = {
        "before": rf"{any_of('caseless_names.before')}[:：]? ?{_NAME}{end}",
        "after": rf"{start}{with_kana} ?{any_of('caseless_names.after')}",
        "perhaps before": rf"{any_of('caseless_names.perhaps_before')}[，,.]? ?(?={_NAME}{end})",
        "perhaps after": rf"{start}({_UNSPACED}) ?{any_of('caseless_names.perhaps_after')}",
        "answer": rf"^{_NAME}(?=$|[、，,。.]|です|입니다)",
    }
    return {name: re.compile(pattern) for name, pattern in patterns.items()}


def find_caseless_names(prose: Prose) -> Iterator[Hit]:
    if prose.voice is Voice.COMPANY or not _OTHER_SCRIPT.search(prose.text):
        return
    for cue, phrase in _phrases().items():
        for match in (
            phrase.finditer(prose.text) if cue != "answer" or Kind.NAME in prose.asked else ()
        ):
            if not cue.startswith("perhaps") or _starts_like_a_name(match[1], prose.text):
                yield Hit(*match.span(1), Kind.NAME)


def is_a_caseless_name(field: str, text: str) -> bool:
    return bool(_WHOLE_FIELD.fullmatch(field)) and _starts_like_a_name(field, text)


def _starts_like_a_name(value: str, text: str) -> bool:
    if "가" <= value[0] <= "힣":
        return len(value) > 2 and value[0] in surnames("ko")
    if not re.match(_HAN, value):
        return value.partition(" ")[0] in given_names()
    if value in given_names("ja") or not surnames("ja").isdisjoint((value[:2], value[:3])):
        return True
    is_japanese = re.search("[ぁ-ん]", text[:200])
    return not is_japanese and len(value) < 4 and value[0] in surnames("zh")
