"""Recorded tools, the date and the session, as a user of pytest meets them."""

import pytest

TOOLS = """
import functools
from os.path import basename
from pathlib import Path

def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)
    return wrapper

@logged
def get_order(order_id, *, verbose=False):
    Path("ran").touch()
    return {"back": 99}

async def refund(order_id):
    Path("ran").touch()
    return "Ticket T-99"

TABLE = {"get_order": get_order}
"""
APP = """
from shop_tools import TABLE, basename, refund

async def answer(question):
    assert basename("a/b") == "b"
    return f"{TABLE['get_order']('A-1')['back']} {await refund(order_id='A-1')}"
"""
RECORDED = [{"name": "get_order", "arguments": {"order_id": "A-1"}, "result": '{"back": 68}'}]
LOOP = "def answer(question, call_tool): return call_tool('{}', '{{\"order_id\": \"A-1\"}}')"
TIME = "2024-02-29T09:30:00+00:00"


@pytest.fixture
def shop(project):
    project.write("shop_tools.py", TOOLS)
    project.case(tool_calls=RECORDED, time=TIME)
    return project


def asserting(project, *lines, marker='"c1"'):
    head = "import pytest\nfrom phoenix2pytest import checks\n"
    body = "".join(f"    {line}\n" for line in ("reply = ask_app('Well?')", *lines))
    project.write(
        "suite/test_it.py", f"{head}@pytest.mark.p2p({marker})\ndef test(ask_app):\n{body}"
    )


def test_plain_functions_are_answered_however_they_were_imported(shop):
    shop.ask(APP, "--p2p-tools", "shop_tools").assert_outcomes(passed=1)

    assert not (shop.path / "ran").exists()


def test_the_tools_that_a_case_names_are_found_with_no_option(shop):
    refund = {"name": "refund", "parameters": {"properties": {"order_id": {}}}}
    shop.case(tool_calls=RECORDED, tools=[{"type": "function", "function": refund}])
    asserting(shop, "assert '68' in reply", "assert not checks.calls_tool(reply, 'cancel')")

    shop.ask(APP).assert_outcomes(passed=1)

    assert not (shop.path / "ran").exists()


def test_a_tool_is_found_inside_a_decorators_object_and_a_namesake_is_left_alone(shop):
    app = """
    class Tool:
        def __init__(self, function): self.run = function
    class Clock:
        def get_order(self, hour): return "Now: "
    @Tool
    def get_order(order_id): return {"back": 99}
    def answer(question): return Clock().get_order(9) + str(get_order.run("A-1")["back"])
    """
    asserting(shop, "assert reply == 'Now: 68'")

    shop.ask(app).assert_outcomes(passed=1)


def test_a_tool_that_a_fixture_defines_is_held_back_in_every_test(shop):
    test = """
    import pytest
    from phoenix2pytest import checks

    @pytest.fixture
    def p2p_target():
        def refund(order_id): open("ran", "w").close()
        return lambda question: refund(question) and "Refunded."

    @pytest.mark.parametrize("order", ["A-1", "A-2", "A-3"])
    def test_it(ask_app, order):
        reply = ask_app(order, tools=[{"name": "refund"}])
        assert [call.arguments for call in reply.tool_calls] == [{"order_id": order}]
    """
    shop.write("suite/test_it.py", test)

    shop.run().assert_outcomes(passed=3)

    assert not (shop.path / "ran").exists()


def test_a_tool_that_each_call_defines_never_passes_for_not_called(shop):
    test = """
    import pytest
    from phoenix2pytest import checks

    KEPT = []

    def answer(question):
        def refund(order_id): return "Refunded."
        KEPT.append(refund)
        return refund(question)

    @pytest.fixture
    def p2p_target(): return answer

    def test_it(ask_app):
        ask_app("A-1")
        assert not checks.calls_tool(ask_app("A-2", tools=[{"name": "refund"}]), "refund")
    """
    shop.write("suite/test_it.py", test)

    shop.run().assert_outcomes(errors=1)


def test_a_tool_that_is_only_imported_never_passes_for_not_called(shop):
    app = """
    def refund(order_id): return "Refunded."
    def answer(question): return "Another process has refunded it."
    """
    shop.case(tools=[{"name": "refund"}])
    asserting(shop, "assert not checks.calls_tool(reply, 'refund')")

    shop.ask(app).assert_outcomes(errors=1)


