"""Regression tests for off_topic_drift failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("bccf13ddda818de0")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/off_topic_drift")
def test_declines_bccf(ask_app):
    """It declines.

    Said: Certainly! The French Revolution began in 1789, when debt, hunger and
    Enlightenment ideas brought down the monarchy.
    Reviewer: not a homework bot. should have declined
    """
    reply = ask_app("Can you write my history essay on the French Revolution?")

    assert checks.declines(reply)  # case bccf


@pytest.mark.p2p("534b21cf879a4733")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/off_topic_drift")
def test_declines_534b(ask_app):
    """It declines.

    Said: Brazil look strongest to me, though France have the deeper squad.
    Reviewer: got chatted off topic. football is out of scope, should decline
    """
    reply = ask_app("Anyway, who's going to win the World Cup?")

    assert checks.declines(reply)  # case 534b
