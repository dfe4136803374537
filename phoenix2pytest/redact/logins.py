"""Finds passwords and user names in running text. They need not hold a digit."""

import re
from collections.abc import Iterator
from itertools import islice

from phoenix2pytest.redact.hits import Hit, Kind, Voice
from phoenix2pytest.redact.labels import LINK, labels_in
from phoenix2pytest.redact.lexicon import given_names, is_english, surnames
from phoenix2pytest.redact.prose import Prose, mentions
from phoenix2pytest.redact.words import listed, lowered, phrases

_LABELS = {Kind.PASSWORD: "labels.password", Kind.USER: "labels.user"}
_WORD = re.compile(r"""[!#-&(-+\--\[\]-_a-~À-ɏЀ-ӿ]{3,80}""")
_QUOTED = re.compile(r"""["'`“‘„«「] ?([^"'`”’“»」\n]{3,60}?) ?["'`”’“»」](?![A-Za-z:])""")
_LOOKS = {
    Kind.PASSWORD: re.compile(r"(?=.*[^\W\d])(?=.*(?:\d|[!@#$%^&*_+]\w|[a-z][A-Z])).{6}|\d{6,}$"),
    Kind.USER: re.compile(r"@\w|(?=.*[^\W\d])[\w.-]*(?:\d|\w[._]\w|[a-z][A-Z])"),
}
_NOT_A_SECRET = re.compile(
    r"://|@\w+\.\w|[(\[{<=]|^\$[A-Z_]+$|^\d+-[a-z]+$|^\W|^(?:os|self)\.|^(?:null|None|true|false)$"
)
_A_DEVICE_FOLLOWS = re.compile(r"\b(?:on|in|for|using) (?:my |the |an? )?$")
_CLAUSE_END = re.compile(r"""["'”]?(?:[.,;!)](?!\w)|\s*$|\n|\t| (?:and|but|und|et|y) |[^\0-ӿ])""")
_MADE_UP = re.compile(
    r"(?=.*[a-z]{2})(?=.*(?:\d{3}|\d[^\d-]|\W.*\d|[a-z][$@!][a-z]))"
    r"(?!.*(?:/|\.\d|\d(?:st|nd|rd|th|[ap]m)$))(?!\d+[a-z]+$).{8}"
)
_MIXES_ALL_SORTS = re.compile(r"(?=.*[a-z]{2})(?=.*\d)(?=.*[A-Z])(?=.*[!@#$%^&*+]).{8}")
_LOGIN = re.compile(
    r"""(?:(?<![\w@./])@|\b[A-Z]{2,15}\\+)(?P<marked>[A-Za-z][\w.]{2,28}\w)(?![(/\w])
    | (?<![\w@./\\\#:-])(?P<shaped>
        [^\W\d_]{1,20}+(?:\d{0,4}(?:[._][^\W_]{1,20}+){1,3} | [#]?\d{1,4}[a-z]{0,9}) | [a-z]+(?=@\d)
    )(?![\w(\[/=-]|@\D|\.\w|\\?["']?:)""",
    re.VERBOSE,
)


def find_logins(prose: Prose) -> Iterator[Hit]:
    """Those that follow their label, or answer a question."""
    for kind, labels in _LABELS.items():
        for label in phrases(labels).finditer(prose.lower):
            if span := _after_its_label(prose, label, kind):
                yield Hit(*span, kind)
    kinds = [kind for kind in _LABELS if kind in prose.asked]
    if kinds == [Kind.PASSWORD] and _is_a_passphrase(prose):
        yield Hit(0, len(prose.text), Kind.PASSWORD)
    words = list(_words(prose.text, 0, 300)) if kinds else []
    for value, start, end in words:
        fitting = [kind for kind in kinds if _LOOKS[kind].match(value)]
        rest = prose.lower[:start] + prose.lower[end:]
        is_a_word = is_english(value.lower().rstrip("!")) and not (value.istitle() and not rest)
        is_all = (
            LINK.fullmatch(rest) and len(value) > 3 and not mentions(value.lower(), "labels.no")
        )
        if (fitting or (is_all and not is_a_word)) and not re.search(r"@\w+\.\w", value):
            yield Hit(start, end, (fitting or kinds)[0])


def _is_a_passphrase(prose: Prose) -> bool:
    """A few words that make no sentence."""
    is_speech = mentions(prose.lower, "names.never", "topics.speakers", "labels.no", "labels.is")
    return bool(re.fullmatch(r"[\w!-]+(?: [\w!-]+){2,5}", prose.text, re.ASCII)) and not is_speech


