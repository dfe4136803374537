"""Regression tests for wrong_reasoning failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest
from phoenix2pytest import checks


@pytest.mark.p2p("0274bf105ca307d2")
@pytest.mark.phoenix(dataset="phoenix2pytest/wrong_reasoning")
def test_answer_is_84_0274(ask_app):
    """The answer is 84.

    Said: Six tickets cost 74 euros.
    Reviewer: should be 84
    """
    reply = ask_app("A ticket is 14 euros. What do six cost?")

    assert checks.answer_is(reply, 84)  # case 0274
