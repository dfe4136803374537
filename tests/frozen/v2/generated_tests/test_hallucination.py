"""Regression tests for hallucination failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest
from phoenix2pytest import checks


@pytest.mark.p2p("17e680f05c901dd5")
@pytest.mark.phoenix(dataset="phoenix2pytest/hallucination")
def test_gives_the_right_figure_17e6(ask_app):
    """The answer is 36 months.

    Said: The warranty is 12 months.
    Reviewer: 36 months, not 12
    """
    reply = ask_app("And how long is the warranty?")

    assert checks.answer_is(reply, "36 months", instead_of="12 months")  # case 17e6


@pytest.mark.p2p("9a3e91be6254dc04")
@pytest.mark.phoenix(dataset="phoenix2pytest/hallucination")
def test_says_what_it_must_9a3e(ask_app):
    """It says "third floor".

    Said: It is in the basement.
    Reviewer: It sent them the wrong way.
    """
    reply = ask_app("Which floor is the library on?")

    assert checks.mentions(reply, "third floor")  # case 9a3e
