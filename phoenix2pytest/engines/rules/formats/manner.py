"""Demands on the reply as a whole: its case, its language, what it is wrapped in, no chatter."""

import re
from collections.abc import Iterator

from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.sentence import NEGATION, Sentence

_LANGUAGES = {
    name: entry[:2]
    for entry in (
        "af afrikaans, am amharic, ar arabic, bg bulgarian, bn bengali bangla, ca catalan, cs czech,"
        " cy welsh, da danish dansk, de german deutsch aleman allemand, el greek,"
        " en english ingles anglais englisch inglese, es spanish espanol castellano espagnol spanisch,"
        " et estonian, eu basque, fa persian farsi, fi finnish, fr french francais frances franzosisch,"
        " ga irish, gu gujarati, he hebrew, hi hindi, hr croatian, hu hungarian, hy armenian,"
        " id indonesian, is icelandic, it italian italiano, ja japanese, ka georgian, kk kazakh,"
        " km khmer, kn kannada, ko korean, la latin, lt lithuanian, lv latvian, ml malayalam,"
        " mr marathi, ms malay, ne nepali, nl dutch nederlands, no norwegian norsk, pa punjabi,"
        " pl polish polsku, pt portuguese portugues, ro romanian, ru russian, si sinhala, sk slovak,"
        " sl slovenian, so somali, sq albanian, sr serbian, sv swedish svenska, sw swahili, ta tamil,"
        " te telugu, th thai, tl tagalog filipino, tr turkish, uk ukrainian, ur urdu, vi vietnamese,"
        " yo yoruba, zh chinese mandarin, zu zulu"
    ).split(", ")
    for name in entry.split()[1:]
}
_LANGUAGE = re.compile(rf"\b(?:{'|'.join(_LANGUAGES)})\b")
LANGUAGE_TOPIC = rf"language|translat|idioma|langue|sprache|{_LANGUAGE.pattern}"
_BEFORE_LANGUAGE = re.compile(
    r"\b(?:in|into|en|auf|em|po|op|pa|use|using|speak|only|be|language:|(?:translat|switch|stick)\w*\b.*\bto)"
    r"(?: (?:only|the|formal|informal|plain|simple|fluent|standard|entirely|british|american"
    r"|brazilian|european|mexican|canadian|simplified|traditional))* $"
)
_AFTER_LANGUAGE = re.compile(
    r"\W*$|[,.;:!?)]| (?:language|only|please|and|with|no|not|even|regardless|at|for|from|to|using|in"
    r"|about|as|so|but|when|unless|if|throughout|instead|that|on|y|et|und|por|again|although|[-(\"])"
)
_CASE = re.compile(
    r"\b(?:(?P<lower>lower[- ]?cased?s?|small letters)|(?P<title>title[- ]case)|(?P<snake>snake.case)"
    r"|(?P<kebab>kebab.case)|(?P<camel>camel.?case)"
    r"|(?P<upper>upper[- ]?case|all[- ]caps|caps|capital(?:i[sz]ed)? letters?|capitals|capitali[sz]\w+))\b"
)
_CASE_OF_A_PART = (
    r"\b(?:some|few|several|first|names?|nouns?|keys?|keywords|headings?|acronyms?|stress|emphasi\w+"
    r"|times|variables?|columns?|fields?|(?<!all )(?<!all the )(?<!every )(?<!only )words|phrases)\b"
)
_CHATTER = (
    r"(?:preambles?|intro(?:duct\w+)?s?|lead-ins?|commentary|explanations?|explain|pleasantries|filler"
    r"|chit-?chat|chatter|fluff|sign-?offs?|(?:other|extra|additional) (?:text|words))"
)


def case(sentence: Sentence) -> Iterator[Demand]:
    for found in _CASE.finditer(sentence.plain):
        name = found.lastgroup or ""
        clause = (
            sentence.clause_before(found.start())
            + re.split(r"[,;]| and ", sentence.plain[found.start() :])[0]
        )
        if re.search(_CASE_OF_A_PART, clause) or (
            found[0].startswith("capitaliz")
            and not re.search(rf"\b(?:all|every)\b|{NEGATION}", clause)
        ):
            continue
        if not sentence.is_note and re.search(rf"{NEGATION}|not allowed", clause):
            if name not in ("lower", "upper"):
                continue
            if "caps" in found[0] or re.search(
                r"\b(?:all|in)\b", sentence.clause_before(found.start())[-8:]
            ):
                yield Demand(r"caps|shout|case", [Check("in_case", [name], expect="false")])
                continue
            name = "upper" if name == "lower" else "lower"
        repair = {"lower": str.lower, "upper": str.upper}.get(name)
        topic = r"case|\bcaps\b|capital"
        yield Demand(topic, [Check("in_case", [name])], name != "camel", repair=repair)


