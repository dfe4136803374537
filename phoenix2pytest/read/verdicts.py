"""Weigh the labels on one reply: a person outranks an evaluator, and later outranks earlier."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from phoenix2pytest.conversation.spans import Span
from phoenix2pytest.read.annotations import NO_FAILURE, REVIEW_ANNOTATION, Annotation
from phoenix2pytest.read.vocabulary import MODE_NAMES, NOTE, Meaning, spelling
from phoenix2pytest.read.wanted import Wanted
from phoenix2pytest.schema import FailureMode

_NOTE_NAMES = (NOTE, "ideal_behavior", "phoenix2pytest_ideal_behavior")
_EVALUATOR, _PERSON = 0, 2
_RANKS = {"ATTRIBUTE": 1, "HUMAN": _PERSON}


@dataclass(frozen=True)
class Opinion:
    span: Span
    annotation: Annotation
    meaning: Meaning
    on_reply: bool
    """False on a step of the pipeline, where a good label does not vouch for the reply."""

    @property
    def rank(self) -> int:
        return _RANKS.get(self.annotation.annotator, _EVALUATOR)

    @property
    def weight(self) -> tuple[int, datetime, bool]:
        # Phoenix may keep only whole seconds, and a review follows the label that it is about.
        return self.rank, self.annotation.time, self.annotation.name == REVIEW_ANNOTATION

    @property
    def name(self) -> str:
        name = spelling(self.annotation.name)
        return MODE_NAMES[0] if name in MODE_NAMES else name

    @property
    def by_person(self) -> bool:
        return self.rank == _PERSON

    @property
    def approves(self) -> bool:
        return self.on_reply and self.meaning.is_approval_by(self.annotation)


def standing(opinions: Iterable[Opinion]) -> list[Opinion]:
    """The verdicts that nothing overrules, weightiest first."""
    verdicts = list(opinions)
    kept = [one for one in verdicts if not any(_overrules(other, one) for other in verdicts)]
    return sorted(kept, key=lambda verdict: verdict.weight, reverse=True)


def _overrules(new: Opinion, old: Opinion) -> bool:
    if new.weight <= old.weight or (old.name in _NOTE_NAMES and old.meaning.outcome != "bad"):
        return False
    if new.span is old.span and new.name == old.name and new.annotation.label:
        return True
    if not (new.on_reply or new.span is old.span):
        return False
    if new.meaning.outcome == "bad":  # a better-placed opinion of what kind of failure it was
        modes = {new.meaning.mode, old.meaning.mode}
        return new.rank > old.rank and len(modes) == 2 and None not in modes
    if new.meaning.outcome == "unknown" or new.name == NOTE:
        return False
    if new.name == old.name or (new.meaning.mode and new.meaning.mode == old.meaning.mode):
        return True
    # Users give a thumbs-up to wrong answers that they believe, so it outranks only evaluators.
    if new.meaning.scope == "thumbs":
        return new.rank == _PERSON and old.rank == _EVALUATOR
    return new.meaning.scope == "reply" and new.rank > _EVALUATOR


def kind_of(span: Span, verdicts: list[Opinion], wanted: Wanted) -> Meaning:
    """What the span's own label calls the failure, else another label on the same reply."""
    bad = [verdict for verdict in verdicts if verdict.meaning.outcome == "bad"]
    bad.sort(key=lambda v: (not wanted.selects(v.annotation), v.span is not span))
    mode = next((verdict.meaning.mode for verdict in bad if verdict.meaning.mode), None)
    named = next((v.meaning for v in bad if v.meaning.mode or v.meaning.category), None)
    return Meaning("bad", mode, category=named.category if named else None)


def review_of(verdicts: list[Opinion]) -> str:
    """The latest review from the web page. It is no note: it outranks the note."""
    review = next((v for v in verdicts if v.name == REVIEW_ANNOTATION and v.by_person), None)
    if review is None:
        return ""
    is_bad_since = any(v.meaning.outcome == "bad" and v.weight > review.weight for v in verdicts)
    is_outdated = is_bad_since and review.annotation.label == NO_FAILURE
    return "" if is_outdated else review.annotation.explanation


def note_of(verdicts: list[Opinion], mode: FailureMode | None) -> str:
    """What people wrote about the failure; an evaluator's explanation if they wrote nothing."""
    written = [v for v in verdicts if v.annotation.explanation and v.name != REVIEW_ANNOTATION]
    reasons = [v for v in written if v.meaning.outcome == "bad" and v.meaning.mode in (mode, None)]
    notes = [v for v in written if v.name in _NOTE_NAMES and v.meaning.outcome == "unknown"]
    chosen = [v for v in (*reasons, *notes) if v.rank > _EVALUATOR] or (*reasons, *notes)
    return "\n".join(dict.fromkeys(verdict.annotation.explanation for verdict in chosen))
