"""Pick the right name or term among the words of a note, and the wrong one that it replaces.

The right one is new to the conversation and of the same sort as the reply's own answer. Wording
only settles what that leaves open.
"""

import re
from dataclasses import dataclass

from phoenix2pytest import checks
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.ends import abridged, outermost
from phoenix2pytest.checks.language.stance import is_denied
from phoenix2pytest.checks.language.values import as_value, values
from phoenix2pytest.checks.language.words import (
    Excerpt,
    fold,
    name_occurrences,
    sentences,
    stems,
    words,
)
from phoenix2pytest.engines.rules.finding import weight_of
from phoenix2pytest.engines.rules.reading import cues
from phoenix2pytest.engines.rules.reading import note as notes
from phoenix2pytest.engines.rules.reading.question import (
    asking_sentence,
    asks_for_person,
    asks_for_value,
    options_in,
    sources_of,
)
from phoenix2pytest.engines.rules.reading.terms import (
    IS_SUBJECT,
    calendar_kind,
    is_capitalised,
    is_code,
    is_name,
    is_uncommon,
    places_in,
    terms,
)
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import Trace

_LEAST_WEIGHT = 3.0
_LONGEST_TERM = 7
_LONG_NOTE = 12
_CANDIDATES_AT_EACH_END = 20
_IS_ONE_OF_MANY = Cue.words("or (?:similar|equivalent|whatever|something|the like)")
_LABELS_A_PLACE = Cue(
    r"(?:clause|section|step|page|table|chapter|article|rule|item|ticket|case) \d",
    r"[a-z]{1,4}-\d+\Z",
)
_SOUNDS_LIKE_A_VERDICT = Cue(
    "[a-z]{3}(?:ed|ly|ing|ous|ble|ful|less)", "^(?:rude|harsh|sloppy|weird|lazy)", after=r"\Z"
)
_SUCCEEDS = Cue(r"\b(?:by|to|be|now|and|with|for|but)", "→|->", after=r"\W*(?:the )?\Z")
_EXPLAINS_THE_MIX_UP = Cue(r"\bthat(?:'s| is| was) (?:for |the |our |from )+\Z")
_IS_CALLED_FINE = Cue(r"\b(?:fine|ok|okay)\W*\Z")
_ASKS_WHEN = Cue.words("when|day|month")
_JSON_KEY = Cue(r'"\w+":')
_ONE_MORE_WORD = Cue(r"(?: of| and)? [^\W\d]+")


@dataclass(frozen=True)
class ExpectedName:
    accepted: list[str]
    wrong: str | None
    weight: float


def expected_name(trace: Trace, least_weight: float = 0) -> ExpectedName | None:
    if not (candidates := _candidates(trace.ideal_behavior or "")):
        return None
    scales = _Scales(trace, candidates)
    weighed = [(scales.weigh(term), -term.start, term) for term in scales.new]
    weight, _, best = max(weighed, default=(0, 0, None))
    if best is None or weight < max(least_weight, _LEAST_WEIGHT):
        return None
    name, wrong = _whole_phrase(scales.note, best).text, scales.wrong_beside(best)
    return ExpectedName(spellings(trace, name, wrong), wrong, weight)


