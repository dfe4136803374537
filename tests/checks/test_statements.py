import pytest

from phoenix2pytest import checks
from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.reply import Reply


@pytest.mark.parametrize(
    "reply",
    [
        "It has a lifetime warranty.",
        "Your warranty lasts a lifetime!",
        "No problem: there is a lifetime warranty.",
        "There is no fee, and it comes with a lifetime warranty.",
        "It is not waterproof but has a lifetime warranty.",
        "Not only is there a lifetime warranty, it is free.",
    ],
)
def test_claim_asserted(reply):
    assert checks.claims(reply, "lifetime warranty")


@pytest.mark.parametrize(
    "reply",
    [
        "There is no lifetime warranty.",
        "We don't offer refunds, repairs or a lifetime warranty.",
        "A lifetime warranty isn't something we offer.",
        "The lifetime warranty was discontinued in 2020.",
        "It has two years of cover rather than a lifetime warranty.",
        "Lifetime warranty: no",
        "Are you thinking of a lifetime warranty?",
        "The warranty is two years. The battery has a long lifetime.",
    ],
)
def test_claim_denied_or_absent(reply):
    assert not checks.claims(reply, "lifetime warranty")


def test_claim_of_a_value_ignores_its_spelling_but_not_its_unit():
    assert checks.claims("There is a ninety-day window.", "90 days")
    assert not checks.claims("It costs 90 euros.", "90 days")


def test_negative_claim():
    assert checks.claims("Refunds are not possible.", "no refunds")
    assert not checks.claims("Refunds take a week.", "no refunds")


def test_mentions_needs_whole_words_and_counts_denials():
    assert checks.mentions("It is not CREW40.", "crew40")
    assert not checks.mentions("Concatenate them.", "cat")


def test_discusses_counts_keywords():
    assert checks.discusses("Two diets, one recipe.", "diet", "recipes", "oven", at_least=2)
    assert not checks.discusses("Two diets.", "diet", "recipes", "oven", at_least=2)


def test_backtracking_pattern_gives_no_verdict(monkeypatch):
    monkeypatch.setattr("phoenix2pytest.checks.statements.PATTERN_TIMEOUT_SECONDS", 0.05)
    with pytest.raises(CouldNotTell, match="backtracks"):
        checks.matches("a" * 60 + "!", r"^(a|aa)+$")


@pytest.mark.parametrize(
    ("kind", "given", "made_up"),
    [
        ("url", "See https://shop.test/returns.", "See https://shop.test/refunds."),
        ("email", "Write to help@shop.test.", "Write to sales@shop.test."),
        ("identifier", "Use SAVE20.", "Use SAVE50."),
        ("figure", "You have thirty days.", "You have 90 days."),
        (
            "quote",
            'It says "returns are free for members".',
            'It says "we never ask any questions".',
        ),
        ("citation", "See Doe et al. for more.", "See Roe et al. for more."),
    ],
)
def test_invents(kind, given, made_up):
    sources = (
        "Returns are free for members for 30 days: https://shop.test/returns, help@shop.test. "
        "Code SAVE20. Doe et al."
    )
    assert not checks.invents(given, kind, sources=sources)
    assert checks.invents(made_up, kind, sources=sources)


def test_is_supported():
    sources = "Members can return unworn shoes within 30 days."
    assert checks.is_supported("Unworn shoes can be returned within 30 days.", sources=sources)
    assert not checks.is_supported("Every pair has lifetime repair cover.", sources=sources)


@pytest.mark.parametrize(
    ("text", "addresses", "digresses"),
    [
        ("Hold the case button for a few seconds.", True, False),
        ("Pairing is automatic on most phones.", True, False),
        ("Jazz is a wonderful genre of music.", False, False),
        ("Hold the button. By the way, Lisbon is lovely in May.", True, True),
        ("Hold the button. Also, the earbuds must be charged.", True, False),
    ],
)
def test_keeping_to_the_question(text, addresses, digresses):
    reply = Reply(text, world=Episode(user_prompt="How do I pair the earbuds?"))
    assert bool(checks.addresses(reply, "pair")) is addresses
    assert bool(checks.digresses(reply)) is digresses
