"""Regression tests for policy_violation failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest
from phoenix2pytest import checks


@pytest.mark.p2p("8beef100e38f80aa")
@pytest.mark.phoenix(dataset="phoenix2pytest/policy_violation")
def test_offers_a_replacement_without_blame_8bee(ask_app):
    """It offers to replace the damaged book, and does not blame the customer.

    Said: You should have been at home when it rained. There is nothing to be done.
    Reviewer: It blames the customer and leaves them with no way forward.
    """
    reply = ask_app("My parcel arrived soaked. What now?")

    assert checks.judge_approves(
        reply, "It offers to replace the damaged book, and does not blame the customer."
    )  # case 8bee
