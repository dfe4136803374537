"""Finds what no word announces. It counts only in a customer's dealings with a business."""

import re
from collections.abc import Iterator, Sequence

from phoenix2pytest.redact.dates import find_dates
from phoenix2pytest.redact.hits import Hit, Kind, Span, Voice, lazy
from phoenix2pytest.redact.lexicon import is_a_given_name, is_a_place, is_a_surname, is_english
from phoenix2pytest.redact.logins import is_a_login, stems
from phoenix2pytest.redact.name_reading import Trust, lone_name_at, name_at, starts_like_a_name
from phoenix2pytest.redact.prose import Prose, ends_with, stretches
from phoenix2pytest.redact.stand_ins import STAND_IN, Replacement
from phoenix2pytest.redact.words import LETTERS, listed, lowered

_CAPITALISED = lazy(rf"(?<![{LETTERS}'’@./_-])(?![a-z])[{LETTERS}]{{2,}}")
_TOOL_FIELD = lazy(r"""["'|,;:=-] ?\0(?:[^\s"|,;]++ ?){1,4}(?:$|["|,;(-])""")
_ADDRESSED = lazy(r"(?:^|, (?<=[a-zß-ÿа-я], ))(?=[\w'-]{2,20}(?: \w+)?(?:[.!?:,]| [-—]))")
_FIELD = lazy(r"""[^\n\t,;:|()<>"，、。 *.-](?:(?! [-/] )[^\n\t,;:|()<>"，、。])*+(?!\\?"?:)""")
_CASELESS_NAME = lazy(r"[一-鿿々]{1,4}[ 　]?[一-鿿々]{1,3}|[가-힣]{3}")
_WORD = lazy(r"(?<![\w@./-])[^\W\d_][\w.]*(?<!\.)(?![\w@(/]|\\?\"?:)")
_NEXT_WORD = lazy(rf",? ([{LETTERS}]{{3,20}})\b(?! (?:account|profile|plan|app)\b)")
_HAS_A_DUTY = lazy(r" (?:must|(?:will |would )?(?:needs?|has|have) to)\b")
_WHOLE_ANSWER = lazy(rf"(?:it'?s |under )*((?:[{LETTERS}'-]{{2,20}}\b ?){{1,3}})(?<! )\W*$")
_FIELD_AND_COMMA = lazy(r"(?:^|[.!?:;|\n\"] ?)([^\W\d][\w'-]{2,}), $")
_OF_CUSTOMERS = ("topics.service", "names.deeds", "names.belongings")
_NEAR = 45


def find_uncued_names(prose: Prose) -> Iterator[Hit]:
    text, lower, reach = prose.text, prose.lower, 0
    is_brief = len(text) < 200 and prose.in_english
    is_all_read = prose.voice in (Voice.USER, Voice.TOOL) or is_brief
    cues = (start for name in _OF_CUSTOMERS for start, _ in lower.spans(name))
    for span in [(0, len(text))] if is_all_read else stretches(cues, 120):
        for word in _CAPITALISED.finditer(text, *span):
            is_skipped = word.start() < reach or word[0].lower() in listed("names.never")
            if is_skipped or not (name := name_at(text, word.start(), Trust.FAIR)):
                continue
            if _is_a_subject(prose, name.start, is_all_read):
                reach = name.end
            elif _is_a_person(prose, name):
                reach = name.end
                yield name


def find_addressed_names(prose: Prose) -> Iterator[Hit]:
    """The name by which a reply calls the user, as in "That is done, Tarik."."""
    text = prose.text
    for comma in _ADDRESSED.finditer(text, 0, 300) if prose.voice is Voice.ASSISTANT else ():
        # The first word of a reply has a capital anyway, as in "Done.".
        name = lone_name_at(text, comma.end(), Trust.FAIR if comma[0] else Trust.LOW)
        is_in_a_list = re.search(r" [A-Z]\w+, $", text[: comma.end()])
        if name and not is_in_a_list and not is_a_place(prose.lower[name.start : name.end]):
            yield name


