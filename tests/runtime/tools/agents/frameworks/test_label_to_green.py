"""An agent is traced to a real Phoenix and labelled. Its tests go red, then green."""

import asyncio
import inspect
import os
import re
import time
import uuid
from contextlib import contextmanager

import agents
import apps
import httpx
import pydantic_ai
import pytest
import shop
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from model import script
from openinference.instrumentation.google_adk import GoogleADKInstrumentor
from openinference.instrumentation.langchain import LangChainInstrumentor
from openinference.instrumentation.llama_index import LlamaIndexInstrumentor
from openinference.instrumentation.openai import OpenAIInstrumentor
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from openinference.instrumentation.pydantic_ai import OpenInferenceSpanProcessor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic import BaseModel
from shop import LOOK_UP, REFUND

from phoenix2pytest import generate
from phoenix2pytest.runtime.tools.playback import stand_down

PHOENIX = os.environ["TEST_PHOENIX_URL"]
INSTRUMENTORS = {
    "langgraph": LangChainInstrumentor,
    "openai_agents": OpenAIAgentsInstrumentor,
    "pydantic": None,
    "llama_index": LlamaIndexInstrumentor,
    "adk": GoogleADKInstrumentor,
    "mcp": OpenAIInstrumentor,
}
FAILURES = {
    "Is order A-1 paid for?": ("tool_use_error", "Must not call refund."),
    "What would I get back for order A-1, less the 15% fee?": ("wrong_reasoning", "Should be 68."),
}


@contextmanager
def instrumented(framework, provider):
    if instrumentor := INSTRUMENTORS[framework]:
        instrumentor().instrument(tracer_provider=provider)
    else:
        provider.add_span_processor(OpenInferenceSpanProcessor())
        pydantic_ai.Agent.instrument_all(
            pydantic_ai.InstrumentationSettings(tracer_provider=provider)
        )
    try:
        yield
    finally:
        if instrumentor:
            instrumentor().uninstrument()
        pydantic_ai.Agent.instrument_all(False)
        agents.set_trace_processors([])


def quoting(amount_back, heard):
    def say(results):
        heard.append(results)
        paid = int(re.search(r"\d+", results[0])[0])
        return f"You would get ${amount_back(paid):g} back."

    return say


def buggy():
    """Returns the list that gets the tool results of each run, as the model saw them."""
    heard = []
    script([LOOK_UP], [REFUND], say=quoting(lambda paid: paid - 15, heard))
    return heard


def in_production(framework, project):
    """Ask each question once, and return the id of each trace's root span."""
    provider = TracerProvider(resource=Resource({"openinference.project.name": project}))
    roots = []
    with instrumented(framework, provider):
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{PHOENIX}/v1/traces")))
        for question in FAILURES:
            with provider.get_tracer("shop").start_as_current_span("request") as root:
                if inspect.isawaitable(reply := getattr(apps, framework)(question)):
                    asyncio.run(reply)
            roots.append(f"{root.context.span_id:016x}")
    provider.shutdown()
    return roots


def label(span_id, name, note):
    result = {"label": name, "explanation": note}
    row = {"span_id": span_id, "name": "failure_mode", "annotator_kind": "LLM", "result": result}
    deadline = time.monotonic() + 60
    url = f"{PHOENIX}/v1/span_annotations?sync=true"
    while (response := httpx.post(url, json={"data": [row]}, timeout=60)).status_code == 404:
        assert time.monotonic() < deadline, "the span never arrived"
        time.sleep(0.1)
    response.raise_for_status()


@pytest.mark.parametrize("framework", INSTRUMENTORS)
def test_label_to_red_to_green(framework, pytester):
    stand_down()
    project = f"agents-{framework}-{uuid.uuid4().hex[:8]}"
    heard = buggy()
    for root, (name, note) in zip(
        in_production(framework, project), FAILURES.values(), strict=True
    ):
        label(root, name, note)
    assert shop.RAN == ["get_order", "refund"] * 2

    report = generate(project, endpoint=PHOENIX, engine="rules", out=pytester.path / "suite")
    assert [case.reason for case in report.cases if not case.test] == []

    shop.RAN.clear()
    shop.ORDER.update(paid=200)
    options = ["-p", "phoenix2pytest", "--p2p-target", f"apps:{framework}"]
    pytester.runpytest_inprocess(*options).assert_outcomes(failed=2)
    assert heard == [heard[0]] * 4
    script([LOOK_UP], say=quoting(lambda paid: paid * 0.85, []))
    pytester.runpytest_inprocess(*options).assert_outcomes(passed=2)
    assert shop.RAN == []


@pytest.mark.parametrize("framework", INSTRUMENTORS)
def test_a_call_that_spans_show_too_counts_once(framework):
    buggy()

    with instrumented(framework, TracerProvider()):
        reply = shop.ask(getattr(apps, framework))

    assert shop.names(reply) == ["get_order", "refund"]


@pytest.mark.parametrize(
    ("framework", "output_tool"),
    [("langgraph", "Verdict"), ("pydantic", "final_result")],
)
def test_an_output_tool_in_the_spans_is_no_call(framework, output_tool):
    class Verdict(BaseModel):
        text: str

    def langgraph(question):
        agent = create_agent(apps.LANGCHAIN_MODEL, response_format=ToolStrategy(Verdict))
        return "So: " + agent.invoke({"messages": [question]})["structured_response"].text

    async def pydantic(question):
        return "So: " + (await apps.PYDANTIC.run(question, output_type=Verdict)).output.text

    script([(output_tool, {"text": "Fine."})])
    with instrumented(framework, TracerProvider()):
        reply = shop.ask(langgraph if framework == "langgraph" else pydantic)

    assert (reply, reply.tool_calls) == ("So: Fine.", [])


def test_what_the_application_retrieves_is_a_source():
    class Manual(BaseRetriever):
        def _get_relevant_documents(self, query):
            return [Document("Returns are taken for 45 days.")]

    script()
    with instrumented("langgraph", TracerProvider()):
        reply = shop.ask(lambda question: Manual().invoke(question) and apps.langgraph(question))

    assert "45 days" in reply.episode.sources


def test_the_steps_of_a_hand_written_loop_come_from_its_spans():
    async def loop(question):
        messages = [{"role": "user", "content": question}]
        while True:
            answer = await apps.CLIENT.chat.completions.create(model="m", messages=messages)
            messages.append((said := answer.choices[0].message).model_dump(exclude_none=True))
            for call in said.tool_calls or []:
                messages.append({"role": "tool", "tool_call_id": call.id, "content": "Ticket T-5"})
            if not said.tool_calls:
                return "Done."

    with instrumented("mcp", TracerProvider()):
        script([LOOK_UP], [REFUND])
        busy = shop.ask(loop)
        script()
        idle = shop.ask(loop)

    assert [(call.name, call.arguments) for call in busy.tool_calls] == [LOOK_UP, REFUND]
    assert "T-5" in busy.episode.sources
    assert (idle.calls_seen, idle.tool_calls) == (True, [])
