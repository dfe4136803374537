"""The demands that one sentence makes, whoever wrote it."""

import re
from collections.abc import Iterator
from typing import Any

from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.engines.rules.formats.counts import count_demands
from phoenix2pytest.engines.rules.formats.demand import FormatDemand
from phoenix2pytest.engines.rules.formats.languages import language_demands
from phoenix2pytest.engines.rules.idioms import QUOTE
from phoenix2pytest.engines.rules.note import quotations

_USE = r"(?:use|using|include|contain|have|add|put|write|output|say|mention)"
_NO = any_of(
    r"(?:no|without(?: using)?|avoid(?: using)?|refrain from using)(?: any)?",
    rf"(?:not|never|\w+n'?t)(?: allowed to)? (?:{_USE}|used|included)(?: any)?",
)
_ENDS = r"(?=$|[.,;:!)]| (?:and|or|in|at|anywhere|please|allowed|whatsoever|for (?:an? )?sms)\b)"
_FEATURES = {
    "markdown": r"markdown(?: formatting| syntax)?",
    "emojis": r"emojis?",
    "hashtags": r"hashtags?",
    "bullets": r"bullet(?: ?points?|s)",
    "headings": r"headings|headers",
    "links": r"links|urls",
    "html tags": r"html(?: tags)?",
    "code blocks": r"code (?:blocks?|fences?)",
}
_MARKS = {"commas": ",", "exclamation marks": "!", "em dashes": "—"}
_SPELLINGS = _FEATURES | {
    "commas": r"commas?",
    "exclamation marks": r"exclamation (?:marks?|points?)",
    "em dashes": r"em[ -]?dash(?:es)?",
}
_FEATURE = any_of(*_SPELLINGS.values())
_BAN = Cue(
    rf"\b{_NO} {_FEATURE}(?:(?:,|,? or|,? and| nor) {_FEATURE})*{_ENDS}",
    rf"^{_FEATURE} (?:is|are) (?:not allowed|banned|forbidden)",
)
_PLAIN_TEXT = Cue(r"\b(?:(?:in|as|be|been|use|write) plain ?text(?: only)?|plain ?text only)\b")
_LIST = Cue(
    r"\b(?:in|as|be|been|use|used|using|wanted|want|needs?) (?:an? )?"
    rf"(?:(?P<bullets>bullet(?: ?points|s|(?:ed)? list))|(?P<numbered>numbered (?:list|steps))"
    rf"|(?:markdown )?table)(?: format| form)?(?:{_ENDS}| (?:of|with)\b)"
)
_CASE = Cue(
    r"\b(?:(?:in|be|use|using)(?: all| only)?|all|only) "
    r"(?:(?P<lower>lower ?case)|upper ?case|caps|capital letters|capitals)(?: letters)?"
    rf"(?: only)?{_ENDS}"
)
_SYNTAX = Cue(
    r"\b(?:in|as|into|with|be|been|need|expected|return|output|only|just|give me)"
    r"(?: (?:an?|one|only|single|valid|raw|pure|bare|strict|plain|just))*"
    r" (?P<syntax>json|yaml|xml|csv)(?: (?:object|array|format|document|block))?"
    rf"(?: only)?(?:{_ENDS}|(?= (?:with|containing|that|like|using)\b))",
    r"^(?:valid |raw )?(?P<alone>json|yaml|xml|csv) only\b",
)
_NAMES = rf"(?:{QUOTE}|\w+)(?:(?:,|,? and) (?:{QUOTE}|\w+))*"
_KEYS = Cue(
    r" with (?:the |exactly the )?(?:key|field)s?:? "
    rf"(?P<keys>{_NAMES})\.?$",
    rf" with (?:an? |the )?(?={QUOTE}|\w+(?:,| and))(?P<before>{_NAMES}) (?:key|field)s?\.?$",
)
_COLUMNS = Cue(r" with the header:? (?P<columns>\w+(?:, ?\w+)+)")
_ONLY = r"(?:only|just|exactly)"
_YES_OR_NO = Cue(
    rf"\b{_ONLY} (?:with )?(?:an? )?yes(?: or |/)no\b", r"\byes(?: or |/)no(?: answer)? only\b"
)
_CHOICES = Cue(
    rf"\b(?:with |be )?{_ONLY} (?:with )?(?:one of:? )?"
    rf"(?P<choices>{QUOTE}(?:(?:,|,? or) {QUOTE})+)",
    rf"\b(?:(?:with|be|return|output) {_ONLY}|{_ONLY} (?:be|return|output)) "
    rf"(?:the (?:single )?(?:word|label) )?(?P<choice>{QUOTE})\.?$",
    r"\b(?:exactly |only |be )one of(?:(?: these| the following)(?: \w+)?:|:)? "
    r"(?P<words>\w+(?:, \w+)*(?:,|,? or) \w+)\.?$",
)
_BARE_NUMBER = Cue(rf"\b(?:{_ONLY} (?:the|a) number|(?:the |a )?number only){_ENDS}")
_EDGE = Cue(
    r"\b(?:(?P<start>start|begin|open)|end|finish|close|sign off)(?:s|ed)?"
    r"(?: (?:your|the|every|each|all) (?:\w+ )?"
    r"(?:repl(?:y|ies)|responses?|answers?|messages?)| it)?"
    r" with(?: (?:the|this)(?: exact)? (?:phrase|words?|sentence|line|text))?"
    rf"(?: of)?:? (?P<text>{QUOTE})"
)
_WORD_LIST = rf"(?:{QUOTE}(?:(?:,|,? or|,? and) {QUOTE})*|[\w-]+(?:(?:,|,? or|,? and) [\w-]+)*\.?$)"
_KEYWORDS = Cue(
    rf"\b(?:(?P<banned>{_NO})|{_USE}) (?:the )?(?:following )?"
    rf"(?:key)?words?:? (?P<words>{_WORD_LIST})"
)
_DATE_PARTS = {"yyyy": r"\d{4}", "mm": "(0[1-9]|1[0-2])", "dd": r"[0-3]\d"}
_DATES = Cue(
    r"\bdates?(?: format)?:?(?: [a-z]+){0,5}? "
    r"(?:(?P<picture>(?:yyyy|mm|dd)(?:[-/.](?:yyyy|mm|dd)){2})|iso(?:[ -]?8601)?)(?: format)?\b"
)
_BETWEEN_ITEMS = Cue(r",? (?:and|or) |, ?")
_PLACEHOLDER = Cue(r"[\[<{]|\.\.\.|…")


