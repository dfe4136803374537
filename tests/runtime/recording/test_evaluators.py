"""How evaluators are called, and what their results become."""

import asyncio
from decimal import Decimal
from functools import partial

import pytest

from phoenix2pytest.pytest import evaluate, log_evaluation
from phoenix2pytest.runtime.recording import live

FIELDS = {"input": {"q": "hi"}, "q": "hi", "expected": ["x"], "output": "out", "trace_id": "t"}


@pytest.fixture
def run():
    with (run := live.LiveRun()).running():
        yield run


def scores(run):
    return {
        name: {k: v for k, v in evaluation["result"].items() if v not in (None, {}, "CODE", name)}
        for name, evaluation in run.evaluations.items()
    }


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (True, {"judge": {"score": 1.0, "label": "True"}}),
        (False, {"judge": {"score": 0.0, "label": "False"}}),
        (0, {"judge": {"score": 0.0}}),
        (Decimal("0.5"), {"judge": {"score": 0.5}}),
        ("good", {"judge": {"label": "good"}}),
        ((1, "a"), {"judge": {"score": 1.0, "label": "a"}}),
        ((None, "a", "why"), {"judge": {"label": "a", "explanation": "why"}}),
        (
            {"name": "n", "score": 1, "metadata": {"k": (1,)}},
            {"n": {"score": 1.0, "metadata": {"k": [1]}}},
        ),
        (
            [{"score": 1}, {"label": "b"}, {"name": "c", "score": 3}],
            {"judge-1": {"score": 1.0}, "judge-2": {"label": "b"}, "c": {"score": 3.0}},
        ),
        (float("-inf"), {"judge": {"label": "-Infinity", "metadata": {"score": "-Infinity"}}}),
        ({"score": "high"}, {"judge": {"error": "The score must be a number, not 'high'."}}),
        (None, {}),
        (object, {}),
        ({"other": 1}, {}),
    ],
)
def test_results(run, result, expected):
    def judge():
        return result

    assert evaluate(judge) is result
    assert scores(run) == expected


def test_inline_functions_do_not_overwrite_each_other(run):
    def size(text):
        return len(text)

    for evaluator in (size, lambda text: 7, lambda text: 8):
        evaluate(evaluator, text="abc")
    evaluate(size, text="ab")

    assert scores(run) == {
        "size": {"score": 2},
        "<lambda>": {"score": 7},
        "<lambda>-2": {"score": 8},
    }


def test_an_inline_exception_is_recorded_and_raised(run):
    with pytest.raises(ZeroDivisionError):
        evaluate(lambda: 1 / 0)

    assert scores(run) == {"<lambda>": {"error": "ZeroDivisionError('division by zero')"}}


class TakesAll:
    name, kind = "judge", "llm"

    def evaluate(self, input):
        return input["output"]


class TakesKeywords:
    name, source = "judge", "llm"

    def evaluate(self, *, output, **others):
        return output


class TakesFields(TakesAll):
    def evaluate(self, output, expected):
        return output


class OnlyAsync(TakesAll):
    def evaluate(self, eval_input):
        raise NotImplementedError

    async def async_evaluate(self, eval_input):
        return eval_input["output"]


@pytest.mark.parametrize("shape", [TakesAll, TakesKeywords, TakesFields, OnlyAsync])
def test_objects(run, shape):
    assert evaluate(shape(), output="inline", expected="x") == "inline"
    run.evaluate_from_marker(shape(), FIELDS)

    assert scores(run) == {"judge": {"label": "out", "kind": "LLM"}}


def test_async_evaluators_share_a_loop_and_can_be_nested(run):
    async def loop():
        return asyncio.get_running_loop()

    async def outer():
        return evaluate(loop) is not await loop()

    assert evaluate(loop) is evaluate(loop)
    assert evaluate(outer)


@pytest.mark.parametrize(
    ("evaluator", "label"),
    [
        (lambda input, output, trace_id: f"{input} {output} {trace_id}", "{'q': 'hi'} out t"),
        (lambda reference, metadata, example: f"{reference}{metadata}{example}", "None" * 3),
        (lambda anything: anything, "out"),
        (lambda output, /, *, expected: f"{output} {expected}", "out ['x']"),
        (lambda output, q="default", **rest: f"{q} {rest}", "default {}"),
        (partial(lambda output, limit: f"{output} {limit}", limit=3), "out 3"),
        (partial(lambda text, limit: f"{text} {limit}", limit=3), "out 3"),
    ],
)
def test_binding_on_the_marker(run, evaluator, label):
    run.evaluate_from_marker(evaluator, FIELDS)

    assert scores(run) == {"<lambda>": {"label": label}}


@pytest.mark.parametrize(
    ("evaluator", "error"),
    [
        (lambda output, q: 1, "requires 'q'"),
        (lambda expected: expected.clear(), "returned None, which is not a score"),
        (lambda: pytest.fail("no"), "no"),
        (lambda: pytest.skip("later"), "later"),
        ("not callable", "TypeError"),
    ],
)
def test_a_broken_marker_evaluator_becomes_an_errored_evaluation(run, evaluator, error):
    run.evaluate_from_marker(evaluator, FIELDS)

    [score] = scores(run).values()
    assert error in score["error"]
    assert FIELDS["expected"] == ["x"]


def test_log_evaluation(run):
    log_evaluation("a", 0)
    log_evaluation(name="a", score=1, annotator_kind="human")
    log_evaluation("empty")
    log_evaluation("odd", label=3, annotator_kind="robot", metadata="text")

    assert scores(run) == {
        "a": {"score": 1.0, "kind": "HUMAN"},
        "odd": {"label": "3", "metadata": {"value": "text"}},
    }
