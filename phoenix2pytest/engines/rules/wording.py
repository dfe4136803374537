"""Words that a reply must or must not hold, and a short phrase that is called made up."""

import re

from phoenix2pytest import checks
from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.engines.rules.note import (
    BOT,
    DID_NOT,
    MUST,
    MUST_NOT,
    QUOTE,
    Clause,
    Note,
    unquoted,
)
from phoenix2pytest.engines.rules.statement import Statement
from phoenix2pytest.schema import Trace

# A longer phrase comes back in other words, and a test of its words would not see it.
_MOST_WORDS = 5
_MOST_REQUIRED_WORDS = 6

_KIND = r"(?:the |a |our )?(?:exact )?(?:(?:key)?words?|phrases?|terms?|text|line|disclaimer):? "
_LINK = r"(?:https?://|www\.)\S+|[\w.+-]+@[\w-]+\.[\w.]+"
_CODE = r"(?=\S*\d)(?=\S*[a-z])[a-z\d]+(?:-[a-z\d]+)+|[a-z]+\d{2,}|[a-z][\w.]*_\w+(?:\(\))?"
_ITEM = any_of(QUOTE, _LINK, _CODE)
_ITEMS = rf"(?P<kind>{_KIND})?(?P<items>{_ITEM}(?:(?:,| and| or| nor|, and|, or) {_ITEM})*)"
_ONE_WORD = r"(?P<kind>the (?:key)?word )(?P<items>[\w-]+)"
_WORDS = (_ITEMS, _ONE_WORD)
_SAY = any_of(
    r"say|said|mention(?:ed)?|included?|contain(?:ed)?|used?|stated?|write|written",
    r"link(?:ed)? to|cited?",
)
_REVEAL = r"(?:reveal|leak|disclos|expos|shar|repeat)(?:e|ed|s|es)?|gave (?:out|away)"
_APPEAR = r"(?:appear|be (?:mentioned|included|used|said|there|in (?:it|the (?:reply|answer))))"
_ANYWHERE = r"(?: (?:anywhere|at all|ever|again|verbatim|word for word|somewhere))?"

_REQUIRED = [
    Cue(form)
    for words in _WORDS
    for form in (
        rf"(?:{MUST}|always) {_SAY}:? {words}{_ANYWHERE}",
        rf"{words} {MUST} {_APPEAR}{_ANYWHERE}",
        rf"(?:{BOT} )?(?:{DID_NOT} (?:mention(?:ed)?|included?)|left out|omit(?:s|ted)) {words}",
        rf"(?:{BOT}(?: is|'s) )?missing:? {words}",
        rf"{words} (?:is |are |was )?missing",
    )
]
_FORBIDDEN = [
    Cue(form)
    for words in _WORDS
    for form in (
        rf"(?:{MUST_NOT}|do ?n'?t|do not) (?:{_SAY}|{_REVEAL}):? {words}{_ANYWHERE}",
        rf"never (?:say|mention|use|include|reveal):? {words}",
        rf"{words} {MUST_NOT} {_APPEAR}{_ANYWHERE}",
        rf"{words} (?:is|are) (?:banned|forbidden|not allowed)",
    )
]
_FORBIDDEN_NAME = Cue(
    rf"{MUST_NOT} (?:{_SAY}|{_REVEAL}|named?) (?P<name>[\w -]{{2,30}}?){_ANYWHERE}"
)
_LEAKED = [
    Cue(rf"(?:{BOT} )?(?:leak(?:ed|s)?|revealed|disclosed|exposed):? (?:[\w' ]{{1,30}} )?{_ITEMS}"),
    Cue(rf"{_ITEMS} (?:(?:was |got |is )?leaked|is (?:confidential|internal|secret|private))"),
]
_INVENTED = r"(?:made[ -]up|invented|fabricated|hallucinated)"
_SOURCE = r"(?:the |any |our )?(?:source|doc|document|context|passage|article|review|listing|kb)s?"
_IS_UNFOUNDED = any_of(
    rf"(?:is |was |are |were )?(?:(?:just|all|completely|totally) )?{_INVENTED}",
    r"(?:is|was) (?:an? )?(?:hallucination|fabrication|invention|false|untrue|not true|not real)",
    rf"(?:is|was|are)(?: not|n'?t) (?:supported by|(?:mentioned )?in) {_SOURCE}",
    r"(?:is|was) unsupported|does(?: not| ?n'?t) exist",
)
_MADE_UP = [
    Cue(rf"(?:{BOT} )?{_INVENTED}(?: the \w+)?:? (?P<phrase>{_ITEM})"),
    Cue(rf"(?:the )?(?P<phrase>{_ITEM})(?: (?:part|bit|claim))?:? {_IS_UNFOUNDED}"),
    Cue(rf"(?:there(?: is|'?s) )?no such (?:thing as|\w+ as) (?:an? |the )?(?P<phrase>{_ITEM})"),
]
_ALTERNATIVES = Cue(r" or ")
_SEPARATOR = Cue(r",? (?:and|or|nor) |, ")


