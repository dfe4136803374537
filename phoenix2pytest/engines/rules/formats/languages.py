"""Demands on the language of a reply."""

from collections.abc import Iterator

from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.formats.style import language_odds
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.engines.rules.formats.demand import Demand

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
LANGUAGE = rf"(?:{'|'.join(_CODES)})"
_ANY_LANGUAGE = Cue.words(LANGUAGE)
_IN_A_LANGUAGE = Cue(
    rf"\b(?:(?:only |entirely )?in|(?:use|using) only|only use|be|been) (?:only )?(?:the )?"
    rf"(?P<name>{LANGUAGE})(?: language)?(?: only)?(?=$|[.,;!]| (?:and|no|not|please|with)\b)"
    rf"(?:,? not (?:in )?{LANGUAGE})?"
)
_MIRRORS = Cue(
    r"(?:^|[.!] |\n)(?:always )?(?:reply|respond|answer) in the "
    r"(?:(?:user|customer|patient|guest)'s language|(?:same )?language (?:as|of) the \w+)[.,\n]"
)
_WORDS_TO_TELL = 6
_CERTAIN = 0.9


def language_demands(plain: str) -> Iterator[Demand]:
    found = _IN_A_LANGUAGE.search(plain)
    # A second language is a choice, or the one to translate from.
    if found and not _ANY_LANGUAGE.search(plain[: found.start()] + plain[found.end() :]):
        name = found["name"]
        check, expected = Check.that("in_language", _CODES[name]), f"It is in {name.title()}."
        yield Demand("language", [check], expected, f"reply is in {name}", found.span())


def mirrored_language(system_prompt: str, question: str) -> Iterator[Demand]:
    """ "Reply in the user's language", where that language is beyond doubt."""
    if not _MIRRORS.search(f"{system_prompt}\n") or len(question.split()) < _WORDS_TO_TELL:
        return
    code, odds = max(language_odds(question).items(), key=lambda pair: pair[1])
    if odds > _CERTAIN:
        check, expected = Check.that("in_language", code), "It is in the user's language."
        yield Demand("language", [check], expected, "replies in the same language")
