"""Calling an evaluator, whichever of the accepted shapes it has."""

import atexit
import copy
import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

BOUND_BY_NAME = ("input", "output", "expected", "reference", "metadata", "example", "trace_id")
NO_TIME_LIMIT = 86_400.0

Fields = Mapping[str, Any]

_idle_invokers: list[Any] = []


def name_of(evaluator: Any) -> str:
    if isinstance(name := getattr(evaluator, "name", None), str) and name:
        return name
    if isinstance(evaluator, partial):
        return name_of(evaluator.func)
    qualified: str = getattr(evaluator, "__qualname__", type(evaluator).__qualname__)
    return qualified.rpartition("<locals>.")[2]


def call(evaluator: Any, fields: Fields, on_marker: bool) -> Any:
    if on_marker:
        fields = {name: _copy(value) for name, value in fields.items()}
    try:
        return _settled(prepared(evaluator, fields, on_marker)())
    except NotImplementedError:
        if not hasattr(evaluator, "async_evaluate"):
            raise
    return _settled(prepared(evaluator, fields, on_marker, "async_evaluate")())


def prepared(
    evaluator: Any, fields: Fields, on_marker: bool, method: str = "evaluate"
) -> Callable[[], Any]:
    """The call, with its arguments. Raises TypeError if the marker could not make it."""
    function = getattr(evaluator, method, None) or getattr(evaluator, "async_evaluate", evaluator)
    if function is not evaluator and _takes_one_dict(inspect.signature(function)):
        return partial(function, dict(fields))
    return _bound_by_name(function, fields) if on_marker else partial(function, **fields)


def _takes_one_dict(signature: inspect.Signature) -> bool:
    """`evaluate(self, input)` wants all fields in one; `evaluate(self, output)` names a field."""
    first = next(iter(signature.parameters.values()), None)
    if not first or first.kind > first.VAR_POSITIONAL or first.name == "output":
        return False
    return sum(one.default is one.empty for one in _named(signature)) <= 1


def _bound_by_name(function: Callable[..., Any], fields: Fields) -> Callable[[], Any]:
    signature = inspect.signature(function)
    named, bound = _named(signature), signature.bind_partial()
    required = [one.name for one in named if one.default is one.empty]
    wanted = required or [one.name for one in named]
    for name in (one.name for one in named):
        if name in BOUND_BY_NAME:
            bound.arguments[name] = None if name == "example" else fields.get(name)
        elif wanted == [name] and "output" not in signature.parameters:
            bound.arguments[name] = fields.get("output")
        elif name in required:
            raise TypeError(
                f"{name_of(function)}() requires {name!r}, but an evaluator on the marker can "
                f"only take {', '.join(BOUND_BY_NAME)}"
            )
    bound.apply_defaults()
    return partial(function, *bound.args, **bound.kwargs)


def _named(signature: inspect.Signature) -> list[inspect.Parameter]:
    parameters = signature.parameters.values()
    return [one for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]


def _copy(value: Any) -> Any:
    try:
        return copy.deepcopy(value)
    except Exception:  # noqa: BLE001 - a client or a lock
        return value


def _settled(result: Any) -> Any:
    """Await a result on a loop that is used again, since async clients are bound to their first."""
    if not inspect.isawaitable(result):
        return result
    from phoenix2pytest.runtime.targets.calling import Invoker

    try:
        invoker = _idle_invokers.pop()
    except IndexError:
        invoker = Invoker(NO_TIME_LIMIT)
        atexit.register(invoker.close)
    try:
        return invoker.finish(result)
    finally:
        _idle_invokers.append(invoker)
