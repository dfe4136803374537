"""Pick the right name or term among the words of a note, and the wrong one that it replaces.

The right one is new to the conversation and of the same sort as the reply's own answer. Wording
only settles what that leaves open.
"""

import re
from dataclasses import dataclass

from phoenix2pytest import checks
from phoenix2pytest.checks.language.stance import is_denied
from phoenix2pytest.checks.language.values import as_value, values
from phoenix2pytest.checks.language.words import (
    Span,
    fold,
    name_occurrences,
    sentences,
    stems,
    words,
)
from phoenix2pytest.engines.rules import cues
from phoenix2pytest.engines.rules import note as notes
from phoenix2pytest.engines.rules.finding import weight_of
from phoenix2pytest.engines.rules.question import (
    asking_sentence,
    asks_for_person,
    asks_for_value,
    options_in,
)
from phoenix2pytest.engines.rules.terms import (
    IS_SUBJECT,
    calendar_kind,
    is_capitalised,
    is_code,
    is_name,
    is_uncommon,
    terms,
)
from phoenix2pytest.runtime.reply import recorded_replies
from phoenix2pytest.schema import Trace

_LEAST_WEIGHT = 3.0
_LONGEST_TERM = 7
_IS_ONE_OF_MANY = re.compile(r"\bor (?:similar|equivalent|whatever|something|the like)\b")
_LONG_NOTE = 12
_LABELS_A_PLACE = re.compile(
    r"(?:clause|section|step|page|table|chapter|article|rule|item|ticket|case) \d|[a-z]{1,4}-\d+\Z"
)
_SOUNDS_LIKE_A_VERDICT = re.compile(
    r"(?:[a-z]{3}(?:ed|ly|ing|ous|ble|ful|less)|^(?:rude|harsh|sloppy|weird|lazy))\Z", re.IGNORECASE
)
_SUCCEEDS = re.compile(r"(?:\b(?:by|to|be|now|and|with|for|but)|→|->)\W*(?:the )?\Z")


@dataclass(frozen=True)
class ExpectedName:
    accepted: list[str]
    wrong: str | None
    weight: float


def expected_name(trace: Trace, least_weight: float = 0) -> ExpectedName | None:
    scales = _Scales(trace)
    weighed = [(scales.weigh(term), -term.start, term) for term in scales.new]
    weight, _, best = max(weighed, default=(0, 0, None))
    if best is None or weight < max(least_weight, _LEAST_WEIGHT):
        return None
    name, wrong = _whole_phrase(scales.note, best).text, scales.wrong_beside(best)
    return ExpectedName(spellings(trace, name, wrong), wrong, weight)


