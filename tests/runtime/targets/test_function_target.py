import asyncio
import contextvars
import functools
import signal
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.runtime.targets.calling import Invoker
from phoenix2pytest.runtime.targets.function import FunctionTarget
from phoenix2pytest.runtime.tools.finding import ToolFinder
from phoenix2pytest.schema import Trace
from tests.runtime.project import HISTORY, replying

TOOLS = [{"type": "function", "function": {"name": "refund"}}]
CONTEXT = {"history": HISTORY, "system_prompt": "Be brief.", "documents": ["Fee"], "tools": TOOLS}
MESSAGES = [{"role": "system", "content": "Be brief."}, *HISTORY, {"role": "user", "content": "Q"}]


def trace(**fields):
    return Trace(user_prompt="Q", llm_output="bad", **fields)


@pytest.fixture
def caller():
    caller = Invoker(timeout=30)
    yield caller
    caller.close()


@pytest.fixture
def ask(caller):
    return lambda function, **fields: FunctionTarget(function, caller, ToolFinder()).ask(
        trace(**fields)
    )


def test_a_function_gets_what_it_declares(ask):
    def answer(text, documents, *, history):
        return [text, documents, history] == ["Q", ["Fee"], HISTORY]

    assert ask(answer, **CONTEXT) == "true"


def test_a_function_with_any_keywords_gets_everything(ask):
    assert ask(lambda q, **given: given == CONTEXT | {"messages": MESSAGES}, **CONTEXT) == "true"


def test_a_first_parameter_named_messages_gets_the_conversation(ask):
    assert ask(lambda messages: messages == MESSAGES, **CONTEXT) == "true"


def test_the_question_can_be_keyword_only(ask):
    assert ask(lambda *, question: question) == "Q"


def test_a_default_survives_unless_the_case_has_a_value(ask):
    def answer(question, system_prompt="Ours", history=None):
        return f"{system_prompt} {history}"

    assert ask(answer) == "Ours []"
    assert ask(answer, system_prompt="Theirs") == "Theirs []"


def test_partials_and_callable_objects_work(ask):
    class Bot:
        async def __call__(self, question):
            return "object"

    assert ask(Bot()) == "object"
    assert ask(functools.partial(lambda name, question: name, "partial")) == "partial"


def test_history_that_the_function_cannot_take_is_an_error(ask):
    with pytest.raises(CouldNotTell, match="Add a `history` parameter or a `messages` parameter"):
        ask(lambda question: "68", history=HISTORY)


def test_an_image_is_sent_in_messages_or_not_at_all(ask):
    images = ["data:image/png;base64,AAAA"]

    def answer(question, messages):
        return messages[-1]["content"][1]["image_url"]["url"]

    assert ask(answer, images=images) == images[0]
    with pytest.raises(CouldNotTell, match="needs an image"):
        ask(lambda question, history: "68", images=images)


def test_the_function_cannot_change_the_case(caller):
    def answer(question, history, documents, tools, messages):
        history[0]["content"] = tools[0]["function"]["name"] = "changed"
        documents.clear()
        return messages[1]["content"]

    case = trace(**CONTEXT)
    before = case.model_dump()

    assert FunctionTarget(answer, caller, ToolFinder()).ask(case) == "I paid $80."
    assert case.model_dump() == before


def test_the_reply_knows_what_the_application_was_given(ask):
    assert ask(lambda question: "68", documents=["Fee"]).episode.sources.split() == ["Fee", "Q"]


@pytest.mark.parametrize("style", ["sync", "async", "stream"])
@pytest.mark.parametrize(
    "error",
    [
        AssertionError("own"),
        SystemExit(0),
        TimeoutError("own"),
        asyncio.CancelledError(),
        pytest.skip.Exception("own"),
        pytest.xfail.Exception("own"),
    ],
    ids=lambda error: type(error).__name__,
)
def test_whatever_the_application_raises_is_could_not_tell(ask, error, style):
    def sync(question):
        raise error

    async def asynchronous(question):
        raise error

    def stream(question):
        yield "68"
        raise error

    with pytest.raises(CouldNotTell, match=f"raised {type(error).__name__}"):
        ask({"sync": sync, "async": asynchronous, "stream": stream}[style])


def test_ctrl_c_still_stops_the_run(ask):
    with pytest.raises(KeyboardInterrupt):
        ask(lambda question: signal.default_int_handler(signal.SIGINT, None))


def test_streams_are_joined(ask):
    async def asynchronous(question):
        yield "6"
        yield "8"

    async def returns_a_stream(question):
        return asynchronous(question)

    assert ask(lambda question: iter("68")) == ask(asynchronous) == ask(returns_a_stream) == "68"


