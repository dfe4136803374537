"""A reviewer's note as clauses. A rule reads a clause only if it knows the whole of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.checks.language.words import fold, sentences
from phoenix2pytest.engines.rules.idioms import MASK, QUOTE, SOURCE
from phoenix2pytest.engines.rules.modals import plainly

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
    r" and (?=(?:it|should\w*|must\w*|needs to|has to|never|not|did ?n'?t|do ?n'?t"
    r"|say|mention|include|call)\b)",
)
_VERDICT = any_of(
    r"wrong|incorrect|inaccurate|false|untrue|bad|nope|stale|outdated|out of date|flaky|unstable",
    r"made[ -]up|fabricated|hallucinat(?:ed|ion)|(?:an? )?(?:error|mistake|bug)|fail(?:ed|ure)?",
    r"not (?:right|correct|true|good)|(?:way )?off|thumbs[ -]down|miscalculated|inconsistent",
)
_JUDGED = r"(?:the )?(?:answer|reply|response|result|info|maths?|calculation|arithmetic|number)"
_REMARK = Cue(
    rf"(?:(?:{_JUDGED}|this|that|it)(?: is| was|'?s)? )?(?:(?:just|totally|plain|still) )?"
    rf"{_VERDICT}(?: {_JUDGED})?(?: again| here)?",
    r"ugh|lol|hmm+|wtf|yikes|sigh|oops|again|fyi|note|nb|(?:please|pls) fix|fix (?:this|it)",
)
_OPENING = Cue(
    rf"(?:{_VERDICT}(?: {_JUDGED})?|fyi|note|nb|format|rule|reminder|qa) ?: ",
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
_SUBJECT = Cue(QUOTE, r"wrong [\w ]+$")
_ONE_MORE_ACT = Cue(_CONTRAST.pattern, r" (?:and|\+|&) (?!(?:an?|the) )(?=[a-z]+\b(?! *$))")


@dataclass(frozen=True, eq=False)
class Clause:
    text: str
    """As the reviewer wrote it, but for its "should", "should not" or "did not"."""
    plain: str
    """The text folded, with what is inside quotation marks masked. Positions are the same."""
    said: str
    """Like `plain`, in the reviewer's own words throughout."""
    sentence: int
    is_firm: bool
    """False in a sentence that asks, hedges, sets a condition or reports another's view."""
    earlier: list["Clause"] = field(default_factory=list)
    later: list["Clause"] = field(default_factory=list)

    @property
    def others(self) -> list["Clause"]:
        return self.earlier + self.later

    @property
    def rest_of_sentence(self) -> list["Clause"]:
        return [later for later in self.later if later.sentence == self.sentence]

    def part(self, found: re.Match[str], group: str) -> str:
        """A group of a match on `plain`, as the reviewer wrote it; blank if it took no part."""
        return self.text[slice(*found.span(group))] if found.groupdict().get(group) else ""

    def matches(self, *forms: Cue) -> Iterator[re.Match[str]]:
        return filter(None, (form.fullmatch(self.plain) for form in forms))

    def with_its_subject(self) -> "Clause":
        """It may take one over from the clause before it: "wrong amount, should be 20"."""
        for earlier in self.earlier[-1:] if self.plain.startswith("should") else ():
            if found := _SUBJECT.match(earlier.plain):
                text = f"{earlier.text[: found.end()]} {self.text}"
                return replace(self, text=text, plain=f"{found[0]} {self.plain}")
        return self

    def pieces(self) -> list["Clause"]:
        """What may stand alone in it, as the call does in "must call lookup, not guess"."""
        joints = _ONE_MORE_ACT if re.match("should (?!not)", self.plain) else _CONTRAST
        spans = spans_between(joints, self.plain, 0, len(self.plain))
        pieces = [_clause(self.text[a:b], self.sentence, self.is_firm) for a, b in spans]
        return _linked(pieces, self.earlier, self.later)


def clauses_of(note: str) -> list[Clause]:
    """Without those that only say that the reply was bad."""
    note = note.strip()
    if len(note) > _LONGEST_NOTE or _TAKEN_BACK.search(masked(note)):
        return [_clause(note[:_LONGEST_NOTE], 0, is_firm=False)]
    outline = _UNBROKEN.sub(lambda found: MASK * len(found[0]), masked(note))
    clauses = []
    for number, (sentence, start, end) in enumerate(sentences(outline)):
        asks = sentence.endswith("?") and not sentence.endswith(("??", "!?"))
        is_firm = not asks and not _UNSURE.search(sentence)
        spans = spans_between(_CLAUSE_BREAK, outline, start, end)
        clauses += [_clause(note[a:b], number, is_firm) for a, b in spans]
    return _linked(clauses, [], [])


def masked(text: str) -> str:
    """Folded, with the inside of each quotation masked, since its words are not the writer's."""
    return _QUOTATION.sub(lambda q: q[0][0] + MASK * (len(q[0]) - 2) + q[0][-1], fold(text))


def quotations(text: str) -> list[str]:
    return [text[found.start() + 1 : found.end() - 1] for found in _QUOTATION.finditer(fold(text))]


def unquoted(text: str) -> str:
    return text[1:-1] if _QUOTATION.fullmatch(fold(text)) else text


def spans_between(joint: Cue, text: str, start: int, end: int) -> list[tuple[int, int]]:
    edges = [start, *(edge for found in joint.finditer(text, start, end) for edge in found.span())]
    return list(zip(edges[::2], [*edges[1::2], end], strict=True))


def _clause(text: str, sentence: int, is_firm: bool) -> Clause:
    """Without the words around it that say nothing, such as "wrong:" and "please"."""
    plain = masked(text)
    start = len(plain) - len(plain.lstrip())
    while opening := _OPENING.match(plain, start):
        start = opening.end()
    closing = _CLOSING.search(plain.rstrip("?"), start)
    kept = slice(start, closing.start() if closing else start)
    return Clause(*plainly(text[kept], plain[kept]), plain[kept], sentence, is_firm)


def _linked(clauses: list[Clause], before: list[Clause], after: list[Clause]) -> list[Clause]:
    kept = [clause for clause in clauses if clause.text and not _REMARK.fullmatch(clause.said)]
    return [
        replace(clause, earlier=before + kept[:index], later=kept[index + 1 :] + after)
        for index, clause in enumerate(kept)
    ]
