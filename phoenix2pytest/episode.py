"""One run of an application, recorded or live: what it was given, what it did and what it said."""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Self

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from phoenix2pytest.fields import OptionalText, StrictModel, Text, Texts

MALFORMED = "<malformed>"

GIVEN_FIELDS = {
    "user_prompt",
    "system_prompt",
    "history",
    "documents",
    "tools",
    "images",
    "response_format",
}
"""What the application was given. A stored case's id is a digest of these."""


class Message(StrictModel):
    role: Text
    content: str


class ToolCall(StrictModel):
    """One step of an episode: a call, and what came of it."""

    name: Text
    arguments: dict[str, Any] = Field(default_factory=dict)
    result: str | None = None
    """None if the tool had not answered, or its answer was not seen."""
    failed: bool = False
    """The result is an error."""

    @classmethod
    def parse(cls, name: str, arguments: object) -> Self:
        """Arguments are an object or its JSON. Any others are a mistake for the checks to see."""
        try:
            parsed = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
        except ValueError:
            parsed = arguments
        if parsed and not isinstance(parsed, dict):
            parsed = {MALFORMED: arguments}
        return cls.model_validate({"name": name, "arguments": parsed or {}})

    @property
    def request(self) -> dict[str, Any]:
        return {"name": self.name, "arguments": self.arguments}


class Episode(StrictModel):
    user_prompt: str = ""
    llm_output: str = ""
    system_prompt: OptionalText = None
    history: list[Message] = Field(default_factory=list)
    documents: Texts = Field(default_factory=list)
    tools: list[dict[str, Any]] = Field(default_factory=list)
    tool_calls: list[ToolCall] = Field(default_factory=list)
    tool_results: Texts = Field(default_factory=list)
    """Results whose call is not known. If there is one for each call, the calls take them."""
    time: datetime | None = None
    """When the question was asked."""
    images: Texts = Field(default_factory=list)
    """URLs or data URIs of the images that came with the question."""
    response_format: dict[str, Any] | None = None
    """The demanded output format, in the shape of OpenAI's parameter."""
    invocation_parameters: dict[str, Any] = Field(default_factory=dict)
    """Sampling settings that are known to be safe to keep, such as `temperature`."""
    model_messages: list[dict[str, Any]] = Field(default_factory=list)
    """What the answering model was sent, as OpenAI messages, if the other fields do not say it."""

    @model_validator(mode="after")
    def _pair_results(self) -> Self:
        calls, results = self.tool_calls, self.tool_results
        if results and len(calls) == len(results) and all(call.result is None for call in calls):
            pairs = zip(calls, results, strict=True)
            self.tool_calls = [call.model_copy(update={"result": text}) for call, text in pairs]
            self.tool_results = []
        return self

    @property
    def results(self) -> list[str]:
        """All that tools returned."""
        return [*(call.result for call in self.tool_calls if call.result), *self.tool_results]

    @property
    def tool_parameters(self) -> dict[str, set[str]]:
        """Each tool that was declared or called, with the names of its parameters."""
        tools = {call.name: call.arguments.keys() - {MALFORMED} for call in self.tool_calls}
        for tool in (each.get("function", each) for each in self.tools):
            match tool:
                case {"name": str(name), "parameters": {"properties": dict(parameters)}}:
                    tools[name] = set(parameters)
                case {"name": str(name)}:
                    tools.setdefault(name, set())
        return tools

    @property
    def background(self) -> list[str]:
        """The texts that the application had besides the question."""
        turns = (message.content for message in self.history)
        return list(filter(None, [self.system_prompt, *turns, *self.documents, *self.results]))

    @property
    def sources(self) -> str:
        """All that a reply could take a detail from, to search in."""
        return "\n\n".join([*self.background, self.user_prompt])

    def has_world_of(self, other: "Episode") -> bool:
        """Whether both were asked the same, with the same context."""
        names = ("user_prompt", "system_prompt", "history", "documents")
        return all(getattr(self, name) == getattr(other, name) for name in names)

    def rerun(self, text: str, calls: Iterable[ToolCall] = ()) -> "Episode":
        """The same world with another answer. The results stay, unless the calls bring theirs."""
        calls = list(calls)
        has_results = any(call.result is not None for call in calls)
        given = {name: getattr(self, name) for name in Episode.model_fields}
        done = {"llm_output": text, "tool_calls": calls}
        results = {"tool_results": [] if has_results else self.results}
        return Episode.model_construct(None, **given | done | results)


_CALLS = TypeAdapter(list[ToolCall])


def calls_as_text(calls: Iterable[ToolCall]) -> str:
    """The form in which a reply that was only tool calls is stored."""
    return json.dumps([call.request for call in calls], ensure_ascii=False)


def calls_in_text(text: str) -> list[ToolCall]:
    """The inverse of `calls_as_text`; empty for any other text."""
    if not text.lstrip().startswith("[") or '"arguments"' not in text:
        return []
    try:
        return _CALLS.validate_json(text)
    except ValidationError:
        return []
