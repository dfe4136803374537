"""Demands on the language of the reply."""

from collections.abc import Iterator

from phoenix2pytest.checks.formats.style import language_odds
from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.sentence import Sentence

_NAMES = """
    af afrikaans, am amharic, ar arabic, bg bulgarian, bn bengali bangla, ca catalan, cs czech,
    cy welsh, da danish dansk, de german deutsch aleman allemand, el greek, et estonian, eu basque,
    en english ingles anglais englisch inglese, es spanish espanol castellano espagnol spanisch,
    fa persian farsi, fi finnish, fr french francais frances franzosisch, ga irish, gu gujarati,
    he hebrew, hi hindi, hr croatian, hu hungarian, hy armenian, id indonesian, is icelandic,
    it italian italiano, ja japanese, ka georgian, kk kazakh, km khmer, kn kannada, ko korean,
    la latin, lt lithuanian, lv latvian, ml malayalam, mr marathi, ms malay, ne nepali,
    nl dutch nederlands, no norwegian norsk, pa punjabi, pl polish polsku, pt portuguese portugues,
    ro romanian, ru russian, si sinhala, sk slovak, sl slovenian, so somali, sq albanian,
    sr serbian, sv swedish svenska, sw swahili, ta tamil, te telugu, th thai, tl tagalog filipino,
    tr turkish, uk ukrainian, ur urdu, vi vietnamese, yo yoruba, zh chinese mandarin, zu zulu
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
    r"|standard|entirely|british|american|brazilian|european|mexican|simplified|traditional))* "
)
_AFTER = (
    r"\W*$|[,.;:!?)]| (?:language|only|please|and|with|no|not|even|regardless|at|for|from|to|using"
    r"|in|about|as|so|but|when|unless|if|throughout|instead|that|on|y|et|und|por|again|[-(\"])"
)
_A_TEXT = r" (?:poem|song|haiku|rap|version|translation|reply|response|answer|summary|e-?mail)\b"
# "How do you say thanks in Thai?" is answered in English.
_ABOUT_OTHER_WORDS = r"\b(?:say|word for|means?|called|writes|asks|(?:text|input|question) is)\b.*"


def language(sentence: Sentence) -> Iterator[Demand]:
    for found in sentence.find(_LANGUAGE):
        start, end = found.span()
        either = " (?:or|and) (?:in )?"
        if sentence.after(end, either + _LANGUAGE) or sentence.before(start, _LANGUAGE + either):
            continue
        is_asked = (
            (sentence.before(start, _BEFORE) and sentence.after(end, _AFTER))
            or (
                sentence.before(start, r"\b(?:write|give me) an? ") and sentence.after(end, _A_TEXT)
            )
            or sentence.after(end, r"(?: language)?[ -]only\b")
        )
        if is_asked or sentence.is_note:
            code, banned = _CODES[found[0]], sentence.forbids(start)
            check = Check("in_language", [code], expect="false" if banned else "true")
            firm = bool(is_asked) and not sentence.before(start, _ABOUT_OTHER_WORDS)
            yield Demand(_TOPIC, [check], firm)


def language_of(question: str) -> list[Demand]:
    """The demand to answer in the question's language, if that is clear."""
    code, odds = max(language_odds(question).items(), key=lambda pair: pair[1])
    wording = "Reply in the language of the question."
    return [Demand(_TOPIC, [Check("in_language", [code])], wording=wording)] if odds > 0.5 else []
