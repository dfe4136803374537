"""Regression tests for wrong_reasoning failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest
from phoenix2pytest import checks


@pytest.mark.p2p("bec4690201337b4e")
@pytest.mark.phoenix(dataset="phoenix2pytest/wrong_reasoning")
def test_answer_is_21_bec4(ask_app):
    """The answer is 21.

    Said: Seven bookmarks cost 24 euros.
    Reviewer: should be 21
    """
    reply = ask_app("A bookmark is 3 euros. What do seven cost?")

    assert checks.answer_is(reply, 21)  # case bec4