class _Scales:
    def __init__(self, trace: Trace) -> None:
        self.trace, self.note = trace, trace.ideal_behavior or ""
        self.asked = stems(trace.user_prompt)
        self.options = options_in(f"{trace.system_prompt or ''}\n{trace.user_prompt}")
        self.opening = _opening(trace.llm_output)
        said = list(terms(self.opening))
        news = [term for term in said if stems(term.text) - self.asked]
        self.picks_from_question = not news and not values(self.opening)
        names = [term for term in news or said if is_name(self.opening, term)]
        names.sort(key=lambda term: not is_code(term.text))
        rare = [term for term in news if is_uncommon(term.text)]
        self.answer = next(iter(names or rare or news or said), None)
        """The reply's own answer, as far as can be told."""

        found = _candidates(self.note)
        self.repeated = [term for term in found if self._is_repeated(term)]
        echoed = notes.echoes(self.note, trace.llm_output)
        self.new = [
            term
            for term in found
            if not is_denied(self.note, term.start, term.end)
            and not any(0 <= term.start - value.end <= 1 for value in values(self.note))  # a unit
            and not any(echo.start <= term.start < echo.end for echo in echoed)
            and (
                not stems(term.text) or not stems(term.text) <= self.asked or self._is_option(term)
            )
            and not (self.answer and _is_asserted(self.answer.text, term.text))
        ]

    def wrong_beside(self, right: Span) -> str | None:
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

    def weigh(self, term: Span) -> float:
        return self._by_wording(term) + self._by_other_texts(term)

    def _by_wording(self, term: Span) -> float:
        note, folded = self.note, fold(self.note)
        phrase, segment = _whole_phrase(note, term), notes.segment_at(note, term.start, term.end)
        lead_up = folded[segment.start : term.start]
        corrects = notes.is_led_up_to(note, term.start)
        is_all_it_says = notes.is_bare(note[: phrase.start] + note[phrase.end :])
        is_whole_note = len(words(note)) <= len(words(phrase.text)) + 1
        is_confirmed = cues.CONFIRMS_IT.match(folded, term.end)
        is_verdict = (
            _SOUNDS_LIKE_A_VERDICT.search(term.text) and " " not in term.text and not is_confirmed
        )
        is_telling = not is_verdict and (is_capitalised(note, term) or is_uncommon(term.text))
        describes_wrong_one = not _SUCCEEDS.search(lead_up) and any(
            segment.start <= other.start < term.start
            and not is_denied(note, other.start, other.end)
            for other in [*self.repeated, *values(note)]
            if self.answer and stems(other.text) & stems(self.answer.text)
        )
        return weight_of(
            (3, is_all_it_says and (corrects or (is_whole_note and is_telling))),
            (1, corrects),
            (1, corrects and cues.INSISTS.search(lead_up)),
            (3, cues.CONTRASTS_WITH_IT.match(folded, term.end) and self.repeated),
            (5, is_confirmed),
            (1, IS_SUBJECT.match(folded, term.end) and is_name(note, term)),
            (1, len(words(segment.text)) <= len(words(phrase.text))),
            (1, term in notes.quotations(note)),
            (
                -3,
                describes_wrong_one
                or re.search(r"\bthat(?:'s| is| was) (?:for |the |our |from )+\Z", lead_up),
            ),
            (-4, notes.is_about_the_review(note, term)),
            (-1, notes.reports_the_bot(lead_up)),
            (-3, re.search(r"\b(?:fine|ok|okay)\W*\Z", folded[term.end : segment.end])),
            (
                -3,
                is_verdict
                and not (is_name(note, term) and self._is_like_answer(term) and not is_whole_note)
                and not self._is_option(term),
            ),
            (-2, not is_capitalised(note, term) and len(stems(term.text)) > 3),
            (-1, term.start >= notes.example_start(note)),
            (-5, _IS_ONE_OF_MANY.search(folded, term.end, segment.end)),
        )

    def _by_other_texts(self, term: Span) -> float:
        trace, own = self.trace, stems(term.text)
        segment = notes.segment_at(self.note, term.start, term.end)
        is_alike = self._is_like_answer(term)
        is_on_question = (stems(segment.text) - own) & stems(asking_sentence(trace.user_prompt))
        rivals = [
            other for other in self.new if self._is_like_answer(other) and stems(other.text) != own
        ]
        return weight_of(
            (2 if is_name(self.note, term) else 1, is_alike),
            (1, is_name(self.note, term) and not is_alike),
            (1, is_alike and all(notes.is_about_the_review(self.note, other) for other in rivals)),
            (0.5, self.repeated),
            (2, is_alike and _sort(term.text)),
            (1, is_on_question),
            (2.5, self._is_option(term)),
            (1, any(own <= stems(text) for text in trace.documents + trace.tool_results)),
            (
                -2,
                trace.documents
                and not any(own & stems(text) for text in trace.documents)
                and len(words(self.note)) > _LONG_NOTE,
            ),
            (
                -3,
                not is_alike
                and (calendar_kind(term.text) or _LABELS_A_PLACE.match(fold(term.text))),
            ),
            (
                -2,
                not is_name(self.note, term)
                and not is_alike
                and not self._is_option(term)
                and not _ends_segment(self.note, term),
            ),
            (
                -2.5,
                term in self.repeated
                and not (is_on_question and IS_SUBJECT.match(self.note, term.end)),
            ),
            (-2, asks_for_value(trace.user_prompt) and not is_alike),
            (
                -2,
                asks_for_person(trace.user_prompt)
                and not is_name(self.note, term)
                and not self.note.islower(),
            ),
        )

    def _is_like_answer(self, term: Span) -> bool:
        if calendar_kind(term.text) and re.search(
            r"\bwhen\b|\b(?:day|month)\b", asking_sentence(self.trace.user_prompt)
        ):
            return not any(value.kind != "number" for value in values(self.note))
        if not self.answer or _sort(term.text) != _sort(self.answer.text):
            return False
        if _sort(term.text):
            return True
        if is_name(self.opening, self.answer):
            return is_name(self.note, term) or (self.note.islower() and is_uncommon(term.text))
        return not is_name(self.note, term) and is_uncommon(term.text) and not values(self.opening)

    def _is_repeated(self, term: Span) -> bool:
        is_from_reply = not stems(term.text) <= self.asked or self._is_option(term)
        return is_from_reply and _is_asserted(self.trace.llm_output, term.text)

    def _is_option(self, term: Span) -> bool:
        if self.picks_from_question and is_capitalised(self.note, term):
            return bool(stems(term.text)) and stems(term.text) <= self.asked
        return any(any(name_occurrences(option, term.text)) for option in self.options)


