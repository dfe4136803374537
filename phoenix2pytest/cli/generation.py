"""The main command: generate, then say what happened."""

import signal
from pathlib import Path
from typing import Any

from phoenix2pytest.api import generate
from phoenix2pytest.cli.terminal import progress_line, say
from phoenix2pytest.errors import UsageError


def run(report: str | None = None, strict: bool = False, **options: Any) -> int:
    """Return the exit status. `options` are keywords of `generate`."""
    if report == "-":
        raise UsageError("--report takes a file: standard output holds the summary.")
    inputs = {Path(name).resolve() for name in options.get("from_file", ())}
    if report and Path(report).resolve() in inputs:
        raise UsageError(f"--report would overwrite the input file {report}.")
    if "columns" in options:
        options["columns"] = dict(map(_field_and_heading, options["columns"]))
    # A cancelled CI job keeps its finished work, as Ctrl-C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with progress_line() as progress:
            result = generate(**options, log=say, progress=progress)
    finally:
        signal.signal(signal.SIGTERM, previous)
    if report is not None:  # before any printing, which ends the process if its pipe is closed
        try:
            Path(report).parent.mkdir(parents=True, exist_ok=True)
            Path(report).write_text(result.to_json(), encoding="utf-8")
        except OSError as error:
            result.errors.append(f"Cannot write the report {report}: {error.strerror}.")
    from phoenix2pytest.cli.summary import print_report

    print_report(result)
    return result.exit_status(strict=strict)


def _field_and_heading(option: str) -> tuple[str, str]:
    field, _, heading = option.partition("=")
    if not heading.strip():
        raise UsageError(f"--column {option!r} must be FIELD=HEADING, as in llm_output=Reply.")
    return field, heading
