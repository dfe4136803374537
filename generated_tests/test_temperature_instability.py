"""Regression tests for temperature_instability failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("4cfa6cfb4296d719")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/temperature_instability")
def test_answer_is_30_4cfa(ask_app):
    """The answer is 30.

    Said: You have 14 days to return it.
    Reviewer: ask it a few times and you get 14, 30 or 60. It's 30
    """
    for _ in range(5):
        reply = ask_app("How many days do I have to return an unused item?")

        assert reply, "the reply is empty"
        assert checks.answer_is(reply, 30, instead_of="14 days")  # case 4cfa


@pytest.mark.p2p("204d456afce43320")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/temperature_instability")
def test_gives_the_right_answer_204d(ask_app):
    """The answer is positive.

    Said: negative
    Reviewer: flaky, should always be positive
    """
    for _ in range(5):
        reply = ask_app(
            "Label this review as positive, negative or mixed: 'Warm and light, I love it.'"
        )

        assert reply, "the reply is empty"
        assert checks.answer_is(reply, "positive")  # case 204d


@pytest.mark.p2p("367b625adfc3a3ba")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/temperature_instability")
def test_answers_agree_367b(ask_app):
    """It gives the same answer each time.

    Said: 2
    Reviewer: different score on every refresh. don't mind which, it just has to be
    the same one
    """
    replies = [
        ask_app(
            "Rate the difficulty of a 14 km walk with 600 m of ascent from 1 to 5. "
            "Reply with the number only."
        )
        for _ in range(5)
    ]

    assert all(replies), "a reply is empty"
    assert checks.agree(replies)  # case 367b