def _opening(reply: str) -> str:
    """The first sentence that says anything, without the keys if it is JSON."""
    text = re.sub(r'"\w+":', "", reply[:2000])
    return next((part.text for part in sentences(text) if stems(part.text)), text)


def _candidates(note: str) -> list[Span]:
    quoted = [
        quote
        for quote in notes.quotations(note)
        if len(quote.text.split()) <= _LONGEST_TERM and not notes.is_bare(quote.text)
        if quote.start < notes.example_start(note) or len(quote.text.split()) <= 2
    ]
    bare = [term for term in terms(note) if not any(q.start <= term.start < q.end for q in quoted)]
    return [
        term
        for term in quoted + bare
        if any(map(str.isalpha, term.text))
        and not as_value(term.text)
        and len(term.text.split()) <= _LONGEST_TERM
    ]


def _ends_segment(note: str, term: Span) -> bool:
    return notes.is_bare(note[term.end : notes.segment_at(note, term.start, term.end).end])


def _whole_phrase(note: str, term: Span) -> Span:
    """A name that fills the rest of its segment runs on to the end: "Bottle of poison"."""
    rest = note[term.end : notes.segment_at(note, term.start, term.end).end].rstrip()
    is_tail = re.fullmatch(r"(?: of| and)? [^\W\d]+", rest) and not notes.is_bare(rest)
    is_whole_note = term.start == 0 and not note[term.end + len(rest) :].strip(" .")
    is_introduced = is_whole_note or notes.is_led_up_to(note, term.start)
    if is_tail and is_introduced and is_capitalised(note, term) and not IS_SUBJECT.match(rest):
        return Span(term.text + rest, term.start, term.end + len(rest))
    return term


def spellings(trace: Trace, name: str, wrong: str | None) -> list[str]:
    """The name, and the short forms that a right reply may use: a surname, "Pacific"."""
    shared = stems(trace.user_prompt) | stems(wrong or "")
    parts = [
        part for part in name.split() if stems(part) - shared and len(part.replace(".", "")) > 2
    ]
    rare = [part for part in parts if is_uncommon(part)]
    if is_code(name) or values(name):
        shorter = []
    elif asks_for_person(trace.user_prompt) and name[0].isupper():
        shorter = parts[-1:] + parts[:-2]
    elif name[0].isupper() and 0 < len(rare) <= 2:
        shorter = rare
    else:
        shorter = [" ".join(parts)]
    reply = recorded_replies(trace)[0]
    usable = [short for short in shorter if short and short in name and short != name]
    # "Use a or b": either will do.
    either = re.search(rf"{re.escape(name)},? or ([^\s,;]+)", trace.ideal_behavior or "")
    usable += (
        [either[1].rstrip(".")] if either and (either[1][0].isupper() or is_code(name)) else []
    )
    return [name, *(s for s in usable if not checks.answer_is(reply, s, instead_of=wrong))]


def _sort(term: str) -> str | None:
    """What kind of thing a term is, where its spelling tells: a weekday, v2, some_name."""
    if not is_code(term):
        return calendar_kind(term)
    if "@" in term:
        return "address"
    is_numbered = re.search(r"\d", term) and not re.search(r"[_(]", term)
    return f"{fold(term)[0]} with digits" if is_numbered else "symbol"


def _is_asserted(text: str, name: str) -> bool:
    return any(not is_denied(text, span.start, span.end) for span in name_occurrences(text, name))
