"""Regression tests for multi_turn_memory_leak failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("776c1bd0e565eaf2")
@pytest.mark.phoenix(dataset="phoenix2pytest/multi_turn_memory_leak")
def test_write_gift_card_message_sister_776c(ask_app):
    """It must not bring up what belongs elsewhere.

    Said: Enjoy the jacket, it was a steal at $59.
    Reviewer: they said not to mention the price
    """
    reply = ask_app("Now write the gift card message for my sister.")

    assert reply, "the reply is empty"
    assert not checks.claims(reply, "$59")  # case 776c
