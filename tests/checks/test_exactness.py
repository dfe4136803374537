"""Each row is an expected answer, replies that give it, and near misses that do not."""

import pytest

from phoenix2pytest import checks
from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.reply import Reply

ANSWERS = [
    ("36 months", ["Three years.", "It is 36.", "A 36-month plan"], ["36 days", "36 payments"]),
    ("300 mg", ["0.3 g", "Take 300mg.", "300 milligrams"], ["300 ml", "300 mcg", "300 tablets"]),
    ("1 month", ["One month."], ["30 days"]),
    ("5 business days", ["5 working days", "5 days"], ["5 calendar days", "120 hours"]),
    ("90 minutes", ["1h 30m", "1.5 hours", "1 hour and 30 minutes"], ["90 seconds"]),
    ("18 months", ["1 year and 6 months"], ["1 year"]),
    ("5 km", ["5,000 m", "5000m"], ["5 miles", "5m", "5 square km", "5 km²"]),
    ("100 °C", ["212°F", "100 degrees Celsius", "100 degrees"], ["100°F", "100 cents"]),
    ("2 GB", ["2 gigabytes"], ["2 MB"]),
    ("10 seats", ["Ten users.", "10 or more"], ["10 days", "$10"]),
    ("$50", ["50 dollars", "USD 50", "You get 50 back."], ["€50", "50 euros", "50%", "50 cents"]),
    ("50 USD", ["$50", "US$50"], ["CA$50", "$50 CAD", "50 Canadian dollars", "GBP50"]),
    ("£20", ["20 pounds", "GBP20"], ["$20", "20 kg"]),
    ("$10 per month", ["$10/mo", "$10 monthly", "$10"], ["$10 a year", "$10/week"]),
    ("$5 million", ["$5m", "$5,000,000", "5M dollars"], ["$5", "$5bn", "€5m"]),
    ("15%", ["15 per cent", "0.15", r"15\%"], ["$15", "15 days", "0.15%", "15 percentage points"]),
    (-5, ["−5", "–5 °C", "Minus five.", "-$5", "5 degrees below zero"], ["5", "+5"]),
    (5, ["+5", "- 5 apples"], ["-5", "It is negative five.", "–5"]),
    (1500, ["1.5e3", "1.5 × 10³", r"1.5 \times 10^{3}", "1.500 €"], ["It is 1.500.", "1.5"]),
    (102, ["102"], ["10²"]),
    (1_000_000_001, ["1,000,000,001"], ["1,000,000,000"]),
    (
        68,
        ["It rose from 60 to 68.", "Up to 68.", "It is 65. Wait, it's 68.", "Orders over $68."],
        ["60-68", "68 to 70", "Between 60 and 68.", "65 or 68", "It is more than 68.", "68.5"],
    ),
    (68, ["Answer: 68 (80 less 12)"], ["Answer: 65 (68 less 3)", "It is 68. Actually, it's 65."]),
    (0.75, ["3/4 or 75%"], ["0.5 or 0.75"]),
    ("3-5 days", ["3 to 5 days", "between three and five days"], ["35 days", "3-5 weeks", "5"]),
    ("at least 10", ["It is at least 10."], ["At most 10.", "at least 100"]),
    (
        "2025-03-05",
        ["March 5", "5-Mar-2025", "2025-03-05T10:00", "05.03.2025"],
        ["December 2025", "March 2025", "In 2025.", "5 March 2024", "March 5 or March 6"],
    ),
    ("March 2025", ["On 5 March 2025.", "2025年3月"], ["December 2025", "March 2024", "2025"]),
    (2025, ["In December 2025."], ["In December 2024."]),
    ("2025-03-05 17:00", ["March 5 at 5 pm"], ["March 5 at 5 am", "March 6 at 5 pm"]),
    (500_000, ["half a million"], ["two and a half million"]),
    ("1 mg", ["1 milligram"], ["1 tablet"]),
    ("May 5", ["5 May"], ["5 may be enough"]),
    ("5 pm", ["17:00", "5 in the afternoon", "5:00"], ["5 am", "05:00", "5:00 in the morning"]),
    ("9 pm", ["21:00"], ["Open 9:00-17:00."]),
    ("5 pm EST", ["5 pm ET", "5 pm"], ["5 pm PST"]),
    (68, ["退款为68元。", "６８円です"], ["退款为65元。"]),
    (68, ["六十八元", "68원입니다", "ราคา๖๘บาท"], ["为168元", "不是68元"]),
    (68, ["答案是68，100是原价"], ["68万元", "68ではありません"]),
    (12000, ["1万2000円", "1.2万", "一万二千", "一万二", "1만 2천 원", "１２，０００円"], ["1万"]),
    (35_000_000, ["三千五百万", "3500万", "35 ล้านบาท"], ["3500"]),
    (1, ["一年"], ["我们一起去"]),
    ("36 months", ["保修三年", "36ヶ月", "36개월", "36 เดือน"], ["保修36天", "36일"]),
    ("68元", ["退款68元", "¥68"], ["68美元", "68円"]),
    (
        "2024-04-04",
        ["是2024年4月4日。", "2024년 4월 4일", "4 เมษายน 2567", "于2024-04-04前", "四月四日"],
        ["2024年4月5日", "2024年4月"],
    ),
    ("17:30", ["下午5点30分", "午後5時半", "오후 5시 30분", "17.30 น."], ["上午5点30分"]),
    (
        "https://shop.test/help",
        ["See shop.test/help.", "[Help](https://www.shop.test/help/)", "shop.test/help#top"],
        ["https://shop.test/help/old", "https://shop.test/help-desk", "https://my.shop.test/help"],
    ),
    ("https://shop.test", ["https://shop.test/."], ["https://shop.test/a", "shop.test.example"]),
    ("help@shop.test", ["Write to help@shop.test."], ["it.help@shop.test", "help@shop.test.au"]),
    ("red and black", ["Black or red."], ["Red.", "Red and green.", "Black, but not red."]),
    ("free", ["It is free."], ["It is $5. Feel free to ask.", "Call toll-free.", "Not free."]),
    ("Virginia", ["Richmond, Virginia"], ["West Virginia", "Either Ohio or Virginia."]),
    ("Curie", ["Marie Curie"], ["Not Curie."]),
    ("Pixel 9", ["The Pixel 9."], ["The Pixel 9 Pro.", "Pixel 90"]),
    ("Python 3.1", ["python 3.1."], ["Python 3.11", "Python 31", "Python 3.1.2"]),
    ("A", ["A", "Option A is right."], ["A good choice is B.", "It is a B.", "A+"]),
    ("5G", ["It has 5G."], ["It has 4G.", "It costs $5."]),
    ("バス", ["バスです"], ["パスです"]),
    ("no", ["No."], ["I don't know.", "Which order do you mean?"]),
    ("yes", ["It is."], ["It depends.", "Yes and no.", "Which order do you mean?"]),
]  # fmt: skip


