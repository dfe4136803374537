"""Tools that belong to no framework: `--p2p-tools`, and a target's `call_tool`."""

import inspect
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

from phoenix2pytest.errors import UsageError
from phoenix2pytest.runtime.tools.intercepting import Invocation, intercepted
from phoenix2pytest.runtime.tools.playback import observer, refuse
from phoenix2pytest.runtime.tools.values import replayed

_DETOUR = "_phoenix2pytest_detour"


def hold_functions(spec: str, found: object) -> list[str]:
    """Intercept a function, or the public ones of a module or class. Returns their names."""
    members: list[Any] = [found]
    if isinstance(found, ModuleType | type):
        home = found.__name__ if isinstance(found, ModuleType) else found.__module__
        members = [
            member
            for name, member in inspect.getmembers(found, callable)
            if name[0] != "_" and f"{getattr(member, '__module__', '')}.".startswith(f"{home}.")
        ]
    # A function may be inside a method, or inside a decorator's object.
    members = [getattr(member, "__func__", member) for member in members]
    members = [inspect.unwrap(member, stop=inspect.isfunction) for member in members]
    functions = [member for member in members if isinstance(member, FunctionType)]
    if not functions:
        raise UsageError(
            f"--p2p-tools {spec} names no plain function. Name a module of functions, or"
            " module:function, or module:Class. A framework's tools need no option."
        )
    for function in functions:
        if not is_held(function):
            _detour(function)
    return [function.__name__ for function in functions]


def is_held(function: object) -> bool:
    return _DETOUR in (getattr(function, "__kwdefaults__", None) or {})


def _detour(function: FunctionType) -> None:
    """Change the function in place: the application holds it in imports and tables of its own."""
    code, signature = function.__code__, inspect.signature(function)
    real = FunctionType(
        code, function.__globals__, None, function.__defaults__, function.__closure__
    )
    real.__kwdefaults__ = function.__kwdefaults__
    real.__annotations__ = function.__annotations__
    vars(real).update(vars(function))
    is_async = inspect.iscoroutinefunction(function)
    replay = partial(replayed, function=real)

    def describe(*args: Any, **kwargs: Any) -> Invocation:
        arguments: dict[str, Any] = {}
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
                arguments |= value
            elif name not in ("self", "cls"):
                arguments[name] = value
        return Invocation(function.__name__, arguments, replay, real, signature=signature)

    # New code must close over as many variables as the old did.
    free = ", ".join(f"free{index}" for index in range(len(code.co_freevars)))
    keyword = "await" if is_async else "yield from" * inspect.isgeneratorfunction(function)
    source = (
        f"def outer({free}):\n"
        f" {'async ' * is_async}def detour(*args, {_DETOUR}, **kwargs):\n"
        f"  if False: [{free}]\n"
        f"  return ({keyword} {_DETOUR}(*args, **kwargs))\n"
        " return detour"
    )
    scope: dict[str, Any] = {}
    exec(compile(source, __file__, "exec"), scope)  # noqa: S102
    function.__code__ = scope["outer"](*code.co_freevars).__code__
    function.__kwdefaults__ = {_DETOUR: intercepted(real, describe, is_async=is_async)}
    vars(function).update(__signature__=signature, __wrapped__=real)


def tool_caller(default: object) -> Any:
    """A target's `call_tool`. The parameter's default, if it has one, runs the live tools."""
    if playback := observer():
        playback.watched = True

    def run_live(name: str, arguments: object = None) -> object:
        if not callable(default):
            refuse(
                f"The tool {name} is to run live, and call_tool cannot run it. Give the parameter"
                " the application's own function as its default."
            )
        return default(name, arguments)

    def describe(name: str, arguments: dict[str, Any] | str | None = None) -> Invocation:
        return Invocation(name, arguments or {}, replayed, playback=playback)

    return intercepted(run_live, describe, is_async=inspect.iscoroutinefunction(default))
