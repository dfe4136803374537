"""Lists in a sentence: a, b or c; "a" and "b"; or one item on each of the lines below."""

import re
from typing import NamedTuple

from phoenix2pytest.engines.rules.formats.sentence import NEGATION, QUOTE, VERB, Sentence

_ITEM = re.compile(
    rf"\s*+(?:(?P<quoted>{QUOTE})"
    r"|(?P<bare>[\w$#@][\w'$#@+.-]*+(?: (?!(?:and|or|nor)\b)[\w'+-]++)*+))(?: ?\([^()]*+\))?"
)
_JOINER = re.compile(r"\s*+(?:[,/|;]\s*+(?:(?:and|or|nor) )?|(?:and/or|and|or|nor|&) )")
_TAIL = (
    r"\.(?: .*|$)| (?:in|at|as|to|for|from|with|without|when|anywhere|throughout|somewhere|only"
    r"|that|based|which|where|should|must|is|are|if|depending|according|on|but|because|so|keys"
    r"|fields|can|cannot|may|do|does|ha(?:s|ve)|needs?|appears?)\b.*"
)
_NEXT_CLAUSE = rf"(?:{VERB}|{NEGATION}|nothing|do|only|just|then) |etc\b"
_LISTED_LINE = r"[ \t]*+(?:[-*•]|\d+[.)])[ \t]+\W{0,2}?(\w[\w .'/-]*?)\W{0,2}?(?:[:(]| - |$)"
_MOST_ITEMS = 60


class Listing(NamedTuple):
    items: list[str]
    is_marked: bool
    """Quotation marks or bullets show where each item ends."""


def listing(sentence: Sentence, position: int) -> Listing:
    text, plain = sentence.onward(position)
    if re.match(r"[ :]*+\n\s*+(?:[-*•]|\d+[.)])\s", plain):
        lines = text.lstrip(" :\n").partition("\n\n")[0].splitlines()
        return Listing(
            [found[1] for line in lines if (found := re.match(_LISTED_LINE, line))], True
        )
    position = len(plain) - len(plain.lstrip(" ,:-=([\n"))
    is_quoted = plain.startswith('"', position)
    items: list[str] = []
    while len(items) < _MOST_ITEMS and (item := _ITEM.match(plain, position)):
        if bool(item["quoted"]) != is_quoted or (items and re.match(_NEXT_CLAUSE, item[0])):
            break
        if is_quoted:
            items.append(text[item.start("quoted") + 1 : item.end("quoted") - 1].strip())
        else:
            name = re.sub(_TAIL, "", item["bare"])
            items.append(text[item.start("bare") :][: len(name)])
            if name != item["bare"]:
                break
        if joiner := _JOINER.match(plain, item.end()):
            position = joiner.end()
        elif items[-1].endswith(","):  # American style puts the comma inside the quotation marks.
            position = item.end()
        else:
            break
    return Listing([item.rstrip(",") or item for item in items if item], is_quoted)
