"""Printing, such that text from a trace is never taken for markup or a terminal's escape."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from phoenix2pytest.report import Progress as OnProgress
from phoenix2pytest.runtime.reporting.text import printable


def say(text: str, style: str = "", *, stderr: bool = False) -> None:
    console, lines = Console(stderr=stderr), printable(text).split("\n")
    if console.is_terminal:
        wrap = textwrap.TextWrapper(console.width, break_long_words=False, break_on_hyphens=False)
        # An indented line is a command, which must stay whole to be copied.
        lines = [line if line.startswith(" ") else wrap.fill(line) for line in lines]
    console.print(Text("\n".join(lines), style), soft_wrap=True)


def complain(message: str) -> None:
    say(f"Error: {message}", "red", stderr=True)


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """Drawn only on a terminal, and gone once the work is done."""
    console = Console(stderr=True)
    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}"),
        BarColumn(),
        TextColumn("{task.fields[count]}"),
        TimeElapsedColumn(),
    )
    bar = Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=Console().is_terminal,
        disable=not console.is_terminal,
    )
    task = bar.add_task("", total=None, count="")

    def show(step: str, done: int, total: int) -> None:
        bar.start()  # not before the first step, so that the engine's line comes first
        count = f"{done:,}/{total:,}" if total else ""
        bar.update(task, description=step, completed=done, total=total or None, count=count)

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()
