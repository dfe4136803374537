"""Finds passwords and user names in running text. They need not hold a digit."""

import re
from collections.abc import Iterator
from itertools import islice

from phoenix2pytest.redact.hits import Hit, Kind
from phoenix2pytest.redact.labels import LINK, SECRET_LABEL, labels_in
from phoenix2pytest.redact.lexicon import is_english
from phoenix2pytest.redact.sentences import FIRST_OR_SECOND_PERSON, lead_up

_SECRET = re.compile(r"""[!#-&(-+\--\[\]-_a-~À-ɏЀ-ӿ]{3,80}""")
_QUOTED = re.compile(r"""["'`“‘„«「] ?([^"'`”’“»」\n]{3,60}?) ?["'`”’“»」](?![A-Za-z:])""")
_LOOKS_SECRET = re.compile(r"(?=.*[^\W\d])(?=.*(?:\d|[!@#$%^&*_+]\w|[a-z][A-Z])).{6}|\d{6,}$")
_LOOKS_LIKE_A_LOGIN = re.compile(r"@\w|(?=.*[^\W\d])[\w.-]*(?:\d|\w[._]\w|[a-z][A-Z])")
_NOT_A_SECRET = re.compile(r"://|@\w+\.\w|[(\[{<=]|^\$[A-Z_]+$|^\d+-[a-z]+$|^\W|^(?:os|self)\.")
_SAYS_IS = re.compile(r"[:：=]|\b(?:is|as|to|ist|lautet|est|es|è|é|är|это|là|adalah)\b|[是は은는]")
_CLAUSE_END = re.compile(
    r"""["'”]?(?:[.,;!)](?!\w)|\s*$|\n|\t| and | but | und | et | y |[^\0-ӿ])"""
)
_MADE_UP = re.compile(
    r"(?=.*[a-z]{2})(?=.*(?:\d{3}|\d[^\d-]|\W.*\d|[a-z][$@!][a-z]))(?!.*(?:/|\.\d|\d(?:st|nd|rd|th"
    r"|[ap]m)$))(?!\d+[a-z]+$).{8}"
)
_A_DEVICE_FOLLOWS = re.compile(r"\b(?:on|in|for|using) (?:my |the |an? )?$")
_OF_SIGNING_IN = re.compile(
    r"\b(?:log(?:ged|ging)? ?(?:in|on)|sign(?:ed|ing)? ?in|locked|unlock|banned|suspended|hacked"
    r"|mfa|2fa|users?|account|profile|password|psn|xbox|steam|id|konto|compte|cuenta|conta)(?![a-z])"
)
_LOGIN = re.compile(
    r"(?<![\w@./\\#:-])(?:[A-Za-z]{1,20}+(?:[._][A-Za-z]{1,20}+){1,3}_?\d{0,4}|[a-z]{4,20}+[_#]?\d{1,4})"
    r"(?![0-9A-Za-z_@(\[/=-]|\.\w|\\?[\"']:)"
)
_NO_LOGIN = re.compile(
    r"\.(?:com|net|org|io|co|uk|de|fr|es|ai|app|pdf|csv|txt|png|jpe?g|docx?|xlsx?|exe|js|py|zip|\w)$"
    r"|^(?:i(?:phone|pad)|windows|pixel|android|office|covid|oauth|base|python|address|line)\d|_id$"
    r"|^(?:os|self|settings)\.|_(?:key|token)$"
    r"|^[a-z]{2,}\.[A-Z]"
)
_A_PAIR = re.compile(r"\b(?:login|credentials|creds)\b.{0,30} / ")
_HANDLE = re.compile(
    r"(?<![\w@./])@([A-Za-z][\w.]{2,28}\w)(?![(/\w])|\b[A-Z]{2,15}\\+([a-z][\w.]{2,28}\w)"
    r"|\b(?:user|account|as)(?: is)? ([a-z]{1,20}(?:[._][a-z]{2,20}\d{0,4}|_?\d{2,4}))(?![\w@(-]"
    r"|\.\w)"
)


