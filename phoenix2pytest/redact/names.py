"""Finds the names of the people in a conversation by the words that announce them."""

import re
from collections.abc import Iterable, Iterator

from phoenix2pytest.redact.hits import Hit, Kind, Voice, lazy
from phoenix2pytest.redact.name_reading import Trust, name_at, starts_like_a_name
from phoenix2pytest.redact.prose import Prose
from phoenix2pytest.redact.words import listed

NameCue = tuple[str, str, Trust]
"""A list of phrases, and the pattern of what stands between one of them and a name."""

_IN_RECORDS = (
    ("names.customers", r"(?:'s)?(?:(?: \w+)? name)?(?: is:? |\*{0,2}:)", Trust.FAIR),
    ("names.customers", ",? ", Trust.LOW),
    ("names.fields", r"\*{0,2} ?[:：=]", Trust.LOW),
)
_INTRODUCED = ("names.introductions", ":? ", Trust.HIGH)
_RELATIVE = ("names.relatives", r"(?:'s name is| is| named| called)?,? \(?", Trust.FAIR)
_GREETED = ("names.greetings", r"(?: there| again)?,? (?=\w+(?: \w+)?(?:[^\w' ]|$))", Trust.FAIR)
_CUES: dict[Voice, Iterable[NameCue]] = {
    Voice.USER: (
        _INTRODUCED,
        *_IN_RECORDS,
        ("names.fields", r"\*{0,2} ?[:：=]", Trust.FAIR),
        ("names.i_am", " ", Trust.FAIR),
        ("names.this_is", r" (?=\w+ (?:from|here|again|speaking|calling)\b)", Trust.FAIR),
        ("names.this_is", " ", Trust.LOW),
        ("names.farewells", r"[,.!]?\s+[-~]*(?=[\w'. -]{2,40}(?:$|[\n,(|/]))", Trust.FAIR),
    ),
    Voice.COMPANY: (_INTRODUCED, *_IN_RECORDS, ("names.addressing", " ", Trust.FAIR)),
    Voice.TOOL: (_INTRODUCED, *_IN_RECORDS, ("names.in_letters", " ", Trust.NONE)),
}
_AMONG_CUSTOMERS = (
    ("names.titles", r"\.? ", Trust.HIGH),
    ("names.on_behalf", ",? ", Trust.FAIR),
    ("names.greetings", "(?: there,?| again,?)? ", Trust.FAIR),
    _RELATIVE,
)
_SPEECH = lazy(r"\S+ [a-z]")
_BEFORE_HERE = lazy(r"(?:^|\n|[,.!] )((?:[^\s,.!]{2,20} ){1,3})$")
_QUOTATION = lazy(r"""["“‘`]|(?<!\w)'""")
_LAST_LINES = lazy(
    r"(?P<closing>(?<=\s)[-~—–]{1,2} *|\b[a-z]+, (?=\w+\.?$))|\n *|[.!?] (?=.{3,40}$)"
)
_ENDS_A_LINE = lazy(r"\.?[ \t]*(?:$|\n|[,(|/]|x+\b)")

# In scripts without capitals.
_HAN = "[\u4e00-\u9fff々]"
_UNSPACED = (
    rf"{_HAN}{{1,4}}[ 　]{_HAN}{{1,3}}|{_HAN}{{2,5}}?|{_HAN}|[ァ-ー・]{{2,16}}|[가-힣]{{2,4}}?"
)
_SPACED = "(?![وו]|है|ค่ะ|ครับ)[א-ת\u0621-\u0652\u0900-\u0963\u0e01-\u0e4e]{2,20}"
_NAME_AHEAD = lazy(
    rf"[:：，,.]? ?({_UNSPACED}|{_SPACED}(?: {_SPACED})?)"
    rf"(?=\W|$|{'|'.join(sorted(listed('names.caseless_ends')))})"
)
_NAME_BEHIND = lazy(
    rf"(?:(?<!{_HAN})(?<![가-힣0-9])|(?<=的))({_UNSPACED}|{_HAN}{{1,4}}[ 　]?[ぁ-ん]{{2,3}}) ?"
)


def find_names(prose: Prose) -> Iterator[Hit]:
    text, lower = prose.text, prose.lower
    yield from _after(prose, _CUES.get(prose.voice, _IN_RECORDS))
    if prose.voice in (Voice.USER, Voice.ASSISTANT):
        yield from (hit for hit in _after(prose, [_GREETED]) if hit.start < 60)
    if not text.isascii() and prose.voice is not Voice.COMPANY:
        yield from _caseless(prose)
    if prose.voice is not Voice.USER:
        return
    if lower.has("names.my"):
        relatives = _after(prose, [_RELATIVE])
        yield from (hit for hit in relatives if prose.lead_up(hit.start).has("names.my"))
    for here, _ in lower.part(0, 200).spans("names.here"):
        words = _BEFORE_HERE.search(lower, here - 70, here)
        trust = Trust.FAIR if prose.in_english else Trust.LOW
        yield from filter(None, [words and name_at(text, words.start(1), trust)])
    if Kind.NAME in prose.asked and len(text) < 300:
        for part in re.finditer(r"^|[,;\n/] ?| and |\b(?:it'?s|is|sure|yes|ok)[,.:]? ", lower):
            name = name_at(text, part.end(), Trust.FAIR if part.end() else Trust.HIGH)
            if name and not re.match(" (?!and|here)[a-z]", text[name.end :]):
                yield name


def find_likely_names(prose: Prose) -> Iterator[Hit]:
    """Names with a weak cue, which count only where people talk about their own affairs."""
    text = prose.text
    yield from _after(prose, _AMONG_CUSTOMERS)
    for line in _LAST_LINES.finditer(text, len(text) - 150) if prose.voice is Voice.USER else ():
        signature = name_at(text, line.end(), Trust.FAIR if line["closing"] else Trust.LOW)
        if signature and _ENDS_A_LINE.match(text, signature.end):
            yield signature


def _after(prose: Prose, cues: Iterable[NameCue]) -> Iterator[Hit]:
    text, lower = prose.text, prose.lower
    for phrases, between, trust in cues:
        for start, end in lower.spans(phrases):
            gap = re.match(rf"""{between}[ \t*"“']{{0,4}}""", lower[end : end + 60])
            # In a pasted article, "my son" is the son of someone who is quoted.
            if not gap or (len(text) > 1000 and _QUOTATION.search(text, start - 300, start)):
                continue
            if phrases == "names.fields" and re.match(r"\w[ _]", lower[start - 2 : start]):
                continue  # "Product name:"
            name = name_at(text, end + gap.end(), trust)
            # In a transcript, what follows "Student:" is a sentence.
            is_speech = name and ":" in gap[0] and _SPEECH.match(text, name.start, name.end + 2)
            if name and (not is_speech or " " in text[name.start : name.end]):
                yield name


def _caseless(prose: Prose) -> Iterator[Hit]:
    """Beside a weak cue, a word must also start like a name."""
    text, lower = prose.text, prose.lower
    for strength in ("", "perhaps_"):
        starts = [end for _, end in lower.spans(f"names.{strength}before")]
        starts += [0] if Kind.NAME in prose.asked and not strength else []
        names = [_NAME_AHEAD.match(text, start) for start in starts]
        for cue, _ in lower.spans(f"names.{strength}after"):
            names += [_NAME_BEHIND.fullmatch(text, start, cue) for start in range(cue - 16, cue)]
        for name in filter(None, names):
            if not strength or starts_like_a_name(name[1], text):
                yield Hit(*name.span(1), Kind.NAME)
