"""Redact, plan, prove, write: what the command, `generate` and the web page all run."""

from phoenix2pytest.pipeline.run import run_pipeline

__all__ = ["run_pipeline"]