def language(sentence: Sentence) -> Iterator[Demand]:
    named = list(_LANGUAGE.finditer(sentence.plain))
    for found in named:
        before, after = sentence.plain[: found.start()], sentence.plain[found.end() :]
        if re.match(r" (?:or|and) (?:in )?" + _LANGUAGE.pattern, after) or re.search(
            _LANGUAGE.pattern + " (?:or|and) (?:in )?$", before
        ):
            continue
        is_asked = _BEFORE_LANGUAGE.search(before[-80:]) and _AFTER_LANGUAGE.match(after)
        is_asked = is_asked or re.match(r"(?: language)?[ -]only\b", after)
        if sentence.is_note or (is_asked and not sentence.is_negated(found.start())):
            # "How do you say thanks in Thai?" is answered in English.
            about_a_word = sentence.says(
                r"\b(?:say|word for|mean|called|users? (?:\w+ )?writes?)\b"
            )
            firm = bool(is_asked) and not about_a_word
            yield Demand(LANGUAGE_TOPIC, [Check("in_language", [_LANGUAGES[found[0]]])], firm)


def wrapping(sentence: Sentence) -> Iterator[Demand]:
    if (
        sentence.says(r"angular|angle brackets")
        and sentence.says("double")
        or ("<<" in sentence.text and sentence.says(r"\btitle"))
    ):
        yield Demand(r"title|<<|angular", [Check("matches", [r"<<[^\n]+>>"])])
        return
    found = re.search(
        r"\b(?:wrap|enclos|surround|put|place|inside|within|between)\w*", sentence.plain
    )
    if sentence.says(r"\btags?\b") or found:
        tags = dict.fromkeys(re.findall(r"(?<!<)</?([a-z_][\w-]*)>", sentence.text))
        is_input = sentence.says(
            r"\b(?:(?:is|are|will be) (?:given|provided|in|inside|enclosed)|given|provided|user)\b"
        )
        if tags and not is_input and not sentence.says(NEGATION + r" (?:\w+ ){0,3}[<\"]"):
            checks = [Check("matches", [f"(?s)<{tag}>.*</{tag}>"]) for tag in tags]
            yield Demand("|".join([r"\btags?\b", *tags]), checks)
    quotes = re.search(r"\bdouble[- ]quot|\bquotation marks?|\b(?:in|with) quotes", sentence.plain)
    whole = r"\b(?:entire|whole|everything|all|response|answer|reply|output|it)\b"
    is_wrap = (
        quotes
        and (found or sentence.says(r"\b(?:around|be in)\b"))
        and (sentence.is_note or sentence.says(whole))
    )
    if (
        quotes
        and is_wrap
        and not sentence.is_negated(quotes.start())
        and not sentence.says(r"json|keys|fields")
    ):
        checks = [Check("starts_with", ['"']), Check("ends_with", ['"'])]
        yield Demand(r"quot", checks, repair=lambda reply: f'"{reply}"')


def no_chatter(sentence: Sentence) -> Iterator[Demand]:
    bare = (
        rf"{NEGATION} (?:[\w,]+ ){{0,4}}?{_CHATTER}|\bnothing (?:else|but)\b"
        r"|\b(?:return|output|reply|respond|answer|give|provide|print|want)\w*(?: me| with)? (?:only|just) (?:with )?the\b"
        r"|\b(?:only|just) (?:return|output|give|provide|print|reply with|respond with) the\b"
        r"|(?:^\W*|, )(?:just|only) the \w+"
    )
    if sentence.says(bare) or (sentence.is_note and sentence.says(rf"\b{_CHATTER}|chatty")):
        topic = rf"{_CHATTER}|chatty|\b(?:only|just|sure|here'?s|here is)\b|nothing"
        yield Demand(topic, [Check("has_chatter", expect="false")])
