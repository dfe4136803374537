"""What an evaluator returned, as scores."""

import math
from collections.abc import Mapping
from typing import Any, get_args

from phoenix2pytest.runtime.recording.records import Kind, Score
from phoenix2pytest.runtime.recording.values import describe, to_json

RESULT = ("score", "label", "explanation")


class _Scores(list[Any]):
    def __getitem__(self, key: Any) -> Any:
        return _named_fields(self[0])[key] if isinstance(key, str) else super().__getitem__(key)


def readable_by_key(result: Any) -> Any:
    """Let `result["score"]` read the first of a list of Scores, as Phoenix's guide writes it."""
    are_scores = type(result) is list and result and hasattr(result[0], "score")
    return _Scores(result) if are_scores else result


def scores_in(result: Any, name: str, kind: Kind = "CODE") -> list[Score]:
    """Empty if the result is no score. Those without a name or kind of their own get these."""
    if isinstance(result, list):
        found = {f"{name}-{number}": _named_fields(one) for number, one in enumerate(result, 1)}
    else:
        found = {name: _fields(result)}
    return [
        new_score(fields.get("name") or default, fields, kind)
        for default, fields in found.items()
        if any(fields.get(key) is not None for key in RESULT)
    ]


def new_score(name: object, fields: Mapping[str, Any], kind: Kind, error: Any = None) -> Score:
    """Never raises: a score that is not a number becomes an errored evaluation."""
    given, label, metadata = fields.get("score"), fields.get("label"), fields.get("metadata")
    if not isinstance(metadata := to_json(metadata), dict):
        metadata = {} if metadata is None else {"value": metadata}
    try:
        number = None if given is None else float(given)
    except (TypeError, ValueError, OverflowError):
        number, error = None, f"The score must be a number, not {describe(given)}."
    if number is not None and not math.isfinite(number):  # JSON cannot carry it as a number
        metadata["score"], number = to_json(number), None
        label = metadata["score"] if label is None else label
    return Score(
        name=str(to_json(name)),
        score=number,
        label=_text(label),
        explanation=_text(fields.get("explanation")),
        error=error,
        kind=as_kind(fields.get("kind")) or kind,
        metadata=metadata,
    )


def as_kind(value: object) -> Kind | None:
    return next((kind for kind in get_args(Kind) if kind == str(_text(value)).upper()), None)


def _fields(result: Any) -> Mapping[str, Any]:
    if getattr(result, "shape", None) == ():  # a NumPy scalar
        result = result.item()
    match result:
        case bool():
            return {"score": result, "label": str(result)}
        case str():
            return {"label": result}
        case tuple() if not hasattr(result, "score"):
            return dict(zip(RESULT, result, strict=False))
    return {"score": result} if hasattr(type(result), "__float__") else _named_fields(result)


def _named_fields(result: Any) -> Mapping[str, Any]:
    if isinstance(result, Mapping):
        return result
    return {field: getattr(result, field, None) for field in (*RESULT, "name", "metadata", "kind")}


def _text(value: object) -> str | None:
    return None if value is None else str(to_json(value))
