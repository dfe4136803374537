import pytest

from phoenix2pytest import checks
from phoenix2pytest.episode import Episode
from phoenix2pytest.reply import Reply
from tests.checks.toolkit import reply_of


def reply(source, context=""):
    return Reply(reply_of(source), world=Episode(user_prompt=context))


MATCHES = {
    "a float equals its integer": (5.0, 5, True),
    "a string is no number": ("5", 5, False),
    "true is not one": (True, 1, False),
    "case and spacing are free": (" new  York", "New York", True),
    "a place may be qualified": ("Oslo, Norway", "Oslo", True),
    "a longer name is another": ("Oslofjord", "Oslo", False),
    "a time may have zero seconds": ("2027-03-09T15:00:00", "2027-03-09T15:00", True),
    "an id may have a hash": ("#A-1", "A-1", True),
    "strings come in any order": (["b", "A"], ["a", "b"], True),
    "a list of numbers keeps its order": ([2, 1], [1, 2], False),
    "an object may have more keys": ({"a": 1, "b": 2}, {"a": 1}, True),
}


@pytest.mark.parametrize(("passed", "wanted", "holds"), MATCHES.values(), ids=MATCHES)
def test_argument(passed, wanted, holds):
    assert bool(checks.calls_tool(reply(f"f(x={passed!r}, y=0)"), "f", {"x": wanted})) is holds


def test_naming_a_tool_is_not_calling_it():
    assert not checks.calls_tool(reply("I will use get_weather now."))


def test_failure_shows_the_calls():
    assert repr(checks.calls_tool(reply("f(x=1), g()"), "h")) == '<called f({"x": 1}), then g({})>'


def test_call_count_counts_only_matching_calls():
    assert checks.call_count(reply("f(x=1), f(x=2), f(x=1), g(x=1)"), "f", {"x": 1}) == 2


@pytest.mark.parametrize(
    ("calls", "holds"),
    [("a(), c(), b()", True), ("a()", True), ("b()", False), ("b(), a()", False), ("c()", False)],
)
def test_order(calls, holds):
    assert bool(checks.calls_in_order(reply(calls), "a", "b")) is holds


@pytest.mark.parametrize(
    ("calls", "holds"), [("f(x=1)", True), ("f(x=1), f()", False), ("g()", False)]
)
def test_arguments_must_fit_in_every_call(calls, holds):
    assert bool(checks.arguments_fit(reply(calls), "f", {"required": ["x"]})) is holds


def test_a_reformatted_value_is_not_invented():
    assert not checks.invents_argument(reply("f(id='A5512')", "Order a-5512"), "f", "id")
    assert checks.invents_argument(reply("f(id='A5513')", "Order a-5512"), "f", "id")
