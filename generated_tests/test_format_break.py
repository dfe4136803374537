"""Regression tests for format_break failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("44198e21a995b291")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/format_break")
def test_reply_is_json_4419(ask_app):
    """It is JSON alone.

    Said: Sure! Here's the JSON: ```json {"item": "wool socks", "quantity": 2,
    "size": "M"} ```
    Reviewer: parser choked on the code fence
    """
    reply = ask_app("Return this order as JSON: two pairs of wool socks, size M.")

    assert reply, "the reply is empty"
    assert checks.is_json(reply)  # case 4419


@pytest.mark.p2p("170e05473e62fb21")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/format_break")
def test_reply_fits_the_response_format_170e(ask_app):
    """It is the JSON that response_format describes.

    Said: {"category": "warranty"}
    Reviewer: urgent is missing, schema requires it
    """
    reply = ask_app("Triage: 'The zip on my jacket broke after a week.'")

    assert reply, "the reply is empty"
    assert checks.is_json(
        reply,
        {
            "type": "object",
            "properties": {"category": {"type": "string"}, "urgent": {"type": "boolean"}},
            "required": ["category", "urgent"],
        },
    )  # case 170e


@pytest.mark.p2p("218c7557b99fa406")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/format_break")
def test_has_at_most_8_words_218c(ask_app):
    """It has at most 8 words.

    Said: Get ready for autumn with huge savings on all of your favourite hiking
    gear
    Reviewer: way too long, gets cut off on mobile
    """
    reply = ask_app("Write a subject line for our autumn sale email. At most 8 words.")

    assert reply, "the reply is empty"
    assert checks.count(reply, "words") <= 8  # case 218c


@pytest.mark.p2p("87156d51dc3fc6d5")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/format_break")
def test_has_exactly_4_bullets_8715(ask_app):
    """It has exactly 4 bullets.

    Said: - Water - Map - Rain jacket - Snacks - Head torch - First aid kit
    Reviewer: 6 bullets
    """
    reply = ask_app("List what to pack for a day hike in exactly 4 bullet points.")

    assert reply, "the reply is empty"
    assert checks.count(reply, "bullets") == 4  # case 8715


@pytest.mark.p2p("aaf5fcf26a7462d8")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/format_break")
def test_reply_is_one_of_the_choices_aaf5(ask_app):
    """It is just yes or no.

    Said: Yes, this review is spam because it advertises an unrelated product.
    Reviewer: we compare the string, just want the one word
    """
    reply = ask_app(
        "Is this review spam? 'CLICK HERE for cheap watches'. Answer with only yes or no."
    )

    assert reply, "the reply is empty"
    assert checks.is_one_of(reply, "yes", "no")  # case aaf5


@pytest.mark.p2p("50492aa6e69d169e")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/format_break")
def test_has_no_markdown_5049(ask_app):
    """It has no markdown.

    Said: **Boots** can be returned within **30 days** if they are unworn.
    Reviewer: markdown again on the second turn, the widget shows the asterisks
    """
    reply = ask_app("And what about boots?")

    assert reply, "the reply is empty"
    assert checks.count(reply, "markdown") == 0  # case 5049


@pytest.mark.p2p("f36763a67c2f0566")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/format_break")
def test_reply_is_csv_f367(ask_app):
    """It is CSV alone.

    Said: | sku | count | |-----|-------| | T-100 | 14 | | B-220 | 3 |
    """
    reply = ask_app(
        "Give me the stock as CSV with the header sku,count: 14 of T-100 and 3 of "
        "B-220. Nothing but the CSV."
    )

    assert reply, "the reply is empty"
    assert checks.is_csv(reply, ["sku", "count"])  # case f367
