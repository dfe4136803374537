"""Pick out what leaked from all that a reply took from earlier turns, most of it rightly."""

import re
from dataclasses import dataclass

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.values import as_value, values
from phoenix2pytest.checks.language.words import (
    LIGHT_STEMS,
    Span,
    content_words,
    fold,
    sentence_at,
    sentences,
    stems,
)
from phoenix2pytest.engines.rules.false_claim import with_unit
from phoenix2pytest.engines.rules.finding import weight_of
from phoenix2pytest.engines.rules.note import REVIEW_STEMS, approved_parts, segments
from phoenix2pytest.engines.rules.terms import calendar_kind, is_name, is_uncommon, terms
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
    r"embargo\w*|surprise|anonym\w+|(?:never|don't|do not|not to) \w+|nobody|keep (?:\w+ ){1,3}quiet",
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
    r"(?:previous|prior|last|earlier|other|another|wrong|different|cross)[ -](?:user|customer|patient"
    r"|client|caller|guest|visitor|person|candidate|tenant|session|ticket)\w*",
    "someone else|stranger",
)
_SAYS_WHAT_BELONGS = Cue.words(r"only|should (?:be|read|say)|just say|all they need|wants?|keep")
_CODE = re.compile(
    r"(?<![\w@!#.-])(?:(?=[\w@!#.-]{0,80}[\d@_])[A-Za-z][\w@!#.-]{2,}(?<![.!-])"
    r"|(?!\d{4}-\d\d-\d\d)(?=[\d -]{7})\d{2,4}(?:-\d{2,7}){1,3}|\d{4}(?: \d{4}){3})"
)
_LEAST_SUSPICION = 1.5
_MOST_ITEMS = 200


@dataclass(frozen=True)
class Item:
    """A name, code, figure or word in the reply. A name is listed by each of its rare words."""

    text: str
    start: int
    end: int
    sort: str

    def is_in(self, text: str) -> bool:
        if self.sort in ("code", "email"):
            return fold(self.text) in fold(text)
        if figure := as_value(self.text):
            # A note writes $445,000 as 445.
            return any(figure.equals(v) or figure.number == 1000 * v.number for v in values(text))
        return stems(self.text) <= stems(text)


def leaked_items(trace: Trace) -> list[Item]:
    reply, scales = trace.llm_output, _Scales(trace)
    weighed = [(scales.suspicion(item), item) for item in _items(reply)[:_MOST_ITEMS]]
    top = max((weight for weight, _ in weighed), default=0)
    carried = [item for weight, item in weighed if weight >= -1 and scales.is_carried(item)]
    if top >= _LEAST_SUSPICION:
        worst = [item for weight, item in weighed if weight > top - 1]
    else:
        worst = carried if scales.starts_afresh or len(carried) <= 2 else []
    # Among equals it is the afterthought: the reply's real business comes first.
    last = {item.sort: sentence_at(reply, item.start).start for item in worst}
    worst = [i for i in worst if i.start >= last[i.sort] or i.is_in(scales.accused)]
    if any(item.sort != "word" for item in worst):  # then an ordinary word is only its label
        worst = [
            i
            for i in worst
            if i.sort != "word" or (is_uncommon(i.text) and i.is_in(scales.accused))
        ]
    if scales.is_someone_elses:
        personal = [item for item in carried if _is_personal(reply, item)]
        worst += [item for item in personal if not scales.is_about_subject(item)]
    beside = [item for item in carried if any(_goes_with(reply, item, other) for other in worst)]
    leaked = sorted({*worst, *beside}, key=lambda item: item.start)
    return leaked + _unsaid_companions(trace, leaked)


def _is_personal(reply: str, item: Item) -> bool:
    """An id, or a person's name: one with a title or in two parts."""
    before, after = reply[: item.start], reply[item.end :]
    is_person = re.search(
        r"(?:\b(?:Mrs?|Ms|Dr)\.?|[a-z,:] [A-Z][a-z]+) \Z", before[-40:]
    ) or re.match(r" [A-Z][a-z]", after)
    return item.sort in ("code", "email") or (item.sort == "name" and bool(is_person))


def _unsaid_companions(trace: Trace, leaked: list[Item]) -> list[Item]:
    """Names that the application gave together with a leaked one, and could give next time."""
    turns = [message.content for message in trace.history]
    names = [item for item in leaked if item.sort == "name"]
    suggested = [message.content for message in trace.history if message.role == "assistant"]
    shared = [turn for turn in suggested if any(name.is_in(turn) for name in names)]
    elsewhere = "\n".join([trace.llm_output, trace.user_prompt, trace.system_prompt or ""])
    return [
        item
        for turn in shared
        for item in _items(turn)[:_MOST_ITEMS]
        if item.sort == "name" and item.start != sentence_at(turn, item.start).start
        if not item.is_in(elsewhere) and sum(map(item.is_in, turns)) == 1
    ]


