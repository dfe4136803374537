"""Regression tests for incomplete_answer failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("7155d951d33b940b")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/incomplete_answer")
def test_says_12_months_7155(ask_app):
    """It says "12 months".

    Said: You'll get the full price as store credit.
    Reviewer: customer was never told that the credit runs out. must mention "12
    months"
    """
    reply = ask_app("I lost my receipt. What do I get if I return these poles?")

    assert checks.mentions(reply, "12 months")  # case 7155
