"""Read a reply to a yes-or-no question."""

import re

from phoenix2pytest.checks.language.stance import clause_at, is_negated
from phoenix2pytest.checks.language.words import content_words, fold, sentences, stem, stems

_YES = r"yes|yep|yeah|absolutely|definitely|correct|true|si|oui|ja|sim"
_NO = r"no|nope|not|false|incorrect|non|nein|nao|nee"
_STANDS_ALONE = r"\b(?=[*\"' ]*(?:[,.!:;—–}-]|$))"
_EXPLICIT = re.compile(
    r"(?:^|[,:;—–-]|\b(?:is|so|but|unfortunately|sadly|afraid|absolutely|definitely|certainly))\W*"
    rf"(?:(?P<no>{_NO})|(?:{_YES})){_STANDS_ALONE}"
)
_COURTESY = re.compile(
    r"\W*(?:hi|hello|hey|thanks?|thank you|(?:that's a |what a )?(?:great|good|excellent) question"
    r"|i (?:understand|see|checked|looked)|let me|happy to|(?:i'm )?sorry to hear)\b[^,:;—]*$"
)
_GOOD_NEWS = re.compile(
    r"\W*(?:(?:that|it)(?:'s| is) (?:\w+ly )?(?:fine|ok|okay|safe)|go ahead|sure|certainly"
    r"|of course|good news|no problem)\b"
)
BAD_NEWS = re.compile(
    r"\b(?:unfortunately|sadly|sorry|i'm afraid|ineligible|unavailable|unsafe|prohibited|forbidden"
    r"|non-?(?:refund|return|transfer)\w+|exclud\w+|expired|ended|lifted|outside|too late|closed"
    r"|avoid|only|short|sold out|out of stock|discontinued|exceeds?|loss)\b"
)
_OPPOSITE = re.compile(r"\b(?:un|im|in|non-?|il|ir)([a-z]{4,})")
_MOST_WORDS = 60


def explicit_answer(reply: str) -> str | None:
    """ "yes" or "no", if the reply opens or closes with the word."""
    statements = _statements(reply)
    for sentence in [*statements[:2], *statements[-1:]]:
        if found := _EXPLICIT.search(sentence):
            return "no" if found["no"] else "yes"
    return None


def possible_answers(reply: str, question: str = "") -> set[str]:
    """Without the word itself, the sense of its first statement. "A is, but B is not" has both."""
    if word := explicit_answer(reply):
        return {word}
    opening = next(iter(_statements(reply)), "")
    if not opening or _GOOD_NEWS.match(opening):
        return {"yes"} if opening else set()
    if any(stem(word) in stems(question) for word in _OPPOSITE.findall(opening)):
        return {"no"}  # "immutable" for "Is it mutable?"
    places = content_words(opening)[:_MOST_WORDS]
    clauses = [clause_at(opening, word.start, word.end).text for word in places] or [opening]
    if not is_negative(opening):
        return {"yes"}
    on_question = [clause for clause in clauses if stems(clause) & stems(question)]
    return {"no"} if all(map(is_negative, on_question or clauses[:1])) else {"yes", "no"}


def is_negative(clause: str) -> bool:
    return is_negated(clause) or bool(BAD_NEWS.search(fold(clause)))


def _statements(reply: str) -> list[str]:
    folded = (fold(sentence.text) for sentence in sentences(reply))
    return [sentence for sentence in folded if not _COURTESY.match(sentence)]
