"""Lay out new source with ruff. Nothing that is already in a file comes through here."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ruff import find_ruff_bin  # type: ignore[import-untyped]

from phoenix2pytest.errors import P2PError


class Layout:
    """Follows the user's ruff settings for `root`, or ruff's defaults if that is None."""

    def __init__(self, root: Path | None) -> None:
        self._root = root
        self.notices: list[str] = []

    def tests(self, sources: Sequence[str]) -> list[str]:
        """Format decorated functions, all in one process."""
        formatted = self._ruff("\n\n".join(sources), "format").replace("\r\n", "\n")
        # Text from a trace is escaped or indented, so only a decorator starts a line with @.
        return [f"{test.rstrip()}\n" for test in re.split(r"\n\n(?=@)", formatted)]

    def header(self, source: str) -> str:
        """Whether a blank line belongs between the imports depends on the user's project."""
        if self._root is None:
            return source
        return self._ruff(self._ruff(source, "check", "--select=I001", "--fix-only"), "format")

    def _ruff(self, source: str, *arguments: str) -> str:
        path = self._root and self._root.absolute() / "test_generated.py"
        settings = ["--no-force-exclude", f"--stdin-filename={path}"] if path else ["--isolated"]
        try:
            command = [find_ruff_bin(), *arguments, *settings, "--no-cache", "--quiet", "-"]
            done = subprocess.run(command, input=source.encode(), capture_output=True, check=False)
        except OSError as error:
            raise P2PError(f"Cannot run ruff: {error}. Install phoenix2pytest again.") from error
        if not done.returncode:
            return done.stdout.decode()
        problem = " ".join(done.stderr.decode(errors="replace").split()) or "ruff failed."
        if not path:
            raise P2PError(problem)
        self.notices.append(f"Used ruff's default settings in place of yours. {problem}")
        self._root = None
        return self._ruff(source, *arguments)
