"""Finds keys, tokens and e-mail addresses by their shape.

Every repetition is bounded, or possessive and anchored at the start of a word, so that the time
stays linear in the length of the text.
"""

import re
from collections.abc import Iterator

from phoenix2pytest.redact.hits import Hit, Kind

_TOKEN_SHAPES = (
    r"(?:sk|pk-lf)-(?=[\w-]{0,60}(?:[A-Z0-9]|\w{20}))[\w-]{16,}",  # OpenAI, Anthropic, OpenRouter, Langfuse
    r"(?:[sr]k_(?:live|test)|whsec)_\w{10,}",  # Stripe
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",  # AWS
    r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}[\w-]|GOCSPX-[\w-]{20,}",  # Google
    r"gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}",
    r"(?:xox[a-z]|xapp)-[\w-]{10,}",  # Slack
    r"(?:hf|gsk|npm|r8|shpat|shpss|ntn|dop_v1|lin_api|lsv2_[a-z]{2})_[A-Za-z0-9]{24,}\w*",
    r"(?:xai|pplx|pypi|tvly|nvapi)-(?=[\w-]{0,60}[A-Z0-9])[\w-]{30,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}|(?:SK|dapi)[0-9a-f]{32}",  # SendGrid, Twilio, Databricks
    r"eyJ[\w-]{8,999}+\.[\w-]{2,}+\.[\w-]*",  # JSON Web Token
)
_TOKEN = re.compile(rf"(?<![A-Za-z0-9-])(?:{'|'.join(_TOKEN_SHAPES)})", re.ASCII)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
    r'(?:(?:(?!-----)[^"])*+-----END [A-Z ]{1,40}-----|(?:\s++[A-Za-z0-9+/=]{16,}+)++)'
)
# Each of these has the secret in its only group.
_AFTER_A_PREFIX = (
    re.compile(r"[Bb]earer ++(?=[\w.~+/-]{0,60}\d|[\w-]{20})([\w.~+/-]{7,}[\w-]=*)", re.ASCII),
    re.compile(r"://([A-Za-z0-9]{20,}+)@"),
    re.compile(r"hooks\.slack\.com/services/([\w/]{16,})"),
    re.compile(r"/api/webhooks/(\d+/[\w-]{16,})"),
    re.compile(r"[?&](?:key|code|sig|(?:[\w-]{1,8}-)?[Ss]ignature)=([\w%+/=-]{16,})", re.ASCII),
)
# With no colon to announce it, a password must mix letters and digits to be taken for one.
_PASSWORD_IN_PASSING = re.compile(
    r"""[Pp]assword(?:>|(?: for(?: \S{1,40}){1,3} is| -| to| was)? )"""
    r"""(?=[^\s<]{0,40}\d)(?=[^\s<]{0,40}[a-z])([^\s"'\\<>(),;]{5,80}[^\s"'\\<>(),;.?\]}])"""
)

_LETTER = "A-Za-z0-9À-ÖØ-öø-ɏ"
# One pattern, so that `password@host.com` in a URL is not read as an e-mail address.
_AROUND_AN_AT_SIGN = re.compile(
    rf"""
    ://[^\s:/"']{{0,128}}+:(?!\d+/)(?P<password>[^\s"\\]{{1,128}}?)@(?![^\s/"',]{{0,128}}@)
    | ://[\w-]++@
    | (?<![{_LETTER}_])(?!git@)(?P<email>
        [{_LETTER}_](?:[{_LETTER}_+-]|\\?\.|'(?=\w)|%2B){{0,63}}+
        (?:@|%40)(?!\dx\.)
        (?:[{_LETTER}-]{{1,63}}+\\?\.){{1,8}}[A-Za-z]{{2,24}}
    )
    """,
    re.VERBOSE,
)


def find_credentials(text: str) -> Iterator[Hit]:
    for pattern in (_TOKEN, _PRIVATE_KEY, *_AFTER_A_PREFIX):
        for match in pattern.finditer(text):
            yield Hit(*match.span(pattern.groups), Kind.KEY)
    for match in _PASSWORD_IN_PASSING.finditer(text):
        yield Hit(*match.span(1), Kind.PASSWORD)
    if "@" in text or "%40" in text:
        for match in _AROUND_AN_AT_SIGN.finditer(text):
            if group := match.lastgroup:
                yield Hit(*match.span(group), Kind[group.upper()])
