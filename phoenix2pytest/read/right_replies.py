"""Replies that people call right: corrections, and approved replies to the same conversation."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import product

from phoenix2pytest.episode import GIVEN_FIELDS, calls_in_text
from phoenix2pytest.read.annotations import Annotation
from phoenix2pytest.read.vocabulary import spelling, usual_meaning
from phoenix2pytest.schema import Trace

_RIGHT = ("expected", "reference", "corrected", "correct", "right", "ideal", "gold", "golden")
_REPLY = ("output", "outputs", "answer", "response", "reply")
RIGHT_REPLY_NAMES = (
    *map("_".join, product((*_RIGHT, "ground_truth"), _REPLY)),
    *("correction", "expected", "reference", "ground_truth", "ground_truths"),
)
_MARKERS = ("corrected", "edited", "provided", *RIGHT_REPLY_NAMES)
_ANSWERS = ("yes", "no", "true", "false")  # to "is this the correct answer?"
_WORDS_IN_A_VALUE = 4
_DEMAND = re.compile(r"(?i)((the\s)?(bot|model|agent|assistant|reply)\s)?(should|must)\b(?!\sI\b)")


def correction_in(annotation: Annotation) -> str:
    """The right reply that a person wrote in an annotation, if it holds one."""
    if annotation.annotator != "HUMAN" or spelling(annotation.name) not in RIGHT_REPLY_NAMES:
        return ""
    label = annotation.label
    if not label or spelling(label) in _MARKERS:
        return annotation.explanation
    # Beside a verdict or another text, an explanation may as well be a comment.
    is_verdict = usual_meaning(annotation).outcome != "unknown" or spelling(label) in _ANSWERS
    return "" if annotation.explanation or is_verdict else label


def add_corrections(trace: Trace, corrections: Iterable[str]) -> None:
    """A bare value, such as 42, also serves as the note if there is none. A demand is only that."""
    written = [text.strip() for text in corrections if text.strip() not in ("", trace.llm_output)]
    replies = [text for text in written if not _DEMAND.match(text)]
    trace.good_outputs = list(dict.fromkeys([*trace.good_outputs, *replies]))
    if len(set(written)) == 1 and not trace.ideal_behavior:
        text = written[0]
        if not replies or (len(text.split()) <= _WORDS_IN_A_VALUE and text[-1] not in ".!?。"):
            trace.ideal_behavior = text


def add_approved(failures: list[Trace], approved: Iterable[Trace]) -> None:
    """Give each failure the approved replies to its very conversation."""
    by_question = defaultdict(list)
    for trace in approved:
        by_question[trace.user_prompt].append(trace)
    condemned = {(trace.user_prompt, trace.llm_output) for trace in failures}
    for failure in failures:
        replies = [
            other.llm_output
            for other in by_question.get(failure.user_prompt, ())
            if (other.user_prompt, other.llm_output) not in condemned and _stands_in(other, failure)
        ]
        failure.good_outputs = list(dict.fromkeys([*failure.good_outputs, *sorted(replies)]))


def _stands_in(approved: Trace, failure: Trace) -> bool:
    if failure.failure_mode == "stale_real_time_data":  # it was right on another day
        return False
    if any(getattr(approved, name) != getattr(failure, name) for name in GIVEN_FIELDS):
        return False
    # A right reply is kept as text, which must not owe its rightness to other calls or results.
    own_steps = approved.tool_calls, approved.results
    return (
        not any(own_steps)
        or bool(calls_in_text(approved.llm_output))
        or own_steps == (failure.tool_calls, failure.results)
    )
