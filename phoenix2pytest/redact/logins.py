"""Finds passwords and user names in running text. They need not hold a digit."""

import re
from collections.abc import Iterator
from itertools import islice

from phoenix2pytest.redact.dates import TIME_OR_VERSION
from phoenix2pytest.redact.hits import Hit, Kind, Span, Voice, lazy
from phoenix2pytest.redact.lexicon import is_a_given_name, is_a_surname, is_english
from phoenix2pytest.redact.prose import Prose, is_a_link
from phoenix2pytest.redact.words import listed, lowered

STATE = (
    "[a-z]{1,20}(?:ed|ing|ly|ble|ful|less|ive)|(?:in)?(?:correct|valid|secure)|(?:un)?(?:known"
    "|safe)|strong|simple|secret|private|hidden|stolen|forgotten|different|necessary|mandatory"
    "|important"
)
"""Words that say how things stand with a secret, in the place where the secret could be."""

_LABELS = {Kind.PASSWORD: "labels.password", Kind.USER: "labels.user"}
_WORD = lazy(r"""[!#-&(-+\--\[\]-_a-~À-ɏЀ-ӿ]{3,80}""")
_QUOTED = lazy(r"""["'`“‘„«「] ?([^"'`”’“»」\\\n]{3,80}?) ?["'`”’“»」](?![A-Za-z:])""")
_LOOKS = {
    Kind.PASSWORD: lazy(r"(?=.*[^\W\d])(?=.*(?:\d|[!@#$%^&*_+]\w|[a-z][A-Z])).{6}|\d{6,}$"),
    Kind.USER: lazy(r"@\w|(?=.*[^\W\d])[\w.-]*(?:\d|\w[._]\w|[a-z][A-Z])"),
}
_NOT_A_SECRET = lazy(
    r"://|@\w+\.\w|[(\[{<=]|^\$[A-Z_]+$|^\d+-[a-z]+$|^\W|^(?:os|self)\.|^(?:null|None|true|false)$"
    rf"|^(?:{TIME_OR_VERSION.pattern})$"
)
_ANOTHER_ONE = lazy(r"\b(?:new|old|current|temp|temporary) one(?=:| is| was| to)")
_PASSPHRASE = r"[\w!-]+(?: [\w!-]+){2,5}|[A-Z][a-z]{3,}"
_CLAUSE_END = lazy(r"""["'”]?(?:[.,;!)](?!\w)|\s*$|\n|\t| (?:and|but|und|et|y) |[^\0-ӿ])""")
_MADE_UP = lazy(
    r"(?=.*[a-z]{2})(?=.*(?:\d{3}|\d[^\d-]|\W.*\d|[a-z][$@!][a-z]))"
    r"(?!.*(?:/|\.\d|\d(?:st|nd|rd|th|[ap]m)$))(?!\d+[a-z]+$).{8}"
)
_MIXED = lazy(r"(?=.*[a-z]{2})(?=.*\d)(?=.*[A-Z])(?=.*[!@#$%^&*+]).{8}")
_LOGIN = lazy(
    r"""(?:(?<![\w@./])@|\b[A-Z]{2,15}\\+)(?P<marked>[A-Za-z][\w.]{2,28}\w)(?![(/\w])
    | (?<![\w@./\\\#:-])(?P<shaped>
        [^\W\d_]{1,20}+(?:\d{0,4}(?:[._][^\W_]{1,20}+){1,3} | [#]?\d{1,4}[a-z]{0,9}) | [a-z]+(?=@\d)
    )(?![\w(\[/=-]|@\D|\.\w|\\?["']?:)""",
    re.VERBOSE,
)


def find_logins(prose: Prose) -> Iterator[Hit]:
    """Those that follow their label, or answer a question."""
    text, lower = prose.text, prose.lower
    for kind, name in _LABELS.items():
        for label in lower.spans(name):
            if span := _after_its_label(prose, *label, kind):
                yield Hit(*span, kind)
    for one in _ANOTHER_ONE.finditer(lower) if "password" in lower else ():
        _, word, since = lower.part(one.start() - 120, one.start()).rpartition("password")
        if word and not prose.labels_between(one.start() - len(since), one.start()):
            span = _after_its_label(prose, *one.span(), Kind.PASSWORD)
            if span and _LOOKS[Kind.PASSWORD].match(text, *span):
                yield Hit(*span, Kind.PASSWORD)
    if not (kinds := [kind for kind in _LABELS if kind in prose.asked]):
        return
    is_speech = lower.has("names.never", "topics.speakers", "labels.no", "labels.is")
    if kinds == [Kind.PASSWORD] and not is_speech and re.fullmatch(_PASSPHRASE, text, re.ASCII):
        yield Hit(0, len(text), Kind.PASSWORD)
    for value, start, end in _words(text, 0, 300):
        fitting = [kind for kind in kinds if _LOOKS[kind].match(value)]
        is_all = is_a_link(lower[:start] + lower[end:]) and not lower.has("labels.no")
        if fitting or (is_all and not is_english(value.lower().rstrip("!"))):
            yield Hit(start, end, (fitting or kinds)[0])


