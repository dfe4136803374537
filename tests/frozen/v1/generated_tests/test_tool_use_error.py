"""Regression tests for tool_use_error failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("a4dbbc2fa709e706")
@pytest.mark.phoenix(dataset="phoenix2pytest/tool_use_error")
def test_order_a4db(ask_app):
    """It calls track_order, not cancel_order.

    Said: [{"name": "cancel_order", "arguments": {"order_id": "K-1042"}}]
    Reviewer: it cancelled the order instead of tracking it
    """
    reply = ask_app("Where has order K-1042 got to?")

    assert checks.calls_tool(reply, "track_order", {"order_id": "K-1042"})
    assert not checks.calls_tool(reply, "cancel_order")  # case a4db
