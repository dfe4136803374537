"""Finds keys, tokens and e-mail addresses by their shape.

Every repetition is bounded, or possessive and anchored at the start of a word, so that the time
stays linear in the length of the text.
"""

import re
from collections.abc import Iterator

from phoenix2pytest.redact.hits import STATE, Hit, Kind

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
_TOKEN = re.compile(rf"(?<![A-Za-z0-9-])(?:{'|'.join(_TOKEN_SHAPES)})", re.ASCII)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
    r'(?:(?:(?!-----)[^"])*+-----END [A-Z ]{1,40}-----|(?:\s++[A-Za-z0-9+/=]{16,}+)++)'
)
# Each of these has the secret in its only group.
_KEYS_AFTER_A_CUE = (
    r"[Bb]earer ++(?=[\w.~+/-]{0,60}\d|[\w-]{20})([\w.~+/-]{7,}[\w-]=*)",
    (
        r"(?i:key|token|secret) `?(?=[\w-]{0,40}\d)(?=[\w-]{0,40}[A-Za-z])"
        r"(?=[\w-]{0,40}[^\W_]{12})([\w-]{16,})"
    ),
    r"://([A-Za-z0-9]{20,}+)@",
    r"hooks\.slack\.com/services/([\w/]{16,})",
    r"/api/webhooks/(\d+/[\w-]{16,})",
    r"[?&](?:key|code|sig|(?:[\w-]{1,8}-)?[Ss]ignature)=([\w%+/=-]{16,})",
)
_PASSWORDS_AFTER_A_CUE = (
    # In passing, a password must mix letters and digits to be taken for one...
    (
        r"""[Pp]assword(?: for(?: \S{1,40}){1,3} is| [-|]| to| was)? """
        r"""(?=\S{0,40}\d)(?=\S{0,40}[a-z])([^\s"'\\<>(),;]{5,80}[^\s"'\\<>(),;.?\]}])"""
    ),
    # ...or stand in quotes, or be a word that ends its clause.
    r"""[Pp]assword (?:to |was )?["'`](\w[^"'`\\\n]{3,80})["'`](?![\w:])""",
    rf"[Pp]assword(?: is:?|:) (?!(?:{STATE})\b)([A-Za-z]{{6,40}})(?=[.,;!](?!\w)| and | but |\s*$)",
    (
        r"\b(?:PIN|OTP|(?i:cvv|cvc|passcode|(?:security|verification) code))"
        r"(?: is)? (\d{3,8})\b(?![.,]\d)"
    ),
    r"""\bcurl [^\n]{0,200}?(?:-u|--user) ["']?[^\s:]{1,64}:([^\s"'\\$<][^\s"'\\]*+)""",
)
_PATTERNS = [
    (_TOKEN, Kind.KEY),
    (_PRIVATE_KEY, Kind.KEY),
    *((re.compile(pattern, re.ASCII), Kind.KEY) for pattern in _KEYS_AFTER_A_CUE),
    *((re.compile(pattern), Kind.PASSWORD) for pattern in _PASSWORDS_AFTER_A_CUE),
]

_LETTER = "A-Za-z0-9À-ÖØ-öø-ɏͰ-ӿ"
_AT = re.compile(r"@|%40|&#64;|＠|[\[(]at[\])]")
# One pattern, so that `password@host.com` in a URL is not read as an e-mail address.
_AROUND_AN_AT_SIGN = re.compile(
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


def find_credentials(text: str) -> Iterator[Hit]:
    for pattern, kind in _PATTERNS:
        for match in pattern.finditer(text):
            yield Hit(*match.span(pattern.groups), kind)
    if _AT.search(text):
        for match in _AROUND_AN_AT_SIGN.finditer(text):
            if group := match.lastgroup:
                yield Hit(*match.span(group), Kind[group.upper()])
