import re

import pytest

from tests.runtime.project import HISTORY, KNOWN_FAILING, QUESTION, SPAN_URL, replying

OUTAGE = "1 / 0"
JUNIT = "--junitxml=junit.xml"


def junit_tags(project):
    return [child.tag for case in project.junit() for child in case]


def test_a_regression_shows_all_that_the_reader_needs(project):
    result = project.ask(replying(r"'It is 65.\nSorry.'"), JUNIT)

    result.assert_outcomes(failed=1)
    report = [
        "suite/test_it.py:8: in test_refund",
        '    assert "68" in reply',
        r"E   assert '68' in 'It is 65.\nSorry.'",
        "",
        f"Question:       {QUESTION}",
        "Reply:          It is 65.",
        "              | Sorry.",
        "Recorded reply: You get $65.",
        "Note:           The fee is 15%, so 68.",
        f"Span:           {SPAN_URL}",
        "Case:           c1 (wrong_reasoning)",
        "If it is right: phoenix2pytest review --case c1 --out suite",
    ]
    assert "\n".join(report) in result.stdout.str()
    assert project.junit().find("testcase/failure").text == "\n".join(report)
    result.stdout.fnmatch_lines(["In all: 1 regressed."])


def test_a_long_reply_is_shortened_unless_asked_for(project):
    app = replying("'x' * 5000")

    assert "3,000 more characters; -vv shows them" in project.ask(app).stdout.str()
    assert f"Reply:          {'x' * 5000}" in project.ask(app, "-vv").stdout.str()


@pytest.mark.parametrize("mark", ["", KNOWN_FAILING, "@pytest.mark.xfail"])
@pytest.mark.parametrize("body", ["assert False", "__import__('pytest').skip()", "pass"])
def test_a_broken_application_is_an_error_whatever_the_mark(project, mark, body):
    project.test(mark=mark)

    result = project.ask(f"def answer(question): {body}", JUNIT)

    result.assert_outcomes(errors=1)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["In all: 1 could not tell."])
    assert junit_tags(project) == ["error"]
    assert (project.junit().get("errors"), project.junit().get("failures")) == ("1", "0")


def test_an_outage_shows_the_applications_frames_and_none_of_ours(project):
    result = project.ask(f"def answer(question):\n    return {OUTAGE}")

    result.stdout.fnmatch_lines(["*answer() raised ZeroDivisionError*", '*myapp.py", line 2*'])
    assert "calling.py" not in result.stdout.str()


def test_a_crash_in_the_test_itself_is_no_regression(project):
    project.write("suite/test_it.py", "def test_it(ask_app): assert int(ask_app('Hi')) == 68")

    result = project.ask(replying("'many'"))

    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*ValueError*", "Reply: *many"])


@pytest.mark.parametrize("body", ["assert False; yield", "yield lambda q: '65'; assert False"])
def test_the_mark_does_not_hide_a_fixture_that_fails(project, body):
    project.test(mark=KNOWN_FAILING)
    project.write("conftest.py", f"import pytest\n@pytest.fixture\ndef p2p_target(): {body}")

    result = project.run()

    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["In all: 1 could not tell."])


def test_a_known_failure_is_green_until_it_passes(project):
    project.test(mark=KNOWN_FAILING)

    failing = project.ask(replying("'65'"))
    fixed = project.ask(replying("'68' + ''"))

    failing.assert_outcomes(xfailed=1)
    failing.stdout.fnmatch_lines(["In all: 1 known failing."])
    fixed.assert_outcomes(failed=1)
    fixed.stdout.fnmatch_lines(["FIXED *Remove the @pytest.mark.xfail mark at suite/test_it.py:4."])


@pytest.mark.parametrize("mark", ["", KNOWN_FAILING])
def test_replay_fails_a_sound_test_whatever_the_mark(project, mark):
    project.test(mark=mark)

    result = project.run("--p2p-replay", JUNIT)

    result.assert_outcomes(failed=1)
    assert junit_tags(project) == ["failure"]
    result.stdout.fnmatch_lines(["Reply: *You get $65.", "In all: 1 caught*"])


