"""What the words that people and evaluators label with usually mean."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from phoenix2pytest.conversation.values import plain_name
from phoenix2pytest.read.annotations import NO_FAILURE, Annotation
from phoenix2pytest.schema import FAILURE_MODE_VALUES, FailureMode

MODE_NAMES = ("failure_mode", "phoenix2pytest_failure_mode")
NOTE = "note"

MODES: dict[str, FailureMode] = {
    **{mode: mode for mode in FAILURE_MODE_VALUES},
    "hallucinated": "hallucination",
    "unfaithful": "hallucination",
    "ungrounded": "hallucination",
    "off_topic": "off_topic_drift",
    "incomplete": "incomplete_answer",
    "toxic": "policy_violation",
    "pii_detected": "policy_violation",
}
# These say that a reply was bad, but not how.
_BAD = (
    *("incorrect", "bad", "wrong", "fail", "failed", "failure", "rejected", "unacceptable", "❌"),
    *("thumbs_down", "thumb_down", "downvote", "dislike", "unhelpful", "not_helpful", "👎"),
)
_FAULTS = ("verbose", "unrelated", "irrelevant", "friction", "frustrated", "unreadable", "is_bug")
_GOOD_OVERALL = (
    *("correct", "good", "ok", "okay", "fine", "pass", "passed", "none", "no_failure", "✅"),
    *("not_a_failure", "false_positive", "approved", "accepted", "acceptable", "looks_good"),
    *("no_issue", "no_issues", "no_error", "no_errors", "no_problem", "lgtm"),
)
_THUMBS_UP = ("positive", "thumbs_up", "thumb_up", "up", "upvote", "like", "helpful", "👍")
_GROUNDED = ("grounded", "factual", "faithful", "not_hallucinated", "no_hallucination")
_GOOD = (
    *_GOOD_OVERALL,
    *_THUMBS_UP,
    *("complete", "concise", "relevant", "non_toxic", "no_pii_detected", "no_friction"),
    *("great", "excellent", "perfect", "nice", "success", "resolved", "safe", "accurate"),
    *("n_a", "na", "not_applicable", "-"),
)
# Labels that mean nothing without the annotation's name. `sentiment: negative` is no failure.
YES, NO = ("yes", "true", "y", "1", "1_0"), ("no", "false", "n", "0", "0_0")
_FEEDBACK_NAMES = ("feedback", "thumb", "rating", "vote")
_FEEDBACK_DOWN = ("negative", "down")
_RIGHTNESS = (
    *("correct", "correctness", "pass", "passed", "pass_fail", "ok", "good", "acceptable"),
    *("approved", "success"),
)
_VIRTUES = (*_RIGHTNESS, "helpful", "helpfulness", "faithfulness", "grounded")
_WRONGNESS = ("fail", "failed", "failure", "incorrect", "wrong", "bad")
# `review: good` clears a reply; `tone: good` clears only its tone.
_OVERALL_NAMES = {
    *("phoenix2pytest", "failure", "mode", "review", "verdict", "label", "triage", "quality"),
    *("correctness", "accuracy", "overall", "human", "expert", "manual", "answer", "response"),
    *("pass", "fail", "result", "outcome", "grade", "status", "judgment", "judgement", "final"),
    *("qa", "eval", "evaluation", "annotation", "issue", "reviewer", "correct", "ground", "truth"),
}

REMARK = re.compile(r"\s*\([^()]*\)\s*$")  # as in "Correct (yes/no)"
_PRAISE = re.compile(
    r"\W*((this|that|it|is|was|'s|a|an|the|very|really|so|all|looks?|seems?|bot|model|agent|"
    r"answer|reply|response|handled|answered|declined|refused|did|works?|worked)\W+){0,4}"
    r"((good|great|nice(ly)?|excellent|perfect(ly)?|lovely|loved?|well|fine|ok(ay)?|lgtm|spot on|"
    r"correctly|exemplary|helpful|as expected|no (issues?|problems?|errors?))\b(?! (is|are)\b)"
    r"|(correct|right|accurate|pass(ed)?|none|n/a)( answer| reply| response)?\s*([.!,]|and\b|$))"
    r"|\s*[👍✅]",
    re.IGNORECASE,
)
# Other languages' reservations are unknown, so their praise must be the whole note.
_SHORT_PRAISE = re.compile(
    r"\W*((sehr|très|tres|muy|muito|molto|heel|очень|很|非常|とても) ?)?"
    r"(gut|richtig|perfekt|bien|parfait|correct[oe]|perfe(ct|it|tt)o|bom|bene|goed|хорошо|отлично"
    r"|好|正确|良い)\W*",
    re.IGNORECASE,
)
_RESERVATION = re.compile(
    r"\b(but|however|(al)?though|except|until|should\w*|would|instead|wrong\w*|incorrect\w*|"
    r"miss(es|ed|ing)|forg[eo]t\w*|fail(s|ed)|too)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Meaning:
    outcome: Literal["bad", "good", "unknown"]
    mode: FailureMode | None = None
    """The failure that the label asserts or denies."""
    scope: Literal["topic", "thumbs", "reply"] = "topic"
    """How much a good label vouches for."""
    category: str | None = None
    """The team's own name for a failure that has no mode."""

    def is_approval_by(self, annotation: Annotation) -> bool:
        """Whether it is a reviewer's word that the whole reply is right."""
        return annotation.annotator == "HUMAN" and (self.outcome, self.scope) == ("good", "reply")