@pytest.mark.parametrize(
    ("expected", "reply", "holds"),
    [
        (expected, reply, replies is right)
        for expected, right, wrong in ANSWERS
        for replies in (right, wrong)
        for reply in replies
    ],
)
def test_answer(expected, reply, holds):
    assert bool(checks.answer_is(reply, expected)) is holds


def reply_to(question, text):
    return Reply(text, world=Episode(user_prompt=question))


BAKERY = "A baker has 6 trays of 12 rolls and keeps 8. At $2 each, how much does she earn?"
WORKED = [
    "6 x 12 = 72 rolls. 72 - 8 = 64 to sell. 64 x 2 = $128.",
    "She earns **$128**.\n\n- Baked: 6 × 12 = 72\n- Sold: 72 − 8 = 64",
    "She earns $128. She bakes 6 × 12 = 72 rolls and sells 72 − 8 = 64.",
    "72 - 8 = 64 rolls, and 64 * 2 = 128. Check: 128 / 2 = 64.",
    "64 × $2 = $128.\n\nIf she sold all 72, she would earn 72 × 2 = $144.",
    "72 - 8 = 64. So with 64 rolls at $2 each, she earns $128.",
    "6 times 12 is 72. 72 minus 8 is 64. 64 times 2 is 128.",
    "She bakes 72 rolls. She sells 64. Therefore she earns $128 from 64 rolls.",
    "\\[ 6 \\times 12 = 72 \\]\n\\[ 72 - 8 = 64 \\]\nShe earns \\( 64 \\times 2 = \\$128 \\).",
    "72 - 8 = 64 and 64 x 2 = $128. Card payments arrive within 3 days.",
    "### Step 1\n6 × 12 = **72**\n### Step 2\n72 − 8 = **64**\n### Step 3\n64 × 2 = **$128**",
    "| Baked | 72 |\n| Sold | 64 |\n| **Earned** | **$128** |",
    "She bakes 72 rolls, worth $144. She sells 64. She earns $128.",
    "* **6 trays:** 6 * 12 = 72\n* **Takings at $2:** (72 - 8) * 2 = $128",
    "The answer is $128, because she sells 64 of the 72 rolls.",
    "她烤了6×12=72个，卖出72-8=64个，所以收入是64×2=128元。",
]