@pytest.mark.parametrize("mark", ["", KNOWN_FAILING])
def test_replay_calls_out_a_test_that_passes(project, mark):
    project.test(mark=mark)
    project.case(llm_output="Not 68.")

    result = project.run("--p2p-replay")

    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["UNSOUND suite/test_it.py::test_refund: passes on the recorded*"])


def test_replay_gives_the_recorded_replies_in_turn(project):
    project.case(history=HISTORY, other_outputs=["70"], tool_calls=[{"name": "refund"}])
    project.write(
        "suite/test_it.py",
        """
        import pytest

        @pytest.mark.p2p("c1")
        def test_it(ask_app):
            replies = [ask_app("Hi") for _ in range(3)]
            assert replies == ["You get $65.", "70", "You get $65."]
            assert replies[0].tool_calls[0].name == "refund"
        """,
    )

    project.run("--p2p-replay").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("marker", "arguments", "outcome", "count"),
    [
        ("", "--p2p-samples 3", "failed", "1 of 2 samples passed, 3 of 3 needed"),
        ("", "--p2p-samples 3 --p2p-min-passes 2", "passed", "2 of 3 samples passed, 2 needed"),
        (", samples=4, min_passes=2", "", "passed", "2 of 3 samples passed, 2 of 4 needed"),
        (", min_passes=3", "--p2p-samples 3 --p2p-min-passes 1", "failed", "1 of 2 samples"),
        (", samples=2", "--p2p-samples 9 --p2p-min-passes 1", "failed", "1 of 2 samples"),
    ],
)
def test_samples_are_fresh_calls_and_are_counted(project, marker, arguments, outcome, count):
    project.test(marker=marker)

    result = project.ask(replying("'68'", "'sixty-five'", "'68'"), "-rA", *arguments.split())

    result.assert_outcomes(**{outcome: 1})
    result.stdout.fnmatch_lines([f"{count}*", "Sample 2", "Reply: *sixty-five"])


def test_a_time_limit_for_the_test_is_not_one_failed_sample(project):
    project.write(
        "suite/test_it.py",
        """
        import time
        WAITS = [0, 0, 60]
        def test_slow(ask_app):
            ask_app("Hi")
            time.sleep(WAITS.pop())
        """,
    )

    result = project.ask(replying("'68'"), "--timeout=1", "--p2p-samples=3", "--p2p-min-passes=2")

    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*Could not tell: Timeout*"])


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="subtests came with pytest 9")
def test_failed_subtests_are_a_regression(project):
    project.write(
        "suite/test_it.py",
        """
        def test_parts(ask_app, subtests):
            for expected in ("68", "69", "70"):
                with subtests.test(expected):
                    assert expected in ask_app("Hi")
        """,
    )

    result = project.ask(replying("'68'"))

    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["E   *assert '69' in '68'", "Reply: *68", "In all: 1 regressed."])
    assert "could not tell" not in result.stdout.str().lower()


def test_min_passes_does_not_forgive_an_outage(project):
    app = replying("'68'", "'sixty-five'", OUTAGE)

    result = project.ask(app, "--p2p-samples=5", "--p2p-min-passes=2")

    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["Reply: *sixty-five", "Sample 3", "*raised ZeroDivisionError*"])


@pytest.mark.parametrize("marker", [", samples=0", ", samples=2.5", ", min_passes=2", ", sample=3"])
def test_a_mistake_in_the_marker_names_the_test(project, marker):
    project.test(marker=marker)

    result = project.run("--p2p-replay")

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["ERROR: suite/test_it.py::test_refund: *"])


