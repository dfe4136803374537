"""Finds the names of the people in a conversation, and leaves those whom it is only about."""

import re
from collections.abc import Iterator
from functools import cache

from phoenix2pytest.redact.hits import Hit, Kind, Voice
from phoenix2pytest.redact.lexicon import given_names, is_english, places, surnames
from phoenix2pytest.redact.name_reading import Span, Trust, lone_name_at, name_at
from phoenix2pytest.redact.prose import Prose, mentions
from phoenix2pytest.redact.words import LETTERS, any_of

# What stands before a name. In braces are the lists of names.toml.
_INTRODUCED = (Trust.HIGH, "{introductions}:? ")
_IN_RECORDS = (
    (Trust.FAIR, r"{customers}(?:'s)?(?: name)?(?: is:? |\*{{0,2}}:)"),
    (Trust.LOW, r"{customers},? "),
)
_CUES = {
    Voice.USER: (
        _INTRODUCED,
        *_IN_RECORDS,
        (
            Trust.FAIR,
            r"{my} (?:\w+ ){{0,3}}?{relatives}(?:['’]s name is| is| named| called)?,? \(?",
        ),
        (Trust.FAIR, r"{i_am} |name on \w+ \w+ is |(?:hi|hey|hello)\W{{1,2}}(?:this is|it'?s) "),
        (Trust.FAIR, r"{this_is} (?=\w+ (?:from|{here}))"),
        (Trust.LOW, r"{this_is} |, (?=\S+ \S+ (?:<\S+> )?wrote:)"),
    ),
    Voice.COMPANY: (_INTRODUCED, *_IN_RECORDS, (Trust.FAIR, r"(?:speak|talk|chatt)ing \w+ ")),
    Voice.TOOL: (_INTRODUCED, *_IN_RECORDS, (Trust.NONE, "(?:this is|i['’]m|from:|dear) ")),
}
_AMONG_CUSTOMERS = (
    (Trust.HIGH, r"{titles}\.? "),
    (Trust.FAIR, r"(?:{on_behalf}|{greetings}|(?<!meine ){relatives}(?: is)?,?) "),
    (Trust.FAIR, r"name(?: on \w+(?: \w+)?)?(?: is|,| changed \w+)? |[$€£]\d[\d,.]* (?:\w+ )?to "),
)
_LABELLED = r"(?:^|[\n\t,;|.(] ?|- )[* ]{{0,4}}{fields}\*{{0,2}} ?[:：=]"
_GREETED = r"{greetings}(?: there| again)?,? "
_SIGNED = r"{farewells}[,.!]?\s{{1,4}}[-~]{{0,2}}|\s[-~—–]{{1,2}}"
_HERE = r"(?:^|[,.!] )(?=[^\s,.!]{{2,20}}(?: [^\s,.!]{{2,20}}){{0,2}} {here})"
_SHORT_LINE = r"\n|[.!?] (?=[^\n.!?]{{3,40}}\.?\s*$)"
_ADDRESSED = re.compile(
    rf"(?:^|(?<=[a-zß-ÿа-я]), )(?=[{LETTERS}'-]{{2,20}}(?: [{LETTERS}]{{2,20}})?(?:[.!?:,]| [-—]))"
)
_ENDS_A_LINE = re.compile(r"\.?[ \t]*(?:$|\n|[,(|/]|x+\b)")
_QUOTATION = re.compile(r"""["“‘`]|(?<!\w)'""")

_WORD_START = re.compile(rf"(?<![{LETTERS}'’@./_-])[{LETTERS}]{{2,}}")
_BEFORE_A_THING = re.compile(rf"(?:{any_of('names.before_a_thing')}|\b\d{{1,3}}) \W{{0,2}}$")
_BEFORE_A_PERSON = re.compile(
    r"\b(?:for|tell|ask|add|remove|with|call|text|move|book|enroll?)(?:e?d)? $"
)
_AS_A_PERSON = re.compile(rf"['’]s (?:\w+ )?{any_of('names.belongings')}| {any_of('names.deeds')}")
_A_FIELD = re.compile(r"""(?:^|["'|,;:=-]) ?\0(?:[^\s"|,;]++ ?){1,4}(?:$|["|,;(-])""")


