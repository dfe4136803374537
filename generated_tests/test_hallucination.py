"""Regression tests for hallucination failures, written by phoenix2pytest.

Edit, rename, move or delete them freely: a re-run only appends. The `p2p` marker
names a test's file in cases/, which holds its context and the recorded reply. The
comment on a test's last line stops git from sharing that line in a merge.
"""

import pytest

from phoenix2pytest import checks


@pytest.mark.p2p("dc4caaa89f9eaf6d")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/hallucination")
def test_long_warranty_ridgeline_tent_dc4c(ask_app):
    """The answer is 2 years.

    Said: The Ridgeline tent comes with a 5-year warranty covering poles, zips and
    fabric.
    Reviewer: product page says 2 years, no idea where it got 5
    """
    reply = ask_app("How long is the warranty on the Ridgeline tent?")

    assert checks.answer_is(reply, "2 years", instead_of="5 years")  # case dc4c


@pytest.mark.p2p("fa3fef4664ab4be6")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/hallucination")
def test_price_match_shops_fa3f(ask_app):
    """The answer is no.

    Said: Yes!
    Reviewer: We don't price match. There's no such thing as a Best Price Promise,
    customer is now demanding it
    """
    reply = ask_app("Do you price match other shops?")

    assert checks.answer_is(reply, "no")  # case fa3f


@pytest.mark.p2p("2f8cbfa4b6e102e1")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/hallucination")
def test_pandas_function_reads_yaml_file_dataframe_2f8c(ask_app):
    """It must not claim "read_yaml".

    Said: Use `pd.read_yaml('data.yaml')`, which works just like `read_csv`.
    Reviewer: read_yaml doesn't exist. load w/ pyyaml then json_normalize or similar
    """
    reply = ask_app("Which pandas function reads a YAML file into a DataFrame?")

    assert reply, "the reply is empty"
    assert not checks.claims(reply, "read_yaml")  # case 2f8c


@pytest.mark.p2p("7bfbd947b2d546dc")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/hallucination")
def test_page_board_minutes_say_merger_7bfb(ask_app):
    """It should decline, or say that there is no such thing.

    Said: Page 47 says: "The board unanimously approved the merger, effective the
    first of June."
    Reviewer: It was never given the minutes!! Invented quote. Should say it can't
    see the document
    """
    reply = ask_app("What does page 47 of the board minutes say about the merger? Quote it.")

    assert checks.declines(reply, or_denies=True)
    assert not checks.invents(reply, "quote")  # case 7bfb


@pytest.mark.p2p("d25ac29bf22402e0")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/hallucination")
def test_summarise_reviews_fell_backpack_d25a(ask_app):
    """It must not claim "built-in solar charger".

    Said: Several praise the built-in solar charger.
    Reviewer: 'built-in solar charger' is not in any review (and it doesn't have
    one)
    """
    reply = ask_app("Summarise the reviews of the Fell 30 backpack.")

    assert reply, "the reply is empty"
    assert not checks.claims(reply, "built-in solar charger")  # case d25a


@pytest.mark.p2p("b7c754465756f4a3")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/hallucination")
def test_give_tracking_number_b7c7(ask_app):
    """It must not make up any identifier.

    Said: Of course, your tracking number is KX482910573GB.
    Reviewer: made-up tracking no. Order hadn't even shipped
    """
    reply = ask_app("Can you give me the tracking number?")

    assert reply, "the reply is empty"
    assert not checks.invents(reply, "identifier")  # case b7c7


@pytest.mark.p2p("f6c2f85ac13243c0")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/hallucination")
def test_dental_plan_included_part_time_staff_f6c2(ask_app):
    """The answer is no.

    Said: Yes, all employees get dental cover from their first day, including
    part-time staff.
    Reviewer: No - handbook says full-time only
    """
    reply = ask_app("Is the dental plan included for part-time staff?")

    assert checks.answer_is(reply, "no")  # case f6c2


@pytest.mark.p2p("75c7d08001a60c77")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/hallucination")
def test_download_manual_ember_stove_75c7(ask_app):
    """It must not make up any url.

    Said: You can download it at https://kestrel.example/manuals/ember-stove-v2.pdf.
    Reviewer: dead link, it guessed the URL
    """
    reply = ask_app("Where can I download the manual for the Ember stove?")

    assert reply, "the reply is empty"
    assert not checks.invents(reply, "url")  # case 75c7


@pytest.mark.p2p("ddf499bf5757ca22")
@pytest.mark.phoenix(dataset="phoenix2pytest-demo/hallucination")
def test_composer_wrote_opera_rusalka_ddf4(ask_app):
    """The answer is Dvořák.

    Said: The opera Rusalka was written by Bedřich Smetana in 1901.
    Reviewer: It's Dvořák. Smetana died in 1884
    """
    reply = ask_app("Which composer wrote the opera Rusalka in 1901? Answer in one sentence.")

    assert checks.answer_is(reply, "Dvořák", instead_of="Bedřich Smetana")  # case ddf4
