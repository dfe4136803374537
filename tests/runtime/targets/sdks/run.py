"""Ask every application once, and write its reply and its spans to the file that is named."""

import json
import sys
from functools import partial
from pathlib import Path

from openinference.instrumentation.anthropic import AnthropicInstrumentor
from openinference.instrumentation.google_adk import GoogleADKInstrumentor
from openinference.instrumentation.google_genai import GoogleGenAIInstrumentor
from openinference.instrumentation.langchain import LangChainInstrumentor
from openinference.instrumentation.llama_index import LlamaIndexInstrumentor
from openinference.instrumentation.openai import OpenAIInstrumentor
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from openinference.instrumentation.smolagents import SmolagentsInstrumentor
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.runtime.targets.calling import Invoker
from phoenix2pytest.runtime.targets.responses import read_reply
from tests.runtime.targets.sdks import applications
from tests.runtime.targets.sdks.provider import QUESTION, serve

EXPORTER = InMemorySpanExporter()
CALLER = Invoker(timeout=120)
WORLD = Episode(user_prompt=QUESTION, llm_output="It is freezing.")


def as_row(span):
    row = json.loads(span.to_json())
    status = row.pop("status")
    return row | {"status_code": status["status_code"], "status_message": status.get("description")}


def outcome(application):
    EXPORTER.clear()
    try:
        reply = CALLER.guard(
            "it", lambda: read_reply(CALLER.finish(application()), WORLD, who="it")
        )
        calls = [call.model_dump() for call in reply.tool_calls]
        found = {"text": reply, "calls": calls, "calls_seen": reply.calls_seen}
    except CouldNotTell as error:
        found = {"error": str(error)}
    return {"reply": found, "spans": [as_row(span) for span in EXPORTER.get_finished_spans()]}


def outcomes():
    url = serve()
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(EXPORTER))
    trace.set_tracer_provider(provider)
    frameworks = [
        LangChainInstrumentor(),
        LlamaIndexInstrumentor(),
        OpenAIAgentsInstrumentor(),  # it replaces the SDK's own export
        GoogleADKInstrumentor(),
    ]
    for instrumentor in [*frameworks, smolagents := SmolagentsInstrumentor()]:
        instrumentor.instrument()
    for name, agent in applications.AGENTS.items():
        yield name, outcome(partial(agent, f"{url}/ok"))

    smolagents.uninstrument()
    for instrumentor in (OpenAIInstrumentor, AnthropicInstrumentor, GoogleGenAIInstrumentor):
        instrumentor().instrument()
    yield "smolagents, by its model calls", outcome(partial(applications.smol, f"{url}/ok"))
    for mode, path, tools in (
        ("answers", "ok", False),
        ("calls", "ok", True),
        ("cut", "cut", False),
    ):
        for name, model in applications.models(f"{url}/{path}", tools).items():
            yield f"{name} {mode}", outcome(model)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(dict(outcomes())))