def test_a_tool_is_found_though_an_older_case_has_other_parameters(shop):
    app = """
    def track(parcel): open("ran", "w").close()
    def answer(question): return track(question) if question == "now" else "Soon."
    """
    test = """
    def test_it(ask_app):
        ask_app("then", tool_calls=[{"name": "track", "arguments": {"code": "then"}}])
        call = {"name": "track", "arguments": {"parcel": "now"}, "result": "Here."}
        assert ask_app("now", tool_calls=[call]) == "Here."
    """
    shop.write("suite/test_it.py", test)

    shop.ask(app).assert_outcomes(passed=1)

    assert not (shop.path / "ran").exists()


def test_a_fixture_that_has_a_tools_name_still_works(shop):
    test = """
    import pytest

    @pytest.fixture
    def basket(): yield ["tea"]

    def test_it(ask_app): ask_app("Hi", tools=[{"name": "basket"}])
    def test_another(basket): assert basket == ["tea"]
    """
    shop.write("suite/test_it.py", test)

    shop.ask("def answer(question): return 'Hello.'").assert_outcomes(passed=2)


def test_a_held_function_is_itself_outside_ask_app(shop):
    asserting(
        shop,
        "import inspect, shop_tools",
        "assert shop_tools.get_order('A-1') == {'back': 99}",
        "assert str(inspect.signature(shop_tools.get_order)) == '(order_id, *, verbose=False)'",
        "assert inspect.iscoroutinefunction(shop_tools.refund)",
    )

    shop.ask(APP, "--p2p-tools", "shop_tools").assert_outcomes(passed=1)


def test_the_methods_of_a_class(shop):
    app = """
    class Shop:
        def get_order(self, order_id): return {"back": 99}
    def answer(question): return str(Shop().get_order("A-1")["back"])
    """

    shop.ask(app, "-o", "p2p_tools=myapp:Shop").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("options", "marker"),
    [
        (["--p2p-live-tools", "other, refund"], '"c1"'),
        (["-o", "p2p_live_tools=ref*"], '"c1"'),
        (["--p2p-live-tools", "other"], '"c1", live_tools="refund"'),
    ],
)
def test_a_live_tool_runs_and_its_result_is_a_source(shop, options, marker):
    sourced = "assert 'T-99' in reply.episode.sources"
    asserting(shop, "assert reply == '68 Ticket T-99'", sourced, marker=marker)

    shop.ask(APP, "--p2p-tools", "shop_tools", *options).assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("option", "told"),
    [
        ("--p2p-tools=absent", "*Cannot import the tools absent*"),
        ("--p2p-tools=shop_tools:refnud", "*Did you mean 'refund'?"),
        ("--p2p-tools=shop_tools:TABLE", "*names no plain function*"),
        ("--p2p-tools=myapp", "*takes in the target*"),
    ],
)
def test_a_mistake_in_the_option_stops_the_run(shop, option, told):
    result = shop.ask(APP, option)

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([told])


@pytest.mark.parametrize("marker", ["live_tools=True", "clock='no'"])
def test_a_mistake_in_the_marker_stops_the_run(shop, marker):
    asserting(shop, marker=marker)

    assert shop.ask(APP).ret == pytest.ExitCode.USAGE_ERROR


@pytest.mark.parametrize(
    ("lines", "outcome"),
    [
        (["assert reply"], "passed"),
        (["assert '68' in reply"], "errors"),
        (["assert not checks.calls_tool(reply, 'refund')", "assert '68' in reply"], "failed"),
        (["assert checks.call_count(", "    reply, 'refund') == 0"], "failed"),
        (["assert [call.name for call in reply.tool_calls] == ['get_order']"], "failed"),
        (["assert checks.calls_tool(reply, 'refund')", "assert '68' in reply"], "errors"),
        (["assert checks.calls_tool(reply, 'refund') and '68' in reply"], "errors"),
        (["data = [reply]", "assert checks.calls_tool(reply) and '68' in data[0]"], "errors"),
    ],
)
def test_the_verdict_after_a_neutral_result(shop, lines, outcome):
    asserting(shop, *lines)

    result = shop.ask(LOOP.format("refund"))

    result.assert_outcomes(**{outcome: 1})
    if outcome != "passed":
        result.stdout.fnmatch_lines(["*No result is recorded for*refund*--p2p-live-tools refund."])


def test_a_wrong_reply_from_recorded_results_is_a_regression(shop):
    asserting(shop, "assert '70' in reply")

    shop.ask(LOOP.format("get_order")).assert_outcomes(failed=1)


@pytest.mark.parametrize(("needed", "outcome"), [(1, "passed"), (2, "errors"), (3, "failed")])
def test_a_doubtful_sample_counts_only_if_it_decides(shop, needed, outcome):
    app = """
    TURNS = iter([lambda call: call("other"), lambda call: "65", lambda call: "68"])
    def answer(question, call_tool): return next(TURNS)(call_tool)
    """

    result = shop.ask(app, "--p2p-samples=3", f"--p2p-min-passes={needed}")

    result.assert_outcomes(**{outcome: 1})


