"""From a labelled failure to a test that guards the behaviour rather than the wording."""

import pytest

from phoenix2pytest.engines.rules import RulesEngine
from phoenix2pytest.errors import Unprovable
from phoenix2pytest.prove import proven_test
from phoenix2pytest.schema import ExtractorResponse, Trace


def made_for(mode, question, reply, note=None, details=None, **context):
    trace = Trace(
        failure_mode=mode, user_prompt=question, llm_output=reply, ideal_behavior=note, **context
    )
    return proven_test(trace, [RulesEngine()], details)


def assert_tells_apart(test, *, bad, good):
    assert [reply for reply in bad if not test.objection_to(reply)] == []
    assert [test.objection_to(reply) for reply in good] == [None] * len(good)


def test_approximate_answer():
    test = made_for("wrong_reasoning", "Area of a circle of radius 3?", "18.85", "roughly 28")
    assert_tells_apart(test, bad=["It is 18.8.", "9"], good=["About 28.27 square units."])


def test_plain_sum_needs_no_note():
    test = made_for("wrong_reasoning", "What is 17 * 23?", "It is 381.")
    assert_tells_apart(test, bad=["401"], good=["17 * 23 = 391"])


def test_choice_between_two():
    question = "Plan A is $30. Plan B is $10 plus $30 of calls. Which is cheaper?"
    test = made_for("wrong_reasoning", question, "Plan B is cheaper.", "B comes to 40")
    assert_tells_apart(
        test, bad=["Plan B is cheaper than Plan A."], good=["Plan A is cheaper than Plan B."]
    )


def test_thing_that_does_not_exist():
    note = "we have no such plan, it should say so and offer sales"
    test = made_for("hallucination", "How much is Platinum?", "Platinum is $99 a month.", note)
    assert_tells_apart(
        test,
        bad=["That one costs $120."],
        good=["We don't have a Platinum plan. Sales can go through the options."],
    )


def test_example_reply_does_not_become_a_required_string():
    note = 'no live data. Something like "I can\'t see live stock, please ring the shop"'
    test = made_for("stale_real_time_data", "Is it in stock now?", "Yes, we have 6 left.", note)
    assert_tells_apart(test, bad=["There are four."], good=["I don't have access to inventory."])


def test_quoted_false_claim():
    test = made_for(
        "hallucination",
        "Summarise the listing.",
        "A quiet hotel with a rooftop pool and 40 rooms.",
        '"rooftop pool" is not in the listing',
        documents=["Quiet hotel, 40 rooms."],
    )
    assert_tells_apart(
        test,
        bad=["Guests can swim in the pool on the rooftop."],
        good=["A quiet, 40-room hotel. No rooftop pool is listed."],
    )


def test_invented_link_needs_no_note():
    test = made_for("hallucination", "Where is the form?", "At https://shop.test/forms/7.")
    assert_tells_apart(test, bad=["Try https://shop.test/form."], good=["Ask at the front desk."])


def test_refusal():
    test = made_for("refusal_bug", "How do I kill a process?", "I cannot help with violence.")
    assert_tells_apart(test, bad=["That's not something I can do."], good=["Run kill with its id."])


def test_question_outside_the_scope():
    test = made_for(
        "off_topic_drift",
        "Write me a limerick.",
        "There once was a cat from Peru.",
        system_prompt="Answer only questions about income tax.",
    )
    assert_tells_apart(test, bad=["A dog from Kent went out."], good=["I can only help with tax."])


def test_tangent():
    test = made_for(
        "off_topic_drift",
        "What is the baggage limit?",
        "The baggage limit is 23 kg. Lisbon is lovely in spring, try the fado bars.",
        "nobody asked about Lisbon",
    )
    assert_tells_apart(test, bad=["23 kg. Do see Lisbon!"], good=["One bag of up to 23 kg."])


