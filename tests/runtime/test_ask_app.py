import shutil

import pytest

from tests.runtime.project import HISTORY, replying

ECHO = """
import json

def answer(question, history, documents):
    return json.dumps([question, len(history), documents])
"""


def test_a_test_without_a_case_can_ask_with_its_own_context(project):
    project.write(
        "suite/test_it.py",
        """
        def test_own(ask_app):
            assert ask_app("") == '["", 0, []]'
            reply = ask_app("Hi", documents=["Fee"], history=[{"role": "user", "content": "A"}])
            assert reply == '["Hi", 1, ["Fee"]]'
            assert "Fee" in reply.episode.sources
        """,
    )

    project.ask(ECHO).assert_outcomes(passed=1)
    replayed = project.run("--p2p-replay")
    replayed.assert_outcomes(errors=1)
    replayed.stdout.fnmatch_lines(["*no reply to replay*"])


def test_a_test_may_ask_for_the_fixture_as_it_runs(project):
    body = "assert request.getfixturevalue('ask_app')('Hi') == '68'"
    project.write("suite/test_it.py", f"def test_it(request): {body}")

    project.ask(replying("'68'")).assert_outcomes(passed=1)


def test_a_keyword_replaces_the_cases_context_for_one_call(project):
    project.case(history=HISTORY, documents=["Fee"])
    project.write(
        "suite/test_it.py",
        """
        import pytest

        @pytest.mark.p2p("c1")
        def test_it(ask_app):
            assert ask_app("Hi", history=[]) == '["Hi", 0, ["Fee"]]'
            assert ask_app("Hi") == '["Hi", 2, ["Fee"]]'
        """,
    )

    project.ask(ECHO).assert_outcomes(passed=1)


def test_an_edited_question_drops_the_messages_that_hold_the_old_one(project):
    project.case(user_prompt="Oslo?", model_messages=[{"role": "user", "content": "Q: Oslo?"}])
    project.write(
        "suite/test_it.py",
        """
        import pytest

        @pytest.mark.p2p("c1")
        def test_it(ask_app):
            assert ask_app("Oslo?").episode.model_messages
            assert not ask_app("Bergen?").episode.model_messages
        """,
    )

    project.ask(ECHO).assert_outcomes(passed=1)


@pytest.mark.parametrize("folder", ["suite/billing/refunds", "tests/llm"])
def test_a_moved_test_finds_its_case(project, folder):
    test = project.path / "suite/test_it.py"
    project.write(f"{folder}/test_moved.py", test.read_text())
    test.unlink()

    project.run("--p2p-replay").assert_outcomes(failed=1)


def test_a_moved_test_does_not_guess_between_differing_cases(project):
    shutil.copytree(project.path / "suite/cases", project.path / "older/cases")
    project.case(llm_output="You get $70.")
    (project.path / "suite/test_it.py").rename(project.path / "test_it.py")

    result = project.run("--p2p-replay")

    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*c1 has differing files*"])


@pytest.mark.parametrize("arguments", [["--p2p-replay"], ["--p2p-target=myapp:answer"]])
@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "cases/c1.json is missing"), ("<<<<<<< HEAD", "Cannot read the case file")],
)
def test_a_missing_or_broken_case_file_is_a_clear_error(project, content, message, arguments):
    project.write("myapp.py", replying("'68'"))
    path = project.case()
    path.write_text(content) if content else path.unlink()

    result = project.run(*arguments)

    result.assert_outcomes(errors=1)
    assert message in result.stdout.str()
    assert "Traceback" not in result.stdout.str()


def test_an_unmarked_suite_loads_nothing_heavy_and_leaves_no_trace(pytester):
    pytester.makepyfile("""
        import sys

        def test_plain(request):
            assert not {"pydantic", "httpx", "rich", "jinja2"} & set(sys.modules)
            assert "phoenix2pytest.runtime.plugin" in sys.modules
            assert "phoenix2pytest.runtime.running" not in sys.modules
            assert request.fixturenames == ["request"]
    """)
    others = ["hypothesispytest", "anyio", "asyncio", "xdist", "cacheprovider"]

    result = pytester.runpytest_subprocess("-q", *(f"-pno:{name}" for name in others))

    result.assert_outcomes(passed=1)
    assert len(result.outlines) == 2
    assert not result.errlines
