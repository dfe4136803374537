from dataclasses import dataclass

import pytest

from phoenix2pytest.runtime.tools.values import NEUTRAL, plain_arguments, recorded_error, restored


@dataclass
class Order:
    paid: int


class OrderNotFound(Exception):
    pass


def returning(kind):
    def tool() -> kind: ...

    return tool


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ('{"paid": 80}', dict, {"paid": 80}),
        ("{'paid': 80}", Order, Order(80)),
        ('{"paid": 80}', str, '{"paid": 80}'),
        ("80", str, "80"),
        ("80", int, 80),
        ('{"result": 1.5}', float, 1.5),
        ("null", Order | None, None),
        (NEUTRAL, dict, {"result": NEUTRAL}),
        (NEUTRAL, list[Order], []),
    ],
)
def test_a_result_has_the_declared_type(text, kind, value):
    assert restored(text, returning(kind)) == value


def test_without_an_annotation_only_objects_and_lists_are_parsed():
    assert [restored(text, lambda: None) for text in ("[1]", "007")] == [[1], "007"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("shop.OrderNotFound: B-2", OrderNotFound),
        ("OrderNotFound('B-2')", OrderNotFound),
        ("SystemExit: B-2", RuntimeError),
        ("No order B-2", RuntimeError),
    ],
)
def test_an_error_has_its_own_class(text, kind):
    error = recorded_error(text, returning(str))

    assert isinstance(error, kind)
    assert "B-2" in str(error)


def test_arguments_that_no_model_sent_are_left_out_and_left_alone():
    rows = iter([1])

    assert plain_arguments({"id": 1, "db": object(), "rows": rows}) == {"id": 1}
    assert list(rows) == [1]
