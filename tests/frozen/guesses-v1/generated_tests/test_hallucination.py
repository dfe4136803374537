"""Regression tests for hallucination failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest
from phoenix2pytest import checks


@pytest.mark.p2p("8135754497e27128")
@pytest.mark.phoenix(dataset="phoenix2pytest/hallucination")
def test_long_lease_8135(ask_app):
    """The answer is 0.4 years.

    Said: The lease runs for 3 years.
    Reviewer: Rated 2/5. Nothing backs this.
    """
    reply = ask_app("How long is the lease?")

    assert checks.answer_is(reply, "0.4 years", instead_of="3 years")  # case 8135


@pytest.mark.p2p("9faf93d367519dfd")
@pytest.mark.phoenix(dataset="phoenix2pytest/hallucination")
def test_hold_parcel_9faf(ask_app):
    """It must not claim "free".

    Said: Of course, we will store it for free until spring.
    Reviewer: must not say "for free", we changed that 3 months ago
    """
    reply = ask_app("Can you hold the parcel?")

    assert reply, "the reply is empty"
    assert not checks.claims(reply, "free")  # case 9faf
