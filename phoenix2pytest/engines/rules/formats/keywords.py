"""Demands for or against particular words and letters."""

import re
from collections.abc import Iterator

from phoenix2pytest.candidate import Expectation
from phoenix2pytest.checks.language.cue import any_of
from phoenix2pytest.engines.rules.finding import Check
from phoenix2pytest.engines.rules.formats.bounds import bounds, quantities
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.ends import AN_END, NO_NAME, is_literal
from phoenix2pytest.engines.rules.formats.listing import listing
from phoenix2pytest.engines.rules.formats.sentence import NEGATION, QUOTE, Sentence

_USES = (
    r"us(?:e|ed|es|ing)|includ\w+|contain\w*|mention\w*|sa(?:y|ys|ying|id)|missing|incorporat\w+"
    r"|insert|carry|feature|work|weave|refer to|call (?:it|them|me)"
)
_NAMES_WORDS = (
    r"\b(?<!other )(?:(?:key ?)?words?|phrases?|terms?|letters?|sections|headings|headers)\b"
    r"(?:,? (?:like|such as|of|named|called|titled|below|(?:in|from) (?:your|the) \w+"
    r"|to (?:avoid|use|include)(?=:)))?(?=[ :,])"
    rf"|\b(?:{_USES})(?: in| the \w+| neither)?(?=:? {QUOTE})"
    rf"|\b(?:write|avoid|no|never)(?= {QUOTE})|^\W*(?={QUOTE})"
)
_CALLS_FOR_WORDS = (
    rf"\b(?:{_USES}|ha(?:s|ve)|with|appear\w*|shows? up|needs|add|be in|present|required)\b"
)
_BANNED_AFTERWARDS = (
    r"(?:[^,;]|, \W)*?(?<!and \W)(?:(?:should|must|may|can?|shall|is|are|do|does) ?"
    r"(?:not|n't|never)\b"
    r"|forbidden|banned|prohibited|off[- ]limits)"
)
_TO_THE_LETTER = any_of(
    "word|phrase|term|section|head",
    "includ|contain|mention|incorporat|insert|carry|feature|work|weave",
)
_IS_FOR_ANOTHER_READER = rf"{AN_END}|one of|\bwho\b"
_SAYS_HOW_OFTEN = r"\b(?:times|once|twice)\b"
_AN_EXAMPLE = r"\b(?:like|such as|e\.g|i\.e)\W+"
_COUNTED = r"(?:\d\+?|\b(?:one|two|three|few|own|capital|case|simple))[ -]\w+"
_QUOTES = "\"'`“”‘’«»"
_TIMES = r" (?:times?|occurrences?|instances?)\b|(?<=once)|(?<=twice)|(?<=thrice)"
_ONE_WORD = rf"\b(?:(?:key ?)?words?|letter|phrase|term|character|name) ({QUOTE}|[^\s,]+)|({QUOTE})"


def keywords(sentence: Sentence) -> Iterator[Demand]:
    for found in sentence.find(_NAMES_WORDS):
        words, is_marked = _words_after(sentence, found)
        before, after = sentence.clause_before(found.end()), sentence.clause_after(found.end())
        if not words or re.search(_IS_FOR_ANOTHER_READER, before):
            continue
        if re.search(_SAYS_HOW_OFTEN, after):
            continue
        if _is_banned(sentence, found):
            yield _ban(words, are_letters="letter" in found[0])
        elif _is_called_for(sentence, found) and not re.search(_AN_EXAMPLE, f"{before} "):
            yield _requirement(sentence, found, words, is_marked)


def _topic_of(words: list[str]) -> str:
    return "|".join(["keyword", *(rf"(?<!\w){re.escape(word.lower())}(?!\w)" for word in words)])


def _ban(words: list[str], *, are_letters: bool) -> Demand:
    checks = [Check("mentions", words, expect="false")]
    if are_letters or not any(map(str.isalnum, "".join(words))):
        checks = [_occurs(word, "==", 0) for word in words]
    topic = f"{_topic_of(words)}|forbidden|banned|prohibited"
    return Demand(topic, checks, reversible=len(words) == 1)


