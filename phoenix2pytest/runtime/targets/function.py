"""The application as a Python function."""

import inspect
from collections.abc import Callable

from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import UsageError
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.targets.calling import Invoker, SharedLoop
from phoenix2pytest.runtime.targets.responses import read_reply
from phoenix2pytest.runtime.targets.target import (
    CONTEXT_NAMES,
    CONVERSATION_NAMES,
    Target,
    context_values,
    require_conversation,
)
from phoenix2pytest.runtime.tools.finding import ToolFinder
from phoenix2pytest.runtime.tools.functions import is_held, tool_caller

_PARAMETERS = (*CONTEXT_NAMES, "call_tool")


class FunctionTarget(Target):
    def __init__(
        self,
        function: Callable[..., object],
        invoker: Invoker,
        finder: ToolFinder,
        loop: SharedLoop | None = None,
    ) -> None:
        self._function, self._invoker, self._finder, self._loop = function, invoker, finder, loop
        self._name = f"{getattr(function, '__name__', type(function).__name__)}()"
        try:
            self._parameters = inspect.signature(function).parameters
        except ValueError:  # written in C
            self._parameters = inspect.signature(lambda question: None).parameters
        if problem := self._unfit():
            raise UsageError(
                f"{self._name} cannot be the target: {problem}. It gets the question as its first"
                f" argument and, by keyword, any of: {', '.join(_PARAMETERS)}."
            )
        if is_held(function):
            raise UsageError(
                f"--p2p-tools takes in the target, {self._name}. Name its tools one by one, as"
                " module:function, or move them to a module of their own."
            )

    def ask(self, world: Episode) -> Reply:
        values = context_values(world)
        first, *others = self._parameters.values()
        given: dict[str, object] = {}
        for each in others:
            default = None if each.default is each.empty else each.default
            if each.kind is each.VAR_KEYWORD:
                given |= {n: values[n] for n in CONVERSATION_NAMES if n not in self._parameters}
            elif each.name == "call_tool":
                given["call_tool"] = tool_caller(default)
            # `system_prompt=OURS` keeps its default when the case has no system prompt.
            elif each.name in values and (values[each.name] or default is None):
                given[each.name] = values[each.name]
        arguments = [values["messages"] if first.name == "messages" else world.user_prompt]
        if first.kind is first.KEYWORD_ONLY:
            given[first.name] = arguments.pop()
        require_conversation(world, {first.name, *given}, who=self._name, remedy="a `{}` parameter")

        if "call_tool" not in given:
            self._finder.hold_tools(self._function)

        def call() -> Reply:
            result = self._invoker.finish(self._function(*arguments, **given), self._loop)
            return read_reply(result, world, who=self._name)

        return self._invoker.guard(self._name, call)

    def _unfit(self) -> str | None:
        parameters = list(self._parameters.values())
        if not parameters or parameters[0].name in set(_PARAMETERS) - {"messages"}:
            return "it has no first parameter for the question"
        for each in parameters[1:]:
            is_variadic = each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            if each.default is each.empty and not is_variadic and each.name not in _PARAMETERS:
                return f"there is no value for its parameter {each.name!r}"
        return None
