import json
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from pathlib import PurePosixPath
from types import SimpleNamespace
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, SecretStr

from phoenix2pytest.runtime.recording.values import to_json


class Colour(Enum):
    RED = "red"


@dataclass
class Settings:
    model: str = "m"
    key: str = field(default="secret", repr=False)


class Answer(BaseModel):
    text: str = "t"
    token: SecretStr = SecretStr("secret")
    key: str = Field(default="secret", exclude=True)


class Hostile:
    __slots__ = ()

    def __repr__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (datetime(2026, 1, 2, tzinfo=UTC), "2026-01-02T00:00:00+00:00"),
        ({1: (2,), None: {"b", "a"}}, {"1": [2], "null": ["a", "b"]}),
        ({date(2026, 1, 2): Colour.RED}, {"2026-01-02": "red"}),
        (SimpleNamespace(shown=1, _hidden=2), {"shown": 1}),
        (Settings(), {"model": "m"}),
        (Answer(), {"text": "t", "token": "**********"}),
        ([Decimal("1.10"), PurePosixPath("a/b")], ["1.10", "a/b"]),
        (UUID(int=0), "00000000-0000-0000-0000-000000000000"),
        (ValueError("why"), "why"),
        (to_json, "<function to_json>"),
        ("fault at 0x1f", "fault at 0x1f"),
        (Hostile(), "<Hostile>"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_conversions(value, expected):
    assert to_json(value) == expected


def test_a_value_that_appears_twice_is_not_circular():
    shared = [1]
    assert to_json([shared, shared]) == [[1], [1]]


def test_depth_is_limited():
    value = []
    for _ in range(5000):
        value = [value]
    assert "nested too deeply" in json.dumps(to_json(value))


SCALARS = st.none() | st.floats() | st.integers() | st.binary() | st.text(st.characters())


@given(st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(SCALARS, inner)))
def test_the_result_is_strict_json(value):
    plain = to_json(value)
    assert json.loads(json.dumps(plain, allow_nan=False, ensure_ascii=False).encode()) == plain
