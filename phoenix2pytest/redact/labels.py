"""Reads what a value is said to be: by the words before it, or by the question before those."""

import re
from functools import lru_cache

from phoenix2pytest.redact.hits import Kind
from phoenix2pytest.redact.words import any_of, lowered, phrases

Label = tuple[Kind | None, re.Match[str]]
"""None is the kind of a harmless number, such as an order's."""

_KINDS = {
    "harmless": None,
    "birth_date": Kind.BIRTH_DATE,
    "password": Kind.PASSWORD,
    "postcode": Kind.ADDRESS,
    "phone": Kind.PHONE,
    "id": Kind.ID,
    "code": Kind.CODE,
    "user": Kind.USER,
    "account": Kind.ACCOUNT,
}
_REQUEST = re.compile(rf"[?？؟]|:\s*$|{any_of('labels.requests')}")

LINK = re.compile(rf"(?:[\W_]|[^\0-ӿ]|n\.?[º°]|{any_of('labels.links')}){{0,20}}+")
"""What may stand between a label and its value without changing the subject."""


@lru_cache(maxsize=256)
def labels_in(lower: str, start: int, end: int) -> list[Label]:
    """In order. One within another is left out, as "code" is in "error code"."""
    found = [
        (kind, match)
        for name, kind in _KINDS.items()
        for match in phrases(f"labels.{name}").finditer(lower, max(0, start), end)
    ]
    labels: list[Label] = []
    for kind, match in sorted(found, key=lambda label: (label[1].start(), -label[1].end())):
        if not labels or match.end() > labels[-1][1].end():
            labels.append((kind, match))
    return labels


def asked_for(turn: str) -> tuple[Kind | None, ...]:
    """The kinds of value that the end of an assistant's turn asks for."""
    lower = phrases("labels.not_an_address").sub("", lowered(turn[-300:]))
    if not _REQUEST.search(lower):
        return ()
    kinds = [kind for kind, _ in labels_in(lower, 0, len(lower))]
    others = {Kind.NAME: "names.fields", Kind.ADDRESS: "labels.address"}
    kinds += [kind for kind, name in others.items() if phrases(name).search(lower)]
    # In "the number of the order on your account", the order is what is asked for.
    if re.search(r"\b(?:order|booking|tracking|invoice|ticket) (?:number|id|ref|code)", lower):
        kinds = [kind for kind in kinds if kind not in (Kind.ACCOUNT, Kind.CODE)]
    return tuple(dict.fromkeys(kinds))
