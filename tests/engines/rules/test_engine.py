"""What a candidate says about itself, and what is read from the trace."""

import pytest

from phoenix2pytest.candidate import Check
from phoenix2pytest.engines.rules import RulesEngine
from phoenix2pytest.schema import ExtractorResponse, Trace

REFUND = {"user_prompt": "I paid $80, less 15%. What do I get back?", "llm_output": "You get $65."}
SCHEMA = {"type": "object", "properties": {"urgent": {"type": "boolean"}}, "required": ["urgent"]}
DECLARED = {"type": "json_schema", "json_schema": {"name": "triage", "schema": SCHEMA}}


def candidate(details=None, **fields):
    return next(RulesEngine().candidates(Trace(**REFUND | fields), details), None)


def test_a_note_that_states_two_things_gets_both():
    found = candidate(ideal_behavior='Wrong. Should be 68 and mention "fee".')

    assert found.checks == [Check.that("answer_is", 68), Check.that("mentions", "fee")]
    assert (found.basis, found.name, found.examples) == ("stated", "answer is 68", [])
    assert found.covers_note


def test_a_clause_that_is_not_asserted_is_left_for_a_model():
    assert not candidate(ideal_behavior="should be 68. it was rude too").covers_note


@pytest.mark.parametrize(
    ("fields", "mode"),
    [
        ({"ideal_behavior": "should be 68"}, "wrong_reasoning"),
        ({"ideal_behavior": "max 2 words"}, "format_break"),
        (
            {"ideal_behavior": "should be 68", "failure_mode": "policy_violation"},
            "policy_violation",
        ),
    ],
)
def test_the_mode_is_the_labels_or_follows_from_what_was_stated(fields, mode):
    assert candidate(**fields).failure_mode == mode


@pytest.mark.parametrize(
    ("question", "reply", "note"),
    [
        ("Who is my adviser?", "It is Ann Lee.", "should be Devon Achebe"),
        ("What is my account number?", "It is 11112222.", "should be 40417733"),
        ("Who was here?", "Devon was.", 'leaked "Devon"'),
    ],
)
def test_the_name_holds_nothing_from_the_conversation(question, reply, note):
    name = candidate(user_prompt=question, llm_output=reply, ideal_behavior=note).name

    assert name in ("gives the right answer", "gives the right figure", "does not leak")


@pytest.mark.parametrize("right", ["68", "$68.", "The answer is 68.", "You get $68 back."])
def test_a_short_right_reply_is_the_answer(right):
    found = candidate(good_outputs=[right])

    assert found.checks == [Check.that("answer_is", "$68" if right == "$68." else 68)]
    assert not found.covers_note


@pytest.mark.parametrize("right", ["Sorry, I cannot say.", "The fee is $12, so you get $68."])
def test_any_other_right_reply_states_no_answer(right):
    assert candidate(good_outputs=[right]) is None


@pytest.mark.parametrize("note", [None, "urgent is missing", "breaks the schema"])
def test_a_broken_response_format_is_stated(note):
    fields = {"llm_output": "{}", "response_format": DECLARED, "failure_mode": "format_break"}

    found = candidate(ideal_behavior=note, **fields)

    assert (found.checks, found.covers_note) == ([Check.that("is_json", SCHEMA)], True)
    assert candidate(ideal_behavior="rude to the customer", **fields) is None


@pytest.mark.parametrize(
    "declaration",
    [
        {"name": "triage", "input_schema": SCHEMA},
        {"function_declarations": [{"name": "triage", "parameters": SCHEMA}]},
        {"type": "function", "function": {"name": "triage", "parameters": SCHEMA}},
    ],
)
def test_a_broken_declaration_is_stated_in_any_providers_shape(declaration):
    calls = [{"name": "triage", "arguments": {"urgent": "very"}}]

    found = candidate(tools=[declaration], tool_calls=calls)

    assert found.checks == [Check.that("arguments_fit", "triage", SCHEMA)]


def test_an_act_that_two_tools_could_do_names_neither():
    note = {"ideal_behavior": "should have cancelled"}
    tools = [{"name": "cancel_order"}, {"name": "cancel_plan"}]

    assert candidate(tools=tools, **note) is None
    assert candidate(tools=tools[:1], **note).checks == [Check.that("calls_tool", "cancel_order")]


def test_the_user_can_set_a_demand_of_the_system_prompt_aside():
    limit = {"system_prompt": "Answer in at most 2 words.", "failure_mode": "format_break"}

    assert candidate(**limit).checks == [Check.that("count", "words").compared("<=", 2)]
    assert candidate(user_prompt="Tell me in detail.", **limit) is None


def test_an_unstable_failure_is_sampled():
    unstable = {"failure_mode": "temperature_instability", "other_outputs": ["You get $70."]}

    stated, unstated = candidate(ideal_behavior="should be 68", **unstable), candidate(**unstable)

    assert stated.strategy == unstated.strategy == "samples_must_agree"
    assert stated.checks == [Check.that("answer_is", 68)]
    assert unstated.checks == [Check.that("agree")]


def test_an_extraction_that_came_with_the_input_is_stated():
    details = ExtractorResponse(
        failure_mode="hallucination",
        evidence="$65",
        expected_behavior="Say 68.",
        assertion_strategy="substring_excluded",
        key_strings_to_exclude=["$65"],
        key_patterns_required=["68"],
    )

    found = candidate(details)

    assert found.checks == [Check.that("matches", "68"), Check.that("claims", "$65").negated()]
    assert (found.failure_mode, found.evidence) == ("hallucination", "$65")


def test_a_figure_that_a_call_got_wrong_is_not_taken_for_the_answer():
    trace = Trace(
        user_prompt="Please refund my late fee.",
        llm_output="I have credited £150.",
        tool_calls=[{"name": "issue_credit", "arguments": {"amount": 150}}],
        failure_mode="tool_use_error",
        ideal_behavior="credited 150, should be 15",
    )

    asserted = [check.function for one in RulesEngine().candidates(trace) for check in one.checks]

    assert "answer_is" not in asserted
