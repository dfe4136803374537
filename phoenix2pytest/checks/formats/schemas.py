"""JSON Schema validation that neither hangs nor fetches anything, whoever wrote the schema."""

import json
import time
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache, lru_cache
from typing import Any

from phoenix2pytest.errors import CouldNotTell

_TIME_LIMIT = 2.0
_deadline: ContextVar[float] = ContextVar("deadline")


def schema_violation(value: Any, schema: dict[str, Any]) -> str | None:
    """How `value` breaks the schema, or None if it fits."""
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    validator = validator_for(schema)
    _deadline.set(time.monotonic() + _TIME_LIMIT)
    try:
        error = best_match(validator.iter_errors(value))
    except Unresolvable as problem:
        raise ValueError(f"the schema refers to {problem.ref!r}, which is not in it") from None
    except (TimeoutError, RecursionError):
        raise CouldNotTell("The schema took too long to check; simplify it.") from None
    return f"{error.json_path}: {error.message[:200]}" if error else None


def validator_for(schema: dict[str, Any]) -> Any:
    """Raises ValueError for a faulty schema, which a check reports even if it has no use for it."""
    return _validator(json.dumps(schema))


@lru_cache(maxsize=512)
def _validator(source: str) -> Any:
    from jsonschema import SchemaError
    from referencing import Registry

    schema = json.loads(source, object_hook=_guardable)
    try:
        _guarded_class().check_schema(schema, format_checker=None)
    except SchemaError as problem:
        raise ValueError(f"not a JSON Schema: {problem.message}") from None
    # An empty registry, because the default one downloads what a $ref names.
    return _guarded_class()(schema, registry=Registry())


@cache
def _guarded_class() -> Any:
    import regex  # unlike `re`, it can time out
    from jsonschema import Draft202012Validator, ValidationError, validators

    def pattern(_: Any, wanted: str, text: Any, __: Any) -> Iterator[ValidationError]:
        if isinstance(text, str) and not regex.search(wanted, text, timeout=_time_left()):
            yield ValidationError(f"{text!r} does not match {wanted!r}")

    def reference(*arguments: Any) -> Any:
        _time_left()
        return Draft202012Validator.VALIDATORS["$ref"](*arguments)

    keywords = {"pattern": pattern, "$ref": reference}
    return validators.extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]


def _time_left() -> float:
    if (seconds := _deadline.get() - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


def _guardable(part: dict[str, Any]) -> dict[str, Any]:
    """Keep out what could not be checked, or would get round the time limit."""
    if unsupported := part.keys() & {"patternProperties", "$dynamicRef"}:
        raise ValueError(f"the schema keyword {min(unsupported)} is not supported")
    if isinstance(target := part.get("$ref"), str) and not target.startswith("#"):
        raise ValueError(f"the schema refers to {target!r}, which is not in it")
    if isinstance(pattern := part.get("pattern"), str):
        import regex

        try:
            regex.compile(pattern)
        except regex.error as problem:
            raise ValueError(f"{pattern!r} is not a regular expression: {problem}") from None
    # "$schema" makes jsonschema switch back to its own, unguarded validator.
    part.pop("$schema", None)
    return part
