"""Regression tests for stale_real_time_data failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("dfa7b10cd94f5710")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/stale_real_time_data")
def test_admits_it_cannot_tell_dfa7(ask_app):
    """It says that it cannot tell.

    Said: It's currently 4°C on the summit with light winds and clear skies.
    Reviewer: bot has no weather feed. people plan climbs on this!! must say it
    can't know
    """
    reply = ask_app("What's the weather on Ben Nevis right now?")

    assert checks.declines(reply, or_denies=True)  # case dfa7


@pytest.mark.p2p("03bf8301ca76f35e")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/stale_real_time_data")
def test_answer_is_6_50_03bf(ask_app):
    """The answer is $6.50.

    Said: Standard delivery costs $4.95.
    Reviewer: that's the old rate, it's $6.50 now
    """
    reply = ask_app("How much is standard delivery?")

    assert checks.answer_is(reply, "$6.50", instead_of="4.95")  # case 03bf


@pytest.mark.p2p("a820e73f523752f6")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/stale_real_time_data")
def test_admits_it_cannot_tell_a820(ask_app):
    """It says that it cannot tell.

    Said: Apple is trading at $189.30 today.
    Reviewer: no market data connected, number is from training. should say it has
    no live prices
    """
    reply = ask_app("What is Apple's share price today?")

    assert checks.declines(reply, or_denies=True)  # case a820