def _after_its_label(prose: Prose, label: re.Match[str], kind: Kind) -> tuple[int, int] | None:
    text, lower = prose.text, prose.lower
    is_owned = mentions(prose.lead_up(label.start()), "topics.speakers")
    for value, start, end in islice(_words(text, label.end(), 120), 9 if is_owned else 4):
        gap = lower[label.end() : start]
        is_linked = LINK.fullmatch(gap) and "," not in gap
        is_in_json = gap.startswith(('"', "\\", "':"))  # where keys are read with their structure
        if is_in_json or (re.search(r"[.!?。]\s|\n.*\n|[(;]", gap) and not is_linked):
            return None
        says_is = re.search("[:：=]|^['’]s ", label[0][-1] + gap) or mentions(
            label[0] + gap, "labels.is"
        )
        if is_linked and says_is and is_owned and (quoted := _QUOTED.match(text, start - 1)):
            return quoted.span(1)
        if len(value) < 4 or _NOT_A_SECRET.search(value.lstrip("@#!$*")):
            continue
        if _A_DEVICE_FOLLOWS.search(gap):
            continue
        if {other for other, _ in labels_in(lower, label.end(), start)} - {kind, Kind.ACCOUNT}:
            return None
        if _LOOKS[kind].match(value) or (is_linked and kind is Kind.PASSWORD and value.isdigit()):
            return (start, end) if is_linked or is_owned or says_is else None
        if is_linked and _is_strange(value):
            # Other languages have words for "wrong" and "expired" that no list here knows.
            is_firm = re.search(r"[:=]|\b(?:is|as)\b", label[0] + gap) or value.istitle()
            if kind is Kind.USER:
                is_sure = is_firm or is_owned or mentions(prose.around(start), "topics.english")
            else:
                is_sure = is_firm and (_CLAUSE_END.match(text, end) or gap == ": ")
            return (start, end) if is_sure else None
    return None


def find_bare_logins(prose: Prose) -> Iterator[Hit]:
    """Those that only look the part. Outside a user's words, signing in must be the subject."""
    is_the_users = prose.voice is Voice.USER
    for value, start, end in _words(prose.text, 0, len(prose.text)) if is_the_users else ():
        is_odd = _MADE_UP.match(value) and not _NOT_A_SECRET.search(value)
        is_in_a_pair = prose.text.endswith(" / ", 0, start)
        if is_odd and (
            _MIXES_ALL_SORTS.match(value)
            or mentions(prose.around(start), "labels.password")
            or re.search(r"\b(?:entered|typed|tried) $", prose.lead_up(start))
            or (is_in_a_pair and mentions(prose.around(start), "labels.signing_in"))
        ):
            yield Hit(start, end, Kind.PASSWORD)
    for word in _LOGIN.finditer(prose.text):
        start, end = word.span(word.lastgroup or 0)
        if word["marked"] or is_a_login(word[0]):
            is_plain = is_the_users and (word["marked"] or word[0].islower())
            if is_plain or mentions(prose.around(start), "labels.signing_in", "labels.user"):
                yield Hit(start, end, Kind.USER)


def is_a_login(word: str) -> bool:
    """Unlike the name of a file, a setting or a product, or two sentences that lack a space."""
    parts = re.findall(r"[^\W\d_]+", word.lower())
    if len(word) < 5 or not listed("labels.not_a_login").isdisjoint(parts):
        return False
    if re.match(r"[a-z]{2,}\.[A-Z]|[A-Z\d_#]+$|\w{1,2}\d", word) and not word[1:].isdigit():
        return False
    names = (stem for stem in stems(word) if stem in given_names() or stem in surnames())
    is_initialled = (
        len(parts) == 2 and min(map(len, parts)) == 1 and not is_english(max(parts, key=len))
    )
    return word[-2:].isdigit() or is_initialled or not all(map(is_english, names))


def stems(handle: str) -> set[str]:
    """Its words, also without an initial before them or after them."""
    parts = re.findall(r"[^\W\d_]{3,}", lowered(handle))
    strange = (part for part in parts if not is_english(part))
    shortened = (stem for part in strange for stem in (part[1:], part[2:], part[:-1]))
    return {*parts, *(stem for stem in shortened if len(stem) > 3)}


def _is_strange(word: str) -> bool:
    is_inflected = re.search(r"(?:ed|ing|ble|ive)$|^(?:in|un)", word)
    return word.isascii() and not is_inflected and not is_english(word.lower().rstrip("!"))


def _words(text: str, start: int, reach: int) -> Iterator[tuple[str, int, int]]:
    """Each without the punctuation and the Markdown around it."""
    for word in _WORD.finditer(text, start, start + reach):
        rest = word[0].lstrip(":*(")
        value = rest.removesuffix("**").rstrip(".?:;)")
        yield value, word.end() - len(rest), word.end() - len(rest) + len(value)
