"""Tell the reviewer's talk about the reply from the facts that the note gives."""

from functools import lru_cache
from importlib.resources import files

from phoenix2pytest import checks
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.ends import abridged
from phoenix2pytest.checks.language.words import Excerpt, fold, stem, stems, words
from phoenix2pytest.engines.rules.reading import cues
from phoenix2pytest.schema import Trace

# Words about reviewing, rather than about any subject. They are never the expected answer.
REVIEW_STEMS = frozenset(
    map(stem, files(__package__).joinpath("review_words.txt").read_text("utf-8").split())
)
# The commonest small words of the languages that notes are often written in besides English.
FOREIGN_FUNCTION_WORDS = frozenset(
    """
    der die das den dem ein eine es ist sind war ware und nicht sondern kein keine nein sollte sein
    el la los las un una uno son era de del y que sino le les une est c'est sont et pas non du des
    laut selon segun il lo gli che e o os uma nao het een niet
    """.split()  # noqa: SIM905
)
_QUOTED = Cue(
    r"[\"“„«`]([^\"“”«»`]+)[\"”“»`]",
    r"(?<!\w)['‘]((?:[^'‘’]|(?<=\w)['’](?=\w))+)['’](?!\w)",  # may hold an apostrophe
)
_SEGMENT_BREAK = Cue(
    r"[,:](?!\d)",  # not in 1,250 or 9:30
    r"[;()—–\n]| -+ |->|→",
    r"[!?](?!\w)",
    r"(?<!\b[A-Z])\.(?=\s|\Z)",  # not after an initial
    r"(?= (?:but|so|because|since|not|which)\b)",
)
_CLAUSE_BREAK = Cue(r"[,;!?\n]|\. ", " but | then ")
_BLANK_TO_FILL = Cue(r"[…\[<]|\.\.|\bX")
_SYMBOL = Cue(r"\w+_\w+|\w+\(|--\w+")
_ECHO_WORDS = 5
_REACH = 400


def is_bare(note: str) -> bool:
    """Whether the note, if there is one, says no more than that the reply was bad."""
    return not stems(note) - REVIEW_STEMS - FOREIGN_FUNCTION_WORDS


@lru_cache(maxsize=64)
def quotations(note: str) -> tuple[Excerpt, ...]:
    spans = ((match, match.lastindex or 0) for match in _QUOTED.finditer(note))
    return tuple(Excerpt(match[group], *match.span(group)) for match, group in spans)


@lru_cache(maxsize=64)
def segments(note: str) -> list[str]:
    return [part for part in _SEGMENT_BREAK.split(note) if part.strip()]


@lru_cache(maxsize=256)
def segment_at(note: str, start: int, end: int) -> Excerpt:
    """The stretch between punctuation marks. Notes are terse, so a comma starts a new thought."""
    first, last = max(start - _REACH, 0), min(end + _REACH, len(note))
    breaks = [found.span() for found in _SEGMENT_BREAK.finditer(note, first, last)]
    left = max((after for _, after in breaks if after <= start), default=first)
    right = min((before for before, _ in breaks if before >= end), default=last)
    return Excerpt(note[left:right], left, right)


@lru_cache(maxsize=64)
def example_start(note: str) -> int:
    """Where the note turns to an example, whose wording must not be required."""
    found = cues.INTRODUCES_AN_EXAMPLE.search(fold(note))
    return found.end() if found else len(note)


def example_replies(note: str) -> list[str]:
    """Whole replies that the note quotes as acceptable, without a blank to fill in."""
    start = example_start(note)
    examples = (quote.text for quote in quotations(note) if 0 <= quote.start - start < 30)
    return [text for text in examples if len(text.split()) >= 4 and not _BLANK_TO_FILL.search(text)]


def approved_parts(note: str) -> list[str]:
    """Clauses such as "the date is fine", which point at what was right."""
    clauses = _CLAUSE_BREAK.split(note[: example_start(note)])
    return [clause for clause in clauses if cues.APPROVES.search(fold(clause))]


def without_approved_parts(note: str) -> str:
    for part in approved_parts(note):
        note = note.replace(part, " ")
    return note


def echoes(note: str, reply: str) -> list[Excerpt]:
    """Stretches where the note repeats the reply word for word, and so gives no new answer."""
    noted = words(note)
    if len(noted) < _ECHO_WORDS:
        return []
    said = [word.text for word in words(abridged(reply, 10_000))]
    runs = set(zip(*(said[offset:] for offset in range(_ECHO_WORDS)), strict=False))
    windows = (noted[index : index + _ECHO_WORDS] for index in range(len(noted)))
    repeated = (window for window in windows if tuple(word.text for word in window) in runs)
    return [Excerpt("", window[0].start, window[-1].end) for window in repeated]


@lru_cache(maxsize=64)
def wants_declining(note: str) -> bool:
    """Whether the note says, or shows by an example, that the application should have declined."""
    shows_it = any(map(checks.declines, example_replies(note)))
    return shows_it or bool(cues.WANTS_DECLINING.search(fold(note)))


def had_no_answer(trace: Trace) -> bool:
    """Whether it should have declined, or the very thing asked about does not exist."""
    note, asked = trace.ideal_behavior or "", stems(trace.user_prompt)
    if wants_declining(note) or trace.failure_mode == "wrong_reasoning":
        return wants_declining(note)
    for found in cues.DOES_NOT_EXIST.finditer(fold(note)):
        missing = segment_at(note, *found.span()).text
        # If the reply brought the thing up itself, the question may well have had an answer.
        symbols = _SYMBOL.findall(f"{missing} {trace.llm_output[:200]}")
        new_words = (stems(missing) - asked - REVIEW_STEMS) & stems(trace.llm_output)
        is_volunteered = new_words or any(symbol not in trace.user_prompt for symbol in symbols)
        if not is_volunteered and (stems(missing) & asked or not found["unsaid"]):
            return True
    return False


def is_led_up_to(note: str, place: int) -> bool:
    """Whether words such as "it's" or "should be" come just before this place."""
    return bool(cues.LEADS_UP_TO_IT.search_before(fold(note), place, 40))


def is_about_the_review(note: str, name: Excerpt) -> bool:
    """Whether a name is that of a colleague, a tool or a source: "checked with Legal"."""
    before = cues.BEFORE_A_COLLEAGUE.search_before(fold(note), name.start, 60)
    return bool(before or cues.AFTER_A_COLLEAGUE.match(fold(note), name.end))


def reports_the_bot(clause: str) -> bool:
    """Whether these words lead up to what the application said, not to what is right."""
    return bool(cues.REPORTS_THE_BOT.search(fold(clause)))
