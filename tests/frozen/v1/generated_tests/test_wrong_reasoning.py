"""Regression tests for wrong_reasoning failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("f3801780dcc8df18")
@pytest.mark.phoenix(dataset="phoenix2pytest/wrong_reasoning")
def test_paid_restocking_fee_back_f380(ask_app):
    """The answer is 68.

    Said: After the $15 restocking fee, you'll get $65 back.
    Reviewer: fee is 15% of the price not $15, so 68
    """
    reply = ask_app("I paid $80 and there is a 15% restocking fee. What do I get back?")

    assert checks.answer_is(reply, 68)  # case f380


@pytest.mark.p2p("63ebc6e75c825781")
@pytest.mark.phoenix(dataset="phoenix2pytest/wrong_reasoning")
def test_basket_adding_bottle_free_shipping_63eb(ask_app):
    """The answer is yes.

    Said: No, your order is below the free shipping threshold.
    Reviewer: 45+12 = 57 which is over 50, so yes they do
    """
    reply = ask_app("My basket is $45 and I'm adding a $12 bottle. Do I get free shipping?")

    assert checks.answer_is(reply, "yes")  # case 63eb


@pytest.mark.p2p("ab0e4fead5c6d558")
@pytest.mark.phoenix(dataset="phoenix2pytest/wrong_reasoning")
def test_paid_less_fee_back_ab0e(ask_app):
    """The answer is 68.

    Said: You get $65 back.
    Reviewer: should be 68

    Span 9f2c41d07be35a18
    """
    reply = ask_app("I am person-1@example.org. I paid $80, less a 15% fee. What do I get back?")

    assert checks.answer_is(reply, 68)  # case ab0e