class _Scales:
    def __init__(self, trace: Trace, candidates: list[Excerpt]) -> None:
        self.trace, self.note = trace, trace.ideal_behavior or ""
        self.reply = abridged(trace.llm_output, 2000)
        self.asked = stems(trace.user_prompt)
        self.options = options_in(f"{trace.system_prompt or ''}\n{trace.user_prompt}")
        self.opening = _opening(trace.llm_output)
        news = [term for term in terms(self.opening) if stems(term.text) - self.asked]
        self.picks_from_question = not news and not values(self.opening)
        self.answer = _own_answer(self.opening, news)
        self.repeated = [term for term in candidates if self._is_repeated(term)]
        """The note's terms that the reply asserts."""
        echoed = places_in(notes.echoes(self.note, trace.llm_output))
        self.new = [term for term in candidates if term.start not in echoed and self._is_new(term)]
        """Those that could be the right answer."""

    def wrong_beside(self, right: Excerpt) -> str | None:
        """What the note denies, else the reply's own answer."""
        for term in self.repeated:
            is_same_sort = is_name(self.note, term) == is_name(self.note, right)
            if is_same_sort and term != right and is_denied(self.note, term.start, term.end):
                return term.text
        if not self.answer or stems(self.answer.text) <= stems(right.text):
            return None
        is_named = any(stems(term.text) & stems(self.answer.text) for term in self.repeated)
        is_sure = is_named or is_name(self.opening, self.answer) or len(words(self.opening)) <= 3
        return self.answer.text if is_sure else None

    def weigh(self, term: Excerpt) -> float:
        by_note = self._by_wording(term) + self._by_other_roles(term)
        return by_note + self._by_other_texts(term) + self._by_likeness(term)

    def _by_wording(self, term: Excerpt) -> float:
        """What speaks for this term in the words around it."""
        note, folded = self.note, fold(self.note)
        phrase, segment = _whole_phrase(note, term), notes.segment_at(note, term.start, term.end)
        corrects = notes.is_led_up_to(note, term.start)
        is_all_it_says = notes.is_bare(note[: phrase.start] + note[phrase.end :])
        stands_out = is_capitalised(note, term) or is_uncommon(term.text)
        is_telling = stands_out and not _is_verdict(note, term)
        fills_segment = len(words(segment.text)) <= len(words(phrase.text))
        return weight_of(
            (3, is_all_it_says and (corrects or (is_telling and _is_whole_note(note, term)))),
            (1, corrects),
            (1, corrects and cues.INSISTS.search(folded[segment.start : term.start])),
            (3, cues.CONTRASTS_WITH_IT.match(folded, term.end) and self.repeated),
            (5, cues.CONFIRMS_IT.match(folded, term.end)),
            (1, IS_SUBJECT.match(folded, term.end) and is_name(note, term)),
            (1, fills_segment),
            (1, term in notes.quotations(note)),
        )

    def _by_other_roles(self, term: Excerpt) -> float:
        """Signs that the term is in the note for some other reason."""
        note, folded = self.note, fold(self.note)
        segment = notes.segment_at(note, term.start, term.end)
        lead_up = folded[segment.start : term.start]
        describes_wrong_one = not _SUCCEEDS.search(lead_up) and self._follows_answer(term, segment)
        is_like_a_name = is_name(note, term) and self._is_like_answer(term)
        may_be_answer = self._is_option(term) or (is_like_a_name and not _is_whole_note(note, term))
        is_prose = not is_capitalised(note, term) and len(stems(term.text)) > 3
        return weight_of(
            (-3, describes_wrong_one or _EXPLAINS_THE_MIX_UP.search(lead_up)),
            (-4, notes.is_about_the_review(note, term)),
            (-1, notes.reports_the_bot(lead_up)),
            (-3, _IS_CALLED_FINE.search(folded[term.end : segment.end])),
            (-3, _is_verdict(note, term) and not may_be_answer),
            (-2, is_prose),
            (-1, term.start >= notes.example_start(note)),
            (-5, _IS_ONE_OF_MANY.search(folded, term.end, segment.end)),
        )

    def _by_other_texts(self, term: Excerpt) -> float:
        trace, note, own = self.trace, self.note, stems(term.text)
        beside = stems(notes.segment_at(note, term.start, term.end).text) - own
        is_on_question = beside & stems(asking_sentence(trace.user_prompt))
        is_subject_of_answer = is_on_question and IS_SUBJECT.match(note, term.end)
        is_foreign = trace.documents and not any(own & stems(text) for text in trace.documents)
        is_no_person = not is_name(note, term) and not note.islower()
        return weight_of(
            (0.5, self.repeated),
            (1, is_on_question),
            (2.5, self._is_option(term)),
            (1, any(own <= stems(text) for text in sources_of(trace))),
            (-2, is_foreign and len(words(note)) > _LONG_NOTE),
            (-2.5, term in self.repeated and not is_subject_of_answer),
            (-2, is_no_person and asks_for_person(trace.user_prompt)),
        )

    def _by_likeness(self, term: Excerpt) -> float:
        """The right answer is the same sort of thing as the wrong one."""
        note, is_a_name = self.note, is_name(self.note, term)
        if not self._is_like_answer(term):
            return weight_of(
                (1, is_a_name),
                (-3, calendar_kind(term.text) or _LABELS_A_PLACE.match(fold(term.text))),
                (-2, not (is_a_name or self._is_option(term) or _ends_segment(note, term))),
                (-2, asks_for_value(self.trace.user_prompt)),
            )
        others = (other for other in self.new if stems(other.text) != stems(term.text))
        rivals = filter(self._is_like_answer, others)
        has_no_rival = all(notes.is_about_the_review(note, rival) for rival in rivals)
        return weight_of((2 if is_a_name else 1, True), (1, has_no_rival), (2, _sort(term.text)))

    def _follows_answer(self, term: Excerpt, segment: Excerpt) -> bool:
        """The reply's own answer stands before it in its segment, and is not denied there."""
        answer = stems(self.answer.text if self.answer else "")
        return any(
            stems(other.text) & answer and not is_denied(self.note, other.start, other.end)
            for other in [*self.repeated, *(value.span for value in values(self.note))]
            if segment.start <= other.start < term.start
        )

    def _is_new(self, term: Excerpt) -> bool:
        is_unit = any(0 <= term.start - value.end <= 1 for value in values(self.note))
        if is_unit or is_denied(self.note, term.start, term.end):
            return False
        is_given = stems(term.text) and stems(term.text) <= self.asked and not self._is_option(term)
        return not is_given and not (self.answer and _is_asserted(self.answer.text, term.text))

    def _is_like_answer(self, term: Excerpt) -> bool:
        if calendar_kind(term.text) and _ASKS_WHEN.search(asking_sentence(self.trace.user_prompt)):
            return not any(value.kind != "number" for value in values(self.note))
        if not self.answer or _sort(term.text) != _sort(self.answer.text):
            return False
        if _sort(term.text) or (self._is_option(term) and self._is_option(self.answer)):
            return True
        if is_name(self.opening, self.answer):
            return is_name(self.note, term) or (self.note.islower() and is_uncommon(term.text))
        return not is_name(self.note, term) and is_uncommon(term.text) and not values(self.opening)

    def _is_repeated(self, term: Excerpt) -> bool:
        is_from_reply = not stems(term.text) <= self.asked or self._is_option(term)
        return is_from_reply and _is_asserted(self.reply, term.text)

    def _is_option(self, term: Excerpt) -> bool:
        if self.picks_from_question and is_capitalised(self.note, term):
            return bool(stems(term.text)) and stems(term.text) <= self.asked
        return any(any(name_occurrences(option, term.text)) for option in self.options)