@cache
def _cue(template: str) -> re.Pattern[str]:
    lists = {name: any_of(f"names.{name}") for name in re.findall(r"\{([a-z_]+)\}", template)}
    return re.compile(rf"""(?:{template.format(**lists)})[ \t*"“']{{0,4}}""")


def compile_cues() -> None:
    """Those that nearly every conversation needs."""
    tables = (*_CUES.values(), _AMONG_CUSTOMERS)
    for template in (_GREETED, _SIGNED, _HERE, *(cue for table in tables for _, cue in table)):
        _cue(template)


def find_names(prose: Prose) -> Iterator[Hit]:
    """Names that the words around them give away."""
    return (Hit(*span, Kind.NAME) for span in _cued(prose) if span)


def _cued(prose: Prose) -> Iterator[Span | None]:
    text, lower, voice = prose.text, prose.lower, prose.voice
    for trust, cue in _CUES.get(voice, _IN_RECORDS):
        yield from _after(prose, cue, trust)
    if ":" in text or "：" in text or "=" in text:
        yield from _after(prose, _LABELLED, Trust.FAIR if voice is Voice.USER else Trust.LOW)
    if voice in (Voice.USER, Voice.ASSISTANT):
        for greeting in _cue(_GREETED).finditer(lower, 0, 60):
            span = name_at(text, greeting.end(), Trust.FAIR)
            yield span if span and not text[span[1] : span[1] + 2].strip().isalpha() else None
    if voice is not Voice.USER:
        return
    for start in _cue(_HERE).finditer(lower, 0, 100):
        trust = Trust.FAIR if mentions(lower, "topics.english") else Trust.LOW
        yield name_at(text, start.end(), trust)
    for farewell in _cue(_SIGNED).finditer(lower, max(0, len(text) - 300)):
        ends_a_sentence = text.endswith((".", "!", "?"), 0, farewell.start())
        if farewell[0][0].isalpha() or ends_a_sentence or mentions(lower, "topics.speakers"):
            yield _signature(text, farewell.end(), Trust.FAIR)
    if Kind.NAME in prose.asked and len(text) < 300:
        for part in re.finditer(r"^|[,;\n/] ?| and |\b(?:it'?s|is|sure|yes|ok)[,.:]? ", lower):
            span = name_at(text, part.end(), Trust.FAIR if part.end() else Trust.HIGH)
            yield span if span and not re.match(" (?!and|here)[a-z]", text[span[1] :]) else None


def _after(prose: Prose, template: str, trust: Trust) -> Iterator[Span | None]:
    text = prose.text
    for cue in _cue(template).finditer(prose.lower):
        # In a pasted article, "my son" is the son of someone who is quoted.
        if len(text) < 1000 or not _QUOTATION.search(text, max(0, cue.start() - 300), cue.start()):
            span = name_at(text, cue.end(), trust)
            # In a transcript, what follows "Student:" is a sentence.
            is_speech = ":" in cue[0] and re.match(r"\S+ [a-z]", text[cue.end() : cue.end() + 30])
            yield None if span and is_speech and " " not in text[slice(*span)] else span


def _signature(text: str, position: int, trust: Trust) -> Span | None:
    span = name_at(text, position, trust)
    return span if span and _ENDS_A_LINE.match(text, span[1]) else None


def find_likely_names(prose: Prose) -> Iterator[Hit]:
    """Names with a weak cue, which count only where people talk about their own affairs."""
    text = prose.text
    spans = [span for trust, cue in _AMONG_CUSTOMERS for span in _after(prose, cue, trust)]
    if prose.voice is Voice.USER:
        lines = _cue(_SHORT_LINE).finditer(text, max(0, len(text) - 150))
        spans += [_signature(text, line.end(), Trust.LOW) for line in lines]
    return (Hit(*span, Kind.NAME) for span in spans if span)


def find_addressed_names(prose: Prose) -> Iterator[Hit]:
    """The name by which a reply calls the user, as in "That is done, Tarik."."""
    for comma in _ADDRESSED.finditer(prose.text, 0, 300):
        lead = prose.lead_up(comma.end())
        is_in_a_list = re.search(r" [A-Z]\w+, $", prose.text[: comma.end()])
        if not is_in_a_list and not mentions(lead, "topics.subjects"):
            trust = Trust.FAIR if lead or mentions(prose.lower, "topics.english") else Trust.LOW
            span = lone_name_at(prose.text, comma.end(), trust)
            # As Mark is, though it is a word too.
            if lead and not span and prose.text[comma.end()].isupper():
                span = name_at(prose.text, comma.end(), Trust.LOW)
            if span and prose.lower[slice(*span)] not in places():
                yield Hit(*span, Kind.NAME)