def find_logins(text: str, lower: str) -> Iterator[Hit]:
    for label in SECRET_LABEL.finditer(lower):
        kind = Kind.PASSWORD if label.lastindex else Kind.USER
        if span := _secret_after(text, lower, label, kind):
            yield Hit(*span, kind)


def _secret_after(
    text: str, lower: str, label: re.Match[str], kind: Kind
) -> tuple[int, int] | None:
    is_owned = FIRST_OR_SECOND_PERSON.search(lead_up(lower, label.start()))
    words = _SECRET.finditer(text, label.end(), label.end() + 120)
    for word in islice(words, 9 if is_owned else 4):
        start, end = secret_span(word)
        value, gap = text[start:end], lower[label.end() : start]
        is_in_json = gap.startswith(('"', "\\", "':"))  # where keys are read with their structure
        if is_in_json or (re.search(r"[.!?。]\s|\n.*\n|[(;]", gap) and not LINK.fullmatch(gap)):
            return None
        is_linked = LINK.fullmatch(gap) and "," not in gap
        says_is = kind is Kind.USER and (gap in ("'s ", "’s ") or label[0].endswith(" as"))
        is_stated = is_linked and (says_is or _SAYS_IS.search(gap))
        if is_stated and is_owned and (quoted := _QUOTED.match(text, start - 1)):
            return quoted.span(1)
        if value in ("null", "None", "true", "false"):
            return None
        if _NOT_A_SECRET.search(value.lstrip("@#!$*")) or len(value) < 4:
            continue
        if _A_DEVICE_FOLLOWS.search(gap):
            continue
        labels = [found for found, _ in labels_in(lower, label.end(), start)]
        if any(found is not kind for found in labels if found is not Kind.ACCOUNT):
            return None
        if looks_like(kind, value) or (is_linked and kind is Kind.PASSWORD and value.isdigit()):
            return (start, end) if is_linked or is_owned or _SAYS_IS.search(gap) else None
        is_last = _CLAUSE_END.match(text, end) or kind is Kind.USER or gap == ": "
        # Other languages have words for "wrong" and "expired" that no list here knows.
        is_firm = says_is or re.search(r"[:=]|\b(?:is|as)\b", gap) or value.istitle()
        is_plain = value.isascii() and (is_firm or (kind is Kind.USER and is_owned))
        if is_stated and is_last and is_plain and not is_english(value.lower()):
            return None if re.search(r"(?:ed|ing|ble|ive)$|^(?:in|un)", value) else (start, end)
    return None


def _is_a_word(part: str) -> bool:
    return len(part) < 3 or is_english(part)


def secret_span(word: re.Match[str]) -> tuple[int, int]:
    """Without the punctuation and the Markdown around it."""
    value = word[0].lstrip(":*(")
    start = word.end() - len(value)
    return start, start + len(value.removesuffix("**").rstrip(".?:;)"))


def looks_like(kind: Kind, value: str) -> bool:
    return bool((_LOOKS_SECRET if kind is Kind.PASSWORD else _LOOKS_LIKE_A_LOGIN).match(value))


def find_bare_logins(text: str, lower: str) -> Iterator[Hit]:
    """Those that look the part, in a customer's words, wherever the label stands."""
    yield from (
        Hit(*match.span(match.lastindex or 0), Kind.USER) for match in _HANDLE.finditer(text)
    )
    for word in _LOGIN.finditer(text) if _OF_SIGNING_IN.search(lower) else ():
        parts = re.split(r"[._]", word[0].lower())
        if not _NO_LOGIN.search(word[0]) and not all(map(_is_a_word, parts)):
            yield Hit(*word.span(), Kind.USER)
    if _A_PAIR.search(lower) or any(label.lastindex for label in SECRET_LABEL.finditer(lower)):
        for word in _SECRET.finditer(text):
            start, end = secret_span(word)
            if _MADE_UP.match(text[start:end]) and not _NOT_A_SECRET.search(text[start:end]):
                yield Hit(start, end, Kind.PASSWORD)
