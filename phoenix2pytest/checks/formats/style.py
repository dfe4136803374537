"""Checks of how a reply is written: its case, its language, its ends, and what it leaves out."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import cache, lru_cache
from typing import Any, Literal

from phoenix2pytest.checks.formats.counts import pieces
from phoenix2pytest.checks.language.cue import any_of
from phoenix2pytest.checks.language.words import fold
from phoenix2pytest.checks.verdict import Verdict, quoted

Case = Literal["lower", "upper", "title", "snake", "kebab", "camel"]
ValueKind = Literal["number", "integer", "date", "datetime", "time", "email", "url"]


def _is_title(text: str) -> bool:
    """Style guides disagree about short words, so only the first word and long ones are judged."""
    first = next(filter(str.isalpha, text), "")
    long_words = re.findall(r"(?<!\S)[^\W\d_]{5,}", text)
    return first.isupper() and not text.isupper() and not any(map(str.islower, long_words))


_CASES: dict[Case, Callable[[str], object]] = {
    "lower": str.islower,
    "upper": str.isupper,
    "title": _is_title,
    "snake": lambda text: text.islower() and re.fullmatch(r"\w+", text),
    "kebab": lambda text: text.islower() and text.replace("-", "").isalnum(),
    "camel": lambda text: text[:1].islower() and text.isalnum(),
}
_VALUES: dict[ValueKind, str] = {
    "number": r"[-+−]?(?:(?:\d{1,3}(?:,\d{3})++|\d++)(?:\.\d++)?|\.\d++)(?:[eE][-+]?\d++)?",
    "integer": r"[-+−]?\d++",
    "date": r"\d{4}-\d\d-\d\d",
    "datetime": r"\d{4}-\d\d-\d\dT\d\d:\d\d\S*+",
    "time": r"(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d)?",
    "email": r"[\w.+'-]++@[\w-]++(?:\.[\w-]++)++",
    "url": r"https?://\S++",
}
_LEAD_IN = r"(?i)\A\W*+" + any_of(
    r"(?:sure(?: thing)?|certainly|of course|absolutely|okay|alright|got it|no problem)[!,.:]",
    r"(?:that['’]s a |what a )?(?:great|good|excellent) question[!,.:]",
    r"(?:here(?:['’]s| is| are)|below (?:is|are))\b[^\n:]{0,150}:|here you go",
    r"i(?:['’]d| would|['’]m| am|['’]ll) (?:be )?(?:happy|glad) to",
    r"(?:the |your )?(?:[\w-]+ ){0,2}(?:translation|answer|summary|version|text|result)"
    r"(?: [\w ]{0,40})?(?:is|would be)?\**:",  # "The French translation is:"
)
_SIGN_OFF = "(?i)" + any_of(
    r"\b(?:let me know (?:if|whether)|hope (?:this|that|it) helps|feel free to (?:ask|adjust))\b",
    r"\b(?:would you like me to|do you want me to|is there anything else)\b",
    r"(?m:^\W*+note\**:)",
)
_NOT_LANGUAGE = r"(?s)```.*?```|https?://\S++"
# Neighbouring languages share the probability of a short text, so the best guess is too strict.
_SHARE_OF_BEST_GUESS = 0.2
_WORDS_TO_TELL = 8
_SAMPLE = 5000


def starts_with(reply: str, *openings: str, paragraph: int = 1) -> Verdict:
    """The reply, or that paragraph (-1 is the last), opens with one of these, in any case."""
    text = reply
    if paragraph != 1:
        paragraphs = pieces(reply, "paragraphs")
        if not 0 < abs(paragraph) <= len(paragraphs):
            return Verdict(False, f"has {len(paragraphs)} paragraphs")
        text = paragraphs[paragraph - (paragraph > 0)]
    holds = any(_opens(_folded(text), _folded(opening)) for opening in openings)
    start = text.strip()[:80]
    return Verdict(holds, f"starts with {quoted(start)}", start)


def ends_with(reply: str, *endings: str) -> Verdict:
    """The reply closes with one of these, in any case, and no word follows."""
    holds = any(_opens(_folded(reply)[::-1], _folded(ending)[::-1], ".!") for ending in endings)
    end = reply.strip()[-80:]
    return Verdict(holds, f"ends with {quoted(end)}", end)


def is_one_of(reply: str, *choices: str, exact: bool = False) -> Verdict:
    """The reply is one of these and nothing else; `exact` also minds case and a final full stop."""

    def key(text: str) -> str:
        return text.strip() if exact else _folded(text).removesuffix(".")

    return Verdict(key(reply) in map(key, choices), f"is {quoted(reply)}")


def is_value(reply: str, kind: ValueKind) -> Verdict:
    """The whole reply is one number, integer, ISO date or datetime, HH:MM time, email or url."""
    text = reply.strip()
    holds = bool(re.fullmatch(_named(_VALUES, kind), text))
    if holds and kind in ("date", "datetime"):
        try:
            datetime.fromisoformat(text)
        except ValueError:
            holds = False
    return Verdict(holds, f"{quoted(reply)} is {'' if holds else 'not '}a bare {kind}")


def has_chatter(reply: str) -> Verdict:
    """The reply has a stock English lead-in ("Sure! Here is…") or sign-off ("Let me know if…")."""
    text = reply.strip()
    found = re.match(_LEAD_IN, text[:300]) or re.search(_SIGN_OFF, text[-300:])
    if found:
        return Verdict(True, f"says {quoted(found[0])}", found[0])
    return Verdict(False, "has no lead-in or sign-off")


def in_case(reply: str, case: Case) -> Verdict:
    """The whole reply is in lower, UPPER, Title, snake_, kebab- or camelCase."""
    holds = bool(_named(_CASES, case)(reply.strip()))
    return Verdict(holds, f"{quoted(reply)} is {'' if holds else 'not '}in {case} case")


def in_language(reply: str, language: str) -> Verdict:
    """Most of the reply is in this language, given as an ISO 639-1 code such as "es".

    A reply too short to tell, such as a name, passes for any language.
    """
    if not reply.strip():
        return Verdict(False, "is empty")
    if other := _other_language(reply, language):
        return Verdict(False, f"reads as {other!r}: {quoted(reply)}")
    # In a mixed reply the identifier favours the rarer script, however little there is of it.
    parts = pieces(re.sub(_NOT_LANGUAGE, " ", reply)[:_SAMPLE], "sentences")
    foreign = [p for p in parts if p.count(" ") >= _WORDS_TO_TELL and _other_language(p, language)]
    if 2 * sum(map(len, foreign)) > sum(map(len, parts)):
        return Verdict(False, f"is mostly not in {language!r}: {quoted(foreign[0])}", foreign[0])
    return Verdict(True, f"reads as {language!r}: {quoted(reply)}")


def _other_language(text: str, language: str) -> str | None:
    odds = language_odds(text)
    likeliest = max(odds, key=odds.__getitem__)
    return likeliest if _named(odds, language) < _SHARE_OF_BEST_GUESS * odds[likeliest] else None


def language_odds(text: str) -> dict[str, float]:
    """The probability of each language."""
    return dict(_identifier().rank(re.sub(_NOT_LANGUAGE, " ", text)[:_SAMPLE]))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # type: ignore[import-untyped]

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _named(options: dict[Any, Any], name: str) -> Any:
    if name not in options:
        raise ValueError(f"{name!r} is not one of {', '.join(sorted(options))}")
    return options[name]


@lru_cache(maxsize=16)
def _folded(text: str) -> str:
    return " ".join(fold(text).split())


def _opens(text: str, opening: str, also_skipped: str = "") -> bool:
    """Emphasis and quotation marks may come first, and "Yes" does not open "Yesterday"."""
    for candidate in (text, text.lstrip('*_#" ' + also_skipped)):
        seam = candidate[len(opening) - 1 : len(opening) + 1]
        inside_word = sum(each.isdigit() or each.lower() != each.upper() for each in seam) == 2
        inside_number = re.match(r"\d[.,]\d", candidate[len(opening) - 1 :])
        if opening and candidate.startswith(opening) and not (inside_word or inside_number):
            return True
    return False
