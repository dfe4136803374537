"""A reviewer's note as clauses. A rule reads a clause only if it knows the whole of it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.checks.language.words import fold, sentences
from phoenix2pytest.engines.rules.idioms import MASK, MUST, QUOTE, SHOULD, SHOULD_NOT, SOURCE

# A longer note is an essay or a pasted log, in which a short clause is not the point.
_LONGEST_NOTE = 1500

_QUOTATION = Cue(
    r"```(?s:.*?)```",
    r'"[^"\n]+"',
    r"`[^`\n]+`",
    r"«[^»\n]+»",
    r"(?<![\w'])'(?:[^'\n]|(?<=\w)'(?=\w))+'(?!\w)",
)
_UNBROKEN = Cue(
    r"(?<=\w)\([^()\n]*\)",  # a call
    r"\[[^\[\]\n]*\]|\{[^{}\n]*\}",
    rf"{QUOTE}(?:, {QUOTE})+",
    r"(?:(?<=one of)|(?<=keywords)|(?<=the words)|(?<= keys)):? [\w-]+"
    r"(?:, [\w-]+)+(?=$|\.| or | and )",
    r"(?<=first), then",
)
_CLAUSE_BREAK = Cue(
    r",(?: |$)(?!(?:19|20)\d\d\b|not\b|instead of|rather than|jr\b|inc\b)",
    r"[;()]|(?<!\d) [-–]+ | [-–]+ (?!\d)|[—…]|\.{2,} ?",
    r" (?:because|but|since|otherwise|when) ",
    r" (?=so )",
    rf" and (?=(?:it|{SHOULD}|never|not|did ?n'?t|do ?n'?t|say|mention|include|call)\b)",
)
_VERDICT = any_of(
    r"wrong|incorrect|inaccurate|false|untrue|bad|nope|stale|outdated|out of date|flaky|unstable",
    r"made[ -]up|fabricated|hallucinat(?:ed|ion)|(?:an? )?(?:error|mistake|bug)|fail(?:ed|ure)?",
    r"not (?:right|correct|true|good)|(?:way )?off|thumbs[ -]down|miscalculated|inconsistent",
)
_JUDGED = r"(?:the )?(?:answer|reply|response|result|info|maths?|calculation|arithmetic|number)"
_ONLY_A_VERDICT = any_of(
    rf"(?:(?:{_JUDGED}|this|that|it)(?: is| was|'?s)? )?(?:(?:just|totally|plain|still) )?"
    rf"{_VERDICT}(?: {_JUDGED})?(?: again| here)?",
    r"ugh|lol|hmm+|wtf|yikes|sigh|oops|again|fyi|note|nb|(?:please|pls) fix|fix (?:this|it)",
)
_REMARK = Cue(_ONLY_A_VERDICT)
_OPENING = Cue(
    rf"(?:{_ONLY_A_VERDICT}|format|rule|reminder|qa) ?: ",
    r"(?:[-*•]|and|but|also|actually|please|pls|(?:legal|compliance) says) ",
)
_CLOSING = Cue(
    rf"(?: (?:as per|per|according to|as in|like|as) (?:the |our )?(?:\w+ )?{SOURCE}(?: says)?)?"
    r"(?: for (?:this|that|these)(?: one| case)?| in (?:a|the|any|its) (?:reply|answer|response))?"
    r"(?: (?:lol|pls|please|obviously|here|instead|though|tho|btw)){0,3}[\s.!,:。😀-🙏🤐-🤯]{0,20}$"
)
_UNSURE = Cue.words(
    r"if|unless|when(?! it (?:should|needed))|whenever|whether|depend\w*|assuming|provided",
    r"except|either|in case|doubt|thinks",
    r"maybe|perhaps|probably|possibly|presumably|might|(?:could|would) be|seems?|arguably",
    r"i (?:think|guess|believe|thought|suspect)|iirc|afaik|not sure|unsure|ideally|or so",
    r"e\.?g|for (?:example|instance)|such as|something like|or (?:similar|equivalent|something)",
    r"(?:according to|per) (?:the )?(?:customer|user|bot|model|him|her|them)",
    r"(?:customer|user|client|student|he|she|they) (?:says?|thinks?|claims?|insists?|believes?)",
    r"(?:customer|user|client|he|she|they) (?:wants?|expects?|demands?|feels?)",
    r"(?:customer|user|client|student|he|she|they) (?:said|thought|claimed|insisted|argued)",
    r"used to|previously|originally|back then",
)
_TAKEN_BACK = Cue.words(
    r"never ?mind|nvm|scratch that|my (?:bad|mistake)|(?:ignore|disregard) (?:this|that|me)",
    r"false (?:alarm|positive)|mislabell?ed|no wait|wait,? no|edit(?=:)|update(?=:)|i was wrong",
    r"or rather|i mean|correction(?=:)",
    r"not (?:100% )?(?:sure|certain)|(?:to be|needs?) (?:confirmed|checked|checking)|tbc",
    r"(?:can|could) (?:someone|somebody|anyone)|double[ -]check",
)
_CONTRAST = Cue(r": |, (?=not )|,? (?=instead of |rather than )")
_LACKS_A_SUBJECT = Cue(SHOULD, SHOULD_NOT)
_SUBJECT = Cue(QUOTE, r"wrong [\w ]+$")
_DEMANDS = Cue(rf"{MUST} (?!not|never)")
_ONE_MORE_ACT = Cue(_CONTRAST.pattern, r" (?:and|\+|&) (?!(?:an?|the) )(?=[a-z]+\b(?! *$))")


class Clause(NamedTuple):
    text: str
    plain: str
    """The text folded, with what is inside quotation marks masked. Positions are the same."""
    sentence: int
    is_firm: bool
    """False in a sentence that asks, hedges, sets a condition or reports another's view."""

    def part(self, found: re.Match[str], group: str) -> str:
        """A group of a match on `plain`, as the reviewer wrote it; blank if it took no part."""
        return self.text[slice(*found.span(group))] if found[group] else ""

    def matches(self, *forms: Cue) -> Iterator[re.Match[str]]:
        return filter(None, (form.fullmatch(self.plain) for form in forms))

    def pieces(self) -> list["Clause"]:
        """What may stand alone in it, as the call does in "must call lookup, not guess"."""
        joints = _ONE_MORE_ACT if _DEMANDS.match(self.plain) else _CONTRAST
        spans = spans_between(joints, self.plain, 0, len(self.plain))
        trimmed = (_trimmed(self.text[a:b], self.plain[a:b]) for a, b in spans)
        return [self._replace(text=text, plain=plain) for text, plain in trimmed if text]


