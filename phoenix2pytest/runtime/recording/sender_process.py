"""pytest's end of the line to the sender: start it, feed it, wait for it and show what it says."""

import json
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

SENDER = "phoenix2pytest.runtime.recording.sender"
FINISH = STOP = ""
"""The first empty line ends the records, and a second ends the waiting."""
NOTICE_SECONDS = 3.0
BROKEN = "WARNING: Phoenix may lack results of this run: the sender stopped ({})."


class SenderProcess:
    def __init__(self, config: pytest.Config, session_id: str) -> None:
        self._config = config
        self._summary: list[tuple[str, bool]] = []
        self._sender: subprocess.Popen[bytes] | None = None
        try:
            self._sender = subprocess.Popen(
                # -P: a module in the user's folder must not shadow one of ours.
                [sys.executable, "-P", "-m", SENDER, config.rootpath, session_id],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=config.invocation_params.dir,
                start_new_session=True,  # out of reach of Ctrl-C
            )
        except OSError as error:
            self._summary = [(BROKEN.format(error), True)]

    def send(self, line: str) -> None:
        if self._sender and self._sender.stdin:
            with suppress(OSError):  # it has died, which the summary reports
                self._sender.stdin.write(line.encode() + b"\n")
                self._sender.stdin.flush()

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        if not ((sender := self._sender) and sender.stdout):
            return
        notice, output = threading.Timer(NOTICE_SECONDS, self._say_why_we_wait), b""
        notice.start()
        with suppress(OSError), sender:  # leaving the block closes the pipes and reaps the process
            try:
                self.send(FINISH)
                output = sender.stdout.read()
            except KeyboardInterrupt:
                self.send(STOP)
                output = sender.stdout.read()
            finally:
                notice.cancel()
        last_line = output.decode(errors="replace").strip().rpartition("\n")[2]
        try:
            self._summary = json.loads(last_line)
        except ValueError:
            self._summary = [(BROKEN.format(last_line or f"status {sender.returncode}"), True)]

    def _say_why_we_wait(self) -> None:
        reporter = self._config.pluginmanager.get_plugin("terminalreporter")
        if reporter and reporter.isatty:
            reporter.write("\nSending to Phoenix. Ctrl-C keeps the rest for later.", flush=True)

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        for line, is_warning in self._summary:
            terminalreporter.write_line(line, yellow=is_warning, bold=is_warning)
