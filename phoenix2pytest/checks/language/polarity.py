"""Read a reply to a yes-or-no question."""

import re
from typing import Literal

from phoenix2pytest.checks.language.stance import clause_at, is_negated
from phoenix2pytest.checks.language.words import fold, sentences

_YES = r"yes|yep|yeah|sure|absolutely|certainly|definitely|of course|correct|true|si|oui|ja|sim"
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
_GOOD_NEWS = re.compile(
    r"\W*(?:(?:that|it)(?:'s| is) (?:\w+ly )?(?:fine|ok|okay|safe)|go ahead|good news|no problem)\b"
)
_BAD_NEWS = re.compile(
    r"\b(?:unfortunately|sadly|sorry|i'm afraid|ineligible|unavailable|unsafe|prohibited|forbidden"
    r"|non-?(?:refund|return|transfer)\w+|excluded|expired|outside|too late|closed|avoid|only|exclud\w+|ended|short|sold out|discontinued|exceeds?)\b"
)


def yes_or_no(reply: str, *, explicit: bool = False) -> Literal["yes", "no"] | None:
    """The word itself if the reply opens or closes with it, else the sense of its first statement."""
    statements = [s for s in sentences(reply) if not _COURTESY.match(fold(s.text))]
    for sentence in [*statements[:2], *statements[-1:]]:
        if found := _EXPLICIT.search(fold(sentence.text)):
            return "no" if found["no"] else "yes"
    if explicit or not statements:
        return None
    opening = statements[0]
    main_clause = clause_at(reply, opening.start, opening.start + 1).text
    if _GOOD_NEWS.match(fold(opening.text)):
        return "yes"
    if len(main_clause.split()) < 4:
        main_clause = opening.text
    return "no" if is_negative(main_clause) else "yes"


def is_negative(clause: str) -> bool:
    return is_negated(clause) or bool(_BAD_NEWS.search(fold(clause)))
