"""A suite, an application that says what it is told to, and the review command."""

import json
import os
from pathlib import Path

from phoenix2pytest import generate
from phoenix2pytest.case import load_case
from phoenix2pytest.schema import Trace
from tests.pipeline.helpers import OUT, command

VAGUE = Trace(
    user_prompt="I paid $80 and there is a 15% restocking fee. What do I get back?",
    llm_output="After the fee, you get $65 back, as store credit.",
    failure_mode="wrong_reasoning",
    ideal_behavior="Something is off here.",
    dataset_id="refund",
)
STATED = VAGUE.model_copy(update={"ideal_behavior": "should be 68"})
TOOLS = [{"type": "function", "function": {"name": name}} for name in ("cancel_order", "refund")]
AGENT = Trace(
    user_prompt="Cancel order 123.",
    llm_output="Done.",
    ideal_behavior="Oh dear.",
    tools=TOOLS,
    tool_calls=[{"name": "refund", "arguments": {"order_id": 123}, "result": "ok"}],
    dataset_id="refund",
)


def run(*traces, **options):
    return generate(traces=traces, **{"engine": "rules"} | options)


def review(*arguments, typing=(), status=0):
    result = command("review", *arguments, input="".join(f"{line}\n" for line in typing))
    assert result.exit_code == status, result.output
    return result.output


def the_case(out=OUT):
    [path] = out.glob("cases/*.json")
    return load_case(path)


def source():
    return "".join(path.read_text() for path in OUT.glob("test_*.py"))


def people_said():
    return [(example.right, example.shown) for example in the_case().from_people]


def pytest_with(pytester, reply, *options):
    Path("app.py").write_text("import os\ndef answer(question): return os.environ['REPLY']\n")
    os.environ["REPLY"] = reply
    return pytester.runpytest_subprocess("--p2p-target=app:answer", *options)


def verify(pytester):
    return pytester.runpytest_subprocess("--p2p-verify")


def kept_locally():
    return {
        path.name: json.loads(path.read_text()) for path in Path(".phoenix2pytest").rglob("*.json")
    }