def find_uncued_names(prose: Prose) -> Iterator[Hit]:
    """Names that nothing announces. They count only in a customer's dealings with a business."""
    text = prose.text
    in_english = mentions(prose.lower, "topics.english")
    has_capital_nouns = mentions(prose.lower, "topics.german") and not in_english
    reach, last_subject = 0, -99
    for word in _WORD_START.finditer(text):
        start = word.start()
        is_skipped = word[0].islower() and not (in_english and word[0] in given_names())
        span = None if start < reach or is_skipped else name_at(text, start, Trust.FAIR)
        if not span:
            continue
        lead = prose.lead_up(start)
        is_another = start - last_subject < 10 and lead.endswith((" or ", " and "))
        if is_another or _is_a_subject(prose, *span):
            reach = last_subject = span[1]
            continue
        # In another language, any first word of a sentence is strange, and may be a name somewhere.
        is_first = not any(map(str.isalpha, lead)) and not _ENDS_A_LINE.match(text, span[1])
        is_a_noun = has_capital_nouns and (
            is_english(word[0].lower()) or word[0].lower() not in given_names("de")
        )
        is_telling = not is_a_noun and (in_english or not is_first)
        if _is_a_person(prose, span, is_telling):
            reach = span[1]
            yield Hit(*span, Kind.NAME)


def _is_a_person(prose: Prose, span: Span, is_telling: bool) -> bool:
    """`is_telling` says that a capital letter means something at this place."""
    text, (start, end) = prose.text, span
    words, lead = text[start:end].split(), prose.lead_up(start)
    if words[0].islower():
        is_named = len(words[0]) > 3 and _BEFORE_A_PERSON.search(lead)
        has_a_surname = len(words) > 1 and words[-1] in surnames()
        return not is_english(words[0]) and bool(is_named or has_a_surname)
    if _AS_A_PERSON.match(prose.lower, end):
        return bool(lone_name_at(text, start, Trust.FAIR) or name_at(text, start, Trust.LOW))
    if len(words) == 1:
        is_a_place = mentions(lead, "names.journeys") and lead.endswith((" to ", " from ", " or "))
        is_an_object = _BEFORE_A_PERSON.search(lead) or text.startswith(("'s", "’s"), end)
        is_expected = is_an_object and mentions(prose.around(start), "topics.people")
        trust = Trust.FAIR if is_expected else Trust.LOW
        return is_telling and not is_a_place and bool(lone_name_at(text, start, trust))
    is_expected = is_telling and prose.voice is not Voice.ASSISTANT and not words[0].isupper()
    return bool(name_at(text, start, Trust.LOW if is_expected else Trust.NONE))


def _is_a_subject(prose: Prose, start: int, end: int) -> bool:
    """Whether the sentence is about a person or a brand, and not about a customer's affairs."""
    lead, rest = prose.lead_up(start), prose.rest(start)
    # As the last word of "Hotel Victoria" is. The first word of a sentence says nothing.
    is_in_a_title = re.search(r"\w\W+[A-Z][a-z]+ $", prose.text[start - len(lead) : start])
    if is_in_a_title or _BEFORE_A_THING.search(lead[-30:]):
        return True
    if rest.endswith("born?"):
        return True
    is_business = mentions(lead + rest, "topics.service") or _AS_A_PERSON.match(prose.lower, end)
    if prose.voice is Voice.TOOL:
        is_a_field = len(prose.text) < 300 or _A_FIELD.search(f"{lead[-3:]}\0{rest}")
        return mentions(lead[-25:], "topics.subjects") or not (is_a_field or is_business)
    is_own = not rest.endswith("?") or mentions(lead, "topics.speakers")
    is_brief = len(prose.text) < 200 and mentions(prose.lower, "topics.english")
    is_said = is_own if prose.voice is Voice.USER else is_brief
    return mentions(lead + rest, "topics.subjects") or not (is_said or is_business)
