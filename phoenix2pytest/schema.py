"""The public data model: a labelled failure, and what an extractor says about it."""

from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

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


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text.strip()


def _blank_as_none(text: str | None) -> str | None:
    return (text or "").strip() or None


def _without_blanks(items: list[str]) -> list[str]:
    return [item for item in items if item.strip()]


Text = Annotated[str, AfterValidator(_not_blank)]
OptionalText = Annotated[str | None, AfterValidator(_blank_as_none)]
Texts = Annotated[list[str], AfterValidator(_without_blanks)]


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Message(StrictModel):
    role: Text
    content: str


class ToolCall(StrictModel):
    name: Text
    arguments: dict[str, Any] = Field(default_factory=dict)


class Trace(StrictModel):
    """One bad reply with all that the application was given. Its mode may still be unknown."""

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

    system_prompt: OptionalText = None
    history: list[Message] = Field(default_factory=list)
    documents: Texts = Field(default_factory=list)
    tools: list[dict[str, Any]] = Field(default_factory=list)
    tool_calls: list[ToolCall] = Field(default_factory=list)
    tool_results: Texts = Field(default_factory=list)
    images: Texts = Field(default_factory=list)
    """URLs or data URIs of the images that came with the question."""
    response_format: dict[str, Any] | None = None
    """The demanded output format, in the shape of OpenAI's parameter."""
    invocation_parameters: dict[str, Any] = Field(default_factory=dict)
    """Sampling settings that are known to be safe to keep, such as `temperature`."""
    model_messages: list[dict[str, Any]] = Field(default_factory=list)
    """What the answering model was sent, as OpenAI messages, if the other fields do not say it."""
    other_outputs: Texts = Field(default_factory=list)
    """Further bad replies to the same conversation."""
    good_outputs: Texts = Field(default_factory=list)
    """Replies that are known to be right. The test must pass on each."""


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