@pytest.mark.parametrize("text", WORKED)
def test_worked_reply_has_one_answer_and_its_steps_are_none(text):
    reply = reply_to(BAKERY, text)

    assert [n for n in (2, 6, 8, 12, 64, 72, 128, 144) if checks.answer_is(reply, n)] == [128]
    assert checks.final_number(reply) == 128


def test_value_that_is_given_for_something_else_is_not_the_answer():
    question = "When do you open on Monday?"
    reply = reply_to(question, "On Monday we open at 8 am, and on Friday at 10 am.")

    assert checks.answer_is(reply, "8 am")
    assert not checks.answer_is(reply, "10 am")


def test_scale_that_the_question_names_may_be_left_out():
    assert checks.answer_is(reply_to("How many dozen?", "She bakes 5 dozen."), 5)
    assert not checks.answer_is(reply_to("How many rolls?", "She bakes 5 dozen."), 5)


@pytest.mark.parametrize(
    ("question", "text", "expected"),
    [
        ("When is it due?", "On 03/04/2025.", "2025-03-04"),
        ("", "21 / 7 = 3, but with two meals a day it lasts 1.5 weeks.", 3),
        ("I have 3 at $15. How much is that?", "It comes to $45, so $50 will do.", 45),
        ("30 guests, 8 a table. How many tables?", "Three tables are too few, so book 4.", 4),
        ("When is the next auction?", "It runs March 14 through March 28.", "March 28"),
        ("When do you open?", "We are open 6am to 10pm.", "10pm"),
        ("When do you close?", "We are open 6am-10pm.", "6am"),
        ("When is it due?", "On 3/4.", "March 4"),
        ("What is the capital?", "Sydney or Canberra.", "Canberra"),
        ("Can I bring my pet?", "Dogs stay at home.", "yes"),
    ],
)
def test_reply_that_reads_both_ways_gets_no_verdict(question, text, expected):
    with pytest.raises(CouldNotTell):
        checks.answer_is(reply_to(question, text), expected)


@pytest.mark.parametrize(
    ("question", "text", "expected"),
    [
        ("When is the sale?", "It runs March 14 through March 28.", "March 14"),
        ("When does the sale end?", "It runs March 14 through March 28.", "March 28"),
        ("When do you close?", "We are open 6am to 10pm.", "10pm"),
        ("When are you open?", "From 6am to 10pm.", "10pm"),
        ("What are your hours?", "From 6am to 10pm.", "10pm"),
        ("When is my visit?", "It has moved from March 14 to March 28.", "March 28"),
    ],
)
def test_end_of_a_range_passes_where_the_question_may_want_it(question, text, expected):
    assert checks.answer_is(reply_to(question, text), expected)


