"""Printing, such that text from a trace is never taken for markup or a terminal's escape."""

import sys
import textwrap
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

from phoenix2pytest.report import Progress
from phoenix2pytest.runtime.reporting.text import printable

if TYPE_CHECKING:
    from rich.console import Console


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console  # not before Phoenix has been asked for the failures

    return Console(stderr=stderr, soft_wrap=True, markup=False, emoji=False, highlight=False)


def say(text: str, style: str = "", *, stderr: bool = False) -> None:
    out, lines = console(stderr=stderr), printable(text).split("\n")
    if out.is_terminal:
        wrap = textwrap.TextWrapper(out.width, break_long_words=False, break_on_hyphens=False)
        # An indented line is a command, which must stay whole to be copied.
        lines = [line if line.startswith(" ") else wrap.fill(line) for line in lines]
    out.print("\n".join(lines), style=style)


def complain(message: str) -> None:
    say(f"Error: {message}", "red", stderr=True)


@contextmanager
def progress_line() -> Iterator[Progress]:
    """Drawn only on a terminal, from the first step until the work is done."""
    is_terminal = sys.stderr.isatty()
    with ExitStack() as stack:
        line = cache(lambda: stack.enter_context(console(stderr=True).status("")))

        def draw(step: str, done: int, total: int) -> None:
            if is_terminal:
                line().update(f"{step} {done}/{total}" if total else step)

        yield draw
