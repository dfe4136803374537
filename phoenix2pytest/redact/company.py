"""Tells a company's own contact details, which tests are often about, from its customers'."""

import re

from phoenix2pytest.redact.hits import Hit, Kind, Voice, lazy, outermost
from phoenix2pytest.redact.lexicon import is_a_given_name
from phoenix2pytest.redact.name_reading import Trust, name_at
from phoenix2pytest.redact.prose import Prose
from phoenix2pytest.redact.words import Wording, listed

CONTACTS = (Kind.EMAIL, Kind.PHONE, Kind.ADDRESS, Kind.IP, Kind.ACCOUNT)

_TOLL_FREE = lazy(r"(?:\+?1[ .-]?)?\(?8(?:00|33|44|55|66|77|88)\)?[ .-]\d{3}[ .-]\d{4}$|080[08]")
_OF_A_BUSINESS = lazy(r"""(?:hours|categories|cuisine|rating|stars|opens?)\\*["']:""")
_OURS_OR_AN_EXAMPLE = lazy(r"\b(?:our|routing|pay(?:able|ments?)? to|e\.g|example|looks? like)\b")
_ONLY_A_LABEL = lazy(
    r"(?:^|[,|])\W*(?:(?:tele)?phone|t[eé]l(?:[eé][fp]h?ono?e?)?|fax|e-?mail|address)\W+$"
)
_CLAIMED = lazy(r"\b(?:my|me|mine|i live|mein\w*|mon|mi|meu|mijn)\b(?:\W+\w+){0,3}\W*$")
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
    sentence = "" if is_in_a_record else text[hit.start - len(lead) : hit.start]
    names = (name_at(sentence, at.start(), Trust.NONE) for at in re.finditer(r"\b[A-Z]", sentence))
    has_a_person = any(names) or not near.isdisjoint(_PERSONAL_KINDS)
    around = lower.part(hit.start - 300, hit.end + 200)
    is_a_listing = is_in_a_record and bool(_OF_A_BUSINESS.search(around))
    if voice is not Voice.COMPANY:
        is_listed = is_a_listing or lead.has("topics.premises")
        return is_listed and not has_a_person and all(_owners(around))
    if value.rpartition("@")[2].partition(".")[0] in listed("places.free_mail") and "@" in value:
        return not has_a_person and bool(re.search(r"\b(?:us|our)\b", lead))
    if is_a_department(value):
        return True
    if owners := _owners(lead):
        is_a_persons = has_a_person or is_a_given_name(re.split(r"[@._]", value)[0])
        return bool(owners[-1]) and not (is_a_persons and owners[-1] in listed("topics.vague"))
    if has_a_person or not all(_owners(lower.part(hit.start - 100, hit.start))):
        return False
    if is_in_a_record:
        return is_a_listing or (any(_owners(around)) and all(_owners(around)))
    is_in_words = re.search(r"[^\W\d]", around.replace(value, ""))
    if _ONLY_A_LABEL.search(lead) or (hit.kind in (Kind.ADDRESS, Kind.IP) and is_in_words):
        return True
    return hit.kind is Kind.PHONE and any(_owners(around))


def _owners(lower: Wording) -> list[str]:
    """In order, each word that points to the company, and "" for one that points to a customer."""
    cues = [
        (start, end, lower[start:end])
        for start, end in lower.spans("topics.company") + lower.spans("topics.premises")
        if not re.match(r"[ _]address| on| det| \w+ing", lower[end:])
    ]
    cues += [(*span, "") for span in lower.spans("topics.person")]
    cues += [(*sender.span(), "") for sender in re.finditer(r"from $", lower)]
    return [word for _, _, word in outermost(cues)]


def is_claimed(prose: Prose, hit: Hit) -> bool:
    """As in "my number is", which holds wherever else the value stands."""
    lead = prose.lead_up(hit.start)
    is_first_person = prose.voice is Voice.USER and _CLAIMED.search(lead)
    return bool(is_first_person and not re.search(r"\b(?:to|your|called|at the)\b", lead[-25:]))


def is_a_business_address(prose: Prose, hit: Hit) -> bool:
    """As in "your store at"."""
    if hit.kind is not Kind.ADDRESS or prose.voice is Voice.COMPANY:
        return False
    lead = prose.lower.part(hit.start - min(35, len(prose.lead_up(hit.start))), hit.start)
    is_ours = re.search(r"\b(?:we are|we're|visit us|located)\b", lead)
    return lead.has("topics.premises") or (bool(is_ours) and prose.voice is not Voice.USER)


def is_a_department(address: str) -> bool:
    """Whether it is a mailbox such as `eu-support@`, which is no person's."""
    mailbox, at, _ = address.partition("@")
    return bool(at) and not listed("topics.departments").isdisjoint(re.split("[.-]", mailbox))
