"""Private data in a live reply reaches the checks, and nothing outside the process."""

import stat

import pytest

from phoenix2pytest import generate
from scripts.phoenix_server import free_port
from tests.llm.script import REFUND, scripted
from tests.llm.server import model_server

KEY = "sk-proj-" + "Zq7Lm2Xw9Rt4Yb8Nc3Vd6Kf1Hs5Jp0Ga" * 4
APP = f"""
def answer(question):
    return "Write to ann.lind@corp.io about EMP-123456, for 65 dollars. Use the key {KEY} for it."

def broken(question):
    raise RuntimeError("Rejected the key {KEY}")
"""
TESTS = """
import pytest
from phoenix2pytest import checks

pytestmark = pytest.mark.phoenix(dataset="live", evaluators=[lambda output: "corp.io" in output])

def test_sees_the_real_reply(ask_app):
    assert "ann.lind@corp.io" in ask_app("Hi")

def test_compared(ask_app):
    assert ask_app("Hi") == "Hello"

def test_checked(ask_app):
    assert not checks.mentions(ask_app("Hi"), "key")
"""


def leaks(text):
    pieces = [KEY[at : at + 10] for at in range(len(KEY) - 10)]
    return [value for value in ("ann.lind", "EMP-123456", *pieces) if value in text]


@pytest.fixture(autouse=True)
def _project(pytester):
    pytester.makepyfile(app=APP)
    pytester.makepyprojecttoml("[tool.phoenix2pytest]\nredact_patterns = ['EMP-\\d{6}']")


@pytest.mark.parametrize("target", ["answer", "broken"])
def test_the_terminal_junit_and_unsent_results_get_stand_ins(pytester, monkeypatch, target):
    pytester.makepyfile(test_it=TESTS)
    monkeypatch.setenv("PHOENIX_TEST_TRACKING", "1")
    monkeypatch.setenv("PHOENIX_ENDPOINT", f"http://127.0.0.1:{free_port()}")

    result = pytester.runpytest_subprocess(
        f"--p2p-target=app:{target}", "--junitxml=out.xml", "-rA"
    )

    [unsent] = pytester.path.glob(".phoenix2pytest/unsent/*.json")
    assert result.parseoutcomes().get("passed", 0) == (target == "answer")
    for text in (result.stdout.str(), (pytester.path / "out.xml").read_text(), unsent.read_text()):
        assert "example-key-001" in text
        assert leaks(text) == []
    assert stat.S_IMODE(unsent.stat().st_mode) == 0o600


def test_an_option_shows_the_real_reply(pytester):
    pytester.makepyfile(test_it=TESTS)

    result = pytester.runpytest("--p2p-target=app:answer", "--p2p-unredacted")

    assert KEY in result.stdout.str()


def test_the_judge_gets_stand_ins_whatever_the_option(pytester, monkeypatch):
    with model_server() as server:
        server.respond = scripted(assertion_strategy="judge_must_approve")
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        generate(traces=[REFUND], model="openai/m")

        pytester.runpytest("--p2p-target=app:answer", "--p2p-unredacted").assert_outcomes(failed=1)

    sent = server.requests[-1].turns[0]
    assert "person-1@example.org" in sent
    assert leaks(sent) == []


def test_a_call_with_no_recorded_result_is_reported_with_stand_ins(pytester):
    pytester.makepyfile(
        app="""
        def answer(question, call_tool):
            call_tool("send", {"to": "ann.lind@corp.io"})
            return "Sent."
        """,
        test_it="""
        from phoenix2pytest import checks

        def test_it(ask_app):
            assert not checks.calls_tool(ask_app("Hi"), "send")
        """,
    )

    result = pytester.runpytest("--p2p-target=app:answer", "--junitxml=out.xml")

    result.stdout.fnmatch_lines(["Tools:*No result is recorded*"])
    assert leaks(result.stdout.str() + (pytester.path / "out.xml").read_text()) == []
