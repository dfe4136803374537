"""A prompt as sentences in which quoted and example text cannot pass for an instruction."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from phoenix2pytest.checks.language.words import fold

Speaker = Literal["system", "user", "reviewer"]

QUOTE = r'"§*+"'
"""What stands for a quotation in `Sentence.plain`."""
NEGATION = (
    r"(?:\b(?:not|no|never|neither|nor|without|cannot|dont|avoid\w*|refrain\w*|exclud\w+|omit|skip"
    r"|ban(?:ned)?|forbid\w*|prohibited|stay away|steer clear|leave out|free (?:of|from)|zero"
    r"|sin|sans|ohne|kein\w*)"
    r"\b|n't\b)(?! (?:forget|fail|hesitate|only|other|matter)|(?: \w+){0,2} anything (?:but|other))"
)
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
_QUOTATION = (
    r'(?s)```(?:(?!```).){9,5000}+```|"{3}(?:(?!"{3}).){1,5000}+"{3}|(?<!\w)"[^"]{1,3000}+"(?!\w)'
    r"|(?<![\w'])'(?:[^'\n]|(?<=\w)'(?=\w)){1,300}+'(?!\w)|(?<!`)`[^`\n]{1,300}+`|«[^«»]{1,300}+»"
)
_BREAK = (
    r"(?<!\be\.g)(?<!\bi\.e)(?<!p\.s)(?<!\bmax)(?<!\bmin)(?<!\betc)(?<!prox)(?<![.!?])[.!?]++(?=\s)"
    r"|\n"
)
_NARRATION = (
    r"^\W*(?:i|we|he|she|they|it|my|our|his|her|their|the|this|that|there|what|why|how|who|which|is"
    r"|are|does)\b|\b(?:was|were|had|did|said|wrote|gave)\b"
)
_INSTRUCTION = (
    rf"(?:^\W*|[,:;] |\band )(?:\w+ )?(?:{VERB}|don't|never|always|avoid|no|only|just|in|max\w*)\b"
    r"|\b(?:must|should|shall|cannot|needs?|ha(?:s|ve) to|please|make sure|you|your|want|like|prefer"
    r"|allowed|limits|marked|response|answer|reply|output)\b"
)
_CONDITION = (
    r"\b(?:if|when|whenever|unless|otherwise|in case|where (?:\w+ )?(?:appropriate|needed|useful))"
    r"\b(?<!as if)(?<!even if)(?<!even when)(?! (?:possible|you (?:can\b(?!')|answer|reply|respond"
    r"|write|are writing)|answering|replying|responding|writing))"
    r"|^\W*(?:for (?!example|each|every|all|this|your|the (?:rest|whole))|example|user:|q:)"
    r"|(?:^\W*|\band )(?:you (?:can|may)|feel free|optional(?:ly)?)\b(?!'| not| only)"
)
# What follows is text for the reply, so an "if" in it is no condition.
_DICTATES = r"\b(?:with|phrase|sentence|question|line|exactly):"
_INTRODUCES_MATERIAL = (
    r"\b(?:this|following|the) (?:\w+ )?(?:text|e-?mail|article|passage|message|review|ticket"
    r'|document|transcript|thread|notes)(?: below)?:\s++(?!")'
)
_CLAUSE_BREAK = r"[,;:(—]| - |--|\b(?:and|but|so|then|just|instead)\b"


@dataclass(frozen=True)
class Source:
    text: str
    speaker: Speaker

    @cached_property
    def plain(self) -> str:
        """The text folded, with each character inside quotation marks or braces blanked out."""
        masked = re.sub(_QUOTATION, lambda found: f'"{"§" * (len(found[0]) - 2)}"', fold(self.text))
        return _without_braces(masked)

    def sentences(self) -> Iterator["Sentence"]:
        pasted = self._pasted()
        ends = {found.end() for found in re.finditer(_BREAK, self.plain)}
        ends |= {
            found.end()
            for found in re.finditer(r'§" (?=\w)', self.plain)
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
        condition = re.search(_CONDITION, re.split(_DICTATES, self.plain)[0])
        # In "explain what to do when a tyre bursts", a user's "when" is part of the subject.
        if condition and self.source.speaker == "user" and condition[0] in ("if", "when"):
            condition = self.before(condition.start(), r"^\W*|[,;(] ?|\b(?:only|but|and) ")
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
        return re.split(_CLAUSE_BREAK, self.plain[max(position - 120, 0) : position])[-1]

    def clause_after(self, position: int) -> str:
        return re.split(_CLAUSE_BREAK, self.plain[position : position + 120])[0]

    def is_negated(self, position: int) -> bool:
        found = re.compile(NEGATION).search(
            self.plain, position - len(self.clause_before(position))
        )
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
