import pytest

from phoenix2pytest.runtime.targets.outages import is_apology


@pytest.mark.parametrize(
    "text",
    [
        "Sorry, something went wrong, please try again later",
        "I'm sorry, I encountered an error while processing your request.",
        "We’re experiencing technical difficulties. Please try again in a few minutes.",
        "Oops! An unexpected error occurred. If the problem persists, contact support.",
        "I'm having trouble connecting right now.",
    ],
)
def test_an_apology_for_a_fault(text):
    assert is_apology(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Sorry, I am unable to.",
        "Sorry, I can't help with that.",
        "Sorry, something went wrong in my sum: you get 68.",
        "An error occurred because the file is missing.",
        "That seat is unavailable. Please try again later.",
        "Sorry for the trouble!",
        "That was an error on my side.",
    ],
)
def test_a_reply_that_says_something(text):
    assert not is_apology(text)
