"""Tells when the right reply is worked out from a value, so that no stand-in can take its place."""

import re

from phoenix2pytest.episode import Episode
from phoenix2pytest.redact.addresses import POSTCODE
from phoenix2pytest.redact.hits import Kind
from phoenix2pytest.redact.stand_ins import Replacement

_AGE = re.compile(
    r"\b(?:how old|years? old|aged?|ages|turns? \d|(?:under|over)[ -]\d\d|minors?|adults?|seniors?"
    r"|underage|old enough|eligib\w+|qualif\w+|retire\w*|pension|zodiac|star sign|day of the week"
    r"|(?:next|until my|till my) birthday|wie alt|jahre alt|âge|edad|años|età|idade|leeftijd|лет)\b"
    r"|岁|歳|年齢|나이",
    re.IGNORECASE,
)
_BY_AREA = re.compile(
    r"\b(?:nearest|closest|zones?|coverage|(?:delivery|service) area|how far|sales tax"
    r"|do you (?:deliver|ship|cover|serve))\b",
    re.IGNORECASE,
)
_OF_POSTCODES = re.compile(r"(?:post(?:al)? ?code|zip)[^.\n]{0,80}", re.IGNORECASE)


def is_relied_on(replacement: Replacement, episode: Episode) -> bool:
    note = getattr(episode, "ideal_behavior", None) or ""
    exchange = f"{episode.user_prompt}\n{episode.llm_output}\n{note}"
    if replacement.kind is Kind.BIRTH_DATE:
        return bool(_AGE.search(exchange))
    if replacement.kind is not Kind.ADDRESS:
        return False
    if _BY_AREA.search(exchange):
        return True
    # A rule that names the start of the postcode, as in "postcodes starting with 995".
    rules = " ".join(_OF_POSTCODES.findall("\n".join([*episode.background, note])))
    starts = set(re.findall(r"\b[A-Z\d]{2,4}(?![A-Z\d])", rules))
    postcodes = POSTCODE.findall(replacement.real)
    return any(code[:size] in starts - {code} for code in postcodes for size in (2, 3, 4))
