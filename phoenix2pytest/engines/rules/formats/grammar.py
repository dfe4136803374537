"""The demands on a reply's form that one sentence makes, whoever wrote it."""

import re
from collections.abc import Iterator
from importlib.resources import files
from typing import Any, NamedTuple

from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.engines.rules.formats.counts import limits_in
from phoenix2pytest.engines.rules.idioms import QUOTE
from phoenix2pytest.engines.rules.note import quotations

_USE = r"(?:use|using|include|contain|have|add|put|write|output|say|mention)"
_NO = any_of(
    r"(?:no|without(?: using)?|avoid(?: using)?|refrain from using)(?: any)?",
    rf"(?:not|never|\w+n'?t)(?: allowed to)? (?:{_USE}|used|included)(?: any)?",
)
_ONLY = r"(?:only|just|exactly)"
_ENDS = r"(?=$|[.,;:!)]| (?:and|or|in|at|anywhere|please|allowed|whatsoever|for (?:an? )?sms)\b)"
FEATURES = {
    "markdown": r"markdown(?: formatting| syntax)?|plain ?text",
    "emojis": r"emojis?",
    "hashtags": r"hashtags?",
    "bullets": r"bullet(?: ?points?|s)",
    "headings": r"headings|headers",
    "links": r"links|urls",
    "html tags": r"html(?: tags)?",
    "code blocks": r"code (?:blocks?|fences?)",
    "commas": r"commas?",
    "exclamation marks": r"exclamation (?:marks?|points?)",
    "em dashes": r"em[ -]?dash(?:es)?",
}
_MARKS = {"commas": ",", "exclamation marks": "!", "em dashes": "—"}
_FEATURE = f"(?!plain){any_of(*FEATURES.values())}"
_BAN = Cue(
    rf"\b{_NO} {_FEATURE}(?:(?:,|,? or|,? and| nor) {_FEATURE})*{_ENDS}",
    rf"^{_FEATURE} (?:is|are) (?:not allowed|banned|forbidden)",
    r"\b(?:(?:in|as|be|use|write) plain ?text(?: only)?|plain ?text only)\b",
)
_LIST = Cue(
    r"(?P<bullets>bullet(?: ?points|s|(?:ed)? list))|(?P<numbered>numbered (?:list|steps))",
    r"(?:markdown )?table",
    before=r"\b(?<!not )(?<!n't )(?<!never )(?:in|as|be|used?|using|want(?:ed)?|needs?) (?:an? )?",
    after=rf"(?: format| form)?(?:{_ENDS}| (?:of|with)\b)",
)
_CASE = Cue(
    r"(?P<lower>lower ?case)|upper ?case|caps|capital letters|capitals",
    before=r"\b(?:(?:in|be|use|using)(?: all| only)?|all|only) ",
    after=rf"(?: letters)?(?: only)?{_ENDS}",
)
_SYNTAX = Cue(
    r"\b(?:in|as|into|with|be|need|expected|return|output|only|just|give me)"
    r"(?: (?:an?|one|only|single|valid|raw|pure|bare|strict|plain|just))*"
    r" (?P<syntax>json|yaml|xml|csv)(?: (?:object|array|format|document|block))?"
    rf"(?: only)?(?:{_ENDS}|(?= (?:with|containing|that|like|using)\b))",
    r"^(?:valid |raw )?(?P<alone>json|yaml|xml|csv) only\b",
)
_ITEMS = rf"(?:{QUOTE}|[\w-]+)(?:(?:, ?|,? and |,? or )(?:{QUOTE}|[\w-]+))*"
_KEYS = Cue(
    rf" with (?:exactly )?(?:the )?(?:key|field|header|column)s?:? (?P<items>{_ITEMS})(?![^.:])"
)
_CHOICES = Cue(
    rf"(?:with |be )?{_ONLY} (?:with )?(?:one of:? )?(?P<quoted>{QUOTE}(?:(?:,|,? or) {QUOTE})+)",
    rf"(?:(?:with|be|return|output) {_ONLY}|{_ONLY} (?:be|return|output)) "
    rf"(?:the (?:single )?(?:word|label) )?(?P<single>{QUOTE})\.?$",
    r"(?:exactly |only |be )one of(?:(?: these| the following)(?: \w+)?:|:)? "
    r"(?P<words>\w+(?:, \w+)*(?:,|,? or) \w+)\.?$",
    rf"{_ONLY} (?:with )?(?:an? )?yes(?: or |/)no\b|yes(?: or |/)no(?: answer)? only\b",
    before=r"\b",
)
_BARE_NUMBER = Cue(rf"\b(?:{_ONLY} (?:the|a) number|(?:the |a )?number only){_ENDS}")
_EDGE = Cue(
    r"\b(?:(?P<start>start|begin|open)|end|finish|close|sign off)(?:s|ed)?"
    r"(?: (?:your|the|every|each|all) (?:\w+ )?(?:repl\w+|responses?|answers?|messages?)| it)?"
    r" with(?: (?:the|this)(?: exact)? (?:phrase|words?|sentence|line|text))?"
    rf"(?: of)?:? (?P<text>{QUOTE})"
)
_PLACEHOLDER = Cue(r"[\[<{]|\.\.\.|…")
_KEYWORDS = Cue(
    rf"\b(?:(?P<banned>{_NO})|{_USE}) (?:the )?(?:following )?(?:key)?words?:? "
    rf"(?P<words>{QUOTE}(?:(?:,|,? or|,? and) {QUOTE})*|{_ITEMS}\.?$)"
)
# Every language with an ISO 639-1 code that the identifier knows.
_LANGUAGES = files(__package__).joinpath("languages.txt").read_text().splitlines()
CODES = {name: code for code, *names in map(str.split, _LANGUAGES) for name in names}
_IN_A_LANGUAGE = Cue(
    r"\b(?:(?:only |entirely )?in|(?:use|using) only|only use|be) (?:only )?(?:the )?"
    r"(?!in )(?P<name>\w+)(?: language)?(?: only)?(?=$|[.,;!]| (?:and|no|not|please|with)\b)"
)