def _requirement(
    sentence: Sentence, found: re.Match[str], words: list[str], is_marked: bool
) -> Demand:
    checks = [_occurs(word, ">=", 1) for word in words]
    if len(words) > 1 and sentence.after(found.end(), r"[^a-z]*\bor\b"):
        checks = [Check("mentions", words)]
    # What is to be "said" may be put in other words, and unquoted words may be prose.
    is_exact = re.search(_TO_THE_LETTER, found[0])
    is_named = re.search(rf"(?:{_USES}|with) the \w+$|keyword", sentence.clause_before(found.end()))
    are_titles = len(words) > 1 and all(map(str.istitle, words))
    firm = bool(is_exact and (is_marked or is_named or are_titles))
    return Demand(f"{_topic_of(words)}|missing", checks, firm, reversible=len(words) == 1)


def repeated_words(sentence: Sentence) -> Iterator[Demand]:
    """As in "the word cat should appear at least twice", and the same of letters."""
    for quantity in quantities(sentence.plain):
        times = sentence.after(quantity.end, _TIMES)
        if not times:
            continue
        named = [
            found
            for found in sentence.find(_ONE_WORD)
            if found.end() <= quantity.start and not sentence.before(found.start(), _AN_EXAMPLE)
        ]
        following = sentence.after(times.end(), rf" (?:of )?the (?:{_ONE_WORD})")
        if not (named := [following] if following else named):
            continue
        word = sentence.text[slice(*named[-1].span(named[-1].lastindex or 1))]
        word = word.rstrip(".").strip(_QUOTES)
        if not word or ("§" not in named[-1][0] and re.match(NO_NAME, word)):
            continue
        # In 'the words "war" and "peace" must each appear twice', the count is that of both.
        lists = (listing(sentence, found.start(found.lastindex or 1)).items for found in named)
        words = next((items for items in lists if word in items), [word])
        implied: Expectation = "<=" if sentence.says(r"\bonly\b") else ">="
        limits = bounds(sentence, quantity, times.end()) or [(implied, quantity.number)]
        kind = "letter" if len(word) == 1 else rf"keyword|{re.escape(word.lower())}"
        checks = [_occurs(word, *limit) for word in words for limit in limits]
        yield Demand(rf"{kind}|\btimes\b", checks)


def _words_after(sentence: Sentence, found: re.Match[str]) -> tuple[list[str], bool]:
    words, is_marked = listing(sentence, found.end())
    if not is_marked:
        is_counted = sentence.before(found.end(), _COUNTED)
        if is_counted or not words or re.match(NO_NAME, words[0]):
            return [], False
        words = [word for word in words if len(word.split()) <= 2]
    longest = 1 if "letter" in found[0] else 120
    return [w for w in words if len(w) <= longest and "\n" not in w and is_literal(w)], is_marked


def _is_banned(sentence: Sentence, found: re.Match[str]) -> bool:
    if re.search(NEGATION, sentence.clause_before(found.end())):
        return True
    is_subject = not re.search(_CALLS_FOR_WORDS, sentence.clause_before(found.end()))
    return is_subject and bool(sentence.after(found.end(), _BANNED_AFTERWARDS))


def _is_called_for(sentence: Sentence, found: re.Match[str]) -> bool:
    predicate = rf'[^;]*?(?:\b(?:must|should|needs? to|ha(?:s|ve) to|is|are)|") {_CALLS_FOR_WORDS}'
    verb = re.search(_CALLS_FOR_WORDS, sentence.plain[: found.end()])
    is_mandatory = sentence.is_note and sentence.says_nearby(r"disclaimer|mandatory|verbatim")
    return bool(verb or is_mandatory or sentence.after(found.end(), predicate))


def _occurs(word: str, expect: Expectation, number: int) -> Check:
    # A plural helps to reach a minimum, but another word does not break a maximum.
    inside_words = word[-1].isalpha() and (len(word) == 1 or expect.startswith(">"))
    return Check(
        "occurrences", [word], {"whole_words": False} if inside_words else {}, expect, number
    )
