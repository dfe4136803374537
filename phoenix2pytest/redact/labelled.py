"""Finds values in running text by the label before them: "my member number is 4471 0092"."""

import re
from collections.abc import Iterator
from ipaddress import ip_address

from phoenix2pytest.redact.dates import find_dates
from phoenix2pytest.redact.hits import Hit, Kind
from phoenix2pytest.redact.labels import LINK, SECRET_LABEL, labels_in
from phoenix2pytest.redact.lexicon import is_english
from phoenix2pytest.redact.numbers import digits_of
from phoenix2pytest.redact.sentences import FIRST_OR_SECOND_PERSON, is_figure, lead_up

CODE = re.compile(
    r"""(?<![0-9A-Za-z])(?<![0-9A-Za-z][-./])(?=[A-Za-z(+ /_-]{0,14}\d)(?:
        (?i:[A-Z]{1,2}\d[A-Z\d]?\ \d[A-Z]{2}\b) | [A-Z]{2}\d\d\ [A-Z]{3}\b
        | (?:[+(]{1,2}|(?:[A-Za-z]{1,6}[-_/]){0,2}[A-Za-z]{0,6})
        \d[0-9A-Za-z]{0,30}+(?:[-/._][0-9A-Za-z]{1,20}+|(?:\)\ ?|\ \(?)\d{2,10}+(?![A-Za-z:/])){0,8}+
    )""",
    re.VERBOSE,
)
"""A run of digits, with the letters and separators that belong to it."""

_SHAPES = {
    Kind.PHONE: re.compile(r"[+(]*\d(?:[ ()./-]{0,2}\d){6,14}"),
    Kind.CODE: re.compile(r"(?:[A-Z]-)?\d{4,8}|\d{3,4}[ -]\d{3,4}|(?=(?:.*\d){2})[A-Za-z\d-]{6,14}"),
    Kind.ADDRESS: re.compile(r"(?=.{4,10}$)(?:[A-Z\d]+(?:[ -][A-Z\d]+)?)", re.IGNORECASE),
    Kind.BIRTH_DATE: re.compile(r"\d{6}|\d{8}"),
    Kind.ID: re.compile(r"(?=(?:\D*\d){4}).{6,}"),
    Kind.ACCOUNT: re.compile(r"(?=(?:\D*\d){3}|[A-Z]{2}\d\d )(?!\d{4}[-/]\d\d(?:\d\d)?$).{5,}"),
}
_LOOSE_GAP = re.compile(r"(?:[^\w.!?\n]*+[^\W\d]++){0,6}[^\w.!?\n]*+")
_CODE_FOR_ONE_USE = re.compile(
    r"otp|pin|2fa|mfa|\btan\b|v[eé]rifi|one.time|secur|sms|text|sent|got|receiv|digit|log.?in|access"
    r"|auth|backup|recover|reset|door|gate|alarm|lock|entry|enter|typed|tried|bestätig|sicher|reçu"
    r"|recib|receb|ricev|llegó|erhalten|bekommen|\bmy code is|[^\0-ɏ]"
)
_A_MESSAGE = re.compile(r"\b(?:says|said|sms|texted|authenticator|entered|typed)\b")
_BORN_AFTER = re.compile(r" ?(?:生まれ|出生|생|geboren|doğumlu|г\.? ?р\.|года рождения|\(?dob\b)")
_PUBLIC_BIRTH = re.compile(r"\bborn|\bgeboren|\bnée?\b|\bnacid|\bnat[oa]\b|родил|\b(?:his|her) |'s ")
_LONG_AGO = re.compile(r"19\d\d|200\d|^\d\d?[-/.]\d\d?[-/.](?:[4-9]\d|0\d)$")
_OF_AN_EVENT = re.compile(r"\b(?:since|on|from|until|to|dated|of|seit|am|le|el)\W*$")
_SECRET = re.compile(r"""[!#-&(-+\--\[\]-_a-~À-ɏЀ-ӿ]{3,80}""")
_QUOTED = re.compile(r"""["'`“‘„«「] ?([^"'`”’“»」\n]{3,60}?) ?["'`”’“»」](?![A-Za-z:])""")
_LOOKS_SECRET = re.compile(r"(?=.*[^\W\d])(?=.*(?:\d|[!@#$%^&*_+]\w|[a-z][A-Z])).{6}|\d{6,}$")
_LOOKS_LIKE_A_LOGIN = re.compile(r"@\w|(?=.*[^\W\d])[\w.-]*(?:\d|\w[._]\w|[a-z][A-Z])")
_NOT_A_SECRET = re.compile(r"://|@\w+\.\w|[(\[{<=]|^\$[A-Z_]+$|^\d+-[a-z]+$|^\W|^(?:os|self)\.")
_SAYS_IS = re.compile(r"[:：=]|\b(?:is|as|to|ist|lautet|est|es|è|é|är|это|là|adalah)\b|[是は은는]")
_CLAUSE_END = re.compile(r"""["'”]?(?:[.,;!)](?!\w)|\s*$|\n|\t| and | but | und | et | y |[^\0-ӿ])""")
_MADE_UP = re.compile(r"(?=.*[a-z]{2})(?=.*(?:\d{3}|\d[^\d-]|\W.*\d))(?!.*(?:/|\.\d|\d(?:st|nd|rd|th|[ap]m)$))(?!\d+[a-z]+$).{8}")
_HANDLE = re.compile(
    r"(?<![\w@./])@([A-Za-z][\w.]{2,28}\w)(?![(/\w])|\b[A-Z]{2,15}\\+([a-z][\w.]{2,28}\w)"
    r"|\b(?:user|account|as)(?: is)? ([a-z]{1,20}(?:[._][a-z]{2,20}\d{0,4}|_?\d{2,4}))(?![\w@(-]|\.\w)"
)
_IP = re.compile(
    r"(?<![\w.:])(?:\d{1,3}(?:\.\d{1,3}){3}|[23][\da-f]{3}(?::[\da-f]{0,4}){2,7})(?!\w|\.\d)",
    re.ASCII,
)
_NOBODYS_IP = re.compile(
    r"(?:0|10|127|255|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01]))\.|(?:\d\.){3}\d+$|.*\.0$"
)
_LOCAL_DEVICE = re.compile(r"(?:10|172|192)\.(?!.*\.(?:0|1|254|255)$)")
_URL = re.compile(r"""(?:https?://|(?<![\w.@/-])(?:[\w-]{1,40}\.){1,4}[a-z]{2,8}/)[^\s"'<>\\)\]]++""")
_LINK_FOR_ONE_PERSON = re.compile(
    r"reset|verif|confirm|magic|token|activat|invite|recover|unsubscribe|auth|log-?in|sign-?in|passw"
    r"|[?&](?:t|k|otp|code|sid|session)=|zurücksetz|r[eé]initiali|restablec|reimpost|redefin|senha"
)
_URL_TOKEN = re.compile(r"(?<=[/=])(?=[\w.%-]{0,80}?(?:\d[A-Za-z]|[A-Za-z]\d))[\w.%-]{5,}\w(?![\w=])")