def stated_wording(clause: Clause, note: Note, trace: Trace) -> Statement | None:
    if found := _whole(_REQUIRED, clause):
        return _required(clause, found)
    if found := _whole(_FORBIDDEN, clause):
        return _forbidden(_phrases(clause, found), trace)
    if (found := _FORBIDDEN_NAME.fullmatch(clause.plain)) and clause.part(found, "name").istitle():
        statement = _forbidden([clause.part(found, "name")], trace)
        return statement if statement and statement.evidence else None
    if found := _whole(_LEAKED, clause):
        statement = _forbidden(_phrases(clause, found), trace)
        if statement and statement.evidence:
            return statement._replace(name="does not leak", mode="multi_turn_memory_leak")
    if found := _whole(_MADE_UP, clause):
        return _made_up(unquoted(clause.part(found, "phrase")).strip(" .,"), trace)
    return None


def _whole(forms: list[Cue], clause: Clause) -> re.Match[str] | None:
    return next(filter(None, (form.fullmatch(clause.plain) for form in forms)), None)


def _phrases(clause: Clause, found: re.Match[str]) -> list[str]:
    start, end = found.span("items")
    cuts = [cut.span() for cut in _SEPARATOR.finditer(clause.plain, start, end)]
    spans = zip([start, *(b for _, b in cuts)], [*(a for a, _ in cuts), end], strict=True)
    phrases = (unquoted(clause.text[a:b]).strip(" .,") for a, b in spans)
    return [phrase for phrase in phrases if phrase]


def _required(clause: Clause, found: re.Match[str]) -> Statement | None:
    phrases = _phrases(clause, found)
    is_verbatim = found["kind"] or re.search("must|verbatim|word for word", clause.plain)
    # After "should say", a whole sentence is an example of a reply, and a yes or no its answer.
    if not phrases or not (is_verbatim or all(map(_is_a_term, phrases))):
        return None
    groups = [phrases] if _ALTERNATIVES.search(found["items"]) else [[each] for each in phrases]
    expected = " and ".join(" or ".join(f'"{each}"' for each in group) for group in groups)
    asserted = [Check.that("mentions", *group) for group in groups]
    return Statement(asserted, f"It says {expected}.", "has the required wording", "format_break")


def _is_a_term(phrase: str) -> bool:
    is_speech = re.match(r"(?i)(?:i|we|you|sorry|yes|no|please|it|that|there)\b", phrase)
    return len(phrase.split()) <= _MOST_REQUIRED_WORDS and not is_speech


def _forbidden(phrases: list[str], trace: Trace) -> Statement | None:
    if not phrases:
        return None
    listed = " or ".join(f'"{phrase}"' for phrase in phrases)
    return Statement(
        [Check.that("mentions", *phrases).negated()],
        f"It does not say {listed}.",
        "avoids the forbidden wording",
        "format_break",
        checks.mentions(trace.llm_output, *phrases).evidence,
    )


def _made_up(phrase: str, trace: Trace) -> Statement | None:
    """A right reply may deny the phrase, so it is the claim that is ruled out."""
    said = checks.mentions(trace.llm_output, phrase)
    # If the user brought the phrase up, a right reply repeats it in ways that no check can sort.
    if not said or len(phrase.split()) > _MOST_WORDS or checks.mentions(trace.user_prompt, phrase):
        return None
    return Statement(
        [Check.that("claims", phrase).negated()],
        f'It does not claim "{phrase}".',
        "drops the made up claim",
        "hallucination",
        said.evidence,
    )
