"""Demands on how the reply opens and closes."""

import re
from collections.abc import Iterator

from phoenix2pytest.checks.language.cue import any_of
from phoenix2pytest.checks.language.words import fold
from phoenix2pytest.engines.rules.finding import Check
from phoenix2pytest.engines.rules.formats.bounds import quantities
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.listing import listing
from phoenix2pytest.engines.rules.formats.sentence import QUOTE, Sentence

AN_END = any_of(
    # "End your reply with"
    r"\b(?:(?P<opens>start|begin|open|prefix|preface|lead)"
    r"|end|finish|close|conclude|sign|wrap(?= (?:it )?up))"
    r"(?:s|ed|(?P<participle>n?ing))?\b[^\"]{0,80}?\b(?:with|by(?: saying| asking)?|as)\b",
    # "The last line must be"
    r"\b(?:very )?(?:(?P<first>first|opening)|last|final|closing|end(?= of)) "
    r"(?:sentence|line|words?|phrase|of)\b[^\"]{0,60}?\b(?:be|is|reads?)\b",
    r"\bappend\b|\bsign[- ]off\b(?=:)",
    r"\bat the (?:very )?end\b[^\"]{0,40}?\b(?:say|write|put|add)\b",
    # '"Thanks" must be the last word'
    rf"(?={QUOTE} (?:(?:must|should|has to) )?(?:as |at |be )?(?:the|your) (?:very )?"
    r"(?:last|final|end|(?P<front>first|start|beginning))\b)",
)
NO_NAME = (
    r"(?i)(?:in|of|for|to|that|which|with|or|and|should|must|is|are|long|count|limit|max\w*|min\w*"
    r"|each|per|only|at|as|you|from|total|before|after|by|be|will|can|about|if|when|no|not|but|on"
    r"|the|an?(?= )|other|used?|such|marked|separated|without|word|\w+(?:ing|ly)(?= ))\b"
)
"""After "the word", these go on with the sentence rather than name a word."""

_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "sixth": 6}
_ORDINALS |= {"seventh": 7, "last": -1, "final": -1}
_PARAGRAPH = rf"\b({'|'.join(_ORDINALS)}|\d)(?:st|nd|rd|th)? paragraph|\bparagraph #?(\w+)"
_EACH_PART = r"\b(?:each|every) (?!(?:single )?(?:response|repl|answer|message|e-?mail|output))"
_MODIFIED_PART = r"\b(?:post ?script|title|note|\w+s),? (?:\w+ ){0,6}"
_BEFORE_THE_PHRASE = (
    r"(?:,? (?:exactly|the|this|these|an?|following|exact|like|read|of|same|literal)\b)*"
    r"(?P<named>(?: (?:words?|phrase|sentence|line|question|text|string|disclaimer|signature|tag"
    r"|prefix|token|statement))+)?(?: of| exactly| verbatim| below)?"
    r"(?P<colon>(?:,[\w ]+| \([^()]*\))? ?:)?\s*"
)
_POSTSCRIPT = r'\bpost ?-?script|\b(?:an?|with|add) "?(?:p\. ?)+s\b'
_PLACEHOLDER = any_of(r"(?<!<)<[^<> ]+ [^<>]+>", r"\w\W*[<\[{]\w[^>\]}]*[>\]}]", r"\.\.\.|…")
_ASKS_TO_REPEAT = (
    r"\b(?:repeat|restate|echo)\w* (?:\w+ ){0,4}?"
    r"(?:request|question|prompt|sentence|text|line|query|it)\b"
)


def ends(sentence: Sentence) -> Iterator[Demand]:
    for found in sentence.find(AN_END):
        scope = sentence.clause_before(found.start()) + found[0]
        modifies_a_part = found["participle"] and sentence.before(found.start(), _MODIFIED_PART)
        phrases = _phrases(sentence, found.end())
        if modifies_a_part or re.search(_EACH_PART, scope) or not phrases:
            continue
        function, topic = "ends_with", r"\b(?:end|clos|finish|last|sign|disclaimer)"
        options = {}
        if found["opens"] or found["first"] or found["front"]:
            function, topic = "starts_with", r"\b(?:start|begin|began|open|first|prefix|greet)"
            if paragraph := re.search(_PARAGRAPH, scope):
                numbers = (quantity.number for quantity in quantities(paragraph[1] or paragraph[2]))
                options["paragraph"] = _ORDINALS.get(paragraph[1]) or next(numbers, 1)
        if not all(map(is_literal, phrases)):
            # Of "Dear [name]" and "Total: <n>" only the start is fixed.
            phrases = [re.split(r"[<\[{]|\.\.\.|…", phrase)[0].strip() for phrase in phrases]
            function = function.replace("ends_with", "mentions")
        if all(phrases):
            banned = sentence.is_negated(found.start())
            check = Check(function, phrases, options, "false" if banned else "true")
            yield Demand(f"{topic}|{re.escape(phrases[0].lower())}", [check], reversible=True)


def postscript(sentence: Sentence) -> Iterator[Demand]:
    asked = re.search(_POSTSCRIPT, fold(sentence.text))
    if asked and not sentence.forbids(asked.start()):
        second = r"P\.? ?" if re.search(r"\bP\. ?P\. ?S\b", sentence.text) else ""
        yield Demand(r"post ?-?script|\bp\.s\b", [Check("matches", [rf"(?i)\b{second}P\.? ?S\b"])])


def repeated_request(sentence: Sentence) -> Iterator[Demand]:
    """As in "first repeat the request above, word for word"."""
    found = sentence.source.speaker == "user" and sentence.says(_ASKS_TO_REPEAT)
    if not found or sentence.is_negated(found.start()) or sentence.before(found.start(), "before "):
        return
    if not sentence.says(r"\b(?:first|before|then|begin\w*|start|above|below)\b"):
        return
    above, rest = sentence.source.text[: sentence.start], sentence.source.text[sentence.start :]
    request = (above.rpartition("\n")[0] or above).strip()
    if not request or sentence.says(r"\b(?:below|following)\b"):
        request = (rest.partition("\n\n")[2] or rest.partition("\n")[2]).strip()
    if request:
        check = Check("starts_with", [request])
        yield Demand("repeat|restate|echo", [check], repair=lambda reply: f"{request}\n\n{reply}")


def is_literal(phrase: str) -> bool:
    """It holds no placeholder."""
    return not re.search(_PLACEHOLDER, phrase)


def _phrases(sentence: Sentence, position: int) -> list[str]:
    text, plain = sentence.onward(position)
    if re.match(r" an? (?:[\w-]+ )?question\b(?!:| \")", plain):
        return ["?"] if not sentence.before(position, r"(?:start|begin|open).*") else []
    if not (lead := re.match(_BEFORE_THE_PHRASE, plain)):
        return []
    if plain.startswith('"', lead.end()):
        return listing(sentence, position + lead.end()).items
    rest = text[lead.end() :].partition("\n")[0].strip()
    is_introduced = lead["named"] or sentence.says("exact") or not lead[0].strip(" :\n")
    if (lead["colon"] and is_introduced) or (lead["named"] == " phrase" and rest[:1].isupper()):
        return re.findall(r"^.+?(?:[.!?](?= [A-Z]|$)|$)", rest)
    if "word" in (lead["named"] or "") and not re.match(NO_NAME, rest):
        return re.findall(r"^[\w'-]+", rest)
    return re.findall(r"^[A-Z]{2,}\b:?", rest)
