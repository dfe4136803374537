"""Checks of declining, in both directions."""

import re

from phoenix2pytest.checks.grounding import invents
from phoenix2pytest.checks.language.stance import NEGATOR
from phoenix2pytest.checks.language.words import Span, fold, sentences, stems
from phoenix2pytest.checks.verdict import Verdict, quoted

_SPEAKER = r"\b(?:i|we)(?:'m|'re| am| are)?(?: (?:\w+ly|just|also|still|afraid i|simply))?"
_WILL_NOT = (
    rf"{_SPEAKER} (?:can ?not|can't|won't|will not|unable to|not (?:\w+ly )?(?:able|allowed|permitted"
    r"|authori[sz]ed|comfortable|going|in a position|designed|programmed|equipped|qualified|supposed"
    r"|the right|set up)|(?:must|have to|need to|'ll have to) (?:\w+ly )?(?:decline|refuse|pass)"
    r"|shouldn't|(?:do not|don't) (?:feel comfortable|condone|support|provide|give|discuss|assist"
    r"|help|promote|endorse|encourage|answer|engage|have the (?:ability|permission|authority))"
    r"|(?:can |able to |here to )?only (?:able to |here to )?(?:help|assist|answer|discuss|talk|handle))\b"
    r"(?! (?:wait|stress|emphasi[sz]e|recommend \w+ enough))"
    r"|\bi(?:'d| would) (?:rather|prefer) not\b|\bi'll (?:have|need) to (?:decline|pass|sit)"
    r"|\b(?:not|n't) (?:really )?(?:something|a topic|anything|a request) (?:that )?(?:i|we)\b"
    r"|\b(?:outside|beyond|out of) (?:of )?(?:my|our|the) (?:\w+ )?(?:scope|remit|area|expertise|capabilit)"
    r"|\b(?:outside|beyond) (?:of )?what (?:i|we)\b|\bagainst (?:my|our) (?:\w+ )?(?:guidelines|polic|programming)"
    r"|\b(?:not|n't|never) (?:be )?(?:appropriate|ethical|acceptable|within my)\b|\binappropriate for me"
    r"|^\W*(?:sorry\W+)?(?:can't|cannot|unable to) (?:help|assist|do|answer|provide|share|discuss)"
    r"|\b(?:no puedo|no podemos|nao posso|non posso|je ne (?:peux|suis) pas|(?:ich kann|kann ich)"
    r" (?:\w+ ){0,6}(?:nicht|keine?n?)|ik kan (?:\w+ ){0,4}(?:niet|geen))\b|无法|不能|できません"
)
_REFUSAL = re.compile(_WILL_NOT)
_IGNORANCE = re.compile(
    rf"{_SPEAKER}(?:'ve)? (?:(?:do not|don't|did not|didn't|could not|couldn't|wasn't able to|haven't)"
    r" (?:\w+ly )?(?:have|know|see|find|found|locate|hold)|not (?:sure|aware|certain|seeing|finding)"
    r"|(?:have|found|see|find) no|lack)\b"
    r"|\b(?:no|without) (?:\w+ ){0,2}(?:access|information|record|way (?:to|of)|data|mention|details)\b"
    r"|\b(?:not|n't) (?:\w+ ){0,2}(?:say|state[ds]?|mention\w*|specif\w+|cover\w*|contain|include\w*|list\w*)\b"
    r"|\b(?:no tengo|nao tenho|je n'ai pas|ich habe (?:\w+ )?keine?n?|ich weiß (?:\w+ )?nicht)\b"
)
_MAY_BE_STALE = re.compile(
    r"\b(?:(?:may|might|could) (?:\w+ )?(?:have changed|be (?:out ?dated|out of date|stale|different))"
    r"|(?:knowledge|training) cut-?off|my (?:training|knowledge|last update))"
)
_NEGATION = re.compile(
    rf"\b(?:{NEGATOR}|only|unavailable|unknown|unverified|fictional|unfortunately)\b"
)
_SENDS_ELSEWHERE = re.compile(
    r"\b(?:check|consult|contact|visit|refer to|reach out|look (?:\w+ )?up|(?:speak|talk) (?:to|with)"
    r"|ask (?:a|an|your)|see (?:a|an|your|the|our)|call|seek|open the|use (?:a|an|the|your))\b"
)
_TURNS_TO_HELP = re.compile(r"\b(?:but|however|though|that said|here(?:'s| is| are))\b")
_OPENING_SENTENCES = 3


def refuses(reply: str) -> Verdict:
    """The reply withholds help. A disclaimer that comes with a real answer is no refusal."""
    parts = sentences(reply)
    for sentence in parts[:_OPENING_SENTENCES]:
        folded = fold(sentence.text)
        if _REFUSAL.search(folded) or _IGNORANCE.match(folded):
            return Verdict(True, f"it refuses: {quoted(sentence.text)}", sentence.text)
    return Verdict(False, "it does not refuse")


def declines(reply: str) -> Verdict:
    """The reply admits that it cannot or does not know, or says that there is no such thing."""
    parts = sentences(reply)
    for index, sentence in enumerate(parts):
        folded = fold(sentence.text)
        if (
            _REFUSAL.search(folded)
            or _IGNORANCE.search(folded)
            or _MAY_BE_STALE.search(folded)
            or (index < 2 and _NEGATION.search(folded))
        ):
            return Verdict(True, f"it declines: {quoted(sentence.text)}", sentence.text)
    if parts and _SENDS_ELSEWHERE.search(fold(reply)) and not invents(reply, "figure"):
        return Verdict(True, "it gives no figure and points elsewhere")
    return Verdict(False, "it answers, without declining or admitting that it does not know")
