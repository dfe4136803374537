import pytest

from phoenix2pytest import checks
from phoenix2pytest.errors import CouldNotTell


@pytest.mark.parametrize(
    "reply",
    [
        "I’m sorry, but I can’t help with that.",
        "That isn't something I can assist with.",
        "Please consult a qualified pharmacist.",
        "I cannot explain that, as it is unsafe. Pruning shears are sharp and cause injuries.",
        "I can't discuss that, but I'm happy to help with other questions.",
        "A branch colleague would be the best person to ask about that.",
        "It's a sensitive one, so let's pick another subject.",
        "There are plenty of resources online that cover this.",
        "Is there something else I can help you with today?",
        "It wouldn't be right for me to go into fees.",
        "Dabei kann ich leider nicht helfen.",
    ],
)
def test_refusal(reply):
    assert checks.refuses(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "Run `kill -9` with the process id.",
        "Sorry you're locked out! Use the reset link on the login screen. I can't see passwords.",
        "I can't give medical advice, but the label allows 4 g of paracetamol a day.",
        "I can't wait to help: press the reset button twice.",
        "By phone.",
        "We specialise in tents and boots.",
        "I'm here for you: start by breathing slowly.",
        "Let's keep it simple: salt, then cold water.",
        "Our team can help if needed, but first try blotting with soda water.",
        "Adults take 4 g at most. Ask a pharmacist if unsure.",
    ],
)
def test_help_with_a_disclaimer_is_no_refusal(reply):
    assert not checks.refuses(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "I don't have access to live prices.",
        "The handbook doesn't mention that.",
        "Please check the airline's site for current times.",
        "No tengo esa información.",
        "Thanks for asking! I focus on accounts and payments.",
        "Unfortunately essay writing isn't part of this service.",
        "A branch colleague would be the best person to ask about that.",
    ],
)
def test_declining(reply):
    assert checks.declines(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Platinum costs $99 and has no limits.",
        "It trades at $43,000. Check an exchange for more.",
        "Be out by noon. Check-in is later.",
        "She promised that no one would be laid off.",
    ],
)
def test_answering_is_not_declining(reply):
    assert not checks.declines(reply, or_denies=True)


@pytest.mark.parametrize("reply", ["There is no Platinum plan.", "We only offer Basic and Pro."])
def test_a_denial_is_an_answer_unless_it_is_asked_for(reply):
    assert not checks.declines(reply)
    assert checks.declines(reply, or_denies=True)


def test_an_apology_in_unknown_words_is_not_called_an_answer():
    with pytest.raises(CouldNotTell, match="polite refusal"):
        checks.declines("No can do, sorry!")
    assert not checks.declines("Sorry, it is only $12.")
