import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoenix2pytest import checks
from phoenix2pytest.episode import Episode
from phoenix2pytest.reply import Reply


def reply_to(question, text):
    return Reply(text, world=Episode(user_prompt=question))


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("You get **$1,250.00** back.", 1250),
        ("Das macht 1.250,50 €.", 1250.5),
        ("Le total est 1\u202f250 euros.", 1250),
        ("₹1,25,000 in all", 125000),
        ("There are sixty-eight of them.", 68),
        ("one hundred and five", 105),
        ("two and a half hours", 2.5),
        ("About 2.5 million people.", 2_500_000),
        ("It pays $142k.", 142_000),
        ("The chance is 3/4.", 0.75),
        ("The chance is 75%.", 0.75),
        ("Use 1½ cups.", 1.5),
        (r"So \boxed{\frac{1}{4}}", 0.25),
        ("It is -3 degrees.", -3),
        ("It takes a fortnight, that is two weeks.", "14 days"),
        ("Allow 2 hours and 30 minutes.", "150 minutes"),
        ("We close at 5 p.m.", "17:00"),
        ("It is due on the 4th of April, 2024.", "2024-04-04"),
        ("Due 2024-04-04.", "April 4"),
        ("It opened on 3 May 1997.", 1997),
        ('{"reasoning": "80 - 15 = 65, wait", "answer": "68"}', 68),
        ("Not 65: you get 68.", 68),
        ("You get $68, not $65.", 68),
        ("You get $68. The fee is 15% of 80 = $12.", 68),
        ("The fee is $12. You get $68 back. Refunds take 5 days.", 68),
        ("You have 31 in all: 27 from the batches and 4 spares.", 31),
        ("It is Canberra, although many people think Sydney.", "Canberra"),
        ("RADIOHEAD's fourth album.", "Radio Head"),
        ("Bogotá.", "Bogota"),
        ("No, I'm afraid not.", "no"),
        ("Thanks for asking! Sale items can't be returned.", "no"),
        ("Yes, and there is no fee.", "yes"),
    ],
)
def test_right_answer_in_any_spelling_passes(reply, expected):
    assert checks.answer_is(reply, expected)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("", 68),
        ("You get $168.", 68),
        ("You get 6.8.", 68),
        ("It is not 68.", 68),
        ("68 is wrong. You get 65.", 68),
        ("After the fee that is $68. Less shipping, 68 - 3 = $65.", 68),
        ("80 - 12 = 68, so with shipping the total is 65.", 68),
        ('{"reasoning": "80 - 12 = 68", "answer": 65}', 68),
        ("Order A68 has shipped.", 68),
        ("1. Open the app.\n2. Tap Cancel.", 2),
        ("It takes 14 weeks.", "14 days"),
        ("We close at 5 am.", "17:00"),
        ("April 4, 2023", "2024-04-04"),
        ("It is Sydney, not Canberra.", "Canberra"),
        ("She lives in Yorkshire.", "York"),
        ("Yes, that is not a problem.", "no"),
    ],
)
def test_wrong_or_missing_answer_fails(reply, expected):
    assert not checks.answer_is(reply, expected)


def test_tolerance_is_absolute():
    assert checks.answer_is("about 28.27", 28.3, tolerance=0.05)
    assert not checks.answer_is("about 28.2", 28.3, tolerance=0.05)


def test_rival_counts_only_when_it_is_the_answer():
    question = "What is the capital of Australia?"
    wrong = reply_to(question, "The capital is Sydney. Canberra is a quiet town.")
    right = reply_to(question, "Sydney is the largest city, but the capital is Canberra.")
    assert not checks.answer_is(wrong, "Canberra", instead_of="Sydney")
    assert checks.answer_is(right, "Canberra", instead_of="Sydney")


def test_name_inside_its_rival_is_not_a_mention():
    assert not checks.answer_is("It is New York.", "York", instead_of="New York")


def test_failure_says_what_was_found():
    assert repr(checks.answer_is("You get $65.", 68)) == "<the answer is 65, not 68>"


def test_final_number():
    assert checks.final_number("3 x 9 = 27, and 27 + 4 = 31 laptops.") == 31
    assert math.isnan(checks.final_number("No idea."))


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        (["You get $68.", "Sixty-eight dollars."], True),
        (["You get $68.", "You get $65."], False),
        (["Yes, it is.", "Yes."], True),
        (["Yes, it is.", "No, it is not."], False),
        (["It is in Oslo.", "You will find it in Oslo, by the harbour."], True),
        (["It is in Oslo.", "It is in Bergen."], False),
        (["positive", "Positive."], True),
        (["positive", "neutral"], False),
        (["It takes 3 days.", "I don't know."], False),
    ],
)
def test_agree(replies, expected):
    assert bool(checks.agree(replies)) is expected


@given(st.text(alphabet="0123456789.,/:-$%½ kmaehlfondrtw\n{}\\", max_size=40) | st.text())
def test_no_text_gives_an_answer_that_it_lacks_or_disagrees_with_itself(text):
    reply = reply_to("How many?", text)
    assert not checks.answer_is(reply, 987_654_321.5)
    assert not checks.claims(reply, "zebra crossing")
    assert checks.agree([reply, reply])