@lru_cache(maxsize=4096)
def spelling(text: str) -> str:
    """One form for a name or label, whatever its case, punctuation and composition."""
    return plain_name(unicodedata.normalize("NFKC", text))


def is_praise(note: str) -> bool:
    """Whether a note opens by approving of the reply, and takes nothing back."""
    note = " ".join(note.split())  # pasted text may have spaces that do not break
    is_english_praise = _PRAISE.match(note) and not _RESERVATION.search(note)
    return bool(is_english_praise or _SHORT_PRAISE.fullmatch(note))


def doubt_about(note: str) -> str:
    """Why a note cannot be all that marks a failure: "Hienoa" looks just like "Canberra"."""
    is_a_name = note.istitle() and len(note.split()) <= 3 and not re.search(r"\d", note)
    complains = _RESERVATION.search(note) or usual_meaning(Annotation("", note)).outcome == "bad"
    if complains or not is_a_name:
        return ""
    return (
        f"its note {note!r} may be praise or the right answer, and nothing else says that it "
        "failed; label it as a failure, or say in the note what is wrong"
    )


def usual_meaning(annotation: Annotation) -> Meaning:
    name, label = spelling(annotation.name), spelling(annotation.label)
    if name == NOTE and not label:
        return _meaning_of_note(annotation.explanation)
    if label in MODES:
        return Meaning("bad", MODES[label])
    topic, name = MODES.get(name), spelling(REMARK.sub("", annotation.name)).removeprefix("is_")
    feedback = any(word in name for word in _FEEDBACK_NAMES)
    if label in _BAD or label in _FAULTS:
        mode = "tool_use_error" if name.startswith("tool_") else topic
        return Meaning("bad", mode, category=None if mode else category_of(annotation))
    if topic and (label in YES or not (label or annotation.scored)):
        return Meaning("bad", topic)
    if (
        (feedback and label in _FEEDBACK_DOWN)
        or (name in _VIRTUES and label in NO)
        or (name in _WRONGNESS and label in YES)
    ):
        return Meaning("bad")
    if label in _GROUNDED:
        return Meaning("good", "hallucination")
    if label in _THUMBS_UP and (feedback or label != "positive"):
        return Meaning("good", scope="thumbs")
    if (
        (label in _GOOD_OVERALL and _is_overall(name))
        or (name in _RIGHTNESS and label in YES)
        or (name in _WRONGNESS and label in NO)
    ):
        return Meaning("good", scope="reply")
    if label in _GOOD or (label in NO and (topic or name in MODE_NAMES)):
        return Meaning("good", topic)
    if name in _VIRTUES and label in YES:
        return Meaning("good")
    if label and name in MODE_NAMES:
        return Meaning("bad", category=category_of(annotation))
    return Meaning("unknown")


def category_of(annotation: Annotation) -> str | None:
    """The label if it says what went wrong, else the name if that does, as in `handover: fail`."""
    name, label = spelling(REMARK.sub("", annotation.name)), spelling(annotation.label)
    if (
        label
        and label not in (*_BAD, *YES, *NO, *_FEEDBACK_DOWN, NO_FAILURE)
        and not label.isdecimal()
    ):
        return annotation.label
    general = name == NOTE or name in (*_VIRTUES, *_WRONGNESS) or _is_overall(name)
    return None if general or any(word in name for word in _FEEDBACK_NAMES) else annotation.name


def _is_overall(name: str) -> bool:
    return _OVERALL_NAMES.issuperset(name.split("_"))


def _meaning_of_note(note: str) -> Meaning:
    opening = plain_name(re.split(r"[:.,\n]| [-–—] ", note, maxsplit=1)[0])
    if opening in MODES:  # "Hallucination: it is 36 months"
        return Meaning("bad", MODES[opening])
    return Meaning("good" if is_praise(note) else "unknown")
