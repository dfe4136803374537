"""The demo: labelled failures, a scripted bot that makes them, and a run from red to green."""

from phoenix2pytest.demo.dataset import PROJECT, DemoFailure, load_dataset

__all__ = ["PROJECT", "DemoFailure", "load_dataset"]
