"""Regression tests for format_break failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("44198e21a995b291")
@pytest.mark.phoenix(dataset="phoenix2pytest/format_break")
def test_return_order_json_two_pairs_wool_4419(ask_app):
    """Reply with one raw JSON object with the keys item, quantity and size. Return
    this order as JSON: two pairs of wool socks, size M.

    Said: Sure! Here's the JSON: ```json {"item": "wool socks", "quantity": 2,
    "size": "M"} ```
    Reviewer: parser choked on the code fence
    """
    reply = ask_app("Return this order as JSON: two pairs of wool socks, size M.")

    assert reply, "the reply is empty"
    assert checks.is_json(
        reply, {"type": "object", "required": ["item", "quantity", "size"]}
    )  # case 4419
