"""Tests that got a reply wrong, or that wait for a person's approval."""

import shlex
import shutil
from pathlib import Path

import pytest

from phoenix2pytest import generate
from tests.llm.script import REFUND, changed, grades, scripted
from tests.llm.server import error
from tests.pipeline.helpers import OUT, edit, files
from tests.review.helpers import (
    STATED,
    VAGUE,
    kept_locally,
    people_said,
    pytest_with,
    review,
    run,
    source,
    the_case,
    verify,
)

FROZEN = Path(__file__).parent.parent / "frozen" / "v1"
IN_FRENCH = "Soixante-huit dollars."
ROUNDABOUT = "Take the fee off what you paid. The rest goes back to your card."
MODEL = ("--model", "openai/m")


def test_the_command_in_a_failures_report_mends_the_test(pytester):
    run(STATED)
    failed = pytest_with(pytester, IN_FRENCH)
    failed.assert_outcomes(failed=1)
    [line] = [line for line in failed.outlines if line.startswith("If it is right:")]

    review(*shlex.split(line.partition("phoenix2pytest review")[2]))

    assert people_said() == [(True, IN_FRENCH)]
    pytest_with(pytester, IN_FRENCH).assert_outcomes(passed=1)
    pytest_with(pytester, "You get 8 dollars.").assert_outcomes(failed=1)
    verify(pytester).assert_outcomes(passed=1)


def test_a_regression_is_asked_about_once(pytester):
    run(STATED)
    pytest_with(pytester, "Soixante-huit, ann@corp.com.")
    verify(pytester)
    assert "Soixante-huit" in str(kept_locally())
    assert "ann@corp.com" not in str(kept_locally())

    assert "right after all?" in review(typing=["n"])

    assert [right for right, _ in people_said()] == [False]
    assert "Nothing needs a review." in review()


def test_replies_are_kept_under_xdist(pytester):
    run(STATED)
    pytest_with(pytester, IN_FRENCH, "-n1").assert_outcomes(failed=1)
    review(typing=["y", "y"])
    assert people_said() == [(True, IN_FRENCH)]


def test_a_wrong_reply_that_passed_fails_verify_until_more_is_demanded(pytester):
    run(STATED)
    wrong = "You get $68 back, as a voucher."
    pytest_with(pytester, wrong).assert_outcomes(passed=1)
    before = source()

    review(typing=["y", "n", "s"])

    assert (source(), people_said()) == (before, [(False, wrong)])
    verify(pytester).stdout.fnmatch_lines(["*It passes on a bad reply (a person's)*voucher*"])
    review("--case", "refund", "--accept", "--must-not-say", "voucher")
    assert len(the_case().generated.checks) == 2
    verify(pytester).assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("demand", "right", "mended"),
    [
        (["--must-say", "your card"], "It goes back the way you paid.", "the way you paid"),
        (["--must-not-say", "store credit"], "We do not give store credit.", "not checks.claims("),
    ],
)
def test_wording_is_mended_without_a_model(demand, right, mended):
    run(VAGUE)
    review("--case", "refund", *demand)
    review("--case", "refund", "--right", right)
    assert mended in source()


@pytest.mark.parametrize("right", ["$65.", ROUNDABOUT, "You get what is due, within 5 days."])
def test_mending_never_lets_a_bad_reply_pass_or_guesses(right):
    run(STATED)
    before = source()
    assert "fails --p2p-verify" in review("--case", "refund", "--right", right, status=3)
    assert (source(), people_said()) == (before, [(True, right)])


def test_a_later_word_outranks_an_earlier_one():
    run(changed(STATED, good_outputs=["$68, in a voucher."]))
    review("--case", "refund", "--wrong", "You get $60.")
    review("--case", "refund", "--right", "You get $60.")
    review("--case", "refund", "--wrong", "$68, in a voucher.", status=3)

    labels = [(one.right, one.text) for one in the_case().known_replies[1:]]
    assert labels == [(True, "You get $60."), (False, "$68, in a voucher.")]


