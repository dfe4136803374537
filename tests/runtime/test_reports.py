"""`--p2p-report` and `--p2p-baseline`."""

import json

import pytest
from markdown_it import MarkdownIt

from tests.runtime.project import KNOWN_FAILING, QUESTION, SPAN_URL, replying

BY_QUESTION = """
import itertools
TURNS = {{name: itertools.cycle(replies) for name, replies in {}.items()}}
def answer(question):
    return next(TURNS[question])
"""


def read(project, name="run.json"):
    return json.loads((project.path / name).read_text(encoding="utf-8"))


def run_with(project, replies, *arguments):
    """One test for each question, which passes on "good"."""
    tests = (f"def test_{q}(ask_app):\n    assert ask_app({q!r}) == 'good'\n" for q in replies)
    project.write("suite/test_it.py", "".join(tests))
    return project.ask(BY_QUESTION.format(replies), "-p", "no:cacheprovider", *arguments)


@pytest.mark.parametrize("arguments", [(), ("-n1",)])
def test_the_report_says_what_became_of_each_test(project, arguments):
    app = replying("'68'", "'sixty-five'")

    project.ask(app, "--p2p-samples=2", "--p2p-report=out/run.json", *arguments)

    report = read(project, "out/run.json")
    assert (report["totals"], report["complete"]) == ({"regressed": 1}, True)
    assert report["tests"][0] | {"seconds": 0} == {
        "test": "suite/test_it.py::test_refund",
        "outcome": "regressed",
        "failure_mode": "wrong_reasoning",
        "case": "c1",
        "passes": 1,
        "samples": 2,
        "attempts": 1,
        "question": QUESTION,
        "reply": "sixty-five",
        "reason": "assert '68' in 'sixty-five'",
        "link": SPAN_URL,
        "judge_calls": 0,
        "seconds": 0,
        "change": None,
        "before": None,
    }


def test_each_kind_of_change(project):
    good, bad = ["good"], ["bad"]
    before = {"broken": good, "fixed": bad, "failing": bad, "flaky": good, "same": good}
    now = {"broken": ["worse"], "fixed": good, "failing": bad, "flaky": bad + good + good}
    options = "--p2p-samples=3", "--p2p-min-passes=2", "--p2p-baseline=run.json"
    first = run_with(project, before | {"down": good}, *options, "--p2p-report=run.json")
    first.stdout.fnmatch_lines(["Nothing was compared: there is no baseline at *run.json."])

    now |= {"same": good, "added": bad, "down": [None]}
    result = run_with(project, now, *options, "--p2p-report=run.json", "--p2p-report=run.md")

    assert {one["test"].rpartition("_")[2]: one["change"] for one in read(project)["tests"]} == {
        "broken": "newly broken",
        "fixed": "newly fixed",
        "failing": "still failing",
        "flaky": "flaky",
        "added": "new",
        "same": None,
        "down": None,
    }
    result.stdout.fnmatch_lines(
        [
            "Since the baseline: 1 newly broken, 1 newly fixed, 1 still failing, 1 flaky, 1 new, *",
            *("NEWLY BROKEN *test_broken", "  before: good", "  now:    worse"),
        ]
    )
    assert "| regressed | 0 of 2 | `good` | `worse` |" in (project.path / "run.md").read_text()


def test_a_moved_test_is_known_by_its_case(project):
    project.test(mark=KNOWN_FAILING)
    project.ask(replying("'sixty-five'"), "--p2p-report=run.json")
    (project.path / "suite/test_it.py").rename(project.path / "suite/test_moved.py")

    result = project.ask(replying("'68'"), "--p2p-baseline=run.json")

    result.stdout.fnmatch_lines(["Since the baseline: 1 newly fixed."])


@pytest.mark.parametrize(
    "reply",
    ["a | b", "`` <img src=x> `", "[x](http://e.test) @team", "a\n\n# b", r"a \| b", "\ud800"],
)
def test_a_reply_stays_text_in_markdown(project, reply):
    project.ask(replying(ascii(reply)), "--p2p-report=run.md")

    text = (project.path / "run.md").read_text(encoding="utf-8")
    tokens = MarkdownIt().enable("table").parse(text)
    inline = [child for token in tokens for child in token.children or ()]
    shown = " ".join(reply.split()).encode(errors="backslashreplace").decode()
    assert shown in [each.content for each in inline if each.type == "code_inline"]
    assert not [each for each in inline if each.type == "html_inline"]


def test_reports_hold_no_private_data_even_if_the_terminal_does(project):
    app = replying("'Write to maria.keller@gmail.com.'")

    project.ask(app, "--p2p-unredacted", "--p2p-report=run.json", "--p2p-report=run.md")

    for name in ("run.json", "run.md"):
        text = (project.path / name).read_text(encoding="utf-8")
        assert "Write to" in text
        assert "keller" not in text


def test_a_run_that_stopped_early_says_so(project):
    run_with(project, {"a": ["bad"], "b": ["good"]}, "-x", "--p2p-report=run.json")

    assert (read(project)["complete"], len(read(project)["tests"])) == (False, 1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_baseline_that_windows_saved(project, encoding):
    project.ask(replying("'68'"), "--p2p-report=run.json")
    (project.path / "run.json").write_text(json.dumps(read(project)), encoding=encoding)

    result = project.ask(replying("'68'"), "--p2p-baseline=run.json")

    result.stdout.fnmatch_lines(["Since the baseline: no change."])


@pytest.mark.parametrize(
    "option",
    ["baseline=pytest.ini", "baseline=suite/cases/c1.json", "report=suite", "report=pytest.ini/a"],
)
def test_a_wrong_file_stops_the_run_before_any_call(project, option):
    result = project.ask(replying("open('called', 'w')"), f"--p2p-{option}")

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"*--p2p-{option.partition('=')[0]} * is not a *"])
    assert not (project.path / "called").exists()
