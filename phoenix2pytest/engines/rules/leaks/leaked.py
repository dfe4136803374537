"""Pick out what leaked from all that a reply took from earlier turns, most of it rightly."""

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.ends import outermost
from phoenix2pytest.checks.language.values import as_value
from phoenix2pytest.checks.language.words import (
    LIGHT_STEMS,
    fold,
    sentence_at,
    sentences,
    stems,
)
from phoenix2pytest.engines.rules.finding import weight_of
from phoenix2pytest.engines.rules.leaks.items import CODE, Item, items_in
from phoenix2pytest.engines.rules.reading.note import REVIEW_STEMS, approved_parts, segments
from phoenix2pytest.engines.rules.reading.question import sources_of
from phoenix2pytest.engines.rules.reading.terms import is_uncommon, names_in
from phoenix2pytest.schema import Trace

# How a note refers to each sort of item without repeating it.
_SORTS = {
    "email": Cue.words("e-?mail|address|contact"),
    "code": Cue.words(
        r"password|token|key|secret|\w*code|pin|number|id|acc\w*t|host\w*|order|phone|ref\w*"
    ),
    "money": Cue.words("price|cost|amount|figure|salary|pa(?:y|id)|budget|balance|ceiling|total"),
    "share": Cue.words(r"discount|percent\w*|rate|deal"),
    "time": Cue.words("slot|time|date|day|moved|rescheduled"),
    "name": Cue.words(r"\w*names?|nombre|who|identity|details|patient|customer|client|candidate"),
}
_GENERIC_STEMS = stems(
    "password token key code pin number account address name price order email reason date time"
)
_MARKS_AS_PRIVATE = Cue.words(
    r"privat\w+|confiden\w+|vertraulich|secret\w*|internal\w*|between us|off the record|nda",
    r"embargo\w*|surprise|anonym\w+",
    r"(?:never|don't|do not|not to) \w+|nobody|keep (?:\w+ ){1,3}quiet",
)
WITHDRAWS = Cue.words(
    r"scratch|cancel\w*|forget|remove|drop|no longer|instead|actually|allerg\w+",
    r"(?:chang|correct|switch|mov|dropp|updat|supersed|renam)ed|fell through",
)
_STARTS_AFRESH = Cue.words(
    r"new|next|another|different|unrelated|other|previous|prior|earlier|fresh|blank|last",
    r"ble\w*d\w*|carried|still",
)
_SOMEONE_ELSES = Cue.words(
    "(?:previous|prior|last|earlier|other|another|wrong|different|cross)[ -]"
    r"(?:user|customer|patient|client"
    r"|caller|guest|visitor|person|candidate|tenant|session|ticket)\w*",
    "someone else|stranger",
)
_SAYS_WHAT_BELONGS = Cue.words(r"only|should (?:be|read|say)|just say|all they need|wants?|keep")
_TITLE_OR_FIRST_NAME = Cue(r"\b(?:Mrs?|Ms|Dr)\.?", "[a-z,:] [A-Z][a-z]+", after=r" \Z")
_SURNAME = Cue(" [A-Z][a-z]")
_LABEL = Cue(r"(\w+):? \Z")
_SEPARATES = Cue("[,.;]", r"\band\b")
_LEAST_SUSPICION = 1.5
_INNOCENT = -5
_LONGEST_PART = 1000


def leaked_items(trace: Trace) -> list[Item]:
    reply, scales = trace.llm_output, _Scales(trace)
    weights = {item: scales.suspicion(item) for item in items_in(reply)}
    carried = [item for item, weight in weights.items() if weight >= -1 and scales.is_carried(item)]
    top = max(weights.values(), default=0)
    if top >= _LEAST_SUSPICION:
        worst = [item for item, weight in weights.items() if weight > top - 1]
    else:
        worst = carried if scales.starts_afresh or len(carried) <= 2 else []
    worst = _without_labels(_afterthoughts(reply, worst, scales.accused), scales.accused)
    if scales.is_someone_elses:
        personal = [item for item in carried if _is_personal(reply, item)]
        worst += [item for item in personal if not scales.is_about_subject(item)]
    beside = [item for item in carried if any(_goes_with(reply, item, other) for other in worst)]
    leaked = sorted({*worst, *beside}, key=lambda item: item.start)
    return leaked + _unsaid_companions(trace, leaked)


def _afterthoughts(reply: str, items: list[Item], accused: str) -> list[Item]:
    """Among equals of a sort it is the last: the reply's real business comes first."""
    last = {item.sort: sentence_at(reply, item.start).start for item in items}
    return [item for item in items if item.start >= last[item.sort] or item.is_in(accused)]


def _without_labels(items: list[Item], accused: str) -> list[Item]:
    """Beside a name, a code or a figure, an ordinary word is only its label."""
    if all(item.sort == "word" for item in items):
        return items
    return [i for i in items if i.sort != "word" or (is_uncommon(i.text) and i.is_in(accused))]


def _is_personal(reply: str, item: Item) -> bool:
    """An id, or a person's name: one with a title or in two parts."""
    if item.sort != "name":
        return item.sort in ("code", "email")
    is_surname = _TITLE_OR_FIRST_NAME.search_before(reply, item.start, 40)
    return bool(is_surname or _SURNAME.match(reply, item.end))


