import pytest

from phoenix2pytest.retries import retried


def failing(*errors):
    remaining = list(errors)

    def work():
        if remaining:
            raise remaining.pop(0)
        return "done"

    return work


def delay_after(error):
    return error.args[0] if isinstance(error, TimeoutError) else None


def test_pauses_double_to_a_limit_and_last_as_long_as_an_error_asks():
    pauses = []
    work = failing(*[TimeoutError(0)] * 5, TimeoutError(30))

    assert retried(work, delay_after, 1, sleep=pauses.append) == "done"
    assert [*map(int, pauses)] == [1, 2, 4, 8, 8, 30]


@pytest.mark.parametrize("last", [TimeoutError(0), ValueError(), KeyboardInterrupt()], ids=repr)
def test_the_last_error_and_any_other_kind_come_through(last):
    tries = 2 if isinstance(last, TimeoutError) else None

    with pytest.raises(type(last)) as raised:
        retried(failing(TimeoutError(0), last), delay_after, 0, tries)

    assert raised.value is last
