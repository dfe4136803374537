"""Tells a company's own contact details, which tests are often about, from its customers'."""

import re

from phoenix2pytest.redact.hits import Hit, Kind, Voice
from phoenix2pytest.redact.lexicon import given_names
from phoenix2pytest.redact.name_reading import Trust, name_at
from phoenix2pytest.redact.prose import Prose, mentions
from phoenix2pytest.redact.words import any_of

CONTACTS = (Kind.EMAIL, Kind.PHONE, Kind.ADDRESS, Kind.IP, Kind.ACCOUNT)

_ROLE_MAILBOX = re.compile(rf"(?:\w+[.-])?{any_of('topics.departments')}(?:[.-]\w+)?@")
_FREE_MAIL = re.compile(rf"@{any_of('topics.free_mail')}\.")
_TOLL_FREE = re.compile(
    r"(?:\+?1[ .-]?)?\(?8(?:00|33|44|55|66|77|88)\)?[ .-]\d{3}[ .-]\d{4}$|080[08]"
)
_OF_A_BUSINESS = re.compile(r"""(?:hours|categories|cuisine|rating|stars|opens?)\\*["']:""")
_WHOSE = re.compile(
    rf"(?P<company>{any_of('topics.company', 'topics.premises')}(?![ _]address| on| det| \w+ing))"
    rf"|{any_of('topics.person')}|from(?= \S+@)"
)
_OURS_OR_AN_EXAMPLE = re.compile(
    r"\b(?:our|routing|pay(?:able|ments?)? to|e\.g|example|looks? like)\b"
)
_ONLY_A_LABEL = re.compile(
    r"(?:^|[,|])\W*(?:(?:tele)?phone|t[eé]l(?:[eé][fp]h?ono?e?)?|fax|e-?mail|address)\W+$"
)
_CAPITAL = re.compile(r"\b[A-Z]")
_CLAIMED = re.compile(r"\b(?:my|me|mine|i live|mein\w*|mon|mi|meu|mijn)\b(?:\W+\w+){0,3}\W*$")
_PERSONA = re.compile(
    r"(?:[Yy]ou are|[Yy]ou're|[Yy]our name is|(?:assistant|bot) (?:called"
    r"|named)) \W{0,2}([A-Z]\w++)(?!['’]s)"
)
_PERSONAL_KINDS = (Kind.NAME, Kind.BIRTH_DATE, Kind.ID, Kind.ACCOUNT, Kind.CARD, Kind.USER)


def is_the_companys(prose: Prose, hit: Hit, near: set[Kind]) -> bool:
    """`near` holds the kinds of the other values that were found around it."""
    text, lower, voice = prose.text, prose.lower, prose.voice
    value, lead = lower[hit.start : hit.end], prose.lead_up(hit.start)
    if hit.kind is Kind.ACCOUNT:
        return voice is Voice.COMPANY and bool(_OURS_OR_AN_EXAMPLE.search(lead))
    if hit.kind is Kind.PHONE and _TOLL_FREE.match(value):
        return True
    is_in_a_record = lead.rstrip().endswith(('"', "'"))
    if voice not in (Voice.COMPANY, Voice.TOOL) and not is_in_a_record:
        return False
    is_named = not is_in_a_record and _has_a_name(text, hit.start, lead)
    has_a_person = is_named or not near.isdisjoint(_PERSONAL_KINDS)
    before = lower[max(0, hit.start - 300) : hit.start]
    around = f"{before} {lower[hit.end : hit.end + 200]}"
    if voice is not Voice.COMPANY:
        is_listed = mentions(lead, "topics.premises") or (
            is_in_a_record and _OF_A_BUSINESS.search(around)
        )
        return bool(is_listed) and not has_a_person and False not in _owners(around)
    if _FREE_MAIL.search(value):
        return not has_a_person and bool(re.search(r"\b(?:us|our)\b", lead))
    if _ROLE_MAILBOX.match(value):
        return True
    if cues := list(_WHOSE.finditer(lead)):
        is_vague = cues[-1][0].startswith(("call", "contact", "you are", "write", "we"))
        is_a_persons = has_a_person or re.split(r"[@._]", value)[0] in given_names()
        return bool(cues[-1].lastgroup) and not (is_vague and is_a_persons)
    if has_a_person or False in _owners(before[-100:]):
        return False
    if is_in_a_record:
        return bool(_OF_A_BUSINESS.search(around)) or _owners(around) == {True}
    if _ONLY_A_LABEL.search(lead):
        return True
    is_in_words = hit.kind in (Kind.ADDRESS, Kind.IP) and re.search(r"[^\W\d]", around)
    return bool(is_in_words) or (hit.kind is Kind.PHONE and True in _owners(around))


def _has_a_name(text: str, end: int, lead: str) -> bool:
    starts = (word.start() for word in _CAPITAL.finditer(text, end - len(lead), end))
    return any(name_at(text, start, Trust.NONE) for start in starts)


def _owners(lower: str) -> set[bool]:
    """True for a word that points to the company, False for one that points to a customer."""
    return {bool(cue.lastgroup) for cue in _WHOSE.finditer(lower)}


def is_claimed(prose: Prose, hit: Hit) -> bool:
    """As in "my number is", which holds wherever else the value stands."""
    lead = prose.lead_up(hit.start)
    is_first_person = prose.voice is Voice.USER and _CLAIMED.search(lead)
    return bool(is_first_person and not re.search(r"\b(?:to|your|called|at the)\b", lead[-25:]))


def is_a_business_address(prose: Prose, hit: Hit) -> bool:
    """As in "your store at" and "we are at"."""
    lead = prose.lead_up(hit.start)[-35:] if hit.kind is Kind.ADDRESS else ""
    return bool(
        mentions(lead, "topics.premises")
        or re.search(r"\b(?:we are|we're|visit us|located)\b", lead)
    )


def is_a_department(address: str, domains: set[str]) -> bool:
    """A mailbox at the company's domain that is no person's, even if a reply made it up."""
    return bool(_ROLE_MAILBOX.match(address)) and address.rpartition("@")[2] in domains


def personas(text: str) -> list[str]:
    """The names that a system prompt gives to the assistant."""
    return _PERSONA.findall(text[:500])
