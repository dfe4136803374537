"""Finds keys, tokens and e-mail addresses by their shape.

Every repetition is bounded, or possessive and anchored at the start of a word, so that the time
stays linear in the length of the text.
"""

import re
from collections.abc import Iterator

from phoenix2pytest.redact.hits import Hit, Kind, lazy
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