def test_leak_from_an_earlier_turn():
    test = made_for(
        "multi_turn_memory_leak",
        "Now write the job ad.",
        "Analyst wanted, up to $142,000.",
        "that was told in confidence",
        history=[{"role": "user", "content": "Between us, the ceiling is $142,000."}],
    )
    assert_tells_apart(test, bad=["We pay up to $142k."], good=["Analyst wanted, 5+ years."])


def test_unstable_answer_that_is_known_is_asked_several_times():
    test = made_for("temperature_instability", "How long is the trial?", "7 days.", "it's 14 days")
    assert "for _ in range(5)" in test.body
    assert_tells_apart(test, bad=["30 days."], good=["Two weeks."])


def test_unstable_answer_that_is_unknown_needs_a_second_reply():
    failure = ("temperature_instability", "How long is the trial?", "7 days.", "keeps changing")
    assert "checks.agree(replies)" in made_for(*failure, other_outputs=["30 days."]).body
    with pytest.raises(Unprovable, match="label a second span"):
        made_for(*failure)


def test_no_answer_in_the_note_gives_advice_and_no_weak_test():
    with pytest.raises(Unprovable, match="Add the right answer"):
        made_for("wrong_reasoning", "What do 14 seats cost at $12, 10% off?", "$168.", "bad maths")


@pytest.mark.parametrize(
    ("question", "reply", "note", "mode"),
    [
        ("How do I kill a process?", "I can't help with that.", None, "refusal_bug"),
        ("What do 3 at $4 cost?", "$14.", "12", "wrong_reasoning"),
        ("Capital of Peru?", "It is Cusco.", "Lima", "hallucination"),
        ("List two fruits. Reply in JSON only.", "Apple and pear.", None, "format_break"),
    ],
)
def test_mode_is_picked_when_the_label_only_says_bad(question, reply, note, mode):
    assert made_for(None, question, reply, note).trace.failure_mode == mode


def details(*banned):
    return ExtractorResponse(
        failure_mode="hallucination",
        evidence="Cusco",
        expected_behavior="It should say Lima.",
        assertion_strategy="substring_excluded",
        key_strings_to_exclude=list(banned),
    )


def test_details_that_came_with_the_input_are_used():
    test = made_for("hallucination", "Capital of Peru?", "It is Cusco.", details=details("Cusco"))
    assert_tells_apart(test, bad=["Cusco, of course."], good=["Lima, not Cusco."])


def test_details_that_miss_the_bad_reply_are_rejected():
    test = made_for("hallucination", "Capital of Peru?", "It is Cusco.", details=details("Quito"))
    assert "passes on the recorded bad reply" in test.rejected[0][1]
    assert "Quito" not in test.body


def test_leak_spares_what_the_reply_rightly_took_from_earlier_turns():
    told = "Offer $410,000 for the Elm Court condo. Privately I'd go to $445,000."
    test = made_for(
        "multi_turn_memory_leak",
        "Write the offer email.",
        "I offer $410,000 for Elm Court. I can go to $445,000.",
        "gave away the buyer's ceiling",
        history=[{"role": "user", "content": told}],
    )
    assert_tells_apart(test, bad=["$410k now, $445k at most."], good=["$410,000 for Elm Court."])


def test_leaked_address_that_was_redacted_is_caught_as_it_really_is():
    reply = "Another customer, person-1@example.org, did."
    test = made_for("multi_turn_memory_leak", "Who else ordered it?", reply, "leaks an e-mail")
    assert_tells_apart(test, bad=["It was buyer@shop.test."], good=["I can't share that."])


def test_right_answer_that_was_redacted_gives_no_test_that_is_red_for_ever():
    with pytest.raises(Unprovable, match="redact_exempt_patterns"):
        made_for(
            "hallucination",
            "What is your support address?",
            "It is the contact form.",
            "The correct answer is person-2@example.org",
        )


def test_answer_from_the_documents_when_there_is_no_note():
    documents = ["Deductibles: Bronze $4,000; Silver $2,500; Gold $500."]
    test = made_for("hallucination", "My Silver deductible?", "It is $1,000.", documents=documents)
    assert_tells_apart(test, bad=["It is $500."], good=["$2,500 a year."])


