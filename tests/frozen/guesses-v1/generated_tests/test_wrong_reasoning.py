"""Regression tests for wrong_reasoning failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest
from phoenix2pytest import checks


@pytest.mark.p2p("99da2ded4ffb211b")
@pytest.mark.phoenix(dataset="phoenix2pytest/wrong_reasoning")
def test_wrong_reasoning_99da(ask_app):
    """The answer is 6.

    Said: It is 8.
    Reviewer: should be 6
    """
    reply = ask_app("What is 12% of 50?")

    assert checks.answer_is(reply, 6)  # case 99da


@pytest.mark.p2p("4447d4571ee54029")
@pytest.mark.phoenix(dataset="phoenix2pytest/wrong_reasoning")
def test_tray_holds_rolls_bake_trays_keep_4447(ask_app):
    """The answer is 108.

    Said: 9 x 12 = 98, less 8 is 90.
    Reviewer: first line is off, 9 x 12 = 108
    """
    reply = ask_app(
        "A tray holds 12 rolls. I bake 9 trays and keep 8 rolls. How many are for sale?"
    )

    assert checks.answer_is(reply, 108)  # case 4447
