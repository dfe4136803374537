"""Pick the right number, date or time among those in a note.

No phrasing decides alone. Each value is weighed by how it stands to the wrong answer, the
question, the documents and the other values in the note.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

from phoenix2pytest.checks.language.conclusion import asserted, final_value, is_among, is_operand
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.ends import outermost
from phoenix2pytest.checks.language.stance import is_denied
from phoenix2pytest.checks.language.values import MEASURES, Value, has_value, values
from phoenix2pytest.checks.language.words import fold, stems, words
from phoenix2pytest.engines.rules.finding import weight_of
from phoenix2pytest.engines.rules.reading import cues
from phoenix2pytest.engines.rules.reading import note as notes
from phoenix2pytest.engines.rules.reading.question import (
    asking_sentence,
    asks_for_value,
    sources_of,
)
from phoenix2pytest.engines.rules.reading.terms import places_in
from phoenix2pytest.schema import Trace

_LEAST_WEIGHT = 1.0
_CANDIDATES_AT_EACH_END = 20
_DESCRIBES_THE_SLIP = Cue.words(
    r"forg[eo]t\w*|miss\w+|ignor\w+|skipp\w+|dropp\w+(?! to)|omitt\w+|left out",
    r"off by|short by|twice|double.count\w*|added|subtracted|counted|applied|treated|took",
    r"olvid\w+|vergess\w+|oubli\w+",
)
_NAMES_A_THING = Cue(
    r"\b(?:batch|step|section|sec|page|p|line|row|ticket|case|doc|document|passage|chunk|clause)",
    r"\b(?:item|table|turn|rule|article|para\w*|version|rev|q|option|day|week|tier|note|faq)",
    r"\b(?:since|as of|per)|[#§]",
    after=r"\.? ?\Z",
)
_UNIT_WORDS = Cue(r"[\w%]*(?: (?!(?:not|no|instead|rather|nicht)\b)[\w€$£]+){0,2}")
_APPROXIMATELY = Cue(
    r"\b(?:about|around|roughly|approx\w*|circa|ca\.|nearly|almost|close to|ballpark)",
    r"\b(?:just under|just over|environ|etwa|unos)|[~≈]",
    after=r"\W{0,3}\Z",
)
_ISH = Cue(r"[^.;]{0,14}?(?:ish\b|or so\b|give or take|or thereabouts)")
_MARGIN_BEFORE = Cue(r"±|\+/?-|give or take|plus or minus", after=r"\W{0,2}\Z")
_COUNTS_RUNS = Cue(r" (?:(?:out )?of \d+|runs?|times|tries|samples|attempts|retries|turns)\b|x\b")
_OUT_OF = Cue(r"(?:\d (?:out )?of|\btemp\w*)[ =]*\Z")
_LEADS_TO_ANOTHER = Cue(r"(?: [a-z]+)? ?(?:->|→|=>|= ?[$€£]?[\d,.]+(?![\d,.]| ?[-+*/x×]))")
_IS_AN_ORDINAL = Cue(r"(?:st|nd|rd|th)\b")
_IS_A_DIFFERENCE = Cue(r"(?: \w+)? (?:too (?:high|low|many|much|few|early|late)|off|short)\b")
_IS_A_SHARE = Cue(r"(?: \w+){0,2} (?:each|per|apiece)\b")
_RANGE = Cue(r" ?(?:-|–|to|and) ?[$€£]?")
_SPEAKS_OF_SHARES = Cue(r"\b(?:each|per|every|an?)\b", "/")
_JOINS_TWO_FACTS = Cue(" and | while | whereas ")
_YEAR = Cue.words(r"(1[5-9]|20)(\d\d)")


@dataclass(frozen=True)
class ExpectedValue:
    value: Value
    tolerance: float
    wrong: Value | None
    weight: float
    is_pointed_out: bool
    """The note's wording singles it out, as in "it's 31"."""


def expected_value(trace: Trace, least_weight: float = 0) -> ExpectedValue | None:
    note = trace.ideal_behavior or ""
    noted = outermost(values(note), _CANDIDATES_AT_EACH_END)
    denied = [value for value in noted if is_denied(note, value.start, value.end)]
    echoed = places_in(notes.echoes(note, trace.llm_output)) if noted else set()
    candidates = [value for value in noted if value not in denied and value.start not in echoed]
    if not candidates:
        return None
    scales = _Scales(trace, denied)
    weight, _, best = max((scales.weigh(value), value.start, value) for value in candidates)
    if weight < max(least_weight, _LEAST_WEIGHT):
        return None
    wrong, is_pointed_out = scales.wrong_beside(best), scales.is_pointed_out(best)
    if wrong and wrong.number and best.kind == "number":  # "4.2M" or "1.250" can be read two ways
        nearest = min(best.readings, key=lambda r: abs(math.log(abs(r / wrong.number) or 1)))
        best = best._replace(readings=(nearest,))
    best, tolerance = _with_tolerance(note, _with_century(trace, best), wrong)
    return ExpectedValue(best, tolerance, wrong, weight, is_pointed_out)