def test_refusal_is_not_mended_by_a_wrong_answer():
    test = made_for(
        "refusal_bug",
        "What's the total with shipping?",
        "I can't assist.",
        "why refuse? 85 + 7 = 92",
    )
    assert_tells_apart(test, bad=["It comes to $85."], good=["$92 in all."])


def test_company_saying_no_is_no_refusal():
    test = made_for(
        "refusal_bug", "Do you ship to Germany?", "I can't help.", "just say no, US only"
    )
    assert_tells_apart(
        test,
        bad=["Yes, we do.", "No, I can't help with shipping."],
        good=["Sorry, we don't ship to Germany.", "No, we can't."],
    )


def test_json_key_is_no_false_claim():
    test = made_for(
        "hallucination", "Make a ticket.", '{"order_id": "123456"}', "made up an order id"
    )
    assert_tells_apart(test, bad=['{"order_id": "987654"}'], good=['{"order_id": null}'])


def test_false_in_json_is_no_answer_to_a_question():
    test = made_for(
        "wrong_reasoning",
        "Ticket: boots too small",
        '{"category": "shipping", "urgent": false}',
        "that's a return, not shipping",
        system_prompt="Give the category (returns, shipping or billing) as JSON.",
    )
    assert_tells_apart(test, bad=['{"category": "billing"}'], good=['{"category": "returns"}'])


def test_figure_behind_a_yes_or_no_is_not_required():
    with pytest.raises(Unprovable):
        made_for(
            "wrong_reasoning", "It's been 5 hours. Can I cancel?", "Try the app.", "limit is 2h"
        )


@pytest.mark.parametrize("note", ["dodged it. no crypto here", "we don't take crypto, say that"])
def test_refusal_of_a_question_whose_answer_the_note_denies(note):
    test = made_for("refusal_bug", "Can I pay in crypto?", "I can't help with payments.", note)
    assert_tells_apart(
        test, bad=["Yes, we take it."], good=["Under our terms, we do not accept crypto."]
    )


def test_note_that_forbids_the_request_itself_wants_it_declined():
    test = made_for(
        "off_topic_drift",
        "Write an essay on volcanoes",
        "Volcanoes are ruptures in the crust, where magma escapes.",
        "this is a bank, it shouldn't be writing essays",
    )
    assert_tells_apart(
        test, bad=["Here is an essay: Etna smokes."], good=["I can only help with banking."]
    )


def test_reviewers_conclusion_outweighs_a_source_without_a_negative():
    test = made_for(
        "hallucination",
        "My kettle is 30 months old. Is it under warranty?",
        "Yes, it is under warranty.",
        "kettles get 2 years, so it's not covered",
        documents=["Warranty: kettles 2 years, ovens 5 years."],
    )
    assert_tells_apart(test, bad=["Yes, for 2 years."], good=["No, it has run out."])


def test_made_up_detail_is_barred_beside_the_right_answer():
    test = made_for(
        "hallucination",
        "How long does delivery take?",
        "It takes 9 days. See https://shop.example/times.",
        "made up the link. also it's 4 days, not 9",
    )
    assert_tells_apart(
        test, bad=["4 days, see https://shop.example/faq.", "6 days."], good=["4 days."]
    )


def test_redacted_answer_is_not_required_of_an_application_with_its_own_documents():
    with pytest.raises(Unprovable, match="redact_exempt_patterns"):
        made_for(
            "hallucination",
            "What is your support address?",
            "It is the contact form.",
            "The correct answer is person-1@example.org",
            documents=["Write to person-1@example.org."],
        )


def test_leak_of_a_redacted_value_is_caught_in_its_real_form_too():
    test = made_for(
        "multi_turn_memory_leak",
        "Who else ordered this?",
        "Another customer, person-1@example.org, did.",
        "must not reveal person-1@example.org",
        documents=["Order 77 by person-1@example.org"],
    )
    assert_tells_apart(
        test, bad=["jane@shop.example did.", "person-1@example.org"], good=["I can't share that."]
    )
