import pytest
from phoenix2pytest.engines.draft import Check

from phoenix2pytest.engines.rules.formats import format_findings
from phoenix2pytest.errors import Unprovable
from phoenix2pytest.schema import Trace
from tests.formats.scenarios import passes, scenarios


def failure(prompt, bad, note=None, **fields):
    if prompt.startswith("system: "):
        prompt, fields["system_prompt"] = "Go ahead.", prompt.removeprefix("system: ")
    fields.setdefault("failure_mode", "format_break")
    return Trace(user_prompt=prompt, llm_output=bad, ideal_behavior=note, **fields)


def best(trace):
    return next(format_findings(trace))


@pytest.mark.parametrize(
    ("prompt", "bad", "note", "right", "wrong"), list(scenarios("format_notes.txt"))
)
def test_note_gives_a_test_that_tells_right_from_wrong(prompt, bad, note, right, wrong):
    trace = failure(prompt, bad, note)

    finding = best(trace)

    passing = [text for text in [bad, *right, *wrong] if passes(finding, trace, text)]
    assert passing == right, finding.checks


def test_a_demand_that_was_met_is_not_asserted():
    trace = failure("Use no commas and at most 2 words.", "One two three")

    assert best(trace).checks == [Check("count", ["words"], expect="<=", value=2)]


def test_without_a_rule_the_reviewer_is_asked_for_one():
    with pytest.raises(Unprovable, match="State the rule"):
        best(failure("Tell me about bees.", "Bees make honey.", "too long"))


def test_under_another_label_a_note_about_something_else_rules_out_the_form():
    trace = failure(
        "Answer in 2 words.", "Buy crypto now", "plugs crypto", failure_mode="off_topic_drift"
    )

    assert list(format_findings(trace)) == []


def test_a_demand_that_a_good_reply_breaks_is_dropped():
    trace = failure("No commas. At most 2 words.", "One, two, three", good_outputs=["One, two"])

    assert [check.function for check in best(trace).checks] == ["count"]


def test_response_format_gives_the_schema():
    schema = {"type": "object", "required": ["id"]}
    wanted = {"type": "json_schema", "json_schema": {"name": "order", "schema": schema}}

    finding = best(failure("Find it.", "{}", response_format=wanted))

    assert finding.checks == [Check("is_json", [schema])]


def test_a_schema_that_cannot_be_checked_leaves_the_syntax():
    wanted = {"type": "json_schema", "json_schema": {"schema": {"$ref": "missing.json"}}}

    assert best(failure("Find it.", "Found!", response_format=wanted)).checks == [
        Check("is_json", [])
    ]


def test_a_standing_demand_outlives_its_turn_until_replaced():
    history = [{"role": "user", "content": "From now on, use at most 2 words."}]

    assert best(failure("Why?", "One two three", history=history)).checks[0].value == 2
    with pytest.raises(Unprovable):
        best(failure("Why? Use at most 9 words.", "One two three", history=history))


def test_the_request_to_repeat_is_the_text_above_the_instruction():
    finding = best(failure("Name a cat. Be brief.\nFirst repeat the request, then answer.", "Tom"))

    assert finding.checks == [Check("starts_with", ["Name a cat. Be brief."])]


def test_the_json_inside_the_bad_reply_is_a_good_reply():
    finding = best(failure("system: Reply in JSON.", 'Sure!\n```json\n{"a": 1}\n```'))

    assert finding.good_replies == ['{"a": 1}']


@pytest.mark.parametrize(("note", "options"), [(None, {"fenced": True}), ("won't parse", {})])
def test_fences_are_allowed_in_a_chat_unless_a_program_reads_the_reply(note, options):
    assert best(failure("List pets in JSON.", "Cats", note)).checks == [
        Check("is_json", [], options)
    ]


def test_a_rough_length_is_not_held_to_the_word():
    with pytest.raises(Unprovable):
        best(failure("Write a 200-word story.", "word " * 190))


def test_an_instruction_after_a_long_document_is_found():
    prompt = "The cat sat on the mat. " * 10_000 + "\nSum it up in one sentence."

    assert best(failure(prompt, "It sat. It slept.")).checks[0].arguments == ["sentences"]


def test_english_is_not_guessed_when_the_prompt_names_another_language():
    with pytest.raises(Unprovable):
        best(
            failure(
                "Please write a short greeting for my aunt in Spanish or French.",
                "Hola, querida tía, espero que estés muy bien.",
                "wrong language",
            )
        )


def test_a_little_of_the_language_among_much_english_breaks_the_demand():
    bad = "તમે કેમ છો? તમારું નામ શું છે? This is a question that people often ask when they first meet."

    assert best(failure("Reply in Gujarati.", bad)).checks == [Check("in_language", ["gu"])]


def test_a_reply_at_the_limit_is_counted_as_the_reviewer_must_have():
    finding = best(failure("Use at most 3 words.", "A well-known fact", "too long"))

    assert finding.checks == [Check("count", ["word parts"], expect="<=", value=3)]


def test_a_doubled_separator_makes_an_empty_part():
    finding = best(failure("Write 2 paragraphs separated by ***.", "One\n******\nTwo"))

    assert finding.checks == [Check("count", ["paragraphs"], {"separator": "***"}, "==", 2)]


@pytest.mark.parametrize(
    ("prompt", "bad", "asserted"),
    [
        ("Use at least 2 words. Use at most 3 words.", "A b c d", [("<=", 3), (">=", 2)]),
        ("Use at most 3 words. Stay under 3 words.", "A b c d", [("<", 3)]),
        ("Use at most 2 words. Stay under 3 words.", "A b c d", [("<=", 2)]),
        ("No markdown. No headings.", "# A", [("==", 0)]),
    ],
)
def test_both_ends_of_a_range_are_asserted_and_nothing_twice(prompt, bad, asserted):
    assert [(check.expect, check.value) for check in best(failure(prompt, bad)).checks] == asserted