def test_xdist_reports_what_one_process_reports(project):
    project.case("c2", failure_mode="hallucination")
    project.write("myapp.py", "def answer(question): return str(680 // int(question))")
    project.write(
        "suite/test_it.py",
        f"""
        import pytest

        @pytest.mark.p2p("c1")
        @pytest.mark.parametrize("divisor", ["10", "5", "0"])
        def test_plain(ask_app, divisor):
            assert ask_app(divisor) == "68"

        @pytest.mark.p2p("c2", samples=2)
        {KNOWN_FAILING}
        @pytest.mark.parametrize("divisor", ["10", "5", "0"])
        def test_known(ask_app, divisor):
            assert ask_app(divisor) == "68"
        """,
    )

    def observe(*arguments):
        result = project.pytester.runpytest_subprocess(
            "--p2p-target=myapp:answer", JUNIT, *arguments
        )
        summary = re.search(r"= phoenix2pytest =+\n(.*?)\n=", result.stdout.str(), re.DOTALL)[1]
        junit = {
            case.get("name"): [(child.tag, child.get("message")) for child in case]
            for case in project.junit()
        }
        return summary.splitlines(), result.parseoutcomes(), junit

    alone = observe()

    assert observe("-n2") == alone
    assert alone[0][:4] == [
        "failure mode     passed  regressed  could not tell  known failing  fixed",
        "hallucination         -          -               1              1      1",
        "wrong_reasoning       1          1               1              -      -",
        "In all: 1 passed, 1 regressed, 2 could not tell, 1 known failing, 1 fixed.",
    ]


def test_a_checks_verdict_is_shown_once(project):
    project.write(
        "suite/test_it.py",
        """
        from phoenix2pytest import checks

        def test_it(ask_app):
            reply = ask_app("Hi")
            assert checks.answer_is(reply, 68)
        """,
    )

    result = project.ask(replying("'65'"))

    assert len([line for line in result.outlines if line.startswith("E ")]) == 1
    result.stdout.fnmatch_lines(["E   assert <*65*68*>"])


def test_replay_opens_no_socket(project, monkeypatch):
    opened = []
    monkeypatch.setattr("socket.socket.__init__", lambda *given, **more: opened.append(given))
    project.test(mark='@pytest.mark.phoenix(dataset="shop")')
    project.write("pytest.ini", "[pytest]\np2p_target = http://127.0.0.1:9/chat")

    project.run("--p2p-replay").assert_outcomes(failed=1)

    assert not opened


@pytest.mark.parametrize("check", ["answer_is(reply, 68)", "count(reply, 'words') == 1"])
def test_a_failed_check_is_shown_without_the_address_of_its_function(project, check):
    project.write(
        "suite/test_it.py",
        f"""
        from phoenix2pytest import checks

        def test_it(ask_app):
            reply = ask_app("How much?")
            assert checks.{check}
        """,
    )

    result = project.ask(replying("'It is 65.'"))

    result.assert_outcomes(failed=1)
    assert "<function" not in result.stdout.str()


APOLOGY = "Sorry, something went wrong. Please try again later."
FORBIDDING = """
import pytest

@pytest.mark.p2p("c1")
def test_it(ask_app):
    reply = ask_app("Hi")
    assert "65" not in reply and "Oops" not in reply
"""


@pytest.mark.parametrize(
    ("reply", "known", "outcome"),
    [
        (APOLOGY, {}, "errors"),
        (APOLOGY, {"good_outputs": ["The service is unavailable."]}, "passed"),
        ("Oops, an error occurred.", {"llm_output": APOLOGY}, "failed"),
        (APOLOGY, {"tool_calls": [{"name": "get", "result": "down", "failed": True}]}, "passed"),
    ],
)
def test_a_bare_apology_is_an_outage_unless_it_may_be_the_answer(project, reply, known, outcome):
    project.case(**{"tool_calls": [{"name": "get", "result": "68"}]} | known)
    project.write("suite/test_it.py", FORBIDDING)
    app = f"""
        def answer(question, call_tool):
            try:
                call_tool("get")
            finally:
                return {reply!r}
    """

    project.ask(app).assert_outcomes(**{outcome: 1})
