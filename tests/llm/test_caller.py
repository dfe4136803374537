"""The retry policy, through each transport."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from phoenix2pytest.errors import ModelError
from phoenix2pytest.llm.caller import ATTEMPTS, ModelRefused
from phoenix2pytest.llm.chat import Prompt, UnusableReply, message
from phoenix2pytest.llm.faults import Fault, refusal
from phoenix2pytest.llm.model import Models
from tests.llm.server import Raw, error, model_server

TRANSPORTS = ["gemini", "openai", "anthropic"]


@pytest.fixture
def connect(server):
    callers = []

    def connect(transport="openai", timeout=60):
        callers.append(Models(timeout).open(f"{transport}/m").caller)
        return callers[-1]

    yield connect
    for caller in callers:
        caller.close()


@pytest.fixture(params=TRANSPORTS)
def transport(request):
    return request.param


@pytest.fixture
def hang():
    """Call it to hold a response until the test is over."""
    over = threading.Event()
    yield lambda request: over.wait() and "Too late."
    over.set()


def ask(caller, text="Hi"):
    return caller.call("m", Prompt([message("user", text)])).text


def ask_all(caller, texts):
    with ThreadPoolExecutor(len(texts)) as pool:
        return [pool.submit(ask, caller, text) for text in texts]


def in_turn(*responses):
    remaining = iter(responses)
    return lambda request: next(remaining, "Hello.")


@pytest.mark.parametrize(
    "limit",
    [
        error(429, "Slow", headers={"Retry-After": "0.3"}),
        error(429, "Slow", {"retryDelay": "0.3s"}),
    ],
)
def test_the_servers_delay_is_honoured(server, connect, transport, limit):
    server.respond = in_turn(limit)

    assert ask(connect(transport)) == "Hello."
    first, second = server.requests
    assert second.time - first.time >= 0.3


def test_a_delay_may_be_a_date_or_nonsense():
    in_a_minute = formatdate(time.time() + 60, usegmt=True)

    assert refusal(429, {"retry-after": in_a_minute}, "").retry_after == pytest.approx(60, abs=10)
    assert refusal(429, {"retry-after": "nan"}, "").retry_after is None


def test_transient_failures_are_retried(server, connect, transport):
    server.respond = in_turn(error(503, "Overloaded"), Raw(502, "<h1>Bad gateway</h1>"))

    assert ask(connect(transport)) == "Hello."


@pytest.mark.parametrize(
    ("response", "requests", "told"),
    [
        (error(404, "No such model"), 1, "No such model.*Check the model id"),
        (error(400, "Unknown name"), 1, "Unknown name"),
        (error(429, "Quota", {"quotaId": "RequestsPerDay"}), 1, "quota is used up"),
        (error(429, "Later", headers={"Retry-After": "3600"}), 1, "rate limit"),
        (error(429, "Slow down"), 5, "rate limit"),
        (error(500, "Oops"), 5, "HTTP 500: Oops"),
        (Raw(200, "<h1>Sign in</h1>"), 5, "not that of a model's API"),
    ],
)
def test_a_model_that_is_gone_is_not_called_again(
    server, connect, transport, response, requests, told
):
    server.respond = lambda request: response
    caller = connect(transport)

    for _ in range(2):
        with pytest.raises(ModelError, match=told):
            ask(caller)

    assert len(server.requests) == requests


def test_a_wrong_key_is_named_but_not_shown(server, connect, transport, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "wrong-secret")
    monkeypatch.setenv("OPENAI_API_KEY", "wrong-secret")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "wrong-secret")

    with pytest.raises(ModelError, match="Check the API key") as raised:
        ask(connect(transport))

    assert "wrong-secret" not in str(raised.value)
    assert len(server.requests) == 1


def test_an_unreachable_server_is_named_without_its_password(connect, transport, monkeypatch):
    with model_server() as stopped:
        pass
    for name in ("GOOGLE_GEMINI_BASE_URL", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"):
        monkeypatch.setenv(name, stopped.url.replace("//", "//me:hunter2@"))

    with pytest.raises(ModelError, match=f"at {stopped.url} .*server is running") as raised:
        ask(connect(transport))

    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "spent",
    [
        error(429, "Quota", {"quotaId": "GenerateRequestsPerDay", "retryDelay": "20s"}),
        error(429, "Rate limit exceeded: free-models-per-day"),
        error(400, "Your credit balance is too low to access the API."),
    ],
)
def test_a_quota_that_runs_out_part_way_keeps_the_answers_paid_for(
    server, connect, transport, spent
):
    allowance = threading.Semaphore(3)
    server.respond = lambda request: "Hello." if allowance.acquire(blocking=False) else spent
    caller = connect(transport)

    outcomes = ask_all(caller, ["Hi"] * 8)
    made = len(server.requests)

    assert [one.result() for one in outcomes if not one.exception()] == ["Hello."] * 3
    with pytest.raises(ModelRefused, match="quota is used up"):
        ask(caller)
    assert len(server.requests) == made <= 8


@pytest.mark.parametrize(("status", "raised"), [(400, UnusableReply), (500, ModelError)])
def test_a_request_that_alone_fails_stops_no_other(server, connect, status, raised):
    caller = connect()

    def respond(request):
        if request.turns != ["poison"]:
            return "Hello."
        ask(caller)
        return error(status, "Oops")

    server.respond = respond

    with pytest.raises(raised, match="not this one"):
        ask(caller, "poison")
    assert ask(caller) == "Hello."


def test_a_rate_limit_is_outlasted_while_other_calls_get_through(server, connect):
    caller, refusals = connect(), iter(range(12))

    def respond(request):
        if request.turns == ["unlucky"] and next(refusals, None) is not None:
            ask(caller)
            return error(429, "Slow down")
        return "Hello."

    server.respond = respond

    assert ask(caller, "unlucky") == "Hello."


def test_a_rate_limit_is_not_given_up_on_while_a_slow_call_may_get_through(
    server, connect, monkeypatch
):
    monkeypatch.setitem(ATTEMPTS, Fault.RATE, 2)
    caller, slow_started = connect(), threading.Event()

    def respond(request):
        if request.turns == ["slow"]:
            slow_started.set()
            time.sleep(0.3)
        elif len(server.requests) == 1:
            return error(429, "Slow down")
        elif not slow_started.is_set():
            threading.Thread(target=ask, args=[caller, "slow"]).start()
            slow_started.wait()
            return error(429, "Slow down")
        return "Hello."

    server.respond = respond

    assert ask(caller, "unlucky") == "Hello."


def test_calls_overlap(server, connect, transport):
    all_arrived = threading.Barrier(8, timeout=60)
    server.respond = lambda request: (all_arrived.wait(), json.dumps(request.body))[1]

    outcomes = ask_all(connect(transport), list("abcdefgh"))

    for letter, outcome in zip("abcdefgh", outcomes, strict=True):
        assert f'"{letter}"' in outcome.result()


def test_the_queue_of_a_single_slot_server_is_no_timeout(server, connect):
    slot = threading.Lock()

    def respond(request):
        with slot:
            time.sleep(0.1)
        return "Hello."

    server.respond = respond

    outcomes = ask_all(connect(timeout=2), ["Hi"] * 32)

    assert [outcome.result() for outcome in outcomes] == ["Hello."] * 32
    assert len(server.requests) == 32


def test_a_silent_server_times_out(server, connect, hang):
    server.respond = hang

    with pytest.raises(ModelError, match=r"no answer for 0\.1 s.*raise the timeout"):
        ask(connect(timeout=0.1))


def test_closing_wakes_a_waiting_call(server, connect, transport, hang):
    caller = connect(transport)
    server.respond = lambda request: caller.close() or hang(request)

    with pytest.raises(ModelError, match="stopped"):
        ask(caller)
