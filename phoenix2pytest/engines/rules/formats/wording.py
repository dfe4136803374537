"""Demands for or against particular words, anywhere in the reply or at one of its ends."""

import re
from collections.abc import Iterator

from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.sentence import NEGATION, QUOTE, Sentence

_NAMES_WORDS = re.compile(
    r"\b(?:(?:key ?)?words?|phrases?|terms?|letters?|sections|headings|headers)\b"
    r"(?:,? (?:like|such as|of|named|called|titled|below|(?:in|from) (?:your|the) \w+))?(?=[ :,])"
    r"|\b(?:us(?:e|ed|es|ing)|includ\w+|contain\w*|mention\w*|sa(?:y|ys|ying|id)|writ\w+|avoid|no"
    rf"|missing|never)(?= {QUOTE})|^\W*(?={QUOTE})"
)
_CALLS_FOR_WORDS = re.compile(
    rf"{NEGATION}|\b(?:us(?:e|ed|es|ing)|includ\w+|contain\w*|mention\w*|ha(?:s|ve)|with|appear\w*"
    r"|add|incorporate|sa(?:y|ys|id)|missing|present|required)\b"
)
_NOT_A_WORD = re.compile(
    r"(?i)(?:in|of|for|to|that|which|with|or|and|should|must|is|are|long|count|limit|max\w*|min\w*"
    r"|each|per|only|at|as|you|from|total|before|after|by|be|will|can|about|if|when|no|not|but|on"
    r"|the|an?(?= )|other|used?|such|marked|separated)\b"
)
_BANNED_AFTERWARDS = (
    r"(?:should|must|may|can|shall|is|are) ?(?:not|n't|never)\b|forbidden|banned|prohibited"
)
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "sixth": 6}
_ORDINALS |= {"seventh": 7, "last": -1, "final": -1}
_PARAGRAPH = re.compile(
    rf"\b({'|'.join(_ORDINALS)}|\d)(?:st|nd|rd|th)? paragraph|\bparagraph #?(\d)"
)
_AN_END = re.compile(
    r"\b(?:(?P<opens>start|begin|open|prefix|preface|lead)|end|finish|close|conclude|sign)"
    r"(?:s|ed|ing|ning)?\b[^\"]{0,80}?\b(?:with|by saying|by asking|as)\b"
    r"|\b(?:very )?(?:(?P<first>first|opening)|last|final|closing|end(?= of)) "
    r"(?:(?:sentence|line|words?|phrase|of)\b)[^\"]{0,60}?\b(?:be|is|reads?)\b"
    r"|\bappend\b|\bsign[- ]off\b(?=:)"
)
_BEFORE_THE_PHRASE = re.compile(
    r"(?:,? (?:exactly|the|this|these|an?|following|exact|like|read|of|same|literal))*"
    r"(?P<named>(?: (?:words?|phrase|sentence|line|question|text|string|disclaimer|signature|tag"
    r"|prefix|token|statement))+)?(?: of| exactly| verbatim)?(?P<colon> ?:)?\s*"
)
_ASKS_TO_REPEAT = re.compile(
    r"\b(?:repeat|restate|echo)\w* (?:\w+ ){0,4}?(?:request|question|prompt|sentence|text|line|query|it)\b"
)


def named_words(sentence: Sentence) -> Iterator[Demand]:
    plain = sentence.plain
    for found in _NAMES_WORDS.finditer(plain):
        words, quoted = sentence.listing(found.end() + plain.startswith(",", found.end()))
        before, after = sentence.clause_before(found.end()), plain[found.end() :]
        if not quoted:
            is_counted = re.search(r"(?:\d\+?|one|two|three|few|own|capital|case)[ -]\w+$", before)
            if is_counted and not after.startswith(":") or not words or _NOT_A_WORD.match(words[0]):
                continue
            words = [word for word in words if len(word.split()) <= 2]
        is_elsewhere = _AN_END.search(before) or re.search(
            r"\b(?:times|once|twice)\b", after.split(" and ")[0]
        )
        if not words or is_elsewhere or any(len(word) > 120 or "\n" in word for word in words):
            continue
        banned = bool(
            re.search(NEGATION, before)
            or re.search(_BANNED_AFTERWARDS, after.split(" and ")[-1] if quoted else after)
        )
        if not banned and not _CALLS_FOR_WORDS.search(before + after[:80]):
            continue
        topic = "|".join(["keyword", *(rf"(?<!\w){re.escape(w.lower())}(?!\w)" for w in words)])
        if found[0].startswith("letter"):
            words = [word for word in words if len(word) == 1]
        if banned:
            checks = [Check("mentions", words, expect="false")]
            if all(len(word) == 1 for word in words):
                checks = [_occurs(word, "==", 0) for word in words]
            topic += r"|forbidden|banned|prohibited|\b(?:used|said|says)\b"
            yield Demand(topic, checks, reversible=len(words) == 1)
        elif re.search(r"\b(?:like|such as|e\.g)\b", found[0] + before) or not all(
            map(_is_literal, words)
        ):
            continue
        elif len(words) > 1 and re.match(r"[^a-z]*\bor\b", after):
            yield Demand(topic, [Check("mentions", words)])
        else:
            checks = [_occurs(word, ">=", 1) for word in words]
            # A note's quotation may be one example of many acceptable wordings.
            firm = bool(
                re.match(r"key|word|phrase|term|section|head|includ|contain|mention", found[0])
            )
            yield Demand(f"{topic}|missing", checks, firm, reversible=len(words) == 1)


