"""The main command: generate, then say what happened."""

from pathlib import Path
from typing import Any

from phoenix2pytest.api import generate
from phoenix2pytest.cli.summary import print_report
from phoenix2pytest.cli.terminal import complain, progress_bar, say


def run(options: dict[str, Any], *, report_path: Path | None, strict: bool) -> int:
    """Return the exit status."""
    with progress_bar() as progress:
        report = generate(**options, log=say, progress=progress)
    # Before any printing, which ends the process if its pipe is closed.
    if report_path:
        try:
            report_path.parent.mkdir(parents=True, exist_ok=True)
            report_path.write_text(report.to_json(), encoding="utf-8")
        except OSError as error:
            report.errors.append(f"Cannot write the report {report_path}: {error.strerror}.")
    print_report(report)
    for message in report.errors[:3]:
        complain(message)
    return report.exit_status(strict=strict)
