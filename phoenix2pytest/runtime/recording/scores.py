"""What an evaluator returned, as scores."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from phoenix2pytest.runtime.recording.records import KINDS, Kind, Score
from phoenix2pytest.runtime.recording.values import describe, to_json

FIELDS = ("name", "score", "label", "explanation", "metadata", "kind")


class _Scores(list[Any]):
    def __getitem__(self, key: Any) -> Any:
        return _named_fields(self[0])[key] if isinstance(key, str) else super().__getitem__(key)


def readable_by_key(result: Any) -> Any:
    """Let `result["score"]` read the first of a list of Scores, as Phoenix's guide writes it."""
    if type(result) is list and result and hasattr(result[0], "score"):
        return _Scores(result)
    return result


def scores_in(result: Any, name: str, kind: Kind) -> list[Score]:
    """Empty if the result is no score. Those without a name or kind of their own get these."""
    if isinstance(result, list):
        found = [
            score_from(fields, f"{name}-{number}", kind)
            for number, fields in enumerate(map(_named_fields, result), start=1)
        ]
    else:
        found = [score_from(_fields(result), name, kind)]
    return [score for score in found if score]


def score_from(fields: Mapping[str, Any], name: str, kind: Kind = "CODE") -> Score | None:
    """Never raises: a score that is not a number becomes an errored evaluation."""
    number, label, explanation = (fields.get(key) for key in ("score", "label", "explanation"))
    if number is None and label is None and explanation is None:
        return None
    metadata = to_json(fields.get("metadata"))
    if not isinstance(metadata, dict):
        metadata = {} if metadata is None else {"value": metadata}
    value, error = _number(number), None
    if value is None and number is not None:
        error = f"The score must be a number, not {describe(number)}."
    elif value is not None and not math.isfinite(value):
        # JSON cannot carry it as a number.
        metadata["score"], value = to_json(value), None
        label = metadata["score"] if label is None else label
    return Score(
        name=_text(fields.get("name")) or name,
        score=value,
        label=_text(label),
        explanation=_text(explanation),
        error=error,
        kind=as_kind(fields.get("kind")) or kind,
        metadata=metadata,
    )


def as_kind(value: object) -> Kind | None:
    return next((kind for kind in KINDS if kind == (_text(value) or "").upper()), None)


def _fields(result: Any) -> Mapping[str, Any]:
    if getattr(result, "shape", None) == ():  # a NumPy scalar
        result = result.item()
    match result:
        case bool():
            return {"score": result, "label": str(result)}
        case str():
            return {"label": result}
        case tuple() if not hasattr(result, "score"):
            return dict(zip(("score", "label", "explanation"), result, strict=False))
    return {"score": result} if hasattr(type(result), "__float__") else _named_fields(result)


def _named_fields(result: Any) -> Mapping[str, Any]:
    if isinstance(result, Mapping):
        return result
    return {field: getattr(result, field, None) for field in FIELDS}


def _number(value: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        return float(value)
    return None


def _text(value: object) -> str | None:
    return None if value is None else str(to_json(value))
