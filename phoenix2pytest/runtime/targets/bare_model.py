"""`--p2p-model`: put a case's conversation to a model, with no application in between."""

from dataclasses import replace

from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import CouldNotTell, ModelError
from phoenix2pytest.llm.caller import Caller
from phoenix2pytest.llm.chat import Json, Prompt, message
from phoenix2pytest.llm.model import Model, Models
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.targets.calling import Invoker
from phoenix2pytest.runtime.targets.target import Target, context_values
from phoenix2pytest.runtime.tools.playback import Playback, observer

# Other recorded settings, such as a token limit, suit only the model that they were set for.
_SAMPLING = ("temperature", "top_p")
_SPARE_ROUNDS = 8
_MOST_UNANSWERED = 3


class BareModel(Target):
    is_remote = True

    def __init__(self, spec: str, invoker: Invoker, concurrency: int = 1) -> None:
        """Raises `UsageError` if the model is misnamed or has no credentials. Makes no request."""
        self._spec, self._invoker = spec, invoker
        self._models = Models(invoker.timeout, concurrency)
        self._model = self._models.open(spec)
        self._unanswered: set[str] = set()
        """The questions that failed since the last answer."""

    def ask(self, world: Episode) -> Reply:
        return self._invoker.guard(self._spec, lambda: self._ask(world))

    def _ask(self, world: Episode) -> Reply:
        model = self._model
        try:
            reply = _converse(model, world)
        except ModelError:
            # The retry policy gives a model up for good, but it may refuse only this case.
            self._unanswered.add(world.user_prompt)
            if len(self._unanswered) < _MOST_UNANSWERED and model is self._model:
                anew = Caller(model.caller.transport, self._invoker.timeout)
                self._model = replace(model, caller=anew)
            raise
        self._unanswered.clear()
        return reply

    def close(self) -> None:
        self._model.caller.close()
        self._models.close()


def _converse(model: Model, world: Episode) -> Reply:
    """Answer the model's calls from the case, until it replies."""
    playback = observer() or Playback(world)
    ended_in_text = bool(Reply.of(world).strip())
    settings = world.invocation_parameters
    prompt = Prompt(
        messages=_messages(world),
        tools=[_as_function(tool) for tool in world.tools],
        response_format=world.response_format,
        sampling={name: settings[name] for name in _SAMPLING if name in settings},
    )
    for _ in range(rounds := len(world.tool_calls) + _SPARE_ROUNDS):
        answer = model.ask(prompt)
        calls = answer.tool_calls
        known = all(playback.tool(call.name).most_alike(call.arguments) for call in calls)
        # Where the recorded reply was itself a call, so is this one.
        if not calls or not (ended_in_text or known):
            return Reply(answer.text, [*playback.steps, *calls], world)
        messages = [*prompt.messages, answer.message]
        for call, sent in zip(calls, answer.message["tool_calls"], strict=True):
            playback.answer(step := playback.begin(call.name, call.arguments))
            messages.append({"role": "tool", "tool_call_id": sent["id"], "content": step.result})
        prompt = replace(prompt, messages=messages)
    raise CouldNotTell(f"The model was still calling tools after {rounds} rounds.")


def _messages(world: Episode) -> list[Json]:
    can_fetch = bool(world.tools) and any(call.result is not None for call in world.tool_calls)
    if recorded := world.model_messages:
        if can_fetch:  # the calls that followed the question are the model's to make again
            asked = [at for at, turn in enumerate(recorded, 1) if turn["role"] == "user"]
            return recorded[: max(asked, default=len(recorded))]
        return recorded
    messages: list[Json] = context_values(world)["messages"]
    results = world.tool_results if can_fetch else world.results
    given = {"Documents": world.documents, "Tool results": results}
    sources = ["\n\n".join([f"{title}:", *texts]) for title, texts in given.items() if texts]
    if not sources:
        return messages
    # Many chat templates allow only one system message, at the start.
    system = [messages.pop(0)["content"]] if world.system_prompt else []
    return [message("system", "\n\n".join([*system, *sources])), *messages]


def _as_function(tool: Json) -> Json:
    """A file of failures may give a tool's definition without OpenAI's wrapper."""
    if "function" in tool:
        return tool
    function = {name: tool[name] for name in ("name", "description") if name in tool}
    parameters = tool.get("parameters") or tool.get("input_schema") or {"type": "object"}
    return {"type": "function", "function": function | {"parameters": parameters}}
