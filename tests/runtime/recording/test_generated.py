"""A generated test sits in Phoenix beside the failure that it came from."""

import os

import pytest

from phoenix2pytest.case import Case, Source
from phoenix2pytest.phoenix.annotate import TEST_ANNOTATION, annotate_spans
from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.phoenix.connection import Connection
from phoenix2pytest.phoenix.experiments import add_spans
from phoenix2pytest.schema import TraceScenario

UNKNOWN_SPAN = "f" * 16


@pytest.fixture
def client(phoenix_url):
    with PhoenixClient(Connection(phoenix_url)) as client:
        yield client


def new_span():
    return {
        "name": "chat",
        "context": {"trace_id": os.urandom(16).hex(), "span_id": os.urandom(8).hex()},
        "span_kind": "LLM",
        "start_time": "2026-01-01T00:00:00Z",
        "end_time": "2026-01-01T00:00:01Z",
        "status_code": "OK",
    }


@pytest.fixture
def span(client, stored):
    add_spans(client, stored.name, [span := new_span()])
    return stored.spans(stored.name, span["context"]["trace_id"])[0]


def test_question_reply_and_source_span(suite, pytester, stored, span):
    span_ids = {"linked": span["context"]["span_id"], "elsewhere": UNKNOWN_SPAN}
    cases = pytester.mkdir("cases")
    for name, span_id in span_ids.items():
        trace = TraceScenario(
            user_prompt="2+2?", llm_output="5", ideal_behavior="4", failure_mode="wrong_reasoning"
        )
        case = Case(id=name, trace=trace, sources=[Source(id=span_id, span_id=span_id)])
        (cases / f"{name}.json").write_text(case.model_dump_json())
    suite("""
        pytestmark = marked

        @pytest.fixture
        def p2p_target():
            call = {"text": "", "tool_calls": [{"name": "add", "arguments": {"a": 2}}]}
            return lambda question: {"2+2?": "4", "tool": call}[question]

        @pytest.mark.p2p("linked")
        def test_once(ask_app): assert ask_app("2+2?") == "4"
        @pytest.mark.p2p("elsewhere", samples=2, min_passes=1)
        def test_samples(ask_app): assert ask_app("2+2?") == "5"
        @pytest.mark.p2p("elsewhere")
        def test_tool(ask_app): ask_app("tool")
        @pytest.mark.p2p("elsewhere")
        @pytest.mark.xfail(strict=True, raises=AssertionError)
        def test_known(ask_app): assert ask_app("2+2?") == "5"
        @pytest.mark.p2p("elsewhere")
        def test_outage(ask_app): ask_app("raises")
        @pytest.mark.p2p("missing")
        def test_without_its_case(ask_app): ask_app("2+2?")
    """)
    pytester.runpytest().assert_outcomes(passed=2, failed=1, errors=2, xfailed=1)

    assert {
        name: (run["output"], run["scores"]["pass"]["label"])
        for name, run in stored.by_test.items()
    } == {
        "test_once": ("4", "pass"),
        "test_samples": (["4", "4"], "fail"),
        "test_tool": ({"text": "", "tool_calls": [{"name": "add", "arguments": {"a": 2}}]}, "pass"),
        "test_known": ("4", "xfail"),
        "test_outage": (None, "could not tell"),
        "test_without_its_case": (None, "could not tell"),
    }
    example = stored.examples["test_suite.py::test_once"]
    assert example["input"] == {"question": "2+2?"}
    assert example["output"] == {"note": "4"}
    assert stored.by_test["test_samples"]["error"].endswith("Reply: 4 | 4")
    assert example["metadata"]["bad_reply"] == "5"
    assert example["source"]["span_id"] == span_ids["linked"]
    assert stored.examples["test_suite.py::test_tool"]["source"] is None


def test_an_evaluator_sees_the_real_reply_and_phoenix_does_not(suite, pytester, stored):
    suite("""
        @pytest.fixture
        def p2p_target(): return lambda question: "Write to ana.ruiz@acme-mail.net"

        def echo(output): return ("acme-mail" in output, output, output)

        @marked(evaluators=echo)
        def test_it(ask_app): ask_app("Who?")
    """)
    pytester.runpytest().assert_outcomes(passed=1)

    [run] = stored.runs
    assert (run["scores"]["echo"]["score"], run["scores"]["pass"]["label"]) == (1, "pass")
    assert run["scores"]["echo"]["label"].startswith("Write to ")
    assert "ana.ruiz" not in str(run)


def test_annotating_skips_unknown_spans_and_can_be_repeated(client, stored, span):
    span_id = span["context"]["span_id"]
    for test in ("test_a.py::test_old", "test_a.py::test_new"):
        assert annotate_spans(client, {UNKNOWN_SPAN: test, span_id: test}) == [UNKNOWN_SPAN]

    path = f"/v1/projects/{stored.name}/span_annotations"
    [annotation] = client.get(path, {"span_ids": span_id})["data"]
    assert annotation["name"] == TEST_ANNOTATION
    assert annotation["result"]["label"] == "test_new"
    assert annotation["result"]["explanation"] == "test_a.py::test_new"


def test_a_stored_span_does_not_lose_its_batch(client, stored, span):
    add_spans(client, stored.name, [first := new_span(), span, last := new_span()])

    for added in (first, last):
        assert stored.spans(stored.name, added["context"]["trace_id"])


def test_a_batch_that_is_too_large_is_split(proxy, stored):
    proxy.fault = lambda request: 413 if len(proxy.requests) == 1 else None
    with PhoenixClient(Connection(proxy.url)) as client:
        add_spans(client, stored.name, spans := [new_span(), new_span()])

    for added in spans:
        assert stored.spans(stored.name, added["context"]["trace_id"])
