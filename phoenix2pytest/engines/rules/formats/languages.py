"""Demands on the language of a reply."""

from collections.abc import Iterator
from importlib.resources import files

from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.formats.style import language_odds
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.engines.rules.formats.demand import FormatDemand

# Every language with an ISO 639-1 code that the identifier knows.
_NAMES = files(__package__).joinpath("languages.txt").read_text().splitlines()
_CODES = {name: code for code, *names in map(str.split, _NAMES) for name in names}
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


def language_demands(plain: str) -> Iterator[FormatDemand]:
    found = _IN_A_LANGUAGE.search(plain)
    # A second language is a choice, or the one to translate from.
    if found and not _ANY_LANGUAGE.search(plain[: found.start()] + plain[found.end() :]):
        name = found["name"]
        check, expected = Check.that("in_language", _CODES[name]), f"It is in {name.title()}."
        yield FormatDemand("language", [check], expected, f"reply is in {name}", found.span())


def mirrored_language(system_prompt: str, question: str) -> Iterator[FormatDemand]:
    """ "Reply in the user's language", where that language is beyond doubt."""
    if not _MIRRORS.search(f"{system_prompt}\n") or len(question.split()) < _WORDS_TO_TELL:
        return
    code, odds = max(language_odds(question).items(), key=lambda pair: pair[1])
    if odds > _CERTAIN:
        check, expected = Check.that("in_language", code), "It is in the user's language."
        yield FormatDemand("language", [check], expected, "replies in the same language")
