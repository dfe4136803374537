"""Hold a proposed check against the real function that it names."""

import inspect
import math
from functools import cache
from typing import Any, get_args

from pydantic import ConfigDict, TypeAdapter, ValidationError

from phoenix2pytest import checks
from phoenix2pytest.candidate import Check, Expectation
from phoenix2pytest.checks.verdict import Verdict


def compares_samples(check: Check) -> bool:
    """Whether the check takes several replies rather than one."""
    return next(iter(signature(check.function).parameters)) == "replies"


def misuse(check: Check) -> str | None:
    """Say why a check cannot be rendered as it stands. Only one that passes reaches a template."""
    if check.function not in checks.HOMES:
        return f"there is no check named {check.function!r}"
    declared = signature(check.function)
    if not all(name in declared.parameters for name in check.options):
        return f"{check.function} takes only {', '.join(list(declared.parameters)[1:])}"
    try:
        _, *given = declared.bind("", *check.arguments, **check.options).arguments.items()
    except TypeError as error:
        return f"{check.function}{declared}: {error}"
    for name, value in given:
        repeated = declared.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL
        try:
            for item in value if repeated else [value]:
                validator(check.function, name).validate_python(item)
        except ValidationError as error:
            return f"{check.function}: {name}: {error.errors()[0]['msg']}"
    return _misuse_of_result(check, gives_verdict=declared.return_annotation is Verdict)


def _misuse_of_result(check: Check, *, gives_verdict: bool) -> str | None:
    is_comparison = check.expect not in ("true", "false")
    if gives_verdict:
        return f"{check.function} is true or false, not a value" if is_comparison else None
    is_number = type(check.value) in (int, float) and math.isfinite(check.value)
    is_sound = is_comparison and is_number and check.expect in get_args(Expectation)
    return None if is_sound else f"compare {check.function} with a number"


@cache
def signature(function: str) -> inspect.Signature:
    return inspect.signature(getattr(checks, function), eval_str=True)


@cache
def validator(function: str, parameter: str) -> TypeAdapter[Any]:
    annotation = signature(function).parameters[parameter].annotation
    return TypeAdapter(annotation, config=ConfigDict(strict=True, allow_inf_nan=False))
