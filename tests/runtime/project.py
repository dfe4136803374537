"""A user's project with one generated test, in which real pytest is run."""

import textwrap
from xml.etree import ElementTree

# Loaded before pytester's snapshot of sys.modules, so that each run does not import them again.
import phoenix2pytest.runtime.running
import phoenix2pytest.runtime.targets.http  # noqa: F401
from phoenix2pytest.case import Case, Source, dump_case
from phoenix2pytest.schema import TraceScenario

QUESTION = "What do I get back?"
SPAN_URL = "https://phoenix.example.com/redirects/spans/9f2c"
HISTORY = [{"role": "user", "content": "I paid $80."}, {"role": "assistant", "content": "Noted."}]
KNOWN_FAILING = '@pytest.mark.xfail(strict=True, raises=AssertionError, reason="not fixed yet")'
TEST = f"""\
import pytest

@pytest.mark.p2p("c1"{{marker}})
{{mark}}
def test_refund(ask_app):
    reply = ask_app({QUESTION!r})

    assert "68" in reply
"""
QUICK_START = ("-p", "no:hypothesispytest", "-p", "no:anyio", "-p", "no:cacheprovider")
QUICK_START += ("-p", "no:rerunfailures")  # which opens a socket


class Project:
    def __init__(self, pytester):
        self.pytester = pytester
        self.path = pytester.path
        self.write("pytest.ini", "[pytest]\n")
        self.case()
        self.test()

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def case(self, case_id="c1", **fields):
        recorded = {
            "user_prompt": QUESTION,
            "llm_output": "You get $65.",
            "failure_mode": "wrong_reasoning",
            "ideal_behavior": "The fee is 15%, so 68.",
        }
        trace = TraceScenario(**recorded | fields)
        case = Case(id=case_id, trace=trace, sources=[Source(id="9f2c", url=SPAN_URL)])
        return self.write(f"suite/cases/{case_id}.json", dump_case(case))

    def test(self, marker="", mark=""):
        return self.write("suite/test_it.py", TEST.format(marker=marker, mark=mark))

    def run(self, *arguments, asyncio=False):
        plugins = (
            ("-o", "asyncio_default_fixture_loop_scope=function")
            if asyncio
            else ("-p", "no:asyncio")
        )
        return self.pytester.runpytest_inprocess(*QUICK_START, *plugins, *arguments)

    def ask(self, app, *arguments, **how):
        """Run against the function `answer` in this source."""
        self.write("myapp.py", app)
        return self.run("--p2p-target", "myapp:answer", *arguments, **how)

    def junit(self):
        return ElementTree.parse(self.path / "junit.xml").find("testsuite")


def replying(*replies):
    """The source of an application that evaluates each of these expressions in turn."""
    turns = ", ".join(f"lambda: {reply}" for reply in replies)
    return f"import itertools\nTURNS = itertools.cycle([{turns}])\nanswer = lambda q: next(TURNS)()"
