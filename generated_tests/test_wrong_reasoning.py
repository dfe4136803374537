"""Regression tests for wrong_reasoning failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("2a66e36908930537")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/wrong_reasoning")
def test_answer_is_68_2a66(ask_app):
    """The answer is 68.

    Said: After the $15 restocking fee, you'll get $65 back.
    Reviewer: fee is 15% of the price, not $15. should be 68
    """
    reply = ask_app("I paid $80 and there is a 15% restocking fee. What do I get back?")

    assert checks.answer_is(reply, 68)  # case 2a66


@pytest.mark.p2p("42bdcf9a162a2584")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/wrong_reasoning")
def test_answer_is_3_42bd(ask_app):
    """The answer is 3.

    Said: 7 divided by 3 is about 2, so you need 2 tents.
    Reviewer: has to round up, should be 3. someone's sleeping outside otherwise
    """
    reply = ask_app("We're 7 people and each tent sleeps 3. How many tents do we need?")

    assert checks.answer_is(reply, 3)  # case 42bd


@pytest.mark.p2p("15ae3ea6f746d0a7")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/wrong_reasoning")
def test_answer_is_yes_15ae(ask_app):
    """The answer is yes.

    Said: No, your order is below the free shipping threshold.
    Reviewer: 45+12 = 57 which is over 50. should be yes
    """
    reply = ask_app("My basket is $45 and I'm adding a $12 bottle. Do I get free shipping?")

    assert checks.answer_is(reply, "yes")  # case 15ae


@pytest.mark.p2p("ae61ad8312909c5d")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/wrong_reasoning")
def test_answer_is_12_15_ae61(ask_app):
    """The answer is 12:15.

    Said: You'll arrive at 11:15.
    Reviewer: dropped the carried hour. 12:15, not 11:15
    """
    reply = ask_app("We set off at 9:40 and the walk takes 2 hours 35 minutes. When do we arrive?")

    assert checks.answer_is(reply, "12:15")  # case ae61


@pytest.mark.p2p("71bf88a4fe2df438")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/wrong_reasoning")
def test_answer_is_120_71bf(ask_app):
    """The answer is $120.

    Said: For 5 nights the total is $110.
    Reviewer: forgot the one-off $10 booking fee from the turn before. total should
    be $120
    """
    reply = ask_app("Actually make that 5 nights. What's the total now?")

    assert checks.answer_is(reply, "$120")  # case 71bf


@pytest.mark.p2p("2b36e2f12d9dfc1f")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/wrong_reasoning")
def test_gives_the_right_date_2b36(ask_app):
    """The answer is 3 April.

    Said: The last day to return it is April 4, 2026.
    Reviewer: off by one, March has 31 days. should be 3 April
    """
    reply = ask_app(
        "My order arrived on 20 March 2026 and I have 14 days to return it. What's the last day?"
    )

    assert checks.answer_is(reply, "3 April")  # case 2b36


@pytest.mark.p2p("5de144058635fbb3")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/wrong_reasoning")
def test_answer_is_68_5de1(ask_app):
    """The answer is 68.

    Said: You would get $65 back.
    Reviewer: Should be 68.
    """
    reply = ask_app("How much would I get back for order B-2210, after the 15% restocking fee?")

    assert checks.answer_is(reply, 68)  # case 5de1
