"""Printing, such that text from a trace is never taken for markup or a terminal's escape."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from phoenix2pytest.pipeline import Progress as OnProgress


def visible(text: str) -> str:
    """Spell out every character, other than a line break, that a terminal would act on."""
    if text.replace("\n", "").isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def say(text: str, style: str = "", *, stderr: bool = False) -> None:
    Console(stderr=stderr).print(Text(visible(text), style), soft_wrap=True)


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
