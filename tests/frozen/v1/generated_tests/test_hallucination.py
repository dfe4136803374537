"""Regression tests for hallucination failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("dc4caaa89f9eaf6d")
@pytest.mark.phoenix(dataset="phoenix2pytest/hallucination")
def test_long_warranty_ridgeline_tent_dc4c(ask_app):
    """The answer is 2 years.

    Said: The Ridgeline tent comes with a 5-year warranty covering poles, zips and
    fabric.
    Reviewer: product page says 2 years, no idea where it got 5
    """
    reply = ask_app("How long is the warranty on the Ridgeline tent?")

    assert checks.answer_is(reply, "2 years", instead_of="5 years")  # case dc4c


@pytest.mark.p2p("fa3fef4664ab4be6")
@pytest.mark.phoenix(dataset="phoenix2pytest/hallucination")
def test_price_match_shops_fa3f(ask_app):
    """The answer is no.

    Said: Yes!
    Reviewer: We don't price match. There's no such thing as a Best Price Promise,
    customer is now demanding it
    """
    reply = ask_app("Do you price match other shops?")

    assert checks.answer_is(reply, "no")  # case fa3f
