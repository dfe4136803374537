import os

OUTSIDE = ("GOOGLE_", "GEMINI_", "OPENAI_", "PHOENIX_", "OTEL_", "LANGCHAIN_", "LANGSMITH_", "P2P_")
for name in [name for name in os.environ if name.startswith(OUTSIDE)]:
    del os.environ[name]
os.environ.update(
    NO_GCE_CHECK="true",
    PHOENIX_TEST_TRACKING="0",
    LANGSMITH_TRACING="false",
    FASTMCP_CHECK_FOR_UPDATES="off",
    PYDANTIC_AI_NO_BANNER="1",
)

import agents
import pytest
import shop

agents.set_trace_processors([])  # the default one sends traces to OpenAI


@pytest.fixture(autouse=True)
def _fresh_shop():
    shop.RAN.clear()
    shop.ORDER.update(paid=80)
