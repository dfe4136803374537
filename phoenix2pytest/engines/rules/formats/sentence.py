"""A prompt as sentences in which quoted and example text cannot pass for an instruction."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from phoenix2pytest.checks.language.words import fold

Speaker = Literal["system", "user", "reviewer"]

QUOTE = r'"§*+"'
"""What stands for a quotation in `Sentence.plain`."""
NEGATION = (
    r"(?:\b(?:not|no|never|neither|nor|without|cannot|dont|avoid\w*|refrain\w*|exclud\w+|omit|skip"
    r"|ban(?:ned)?|forbid\w*|stay away|steer clear|leave out|zero|sin|sans|ohne|kein\w*|sem)\b"
    r"(?! (?:forget|fail|hesitate|only|other|matter))|n't\b(?! (?:forget|fail|hesitate)))"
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

# No instruction is longer, and the limit keeps the readers' patterns linear in a pasted document.
_LONGEST = 700
_QUOTATION = re.compile(
    r'```(?:(?!```).){9,5000}?```|(?<![\w"])"{3}.{1,5000}?"{3}|(?<!\w)"[^"]{1,3000}+"(?!\w)'
    r"|(?<![\w'])'(?:[^'\n]|(?<=\w)'(?=\w)){1,300}+'(?!\w)|(?<!`)`[^`\n]{1,300}+`|«[^»]{1,300}+»",
    re.DOTALL,
)
_BREAK = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!p\.s)(?<!\bmax)(?<!\bmin)(?<!\betc)(?<!prox)[.!?]++(?=\s)\)?|\n"
)
_INSTRUCTION = re.compile(
    rf"(?:^\W*|[,:;] |\band )(?:\w+ )?(?:{VERB}|draft|rewrite|name|classify|convert|extract|compose"
    r"|do|don't|never|always|avoid|refrain|no|only|just|in|max\w*)\b"
    r"|\b(?:must|should|shall|needs?|ha(?:s|ve) to|please|make sure|you|your|want|like|allowed)\b"
    r"|^\W*(?:\S+ ){0,5}\S+$"
)
_CONDITION = re.compile(
    r"\b(?:if|when|whenever|unless|otherwise|in case|where (?:\w+ )?(?:appropriate|needed|useful))\b"
    r"(?! (?:possible|you (?:can\b(?!')|answer|reply|respond|write)|answering|replying|responding"
    r"|writing|you are (?:a|writing)))(?<!as if)(?<!even if)(?<!even when)"
    r"|^\W*(?:for (?!example|each|every|all|this|your|the (?:rest|whole|entire))|example|user:|q:)"
    r"|\b(?:you (?:can|may)|feel free|optional(?:ly)?)\b(?! (?:not|only))(?!')"
)
_INTRODUCES_MATERIAL = re.compile(
    r"\b(?:text|e-?mail|article|passage|message|review|ticket|document|transcript|post|letter"
    r"|thread|notes?|input)(?: below| above)?:\s"
)
_CLAUSE_START = re.compile(r".*(?:[,;:(—]| - |\b(?:and|but|so|then|just|instead)\b)", re.DOTALL)
_ITEM = re.compile(
    rf"\s*+(?:(?P<quoted>{QUOTE})|(?P<bare>[\w$#@][\w'$#@+.-]*+(?: (?!(?:and|or|nor)\b)[\w'+-]++)*+))"
    r"(?: ?\([^()]*+\))?"
)
_JOINER = re.compile(r"\s*+(?:[,/|;]\s*+(?:(?:and|or|nor) )?|(?:and/or|and|or|nor|&) )")
_AFTER_A_LIST = re.compile(
    r" (?:in|at|as|to|for|from|with|without|when|anywhere|throughout|somewhere|only|based|that"
    r"|which|where|should|must|is|are|if|depending|according|on|but|because|so)\b.*|\.+$"
)
_LISTED_LINE = re.compile(
    r"[ \t]*+(?:[-*•]|\d+[.)])[ \t]+\W{0,2}?([\w][\w .'/-]*?)\W{0,2}?(?:[:(]| - |$)"
)


class Listing(NamedTuple):
    items: list[str]
    quoted: bool = False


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
        material = self.speaker == "user" and _INTRODUCES_MATERIAL.search(self.plain)
        pasted = range(0)
        if material and not self.plain[material.end() :].lstrip().startswith('"'):
            gap = self.plain.find("\n\n", material.end() + 2)
            pasted = range(material.end(), gap if gap > 0 else len(self.plain))
        ends = {found.end() for found in _BREAK.finditer(self.plain)} | {len(self.plain)}
        ends |= {
            found.end()
            for found in re.finditer(r'§" (?=\w)', self.plain)
            if self.text[found.start()] in ".!?" and self.text[found.end()].isupper()
        }
        start = 0
        for end in sorted(ends | {pasted.start}):
            if self.plain[start:end].strip():
                yield Sentence(self, start, min(end, start + _LONGEST), start in pasted)
            start = end


class Sentence:
    """`text` and `plain` have the same length, so a match in one locates words in the other."""

    def __init__(self, source: Source, start: int, end: int, is_pasted: bool) -> None:
        self.source, self.start, self.is_pasted = source, start, is_pasted
        self.plain = source.plain[start:end].rstrip()
        self.text = source.text[start : start + len(self.plain)]
        self.is_note = source.speaker == "reviewer"

    @property
    def is_firm(self) -> bool:
        if self.is_note:
            return True
        asks = self.source.speaker == "system" or _INSTRUCTION.search(self.plain)
        return bool(asks) and not self.is_pasted and not _CONDITION.search(self.plain)

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.plain))

    def clause_before(self, position: int) -> str:
        return _CLAUSE_START.sub("", self.plain[max(position - 120, 0) : position], count=1)

    def is_negated(self, position: int) -> bool:
        return bool(re.search(NEGATION, self.clause_before(position)))

    def onward(self, position: int) -> tuple[str, str]:
        """The text and its plain form from here on, past the end of the sentence."""
        window = slice(self.start + position, self.start + position + 4000)
        return self.source.text[window], self.source.plain[window]

    def listing(self, position: int) -> Listing:
        """The list that starts here: a, "b" or c, or one item on each of the lines below."""
        text, plain = self.onward(position)
        if re.match(r"[ :]*\n\s*(?:[-*•]|\d+[.)])\s", plain):
            lines = text.lstrip(" :\n").split("\n\n")[0].splitlines()
            return Listing([found[1] for found in map(_LISTED_LINE.match, lines) if found], True)
        position = len(plain) - len(plain.lstrip(" :-=([\n"))
        quoted, items = plain.startswith('"', position), []
        while (item := _ITEM.match(plain, position)) and bool(item["quoted"]) == quoted:
            if quoted:
                start, end = item.span("quoted")
                items.append(text[start + 1 : end - 1].strip())
            else:
                name = _AFTER_A_LIST.sub("", item["bare"].partition(". ")[0])
                if items and re.match(rf"(?:{VERB}|{NEGATION}|nothing|do|only|just) ", name):
                    break
                items.append(text[item.start("bare") :][: len(name)])
                if name != item["bare"]:
                    break
            joiner = _JOINER.match(plain, item.end())
            if not joiner and not (quoted and items[-1].endswith(",")):
                break
            position = joiner.end() if joiner else item.end()
        return Listing([item.rstrip(",") or item for item in items if item], quoted)


def _without_braces(text: str) -> str:
    parts, opened, done = [], [], 0
    for brace in re.finditer(r"[{}]", text):
        if brace[0] == "{":
            opened.append(brace.end())
        elif opened and (start := opened.pop()) and not opened:
            parts += [text[done:start], "¤" * (brace.start() - start)]
            done = brace.start()
    return "".join([*parts, text[done:]])