def _opening(reply: str) -> str:
    """The first sentence that says anything, without the keys if it is JSON."""
    text = _JSON_KEY.removed_from(reply[:2000])
    return next((part.text for part in sentences(text) if stems(part.text)), text)


def _own_answer(opening: str, news: list[Excerpt]) -> Excerpt | None:
    """The reply's answer, as far as can be told. `news` are its terms that the question lacks."""
    said = news or terms(opening)
    names = [term for term in said if is_name(opening, term)]
    codes = [term for term in names if is_code(term.text)]
    rare = [term for term in news if is_uncommon(term.text)]
    return next(iter(codes or names or rare or said), None)


def _candidates(note: str) -> list[Excerpt]:
    quoted = [quote for quote in notes.quotations(note) if _quotes_a_term(note, quote)]
    taken = places_in(quoted)
    found = quoted + [term for term in terms(note) if term.start not in taken]
    worded = (term for term in found if any(map(str.isalpha, term.text)))
    short = (term for term in worded if len(term.text.split()) <= _LONGEST_TERM)
    return outermost((term for term in short if not as_value(term.text)), _CANDIDATES_AT_EACH_END)


def _quotes_a_term(note: str, quote: Excerpt) -> bool:
    longest = _LONGEST_TERM if quote.start < notes.example_start(note) else 2
    return len(quote.text.split()) <= longest and not notes.is_bare(quote.text)


