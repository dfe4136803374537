"""The application as a Python function."""

import difflib
import importlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import UsageError
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.reporting.text import users_traceback
from phoenix2pytest.runtime.targets.calling import Invoker
from phoenix2pytest.runtime.targets.loops import SharedLoop
from phoenix2pytest.runtime.targets.responses import read_reply
from phoenix2pytest.runtime.targets.target import (
    CONTEXT_NAMES,
    CONVERSATION_NAMES,
    Target,
    context_values,
    require_conversation,
)
from phoenix2pytest.runtime.tools.functions import is_held, tool_caller

_PARAMETERS = (*CONTEXT_NAMES, "call_tool")


class FunctionTarget(Target):
    def __init__(
        self,
        function: Callable[..., object],
        caller: Invoker,
        loop: SharedLoop | None = None,
    ) -> None:
        self._function, self._caller, self._loop = function, caller, loop
        self._name = f"{getattr(function, '__name__', type(function).__name__)}()"
        try:
            self._signature = inspect.signature(function)
        except ValueError:  # written in C
            self._signature = inspect.signature(lambda question: None)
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
        first, *others = self._signature.parameters.values()
        keywords: dict[str, object] = {}
        for parameter in others:
            if parameter.kind is parameter.VAR_KEYWORD:
                declared = self._signature.parameters
                keywords |= {n: values[n] for n in CONVERSATION_NAMES if n not in declared}
            elif parameter.name == "call_tool":
                default = parameter.default
                keywords["call_tool"] = tool_caller(None if default is parameter.empty else default)
            elif parameter.name in values:
                # `system_prompt=OURS` keeps its default when the case has no system prompt.
                has_own = parameter.default is not None and parameter.default is not parameter.empty
                if values[parameter.name] or not has_own:
                    keywords[parameter.name] = values[parameter.name]
        arguments = [values["messages"] if first.name == "messages" else world.user_prompt]
        if first.kind is first.KEYWORD_ONLY:
            keywords[first.name] = arguments.pop()
        require_conversation(
            world, {first.name, *keywords}, who=self._name, remedy="a `{}` parameter"
        )

        def call() -> Reply:
            result = self._caller.finish(self._function(*arguments, **keywords), self._loop)
            return read_reply(result, world, who=self._name)

        return self._caller.guard(self._name, call)

    def _unfit(self) -> str | None:
        parameters = list(self._signature.parameters.values())
        if not parameters or parameters[0].name in set(_PARAMETERS) - {"messages"}:
            return "it has no first parameter for the question"
        for each in parameters[1:]:
            optional = each.default is not each.empty
            variadic = each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            if not (optional or variadic or each.name in _PARAMETERS):
                return f"there is no value for its parameter {each.name!r}"
        return None


def import_function(spec: str, root: Path, working_folder: Path) -> Callable[..., object]:
    module_name, _, path = spec.partition(":")
    if not all(name.isidentifier() for name in [*module_name.split("."), *path.split(".")]):
        raise UsageError(
            f"The target {spec!r} is neither package.module:function nor a URL with http:// or"
            " https://."
        )
    found = import_named(spec, "the target", root, working_folder)
    if not callable(found):
        raise UsageError(f"The target {spec} is not a function but {type(found).__name__}.")
    return found


def import_named(spec: str, role: str, root: Path, working_folder: Path) -> object:
    """What `package.module` or `package.module:name` stands for."""
    module_name, _, path = spec.partition(":")
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    if str(working_folder) not in sys.path:  # tests kept elsewhere take the rootdir with them
        sys.path.append(str(working_folder))
    try:
        found: object = importlib.import_module(module_name)
    except (Exception, SystemExit, pytest.skip.Exception) as error:  # noqa: BLE001
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        if f"{module_name}.".startswith(f"{missing}."):
            raise UsageError(
                f"Cannot import {role} {spec}: there is no module {missing} in {root} or on"
                " sys.path. For a src layout, set pytest's pythonpath."
            ) from None
        raise UsageError(f"Importing {role} {spec} failed:\n{users_traceback(error)}") from None

    owner = module_name
    for name in filter(None, path.split(".")):
        if not hasattr(found, name):
            near = difflib.get_close_matches(name, dir(found), n=1)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            raise UsageError(f"Cannot find {role} {spec}: {owner} has no {name!r}.{hint}")
        found, owner = getattr(found, name), f"{owner}.{name}"
    return found
