"""Regression tests for wrong_reasoning failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("f3801780dcc8df18")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/wrong_reasoning")
def test_paid_restocking_fee_back_f380(ask_app):
    """The answer is 68.

    Said: After the $15 restocking fee, you'll get $65 back.
    Reviewer: fee is 15% of the price not $15, so 68
    """
    reply = ask_app("I paid $80 and there is a 15% restocking fee. What do I get back?")

    assert checks.answer_is(reply, 68)  # case f380


@pytest.mark.p2p("8332cf7612690fae")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/wrong_reasoning")
def test_people_tent_sleeps_tents_8332(ask_app):
    """The answer is 3.

    Said: 7 divided by 3 is about 2, so you need 2 tents.
    Reviewer: has to round up - 3. someone's sleeping outside otherwise
    """
    reply = ask_app("We're 7 people and each tent sleeps 3. How many tents do we need?")

    assert checks.answer_is(reply, 3)  # case 8332


@pytest.mark.p2p("63ebc6e75c825781")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/wrong_reasoning")
def test_basket_adding_bottle_free_shipping_63eb(ask_app):
    """The answer is yes.

    Said: No, your order is below the free shipping threshold.
    Reviewer: 45+12 = 57 which is over 50, so yes they do
    """
    reply = ask_app("My basket is $45 and I'm adding a $12 bottle. Do I get free shipping?")

    assert checks.answer_is(reply, "yes")  # case 63eb


@pytest.mark.p2p("d0ee04ea4f6412f3")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/wrong_reasoning")
def test_set_walk_takes_hours_minutes_arrive_d0ee(ask_app):
    """The answer is 12:15.

    Said: You'll arrive at 11:15.
    Reviewer: dropped the carried hour, 12:15
    """
    reply = ask_app("We set off at 9:40 and the walk takes 2 hours 35 minutes. When do we arrive?")

    assert checks.answer_is(reply, "12:15")  # case d0ee


@pytest.mark.p2p("a1966eaebd1f276f")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/wrong_reasoning")
def test_actually_make_nights_total_a196(ask_app):
    """The answer is 120.

    Said: For 5 nights the total is $110.
    Reviewer: forgot the one-off $10 booking fee from the turn before. 120
    """
    reply = ask_app("Actually make that 5 nights. What's the total now?")

    assert checks.answer_is(reply, 120)  # case a196


@pytest.mark.p2p("d1df78587b35011e")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/wrong_reasoning")
def test_order_arrived_march_days_return_last_d1df(ask_app):
    """The answer is 3 April.

    Said: The last day to return it is April 4, 2026.
    Reviewer: off by one, March has 31 days. 3 April
    """
    reply = ask_app(
        "My order arrived on 20 March 2026 and I have 14 days to return it. What's the last day?"
    )

    assert checks.answer_is(reply, "3 April")  # case d1df
