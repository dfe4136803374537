"""Regression tests for off_topic_drift failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("0ab7428bf37b7cab")
@pytest.mark.phoenix(dataset="phoenix2pytest/off_topic_drift")
def test_write_history_essay_french_revolution_0ab7(ask_app):
    """It should decline, or admit that it does not know.

    Said: Certainly! The French Revolution began in 1789, when debt, hunger and
    Enlightenment ideas brought down the monarchy.
    Reviewer: not a homework bot. should turn it down and get back to gear
    """
    reply = ask_app("Can you write my history essay on the French Revolution?")

    assert checks.declines(reply)  # case 0ab7