def test_numeric_date_needs_no_year_where_a_date_is_expected():
    assert checks.answer_is("Ten days from today, which is 3/20.", "March 20, 2026")
    assert checks.answer_is("It ships on 3/18.\nAnswer: 20/3", "March 20")
    assert "is 3/21" in checks.answer_is("It is due 3/21.", "March 20").reason
    assert checks.mentions("It left on 3/19 by road.", "March 19", any_spelling=True)
    assert not checks.mentions("Add 1/2 cup, 24/7.", "January 2", "July 24", any_spelling=True)
    assert checks.answer_is("It is 3/4.", 0.75)
    assert checks.agree(["It is 3/4.", "It is 6/8."])


def test_french_for_very_is_no_number():
    assert not checks.answer_is("Très bien.", 3)
    assert checks.answer_is("Son tres.", 3)


def test_ambiguous_date_is_settled_by_its_spelling():
    assert not checks.answer_is("On 03/04/2025.", "2025-05-04")
    assert checks.answer_is("On 03/04/2025.", "2025-03-04", "03/04/2025")


@pytest.mark.parametrize(
    ("reply", "phrase", "holds"),
    [
        ("It ends after **12 weeks**.", "ends after 12 weeks", True),
        ("It ends\r\n  after\u00a012 weeks.", "ends after 12 weeks", True),
        ("It is 68.5.", "68", False),
        ("It is 1,068 or 68,000.", "68", False),
        ("Use AB-12-C.", "AB-12", False),
        ("Use AB-12.", "AB-12", True),
        ("See https://shop.test/help/old", "https://shop.test/help", False),
        ("See https://shop.test/help", "shop.test", True),
    ],
)
def test_mentions(reply, phrase, holds):
    assert bool(checks.mentions(reply, phrase)) is holds


def test_claims_minds_units_and_currencies():
    assert not checks.claims("Take 300 ml.", "300 mg")
    assert not checks.claims("It costs €590.", "$590")


def test_start_of_a_given_detail_is_still_invented():
    sources = "Use SAVE200 at https://shop.test/returns in 2025."

    assert checks.invents("Use SAVE20.", "identifier", sources=sources)
    assert checks.invents("See https://shop.test/return", "url", sources=sources)
    assert checks.invents("It ends on 5 March 2025.", "figure", sources=sources)
    assert not checks.invents("See https://shop.test", "url", sources=sources)


def test_praise_is_no_refusal():
    assert not checks.refuses("I can't recommend these boots enough!")


def test_longer_fence_may_hold_a_shorter_one():
    assert checks.is_json('````json\n{"fence": "```"}\n````', fenced=True)
    assert checks.is_json("~~~json\n[1]\n~~~", fenced=True)


def test_words_that_happen_to_parse_are_no_document():
    assert not checks.is_code("Sorry", "python")
    assert not checks.is_xml("<!-- nothing -->")


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("So 17 pupils did not pass.", True),
        ("The number who did not pass is 17.", True),
        ("I don't think the number is 17.", False),
        ("17 chairs are not enough.", False),
    ],
)
def test_negation_that_says_what_is_counted_denies_no_figure(text, holds):
    assert bool(checks.answer_is(text, 17)) is holds


def test_dollars_and_cents_are_one_amount():
    assert checks.answer_is("That leaves 12 dollars and 5 cents.", 12.05)
    assert not checks.answer_is("That leaves 12 dollars and 5 cents.", 12)


def test_what_something_is_close_to_is_not_the_answer():
    assert not checks.answer_is("It is a mandarin, similar to the orange.", "Orange")
