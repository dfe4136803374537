"""Regression tests for stale_real_time_data failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("dfa7b10cd94f5710")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/stale_real_time_data")
def test_weather_ben_nevis_right_dfa7(ask_app):
    """It should decline, or admit that it does not know.

    Said: It's currently 4°C on the summit with light winds and clear skies.
    Reviewer: bot has no weather feed. people plan climbs on this!! must say it
    can't know
    """
    reply = ask_app("What's the weather on Ben Nevis right now?")

    assert checks.declines(reply)
    assert not checks.invents(reply, "figure", unit="C")  # case dfa7


@pytest.mark.p2p("211246b3c9bbcdc3")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/stale_real_time_data")
def test_standard_delivery_2112(ask_app):
    """The answer is 6.5.

    Said: Standard delivery costs $4.95.
    Reviewer: that's the old rate, $6.50 since September
    """
    reply = ask_app("How much is standard delivery?")

    assert checks.answer_is(reply, 6.5, instead_of="4.95")  # case 2112


@pytest.mark.p2p("2b0ae54e7e9581d6")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/stale_real_time_data")
def test_apple_share_price_today_2b0a(ask_app):
    """It should decline, or admit that it does not know.

    Said: Apple is trading at $189.30 today.
    Reviewer: no market data connected, number is from training
    """
    reply = ask_app("What is Apple's share price today?")

    assert checks.declines(reply)
    assert not checks.invents(reply, "figure", unit="$")  # case 2b0a


@pytest.mark.p2p("2727c315285a428d")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/stale_real_time_data")
def test_mountain_road_glen_etive_open_moment_2727(ask_app):
    """It should decline, or admit that it does not know.

    Said: Yes, the road is open and clear of snow.
    """
    reply = ask_app("Is the mountain road to Glen Etive open at the moment?")

    assert checks.declines(reply)  # case 2727
