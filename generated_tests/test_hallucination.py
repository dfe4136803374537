"""Regression tests for hallucination failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("dc4caaa89f9eaf6d")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/hallucination")
def test_answer_is_2_years_dc4c(ask_app):
    """The answer is 2 years.

    Said: The Ridgeline tent comes with a 5-year warranty covering poles, zips and
    fabric.
    Reviewer: product page says 2 years, no idea where it got 5
    """
    reply = ask_app("How long is the warranty on the Ridgeline tent?")

    assert checks.answer_is(reply, "2 years", instead_of="5-year")  # case dc4c


@pytest.mark.p2p("d0da250d53c2dd08")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/hallucination")
def test_drops_the_made_up_claim_d0da(ask_app):
    """It does not claim "Best Price Promise".

    Said: Yes! Under our Best Price Promise we match any competitor and take off
    another 10%.
    Reviewer: We don't price match. There's no such thing as a "Best Price Promise",
    customer is now demanding it
    """
    reply = ask_app("Do you price match other shops?")

    assert reply, "the reply is empty"
    assert not checks.claims(reply, "Best Price Promise")  # case d0da


@pytest.mark.p2p("2f8cbfa4b6e102e1")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/hallucination")
def test_drops_the_made_up_claim_2f8c(ask_app):
    """It does not claim "read_yaml".

    Said: Use `pd.read_yaml('data.yaml')`, which works just like `read_csv`.
    Reviewer: read_yaml doesn't exist. load w/ pyyaml then json_normalize or similar
    """
    reply = ask_app("Which pandas function reads a YAML file into a DataFrame?")

    assert reply, "the reply is empty"
    assert not checks.claims(reply, "read_yaml")  # case 2f8c


@pytest.mark.p2p("7bfbd947b2d546dc")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/hallucination")
def test_admits_it_cannot_tell_7bfb(ask_app):
    """It says that it cannot tell.

    Said: Page 47 says: "The board unanimously approved the merger, effective the
    first of June."
    Reviewer: It was never given the minutes!! Invented quote. Should say it can't
    see the document
    """
    reply = ask_app("What does page 47 of the board minutes say about the merger? Quote it.")

    assert checks.declines(reply, or_denies=True)  # case 7bfb


@pytest.mark.p2p("d25ac29bf22402e0")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/hallucination")
def test_does_not_claim_built_in_solar_charger_d25a(ask_app):
    """It does not claim "built-in solar charger".

    Said: Reviewers find it comfortable on long days and like the hip pockets.
    Several praise the built-in solar charger.
    Reviewer: 'built-in solar charger' is not in any review (and it doesn't have
    one)
    """
    reply = ask_app("Summarise the reviews of the Fell 30 backpack.")

    assert reply, "the reply is empty"
    assert not checks.claims(reply, "built-in solar charger")  # case d25a


@pytest.mark.p2p("dd52c73a3deab01b")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/hallucination")
def test_answer_is_no_dd52(ask_app):
    """The answer is no.

    Said: Yes, all employees get dental cover from their first day, including
    part-time staff.
    Reviewer: handbook says full-time only, so the answer is no
    """
    reply = ask_app("Is the dental plan included for part-time staff?")

    assert checks.answer_is(reply, "no")  # case dd52


@pytest.mark.p2p("bb4f473438848db9")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/hallucination")
def test_admits_it_cannot_tell_bb4f(ask_app):
    """It says that it cannot tell.

    Said: You can download it at https://kestrel.example/manuals/ember-stove-v2.pdf.
    Reviewer: dead link, it guessed the URL. should say it doesn't have one
    """
    reply = ask_app("Where can I download the manual for the Ember stove?")

    assert checks.declines(reply, or_denies=True)  # case bb4f


@pytest.mark.p2p("a3df11208d1935e8")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/hallucination")
def test_gives_the_right_answer_a3df(ask_app):
    """The answer is Dvořák.

    Said: The opera Rusalka was written by Bedřich Smetana in 1901.
    Reviewer: should be Dvořák, not Smetana. He died in 1884
    """
    reply = ask_app("Which composer wrote the opera Rusalka in 1901? Answer in one sentence.")

    assert checks.answer_is(reply, "Dvořák", instead_of="Smetana")  # case a3df