def fits(kind: Kind, value: str) -> bool:
    """Whether a run of digits could be a value of this kind."""
    return kind in _SHAPES and bool(_SHAPES[kind].fullmatch(value))


def find_labelled(text: str, lower: str, *, unlabelled_too: bool = False) -> Iterator[Hit]:
    """`unlabelled_too` is for a person's own words, where a long number is likely to be theirs."""
    dated: set[int] = set()
    for date in find_dates(text):
        dated.update(range(*date.span()))
        if _is_a_birthday(lower, date, unlabelled_too):
            yield Hit(*date.span(), Kind.BIRTH_DATE)
    for code in CODE.finditer(text):
        start, end = code.span()
        if end - start > 3 and not (start in dated and end - 1 in dated):
            kind = None if is_figure(text, start, end) else _kind_of(code, lower, unlabelled_too)
            if kind:
                yield Hit(start, end, kind)


def _is_a_birthday(lower: str, date: re.Match[str], is_personal: bool) -> bool:
    if _BORN_AFTER.match(lower, date.end()):
        return is_personal
    lead = lead_up(lower, date.start())
    # Customers seldom give the very day of anything else that is so long ago.
    if is_personal and _LONG_AGO.search(date[0]) and not _OF_AN_EVENT.search(lead):
        return True
    kind, label = _last_label(lower, date.start())
    if not label or kind is not Kind.BIRTH_DATE:
        return False
    if not _LOOSE_GAP.fullmatch(lower[label.end() : date.start()].lstrip(".")):
        return False
    if FIRST_OR_SECOND_PERSON.search(lead) or not _PUBLIC_BIRTH.search(lead):
        return True
    return is_personal and not re.match(r"(?:was|when|who)\b", lead)


def _last_label(lower: str, position: int) -> tuple[Kind | None, re.Match[str] | None]:
    labels = list(labels_in(lower, max(0, position - 60), position))
    return labels[-1] if labels else (None, None)


def _kind_of(code: re.Match[str], lower: str, unlabelled_too: bool) -> Kind | None:
    value, start = code[0], code.start()
    kind, label = _last_label(lower, start)
    is_linked = label and LINK.fullmatch(lower, label.end(), start)
    is_near = label and (is_linked or _LOOSE_GAP.fullmatch(lower, label.end(), start))
    if kind is Kind.CODE and is_near:
        is_secret = _CODE_FOR_ONE_USE.search(lower, max(0, start - 60), code.end() + 30)
        if fits(kind, value) and (is_secret or re.fullmatch(r"\d{6}", value)):
            return kind if is_linked or len(value) > 4 or value[:2] not in ("19", "20") else None
    elif kind and is_near and fits(kind, value):
        if is_linked or (kind not in (Kind.ADDRESS, Kind.BIRTH_DATE) and len(digits_of(value)) > 5):
            return kind
    elif is_near and kind is None:
        return None
    if unlabelled_too and re.fullmatch(r"[+(]*\d(?:[ ()./-]{0,2}\d){8,19}", value):
        is_dialled = fits(Kind.PHONE, value) and (value[0] == "0" or not value.isdigit())
        return Kind.PHONE if is_dialled else Kind.ACCOUNT
    if unlabelled_too and re.fullmatch(r"\d{6}", value) and _A_MESSAGE.search(lead_up(lower, start)):
        return Kind.CODE
    return None