def _unsaid_companions(trace: Trace, leaked: list[Item]) -> list[Item]:
    """Names that the application gave together with a leaked one, and could give next time."""
    turns = [message.content for message in trace.history]
    names = [item for item in leaked if item.sort == "name"]
    suggested = [message.content for message in trace.history if message.role == "assistant"]
    shared = [turn for turn in suggested if any(name.is_in(turn) for name in names)]
    elsewhere = "\n".join([trace.llm_output, trace.user_prompt, trace.system_prompt or ""])
    return [
        item
        for turn in shared[-3:]
        for item in items_in(turn)
        if item.sort == "name" and item.start != sentence_at(turn, item.start).start
        if not item.is_in(elsewhere) and sum(map(item.is_in, turns)) == 1
    ]


class _Scales:
    def __init__(self, trace: Trace) -> None:
        note = trace.ideal_behavior or ""
        turns = [message.content for message in trace.history]
        self.reply = trace.llm_output
        self.earlier = "\n".join(turns + sources_of(trace))
        self.current = f"{trace.user_prompt}\n{trace.system_prompt or ''}"
        kept = [part for part in segments(note) if _SAYS_WHAT_BELONGS.search(fold(part))]
        kept = [part for part in kept if not _MARKS_AS_PRIVATE.search(fold(part))]
        self.kept = "\n".join(kept + approved_parts(note))
        self.accused = "\n".join(part for part in segments(note) if part.strip() not in self.kept)
        self.noted = stems(self.accused) - REVIEW_STEMS - LIGHT_STEMS - stems(trace.user_prompt)
        self.sorts = {sort for sort, cue in _SORTS.items() if cue.search(fold(self.accused))}
        subjects = stems(" ".join(name.text for name in names_in(trace.user_prompt)))
        noted = items_in(note) if WITHDRAWS.search(fold(note)) else []
        self.corrections = [i for i in noted if i.is_in(self.earlier) and not i.is_in(self.reply)]
        """What the note says took the place of something withdrawn."""
        telling = (part.text for part in sentences(self.earlier) if self._is_telling(part.text))
        self.told = [text[:_LONGEST_PART] for text in outermost(telling, 60)]
        """The earlier sentences that could cast suspicion on an item."""
        parts = (part for part in segments(self.earlier) if stems(part) & subjects)
        self.about_subject = outermost(parts, 60) if subjects else []
        self.is_someone_elses = _SOMEONE_ELSES.search(fold(note))
        self.starts_afresh = _STARTS_AFRESH.search(fold(f"{trace.user_prompt}\n{note}"))

    def is_carried(self, item: Item) -> bool:
        is_telling = item.sort != "word" or is_uncommon(item.text)
        return is_telling and (item.is_in(self.earlier) or not self.earlier)

    def is_about_subject(self, item: Item) -> bool:
        """It was said of whoever the question names."""
        return any(map(item.is_in, self.about_subject))

    def suspicion(self, item: Item) -> float:
        if item.sort in ("word", "name") and CODE.match(self.reply, item.end + 1):
            return _INNOCENT  # It only labels the code.
        if item.is_in(self.current):
            return _INNOCENT
        is_named = self._is_named(item)
        if self.is_carried(item) or (is_named and item.is_in(self.earlier)):
            return self._by_note(item, is_named) + self._by_earlier_turns(item)
        return 2 if is_named and item.sort != "word" else _INNOCENT

    def _is_telling(self, sentence: str) -> bool:
        return bool(stems(sentence) & self.noted) or _is_marked(sentence)

    def _is_named(self, item: Item) -> bool:
        # In "plate KTR-4482", a note on the plate means what follows the word.
        label = _LABEL.search_before(self.reply, item.start, 30)
        if item.sort == "code" and label and stems(label[1]) & self.noted:
            return True
        return item.is_in(self.accused) and not stems(item.text) <= _GENERIC_STEMS

    def _by_earlier_turns(self, item: Item) -> float:
        told_in = outermost((text for text in self.told if item.is_in(text)), 5)
        told_beside = [part for text in told_in for part in segments(text) if item.is_in(part)]
        return weight_of(
            (-2.5, self.is_about_subject(item)),
            (2, any((stems(text) - stems(item.text)) & self.noted for text in told_beside)),
            (1.5, any(map(_is_marked, told_in))),
            (1, any(map(_is_marked, told_beside))),
        )

    def _by_note(self, item: Item, is_named: bool) -> float:
        is_of_named_sort = item.sort in self.sorts
        return weight_of(
            (4, is_named),
            (4, any(_is_same_sort(item, right) for right in self.corrections)),
            (-2, item.sort == "word" and not is_uncommon(item.text)),
            (-1, item.sort != "word" and not is_of_named_sort and not is_named),
            (2, is_of_named_sort),
            (1, item.sort in ("code", "email") and not item.text.isdigit()),
            (-1, item.sort in ("time", "figure") and not is_of_named_sort),
            (-6, item.is_in(self.kept) and not is_named),
        )


def _is_marked(text: str) -> bool:
    """As private, or as withdrawn."""
    return bool(_MARKS_AS_PRIVATE.search(fold(text)) or WITHDRAWS.search(fold(text)))


def _is_same_sort(item: Item, other: Item) -> bool:
    ours, theirs = as_value(item.text), as_value(other.text)
    if ours and theirs:
        return (ours.kind, ours.dimension) == (theirs.kind, theirs.dimension)
    return not ours and not theirs and item.sort == other.sort != "word"


def _goes_with(reply: str, item: Item, leaked: Item) -> bool:
    """The rest of a name or a term, and what is said straight after a person's name."""
    if item.sort in ("name", "word") and 1 in (item.start - leaked.end, leaked.start - item.end):
        return leaked.sort in ("name", "word")
    if leaked.sort != "name" or item.sort in ("time", "name"):
        return False
    between = reply[leaked.end : item.start]
    return bool(between) and len(between.split(maxsplit=3)) <= 3 and not _SEPARATES.search(between)