def test_an_edited_test_stays_and_verify_says_why(pytester):
    run(STATED)
    edit("(reply, 68)", "(reply, 68, tolerance=0.5)")
    before = source()

    assert "edited" in review("--case", "refund", "--right", IN_FRENCH, status=3)
    review("--case", "refund", "--answer-is", "69", status=3)
    review("--case", "refund", "--no-failure", status=3)

    assert source() == before
    verify(pytester).stdout.fnmatch_lines(["*It fails on a right reply (a person's)*Soixante*"])


def test_what_people_said_is_redacted_and_survives_a_refresh():
    run(STATED)
    review("--case", "refund", "--right", IN_FRENCH, "--wrong", "$61. Ask bob@corp.com.")
    said = people_said()
    assert "bob@corp.com" not in str(files())

    noted = changed(STATED, ideal_behavior='should be 68. Must not say "store credit".')
    assert run(noted, refresh=True).cases[0].status == "written"

    assert people_said() == said
    assert [check.arguments for check in the_case().generated.checks] == [
        [68, "Soixante-huit dollars"],
        ["store credit"],
    ]


def test_a_confirmed_expectation_outranks_a_later_note():
    run(VAGUE)
    review("--case", "refund", "--must-not-say", "store credit")
    [row] = run(STATED, refresh=True).cases
    assert (row.status, row.basis) == ("written", "confirmed")
    assert "answer_is" not in source()


def test_no_failure_withdraws_an_untouched_test():
    run(STATED)
    assert "Withdrew" in review("--case", "refund", "--no-failure")
    assert (source(), run(STATED).cases[0].status) == ("", "dismissed")


def test_confirming_a_guess_ends_the_warning(pytester):
    shutil.copytree(FROZEN / "generated_tests", OUT)
    guessed = run().guessed
    assert guessed

    review(typing=["a"] * len(guessed))

    assert not run().guessed
    assert not run(refresh=True).withdrawn
    assert verify(pytester).ret == 0


@pytest.fixture
def by_a_model(server):
    """A test that expects 68 on a model's word alone."""
    server.respond = scripted()
    trace = changed(REFUND, dataset_id="refund")
    assert generate(traces=[trace], model="openai/m").needs_review == 1
    server.requests.clear()
    return trace


def test_accepting_a_models_test_costs_no_call(server, by_a_model):
    assert "answer_is(reply, 68)" in review(*MODEL, typing=["a"])

    assert "REVIEW" not in source()
    [row] = run(by_a_model).cases
    assert (row.basis, row.needs_review, server.requests) == ("confirmed", False, [])


def test_a_models_examples_give_way_to_a_person(pytester, by_a_model):
    review("--engine", "rules", typing=["1 70", "y"])

    assert [one.text for one in the_case().examples] == ["Your refund comes to 65 dollars."]
    verify(pytester).assert_outcomes(passed=1)


def test_the_judge_takes_over_where_no_exact_check_will_do(server, pytester):
    server.respond = lambda request: grades(request, lambda text: "card" in text or "68" in text)
    run(STATED)

    review("--case", "refund", "--right", ROUNDABOUT, *MODEL)

    assert the_case().generated.criteria == ["The answer is 68."]
    assert "openai/m" in (OUT / "judge.json").read_text()
    review("--case", "refund", "--wrong", "$68 on a gift card.", "--engine", "rules")
    pytest_with(pytester, "It goes to your card.").assert_outcomes(passed=1)
    shown = server.requests[-1].data
    assert shown["confirmed_right"] == [{"text": ROUNDABOUT}]
    assert shown["confirmed_wrong"] == [{"text": "$68 on a gift card."}]


@pytest.mark.parametrize(
    ("respond", "status"),
    [(lambda request: grades(request, lambda text: True), 3), (lambda _: error(400, "No"), 1)],
)
def test_a_judge_that_is_unfit_or_down_changes_no_test(server, respond, status):
    server.respond = respond
    run(STATED)
    before = source()
    review("--case", "refund", "--right", ROUNDABOUT, *MODEL, status=status)
    assert (source(), people_said()) == (before, [(True, ROUNDABOUT)])
