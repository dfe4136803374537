"""The ids in what people paste after `--span` and `--trace`."""

import re
from typing import Literal
from urllib.parse import unquote

_FORMS: dict[Literal["node", "span", "trace"], re.Pattern[str]] = {
    "node": re.compile(r"[?&]selectedSpanNodeId=([\w%=-]+)"),
    "span": re.compile(r"(?:^(?:0x)?|/spans/)([0-9a-f]{16})(?:$|[/?#])", re.IGNORECASE),
    "trace": re.compile(r"(?:^(?:0x)?|/|TraceId=)([0-9a-f]{32})(?:$|[/?#&])", re.IGNORECASE),
}


def ids_in(reference: str) -> dict[str, str]:
    """By kind, the most exact first. A node is a span under the id that only Phoenix knows."""
    matches = ((kind, form.search(reference.strip())) for kind, form in _FORMS.items())
    return {
        kind: unquote(match[1]) if kind == "node" else match[1].lower()
        for kind, match in matches
        if match
    }