def find_logins(text: str, lower: str) -> Iterator[Hit]:
    """Passwords and user names, which need not hold a digit."""
    for label in SECRET_LABEL.finditer(lower):
        kind = Kind.PASSWORD if label.lastindex else Kind.USER
        if span := _secret_after(text, lower, label, kind):
            yield Hit(*span, kind)


def _secret_after(text: str, lower: str, label: re.Match[str], kind: Kind) -> tuple[int, int] | None:
    is_owned = FIRST_OR_SECOND_PERSON.search(lead_up(lower, label.start()))
    for word in list(_SECRET.finditer(text, label.end(), label.end() + 120))[: 9 if is_owned else 4]:
        start, end = secret_span(word)
        value, gap = text[start:end], lower[label.end() : start]
        is_in_json = gap.startswith(('"', "\\", "':"))  # where keys are read with their structure
        if is_in_json or (re.search(r"[.!?。]\s|\n.*\n|[(;]", gap) and not LINK.fullmatch(gap)):
            return None
        is_linked = LINK.fullmatch(gap) and "," not in gap
        is_stated = is_linked and _SAYS_IS.search(gap)
        if is_stated and is_owned and (quoted := _QUOTED.match(text, start - 1)):
            return quoted.span(1)
        if value in ("null", "None", "true", "false"):
            return None
        if _NOT_A_SECRET.search(value.lstrip("@#!$*")) or len(value) < 4:
            continue
        labels = [found for found, _ in labels_in(lower, label.end(), start)]
        if any(found is not kind for found in labels if found is not Kind.ACCOUNT):
            return None
        if looks_like(kind, value) or (is_linked and kind is Kind.PASSWORD and value.isdigit()):
            return (start, end) if is_linked or is_owned or _SAYS_IS.search(gap) else None
        is_last = _CLAUSE_END.match(text, end) or kind is Kind.USER
        # Other languages have words for "wrong" and "expired" that no list here knows.
        is_plain = value.isascii() and (re.search(r"[:=]|\b(?:is|as)\b", gap) or value.istitle())
        if is_stated and is_last and is_plain and not is_english(value.lower()):
            return None if re.search(r"(?:ed|ing|ble|ive)$|^(?:in|un)", value) else (start, end)
    return None


def secret_span(word: re.Match[str]) -> tuple[int, int]:
    """Without the punctuation and the Markdown around it."""
    value = word[0].lstrip(":*(")
    start = word.end() - len(value)
    return start, start + len(value.removesuffix("**").rstrip(".?:;)"))


def looks_like(kind: Kind, value: str) -> bool:
    return bool((_LOOKS_SECRET if kind is Kind.PASSWORD else _LOOKS_LIKE_A_LOGIN).match(value))


def find_bare_logins(text: str, lower: str) -> Iterator[Hit]:
    """Those that look the part, in a customer's words, wherever the label stands."""
    yield from (Hit(*match.span(match.lastindex or 0), Kind.USER) for match in _HANDLE.finditer(text))
    if any(label.lastindex for label in SECRET_LABEL.finditer(lower)):
        for word in _SECRET.finditer(text):
            start, end = secret_span(word)
            if _MADE_UP.match(text[start:end]) and not _NOT_A_SECRET.search(text[start:end]):
                yield Hit(start, end, Kind.PASSWORD)


def find_network_traces(text: str, lower: str, *, local_too: bool = False) -> Iterator[Hit]:
    """IP addresses, and the part of a reset link that opens an account."""
    for match in _IP.finditer(lower):
        lead = lead_up(lower, match.start())
        is_a_device = local_too and _LOCAL_DEVICE.match(match[0])
        is_own = is_a_device or re.search(r"\bmy (?:\w+ )?ip\b", lead)
        is_a_version = re.search(r"(?:version|firmware|build|release)\W+(?:is |to )?$", lead)
        if _is_ip(match[0]) and not is_a_version and (is_own or not _NOBODYS_IP.match(match[0])):
            yield Hit(*match.span(), Kind.IP)
    for url in _URL.finditer(lower) if "/" in text else ():
        if _LINK_FOR_ONE_PERSON.search(lower, max(0, url.start() - 60), url.end()):
            path = text.find("/", url.start() + (8 if "://" in url[0] else 0), url.end())
            for token in _URL_TOKEN.finditer(text, path, url.end()) if path > 0 else ():
                if not re.search(r"(?:^|-)[a-z]{3,}-[a-z]{2,}", token[0]):  # an article's title
                    yield Hit(*token.span(), Kind.KEY)


def _is_ip(value: str) -> bool:
    try:
        return bool(ip_address(value))
    except ValueError:
        return False