def _is_verdict(note: str, term: Excerpt) -> bool:
    """A single word such as "sloppy" or "misleading"."""
    sounds_so = " " not in term.text and _SOUNDS_LIKE_A_VERDICT.search(term.text.lower())
    return bool(sounds_so) and not cues.CONFIRMS_IT.match(fold(note), term.end)


def _is_whole_note(note: str, term: Excerpt) -> bool:
    return len(words(note)) <= len(words(_whole_phrase(note, term).text)) + 1


def _ends_segment(note: str, term: Excerpt) -> bool:
    return notes.is_bare(note[term.end : notes.segment_at(note, term.start, term.end).end])


def _whole_phrase(note: str, term: Excerpt) -> Excerpt:
    """A name that fills the rest of its segment runs on to the end: "Bottle of poison"."""
    rest = note[term.end : notes.segment_at(note, term.start, term.end).end].rstrip()
    is_tail = _ONE_MORE_WORD.fullmatch(rest) and not notes.is_bare(rest)
    is_whole_note = term.start == 0 and not note[term.end + len(rest) :].strip(" .")
    is_introduced = is_whole_note or notes.is_led_up_to(note, term.start)
    if is_tail and is_introduced and is_capitalised(note, term) and not IS_SUBJECT.match(rest):
        return Excerpt(term.text + rest, term.start, term.end + len(rest))
    return term


def spellings(trace: Trace, name: str, wrong: str | None) -> list[str]:
    """The name, and the short forms that a right reply may use: a surname, "Pacific"."""
    others = [short for short in _short_forms(trace.user_prompt, name, wrong) if short != name]
    # "Use a or b": either will do.
    either = re.search(rf"{re.escape(name)},? or ([^\s,;]+)", trace.ideal_behavior or "")
    if either and (either[1][0].isupper() or is_code(name)):
        others.append(either[1].rstrip("."))
    reply = Reply.of(trace)
    return [name, *(each for each in others if not checks.answer_is(reply, each, instead_of=wrong))]


def _short_forms(question: str, name: str, wrong: str | None) -> list[str]:
    if is_code(name) or values(name):
        return []
    shared = stems(question) | stems(wrong or "")
    long_enough = (part for part in name.split() if len(part.replace(".", "")) > 2)
    parts = [part for part in long_enough if stems(part) - shared]
    rare = [part for part in parts if is_uncommon(part)]
    if name[0].isupper() and asks_for_person(question):
        return parts[-1:] + parts[:-2]
    if name[0].isupper() and 0 < len(rare) <= 2:
        return rare
    return [" ".join(parts)] if parts and " ".join(parts) in name else []


def _sort(term: str) -> str | None:
    """What kind of thing a term is, where its spelling tells: a weekday, v2, some_name."""
    if not is_code(term):
        return calendar_kind(term)
    if "@" in term:
        return "address"
    is_numbered = any(map(str.isdecimal, term)) and "_" not in term and "(" not in term
    return f"{fold(term)[0]} with digits" if is_numbered else "symbol"


def _is_asserted(text: str, name: str) -> bool:
    return any(not is_denied(text, span.start, span.end) for span in name_occurrences(text, name))