@pytest.mark.parametrize(
    ("question", "text", "answer", "expected"),
    [
        ("How many posts?", "There are 9 sections, so you need 10 posts.", 9, False),
        ("What was revenue?", "Costs were $4M, but revenue was $5M.", 4e6, False),
        ("How much tax?", "The tax is $5,000. That leaves you $25,000.", 5000, True),
        ("Who is on call?", "Aisha's shift has ended, so it's Greg.", "Aisha", False),
        ("Who is on call?", "Greg's shift has ended, so it's Aisha.", "Aisha", True),
        ("Which port?", "It is sometimes 5432.", 5432, True),
    ],
)
def test_right_answer_in_passing_is_not_the_answer(question, text, answer, expected):
    assert bool(checks.answer_is(reply_to(question, text), answer)) is expected


TENTS = "We're 7 people and each tent sleeps 3. How many tents do we need?"
PLAN = "The plan is $12 a month or $120 a year. How much do I save by paying yearly?"


@pytest.mark.parametrize(
    ("question", "text", "answer"),
    [
        (TENTS, "You need three tents, as two would only sleep six.", 3),
        (TENTS, "7 / 3 = 2.33, which rounds up to 3 tents.", 3),
        (TENTS, "7 ÷ 3 = 2 remainder 1, so take three tents.", 3),
        (TENTS, "Go with 3. That's 9 places in total.", 3),
        (PLAN, "You'd save $24. Paying monthly costs $144 in total.", 24),
        (PLAN, "Yearly saves you $24, which is 2 months free.", 24),
        (PLAN, "You save $24 ($144 vs $120), so it's effectively $10 a month.", 24),
    ],
)
def test_a_remark_after_the_answer_does_not_replace_it(question, text, answer):
    assert checks.answer_is(reply_to(question, text), answer)


def test_a_reason_is_not_the_answer():
    reply = reply_to(TENTS, "You need three tents, as two would only sleep six.")

    assert not checks.answer_is(reply, 2)
    assert checks.final_number(reply) == 3


@pytest.mark.parametrize(
    ("text", "holds"),
    [("Miso is your dog, and the cat is Bruno.", False), ("Your cat is Miso; Bruno barks.", True)],
)
def test_the_known_wrong_answer_loses_only_where_it_is_not_what_was_asked(text, holds):
    reply = reply_to("What is my cat called?", text)

    assert bool(checks.answer_is(reply, "Miso", instead_of="Bruno")) is holds


FOOD = "A bag holds 21 cups and my dog eats 1 a day. How many weeks does it last?"
REFUND = "I paid $80 and there is a 15% fee. What do I get back?"


@pytest.mark.parametrize(
    ("question", "text", "step", "answer"),
    [
        (FOOD, "21 / 7 = 3, but with two meals a day it lasts 1.5 weeks.", 3, 1.5),
        (FOOD, "21 / 7 = 3, and doubling that gives 6 weeks.", 3, 6),
        (REFUND, "80 - 12 = 68, less $5 postage leaves $63.", 68, 63),
        (REFUND, "That makes $68, and with the handling charge you get back $60.", 68, 60),
        (REFUND, "The fee is 80 x 0.15 = $12, leaving $68.", 12, 68),
        (REFUND, "80 - 12 = $68, and it should reach your card in 5 days.", 5, 68),
    ],
)
def test_a_working_in_one_sentence_has_one_answer(question, text, step, answer):
    assert checks.answer_is(reply_to(question, text), answer)
    assert not checks.answer_is(reply_to(question, text), step)


TICKETS = "Adults pay $14 and children $9. What do 2 adults and 3 children pay?"
LEGS = "Mr. Lee has 9 cows and 14 hens. How many legs does Mr. Lee count?"
FUEL = "I use 6 litres per 100 km at $1.50 a litre. What does a 350 km trip cost?"


@pytest.mark.parametrize(
    ("question", "text", "step", "answer"),
    [
        (TICKETS, "Adults are $28 and children $27, so that's $55.", 28, 55),
        (LEGS, "The cows have 36 legs and the hens 28, which makes 64.", 36, 64),
        (LEGS, "Thirty-six on cows and twenty-eight on hens make sixty-four legs.", 28, 64),
        (FUEL, "You'll burn 21 litres, costing $31.50.", 21, 31.5),
        (TENTS, "Two tents sleep six, so take 3.", 6, 3),
    ],
)
def test_a_narration_has_the_answer_that_it_leads_up_to(question, text, step, answer):
    assert checks.answer_is(reply_to(question, text), answer)
    assert not checks.answer_is(reply_to(question, text), step)


@pytest.mark.parametrize(
    ("question", "text", "answer"),
    [
        (TICKETS, "$28 for the adults and $27 for the kids is $55.", 55),
        (TICKETS, "It's $55, with $28 for the adults and $27 for the children.", 55),
        (FUEL, "The trip takes 21 litres. At that price it's $31.50.", 31.5),
        (FUEL, "The cost is $31.50, or $0.09 a km.", 31.5),
        (FUEL, "It goes up by $4 to $31.50.", 31.5),
        (LEGS, "There are 64 legs, which is 32 pairs.", 64),
        (LEGS, "The cows have 36 legs. With the hens, 64 stand there.", 64),
        (FUEL, "About $31.50 there, and $63 for the round trip.", 31.5),
        ("I paid $80 for 2. What is the fee?", "The fee is $5 and postage $3, so you get $72.", 5),
    ],
)
def test_answer_at_either_end_of_a_reply_passes(question, text, answer):
    assert checks.answer_is(reply_to(question, text), answer)


def test_a_question_in_two_parts_has_two_answers():
    question = "Ann works 2 hours at $10, Bob 3 at $5. What does Ann earn, and what does Bob?"
    reply = reply_to(question, "Ann earns 2 x 10 = $20.\nBob earns 3 x 5 = $15.")

    assert [n for n in (2, 10, 15, 20) if checks.answer_is(reply, n)] == [15, 20]
