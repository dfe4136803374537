"""The main command: generate, then say what happened."""

import signal
from pathlib import Path
from typing import Any

from phoenix2pytest.api import generate
from phoenix2pytest.cli.summary import print_report
from phoenix2pytest.cli.terminal import progress_bar, say
from phoenix2pytest.errors import UsageError


def run(options: dict[str, Any], *, report_path: Path | None, strict: bool) -> int:
    """Return the exit status."""
    if report_path == Path("-"):
        raise UsageError("--report takes a file: standard output holds the summary.")
    inputs = {Path(name).resolve() for name in options.get("from_file", ())}
    if report_path and report_path.resolve() in inputs:
        raise UsageError(f"--report would overwrite the input file {report_path}.")
    # A cancelled CI job keeps its finished work, as Ctrl-C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with progress_bar() as progress:
            report = generate(**options, log=say, progress=progress)
    finally:
        signal.signal(signal.SIGTERM, previous)
    # Before any printing, which ends the process if its pipe is closed.
    if report_path:
        try:
            report_path.parent.mkdir(parents=True, exist_ok=True)
            report_path.write_text(report.to_json(), encoding="utf-8")
        except OSError as error:
            report.errors.append(f"Cannot write the report {report_path}: {error.strerror}.")
    print_report(report)
    return report.exit_status(strict=strict)
