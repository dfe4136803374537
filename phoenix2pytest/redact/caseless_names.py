"""Finds names in Chinese, Japanese, Korean, Hindi, Arabic and Thai, by the phrase around them."""

import re
from collections.abc import Iterator

from phoenix2pytest.redact.hits import Hit, Kind, Voice
from phoenix2pytest.redact.lexicon import surnames
from phoenix2pytest.redact.prose import Prose

_HAN = "[\u4e00-\u9fff々]"
# Where a phrase could hold another word, the name must start with a surname of the locale.
_PHRASES = (
    (
        "",
        (
            rf"(?:我叫|我的名字[是叫]|姓名[是:：]? ?|收[件货]人[是:：] ?)"
            rf"({_HAN}{{2,3}}?)(?=\W|$|我|的|想)"
        ),
    ),
    (
        "zh",
        (
            rf"(?:我是|本人|儿子|女儿|妻子|丈夫|老婆|老公|[母父]亲|妈妈|爸爸|您好[，,]|你好[，,])叫?"
            rf"({_HAN}{{2,3}}?)(?=\W|$|[的要想在是今有需]|先生|女士)"
        ),
    ),
    ("zh", rf"(?:(?<=\W)|^|(?<=的))({_HAN}{{1,3}})(?:先生|女士|小姐)"),
    (
        "",
        (
            rf"({_HAN}{{1,4}}[ 　]?(?:{_HAN}{{1,3}}|[ぁ-ん]{{2,3}})?|[ァ-ー・]{{2,16}})と(?:申|言い"
            rf"|いい)"
        ),
    ),
    (
        "",
        (
            rf"(?:名前は|氏名[は:：]|お名前[:：]) ?({_HAN}{{1,5}}(?:[ 　]{_HAN}{{1,3}})?"
            rf"|[ァ-ー・]{{2,16}})"
        ),
    ),
    ("ja", rf"(?<!{_HAN})({_HAN}{{2,5}}(?:[ 　]{_HAN}{{1,3}})?) ?(?:様|さま|さん|です)"),
    ("", rf"(?:[妻夫母父娘]|息子)の({_HAN}{{1,5}})(?=[がはのをに、と])"),
    (
        "",
        r"(?:이름은|성함은|(?:이름|성명) ?:) ?([가-힣]{2,4}?)(?=입니다|이에요|예요|이고|이며|\W|$)",
    ),
    ("ko", r"(?<![가-힣])([가-힣]{3,4}?)(?:이?라고 합니다| ?고객님| ?님)"),
    (
        "ko",
        (
            r"(?:저는|안녕하세요\W|아들|딸|남편|아내) ?([가-힣]{2,4}?)(?=입니다|이에요|예요|이고"
            r"|[의이가])"
        ),
    ),
    ("", r"मेरा नाम ((?:[\u0900-\u0963]{2,15} ){0,2}[\u0900-\u0963]{2,15})(?= है)"),
    ("", r"اسمي ([\u0621-\u0652]{2,15}(?: (?!و)[\u0621-\u0652]{2,15})?)"),
    ("", r"שמי ([א-ת]{2,12}(?: (?!ו)[א-ת]{2,12})?)"),
    ("", r"(?:ผม|ฉัน|หนู|\s|^)ชื่อ(?!ผู้) ?([\u0e01-\u0e4e]{2,20}(?: (?!ค่ะ|ครับ)[\u0e01-\u0e4e]{2,20})?)"),
)
_ANSWER = re.compile(rf"((?:{_HAN}|[가-힣 ]){{2,6}}?)(?:です|입니다|[、，,。.]|$)")
_OTHER_SCRIPT = re.compile("[\u05d0-\u0e7f\u3040-\ud7af]")


def find_caseless_names(prose: Prose) -> Iterator[Hit]:
    text = "" if prose.voice is Voice.COMPANY else prose.text
    if Kind.NAME in prose.asked and (answer := _ANSWER.match(text)):
        yield Hit(*answer.span(1), Kind.NAME)
    for locale, phrase in _PHRASES if _OTHER_SCRIPT.search(text) else ():
        for match in re.finditer(phrase, text):
            if not locale or {match[1][:size] for size in (1, 2, 3)} & surnames(locale):
                yield Hit(*match.span(1), Kind.NAME)