@pytest.mark.parametrize("asynchronous", [False, True])
def test_the_call_shares_the_tests_thread_and_context(ask, asynchronous):
    database, span = sqlite3.connect(":memory:"), contextvars.ContextVar("span")
    span.set("outer")

    def answer(question):
        assert threading.current_thread() is threading.main_thread()
        return database.execute("select ?", [span.get()]).fetchone()[0]

    async def answer_later(question):
        return answer(question)

    assert ask(answer_later if asynchronous else answer) == "outer"
    database.close()


def test_async_calls_share_one_loop_even_from_async_tests(ask):
    loops = set()

    async def answer(question):
        loops.add(asyncio.get_running_loop())
        return "68"

    async def async_test():
        return ask(answer)

    assert [ask(answer), asyncio.run(async_test()), ask(answer)] == ["68"] * 3
    assert len(loops) == 1


def sleeps(question):
    time.sleep(600)


def spins(question):
    while True:
        pass


def swallows_the_interruption(question):
    try:
        time.sleep(600)
    except BaseException:  # noqa: BLE001
        return "68"


def streams_for_ever(question):
    while True:
        time.sleep(0.01)
        yield "68"


async def awaits(question):
    await asyncio.sleep(600)


async def blocks_the_loop(question):
    sleeps(question)


async def hangs_a_thread(question):
    await asyncio.to_thread(sleeps, question)


@pytest.mark.parametrize(
    "function",
    [
        sleeps,
        spins,
        swallows_the_interruption,
        streams_for_ever,
        awaits,
        blocks_the_loop,
        hangs_a_thread,
    ],
)
def test_a_hung_call_times_out_and_the_next_one_works(ask, caller, function):
    async def healthy(question):
        return "68"

    handler = signal.getsignal(signal.SIGALRM)
    caller.timeout = 0.1
    with pytest.raises(CouldNotTell, match=r"timed out after 0\.1 s"):
        ask(function)

    caller.timeout = 30
    assert ask(healthy) == "68"
    assert signal.getsignal(signal.SIGALRM) == handler
    assert all(thread.daemon for thread in threading.enumerate() if "work" in thread.name)


@pytest.mark.parametrize("function", [sleeps, awaits, blocks_the_loop])
def test_a_hung_call_times_out_off_the_main_thread_too(ask, caller, function):
    async def healthy(question):
        return "68"

    caller.timeout = 0.1
    with ThreadPoolExecutor() as pool, pytest.raises(CouldNotTell, match="timed out"):
        pool.submit(ask, function).result()

    caller.timeout = 5
    assert ask(healthy) == "68"


def test_threads_of_one_test_can_ask_an_async_function_at_once(ask):
    together = asyncio.Barrier(3)

    async def answer(question):
        await together.wait()
        return "68"

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(ask, [answer] * 3)) == ["68"] * 3


def test_another_plugins_alarm_is_put_back(ask):
    before = signal.setitimer(signal.ITIMER_REAL, 500)
    try:
        ask(lambda question: "68")
        assert 400 < signal.getitimer(signal.ITIMER_REAL)[0] <= 500
    finally:
        signal.setitimer(signal.ITIMER_REAL, *before)


def test_clients_made_by_async_fixtures_stay_on_their_loop(project):
    project.write(
        "conftest.py",
        """
        import asyncio, pytest_asyncio

        @pytest_asyncio.fixture
        async def p2p_target():
            loop = asyncio.get_running_loop()

            async def answer(question):
                return "68" if asyncio.get_running_loop() is loop else "another loop"

            return answer
        """,
    )

    project.run(asyncio=True).assert_outcomes(passed=1)


def test_a_client_of_the_application_keeps_its_loop_beside_pytest_asyncio(project):
    project.write(
        "suite/test_own.py",
        """
        import pytest

        @pytest.mark.asyncio
        @pytest.mark.p2p(samples=2)
        async def test_async(ask_app):
            assert ask_app("Hi") == "68"

        def test_sync(ask_app):
            assert ask_app("Hi") == "68"
        """,
    )
    project.write(
        "conftest.py",
        """
        import asyncio, pytest

        LOOPS = set()

        async def answer(question):
            LOOPS.add(asyncio.get_running_loop())
            return "68" if len(LOOPS) == 1 else "another loop"

        @pytest.fixture
        def p2p_target():
            return answer
        """,
    )

    project.run(asyncio=True).assert_outcomes(passed=3)


def test_a_target_in_the_working_folder_is_found_when_the_rootdir_is_elsewhere(project):
    project.write("suite/pytest.ini", "[pytest]\n")

    project.ask(replying("'68'"), "suite", "--import-mode=importlib").assert_outcomes(passed=1)