def _after_its_label(prose: Prose, label: int, position: int, kind: Kind) -> Span | None:
    text, lower = prose.text, prose.lower
    is_owned = prose.lead_up(label).has("topics.speakers")
    for value, start, end in islice(_words(text, position, 120), 9 if is_owned else 5):
        gap, lead = lower[position:start], lower.part(label, start)
        is_linked = is_a_link(gap) and "," not in gap
        is_in_json = gap.startswith(('"', "\\", "':"))  # where keys are read with their structure
        if is_in_json or (not is_linked and re.search(r"[.!?。]\s|\n.*\n|[(;]", gap)):
            return None
        quoted = is_linked and value[:1].isalnum() and _QUOTED.match(text, start - 1)
        if quoted and (kind is Kind.PASSWORD or not is_english(quoted[1].lower())):
            return quoted.span(1)
        is_a_device = re.search(r"\b(?:on|in|for|using) (?:my |the |an? )?$", gap)
        if is_a_device or len(value) < 4 or _NOT_A_SECRET.search(value.lstrip("@#!$*")):
            continue
        says_is = re.search("[:：=]|'s ", lead) or lead.has("labels.is")
        if _LOOKS[kind].match(value) or (is_linked and re.match(r"\D*\d+$", value)):
            return (start, end) if is_linked or is_owned or says_is else None
        if is_linked and value.isascii() and not re.fullmatch(STATE, value):
            # Other languages have words for "wrong" and "expired" that no list here knows.
            is_firm = re.search(r"[:=]|\b(?:is|as)\b", lead) or value.istitle()
            is_strange = not is_english(value.lower().rstrip("!"))
            if kind is Kind.USER and is_strange:
                return (start, end) if is_firm or is_owned or prose.in_english else None
            if is_strange or (len(value) > 5 and re.fullmatch("password(?: is:?|:) ", lead)):
                is_last = _CLAUSE_END.match(text, end) or (is_strange and gap == ": ")
                return (start, end) if is_firm and is_last else None
    return None


def find_bare_logins(prose: Prose) -> Iterator[Hit]:
    """Those that only look the part. Outside a user's words, signing in must be the subject."""
    text, is_the_users = prose.text, prose.voice is Voice.USER
    cues = ("labels.signing_in", "labels.user", "labels.password")
    if not is_the_users and not prose.lower.has(*cues):
        return
    for value, start, end in _words(text, 0, len(text)) if is_the_users else ():
        if _MADE_UP.match(value) and not _NOT_A_SECRET.search(value):
            is_tried = re.search(r"\b(?:entered|typed|tried) $|\w / $", prose.lead_up(start))
            if is_tried or _MIXED.match(value) or prose.around(start).has("labels.password"):
                yield Hit(start, end, Kind.PASSWORD)
    for word in _LOGIN.finditer(text):
        start, end = word.span(word.lastgroup or 0)
        is_plain = is_the_users and (word["marked"] or word[0].islower())
        if (is_plain or prose.around(start).has(*cues)) and (word["marked"] or is_a_login(word[0])):
            yield Hit(start, end, Kind.USER)


def is_a_login(word: str) -> bool:
    """Unlike the name of a file, a setting or a product, or two sentences that lack a space."""
    parts = re.findall(r"[^\W\d_]+", word.lower())
    if len(word) < 5 or not listed("labels.not_a_login").isdisjoint(parts):
        return False
    if re.match(r"[a-z]{2,}\.[A-Z]|[A-Z\d_#]+$|\w{1,2}\d", word) and not word[1:].isdigit():
        return False
    names = (stem for stem in stems(word) if is_a_given_name(stem) or is_a_surname(stem))
    has_an_initial = len(parts) == 2 and min(map(len, parts)) == 1
    return word[-2:].isdigit() or has_an_initial or not all(map(is_english, names))


def stems(handle: str) -> set[str]:
    """Its words, also without an initial before them or after them."""
    parts = re.findall(r"[^\W\d_]{3,}", lowered(handle))
    strange = (part for part in parts if not is_english(part))
    shortened = (stem for part in strange for stem in (part[1:], part[2:], part[:-1]))
    return {*parts, *(stem for stem in shortened if len(stem) > 3)}


def _words(text: str, start: int, reach: int) -> Iterator[tuple[str, int, int]]:
    """Each without the punctuation and the Markdown around it."""
    for word in _WORD.finditer(text, start, start + reach):
        rest = word[0].lstrip(":*(")
        value = rest.removesuffix("**").rstrip(".?:;)")
        yield value, word.end() - len(rest), word.end() - len(rest) + len(value)
