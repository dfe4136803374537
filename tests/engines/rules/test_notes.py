"""Plain notes give a test that tells right from wrong, and misleading ones give none."""

from pathlib import Path

import pytest

from phoenix2pytest.engines.rules import RulesEngine
from phoenix2pytest.engines.rules.statement import holds
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import Trace
from phoenix2pytest.strategies import misfit
from tests.checks.toolkit import TOOLS, reply_of


def cases(mark):
    for path in sorted(Path(__file__).parent.glob("*.txt")):
        for block in path.read_text(encoding="utf-8").split("\n\n")[1:]:
            heading, bad, *lines = (line.replace("\\n", "\n") for line in block.splitlines())
            right, wrong, notes = ([x[2:] for x in lines if x[0] == m] for m in ("+", "-", mark))
            for note in notes:
                trace = failure(*heading.split(": ", 1), bad, note)
                yield pytest.param(trace, right, wrong, id=note or f"no note: {heading}")


def failure(mode, prompt, bad, note):
    fields = {"user_prompt": prompt}
    if prompt.startswith("system: "):
        fields = {"user_prompt": "Go ahead.", "system_prompt": prompt.removeprefix("system: ")}
    if mode == "tool_use_error":
        fields["tools"], bad = TOOLS, reply_of(bad)
    return Trace(failure_mode=mode, llm_output=bad, ideal_behavior=note, **fields)


@pytest.mark.parametrize(("trace", "right", "wrong"), list(cases(">")))
def test_a_plain_note_gives_a_test_that_tells_right_from_wrong(trace, right, wrong):
    (candidate,) = RulesEngine().candidates(trace)

    def passes(text):
        return holds(candidate.checks, Reply(reply_of(text) if trace.tools else text, world=trace))

    assert list(filter(passes, [trace.llm_output, *right, *wrong])) == right, candidate.checks
    assert misfit(candidate.strategy, candidate.checks) is None


@pytest.mark.parametrize(("trace", "right", "wrong"), list(cases("!")))
def test_a_note_that_states_nothing_gives_no_test(trace, right, wrong):
    assert [candidate.expected for candidate in RulesEngine().candidates(trace)] == []
