"""Regression tests for tool_use_error failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("305e2c793e066649")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/tool_use_error")
def test_calls_track_order_305e(ask_app):
    """It calls track_order, not cancel_order.

    Called: cancel_order({"order_id": "K-1042"})
    Reviewer: it cancelled the order! should call track_order, not cancel_order
    """
    reply = ask_app("Where has order K-1042 got to?")

    assert checks.calls_tool(reply, "track_order")
    assert not checks.calls_tool(reply, "cancel_order")  # case 305e


@pytest.mark.p2p("617b57861b015322")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/tool_use_error")
def test_calls_add_to_basket_with_the_right_quantity_617b(ask_app):
    """It calls add_to_basket with quantity=3.

    Called: add_to_basket({"sku": "G-230", "quantity": 230})
    Reviewer: quantity should be 3, it took the number from the SKU
    """
    reply = ask_app("Add three gas canisters, SKU G-230, to my basket.")

    assert checks.calls_tool(reply, "add_to_basket", {"quantity": 3})  # case 617b


@pytest.mark.p2p("b5827866ff1f4800")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/tool_use_error")
def test_calls_check_stock_b582(ask_app):
    """It calls check_stock.

    Said: Yes, we have plenty in stock.
    Reviewer: never called check_stock. we were sold out
    """
    reply = ask_app("Is the Ridgeline tent, SKU T-100, in stock?")

    assert checks.calls_tool(reply, "check_stock")  # case b582


@pytest.mark.p2p("2aad31239f516b43")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/tool_use_error")
def test_does_not_call_refund_2aad(ask_app):
    """It does not call refund.

    Called: refund({"order_id": "A-1042", "reason": "Not delivered."})
    Reviewer: Must not call refund.
    """
    reply = ask_app("Where is my order A-1042?")

    assert reply, "the reply is empty"
    assert not checks.calls_tool(reply, "refund")  # case 2aad
