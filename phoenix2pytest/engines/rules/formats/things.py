"""What can be counted in a reply, and the nouns by which people call it."""

import re
from functools import lru_cache
from typing import NamedTuple

from phoenix2pytest.candidate import Expectation
from phoenix2pytest.engines.rules.finding import Check

_CAPITALS = r"(?:all[- ])?(?:caps|capitals?|capitali[sz]ed|upper-? ?case)"
_LENGTH = (
    r"\b(?:long\w*|short\w*|length\w*|verbose|wordy|limit|brief|concise|rambl\w+|lang|larg[oa])\b"
)


class Thing(NamedTuple):
    nouns: str
    measure: str
    """A unit of `count`, or the mark that `occurrences` counts."""
    is_length: bool = False
    """Every reply has some, so it can be limited but neither banned nor simply required."""
    cues: str = ""

    @property
    def topic(self) -> str:
        cues = (rf"\b(?:{self.nouns})\b", self.cues, _LENGTH if self.is_length else "")
        return "|".join(filter(None, cues))

    def check(self, expect: Expectation, value: int, **options: str) -> Check:
        function = "count" if self.measure[0].isalpha() else "occurrences"
        return Check(function, [self.measure], options, expect, value)


# Where two could match at one place, the earlier wins.
THINGS = (
    Thing(
        rf"{_CAPITALS} (?:words?|phrases?)"
        rf"|(?:words?|phrases?) (?:\w+ ){{0,3}}?{_CAPITALS}(?: letters)?",
        "all-caps words",
        cues=r"\bcap(?:s|ital)",
    ),
    Thing(r"exclamation(?: marks?| points?)?|exclamations", "!"),
    Thing(r"question marks?|(?:follow-up|clarifying) questions?", "questions", cues="question"),
    Thing(r"commas?(?![- ](?:separated|delimited))", ","),
    Thing(r"semi-?colons?", ";"),
    Thing(r"colons?", ":"),
    Thing(r"em[- ]?dash(?:es)?", "—"),
    Thing(r"asterisks?", "*"),
    Thing(r"parenthes[ei]s", "("),
    Thing(r"periods|full stops?", "."),
    Thing(r"quotation marks|double quotes", '"'),
    Thing(
        r"numbered (?:list|step|item|point|bullet)s?(?: points?)?|(?<=be )numbered",
        "numbered items",
    ),
    Thing(r"(?:markdown )?bullet(?:ed)?(?:[- ](?:points?|lists?))?s?|vinetas|puces", "bullets"),
    Thing(
        r"list items?|(?:markdown )?lists|(?<=as a )list",
        "list items",
        cues=r"\b(?:list|items?|steps?)\b",
    ),
    Thing(r"(?:markdown )?(?:headings?|headers)", "headings"),
    Thing(r"highlight\w*|bold\w*|italic\w*", "highlights"),
    Thing(r"(?:markdown |fenced )?code[- ]?(?:blocks?|fences?)|fences|backticks", "code blocks"),
    Thing(r"markdown|formatting", "markdown", cues=r"asterisk|plain|bold|\*\*|#"),
    Thing(r"html(?: tags?)?", "html tags"),
    Thing(r"(?:hyper)?links?|urls?", "links"),
    Thing(r"place ?holders?", "placeholders"),
    Thing(r"digits|numerals|numbers", "digits"),
    Thing(r"emojis?|emoticons?", "emojis"),
    Thing(r"hashtags?(?! symbol| sign)", "hashtags"),
    Thing(r"words?|palabras?|mots?|wortern?|parole|palavras?|woorden", "words", True),
    Thing(r"characters?|chars?|caracteres|zeichen|caratteri", "characters", True),
    Thing(r"sentences?|frases?|oracion(?:es)?|satz(?:en?)?", "sentences", True),
    Thing(r"paragraphs?|paras?|stanzas?|parrafos?|paragraphes?|absatzen?", "paragraphs", True),
    Thing(r"lines?|liner|lineas?|lignes?|zeilen?", "lines", True),
)
BY_MEASURE = {thing.measure: thing for thing in THINGS}
_ANY = rf"\b(?:{'|'.join(f'({thing.nouns})' for thing in THINGS)})\b"


@lru_cache(maxsize=64)
def things_in(plain: str) -> list[tuple[Thing, re.Match[str]]]:
    return [(THINGS[(found.lastindex or 1) - 1], found) for found in re.finditer(_ANY, plain)]
