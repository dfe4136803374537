"""The application as a Python function."""

import asyncio
import difflib
import importlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from phoenix2pytest.errors import UsageError
from phoenix2pytest.runtime.reply import Reply, context_of
from phoenix2pytest.runtime.reporting.text import users_traceback
from phoenix2pytest.runtime.targets.calling import Caller
from phoenix2pytest.runtime.targets.responses import read_reply
from phoenix2pytest.runtime.targets.target import (
    CONTEXT_NAMES,
    Target,
    context_values,
    require_conversation,
)
from phoenix2pytest.schema import Trace


class FunctionTarget(Target):
    def __init__(
        self,
        function: Callable[..., object],
        caller: Caller,
        loop: asyncio.AbstractEventLoop | None = None,
    ) -> None:
        self._function, self._caller, self._loop = function, caller, loop
        self._name = f"{getattr(function, '__name__', type(function).__name__)}()"
        try:
            signature = inspect.signature(function)
        except ValueError:  # written in C
            signature = inspect.signature(lambda question: None)

        first, *others = [*signature.parameters.values()] or [None]
        self._first_is_messages = first is not None and first.name == "messages"
        self._question_keyword = first.name if first and first.kind is first.KEYWORD_ONLY else None
        declared = {each.name: each for each in others if each}
        takes_any = any(each.kind is each.VAR_KEYWORD for each in declared.values())
        self._keywords = [
            name
            for name in CONTEXT_NAMES
            if name in declared or (takes_any and first and name != first.name)
        ]
        # `system_prompt=OURS` keeps its default when the case has no system prompt.
        self._with_own_default = {
            name
            for name, each in declared.items()
            if each.default is not each.empty and each.default is not None
        }
        try:
            self._bind(signature.bind, "", dict.fromkeys(self._keywords))
        except TypeError as error:
            raise UsageError(
                f"{self._name} cannot be the target ({error}). It gets the question as its first"
                f" argument and, by keyword, any of: {', '.join(CONTEXT_NAMES)}."
            ) from None

    def ask(self, trace: Trace, question: str) -> Reply:
        taken = ["messages"] if self._first_is_messages else self._keywords
        require_conversation(trace, taken, who=self._name, remedy="a `{}` parameter")
        values = context_values(trace, question)
        first = values["messages"] if self._first_is_messages else question
        keywords = {
            name: values[name]
            for name in self._keywords
            if values[name] or name not in self._with_own_default
        }

        def call() -> Reply:
            result = self._caller.finish(self._bind(self._function, first, keywords), self._loop)
            return read_reply(result, context_of(trace, question), who=self._name)

        return self._caller.guard(self._name, call)

    def _bind(self, call: Callable[..., object], first: object, keywords: dict[str, Any]) -> object:
        if self._question_keyword:
            return call(**{self._question_keyword: first}, **keywords)
        return call(first, **keywords)


def import_function(spec: str, root: Path) -> Callable[..., object]:
    module_name, _, path = spec.partition(":")
    if not all(name.isidentifier() for name in [*module_name.split("."), *path.split(".")]):
        raise UsageError(
            f"The target {spec!r} is neither package.module:function nor a URL with http:// or"
            " https://."
        )
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    try:
        found: object = importlib.import_module(module_name)
    except (Exception, SystemExit, pytest.skip.Exception, pytest.fail.Exception) as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        if f"{module_name}.".startswith(f"{missing}."):
            raise UsageError(
                f"Cannot import the target {spec}: there is no module {missing} in {root} or on"
                " sys.path. For a src layout, set pytest's pythonpath."
            ) from None
        raise UsageError(f"Importing the target {spec} failed:\n{users_traceback(error)}") from None

    owner = module_name
    for name in path.split("."):
        if not hasattr(found, name):
            near = difflib.get_close_matches(name, dir(found), n=1)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            raise UsageError(f"Cannot find the target {spec}: {owner} has no {name!r}.{hint}")
        found, owner = getattr(found, name), f"{owner}.{name}"
    if not callable(found):
        raise UsageError(f"The target {spec} is not a function but {type(found).__name__}.")
    return found
