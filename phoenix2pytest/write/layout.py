"""Lay out new source with ruff. Nothing that is already in a file comes through here."""

import re
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ruff import find_ruff_bin  # type: ignore[import-untyped]

from phoenix2pytest.errors import P2PError

_SORT_IMPORTS = ("check", "--select=I001", "--fix-only")


class Layout:
    """Follows the user's ruff settings for `root`, or ruff's defaults if that is None."""

    def __init__(self, root: Path | None) -> None:
        self._root = root
        self.notices: list[str] = []

    def tests(self, sources: Sequence[str]) -> list[str]:
        """Format decorated functions, all in one process."""
        if not sources:
            return []
        formatted = self._ruff(("format",), "\n\n".join(sources)).replace("\r\n", "\n")
        # Text from a trace is escaped or indented, so only a decorator starts a line with @.
        return [f"{test.rstrip()}\n" for test in re.split(r"\n\n(?=@)", formatted)]

    def header(self, source: str) -> str:
        """Whether a blank line belongs between the imports depends on the user's project."""
        if self._root is None:
            return _default_header(source)
        return self._ruff(("format",), self._ruff(_SORT_IMPORTS, source))

    def _ruff(self, command: Sequence[str], source: str) -> str:
        if self._root is not None:
            place = f"--stdin-filename={self._root.absolute() / 'test_generated.py'}"
            try:
                return _run_ruff([*command, "--no-force-exclude", place], source)
            except P2PError as error:
                self.notices.append(f"Used ruff's default settings in place of yours. {error}")
                self._root = None
        return _run_ruff([*command, "--isolated"], source)


def tagged(source: str, tag: str) -> str:
    """End a test with a comment that no other test has.

    When two branches append to one module, git moves a last line that their tests share out of the
    conflict, and keeping both sides would silently leave one of the tests without it.
    """
    return f"{source.rstrip()}  # case {tag}\n"


@cache
def _default_header(source: str) -> str:
    """The same wherever it runs: no folder counts as the user's own code."""
    return _run_ruff([*_SORT_IMPORTS, "--isolated", "--config=src=[]"], source)


def _run_ruff(arguments: Sequence[str], source: str) -> str:
    try:
        command = [find_ruff_bin(), *arguments, "--no-cache", "--quiet", "-"]
        done = subprocess.run(command, input=source.encode(), capture_output=True, check=False)
    except OSError as error:
        raise P2PError(f"Cannot run ruff: {error}. Install phoenix2pytest again.") from error
    if done.returncode:
        raise P2PError(" ".join(done.stderr.decode(errors="replace").split()) or "ruff failed.")
    return done.stdout.decode()
