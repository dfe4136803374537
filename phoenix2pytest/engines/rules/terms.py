"""The words of a note that can be looked for in a reply: quotations, codes, names and values."""

import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.checks.language.values import as_value
from phoenix2pytest.checks.language.words import FUNCTION_WORDS, everyday_stems, fold, stems
from phoenix2pytest.engines.rules.idioms import QUOTE
from phoenix2pytest.engines.rules.note import masked, unquoted
from phoenix2pytest.schema import Trace

LINK = r"(?:https?://|www\.)\S+|[\w.+-]+@[\w-]+\.[\w.]+"
LITERAL = any_of(
    QUOTE,
    LINK,
    r"(?=\S*\d)[a-z][a-z\d]*(?:-[a-z\d]+)+|[a-z]+\d{2,}|\d{3,}(?:[- ]\d{3,})*[- ]\d{4}",
    r"[a-z][\w.]*_\w+(?:\(\))?|--[a-z][\w-]+|v?\d+(?:\.\d+){2}",
)
TYPES = {name: name for name in ("object", "array", "string", "number", "integer", "boolean")}
TYPES |= {"dict": "object", "list": "array", "tuple": "array", "float": "number"}
TYPES |= {"int": "integer", "str": "string", "bool": "boolean"}
DESCRIBES = Cue(
    r"\w{2,}(?:ed|ing|ly|ive|ful|ous|able|ible|less|ish|ic|al|ent|ant|er|est|ate|y|ion|ness)"
)
_DETERMINER = r"(?:(?:the|an?|our|its|their) )"
_NOUN = r"[a-z][a-z-]*"
# What it is may stand on either side: "the staff code CREW40", "the $75 cancellation fee".
_DESCRIBED = Cue(
    rf"{_DETERMINER}?(?P<before>(?:{_NOUN}:? ){{0,3}}?)(?:of |to )?"
    rf"(?:(?P<literal>{LITERAL})|(?P<value>[$€£]?\d\S*(?: [a-z]+)??))(?P<after>(?: {_NOUN}){{0,2}})"
)
_NAME = Cue(r"(?:(?i:mrs?|ms|dr)\.? )?(?P<name>[^\W\d][\w&-]+(?: [A-Z][\w&-]+){0,2})")


class Term(NamedTuple):
    text: str
    kind: str
    """One of "literal", "code", "value", "name" and "word"."""


def term_in(text: str, trace: Trace) -> Term | None:
    """None for words such as "the fee", which a reply may put in other words."""
    if found := _DESCRIBED.fullmatch(masked(text)):
        if {"twice", *FUNCTION_WORDS} - {"am"} & set(f"{found['before']} {found['after']}".split()):
            return None
        if found["literal"]:
            literal = unquoted(text[slice(*found.span("literal"))]).strip(" .,")
            is_a_code = found["literal"][0].isalpha() and not re.match(LINK, literal)
            return Term(literal, "code" if is_a_code else "literal") if literal else None
        value = as_value(" ".join(text[found.start("value") :].replace("-", " ").split()[:2]))
        return Term(value.text[: value.unit_end], "value") if value else None
    named = _NAME.fullmatch(text)
    if not named or fold(text) in FUNCTION_WORDS:
        return None
    if _is_a_name(named["name"], trace):
        return Term(named["name"], "name")
    return Term(text, "word") if text.isalpha() else None


def is_concrete(word: str) -> bool:
    """As "vinegar" is. "Price", "risks" and "expiry" are topics, which a reply need not name."""
    is_common = stems(word) <= everyday_stems() | review_stems()
    is_abstract = re.search(r"(?:[ae]nce|ure|ship|age|frame|line)s?$", word)
    return not (is_common or is_abstract or DESCRIBES.fullmatch(fold(word).removesuffix("s")))


def shape(text: str) -> set[str]:
    """Two dates, or two order numbers, are made of the same sorts of character."""
    return {"0" if each.isdigit() else "a" if each.isalpha() else each for each in text} - {" "}


@cache
def review_stems() -> frozenset[str]:
    return stems(files(__package__).joinpath("review_words.txt").read_text(encoding="utf-8"))


def _is_a_name(text: str, trace: Trace) -> bool:
    """The conversation spells it with a capital, and never without one."""
    said = f"{trace.sources}\n{trace.llm_output}"
    spellings = re.findall(rf"(?i)(\w,? )?\b({re.escape(text)})\b", said)
    if any(spelled.islower() for _, spelled in spellings):
        return False
    is_marked = text[0].isupper() and not text.isupper()
    return is_marked or any(inside_a_sentence for inside_a_sentence, _ in spellings)
