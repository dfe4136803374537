import pytest

from phoenix2pytest.episode import Episode, ToolCall
from phoenix2pytest.runtime.tools import matching
from phoenix2pytest.runtime.tools.matching import likeness
from phoenix2pytest.runtime.tools.playback import Playback
from phoenix2pytest.runtime.tools.steps import merged
from phoenix2pytest.runtime.tools.values import NEUTRAL


@pytest.mark.parametrize(
    ("live", "recorded"),
    [
        ({"id": "#a-1", "n": "5"}, {"n": 5, "id": "A-1"}),
        ({"city": "Oslo"}, {"city": "Oslo, Norway", "unit": None}),
        ({"id": "A-1", "reason": "It is late."}, {"id": "A-1", "reason": "Lost parcel"}),
        ({"id": "A-1", "note": "Sorry"}, {"id": "A-1"}),
        ({"query": "policy for refunds", "limit": 3}, {"query": "refund policy"}),
        ({"filter": {"tags": ["a", "b"]}}, {"filter": {"tags": ["B", "A"]}}),
    ],
)
def test_the_same_call_in_other_words(live, recorded):
    assert likeness(live, recorded)


@pytest.mark.parametrize(
    ("live", "recorded"),
    [
        ({"id": "A-1"}, {"id": "A-2"}),
        ({"city": "New York"}, {"city": "New Delhi"}),
        ({"city": "Oslo", "unit": "F"}, {"city": "Oslo"}),
        ({"id": "A-1", "amount": 68}, {"id": "A-1", "amount": 65}),
        ({"query": "baggage fees"}, {"query": "refund policy"}),
        ({"query": "cheap flights to Paris"}, {"query": "cheap flights to Oslo"}),
        ({"query": "status of order 17"}, {"query": "status of order 18"}),
        ({"query": "select total from orders"}, {"query": "select tax from orders"}),
        ({"input": "80 * 0.85"}, {"input": "80 + 0.85"}),
        ({"input": "80 - 15"}, {"input": "80 / 15"}),
        ({"message_id": "m1"}, {"message_id": "m2"}),
        ({"subject": "math"}, {"subject": "history"}),
    ],
)
def test_a_call_about_something_else(live, recorded):
    assert not likeness(live, recorded)


def call(name="get", result=None, **arguments):
    return ToolCall(name=name, arguments=arguments, result=result)


def results(recorded, *live, tools=()):
    playback = Playback(Episode(tool_calls=recorded, tools=list(tools)))
    for each in live:
        playback.answer(each)
    return [each.result for each in live]


def test_a_repeated_call_gets_its_results_in_turn():
    recorded = [call(result="busy"), call(result="done")]

    assert results(recorded, call(), call("GET"), call()) == ["busy", "done", "done"]


def test_the_closest_call_wins_in_any_order():
    recorded = [call(result="a", q="refund policy"), call(result="b", q="refund policy abroad")]

    assert results(recorded, call(q="Refund policy abroad"), call(q="refund policy")) == ["b", "a"]


def test_a_default_may_be_spelled_out():
    tools = [{"name": "get", "parameters": {"properties": {"unit": {"default": "C"}}}}]

    found = results([call(result="3")], call(unit="C"), call(unit="F"), tools=tools)

    assert found == ["3", NEUTRAL]


def test_a_call_that_was_recorded_without_its_result():
    assert results([call()], call()) == [NEUTRAL]


def test_two_views_of_a_run_are_merged_in_order():
    intercepted = [call("a", "1", id=1), call("a", "2", id=2), call("c", "3")]
    traced = [call("a", "other", id=1), call("b", "4"), call("a", id=2), call("c"), call("c")]

    steps = [(step.name, step.result) for step in merged(intercepted, traced)]

    assert steps == [("a", "1"), ("b", "4"), ("a", "2"), ("c", "3"), ("c", None)]


def test_a_call_with_another_remark_is_compared_only_with_its_like(monkeypatch):
    compared = []
    monkeypatch.setattr(matching, "likeness", lambda *pair: compared.append(pair) or 0.5)
    recorded = [call(result=str(n), id=n, reason="Lost") for n in range(50)]

    found = results(recorded, *(call(id=n, reason="Late") for n in range(50)))

    assert (found, len(compared)) == ([each.result for each in recorded], 50)
