"""What a label means, and which labels were asked for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from phoenix2pytest.conversation.values import plain_name
from phoenix2pytest.errors import UsageError
from phoenix2pytest.read.annotations import Annotation
from phoenix2pytest.schema import FAILURE_MODE_VALUES, FailureMode

MODE_NAMES = ("failure_mode", "phoenix2pytest_failure_mode")
NOTE = "note"

MODES: dict[str, FailureMode] = {
    **{mode: mode for mode in FAILURE_MODE_VALUES},
    "hallucinated": "hallucination",
    "unfaithful": "hallucination",
    "ungrounded": "hallucination",
    "off_topic": "off_topic_drift",
}
# These say that a reply was bad, but not how.
BAD = (
    *("incorrect", "incomplete", "verbose", "unrelated", "irrelevant", "toxic", "pii_detected"),
    *("friction", "frustrated", "unreadable", "is_bug", "bad", "wrong", "fail", "failed"),
    *("thumbs_down", "thumb_down", "downvote", "dislike", "unhelpful", "not_helpful", "👎"),
)
_GOOD_OVERALL = (
    *("correct", "good", "ok", "okay", "fine", "pass", "passed", "none", "no_failure"),
    *("not_a_failure", "false_positive"),
)
_THUMBS_UP = ("positive", "thumbs_up", "thumb_up", "up", "upvote", "like", "helpful", "👍")
_GROUNDED = ("grounded", "factual", "faithful", "not_hallucinated", "no_hallucination")
GOOD = (
    *_GOOD_OVERALL,
    *_THUMBS_UP,
    *_GROUNDED,
    *("complete", "concise", "relevant", "non_toxic", "no_pii_detected", "no_friction"),
)
# Labels that mean nothing without the annotation's name. `sentiment: negative` is no failure.
_YES, _NO = ("yes", "true"), ("no", "false")
_FEEDBACK_NAMES = ("feedback", "thumb", "rating", "vote")
_FEEDBACK_DOWN = ("negative", "down")
# `review: good` clears a reply; `tone: good` clears only its tone.
_OVERALL_NAMES = {
    *("phoenix2pytest", "failure", "mode", "review", "verdict", "label", "triage", "quality"),
    *("correctness", "accuracy", "overall", "human", "expert", "manual", "answer", "response"),
}
_VIRTUES = ("correct", "correctness", "helpful", "helpfulness", "faithfulness", "grounded")

SearchTerm = tuple[Sequence[str], Sequence[str]]
"""Names and labels, one of each to be found in an annotation. An empty list stands for any, and
the label "" for an annotation with neither label nor score."""


@dataclass(frozen=True)
class Meaning:
    outcome: Literal["bad", "good", "unknown"]
    mode: FailureMode | None = None
    """The failure that the label asserts or denies."""
    scope: Literal["topic", "thumbs", "reply"] = "topic"
    """How much a good label vouches for."""


class Labels:
    """The values of `--label`: modes, other labels or annotation names, and LABEL=MODE."""

    def __init__(self, options: Iterable[str] = ()) -> None:
        self.modes: set[FailureMode] = set()
        self.own: dict[str, FailureMode | None] = {}
        for option in options:
            label, mapped, mode = map(plain_name, option.partition("="))
            if not label or (mapped and mode not in MODES):
                raise UsageError(
                    f"--label {option!r} must be LABEL or LABEL=MODE, where MODE is one of "
                    f"{', '.join(FAILURE_MODE_VALUES)}."
                )
            if not mapped and label in FAILURE_MODE_VALUES:
                self.modes.add(MODES[label])
            else:
                self.own[label] = MODES[mode] if mapped else None

    def __bool__(self) -> bool:
        return bool(self.modes or self.own)

    def knows(self, label: str) -> bool:
        return plain_name(label) in (*BAD, *self.own)

    def meaning(self, annotation: Annotation) -> Meaning:
        usual = _usual_meaning(annotation)
        own = self._own_label(annotation, usual)
        return usual if own is None else Meaning("bad", self.own[own] or usual.mode)

    def selects(self, annotation: Annotation) -> bool:
        usual = _usual_meaning(annotation)
        if self._own_label(annotation, usual) is not None:
            return True
        return usual.outcome == "bad" and (not self or usual.mode in self.modes)

    def search_terms(self) -> list[SearchTerm]:
        """Terms that find every annotation that `selects` takes, and few others."""
        modes = [label for label, mode in MODES.items() if not self or mode in self.modes]
        terms: list[SearchTerm] = [((NOTE,), ("",))]
        if modes:
            terms += [((), modes), (modes, ("", *_YES))]
        if not self:
            terms += [(MODE_NAMES[:1], ()), ((), BAD)]
            terms += [(_FEEDBACK_NAMES, _FEEDBACK_DOWN), (_VIRTUES, _NO)]
        elif modes:
            terms.append(((*modes, "tool"), BAD))
        for own in self.own:
            terms += [((), (own,)), ((own,), ())]
            terms += [((own[:at],), (own[at + 1 :],)) for at, c in enumerate(own) if c == "_"]
        return terms

    def _own_label(self, annotation: Annotation, usual: Meaning) -> str | None:
        name, label = plain_name(annotation.name), plain_name(annotation.label)
        keys = [label, f"{name}_{label}"]
        flagged = label in _YES or not (label or annotation.scored)
        if usual.outcome == "bad" or (usual.outcome == "unknown" and flagged):
            keys.append(name)
        return next((key for key in keys if key in self.own), None)


def _usual_meaning(annotation: Annotation) -> Meaning:
    name, label = plain_name(annotation.name), plain_name(annotation.label)
    if name == NOTE and not label:  # "Hallucination: it is 36 months"
        label = plain_name(re.split(r"[:.,\n]| [-–—] ", annotation.explanation, maxsplit=1)[0])
        return Meaning("bad", MODES[label]) if label in MODES else Meaning("unknown")
    if label in MODES:
        return Meaning("bad", MODES[label])
    topic = MODES.get(name)
    if label in BAD:
        return Meaning("bad", "tool_use_error" if name.startswith("tool_") else topic)
    if topic and (label in _YES or not (label or annotation.scored)):
        return Meaning("bad", topic)
    feedback = any(word in name for word in _FEEDBACK_NAMES)
    if (feedback and label in _FEEDBACK_DOWN) or (name in _VIRTUES and label in _NO):
        return Meaning("bad")
    if label in _GROUNDED:
        return Meaning("good", "hallucination")
    if label in _THUMBS_UP and (feedback or label != "positive"):
        return Meaning("good", scope="thumbs")
    if label in _GOOD_OVERALL and _OVERALL_NAMES.issuperset(name.split("_")):
        return Meaning("good", scope="reply")
    if label in GOOD or (label in _NO and (topic or name in MODE_NAMES)):
        return Meaning("good", topic)
    if name in _VIRTUES and label in _YES:
        return Meaning("good")
    return Meaning("bad" if label and name in MODE_NAMES else "unknown")