def ends(sentence: Sentence) -> Iterator[Demand]:
    for found in _AN_END.finditer(sentence.plain):
        opens = bool(found["opens"] or found["first"])
        scope = sentence.clause_before(found.start()) + found[0]
        if re.search(
            rf"\b(?:each|every) (?!(?:single )?(?:response|repl|answer|message|e-?mail|output))",
            scope,
        ):
            continue
        topic = (
            r"\b(?:start|begin|began|open|first|prefix)"
            if opens
            else r"\b(?:end|clos|finish|last|sign)"
        )
        banned = sentence.is_negated(found.start())
        phrases = _phrases(sentence, found.end())
        if (
            not phrases
            and not opens
            and re.match(r" an? (?:[\w-]+ )?question\b", sentence.plain[found.end() :])
        ):
            phrases = ["?"]
        if not phrases:
            continue
        options = {}
        if paragraph := _PARAGRAPH.search(scope):
            which = paragraph[1] or paragraph[2]
            options = {"paragraph": _ORDINALS.get(which) or int(which)} if opens else {}
        function = "starts_with" if opens else "ends_with"
        if not all(map(_is_literal, phrases)):
            # Of "Dear [name]" only the start is fixed, and of "Total: <n>" nothing at the end.
            phrases = [re.split(r"[<\[{]|\.\.\.|…", phrase)[0].strip() for phrase in phrases]
            function = function if opens else "mentions"
        if all(phrases):
            check = Check(function, phrases, options, "false" if banned else "true")
            yield Demand(f"{topic}|{re.escape(phrases[0].lower())}", [check], reversible=True)


def postscript(sentence: Sentence) -> Iterator[Demand]:
    marker = re.search(r"\bP\. ?(P\. ?)?S\b", sentence.text)
    named = re.search(r"\bpost ?-?script", sentence.plain)
    asked = named or (
        marker and re.search(r"\b(?:add|include|with|end)\b", sentence.plain[: marker.start()])
    )
    if asked and (sentence.is_note or not sentence.is_negated(asked.start())):
        pattern = r"(?i)\bP\.? ?P\.? ?S\b" if marker and marker[1] else r"(?i)\bP\.? ?S\b"
        yield Demand(r"post ?-?script|\bp\.s\b", [Check("matches", [pattern])])


def repeated_request(sentence: Sentence) -> Iterator[Demand]:
    """ "First repeat the request above word for word"."""
    found = _ASKS_TO_REPEAT.search(sentence.plain)
    if not found or sentence.source.speaker != "user" or sentence.is_negated(found.start()):
        return
    if not sentence.says(r"\b(?:first|before|then|begin\w*|start)\b"):
        return
    text = sentence.source.text
    line = text.rfind("\n", 0, sentence.start) + 1
    request = text[: line or sentence.start].strip()
    if not request or sentence.says(r"\b(?:below|following)\b"):
        request = (
            text[sentence.start :].partition("\n\n")[2].strip()
            or text[sentence.start :].partition("\n")[2].strip()
        )
    if request:
        check = Check("starts_with", [request])
        yield Demand("repeat|restate|echo", [check], repair=lambda reply: f"{request}\n\n{reply}")


def _phrases(sentence: Sentence, position: int) -> list[str]:
    text, plain = sentence.onward(position)
    lead = _BEFORE_THE_PHRASE.match(plain)
    if not lead:
        return []
    if plain.startswith('"', lead.end()):
        return sentence.listing(position + lead.end()).items
    rest = text[lead.end() :].partition("\n")[0]
    if lead["colon"] and (lead["named"] or "exact" in sentence.plain or not lead[0].strip(" :\n")):
        return re.findall(r"^.+?(?:[.!?](?= [A-Z]|$)|$)", rest.strip())
    if lead["named"] and "word" in lead["named"] and not _NOT_A_WORD.match(rest):
        return re.findall(r"^[\w'-]+", rest)
    return re.findall(r"^[A-Z]{2,}\b:?", rest)


def _is_literal(phrase: str) -> bool:
    return not re.search(r"(?<!<)<[^<>]+ [^<>]+>|\S.*[<\[{]\w[^>\]}]*[>\]}]|\.\.\.|…", phrase)


def _occurs(word: str, expect: str, number: int) -> Check:
    options = {"whole_words": False} if word[-1].isalpha() else {}
    return Check("occurrences", [word], options, expect, number)  # type: ignore[arg-type]
