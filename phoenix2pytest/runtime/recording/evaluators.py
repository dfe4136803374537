"""Calling an evaluator, whichever of the accepted shapes it has."""

import atexit
import copy
import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from phoenix2pytest.runtime.recording.records import Kind
from phoenix2pytest.runtime.recording.scores import as_kind
from phoenix2pytest.runtime.targets.calling import Invoker

BOUND_BY_NAME = ("input", "output", "expected", "reference", "metadata", "example", "trace_id")
NO_TIME_LIMIT = 86_400.0

Fields = Mapping[str, Any]
Binder = Callable[[Callable[..., Any], Fields], Callable[[], Any]]

_idle_callers: list[Invoker] = []


def name_of(evaluator: Any) -> str:
    if isinstance(name := getattr(evaluator, "name", None), str) and name:
        return name
    if isinstance(evaluator, partial):
        return name_of(evaluator.func)
    qualified: str = getattr(evaluator, "__qualname__", type(evaluator).__qualname__)
    return qualified.rpartition("<locals>.")[2]


def kind_of(evaluator: Any) -> Kind:
    # arize-phoenix-evals warns when `source` is read, so that is only a fallback.
    kind = getattr(evaluator, "kind", None) or getattr(evaluator, "source", None)
    return "LLM" if as_kind(kind) == "LLM" else "CODE"


def call_inline(evaluator: Any, fields: Fields) -> Any:
    return _call(evaluator, fields, lambda function, fields: partial(function, **fields))


def call_from_marker(evaluator: Any, fields: Fields) -> Any:
    return _call(evaluator, {name: _copy(value) for name, value in fields.items()}, _bind_by_name)


def check_signature(evaluator: Any) -> None:
    """Raise TypeError if the marker could not call this evaluator."""
    _prepared(evaluator, "evaluate", {}, _bind_by_name)


def _call(evaluator: Any, fields: Fields, bind: Binder) -> Any:
    try:
        return _settled(_prepared(evaluator, "evaluate", fields, bind)())
    except NotImplementedError:
        if not hasattr(evaluator, "async_evaluate"):
            raise
    return _settled(_prepared(evaluator, "async_evaluate", fields, bind)())


def _prepared(evaluator: Any, method: str, fields: Fields, bind: Binder) -> Callable[[], Any]:
    function = getattr(evaluator, method, None) or getattr(evaluator, "async_evaluate", None)
    if function is None:
        return bind(evaluator, fields)
    first = next(iter(inspect.signature(function).parameters.values()), None)
    if first and first.kind <= first.VAR_POSITIONAL and not _names_a_field(function, first.name):
        return partial(function, dict(fields))
    return bind(function, fields)


def _names_a_field(function: Callable[..., Any], first: str) -> bool:
    """`evaluate(self, output, expected)` wants fields; `evaluate(self, input)` wants them all."""
    parameters = inspect.signature(function).parameters.values()
    required = [parameter for parameter in parameters if _is_required(parameter)]
    return len(required) > 1 or first == "output"


def _bind_by_name(function: Callable[..., Any], fields: Fields) -> Callable[[], Any]:
    signature = inspect.signature(function)
    named = [p for p in signature.parameters.values() if not _is_variadic(p)]
    required = [parameter for parameter in named if _is_required(parameter)] or named
    sole = required[0] if len(required) == 1 and "output" not in signature.parameters else None
    arguments = signature.bind_partial()
    for parameter in named:
        if parameter.name in BOUND_BY_NAME:
            known = parameter.name != "example"
            arguments.arguments[parameter.name] = fields.get(parameter.name) if known else None
        elif parameter is sole:
            arguments.arguments[parameter.name] = fields.get("output")
        elif _is_required(parameter):
            raise TypeError(
                f"{name_of(function)}() requires {parameter.name!r}, but an evaluator on the "
                f"marker can only take {', '.join(BOUND_BY_NAME)}"
            )
    arguments.apply_defaults()
    return partial(function, *arguments.args, **arguments.kwargs)


def _is_variadic(parameter: inspect.Parameter) -> bool:
    return parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)


def _is_required(parameter: inspect.Parameter) -> bool:
    return parameter.default is parameter.empty and not _is_variadic(parameter)


def _copy(value: Any) -> Any:
    try:
        return copy.deepcopy(value)
    except Exception:  # noqa: BLE001 - a client or a lock
        return value


def _settled(result: Any) -> Any:
    """Await a result on a loop that is used again, since async clients are bound to their first."""
    if not inspect.isawaitable(result):
        return result
    try:
        caller = _idle_callers.pop()
    except IndexError:
        caller = Invoker(NO_TIME_LIMIT)
        atexit.register(caller.close)
    try:
        return caller.finish(result)
    finally:
        _idle_callers.append(caller)
