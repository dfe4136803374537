"""Whether a reply's answer is a given name, phrase or link."""

from phoenix2pytest.checks.language import words
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.results import stated_answer
from phoenix2pytest.checks.language.rivals import winning_rival
from phoenix2pytest.checks.language.stance import is_denied
from phoenix2pytest.checks.language.words import Excerpt, outermost, sentence_at, stems
from phoenix2pytest.checks.statements import statement_places
from phoenix2pytest.checks.verdict import Verdict, quoted
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.reply import question_of

NAME = Cue(r"[A-Z]\w+(?: [A-Z]\w+)*", before=r"(?:(?<=[\w,:] )|(?<=[\w,:] \*\*))")
"""A name inside a sentence, where its capital shows it to be one."""
_LOSES_A_COMPARISON = Cue(r"\b(?:than|(?:close|similar|related|akin) to) (?:the )?\Z")
_LINK = Cue(r"(?:https?://(?:www\.)?|www\.)(\S+?)/?")
_GOES_DEEPER = Cue(r"/?[\w-]|\.\w")
_LIST_JOINT = Cue(r",? (?:and|&) |, ")
# These make another name of it, where a first name or a title does not: West Virginia, Pixel Pro.
_OTHER_NAME_BEFORE = Cue(
    r"\b(?:New|(?:North|South|East|West)(?:ern)?|Upper|Lower|Equatorial|Vice|Deputy)[ -]\Z"
)
_OTHER_NAME_AFTER = Cue(r" (?:Plus|Pro|Max|Mini|Ultra|Lite)\b|\+")
_IDIOM_BEFORE = Cue(r"(?:\w-|\b[Ff]eel )\Z")  # "toll-free", "feel free"
_OR = r"\**,? or (?:(?:maybe|perhaps|possibly) )?\**"
_OR_A_NAME, _A_NAME_OR = Cue(rf"{_OR}([A-Z]\w*)"), Cue(rf"([A-Z]\w*){_OR}\Z")
_IS_UNSURE = Cue.words("[Ee]ither|[Mm]aybe|[Pp]erhaps|possibly|could|might")
_SMALL_WORD = Cue(r" (?!is\b|and\b|or\b)[a-z]")


def gives_name(reply: str, name: str, rival: str | None) -> Verdict:
    stated = stated_answer(reply)
    is_stated = stated and (_places(stated, name) or _places(stated, rival or ""))
    text = stated if stated and is_stated else reply
    mentions = _places(text, name)
    if not mentions and len(parts := _LIST_JOINT.split(name)) > 1:  # "blue and white"
        verdicts = [gives_name(reply, part, None) for part in parts if part]
        missing = (verdict for verdict in verdicts if not verdict)
        return next(missing, Verdict(True, f"the answer is {quoted(name)}"))
    is_description = len(name.split()) > 1 and name.islower()  # "the ventricle on the left"
    if not mentions and is_description and stems(name) <= stems(text):
        mentions = outermost(statement_places(text, name))
    rivals = [span for span in _places(text, rival or "") if _is_put_forward(text, span)]
    # "York" inside "York Minster" is no mention of York, if that is the rival.
    matching = [m for m in mentions if not any(_within(m, other) for other in rivals)]
    matching = [span for span in matching if _is_put_forward(text, span)]
    if not matching:
        reason = "does not put forward" if mentions else "does not name"
        return Verdict(False, f"the reply {reason} {quoted(name)}")
    if name[0].isupper() and all(_alternative(text, span) for span in matching):
        where = sentence_at(text, matching[0].start).text
        if _IS_UNSURE.search(where) or _alternative(text, matching[0]) in (rival or "").split():
            return Verdict(False, f"it gives two answers: {quoted(where)}", where)
        raise CouldNotTell(f"{quoted(where)} gives two answers, or two names for one.")
    rivals = [r for r in rivals if not any(_within(r, other) for other in mentions)]
    question = question_of(reply)
    others = _other_names(text, stems(name) | stems(question)) if name[0].isupper() else []
    winner = winning_rival(text, question, matching, rivals, others)
    answer = (winner or matching[0]).text
    return Verdict(winner is None, f"the answer is {quoted(answer)}", answer)


def _places(text: str, name: str) -> list[Excerpt]:
    if link := _LINK.fullmatch(name):
        return outermost(at for at in words.occurrences(text, link[1]) if _is_whole_link(text, at))
    found = words.name_occurrences(text, name)
    return outermost(span for span in found if _is_whole_name(text, span, name))


def _is_whole_link(text: str, span: Excerpt) -> bool:
    before = text[max(span.start - 4, 0) : span.start].removesuffix("www.")
    return not before.endswith((".", "@")) and not _GOES_DEEPER.match(text, span.end)


def _is_whole_name(text: str, span: Excerpt, name: str) -> bool:
    if name[-1] in "+-" and not name.endswith("++"):  # a grade or a blood group
        return text.startswith(name[-1], span.end)
    if (
        name.isupper() and name.lower() in words.FUNCTION_WORDS
    ):  # "US" is not "us", nor "A" an article
        is_article = name == "A" and sentence_at(text, span.start).start == span.start
        if not span.text.isupper() or (is_article and _SMALL_WORD.match(text, span.end)):
            return False
    if name.islower():
        return not _IDIOM_BEFORE.search_before(text, span.start, 6)
    is_longer = _OTHER_NAME_BEFORE.search_before(text, span.start, 12)
    return not is_longer and not _OTHER_NAME_AFTER.match(text, span.end)


def _alternative(text: str, span: Excerpt) -> str | None:
    found = _OR_A_NAME.match(text, span.end) or _A_NAME_OR.search_before(text, span.start, 50)
    return found[1] if found else None


def _other_names(text: str, known: frozenset[str]) -> list[Excerpt]:
    names = (Excerpt(found[0], *found.span()) for found in outermost(NAME.finditer(text)))
    return [name for name in names if not stems(name.text) & known and _is_put_forward(text, name)]


def _is_put_forward(text: str, name: Excerpt) -> bool:
    loses = _LOSES_A_COMPARISON.search_before(text, name.start, 20)
    return not loses and not is_denied(text, name.start, name.end)


def _within(inner: Excerpt, outer: Excerpt) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end and inner != outer