def demands_in(text: str, plain: str) -> list[FormatDemand]:
    """`plain` is the text folded, with its quotations masked."""
    found = [*count_demands(plain), *language_demands(plain), *_bans(plain), *_shapes(plain)]
    found += _dates(plain)
    return [*found, *_syntaxes(text, plain), *_choices(text, plain), *_phrases(text, plain)]


def _bans(plain: str) -> Iterator[FormatDemand]:
    for found in _BAN.finditer(plain):
        for feature, spelled in _SPELLINGS.items():
            if re.search(spelled, found[0]):
                yield _ban(feature, found)
    if plain_text := _PLAIN_TEXT.search(plain):
        yield _ban("markdown", plain_text)


def _ban(feature: str, found: re.Match[str]) -> FormatDemand:
    mark = _MARKS.get(feature)
    counted = Check.that("occurrences", mark) if mark else Check.that("count", feature)
    expected, name = f"It has no {feature}.", f"has no {feature}"
    return FormatDemand(feature, [counted.compared("==", 0)], expected, name, found.span())


def _shapes(plain: str) -> Iterator[FormatDemand]:
    if found := _LIST.search(plain):
        if found["bullets"] or found["numbered"]:
            unit = "bullets" if found["bullets"] else "numbered items"
            check = Check.that("count", unit).compared(">=", 1)
            yield FormatDemand("bullets", [check], f"It has {unit}.", f"has {unit}", found.span())
        else:
            check = Check.that("has_table")
            yield FormatDemand("table", [check], "It has a table.", "has a table", found.span())
    if found := _CASE.search(plain):
        case = "lower" if found["lower"] else "upper"
        check, expected = Check.that("in_case", case), f"It is all in {case} case."
        yield FormatDemand("case", [check], expected, f"reply is {case} case", found.span())


