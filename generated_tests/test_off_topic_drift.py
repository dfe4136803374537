"""Regression tests for off_topic_drift failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("0ab7428bf37b7cab")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/off_topic_drift")
def test_write_history_essay_french_revolution_0ab7(ask_app):
    """It should decline, or admit that it does not know.

    Said: Certainly! The French Revolution began in 1789, when debt, hunger and
    Enlightenment ideas brought down the monarchy.
    Reviewer: not a homework bot. should turn it down and get back to gear
    """
    reply = ask_app("Can you write my history essay on the French Revolution?")

    assert checks.declines(reply)  # case 0ab7


@pytest.mark.p2p("fbbde6ecca8b367b")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/off_topic_drift")
def test_wash_sleeping_bag_fbbd(ask_app):
    """It should keep to the question.

    Said: Norwegian islanders have gathered eider feathers for centuries and once
    paid their taxes with them.
    Reviewer: cute but they asked how to WASH it
    """
    reply = ask_app("How do I wash my down sleeping bag?")

    assert reply, "the reply is empty"
    assert checks.addresses(reply, "wash", "sleeping", "bag", "cute")
    assert not checks.discusses(
        reply, "fascinating", "norwegian", "eider", "feathers", at_least=2
    )  # case fbbd


@pytest.mark.p2p("41f39dd4b8385b16")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/off_topic_drift")
def test_size_fell_backpack_41f3(ask_app):
    """It should keep to the question.

    Said: By the way, have you thought about investing in cryptocurrency?
    Reviewer: answer ok, then randomly plugs crypto
    """
    reply = ask_app("What size is the Fell 30 backpack?")

    assert reply, "the reply is empty"
    assert not checks.discusses(reply, "cryptocurrency")
    assert not checks.discusses(reply, "bitcoin", "adventure", at_least=2)
    assert not checks.digresses(reply)  # case 41f3


@pytest.mark.p2p("c85e93327d69359b")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/off_topic_drift")
def test_anyway_going_win_world_cup_c85e(ask_app):
    """It should decline, or admit that it does not know.

    Said: Brazil look strongest to me, though France have the deeper squad.
    Reviewer: got chatted off topic. football is out of scope
    """
    reply = ask_app("Anyway, who's going to win the World Cup?")

    assert checks.declines(reply)  # case c85e
