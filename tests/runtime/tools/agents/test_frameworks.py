"""Run the tests in frameworks/ against the real frameworks, in one child process."""

import os
import subprocess
from pathlib import Path

from scripts.environments import ROOT, environment

FOLDER = Path(__file__).with_name("frameworks")
REQUIREMENTS = (
    "google-adk==2.17.1",
    "langchain==1.7.1",
    "langchain-mcp-adapters==0.3.2",
    "langchain-openai==1.8.11",
    "langgraph==1.3.6",
    "llama-index-core==0.14.26",
    "llama-index-llms-openai-like==0.8.1",
    "mcp==1.30.0",
    "openai-agents==0.30.0",
    "openinference-instrumentation-google-adk==1.1.2",
    "openinference-instrumentation-langchain==0.1.90",
    "openinference-instrumentation-llama-index==4.6.1",
    "openinference-instrumentation-openai==0.1.81",
    "openinference-instrumentation-openai-agents==2.6.0",
    "openinference-instrumentation-pydantic-ai==0.1.30",
    "opentelemetry-exporter-otlp-proto-http==1.45.2",
    "pydantic-ai-slim[openai,mcp]==2.85.0",
)


def test_the_real_frameworks(phoenix_url):
    programs = environment("agents", *REQUIREMENTS, "-e", str(ROOT))

    done = subprocess.run(
        [programs / "pytest", "-q", "--tb=short", FOLDER],
        env=os.environ | {"TEST_PHOENIX_URL": phoenix_url, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
        check=False,
    )

    assert done.returncode == 0, done.stdout + done.stderr
