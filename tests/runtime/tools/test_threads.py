"""A tool is never run for want of knowing whose call it is."""

import contextvars
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from phoenix2pytest.episode import Episode, ToolCall
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.tools.functions import hold_functions, tool_caller
from phoenix2pytest.runtime.tools.playback import stand_down
from phoenix2pytest.runtime.tools.staging import Staging


@pytest.fixture
def refund():
    def refund():
        return "real"

    hold_functions("refund", refund)
    yield refund
    stand_down()


def ask(application, result="recorded"):
    world = Episode(tool_calls=[ToolCall(name="refund", result=result)])
    return Staging().ask(lambda world: Reply(application()), world, "session")[0]


def on_a_thread(function):
    with ThreadPoolExecutor() as pool:
        return pool.submit(contextvars.Context().run, function).result()


def both_at_once(application):
    together = threading.Barrier(2, timeout=30)

    def overlapping():
        together.wait()
        try:
            return application()
        finally:
            together.wait()

    with ThreadPoolExecutor() as pool:
        return [pool.submit(ask, overlapping, result) for result in ("one", "two")]


def test_a_thread_without_context_works_for_the_only_call(refund):
    assert ask(lambda: on_a_thread(refund)) == "recorded"


def test_calls_at_once_are_kept_apart(refund):
    assert [future.result() for future in both_at_once(refund)] == ["one", "two"]


def test_call_tool_needs_no_context():
    def application():
        call_tool = tool_caller(None)
        return on_a_thread(lambda: call_tool("refund"))

    assert [future.result() for future in both_at_once(application)] == ["one", "two"]


def test_a_thread_without_context_among_several_calls_ends_them_even_if_that_is_caught(refund):
    def application():
        try:
            return on_a_thread(refund)
        except CouldNotTell:
            return "Sorry."

    for future in both_at_once(application):
        with pytest.raises(CouldNotTell, match="refund was called on a thread"):
            future.result()


def test_a_worker_from_an_earlier_call_works_for_the_present_one(refund):
    contexts = []
    ask(lambda: contexts.append(contextvars.copy_context()) or "")

    assert ask(lambda: contexts[0].run(refund), "second") == "second"


def test_what_was_given_up_on_is_no_part_of_the_next_call(refund):
    contexts = []

    def hangs():
        contexts.append(contextvars.copy_context())
        raise CouldNotTell("timed out")

    with pytest.raises(CouldNotTell):
        ask(hangs, "first")
    reply = ask(lambda: contexts[0].run(refund))

    assert (reply, reply.tool_calls) == ("first", [])


def test_work_that_is_left_in_the_background_runs_no_tool(refund):
    ask(lambda: "Done.")

    with pytest.raises(CouldNotTell, match="after ask_app returned"):
        on_a_thread(refund)
    assert refund() == "real"
    stand_down()
    assert on_a_thread(refund) == "real"
