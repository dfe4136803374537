"""With arize-phoenix-client installed, exactly one plugin repeats and records."""

import pytest

from scripts import official_plugin

SUITE = """
    from phoenix.evals import Score, create_evaluator
    from phoenix.evals.evaluators import Evaluator
    from pydantic import BaseModel

    @create_evaluator(name="exact", kind="code")
    def exact(output: str, expected: str): return output == expected

    class Fields(BaseModel):
        expected: str

    class Judge(Evaluator):
        def __init__(self): super().__init__(name="judge", kind="llm", input_schema=Fields)
        def _evaluate(self, eval_input):
            return [Score(name="tone", label="kind", kind="llm"), Score(name="size", score=2)]

    @pytest.fixture
    def p2p_target(): return str.upper

    @marked(repetitions=2, evaluators=[Judge()])
    @pytest.mark.parametrize("expected", ["a-b[c]", ""], ids=["a-b[c]", ""])
    def test_it(expected):
        log_output(expected)
        log_evaluation("positional", 1)
        result = evaluate(exact, output="x", expected="x")
        assert result["score"] == result[0].score == 1

    class TestGroup:
        @marked
        def test_reply(self, ask_app): ask_app("hi")
"""


@pytest.fixture
def run(suite, pytester):
    suite(SUITE)
    program = official_plugin.install() / "pytest"
    return lambda *options: pytester.run(program, *options)


def summary(stored):
    return sorted(
        (run["example_id"], run["repetition_number"], run["output"]) for run in stored.runs
    )


def test_either_plugin_records_the_same_examples(run, stored):
    theirs = run()
    theirs.assert_outcomes(passed=5)
    theirs.stdout.no_fnmatch_line("Phoenix: recorded 5 runs and*")
    assert len(stored.experiments) == 1
    official_runs, examples = summary(stored), stored.examples
    assert stored.by_test["test_reply"]["output"] == "HI"
    assert {"positional", "exact"} < set(stored.by_test["test_it[]"]["scores"])

    ours = run("-p", "no:phoenix")
    ours.assert_outcomes(passed=5)
    ours.stdout.fnmatch_lines(["Phoenix: recorded 5 runs and 21 scores in *"])
    assert len(stored.experiments) == 2
    assert (summary(stored), stored.examples) == (official_runs, examples)
    assert len(stored.versions) == 1
    scores = stored.by_test["test_it[]"]["scores"]
    assert {name: (score["score"], score["annotator_kind"]) for name, score in scores.items()} == {
        "pass": (1, "CODE"),
        "positional": (1, "CODE"),
        "exact": (1, "CODE"),
        "tone": (None, "LLM"),
        "size": (2, "LLM"),
    }


def test_a_replay_is_not_recorded_by_the_official_plugin_either(run, proxy):
    run("--p2p-replay", "-k", "test_it").assert_outcomes(passed=4)

    assert not proxy.requests
