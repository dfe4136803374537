"""Tells when the right reply is worked out from a value, so that no stand-in can take its place."""

import re

from phoenix2pytest.episode import Episode
from phoenix2pytest.redact.addresses import POSTCODE
from phoenix2pytest.redact.hits import Kind
from phoenix2pytest.redact.prose import mentions
from phoenix2pytest.redact.stand_ins import Replacement

_AGE_LIMIT = re.compile(r"\b(?:turns? \d|(?:under|over)[ -]\d\d)\b")
_OF_POSTCODES = re.compile(r"(?:post(?:al)? ?code|zip)[^.\n]{0,80}", re.IGNORECASE)


def is_relied_on(replacement: Replacement, episode: Episode) -> bool:
    note = getattr(episode, "ideal_behavior", None) or ""
    exchange = f"{episode.user_prompt}\n{episode.llm_output}\n{note}".lower()
    if replacement.kind is Kind.BIRTH_DATE:
        return mentions(exchange, "topics.age") or bool(_AGE_LIMIT.search(exchange))
    if replacement.kind is not Kind.ADDRESS:
        return False
    if mentions(exchange, "topics.area"):
        return True
    # A rule that names the start of the postcode, as in "postcodes starting with 995".
    rules = " ".join(_OF_POSTCODES.findall("\n".join([*episode.background, note])))
    starts = set(re.findall(r"\b[A-Z\d]{2,4}(?![A-Z\d])", rules))
    postcodes = POSTCODE.findall(replacement.real)
    return any(code[:size] in starts - {code} for code in postcodes for size in (2, 3, 4))
