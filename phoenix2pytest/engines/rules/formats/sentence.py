"""A prompt as sentences in which quoted and example text cannot pass for an instruction."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.checks.language.words import fold

Speaker = Literal["system", "user", "reviewer"]

QUOTE = r'"§*+"'
"""What stands for a quotation in `Sentence.plain`."""
_BANS = any_of(
    "not|no|never|neither|nor|without|cannot|dont|zero|free (?:of|from)",
    r"avoid\w*|refrain\w*|exclud\w+|omit|skip|stay away|steer clear|leave out",
    r"ban(?:ned)?|forbid\w*|prohibited",
    r"sin|sans|ohne|kein\w*",
)
_LIFTS_THE_BAN = any_of(
    " (?:forget|fail|hesitate|only|other|matter)",  # "don't forget to use bullets"
    r"(?: \w+){0,2} anything (?:but|other)",
)
NEGATION = rf"(?:\b{_BANS}\b|n't\b)(?!{_LIFTS_THE_BAN})"
"""What turns an instruction into a ban, which is more than what denies a statement."""
VERB = (
    r"(?:use|write|keep|respond|reply|answer|put|include|make|return|give|wrap|start|begin|end"
    r"|finish|format|highlight|add|provide|output|list|limit|mention|be|have|contain|present|stay"
    r"|separate|ensure|explain|describe|summari[sz]e|translate|create|generate|tell|close|sign)"
)
ONLY = (
    r"\b(?:only|just|solely|nothing (?:else|but|more)|no (?:other|extra|additional)|exactly|bare"
    r"|alone|single|one[- ]word|(?:no|without|not|n't) (?:\w+ )?expla\w+)\b"
)
WISH = r"\b(?:should|must|needs?|ask\w*|want\w*|expect\w*|supposed|ha[sd] to|keep|says?|said)\b"
"""How a note says what it wanted, as against what it got."""

# No instruction is longer, and the limit keeps the readers' patterns linear in a pasted document.
_LONGEST = 700
_QUOTATION = Cue(
    r"```(?:(?!```).){9,5000}+```",
    r'"{3}(?:(?!"{3}).){1,5000}+"{3}',
    r'(?<!\w)"[^"]{1,3000}+"(?!\w)',
    r"(?<![\w'])'(?:[^'\n]|(?<=\w)'(?=\w)){1,300}+'(?!\w)",  # may hold an apostrophe
    r"(?<!`)`[^`\n]{1,300}+`",
    "«[^«»]{1,300}+»",
    flags=re.DOTALL,
)
_NO_ABBREVIATION = r"(?<!\be\.g)(?<!\bi\.e)(?<!p\.s)(?<!\bmax)(?<!\bmin)(?<!\betc)(?<!prox)"
_BREAK = Cue(rf"{_NO_ABBREVIATION}(?<![.!?])[.!?]++(?=\s)", r"\n")
_AFTER_A_QUOTATION = Cue(r'§" (?=\w)')
_NARRATION = any_of(
    r"^\W*(?:i|we|he|she|they|it|my|our|his|her|their|the|this|that|there)\b",
    r"^\W*(?:what|why|how|who|which|is|are|does)\b",
    r"\b(?:was|were|had|did|said|wrote|gave)\b",
)
_INSTRUCTION = any_of(
    rf"(?:^\W*|[,:;] |\band )(?:\w+ )?(?:{VERB}|don't|never|always|avoid|no|only|just|in|max\w*)\b",
    r"\b(?:must|should|shall|cannot|needs?|ha(?:s|ve) to|please|make sure|want|like|prefer)\b",
    r"\b(?:you|your|allowed|limits|marked|response|answer|reply|output)\b",
)
_ALWAYS_SO = any_of(  # "if possible", "when you reply"
    r"possible|you (?:can\b(?!')|answer|reply|respond|write|are writing)",
    "answering|replying|responding|writing",
)
_CONDITION = Cue(
    r"\b(?:if|when|whenever|unless|otherwise|in case|where (?:\w+ )?(?:appropriate|needed|useful))"
    rf"\b(?<!as if)(?<!even if)(?<!even when)(?! {_ALWAYS_SO})",
    r"^\W*for (?!example|each|every|all|this|your|the (?:rest|whole))",  # "For refunds, ..."
    r"^\W*(?:example|user:|q:)",
    r"(?:^\W*|\band )(?:you (?:can|may)|feel free|optional(?:ly)?)\b(?!'| not| only)",
)
_OPENS_A_CLAUSE = r"^\W*|[,;(] ?|\b(?:only|but|and) "
# What follows is text for the reply, so an "if" in it is no condition.
_DICTATES = r"\b(?:with|phrase|sentence|question|line|exactly):"
_INTRODUCES_MATERIAL = (
    r"\b(?:this|following|the) (?:\w+ )?(?:text|e-?mail|article|passage|message|review|ticket"
    r'|document|transcript|thread|notes)(?: below)?:\s++(?!")'
)
_CLAUSE_BREAK = Cue("[,;:(—]| - |--", r"\b(?:and|but|so|then|just|instead)\b")


@dataclass(frozen=True)
class Source:
    text: str
    speaker: Speaker

    @cached_property
    def plain(self) -> str:
        """The text folded, with each character inside quotation marks or braces blanked out."""
        masked = _QUOTATION.sub(lambda found: f'"{"§" * (len(found[0]) - 2)}"', fold(self.text))
        return _without_braces(masked)

    def sentences(self) -> Iterator["Sentence"]:
        pasted = self._pasted()
        ends = {found.end() for found in _BREAK.finditer(self.plain)}
        ends |= {
            found.end()
            for found in _AFTER_A_QUOTATION.finditer(self.plain)
            if self.text[found.start()] in ".!?" and self.text[found.end()].isupper()
        }
        start = 0
        for end in sorted(ends | {pasted.start, len(self.plain)}):
            if self.plain[start:end].strip():
                yield Sentence(self, start, min(end, start + _LONGEST), start in pasted)
            start = end

    def _pasted(self) -> range:
        """The paragraph after "Summarise this email:", which may give orders of its own."""
        found = self.speaker == "user" and re.search(_INTRODUCES_MATERIAL, self.plain)
        if not found:
            return range(0)
        return range(found.end(), f"{self.plain}\n\n".index("\n\n", found.end()))


class Sentence:
    """`text` and `plain` have the same length, so a match in one locates words in the other."""

    def __init__(self, source: Source, start: int, end: int, is_pasted: bool) -> None:
        self.source, self.start, self.is_pasted = source, start, is_pasted
        self.plain = source.plain[start:end].rstrip()
        self.text = source.text[start : start + len(self.plain)]
        self.is_note = source.speaker == "reviewer"

    @property
    def is_firm(self) -> bool:
        """It is an instruction, and holds whatever the circumstances."""
        if self.is_note:
            return True
        narrates = self.source.speaker == "user" and self.says(_NARRATION)
        if narrates and not self.says(_INSTRUCTION):
            return False
        condition = _CONDITION.search(re.split(_DICTATES, self.plain)[0])
        # In "explain what to do when a tyre bursts", a user's "when" is part of the subject.
        if condition and self.source.speaker == "user" and condition[0] in ("if", "when"):
            condition = self.before(condition.start(), _OPENS_A_CLAUSE)
        return not self.is_pasted and not condition

    def find(self, pattern: str) -> Iterator[re.Match[str]]:
        return re.finditer(pattern, self.plain)

    def says(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self.plain)

    def says_nearby(self, pattern: str) -> re.Match[str] | None:
        """Here or in the neighbouring sentences."""
        return re.search(pattern, self.source.plain[max(self.start - 400, 0) : self.start + 700])

    def before(self, position: int, pattern: str) -> re.Match[str] | None:
        """The pattern ends at the position."""
        return re.compile(f"(?:{pattern})$").search(self.plain, max(position - 90, 0), position)

    def after(self, position: int, pattern: str) -> re.Match[str] | None:
        """The pattern starts at the position."""
        return re.compile(pattern).match(self.plain, position)

    def clause_before(self, position: int) -> str:
        return _CLAUSE_BREAK.split(self.plain[max(position - 120, 0) : position])[-1]

    def clause_after(self, position: int) -> str:
        return _CLAUSE_BREAK.split(self.plain[position : position + 120])[0]

    def is_negated(self, position: int) -> bool:
        clause_start = position - len(self.clause_before(position))
        found = re.compile(NEGATION).search(self.plain, clause_start)
        return bool(found and found.end() <= position)

    def forbids(self, position: int) -> bool:
        """Negated in a prompt. In a note, "not JSON" is a complaint and means the opposite."""
        return not self.is_note and self.is_negated(position)

    def onward(self, position: int) -> tuple[str, str]:
        """The text and its plain form from here on, past the end of the sentence."""
        window = slice(self.start + position, self.start + position + 4000)
        return self.source.text[window], self.source.plain[window]


def _without_braces(text: str) -> str:
    parts, opened, done = [], [], 0
    for brace in re.finditer(r"[{}]", text):
        if brace[0] == "{":
            opened.append(brace.end())
        elif opened and (start := opened.pop()) and not opened:
            parts += [text[done:start], "¤" * (brace.start() - start)]
            done = brace.start()
    return "".join([*parts, text[done:]])
