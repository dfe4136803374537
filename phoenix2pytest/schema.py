"""The public data model: a labelled failure, and what an extractor says about it."""

from typing import Literal, get_args

from pydantic import Field

from phoenix2pytest.episode import Episode, Message, ToolCall
from phoenix2pytest.fields import OptionalText, StrictModel, Text, Texts
from phoenix2pytest.reply import Reply

__all__ = [
    "FAILURE_MODE_VALUES",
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
]
FAILURE_MODE_VALUES: tuple[FailureMode, ...] = get_args(FailureMode)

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


class Trace(Episode):
    """A recorded episode that was labelled bad. Its mode may still be unknown."""

    user_prompt: Text
    llm_output: Text
    """The bad reply. One that was only tool calls holds them as JSON."""
    failure_mode: FailureMode | None = None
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
    def bad_replies(self) -> list[Reply]:
        """The labelled reply, then any others to the same conversation."""
        return [Reply.of(self), *(Reply(text, world=self) for text in self.other_outputs)]


class TraceScenario(Trace):
    """A bad reply and the way in which it failed."""

    failure_mode: FailureMode


class ExtractorResponse(StrictModel):
    """What broke, and the kind of assertion that would catch it."""

    failure_mode: FailureMode
    evidence: Text
    """The part of the reply that shows the failure."""
    expected_behavior: Text
    assertion_strategy: AssertionStrategy
    key_strings_to_exclude: Texts = Field(default_factory=list)
    key_patterns_required: Texts = Field(default_factory=list)