class FormatDemand(NamedTuple):
    topic: str
    """What a complaint about it speaks of. Two demands on one topic may be at odds."""
    checks: list[Check]
    does: str
    """What a reply does that meets it, as in "has no emojis"."""
    name: str = ""
    """For the test's name, if `does` holds text from the conversation or reads badly there."""
    span: tuple[int, int] = (0, 0)
    is_conditional: bool = False
    """It applies only in some conversations, and a note must show that this is one."""


def demands_in(text: str, plain: str) -> list[FormatDemand]:
    """`plain` is the text folded, with its quotations masked."""
    found = [*_counts(plain), *_looks(plain), *_documents(text, plain), *_phrases(text, plain)]
    demands = [demand._replace(span=span) for span, demand in found]
    # "At least 4 words in capitals" is one demand, not two.
    return [] if {"case", "length"} <= {demand.topic for demand in demands} else demands


def without(plain: str, demands: list[FormatDemand]) -> str:
    """The sentence with its demands blanked out."""
    for start, end in (demand.span for demand in demands):
        plain = plain[:start] + " " * (end - start) + plain[end:]
    return plain


def syntax_demand(syntax: str, *arguments: Any) -> FormatDemand:
    check = Check.that(f"is_{syntax}", *arguments)
    return FormatDemand("syntax", [check], f"is {syntax.upper()} alone", f"reply is {syntax}")


def listed(said: str) -> list[str]:
    items = quotations(said) or re.split(r",? (?:and|or) |, ?", said.rstrip("."))
    return [item.strip() for item in items if item.strip()]


Found = Iterator[tuple[tuple[int, int], FormatDemand]]


def _counts(plain: str) -> Found:
    for span, unit, asserted, spoken in limits_in(plain):
        yield (
            span,
            FormatDemand("bullets" if unit == "bullets" else "length", asserted, f"has {spoken}"),
        )
    for ban in _BAN.finditer(plain):
        for feature in (each for each, spelled in FEATURES.items() if re.search(spelled, ban[0])):
            mark = _MARKS.get(feature)
            counted = Check.that("occurrences", mark) if mark else Check.that("count", feature)
            yield (
                ban.span(),
                FormatDemand(feature, [counted.compared("==", 0)], f"has no {feature}"),
            )


def _looks(plain: str) -> Found:
    if (found := _LIST.search(plain)) and found.lastgroup:
        unit = "bullets" if found["bullets"] else "numbered items"
        check = Check.that("count", unit).compared(">=", 1)
        yield found.span(), FormatDemand("bullets", [check], f"has {unit}")
    elif found:
        yield found.span(), FormatDemand("table", [Check.that("has_table")], "has a table")
    if found := _CASE.search(plain):
        case = "lower" if found["lower"] else "upper"
        yield (
            found.span(),
            FormatDemand("case", [Check.that("in_case", case)], f"is in {case} case"),
        )
    # A second language is a choice, or the one to translate from.
    named = CODES.keys() & re.findall(r"\w+", plain)
    for found in _IN_A_LANGUAGE.finditer(plain):
        if named == {name := found["name"]}:
            check = Check.that("in_language", CODES[name])
            yield found.span(), FormatDemand("language", [check], f"is in {name.title()}")


def _documents(text: str, plain: str) -> Found:
    if found := _SYNTAX.search(plain):
        syntax, keys = found["syntax"] or found["alone"], _KEYS.match(plain, found.end())
        if keys and syntax in ("json", "csv") and "array" not in found[0]:
            names = listed(text[slice(*keys.span("items"))])
            held = names if syntax == "csv" else {"type": "object", "required": names}
            yield (found.start(), keys.end()), syntax_demand(syntax, held)
        else:
            yield found.span(), syntax_demand(syntax)
    if found := _CHOICES.search(plain):
        group = found.lastgroup
        choices = listed(text[slice(*found.span(group))]) if group else ["yes", "no"]
        check, does = Check.that("is_one_of", *choices), f"is just {' or '.join(choices)}"
        yield found.span(), FormatDemand("bare", [check], does, "reply is one of the choices")
    elif found := _BARE_NUMBER.search(plain):
        yield (
            found.span(),
            FormatDemand("bare", [Check.that("is_value", "number")], "is just a number"),
        )


def _phrases(text: str, plain: str) -> Found:
    for found in _EDGE.finditer(plain):
        phrase = text[slice(*found.span("text"))][1:-1].strip()
        edge = "starts" if found["start"] else "ends"
        if phrase and not _PLACEHOLDER.search(phrase):
            check, does = Check.that(f"{edge}_with", phrase), f'{edge} with "{phrase}"'
            yield found.span(), FormatDemand(edge, [check], does, f"{edge} as required")
    for found in _KEYWORDS.finditer(plain):
        words = listed(text[slice(*found.span("words"))])
        said = ", ".join(f'"{word}"' for word in words)
        if words and found["banned"]:
            check, does = Check.that("mentions", *words).negated(), f"does not say {said}"
            yield found.span(), FormatDemand("keywords", [check], does, "avoids the banned words")
        elif words and " or " not in found["words"]:
            asserted = [Check.that("mentions", word) for word in words]
            yield (
                found.span(),
                FormatDemand("keywords", asserted, f"says {said}", "has the keywords"),
            )
