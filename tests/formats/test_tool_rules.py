import json

import pytest

from phoenix2pytest.engines.rules.tools import tool_findings
from phoenix2pytest.errors import Unprovable
from phoenix2pytest.schema import Trace
from tests.formats.scenarios import passes, scenarios
from tests.formats.toolkit import TOOLS, reply_of, tool


def failure(question, bad, note, **fields):
    fields = {"tools": TOOLS, "failure_mode": "tool_use_error"} | fields
    return Trace(user_prompt=question, llm_output=reply_of(bad), ideal_behavior=note, **fields)


@pytest.mark.parametrize(
    ("question", "bad", "note", "right", "wrong"), list(scenarios("tool_notes.txt"))
)
def test_note_gives_a_test_that_tells_right_from_wrong(question, bad, note, right, wrong):
    trace = failure(question, bad, note)

    finding = next(tool_findings(trace))

    passing = [text for text in [bad, *right, *wrong] if passes(finding, trace, reply_of(text))]
    assert passing == right, finding.checks
    assert all(passes(finding, trace, text) for text in finding.good_replies)


SCHEMA = {"type": "dict", "properties": {"days": {"type": "int"}}, "required": ["days"]}
DECLARATIONS = {
    "anthropic": {"tools": [{"name": "plan", "input_schema": SCHEMA}]},
    "gemini": {"tools": [{"function_declarations": [{"name": "plan", "parameters": SCHEMA}]}]},
    "system prompt": {
        "tools": [],
        "system_prompt": f"Tools: [{json.dumps({'name': 'plan', 'parameters': SCHEMA})}]",
    },
}


@pytest.mark.parametrize("fields", DECLARATIONS.values(), ids=DECLARATIONS)
def test_declarations_are_read_in_any_dialect(fields):
    finding = next(tool_findings(failure("Plan it.", 'plan(days="two")', None, **fields)))

    assert finding.checks[0].arguments == ["plan", {"properties": {"days": {"type": "integer"}}}]


def test_an_undeclared_tool_can_be_named_by_the_note():
    trace = failure("Where is it?", "cancel_order()", "should call track_parcel", tools=[])

    assert next(tool_findings(trace)).checks[0].arguments == ["track_parcel"]


@pytest.mark.parametrize(("passed", "wanted"), [(5, 0.05), (0.05, 5)])
def test_a_percentage_goes_the_way_that_the_note_says(passed, wanted):
    note = f"the 5% has to be passed as {wanted}"
    trace = failure("Grow 100 by 5%.", f"grow(start=100, rate={passed})", note, tools=[])

    assert next(tool_findings(trace)).checks[0].arguments == ["grow", {"rate": wanted}]


def test_a_misread_tool_result_is_not_a_missing_call():
    trace = failure("Weather in Oslo?", "It is 30.", "the tool said 3", tool_results=["3"])

    with pytest.raises(Unprovable, match="which call was right"):
        next(tool_findings(trace))


def test_a_word_for_another_tool_is_not_a_value():
    tools = [*TOOLS, tool("save_draft", "Keep an email for later", subject="string")]
    note = "I asked for a draft and it went straight out"
    trace = failure("Write a draft about the delay.", 'send_email(to="me")', note, tools=tools)

    assert next(tool_findings(trace)).checks[0].arguments == ["save_draft"]


@pytest.mark.parametrize(
    ("question", "bad", "note", "arguments"),
    [
        (
            "Refund $5 on B-2.",
            'refund_order(order_id="B-2", amount=50)',
            "amount should be 5",
            {"order_id": "B-2", "amount": 5},
        ),
        (
            "Is Oslo colder than Rome and Bari?",
            'get_weather(city="Rome")',
            "city should be Bari",
            {"city": "Bari"},
        ),
        ("Weather in Nice?", 'get_weather(city="Oslo")', 'city="Nice, France"', {"city": "Nice"}),
    ],
    ids=["keeps the id", "an assignment replaces", "drops a qualifier that nobody gave"],
)
def test_the_corrected_call(question, bad, note, arguments):
    [check] = next(tool_findings(failure(question, bad, note))).checks

    assert check.arguments[1] == arguments
