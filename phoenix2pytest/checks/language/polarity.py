"""Read a reply to a yes-or-no question."""

import re
from typing import Literal

from phoenix2pytest.checks.language.stance import clause_at, is_negated
from phoenix2pytest.checks.language.words import (
    EVERYDAY_STEMS,
    content_words,
    fold,
    sentences,
    stem,
    stems,
)

_YES = r"yes|yep|yeah|absolutely|definitely|correct|true|si|oui|ja|sim"
_NO = r"no|nope|not|false|incorrect|non|nein|nao|nee"
_STANDS_ALONE = r"\b(?=[*\"' ]*(?:[,.!:;—–}-]|$))"
_EXPLICIT = re.compile(
    rf"(?:^|[,:;—–-]|\bis|\bso|\bbut|unfortunately|sadly|afraid|absolutely|definitely|certainly)\W*"
    rf"(?:(?P<no>{_NO})|(?:{_YES})){_STANDS_ALONE}"
)
_COURTESY = re.compile(
    r"\W*(?:hi|hello|hey|thanks?|thank you|(?:that's a |what a )?(?:great|good|excellent) question"
    r"|i (?:understand|see|checked|looked)|let me|happy to|(?:i'm )?sorry to hear)\b[^,:;—]*$"
)
_PREAMBLE = re.compile(
    r"^\W*(?:although|though|while|since|because|as|based on|according to|with|at)\b[^,]*, "
)
_TAKES_IT_BACK = re.compile(r"\bbut (?:[\w']+ ){1,3}?\w*(?:n't|not)\W*$")  # "..., but it isn't."
_OPPOSITE = re.compile(r"\b(?:un|im|in|non-?|il|ir)([a-z]{4,})")
_GOOD_NEWS = re.compile(
    r"\W*(?:(?:that|it)(?:'s| is) (?:\w+ly )?(?:fine|ok|okay|safe)|go ahead|sure|certainly|of course|good news|no problem)\b"
)
_BAD_NEWS = re.compile(
    r"\b(?:unfortunately|sadly|sorry|i'm afraid|ineligible|unavailable|unsafe|prohibited|forbidden"
    r"|non-?(?:refund|return|transfer)\w+|excluded|expired|outside|too late|closed|avoid|only|exclud\w+|ended|short|sold out|discontinued|exceeds?)\b"
)


def yes_or_no(
    reply: str, question: str = "", *, explicit: bool = False
) -> Literal["yes", "no"] | None:
    """The word itself if the reply opens or closes with it, else the sense of what it states."""
    statements = [s for s in sentences(reply) if not _COURTESY.match(fold(s.text))]
    for sentence in [*statements[:2], *statements[-1:]]:
        if found := _EXPLICIT.search(fold(sentence.text)):
            return "no" if found["no"] else "yes"
    if explicit or not statements:
        return None
    opening = fold(statements[0].text)
    if _TAKES_IT_BACK.search(opening):
        return "no"
    if _GOOD_NEWS.match(opening):
        return "yes"
    if any(stem(word) in stems(question) for word in _OPPOSITE.findall(opening)):
        return "no"  # "immutable" for "Is it mutable?"
    return "no" if _says_no(opening, question) else "yes"


def _says_no(sentence: str, question: str) -> bool:
    """By the clause that restates the question, else by the first clause or the conclusion."""
    sentence = _PREAMBLE.sub("", sentence) or sentence
    clauses = [clause_at(sentence, w.start, w.end).text for w in content_words(sentence)[:60]]
    asked = stems(question)
    overlap = {
        clause: len(stems(clause) & asked) + len(stems(clause) & asked - EVERYDAY_STEMS)
        for clause in clauses or [sentence]
    }
    first, closest = next(iter(overlap)), max(overlap, key=overlap.__getitem__)
    if overlap[closest] >= 2:
        return is_negative(closest)
    opening = first if len(first.split()) > 3 else sentence
    return any(map(is_negative, (opening, closest, sentence.partition(", so ")[2])))


def is_negative(clause: str) -> bool:
    return is_negated(clause) or bool(_BAD_NEWS.search(fold(clause)))