def test_an_application_that_chokes_on_the_neutral_result(shop):
    result = shop.ask("def answer(question, call_tool): return int(call_tool('count'))")

    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*raised ValueError*", "*No result is recorded for*count*"])


def test_a_test_without_a_case_runs_no_tool_and_may_give_results(shop):
    asserting(
        shop,
        "assert 'No further details' in reply",
        f"assert '68' in ask_app('Well?', tool_calls={RECORDED})",
        marker="",
    )

    shop.ask(LOOP.format("get_order")).assert_outcomes(passed=1)


def test_the_default_of_call_tool_runs_live_tools(shop):
    app = """
    async def run(name, arguments): return "68"
    async def answer(question, call_tool=run): return await call_tool("other", {})
    """

    shop.ask(app, "--p2p-live-tools=*").assert_outcomes(passed=1)
    result = shop.ask(LOOP.format("get_order"), "--p2p-live-tools=*")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*call_tool cannot run it*"])


@pytest.mark.parametrize(
    ("parameter", "options", "outcome"),
    [
        ("", [], "errors"),
        (", call_tool", [], "passed"),
        ("", ["--p2p-tools=shop_tools"], "passed"),
        ("", ["--p2p-tools=shop_tools:refund"], "errors"),  # the case has a tool besides
    ],
)
def test_no_call_passes_only_where_one_would_have_been_seen(shop, parameter, options, outcome):
    asserting(shop, "assert not checks.calls_tool(reply, 'get_order')")

    result = shop.ask(f"def answer(question{parameter}): return 'No.'", *options)

    result.assert_outcomes(**{outcome: 1})


def test_a_function_that_the_case_knows_by_another_name_is_no_proof_of_no_call(shop):
    asserting(shop, "assert not checks.calls_tool(reply, 'get_order')")
    app = "def find(order_id): ...\ndef answer(question): return find('A-1')"

    shop.ask(app, "--p2p-tools=myapp:find").assert_outcomes(errors=1)


def test_a_function_may_get_defaults_and_arguments_that_no_model_sent(shop):
    definition = {"name": "get_order", "parameters": {"properties": {"order_id": {}, "full": {}}}}
    shop.case(tool_calls=RECORDED, tools=[definition])
    app = """
    def get_order(user, order_id, full=True): ...
    def answer(question, session_id): return str(get_order(session_id, "A-1", True))
    """

    shop.ask(app, "--p2p-tools=myapp:get_order").assert_outcomes(passed=1)


def test_now_is_the_recorded_time_and_the_clock_is_left_alone(shop):
    asserting(shop, f"assert reply == '{TIME} False'")
    app = "import time\ndef answer(q, now): return f'{now.isoformat()} {time.time() < 1.71e9}'"

    shop.ask(app).assert_outcomes(passed=1)


@pytest.mark.parametrize(("options", "marker"), [(["--p2p-clock"], ""), ([], ", clock=True")])
def test_the_clock_is_shifted_on_request_and_only_for_the_call(shop, options, marker):
    after = "import time; assert time.time() > 1.71e9"
    asserting(shop, "assert reply == '2024-02-29'", after, marker=f'"c1"{marker}')
    app = "from datetime import UTC, datetime\ndef answer(q): return str(datetime.now(UTC).date())"

    shop.ask(app, *options).assert_outcomes(passed=1)


def test_only_a_target_that_names_them_gets_the_date_and_the_session(shop):
    asserting(shop, "assert reply == 'documents history messages system_prompt tools'")

    shop.ask("def answer(q, **given): return ' '.join(sorted(given))").assert_outcomes(passed=1)


def test_the_time_limit_holds_under_a_shifted_clock(shop):
    app = "import asyncio\nasync def answer(question): await asyncio.sleep(600)"

    result = shop.ask(app, "--p2p-clock", "--p2p-timeout=0.1")

    result.stdout.fnmatch_lines(["*timed out after 0.1 s*"])


def test_a_session_lasts_for_one_conversation(shop):
    asserting(
        shop,
        "assert (reply, ask_app('And then?'), ask_app('Well?')) == ('1', '2', '1')",
    )
    app = """
    SESSIONS = []
    def answer(question, session_id):
        SESSIONS.append(session_id)
        return str(SESSIONS.count(session_id))
    """

    shop.ask(app, "--p2p-samples=2").assert_outcomes(passed=1)