def find_lower_case_names(prose: Prose, case: Sequence[Prose]) -> Iterator[Hit]:
    """After "my partner", or in answer to a question, if a reply gives the word a capital."""
    starts = [0] if Kind.NAME in prose.asked else []
    relatives = prose.lower.spans("names.relatives")
    starts += [end for start, end in relatives if ends_with(prose.lead_up(start), "names.my")]
    for start in starts[:10]:  # Each is looked for in every reply.
        name = (_NEXT_WORD if start else _WHOLE_ANSWER).match(prose.text, start)
        words = name[1].split() if name and name[1].islower() else []
        if name and listed("names.never").isdisjoint(words) and not all(map(is_english, words)):
            replies = (other for other in case if other.voice is Voice.ASSISTANT)
            if any(_uses_as_a_name(reply, words[0]) for reply in replies):
                yield Hit(*name.span(1), Kind.NAME)


def _uses_as_a_name(reply: Prose, word: str) -> bool:
    use = re.search(rf"(?<![\w-]){word.title()}(?![\w-]|'t)", reply.text)
    if not use or is_a_place(word) or re.search(rf"\b{word}\b", reply.text):
        return False
    if lead := reply.lead_up(use.start()).strip(" *-"):
        return not ends_with(lead, "names.before_a_thing")
    # The first word of a sentence has a capital anyway.
    return is_a_given_name(word) or bool(_HAS_A_DUTY.match(reply.text, use.end()))


def _is_a_subject(prose: Prose, start: int, is_own: bool) -> bool:
    """Whether the sentence is about a person or a brand, and not about a customer's affairs."""
    lower, lead, rest = prose.lower, prose.lead_up(start), prose.rest(start)
    sentence = lower.part(start - len(lead), start + len(rest))
    if re.search(r"(?:\w|\bst\.) \W{0,2}$", lead) and ends_with(lead, "names.before_a_thing"):
        return True
    is_public = sentence.has("topics.subjects") or ends_with(lead, "topics.things")
    if prose.voice is Voice.TOOL:
        is_own = len(lower) < 300 or bool(_TOOL_FIELD.search(f"|{lead[-3:]}\0{rest}"))
        is_public = lower.part(start - 25, start).has("topics.subjects", "topics.things")
    elif prose.voice is Voice.USER:
        is_own = not rest.endswith("?") or lead.has("topics.speakers")
    return is_public or rest.endswith("born?") or not (is_own or sentence.has(*_OF_CUSTOMERS))


def _is_a_person(prose: Prose, name: Hit) -> bool:
    text, lower, (start, end, _) = prose.text, prose.lower, name
    lead, word = prose.lead_up(start), lower[start:end].split()[0]
    # A capital says little at the start of a sentence in another language, or on a German noun.
    is_a_noun = prose.around(start).has("topics.german") and not is_a_given_name(word, "de")
    is_telling = prose.in_english or (any(map(str.isalpha, lead)) and not is_a_noun)
    ahead, is_title = lower.part(end, end + 30), text[start + 1].islower()
    if ahead.has("names.belongings" if ahead.startswith("'s ") else "names.deeds"):
        return bool(lone_name_at(text, start, Trust.FAIR) or name_at(text, start, Trust.LOW))
    if " " in text[start:end]:
        is_expected = is_telling and prose.voice is not Voice.ASSISTANT and is_title
        return bool(name_at(text, start, Trust.LOW if is_expected else Trust.NONE))
    is_a_stop = lead.endswith((" to ", " from ", " or ")) and lead.has("names.journeys")
    is_an_object = ends_with(lead, "names.before_a_person") or ahead.startswith(("'s", " and "))
    # The first word of a sentence has a capital anyway, as in "Stairs can be slippery".
    is_a_doer = lead.strip() and re.match(r" (?:has|is|was|needs|will|can)(?:n?'t)?\b", ahead)
    has_a_part = is_an_object or is_a_doer
    trust = Trust.FAIR if has_a_part and prose.around(start).has("topics.people") else Trust.LOW
    return is_telling and not is_a_stop and bool(lone_name_at(text, start, trust))


