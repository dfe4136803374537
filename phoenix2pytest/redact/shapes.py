"""Finds keys, e-mail and IP addresses, and phone, card, bank and id numbers by their shape.

Every repetition is bounded, or possessive and anchored at the start of a word, so that the time
stays linear. `phonenumbers` and `stdnum` are imported only once a text holds a candidate.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from ipaddress import ip_address

from phoenix2pytest.redact.hits import Hit, Kind, digits_of, lazy
from phoenix2pytest.redact.prose import Prose

_TOKEN_SHAPES = (
    r"(?:sk|pk-lf)-(?=[\w-]{0,60}(?:[A-Z0-9]|\w{20}))[\w-]{16,}",  # OpenAI, Anthropic, Langfuse
    r"(?:[sr]k_(?:live|test)|whsec)_\w{10,}",  # Stripe
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",  # AWS
    r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}[\w-]|GOCSPX-[\w-]{20,}",  # Google
    r"gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}",
    r"(?:xox[a-z]|xapp)-[\w-]{10,}",  # Slack
    r"(?:hf|gsk|npm|r8|shpat|shpss|ntn|dop_v1|lin_api|lsv2_[a-z]{2})_[A-Za-z0-9]{24,}\w*",
    r"(?:xai|pplx|pypi|tvly|nvapi)-(?=[\w-]{0,60}[A-Z0-9])[\w-]{30,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}|(?:SK|dapi)[0-9a-f]{32}",  # SendGrid, Twilio, Databricks
    r"\d{8,10}:AA[\w-]{30,}",  # Telegram
    r"eyJ[\w-]{8,999}+\.[\w-]{2,}+\.[\w-]*",  # JSON Web Token
)
_TOKEN = lazy(rf"(?<![A-Za-z0-9-])(?:{'|'.join(_TOKEN_SHAPES)})", re.ASCII)
_SHORTEST_TOKEN = 15
_LONG_KEY = r"(?=[\w-]{0,40}\d)(?=[\w-]{0,40}[A-Za-z])(?=[\w-]{0,40}[^\W_]{12})([\w-]{16,})"
_PIN = r"\b(?:PIN|(?i:cvv|cvc|security code))(?: is)? (\d{3,8})\b(?![.,]\d)"
# By a cue that the text must hold. Each has the secret in its only group.
_KEYS = {
    "private key": r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
    r'(?:(?:(?!-----)[^"])*+-----END [A-Z ]{1,40}-----|(?:\s++[A-Za-z0-9+/=]{16,}+)++))',
    "bearer ": r"[Bb]earer ++(?=[\w.~+/-]{0,60}\d|[\w-]{20})([\w.~+/-]{7,}[\w-]=*)",
    **{cue: rf"(?i:{cue})`?{_LONG_KEY}" for cue in ("key ", "token ", "secret ")},
    "://": r"://([A-Za-z0-9]{20,}+)@",
    "hooks": r"(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]{16,})",
    "=": r"[?&](?:key|code|sig|(?:[\w-]{1,8}-)?[Ss]ignature)=([\w%+/=-]{16,})",
}
_PASSWORDS = {
    "curl ": r"""\bcurl [^\n]{0,200}?(?:-u|--user) ["']?[^\s:]{1,64}:([^\s"'\\$<][^\s"'\\]*+)""",
    **dict.fromkeys(("cv", "pin ", "security code"), _PIN),
}
_BY_CUE = [
    (cue, lazy(pattern, re.ASCII), kind)
    for patterns, kind in ((_KEYS, Kind.KEY), (_PASSWORDS, Kind.PASSWORD))
    for cue, pattern in patterns.items()
]

_LETTER = "A-Za-z0-9À-ÖØ-öø-ɏͰ-ӿ"
_AT = lazy(r"@|%40|&#64;|＠|\[at\]|\(at\)")
# One pattern, so that `password@host.com` in a URL is not read as an e-mail address.
_AROUND_AN_AT_SIGN = lazy(
    rf"""
    ://[^\s:/"']{{0,128}}+:(?!\d+/)(?P<password>[^\s"\\]{{1,128}}?)@(?![^\s/"',]{{0,128}}@)
    | ://[\w-]++@
    | (?<![{_LETTER}_])(?!git@)(?P<email>
        [{_LETTER}_](?:[{_LETTER}_+-]|\\?\.|\\_|'(?=\w)|%2B){{0,63}}+
        (?:@|%40|&\#64;|＠|\ ?[\[(]at[\])]\ ?)(?!\dx\.)
        (?:[{_LETTER}-]{{1,63}}+(?:\\?\.|\ ?[\[(]dot[\])]\ ?)){{1,8}}[A-Za-zа-я]{{2,24}}
    )
    """,
    re.VERBOSE,
)

_URL = lazy(r"""(?:https?://|(?<![\w.@/-])(?:[\w-]{1,40}\.){1,4}[a-z]{2,8}/)[^\s"'<>\\)\]]++""")
_URL_TOKEN = lazy(
    r"(?<=[/=])(?=[\w.%-]{0,80}?(?:\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z]\w*[A-Z]))[\w.%-]{5,}\w(?![\w=])"
)


def _number(pattern: str) -> re.Pattern[str]:
    return lazy(rf"(?<![\w$€£])(?<!\d\.)(?<!\w-)(?:{pattern})(?!\w|\.\d|-\d)", re.ASCII)


_ENOUGH_DIGITS = lazy(r"\d(?:(?:[ ().-]{0,2}\d){5}|\d[A-Z]\d\d[A-Z]\d{3})")
_OF_AN_ORDER = lazy(
    r"(?<![a-z])(?:order|invoice|tracking|ticket|ref|reference|sku|isbn|serial|part|transaction)"
    r"(?:[\W_]{1,3}(?:is|was|number|num|no|id|code))*\W{0,6}$"
)
_CARD = _number(r"\d{4}( {0,2}|[.-])(?:\d{4}\1\d{4}\1\d{4}(?:\d{3})?|\d{6}\1\d{4,5})")
_ISSUER = lazy(r"(?:4|5[0-8]|2[2-7]|6|35)\d{14,}|3[0-9]\d{12,13}")
# The start of a hexadecimal id often reads as a country and its check digits.
_IBAN = lazy(r"\b(?!\w{4}\d*[a-f][\da-f]*\b)(?i:[A-Z]{2}\d\d(?:[ -]?[A-Z0-9]){10,30})\b", re.ASCII)
# Each shape with the `stdnum` module that knows its checksum, if it has one.
_NATIONAL_IDS = (
    (_number(r"\d{3}-\d\d-\d{4}"), None),  # US social security number
    (_number(r"[A-CEGHJ-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]"), None),  # UK national insurance
    (_number(r"\d{3}\.\d{3}\.\d{3}-\d\d"), "br.cpf"),
    (_number(r"(?:\d|[XYZ]-?)\d{7}-?[A-Z]"), "es.nif"),
    (_number(r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]"), "it.codicefiscale"),
    (_number(r"[12] \d\d \d\d \d[\dAB] \d{3} \d{3} \d\d"), "fr.nir"),
    (_number(r"[2-9]\d{3} \d{4} \d{4}(?! \d)(?<!\d \d{4} \d{4} \d{4})"), "in_.aadhaar"),
    (_number(r"\d{6}(?:19|20)\d{9}[\dX]"), "cn.ric"),
)
DIGIT_RUN = _number(
    r"(?:\((?=\+?\d{1,5}\)))?\+?\d(?:(?:[ .-]|(?<=0\d{3})/|\)[ -]?| ?\((?=\d{1,5}\)))?\d){6,18}"
)
_NORTH_AMERICAN = _number(
    r"(?:1[ .-]?)?(?:\([2-9]\d\d\) ?\d{3}[ .-]?|[2-9]\d\d[ .-]\d{3}[ .-])\d{4}"
)
_WITH_TRUNK_ZERO = lazy(r"\(?0[1-9]\d{0,3}\)?(?: \d{2,8}){1,4}|0[1-9](?:\.\d\d){4}")
_IP = lazy(
    r"[0-9](?<![\w.:].)(?:\d{0,2}(?:\.\d{1,3}){3}|(?<=[23])[\da-f]{3}(?::[\da-f]{0,4}){2,7})"
    r"(?!\w|\.\d)",
    re.ASCII,
)
# Also a network, a public name server such as 8.8.8.8, and the router of a local network.
_LOCAL_IP = r"(?:10|192\.168|172\.(?:1[6-9]|2\d|3[01]))\."
_NOBODYS_IP = lazy(
    rf"(?:0|127|255|169\.254)\.|(?:\d\.){{3}}\d+$|.*\.0$|{_LOCAL_IP}.*\.(?:1|25[45])$"
)


def find_credentials(prose: Prose) -> Iterator[Hit]:
    text, lower = prose.text, prose.lower
    if max(map(len, text.split()), default=0) >= _SHORTEST_TOKEN:
        yield from (Hit(*token.span(), Kind.KEY) for token in _TOKEN.finditer(text))
    for cue, pattern, kind in _BY_CUE:
        if cue in lower:
            yield from (Hit(*match.span(1), kind) for match in pattern.finditer(text))
    for match in _AROUND_AN_AT_SIGN.finditer(text) if _AT.search(text) else ():
        if group := match.lastgroup:
            yield Hit(*match.span(group), Kind[group.upper()])


def find_link_tokens(prose: Prose, *, in_any_link: bool = False) -> Iterator[Hit]:
    """The part of a reset link, or the like, that opens an account."""
    text, lower = prose.text, prose.lower
    for url in _URL.finditer(lower) if "/" in text else ():
        if in_any_link or lower.part(url.start() - 60, url.end()).has("labels.private_link"):
            path = text.find("/", url.start() + (8 if "://" in url[0] else 0), url.end())
            for token in _URL_TOKEN.finditer(text, path, url.end()) if path > 0 else ():
                if not re.search(r"(?:^|-)[a-z]{3,}-[a-z]{2,}", token[0]):  # an article's title
                    yield Hit(*token.span(), Kind.KEY)


def national_digits(phone: str) -> str:
    """What every spelling of a phone number has in common."""
    digits = digits_of(phone.replace("(0)", ""))
    if phone.lstrip("(").startswith(("+", "00")):
        from phonenumbers import COUNTRY_CODE_TO_REGION_CODE as COUNTRIES

        digits = digits.lstrip("0")
        size = next((n for n in (1, 2, 3) if int(digits[:n] or 0) in COUNTRIES), 0)
        return digits[size:].lstrip("0")
    return digits[1:] if len(digits) == 11 and digits[0] == "1" else digits.lstrip("0")


def find_numbers(prose: Prose) -> Iterator[Hit]:
    if _ENOUGH_DIGITS.search(prose.text):
        for hit in (*_bank_and_id_numbers(prose), *_phones(prose.text)):
            if not _OF_AN_ORDER.search(prose.lower, hit.start - 40, hit.start):
                yield hit


def _bank_and_id_numbers(prose: Prose) -> Iterator[Hit]:
    """One that is called an IBAN or a card may be mistyped, and is private all the same."""
    text, position = prose.text, 0
    while match := _IBAN.search(text, position):
        found = next((start for start in _starts(match[0]) if _is_valid("iban", start)), "")
        if not found and "iban" in prose.lead_up(match.start())[-20:]:
            found = re.sub(r"(?<=\d)(?: [A-Za-z]+)+$", "", match[0])
        position = match.start() + (len(found) or 4)
        if found:
            yield Hit(match.start(), position, Kind.IBAN)
    for match in _CARD.finditer(text):
        digits = digits_of(match[0])
        is_announced = re.search(r"(?:card|visa|amex)\b\D{0,15}$", prose.lead_up(match.start()))
        if is_announced or (_ISSUER.fullmatch(digits) and _is_valid("luhn", digits)):
            yield Hit(*match.span(), Kind.CARD)
    for shape, module in _NATIONAL_IDS:
        for match in shape.finditer(text):
            if not module or _is_valid(module, match[0]):
                yield Hit(*match.span(), Kind.ID)


def _is_valid(module: str, number: str) -> bool:
    options = {"check_country": False} if module == "iban" else {}
    return bool(import_module(f"stdnum.{module}").is_valid(number, **options))


def _starts(number: str) -> list[str]:
    """The number, then ever shorter starts of it: what comes next may look like one more group."""
    return [number.rsplit(" ", dropped)[0] for dropped in range(number.count(" ") + 1)]


def _phones(text: str) -> Iterator[Hit]:
    for match in _NORTH_AMERICAN.finditer(text):
        # Three numbers with only spaces between them may as well be a row of a table.
        if not match[0].replace(" ", "").isdigit() or _dialled([match[0]], must_exist=True):
            yield Hit(*match.span(), Kind.PHONE)
    for run in DIGIT_RUN.finditer(text):
        starts = [start for start in _starts(run[0]) if 7 <= len(digits_of(start)) <= 15]
        if re.match(r"\(?\+(?!\d+\.\d{1,8}$)|00[1-9]\d{0,2} ", run[0]):
            phone = _dialled(starts, must_exist=True) or _dialled(starts, must_exist=False)
        else:
            local = filter(_WITH_TRUNK_ZERO.fullmatch, starts)
            phone = next((start for start in local if 10 <= len(digits_of(start)) <= 12), None)
        if phone:
            yield Hit(run.start(), run.start() + len(phone), Kind.PHONE)


def _dialled(numbers: list[str], *, must_exist: bool) -> str | None:
    """The first that is in a range in use, or that merely has a length that its country allows."""
    import phonenumbers

    fits = phonenumbers.is_valid_number if must_exist else phonenumbers.is_possible_number
    for number in numbers:
        with suppress(phonenumbers.NumberParseException):
            if fits(phonenumbers.parse(re.sub("^00", "+", number), "US")):
                return number
    return None


def find_ips(prose: Prose, *, local: bool = False) -> Iterator[Hit]:
    """The public ones, or those of the devices in a local network."""
    for match in _IP.finditer(prose.lower):
        lead = prose.lead_up(match.start())
        is_a_version = re.search(r"(?:version|firmware|build|release)\W+(?:is |to )?$", lead)
        is_local = bool(re.match(_LOCAL_IP, match[0]))
        if is_local == local and not is_a_version and not _NOBODYS_IP.match(match[0]):
            with suppress(ValueError):
                ip_address(match[0])
                yield Hit(*match.span(), Kind.IP)
