"""Demands for parts that are set off by a separator such as ***, or a label such as SECTION X."""

import re
from collections.abc import Iterator

from phoenix2pytest.checks.language.words import fold
from phoenix2pytest.engines.rules.finding import Check
from phoenix2pytest.engines.rules.formats.bounds import quantities
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.sentence import Sentence
from phoenix2pytest.engines.rules.formats.things import BY_MEASURE

_PARTS = r"(?:paragraph|section|part|stanza|response|answer|version|step|verse)s?\b"
_SEPARATES = r"(?i)\b(?:sep[ae]rat|divid|delimit|between|split|(?:following|after) \w+ asterisk)"
_RULE = r"(?<![*=~-])(?:\*{3,}+|={3,}+|~{3,}+|-{3,}+(?! \w))"
_LABEL = r"\b([A-Z][A-Za-z]+) (?:[XN]|\{\w+\}|1(?=\W{1,8}(?:and \W?)?\1 2))(?!\w)"


def sections(sentence: Sentence) -> Iterator[Demand]:
    label = re.search(_LABEL, sentence.text)
    if label and sentence.says(r"\b(?:mark|label|not|begin|start|head|titl|section|separat)"):
        numbers = sorted({1, _number_of_parts(sentence, label[1].lower()) or 2})
        checks = [Check("matches", [rf"{label[1]}\s*{number}\b"]) for number in numbers]
        yield Demand(f"section|{label[1].lower()}", checks)
    elif sentence.says(_SEPARATES) and (mark := separator(sentence)) and mark.strip():
        number = _number_of_parts(sentence, "paragraph")
        check = BY_MEASURE["paragraphs"].check(
            "==" if number else ">=", number or 2, separator=mark
        )
        yield Demand(rf"separat|divid|{_PARTS}|{re.escape(mark)}", [check])


def separator(sentence: Sentence) -> str | None:
    """What this sentence, or one near it, wants between the parts."""
    text = sentence.source.text[max(sentence.start - 500, 0) : sentence.start + 1000]
    for word in re.finditer(_SEPARATES, text):
        if rule := re.search(_RULE, text[max(word.start() - 30, 0) : word.end() + 120]):
            return rule[0]
        nearby = fold(text[word.start() : word.end() + 120])
        for quantity in quantities(nearby):
            if 2 < quantity.number < 10 and nearby.startswith(" asterisk", quantity.end):
                return "*" * quantity.number
    blank_line = r"(?:two|2|double) (?:new ?lines|line ?breaks)|(?:blank|empty) line"
    return "\n\n" if sentence.says_nearby(blank_line) else None


def _number_of_parts(sentence: Sentence, name: str) -> int | None:
    """The number whose noun is most like "parts"."""
    plain = sentence.source.plain[max(sentence.start - 1000, 0) : sentence.start + 1000]
    nouns = (rf"[ -](?:\w+ ){{0,2}}?(?:{_PARTS}|{name})", " different", r"(?<=two) (?!new|line)")
    small = [quantity for quantity in quantities(plain) if 1 < quantity.number < 30]
    fitting = (q.number for noun in nouns for q in small if re.compile(noun).match(plain, q.end))
    return next(fitting, None)