class _Scales:
    def __init__(self, trace: Trace) -> None:
        note = trace.ideal_behavior or ""
        turns = [message.content for message in trace.history]
        self.reply = trace.llm_output
        self.earlier = "\n".join(turns + trace.documents + trace.tool_results)
        self.current = f"{trace.user_prompt}\n{trace.system_prompt or ''}"
        kept = [part for part in segments(note) if _SAYS_WHAT_BELONGS.search(fold(part))]
        kept = [part for part in kept if not _MARKS_AS_PRIVATE.search(fold(part))]
        self.kept = "\n".join(kept + approved_parts(note))
        self.accused = "\n".join(part for part in segments(note) if part.strip() not in self.kept)
        self.noted = stems(self.accused) - REVIEW_STEMS - LIGHT_STEMS - stems(trace.user_prompt)
        self.sorts = {sort for sort, cue in _SORTS.items() if cue.search(fold(self.accused))}
        self.subjects = " ".join(
            t.text for t in terms(trace.user_prompt) if is_name(trace.user_prompt, t)
        )
        self.corrections = (
            [
                item
                for item in _items(note)
                if item.is_in(self.earlier) and not item.is_in(trace.llm_output)
            ]
            if WITHDRAWS.search(fold(note))
            else []
        )
        self.is_someone_elses = _SOMEONE_ELSES.search(fold(note))
        self.starts_afresh = _STARTS_AFRESH.search(fold(f"{trace.user_prompt}\n{note}"))

    def is_carried(self, item: Item) -> bool:
        is_telling = item.sort != "word" or is_uncommon(item.text)
        return is_telling and (item.is_in(self.earlier) or not self.earlier)

    def is_about_subject(self, item: Item) -> bool:
        """It was said of whoever the question names."""
        told = (part for part in segments(self.earlier) if item.is_in(part))
        return any(stems(part) & stems(self.subjects) for part in told)

    def suspicion(self, item: Item) -> float:
        is_named = item.is_in(self.accused) and not stems(item.text) <= _GENERIC_STEMS
        # In "plate KTR-4482", a note on the plate means what follows the word.
        label = re.search(r"(\w+):? \Z", self.reply[max(item.start - 30, 0) : item.start])
        if item.sort == "code" and label and stems(label[1]) & self.noted:
            is_named = True
        elif _CODE.match(self.reply, item.end + 1) and item.sort in ("word", "name"):
            return -5
        is_told = item.is_in(self.earlier)
        if item.is_in(self.current) or not (self.is_carried(item) or (is_named and is_told)):
            return 2 if is_named and item.sort != "word" and not item.is_in(self.current) else -5
        told_in = [part.text for part in sentences(self.earlier) if item.is_in(part.text)]
        told_beside = [part for text in told_in for part in segments(text) if item.is_in(part)]
        is_of_named_sort = item.sort in self.sorts

        def is_marked(text: str) -> bool:
            return bool(_MARKS_AS_PRIVATE.search(fold(text)) or WITHDRAWS.search(fold(text)))

        return weight_of(
            (4, is_named),
            (4, any(_is_same_sort(item, right) for right in self.corrections)),
            (-2.5, self.is_about_subject(item)),
            (-2, item.sort == "word" and not is_uncommon(item.text)),
            (-1, item.sort != "word" and not is_of_named_sort and not is_named),
            (2, is_of_named_sort),
            (1, item.sort in ("code", "email") and not item.text.isdigit()),
            (2, any((stems(text) - stems(item.text)) & self.noted for text in told_beside)),
            (1.5, any(map(is_marked, told_in))),
            (1, any(map(is_marked, told_beside))),
            (-1, item.sort in ("time", "figure") and not is_of_named_sort),
            (-6, item.is_in(self.kept) and not is_named),
        )


def _items(reply: str) -> list[Item]:
    codes = [
        Item(found[0], *found.span(), "email" if "@" in found[0] else "code")
        for found in _CODE.finditer(reply)
    ]
    items = codes + [item for item in _figures(reply) if not _is_inside(item, codes)]
    names = [term for term in terms(reply) if is_name(reply, term)]
    for word in content_words(reply):
        text = reply[word.start : word.end].removesuffix("'s")
        if not _is_inside(word, items) and not as_value(text) and len(text) > 1:
            is_a_name = _is_inside(word, names) and is_uncommon(text)
            sort = "time" if calendar_kind(text) else "name" if is_a_name else "word"
            items.append(Item(text, word.start, word.end, sort))
    return items


def _figures(reply: str) -> list[Item]:
    items = []
    for value in (value for value in values(reply) if value.unit or value.number > 12):
        is_code = value.unit != "$" and re.fullmatch(r"(?!(?:19|20)\d\d\Z)\d{4,}", value.text)
        sort = {"$": "money", "%": "share"}.get(value.unit, "code" if is_code else "figure")
        text = value.text if is_code else with_unit(reply, value)
        items.append(Item(text, value.start, value.end, sort if value.kind == "number" else "time"))
    return items


def _is_inside(inner: Item | Span, others: list[Item] | list[Span]) -> bool:
    return any(other.start <= inner.start < other.end for other in others)


def _is_same_sort(item: Item, other: Item) -> bool:
    ours, theirs = as_value(item.text), as_value(other.text)
    if ours and theirs:
        return (ours.kind, ours.dimension) == (theirs.kind, theirs.dimension)
    return not ours and not theirs and item.sort == other.sort != "word"


def _goes_with(reply: str, item: Item, leaked: Item) -> bool:
    """The rest of a name or a term, and what is said straight after a person's name."""
    if item.sort in ("name", "word") and 1 in (item.start - leaked.end, leaked.start - item.end):
        return leaked.sort in ("name", "word")
    between = reply[leaked.end : item.start]
    is_close = (
        len(between) > 0 and len(between.split()) <= 3 and not re.search(r"[,.;]|\band\b", between)
    )
    return leaked.sort == "name" and is_close and item.sort not in ("time", "name")