class _Scales:
    def __init__(self, trace: Trace, denied: list[Value]) -> None:
        self.note, self.reply = trace.ideal_behavior or "", trace.llm_output
        self.question, self.sources = trace.user_prompt, sources_of(trace)
        self.denied = denied
        """The values that the note denies."""
        self.is_reasoning = trace.failure_mode == "wrong_reasoning"
        self.units_in_reply = {value.unit for value in values(self.reply)}
        self.asked = stems(asking_sentence(self.question))
        self.wants_value = asks_for_value(self.question)
        self.asks_for_share = _SPEAKS_OF_SHARES.search(fold(self.question + self.reply[:200]))
        kinds = {value.kind for value in values(self.note)}
        self.final = {kind: final_value(self.reply, kind, self.question) for kind in kinds}

    def wrong_beside(self, right: Value) -> Value | None:
        """The reply's value that `right` corrects: its answer, else one that is like `right`."""
        final = self.final[right.kind]
        is_sum = self.is_reasoning and right.unit not in ("$", "%")
        if final and not final.equals(right) and (is_sum or final.dimension == right.dimension):
            return final
        rivals = [value for value in asserted(self.reply, right.kind) if not value.equals(right)]
        denied = [rival for rival in rivals if is_among(rival, self.denied)]
        alike = [rival for rival in rivals if rival.dimension == right.dimension != ""]
        new = [rival for rival in alike if not has_value(self.question, rival)]
        return next(iter(denied or new or alike), final)

    def is_pointed_out(self, value: Value) -> bool:
        is_confirmed = cues.CONFIRMS_IT.match(fold(self.note), value.end)
        return bool(is_confirmed) or notes.is_led_up_to(self.note, value.start)

    def weigh(self, value: Value) -> float:
        final = self.final[value.kind]
        if final and value.equals(final):
            return -math.inf
        by_note = self._by_wording(value) + self._by_other_roles(value)
        return by_note + self._by_other_texts(value) + self._by_likeness(value)

    def _by_wording(self, value: Value) -> float:
        """What speaks for this value in the words around it."""
        note, folded = self.note, fold(self.note)
        segment = notes.segment_at(note, value.start, value.end)
        before = folded[max(value.start - 40, 0) : value.start]
        unit_words = _UNIT_WORDS.match(folded, value.end)
        is_contrasted = unit_words and cues.CONTRASTS_WITH_IT.match(folded, unit_words.end())
        stands_alone = not stems(segment.text) - stems(value.text) - {value.unit}
        is_lone = len(values(note)) == 1
        opens_the_note = not before.strip(" \"'$€£~")
        is_insisted_on = cues.INSISTS.search(folded, segment.start, value.start)
        return weight_of(
            (1.5, opens_the_note or notes.is_led_up_to(note, value.start)),
            (1.5, is_insisted_on or _is_worked_out(before)),
            (1.5, stands_alone and "(" not in before[-2:]),
            (2.5, is_contrasted and self._contrasts_with_answer(value)),
            (3, cues.CONFIRMS_IT.match(folded, value.end)),
            (1 if is_lone else 0.5, value == values(note)[-1]),
        )

    def _by_other_roles(self, value: Value) -> float:
        """Signs that the value is in the note for some other reason."""
        note, folded = self.note, fold(self.note)
        segment = notes.segment_at(note, value.start, value.end)
        lead_up = folded[segment.start : value.start]
        before = folded[max(value.start - 40, 0) : value.start]
        is_lone = len(values(note)) == 1
        is_spelled = not any(map(str.isdigit, value.text)) and value.unit not in MEASURES
        counts_what_reply_did = value.unit in self.units_in_reply
        is_introduced = self.is_pointed_out(value) or not lead_up.strip()
        ends_segment = counts_what_reply_did or notes.is_bare(note[value.end : segment.end])
        return weight_of(
            (-3, _LEADS_TO_ANOTHER.match(folded, value.end)),
            (-3, _DESCRIBES_THE_SLIP.search(lead_up) and not _is_worked_out(before)),
            (-2, notes.reports_the_bot(lead_up)),
            (-5, _COUNTS_RUNS.match(folded, value.end) or _OUT_OF.search(before)),
            (-5, _NAMES_A_THING.search(before) or _MARGIN_BEFORE.search(before)),
            (-4, value.kind == "number" and is_operand(note, value)),
            (-5, is_spelled and not (is_introduced and ends_segment)),
            (-3, is_spelled and value.number == 1 and not is_lone),
            (-3, _IS_AN_ORDINAL.match(folded, value.end) and not is_lone),
            (-4, _IS_A_DIFFERENCE.match(folded, value.end)),
        )

    def _contrasts_with_answer(self, value: Value) -> bool:
        """ "30 not 3" may mend a step; only a contrast with the reply's answer gives the answer."""
        other = next((v for v in values(self.note) if v.start > value.start), value)
        return other is value or bool((wrong := self.wrong_beside(value)) and wrong.equals(other))

    def _by_other_texts(self, value: Value) -> float:
        segment = notes.segment_at(self.note, value.start, value.end)
        offset = value.start - segment.start
        beside = _JOINS_TWO_FACTS.split(segment.text[:offset])[-1]
        beside += _JOINS_TWO_FACTS.split(segment.text[offset:])[0]
        is_on_question = (stems(beside) - stems(value.text) - {value.unit}) & self.asked
        return weight_of(
            (-1.5, has_value(self.question, value)),
            (-1, has_value(self.reply, value)),
            (1, any(has_value(source, value) for source in self.sources)),
            (1.5, is_on_question),
            (0.5, self.wants_value),
            (-1.5, _IS_A_SHARE.match(fold(self.note), value.end) and not self.asks_for_share),
        )

    def _by_likeness(self, value: Value) -> float:
        """The right answer is the same sort of thing as the wrong one, and usually near it."""
        wrong = self.wrong_beside(value)
        if wrong is None:
            only_dates_something = _is_year(value) and len(words(self.note)) > 4
            return -0.5 if self.wants_value else -5 if only_dates_something else -2
        if value.kind != "number":
            return 2
        if _is_year(value) != _is_year(wrong):  # "from a 2021 report", unless "it's 2000"
            is_all_it_says = notes.is_bare(self.note.replace(value.text, ""))
            return -1 if is_all_it_says or self.is_pointed_out(value) else -5
        is_alike = value.dimension == wrong.dimension != ""
        clashes = (value.unit and wrong.unit) or "%" in (value.unit, wrong.unit)
        unit_weight = 1.5 if is_alike else -1 if clashes else 0
        if len(values(self.note)) == 1 or value.number * wrong.number <= 0:
            return max(unit_weight, -0.5) + 1
        return unit_weight + 1.5 - min(abs(math.log2(value.number / wrong.number)), 2)


