"""`--p2p-model`: put a case's conversation to a model, with no application in between."""

from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import CouldNotTell, P2PError
from phoenix2pytest.llm.chat import Json, Prompt, message
from phoenix2pytest.llm.model import open_model
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.targets.target import context_values

# Other recorded settings, such as a token limit, suit only the model that they were set for.
_SAMPLING = ("temperature", "top_p")


def check_spec(spec: str) -> None:
    """Raise `UsageError` if the model is misnamed or has no credentials. Makes no request."""
    open_model(spec, timeout=1)


def ask_model(spec: str, world: Episode, timeout: float) -> Reply:
    settings = world.invocation_parameters
    prompt = Prompt(
        messages=_messages(world),
        tools=[_as_function(tool) for tool in world.tools],
        response_format=world.response_format,
        sampling={name: settings[name] for name in _SAMPLING if name in settings},
    )
    try:
        with open_model(spec, timeout) as model:
            answer = model.ask(prompt)
    except P2PError as error:
        raise CouldNotTell(str(error)) from error
    return Reply(answer.text, answer.tool_calls, world)


def _messages(world: Episode) -> list[Json]:
    if world.model_messages:
        return world.model_messages
    messages: list[Json] = context_values(world)["messages"]
    given = {"Documents": world.documents, "Tool results": world.results}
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
