"""The pytest entry point. Every suite loads it, so the rest is imported only when a test needs it.

PYTEST_DONT_REWRITE
"""

from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from phoenix2pytest.runtime import options

if TYPE_CHECKING:
    from phoenix2pytest.runtime.asking import AskApp
    from phoenix2pytest.runtime.running import Run

pytest_plugins = ["phoenix2pytest.runtime.recording.plugin"]


def pytest_addoption(parser: pytest.Parser) -> None:
    options.declare(parser)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "p2p(case_id=None, *, samples=None, min_passes=None, live_tools=(), clock=False): the"
        " recorded case that ask_app takes its context from, how many samples to take, which tools"
        " really run, and whether the clock is shifted.",
    )
    config.addinivalue_line("markers", f"{options.JUDGED_MARKER}: set on tests that ask a judge.")
    if options.overrides_fixture(config):
        config.pluginmanager.register(_OverrideTarget())


def pytest_itemcollected(item: pytest.Item) -> None:
    """Going by the test's code, which someone may have edited since its case was written."""
    if "judge_approves" in getattr(options.code_of(item), "co_names", ()) and options.is_ours(item):
        item.add_marker(options.JUDGED_MARKER)


# A wrapper, to come before an xdist worker announces its tests and before recording starts.
@pytest.hookimpl(wrapper=True)
def pytest_collection_finish(session: pytest.Session) -> Generator[None, None, None]:
    if any(map(options.is_ours, session.items)):
        _run(session.config).prepare(session)
    return (yield)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(config: pytest.Config) -> None:
    """The controller collects nothing, so it cannot know whether there will be a summary."""
    from phoenix2pytest.runtime.reporting.summary import Summary

    Summary.install(config)


@pytest.fixture
def ask_app(request: pytest.FixtureRequest, p2p_target: object) -> "AskApp":
    """Ask the application a question, in the context of the test's case, and return its reply."""
    return _run(request.config).asker(request.node, p2p_target)


@pytest.fixture(scope="session")
def p2p_target(_p2p_configured: object) -> object:
    """Override this in a conftest.py to return the function that ask_app calls."""
    return _p2p_configured


@pytest.fixture(scope="session")
def _p2p_configured(request: pytest.FixtureRequest) -> object:
    """Among a test's fixtures exactly when its target has to come from the options."""
    return _run(request.config).targets.configured


class _OverrideTarget:
    """Keeps a conftest's p2p_target, which may start the application, from being set up at all."""

    @pytest.fixture
    def ask_app(self, request: pytest.FixtureRequest, _p2p_configured: object) -> "AskApp":
        return _run(request.config).asker(request.node, _p2p_configured)


def _run(config: pytest.Config) -> "Run":
    from phoenix2pytest.runtime.running import Run

    return Run.install(config)