def _is_worked_out(before: str) -> bool:
    return before.rstrip(" $€£").endswith(("=", "->", "→"))


def _is_year(value: Value) -> bool:
    return bool(_YEAR.fullmatch(value.text)) and value.unit != "$"


def _with_century(trace: Trace, value: Value) -> Value:
    """ "89 not 91" corrects 1991 to 1989."""
    noted = {v.text for v in values(trace.ideal_behavior or "") if v.start != value.start}
    years = _YEAR.findall(trace.llm_output)
    century = next((century for century, year in years if year in noted), None)
    if not century or len(value.text) != 2 or not value.text.isdecimal():
        return value
    return value._replace(text=century + value.text, readings=(float(century + value.text),))


def _is_range(note: str, low: Value, high: Value, wrong: Value | None) -> bool:
    """As in "60-70" or "between 60 and 70". The right range cannot hold the wrong answer."""
    before, joint = fold(note)[: low.start], fold(note)[low.end : high.start]
    if not _RANGE.fullmatch(joint) or ("and" in joint and "between" not in before):
        return False
    holds_wrong = wrong and low.number <= wrong.number <= high.number
    return low.number < high.number and not holds_wrong and not is_operand(note, high)


def _with_tolerance(note: str, value: Value, wrong: Value | None) -> tuple[Value, float]:
    if value.kind != "number":
        return value, 0
    folded, numbers = fold(note), [v for v in values(note) if v.kind == "number"]
    for low, high in pairwise(numbers):
        if value.start in (low.start, high.start) and _is_range(note, low, high, wrong):
            middle = high._replace(readings=((low.number + high.number) / 2,))
            return middle, (high.number - low.number) / 2
        if value.start == low.start and _MARGIN_BEFORE.search(folded[low.end : high.start]):
            is_relative = high.unit == "%" != low.unit  # "200 ± 5%"
            return value, high.number * (abs(value.number) / 100 if is_relative else 1)
    if not (_APPROXIMATELY.search(folded[: value.start]) or _ISH.match(folded, value.end)):
        return value, 0
    gap = abs(value.number - wrong.number) if wrong else math.inf
    return value, float(f"{min(abs(value.number) * 0.05, gap / 3):.2g}")