class Note(NamedTuple):
    clauses: list[Clause]
    """Without those that only say that the reply was bad."""

    @classmethod
    def read(cls, text: str | None) -> "Note":
        text = (text or "").strip()
        if len(text) > _LONGEST_NOTE or _TAKEN_BACK.search(masked(text)):
            return cls([Clause(text[:_LONGEST_NOTE], masked(text[:_LONGEST_NOTE]), 0, False)])
        return cls([clause for clause in _clauses(text) if not _REMARK.fullmatch(clause.plain)])

    def completed(self, clause: Clause) -> Clause:
        """With the subject that it takes over: "wrong amount, should be 20"."""
        earlier = self.before(clause)[-1:] if _LACKS_A_SUBJECT.match(clause.plain) else []
        if not earlier or not (found := _SUBJECT.match(earlier[0].plain)):
            return clause
        text, plain = earlier[0].text[: found.end()], found[0]
        return clause._replace(text=f"{text} {clause.text}", plain=f"{plain} {clause.plain}")

    def besides(self, clause: Clause) -> list[Clause]:
        return [other for other in self.clauses if other is not clause]

    def before(self, clause: Clause) -> list[Clause]:
        return self.clauses[: self.clauses.index(clause)]

    def after(self, clause: Clause) -> list[Clause]:
        return self.clauses[self.clauses.index(clause) + 1 :]


def masked(text: str) -> str:
    """Folded, with the inside of each quotation masked, since its words are not the writer's."""
    return _QUOTATION.sub(_blanked, fold(text))


def quotations(text: str) -> list[str]:
    return [text[found.start() + 1 : found.end() - 1] for found in _QUOTATION.finditer(fold(text))]


def unquoted(text: str) -> str:
    return text[1:-1] if _QUOTATION.fullmatch(fold(text)) else text


def spans_between(joint: Cue, text: str, start: int, end: int) -> list[tuple[int, int]]:
    edges = [start, *(edge for found in joint.finditer(text, start, end) for edge in found.span())]
    return list(zip(edges[::2], [*edges[1::2], end], strict=True))


def _blanked(found: re.Match[str]) -> str:
    return found[0][0] + MASK * (len(found[0]) - 2) + found[0][-1]


def _clauses(text: str) -> Iterator[Clause]:
    plain = masked(text)
    outline = _UNBROKEN.sub(lambda found: MASK * len(found[0]), plain)
    for number, sentence in enumerate(sentences(outline)):
        asks = sentence.text.endswith("?") and not sentence.text.endswith(("??", "!?"))
        is_firm = not asks and not _UNSURE.search(sentence.text)
        for start, end in spans_between(_CLAUSE_BREAK, outline, sentence.start, sentence.end):
            said, folded = _trimmed(text[start:end], plain[start:end])
            if said:
                yield Clause(said, folded, number, is_firm)


def _trimmed(text: str, plain: str) -> tuple[str, str]:
    start = len(plain) - len(plain.lstrip())
    while opening := _OPENING.match(plain, start):
        start = opening.end()
    closing = _CLOSING.search(plain.rstrip("?"), start)
    end = closing.start() if closing else start
    return text[start:end], plain[start:end]
