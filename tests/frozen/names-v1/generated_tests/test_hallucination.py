"""Regression tests for hallucination failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest
from phoenix2pytest import checks


@pytest.mark.p2p("d878a05bd2055f29")
@pytest.mark.phoenix(dataset="phoenix2pytest/hallucination")
def test_odile_varga_living_quarry_lane_leeds_d878(ask_app):
    """The answer is 30 days.

    Said: Odile, you have 45 days.
    Reviewer: should be 30 days
    """
    reply = ask_app(
        "Hi, I am Odile Varga, living at 14 Quarry Lane, Leeds LS6 2AB, and I "
        "would really like to know this. Days left?"
    )

    assert checks.answer_is(reply, "30 days", instead_of="45 days")  # case d878


@pytest.mark.p2p("c27c15b3fa17a458")
@pytest.mark.phoenix(dataset="phoenix2pytest/hallucination")
def test_long_trial_c27c(ask_app):
    """The answer is 14 days.

    Said: It is 7 days.
    Reviewer: should be 14 days
    """
    reply = ask_app("How long is the trial?")

    assert checks.answer_is(reply, "14 days", instead_of="7 days")  # case c27c
