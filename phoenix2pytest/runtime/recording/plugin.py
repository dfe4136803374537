"""The `phoenix` marker. Every pytest run imports this module, so it must stay light."""

import pytest

MARKER = "phoenix"


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{MARKER}(dataset, evaluators, repetitions): record this test in Phoenix"
    )
