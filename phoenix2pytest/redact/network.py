"""Finds IP addresses, and the part of a reset link that opens an account."""

import re
from collections.abc import Iterator
from ipaddress import ip_address

from phoenix2pytest.redact.hits import Hit, Kind, Voice
from phoenix2pytest.redact.prose import Prose, mentions

_IP = re.compile(
    r"(?<![\w.:])(?:\d{1,3}(?:\.\d{1,3}){3}|[23][\da-f]{3}(?::[\da-f]{0,4}){2,7})(?!\w|\.\d)",
    re.ASCII,
)
_NOBODYS_IP = re.compile(
    r"(?:0|10|127|255|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01]))\.|(?:\d\.){3}\d+$|.*\.0$"
)
_LOCAL_DEVICE = re.compile(r"(?:10|172|192)\.(?!.*\.(?:0|1|254|255)$)")
_URL = re.compile(
    r"""(?:https?://|(?<![\w.@/-])(?:[\w-]{1,40}\.){1,4}[a-z]{2,8}/)[^\s"'<>\\)\]]++"""
)
_URL_TOKEN = re.compile(
    r"(?<=[/=])(?=[\w.%-]{0,80}?(?:\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z]\w*[A-Z]))[\w.%-]{5,}\w(?![\w=])"
)


def find_network_traces(prose: Prose, *, is_personal: bool = False) -> Iterator[Hit]:
    """Among customers, the devices of a local network count too, but not its router."""
    text, lower = prose.text, prose.lower
    for match in _IP.finditer(lower):
        lead = prose.lead_up(match.start())
        is_a_device = is_personal and _LOCAL_DEVICE.match(match[0])
        is_own = is_a_device or re.search(r"\bmy (?:\w+ )?ip\b", lead)
        is_a_version = re.search(r"(?:version|firmware|build|release)\W+(?:is |to )?$", lead)
        if _is_ip(match[0]) and not is_a_version and (is_own or not _NOBODYS_IP.match(match[0])):
            yield Hit(*match.span(), Kind.IP)
    for url in _URL.finditer(lower) if "/" in text else ():
        is_the_users = is_personal and prose.voice is Voice.USER
        if is_the_users or mentions(
            lower[max(0, url.start() - 60) : url.end()], "labels.private_link"
        ):
            path = text.find("/", url.start() + (8 if "://" in url[0] else 0), url.end())
            for token in _URL_TOKEN.finditer(text, path, url.end()) if path > 0 else ():
                if not re.search(r"(?:^|-)[a-z]{3,}-[a-z]{2,}", token[0]):  # an article's title
                    yield Hit(*token.span(), Kind.KEY)


def _is_ip(value: str) -> bool:
    try:
        return bool(ip_address(value))
    except ValueError:
        return False
