"""The public data model: a labelled failure, and what an extractor says about it."""

import re
from typing import Literal, get_args

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from phoenix2pytest.episode import Episode, Message, ToolCall
from phoenix2pytest.example import Example
from phoenix2pytest.fields import OptionalText, StrictModel, Text, Texts
from phoenix2pytest.reply import Reply

__all__ = [
    "FAILURE_MODE_VALUES",
    "UNSTABLE",
    "AssertionStrategy",
    "ExtractorResponse",
    "FailureMode",
    "Message",
    "ToolCall",
    "Trace",
    "TraceScenario",
]

FailureMode = Literal[
    "hallucination",
    "format_break",
    "off_topic_drift",
    "stale_real_time_data",
    "wrong_reasoning",
    "refusal_bug",
    "tool_use_error",
    "multi_turn_memory_leak",
    "temperature_instability",
    "incomplete_answer",
    "policy_violation",
]
FAILURE_MODE_VALUES: tuple[FailureMode, ...] = get_args(FailureMode)
UNSTABLE: FailureMode = "temperature_instability"

AssertionStrategy = Literal[
    "substring_required",
    "substring_excluded",
    "regex_excluded",
    "format_must_match",
    "answer_must_be_exact",
    "refusal_marker_required",  # the application should have declined
    "answer_required",  # it declined and should not have
    "claim_excluded",
    "topic_required",
    "tool_calls_must_match",
    "leak_excluded",
    "samples_must_agree",
    "judge_must_approve",
]


_LONGEST_GROUP = 60


class Trace(Episode):
    """A recorded episode that was labelled bad. Its mode may still be unknown."""

    user_prompt: Text
    llm_output: Text
    """The bad reply. One that was only tool calls holds them as JSON."""
    failure_mode: FailureMode | None = None
    category: OptionalText = None
    """The team's own label, if it is not one of the modes."""
    ideal_behavior: OptionalText = None
    """The reviewer's note."""
    model: OptionalText = None
    span_id: OptionalText = None
    dataset_id: OptionalText = None
    tokens_total: int = Field(default=0, ge=0)
    other_outputs: Texts = Field(default_factory=list)
    """Further bad replies to the same conversation."""
    good_outputs: Texts = Field(default_factory=list)
    """Replies that are known to be right. The test must pass on each."""

    @property
    def group(self) -> str:
        """The category or else the mode, as a word that can name a module or a dataset."""
        words = re.findall(r"\w+", (self.category or "").lower())
        return "_".join(words)[:_LONGEST_GROUP] or self.failure_mode or ""

    @property
    def examples(self) -> list[Example]:
        """The replies that people labelled. An unstable application's others may be right."""
        others = [] if self.failure_mode == UNSTABLE else self.other_outputs
        return [
            Example(
                right=False, origin="recorded", text=self.llm_output, tool_calls=self.tool_calls
            ),
            *(Example(right=False, origin="recorded", text=text) for text in others),
            *(Example(right=True, origin="person", text=text) for text in self.good_outputs),
        ]

    @property
    def bad_replies(self) -> list[Reply]:
        """The labelled reply, then any others to the same conversation."""
        return [Reply.of(self), *(Reply(text, world=self) for text in self.other_outputs)]


class TraceScenario(Trace):
    """A bad reply and the way in which it failed."""

    failure_mode: FailureMode


class WrittenCall(StrictModel):
    name: Text
    arguments: str = ""
    """As JSON text: a strict schema cannot leave an object's keys open."""


class WrittenReply(StrictModel):
    tool_calls: list[WrittenCall] = Field(default_factory=list, json_schema_extra={"maxItems": 12})
    text: str = ""


class ExtractorResponse(StrictModel):
    """What broke, and replies that any test of it must tell apart."""

    reasoning: str = ""
    is_clear: bool = True
    """False if what was wrong cannot be told, or nothing was."""
    failure_mode: FailureMode
    evidence: Text
    """The part of the reply that shows the failure."""
    expected_behavior: Text
    name: str = ""
    right_replies: list[WrittenReply] = Field(default_factory=list)
    wrong_replies: list[WrittenReply] = Field(default_factory=list)
    assertion_strategy: AssertionStrategy
    # For an extraction that comes with the input. A model is asked for no check at this stage.
    key_strings_to_exclude: SkipJsonSchema[Texts] = Field(default_factory=list)
    key_patterns_required: SkipJsonSchema[Texts] = Field(default_factory=list)