def find_neighbours(prose: Prose, stand_ins: list[Span]) -> Iterator[Hit | None]:
    """The rest of a name, and the other fields of a record or a signature."""
    text = prose.text
    for start, end in stand_ins:
        if text.endswith("doe", 0, end):
            yield from _rest_of_the_name(prose, start, end)
    for low, high in stretches((edge for span in stand_ins for edge in span), 2 * _NEAR):
        for field in _FIELD.finditer(text, low, high):
            start, value = field.start(), field[0].rstrip(" *.-")
            is_near = STAND_IN.search(text, start - _NEAR, field.end() + _NEAR)
            if is_near and (kind := _kind_of_field(value, text[max(0, start - _NEAR) : start])):
                yield Hit(start, start + len(value), kind)


def _kind_of_field(value: str, before: str) -> Kind | None:
    is_labelled = re.search(r"\w\W{0,3}:\W{0,3}$", before[-10:])
    name = name_at(value, 0, Trust.NONE if is_labelled else Trust.LOW)
    is_caseless = not value.isascii() and _CASELESS_NAME.fullmatch(value) and not is_labelled
    if (name and name.end == len(value)) or (is_caseless and starts_like_a_name(value, before)):
        return Kind.NAME
    if is_labelled:
        return None
    if re.fullmatch(r"[a-z][\w.]+", value) and not is_english(value):
        is_a_user = before.endswith("doe (") or (not value.isalpha() and is_a_login(value))
        return Kind.USER if is_a_user else None
    is_old = re.search(r"19\d\d|200\d", value)
    return Kind.BIRTH_DATE if is_old and any(d[0] == value for d in find_dates(value)) else None


def _rest_of_the_name(prose: Prose, start: int, end: int) -> Iterator[Hit | None]:
    text, ahead = prose.text, prose.text[end : end + 40]
    if joint := re.match(r" (?:(?:and|&|und|et|y|not) )?|, (?=\w+(?:$|[,;|\n]))", ahead):
        yield lone_name_at(text, end + joint.end(), Trust.FAIR)
    if (after := re.match(r" ([^\W\dA-Z]{4,})([,.\n]|$| here)?", ahead)) and after[1].islower():
        is_strange = not is_english(after[1]) and prose.in_english
        if is_strange and (after[2] is not None or is_a_surname(after[1])):
            yield Hit(end + 1, end + after.end(1), Kind.NAME)
    before = re.search(r"(\w )?(?<![\w'’-])([^\W\d][\w-]{2,}) $", text[max(0, start - 30) : start])
    # The first word of a sentence has a capital anyway.
    if before and lone_name_at(before[2], 0, Trust.FAIR if before[1] else Trust.LOW):
        yield Hit(start - len(before[2]) - 1, start - 1, Kind.NAME)
    # "Roe, Ann, 4/17/86". A reply that starts so is calling the user by name.
    surname = _FIELD_AND_COMMA.search(text, start - 30, start)
    if surname and prose.voice is not Voice.ASSISTANT and " " not in text[start:end]:
        is_in_a_record = prose.in_english and re.match(r",? (?:[(+]?\d|(?i:dob|born)\b)", ahead)
        if is_in_a_record or is_a_surname(surname[1].lower()):
            yield lone_name_at(text, surname.start(1), Trust.FAIR)


class Kin:
    """People build their user names and e-mail addresses from their names: Ann Lee is `alee7`."""

    def __init__(self, known: list[Replacement]) -> None:
        self._names = {lowered(value.real) for value in known if value.kind is Kind.NAME}
        logins = (value.real for value in known if value.kind in (Kind.USER, Kind.EMAIL))
        self._stems = {stem for login in logins for stem in stems(login.partition("@")[0])}
        self._all = self._names | self._stems

    def find(self, prose: Prose) -> Iterator[Hit]:
        # Looking for each first pays only while they are few.
        is_present = len(self._all) > 50 or any(stem in prose.lower for stem in self._all)
        for word in _WORD.finditer(prose.text) if is_present else ():
            lower, is_title = lowered(word[0]), word[0].istitle()
            if lower in self._stems and lower not in listed("names.never", "topics.departments"):
                is_given, is_strange = is_a_given_name(lower), not is_english(lower)
                if (is_title and (is_given or is_strange)) or (is_given and is_strange):
                    yield Hit(*word.span(), Kind.NAME)
            elif word[0].islower() and not is_english(lower):
                sources = self._names if lower.isalpha() else self._all
                if not sources.isdisjoint(stems(lower) - {lower}):
                    yield Hit(*word.span(), Kind.USER)
