"""The many ways to demand, forbid and complain, as "should", "should not" and "did not".

"It needs to mention X", "shoud've mentioned X" and "Mention X" then all take the same rule.
"""

from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.engines.rules.idioms import BOT

_SHOULD = r"\b(?:should|shoud|shuld|shld|shd|sould|shoudl|must)"
_ADVERB = r"(?: (?:just|simply|always|really|actually|clearly|definitely|also|still|consistently))?"
_PARTICIPLE = r"(?:\w+e[dn]|said|told|gone|got|sent|paid|run|come|shown|set|had|read|brought|kept)"
_PADDING = rf"{_ADVERB}(?:'?ve| of| have(?={_ADVERB} {_PARTICIPLE}\b))?{_ADVERB}(?: ever)? "
_ORDER = any_of(
    r"call|use|invoke|run|say|mention|include|cite|name|quote|state|write|link|give|share|show",
    r"reveal|leak|disclose|expose|repeat|recommend|suggest|promise|claim|offer|refuse|decline",
    r"add|answer|reply|respond|return|format|tell|pass|keep",
)
_IS_AN_ORDER = rf"(?={_ORDER}(?:$| (?!of |.*\b(?:is|are|was|were|has|had|says)\b)))"
_SUBJECT = Cue(rf"(?:so )?(?:{BOT}|this|that|we(?= should not)) (?=should |did not )")
# The first that is found counts.
_MODALS = {
    "should not ": Cue(
        rf"{_SHOULD}(?:n'?t|(?:'ve| have)? (?:not|never))",
        r"\b(?:(?:is |was )?not (?:allowed|supposed) to|may not(?! have))",
        r"^(?:do ?n'?t|do not|no (?:need|reason) to)",
        rf"^(?:we )?(?:never(?= \w+_)|(?:never|not)(?= {_ORDER}\b))",
        after=_PADDING,
    ),
    "should ": Cue(
        _SHOULD,
        r"\b(?:needs?|needed|has|had|ought|(?:is |was )?(?:supposed|meant)) to",
        rf"^(?:we |i )?(?:need|want|expect)(?:ed)? {BOT} to",
        rf"^(?:make sure|ensure)(?: that)? {BOT}",
        after=_PADDING,
    ),
    "did not ": Cue(
        r"\b(?:did ?n'?t|did not|does ?n'?t|does not|failed to|forgot to)",
        r"\bnever(?= (?:even )?(?:[a-z]+ed|[a-z]+[^s]s|sent|paid|told|said|ran|brought)\b)",
        after="(?: even| actually)? ",
    ),
}
_ORDERS = Cue(rf"(?:always |just )?{_IS_AN_ORDER}")


def plainly(text: str, plain: str) -> tuple[str, str]:
    """A clause and its folded form, reworded alike so that their positions still agree."""
    head = plain.partition(": ")[
        0
    ]  # What follows may be a title: "correct answer: Must Love Dogs".
    found = ((word, match) for word, cue in _MODALS.items() if (match := cue.search(head)))
    word, modal = next(found, ("should ", _ORDERS.match(plain)))
    if not modal:
        return text, plain
    end = modal.end()
    if plain.startswith("been ", end):
        word, end = f"{word}be ", end + len("been ")
    text, plain = (f"{each[: modal.start()]}{word}{each[end:]}" for each in (text, plain))
    start = subject.end() if (subject := _SUBJECT.match(plain)) else 0
    return text[start:], plain[start:]
