"""JSON Schema validation that neither hangs nor fetches anything, whoever wrote the schema."""

import time
from collections.abc import Iterator
from typing import Any

import regex

from phoenix2pytest.errors import CouldNotTell

_TIME_LIMIT = 2.0


def schema_violation(value: Any, schema: dict[str, Any]) -> str | None:
    """How `value` breaks the schema, or None if it fits."""
    from jsonschema import Draft202012Validator as Standard
    from jsonschema import exceptions, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    deadline = time.monotonic() + _TIME_LIMIT

    def time_left() -> float:
        if (seconds := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return seconds

    def pattern(_: Any, wanted: str, text: Any, __: Any) -> Iterator[Any]:
        if isinstance(text, str) and not regex.search(wanted, text, timeout=time_left()):
            yield exceptions.ValidationError(f"{text!r} does not match {wanted!r}")

    def reference(*arguments: Any) -> Any:
        time_left()
        return Standard.VALIDATORS["$ref"](*arguments)

    try:
        Standard.check_schema(schema)
        guarded = validators.extend(Standard, {"pattern": pattern, "$ref": reference})  # type: ignore[no-untyped-call]
        # An empty registry, because the default one downloads what a $ref names.
        errors = guarded(_guardable(schema), registry=Registry()).iter_errors(value)
        error = exceptions.best_match(errors)
    except exceptions.SchemaError as problem:
        raise ValueError(f"not a JSON Schema: {problem.message}") from None
    except Unresolvable as problem:
        raise ValueError(f"the schema refers to {problem.ref!r}, which is not in it") from None
    except (TimeoutError, RecursionError):
        raise CouldNotTell("the schema took too long to check; simplify it") from None
    return f"{error.json_path}: {error.message[:200]}" if error else None


def _guardable(schema: Any) -> Any:
    """The schema without the keywords that would get round the time limit."""
    if isinstance(schema, list):
        return [_guardable(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if unsupported := schema.keys() & {"patternProperties", "$dynamicRef"}:
        raise ValueError(f"the schema keyword {min(unsupported)} is not supported")
    # "$schema" makes jsonschema switch back to its own, unguarded validator.
    return {key: _guardable(value) for key, value in schema.items() if key != "$schema"}
