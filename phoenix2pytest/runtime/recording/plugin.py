"""The `phoenix` marker. Every pytest run imports this module, so the work is imported on demand.

PYTEST_DONT_REWRITE
"""

import os
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pytest

from phoenix2pytest.runtime.recording import RECORDER, marker

if TYPE_CHECKING:
    from phoenix2pytest.runtime.recording.sender_process import SenderProcess

SESSION_ID = "phoenix2pytest_session"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("phoenix_dataset", "one Phoenix dataset for all tests with the phoenix marker")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    if not config.pluginmanager.has_plugin(marker.OFFICIAL_PLUGIN):
        config.addinivalue_line(
            "markers",
            f"{marker.MARKER}(dataset=None, evaluators=(), repetitions=1): "
            "record this test in Arize Phoenix",
        )
        config.pluginmanager.register(MarkerPlugin(config))
    elif marker.is_rehearsal(config):  # which the official plugin would record
        environment = pytest.MonkeyPatch()
        environment.setenv(marker.TRACKING, "false")
        config.add_cleanup(environment.undo)


class MarkerPlugin:
    """Watches collection, and wakes the recorder and the sender once a marked test turns up."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        workerinput = getattr(config, "workerinput", {})
        self._is_worker = bool(workerinput)
        self._session_id: str = workerinput.get(SESSION_ID) or os.urandom(8).hex()
        self._collectors: list[pytest.CollectReport] = []
        self._found = 0
        self._to_be_rerun: set[str] = set()

    @cached_property
    def _sender(self) -> "SenderProcess":
        from phoenix2pytest.runtime.recording.sender_process import SenderProcess

        sender = SenderProcess(self._config, self._session_id)
        self._config.pluginmanager.register(sender)
        return sender

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[SESSION_ID] = self._session_id

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if not metafunc.definition.get_closest_marker(marker.MARKER):
            return
        # Raised here it would pass for a collection error; it is raised after collection.
        with suppress(pytest.UsageError):
            if (count := marker.repetitions_of(metafunc.definition)) > 1:
                metafunc.fixturenames.append(marker.REPETITION)
                metafunc.parametrize(marker.REPETITION, range(count), ids="phxrep{}".format)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._collectors.append(report)

    def pytest_itemcollected(self) -> None:
        self._found += 1

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        items = [item for item in session.items if item.get_closest_marker(marker.MARKER)]
        if not items:
            return
        try:
            self._wake(session, items)
        except pytest.UsageError as error:
            if not hasattr(self._config, "workeroutput"):
                raise
            from phoenix2pytest.runtime.reporting.summary import WORKER_ERROR

            # Older versions of xdist report a worker that raises as a crash.
            self._config.workeroutput[WORKER_ERROR] = str(error)
            session.items.clear()

    def _wake(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        for item in items:
            marker.repetitions_of(item)  # raises if it is not valid
        recording = marker.is_tracking(self._config) and not marker.is_rehearsal(self._config)
        # First, so that the sender gets ready while we do.
        send = self._sender.send if recording and not self._is_worker else None

        from phoenix2pytest.runtime.recording import plans, recorder

        if recording:
            files = plans.files_of_whole_suite(session, self._collectors, self._found)
            hooks: object = recorder.Recorder(items, self._session_id, files, send)
        else:
            hooks = recorder.Rehearsal(items)
        self._config.pluginmanager.register(hooks, RECORDER)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._is_worker:
            return
        # A test's run is its last attempt. pytest-rerunfailures marks one report of each other.
        if report.when == "setup":
            self._to_be_rerun.discard(report.nodeid)
        if str(report.outcome) == "rerun":
            self._to_be_rerun.add(report.nodeid)
        is_superseded = report.when == "teardown" and report.nodeid in self._to_be_rerun
        if (message := vars(report).pop(marker.MESSAGE, None)) and not is_superseded:
            self._sender.send(message)
