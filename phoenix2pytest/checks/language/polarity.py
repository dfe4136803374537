"""Read a reply to a yes-or-no question."""

from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.checks.language.stance import clauses, is_negated
from phoenix2pytest.checks.language.words import fold, sentences, stem, stems

_YES = r"yes|yep|yeah|absolutely|definitely|correct|true|si|oui|ja|sim"
_NO = r"no|nope|not|false|incorrect|non|nein|nao|nee"
_STANDS_ALONE = r"\b(?<!yes or no)(?=[*\"' ]*(?:[,.!:;—–}-]|$)|(?<=^yes) (?:you|we|it|i|they)\b)"
_BEFORE_THE_WORD = any_of(
    "^|[,:;—–-]",
    r"\b(?:is|so|but|unfortunately|sadly|afraid|absolutely|definitely|certainly)",
)
_EXPLICIT = Cue(
    f"(?P<no>{_NO})", _YES, before=rf"{_BEFORE_THE_WORD}\W{{0,40}}", after=_STANDS_ALONE
)
_COURTESY = Cue(
    "hi|hello|hey|thanks?|thank you",
    "(?:that's a |what a )?(?:great|good|excellent) question",
    "i (?:understand|see|checked|looked)|let me|happy to|(?:i'm )?sorry to hear",
    before=r"\W*",
    after=r"\b[^,:;—]*$",
)
_GOOD_NEWS = Cue(
    r"(?:that|it)(?:'s| is) (?:\w+ly )?(?:fine|ok|okay|safe)",
    "go ahead|sure|certainly|of course|good news|no problem",
    before=r"\W*",
    after=r"\b",
)
_BAD_NEWS = Cue.words(
    "unfortunately|sadly|sorry|i'm afraid",
    r"ineligible|unsafe|prohibited|forbidden|non-?(?:refund|return|transfer)\w+|exclud\w+|avoid",
    "expired|ended|lifted|too late|closed|unavailable|sold out|out of stock|discontinued",
    "outside|only|short|exceeds?|loss",
)
_NEITHER = Cue(
    r"yes (?:and|or) no|maybe|perhaps|(?:it|that) depends",
    r"(?:sorry, )?i(?:'m| am| do| can)(?: ?not|n?'t) (?:sure|certain|know|tell|say)",
    r"[^.!?\n]*\?\s*\Z",  # only a question
    before=r"\W*",
)
_SHORT_YES = Cue(r"\W*(?:it|that|this|they|you|we|i|he|she|there)(?:'\w+| \w+)(?: \w+)?\W*\Z")
_OPPOSITE = Cue(r"\b(?:un|im|in|non-?|il|ir)([a-z]{4,})")


def explicit_answer(reply: str) -> str | None:
    """ "yes" or "no", if the reply opens or closes with the word."""
    statements = _statements(reply)
    for sentence in [*statements[:2], *statements[-1:]]:
        if found := _EXPLICIT.search(sentence):
            return "no" if found["no"] else "yes"
    return None


def possible_answers(reply: str, question: str = "") -> set[str]:
    """Without the word itself, the sense of its first statement. Both, if that is unclear."""
    if word := explicit_answer(reply):
        return {word}
    opening = next(iter(_statements(reply)), "")
    if not opening or _NEITHER.match(fold(reply)):
        return set()
    if any(stem(word) in stems(question) for word in _OPPOSITE.findall(opening)):
        return {"no"}  # "immutable" for "Is it mutable?"
    on_question = [clause for clause in clauses(opening) if stems(clause) & stems(question)]
    if _GOOD_NEWS.match(opening) or not _is_negative(opening):
        # The lack of a "not" means yes only where it speaks of what was asked.
        is_plain = _GOOD_NEWS.match(opening) or _SHORT_YES.match(opening) or not question
        return {"yes"} if is_plain or on_question else {"yes", "no"}
    return {"no"} if all(map(_is_negative, on_question or clauses(opening)[:1])) else {"yes", "no"}


def _is_negative(clause: str) -> bool:
    return is_negated(clause) or bool(_BAD_NEWS.search(fold(clause)))


def _statements(reply: str) -> list[str]:
    folded = (fold(sentence.text) for sentence in sentences(reply))
    return [sentence for sentence in folded if not _COURTESY.match(sentence)]