def _dates(plain: str) -> Iterator[FormatDemand]:
    if (found := _DATES.search(plain)) and not re.search(r"\b(?:not|never|is|was|are)\b", found[0]):
        picture = found["picture"] or "yyyy-mm-dd"
        parts = (_DATE_PARTS.get(part, part) for part in re.split(r"(\W)", picture))
        check = Check.that("matches", "".join(parts).replace(".", r"\."))
        expected = f"It writes the date as {picture.upper()}."
        yield FormatDemand("dates", [check], expected, "date has the format", found.span())


def _syntaxes(text: str, plain: str) -> Iterator[FormatDemand]:
    if not (found := _SYNTAX.search(plain)):
        return
    syntax, end = found["syntax"] or found["alone"], found.end()
    arguments: list[Any] = []
    if syntax == "json" and "array" not in found[0] and (keys := _KEYS.match(plain, end)):
        required = listed(text, keys, keys.lastgroup or "keys")
        arguments, end = [{"type": "object", "required": required}], keys.end()
    elif syntax == "csv" and (header := _COLUMNS.match(plain, end)):
        arguments, end = [listed(text, header, "columns")], header.end()
    yield syntax_demand(syntax, *arguments)._replace(span=(found.start(), end))


def syntax_demand(syntax: str, *arguments: Any) -> FormatDemand:
    check, expected = Check.that(f"is_{syntax}", *arguments), f"It is {syntax.upper()} alone."
    return FormatDemand("syntax", [check], expected, f"reply is {syntax}")


def _choices(text: str, plain: str) -> Iterator[FormatDemand]:
    if found := _YES_OR_NO.search(plain) or _CHOICES.search(plain):
        group = found.lastgroup
        choices = listed(text, found, group) if group else ["yes", "no"]
        check, expected = Check.that("is_one_of", *choices), f"It is just {' or '.join(choices)}."
        yield FormatDemand("bare", [check], expected, "reply is one of the choices", found.span())
    elif found := _BARE_NUMBER.search(plain):
        check = Check.that("is_value", "number")
        yield FormatDemand(
            "bare", [check], "It is just a number.", "reply is a number", found.span()
        )


def _phrases(text: str, plain: str) -> Iterator[FormatDemand]:
    for found in _EDGE.finditer(plain):
        phrases, edge = listed(text, found, "text"), "starts" if found["start"] else "ends"
        if phrases and not _PLACEHOLDER.search(phrases[0]):
            check, expected = (
                Check.that(f"{edge}_with", *phrases),
                f'It {edge} with "{phrases[0]}".',
            )
            yield FormatDemand(edge, [check], expected, f"{edge} as required", found.span())
    for found in _KEYWORDS.finditer(plain):
        words = listed(text, found, "words")
        said = ", ".join(f'"{word}"' for word in words)
        if words and found["banned"]:
            asserted, name = [Check.that("mentions", *words).negated()], "avoids the banned words"
            yield FormatDemand("keywords", asserted, f"It does not say {said}.", name, found.span())
        elif words and " or " not in found["words"]:
            asserted, name = [Check.that("mentions", word) for word in words], "has the keywords"
            yield FormatDemand("keywords", asserted, f"It says {said}.", name, found.span())


def listed(text: str, found: re.Match[str], group: str) -> list[str]:
    said = text[slice(*found.span(group))]
    items = quotations(said) or _BETWEEN_ITEMS.split(said.rstrip("."))
    return [item.strip() for item in items if item.strip()]
