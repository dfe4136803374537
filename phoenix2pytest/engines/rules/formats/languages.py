"""Demands on the language of the reply."""

import re
from collections.abc import Iterator

from phoenix2pytest.checks.formats.style import language_odds
from phoenix2pytest.checks.language.words import fold
from phoenix2pytest.engines.rules.finding import Check
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.sentence import Sentence

# Every language with an ISO 639-1 code that the identifier knows.
_NAMES = """
    af afrikaans, am amharic, an aragonese, ar arabic, as assamese, az azerbaijani azeri,
    ba bashkir, be belarusian, bg bulgarian, bn bengali bangla, br breton, bs bosnian, ca catalan,
    cs czech, cy welsh, da danish dansk, de german deutsch aleman allemand, dz dzongkha, el greek,
    en english ingles anglais englisch inglese, eo esperanto, et estonian, eu basque,
    es spanish espanol castellano espagnol spanisch, fa persian farsi, fi finnish, fo faroese,
    fr french francais frances franzosisch, fy frisian, ga irish, gd gaelic, gl galician,
    gu gujarati, ha hausa, he hebrew, hi hindi, hr croatian, ht creole, hu hungarian, hy armenian,
    id indonesian, ig igbo, is icelandic, it italian italiano, ja japanese, jv javanese,
    ka georgian, kk kazakh, km khmer, kn kannada, ko korean, ku kurdish, ky kyrgyz, la latin,
    lb luxembourgish, lg luganda, ln lingala, lo lao, lt lithuanian, lv latvian, mg malagasy,
    mk macedonian, ml malayalam, mn mongolian, mr marathi, ms malay, mt maltese, my burmese,
    ne nepali, nl dutch nederlands, nn nynorsk, no norwegian norsk, oc occitan, om oromo,
    or odia oriya, pa punjabi, pl polish polsku, ps pashto, pt portuguese portugues, qu quechua,
    ro romanian, ru russian, rw kinyarwanda, sa sanskrit, se sami, si sinhala sinhalese, sk slovak,
    sl slovenian slovene, sn shona, so somali, sq albanian, sr serbian, st sesotho,
    sv swedish svenska, sw swahili, ta tamil, te telugu, tg tajik, th thai, tk turkmen,
    tl tagalog filipino, tr turkish, tt tatar, ug uyghur, uk ukrainian, ur urdu, uz uzbek,
    vi vietnamese, vo volapuk, wa walloon, xh xhosa, yo yoruba, zh chinese mandarin, zu zulu
"""
_CODES = {name: code for code, *names in map(str.split, _NAMES.split(",")) for name in names}
_LANGUAGE = rf"\b(?:{'|'.join(_CODES)})\b"
_TOPIC = rf"language|translat|idioma|langue|sprache|{_LANGUAGE}"
SAME_LANGUAGE = (
    r"\b(?:same|wrong|user's|customer's|their|her|his|my) language"
    r"|\blanguage (?:of the|(?:that )?(?:the )?(?:user|customer|they))"
)
_BEFORE = (
    r"\b(?:in|into|en|auf|em|po|op|pa|use|using|speak|only|be|language:|outside of|other than"
    r"|(?:translat|switch|stick)\w*\b.*\bto)(?: (?:only|the|formal|informal|plain|simple|fluent"
    r"|standard|entirely|british|american|brazilian|european|mexican"
    r"|simplified|traditional|haitian|scottish|modern))* "
)
_AFTER = (
    r"\W*$|[,.;:!?)]| (?:language|only|please|and|with|no|not|even|regardless|at|for|from|to|using"
    r"|in|about|as|so|but|when|unless|if|throughout|instead|rather"
    r"|that|on|y|et|und|por|again|[-(\"])"
)
_EXCLUSIVE = r"\bno other language|\bonly (?:understand|speak|read)\b"
_ONLY = r"(?: language)?[ -]only\b"
_BEFORE_A_TEXT = r"\b(?:write|give me) an? "
_A_TEXT = r" (?:poem|song|haiku|rap|version|translation|reply|response|answer|summary|e-?mail)\b"
# "How do you say thanks in Thai?" is answered in English.
_ABOUT_OTHER_WORDS = r"\b(?:say|word for|means?|called|writes|asks|(?:text|input|question) is)\b.*"
_AND_DISCUSS = r"translate.*\b(?:then|and (?:explain|tell|discuss|critici[sz]e|comment))\b"


def language(sentence: Sentence) -> Iterator[Demand]:
    for found in sentence.find(_LANGUAGE):
        start, end = found.span()
        either = " (?:or|and) (?:in )?"
        if sentence.after(end, either + _LANGUAGE) or sentence.before(start, _LANGUAGE + either):
            continue
        is_asked = _is_asked(sentence, start, end)
        if is_asked or sentence.is_note:
            code, banned = _CODES[found[0]], sentence.forbids(start)
            check = Check("in_language", [code], expect="false" if banned else "true")
            is_partial = sentence.before(start, _ABOUT_OTHER_WORDS) or sentence.says(_AND_DISCUSS)
            firm = is_asked and not is_partial
            yield Demand(_TOPIC, [check], firm)


def _is_asked(sentence: Sentence, start: int, end: int) -> bool:
    is_medium = sentence.before(start, _BEFORE) and sentence.after(end, _AFTER)  # "in Thai"
    is_of_a_text = sentence.before(start, _BEFORE_A_TEXT) and sentence.after(end, _A_TEXT)
    is_only_one = sentence.says(_EXCLUSIVE) and len({*re.findall(_LANGUAGE, sentence.plain)}) == 1
    return bool(is_medium or is_of_a_text or is_only_one or sentence.after(end, _ONLY))


def is_named_in(text: str) -> bool:
    """The text wants, or may want, some language by name."""
    return bool(re.search(rf"{_BEFORE}{_LANGUAGE}|{_LANGUAGE} language", fold(text)))


def language_of(question: str) -> list[Demand]:
    """The demand to answer in the question's language, if that is clear."""
    code, odds = max(language_odds(question).items(), key=lambda pair: pair[1])
    wording = "Reply in the language of the question."
    return [Demand(_TOPIC, [Check("in_language", [code])], wording=wording)] if odds > 0.5 else []
