"""Failures that have no test."""

import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.llm.script import changed
from tests.pipeline.helpers import FROM_FILE, OUT, command, files, save
from tests.review.helpers import (
    AGENT,
    VAGUE,
    kept_locally,
    people_said,
    review,
    run,
    source,
    the_case,
    verify,
)

REFUSAL = changed(VAGUE, llm_output="I'm sorry, but I can't help with that.")


@pytest.mark.parametrize(
    ("trace", "options", "assertion"),
    [
        (VAGUE, ["--answer-is", "68"], "assert checks.answer_is(reply, 68)"),
        (VAGUE, ["--answer-is", "68", "--answer-is", "$68"], 'answer_is(reply, 68, "$68")'),
        (VAGUE, ["--must-say", '"your card"'], 'assert checks.mentions(reply, "your card")'),
        (VAGUE, ["--must-not-say", "store credit"], 'not checks.mentions(reply, "store credit")'),
        (VAGUE, ["--must-say", "$12"], 'assert checks.mentions(reply, "$12", any_spelling=True)'),
        (AGENT, ["--must-not-call", "refund"], "def test_does_not_call_refund_"),
        (VAGUE, ["--must-decline"], "assert checks.declines(reply)"),
        (REFUSAL, ["--must-help"], "assert not checks.refuses(reply)"),
        (AGENT, ["--must-call", "cancel_order(order_id=123)"], '"cancel_order", {"order_id": 123}'),
        (AGENT, ["--must-not-call", "refund"], 'assert not checks.calls_tool(reply, "refund")'),
        (AGENT, ["--right", "cancel_order(order_id=123)"], 'calls_tool(reply, "cancel_order")'),
        (VAGUE, ["--right", "You get $68 back."], "assert checks.answer_is(reply, "),
    ],
)
def test_each_form_gives_a_confirmed_test_that_later_runs_keep(trace, options, assertion):
    assert "phoenix2pytest review" in run(trace).cases[0].reason

    review("--case", "refund", *options)

    assert assertion in source()
    before = files()
    [row] = run(trace, refresh=True).cases
    assert (row.status, row.basis, row.reason) == ("kept", "confirmed", None)
    assert files() == before
    assert "Nothing needs a review." in review()


@pytest.mark.parametrize(
    ("trace", "options", "status", "message"),
    [
        (VAGUE, ["--answer-is", "65"], 3, "passes on the recorded bad reply"),
        (VAGUE, ["--must-say", " "], 2, "needs a text"),
        (VAGUE, ["--right", VAGUE.llm_output], 2, "it is no failure"),
        (VAGUE, ["--right", " "], 2, "empty"),
        (VAGUE, ["--right", "A", "--wrong", "A"], 2, "both right and wrong"),
        (VAGUE, ["--accept"], 2, "no test to accept"),
        (VAGUE, ["--no-failure", "--must-help"], 2, "leaves no test"),
        (AGENT, ["--must-call", "cancel_ordr"], 2, "It has: cancel_order"),
        (AGENT, ["--must-call", "cancel_order(123)"], 2, "Name each argument"),
    ],
)
def test_a_word_that_gives_no_sound_test_writes_nothing(trace, options, status, message):
    run(trace)
    assert message in review("--case", "refund", *options, status=status)
    assert not OUT.exists()


def test_a_dialogue_shows_the_assertion_first_and_can_be_resumed(pytester):
    other = changed(VAGUE, user_prompt="What is 6 times 7?", llm_output="41", dataset_id="sum")
    run(VAGUE, other)

    typed = ["?", "1 65", "1 86", "n", "1", "68", "m", "3 store credit", "y", "q"]
    output = review(typing=typed)

    for shown in (VAGUE.user_prompt, VAGUE.llm_output, VAGUE.ideal_behavior, "(reply, 86)"):
        assert shown in output
    assert "86" not in source()
    assert [check.arguments for check in the_case().generated.checks] == [[68], ["store credit"]]
    resumed = review(typing=["r 42", ""])
    assert "[1/1]" in resumed
    assert VAGUE.user_prompt not in resumed
    verify(pytester).assert_outcomes(passed=2)


def test_input_that_ends_before_the_approval_writes_nothing():
    run(VAGUE)
    assert "Stopped" in review(typing=["1 68"])
    assert not OUT.exists()


def test_answers_may_come_from_a_file_that_windows_saved():
    run(VAGUE)

    def pipe(data):
        review = [sys.executable, "-m", "phoenix2pytest", "review"]
        return subprocess.run(review, input=data, capture_output=True, check=False)

    assert b"not UTF-8" in pipe(b"2 caf\xe9\n\n").stderr
    assert pipe(b"\xef\xbb\xbf1 68\r\n\r\n").returncode == 0
    assert "answer_is(reply, 68)" in source()


def test_no_failure_is_remembered_and_can_be_taken_back():
    save(VAGUE)
    assert command(*FROM_FILE, "--strict").exit_code == 3

    review(typing=["x"])

    assert VAGUE.user_prompt not in str(files())
    save(changed(VAGUE, ideal_behavior="should be 68"), changed(VAGUE, dataset_id="again"))
    later = command(*FROM_FILE, "--strict")
    assert (later.exit_code, source()) == (0, "")
    assert "0 skipped, 2 settled as no failure" in later.output
    assert "Nothing needs a review." in review()
    review("--case", "refund", "--answer-is", "68")
    assert not list(OUT.glob("reviewed/*"))


def test_a_right_reply_that_gives_no_assertion_is_kept_for_one():
    run(VAGUE)
    reply = "I will put it all back on your card, less the fee. That takes a few days."
    assert "The reply is kept" in review("--case", "refund", "--right", reply, status=3)
    assert run(VAGUE).cases[0].status == "skipped"

    assert "fails on the right reply" in review("--case", "refund", "--answer-is", "68", status=3)
    review("--case", "refund", "--must-not-say", "store credit")

    assert people_said() == [(True, reply)]


def test_what_waits_is_redacted_private_and_not_committed():
    run(changed(VAGUE, user_prompt="I am ann@corp.com. What do I get back?"))

    [file] = Path(".phoenix2pytest").rglob("*.json")
    assert "What do I get back?" in str(kept_locally())
    assert "ann@corp.com" not in str(kept_locally())
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert (file.parent / ".gitignore").read_text() == "*\n"
    assert not OUT.exists()


def test_a_dry_run_keeps_nothing():
    run(VAGUE, dry_run=True)
    assert not kept_locally()


def test_the_last_runs_folder_is_found_from_below(monkeypatch):
    run(VAGUE, out="tests/regressions")
    Path("src").mkdir()
    monkeypatch.chdir("src")
    review("--case", "refund", "--answer-is", "68")
    assert the_case(Path("../tests/regressions")).generated.basis == "confirmed"


def test_an_id_must_name_one_case():
    traces = [changed(VAGUE, user_prompt=f"{n}?", ideal_behavior="should be 68") for n in range(17)]
    ids = [row.case_id for row in run(*traces).cases]
    shared = next(one[0] for one in ids if sum(other[0] == one[0] for other in ids) > 1)

    assert "Give one's id" in review("--case", shared, "--accept", status=2)
    assert "has the id 'zz'" in review("--case", "zz", "--accept", status=2)
    assert "with --case" in review("--accept", status=2)
    assert ids[3][:4] in review("--case", ids[3][:6], "--accept")
