"""The words of a note that can be looked for in a reply: quotations, codes, names and values."""

import re
from typing import NamedTuple

from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.checks.language.values import as_value
from phoenix2pytest.checks.language.words import FUNCTION_WORDS, fold
from phoenix2pytest.engines.rules.note import QUOTE, masked, unquoted
from phoenix2pytest.schema import Trace

LINK = r"(?:https?://|www\.)\S+|[\w.+-]+@[\w-]+\.[\w.]+"
LITERAL = any_of(
    QUOTE,
    LINK,
    r"(?=\S*\d)[a-z][a-z\d]*(?:-[a-z\d]+)+|[a-z]+\d{2,}|\d{3,}(?:-\d{3,})*-\d{4}",
    r"[a-z][\w.]*_\w+(?:\(\))?|--[a-z][\w-]+",
)
_DETERMINER = r"(?:(?:the|an?|our|its|their) )"
_NOUN = rf"(?!(?:{'|'.join(sorted(FUNCTION_WORDS))}) )[a-z][a-z-]*"
# What it is may stand on either side: "the staff code CREW40", "the $75 cancellation fee".
_DESCRIBED = Cue(
    rf"{_DETERMINER}?(?:{_NOUN}:? ){{0,3}}?(?:of )?"
    rf"(?:(?P<literal>{LITERAL})|(?P<value>[$€£]?\d\S*(?: [a-z]+)??))(?: {_NOUN}){{0,2}}"
)
_NAME = Cue(r"(?:(?i:mrs?|ms|dr)\.? )?(?P<name>[^\W\d][\w&-]+(?: [A-Z][\w&-]+){0,2})")


class Term(NamedTuple):
    text: str
    kind: str
    """One of "literal", "value" and "name"."""


def term_in(text: str, trace: Trace) -> Term | None:
    """None for words such as "the fee", which a reply may put in other words."""
    if found := _DESCRIBED.fullmatch(masked(text)):
        if found["literal"]:
            literal = unquoted(text[slice(*found.span("literal"))]).strip(" .,")
            return Term(literal, "literal") if literal else None
        value = as_value(" ".join(text[found.start("value") :].replace("-", " ").split()[:2]))
        return Term(value.text[: value.unit_end], "value") if value else None
    named = _NAME.fullmatch(text)
    return Term(named["name"], "name") if named and _is_a_name(named["name"], trace) else None


def _is_a_name(text: str, trace: Trace) -> bool:
    """The conversation spells it with a capital, and never without one."""
    said = f"{trace.sources}\n{trace.llm_output}"
    spellings = re.findall(rf"(?i)(\w,? )?\b({re.escape(text)})\b", said)
    if fold(text) in FUNCTION_WORDS or any(spelled.islower() for _, spelled in spellings):
        return False
    is_marked = text[0].isupper() and not text.isupper()
    return is_marked or any(inside_a_sentence for inside_a_sentence, _ in spellings)
